package testenv

import (
	"context"
	_ "embed" // for the script
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"sync"
	"testing"
)

//go:embed delta.py
var deltaScript string

// DeltaReader answers SQL over local Delta tables, which deltalake reads and DuckDB
// queries. Starting Python takes far longer than a query, so all tests share one
// process, which ends with theirs.
type DeltaReader struct {
	mu       sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
}

var deltaReader DeltaReader

// Delta returns the reader of Delta tables.
func Delta(t testing.TB) *DeltaReader {
	t.Helper()
	python := Python(t, "deltalake", "duckdb", "pyarrow")
	r := &deltaReader
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.requests != nil {
		return r
	}
	cmd := exec.CommandContext(context.Background(), python, "-W", "ignore", "-c", deltaScript)
	cmd.Dir = os.TempDir() // That of a test may be removed.
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	r.requests, r.replies = json.NewEncoder(in), json.NewDecoder(out)
	return r
}

// Ask runs statements on the tables in a folder, whose path is absolute. It returns
// the rows of all of them as text, with nil for null.
func (r *DeltaReader) Ask(folder, sql string) ([][]*string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.requests.Encode([]string{folder, sql}); err != nil {
		return nil, err
	}
	var reply struct {
		Rows  [][]*string
		Error string
	}
	if err := r.replies.Decode(&reply); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.Rows, nil
}

// AskText is Ask for statements that must succeed, with a word for null.
func (r *DeltaReader) AskText(t testing.TB, folder, sql, null string) [][]string {
	t.Helper()
	rows, err := r.Ask(folder, sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	texts := make([][]string, len(rows))
	for i, cells := range rows {
		for _, cell := range cells {
			if cell == nil {
				cell = &null
			}
			texts[i] = append(texts[i], *cell)
		}
	}
	return texts
}
