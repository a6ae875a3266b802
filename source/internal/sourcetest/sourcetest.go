// Package sourcetest holds what the tests of the formats share.
package sourcetest

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
)

// Each renders the blocks of an input, and shows each to visit.
func Each(in source.Input, visit func(source.Block, *source.Records)) (err error) {
	blocks, err := in.Blocks(context.Background())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, blocks.Close()) }()
	var records source.Records
	for {
		block, err := blocks.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		records = source.Records{Text: records.Text[:0]}
		if err := block.Render(&records); err != nil {
			return err
		}
		visit(block, &records)
		if b, ok := block.(interface{ Release() }); ok {
			b.Release()
		}
	}
}

// Text returns the rendered lines of an input, with ^ for [mark.Byte]. It fails if
// the columns of a block have other values than those.
func Text(in source.Input) (string, error) {
	var all strings.Builder
	var columnsErr error
	err := Each(in, func(block source.Block, records *source.Records) {
		all.Write(records.Text)
		if withColumns, ok := block.(columnar.Block); ok && columnsErr == nil {
			columnsErr = checkColumns(withColumns, bytes.Split(records.Text, []byte("\n")))
		}
	})
	return strings.ReplaceAll(all.String(), string(rune(mark.Byte)), "^"), cmp.Or(err, columnsErr)
}

// checkColumns looks for each value of a block's columns in the line of its row.
func checkColumns(block columnar.Block, lines [][]byte) error {
	var room columnar.Room
	_, columns := block.Columns()
	for _, c := range columns {
		v, err := c.Load(&room)
		if err != nil {
			return err
		}
		for i, row := range v.Rows {
			member := v.AppendJSON(value.Key(c.Path[len(c.Path)-1]), i)
			if !bytes.Contains(lines[row], append(member, ',')) && !bytes.Contains(lines[row], append(member, '}')) {
				return fmt.Errorf("a column has %q, but its row is %q", member, lines[row])
			}
		}
	}
	return nil
}

// Piped returns content as a stream called name.
func Piped(t testing.TB, name string, content []byte, formats ...source.Format) source.Input {
	t.Helper()
	in, err := source.Options{Formats: formats}.Reader(name, bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// Files returns the inputs that a name stands for.
func Files(t testing.TB, name string, formats ...source.Format) []source.Input {
	t.Helper()
	inputs, err := source.Options{Formats: formats}.Inputs(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return inputs
}

// Expect fails the test at the first line of an input that differs from want.
func Expect(t testing.TB, in source.Input, want string) {
	t.Helper()
	got, err := Text(in)
	if err != nil {
		t.Fatal(err)
	}
	// The last line makes a text that is too short differ too.
	gotLines, wantLines := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s, line %d:\n got %s\nwant %s", in.Name, i+1, gotLines[i], wantLines[i])
		}
	}
}

//go:embed tables.py
var tables string

// Python runs a script after tables.py, and returns the folder that it ran in.
func Python(t testing.TB, script string, modules ...string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Output(t, testenv.Python(t, append(modules, "pyarrow")...), "-c", tables+script, dir)
	return dir
}

// ExpectFiles reads each NAME.*.data in dir, as a file and from a pipe, and
// compares it with NAME.want.
func ExpectFiles(t *testing.T, dir string, format source.Format) {
	format.Extensions = []string{".data"}
	for _, in := range Files(t, filepath.Join(dir, "*.data"), format) {
		t.Run(in.Table, func(t *testing.T) {
			name, _, _ := strings.Cut(in.Table, ".")
			want, wantErr := os.ReadFile(filepath.Join(dir, name+".want"))
			content, contentErr := os.ReadFile(in.Name)
			if err := errors.Join(wantErr, contentErr); err != nil {
				t.Fatal(err)
			}
			Expect(t, in, string(want))
			Expect(t, Piped(t, "pipe.data", content, format), string(want))
		})
	}
}

// Survive reads content that may be corrupt: it must give whole JSON values,
// or an error that names the input.
func Survive(t *testing.T, content []byte, format source.Format) {
	t.Helper()
	name := "input" + format.Extensions[0]
	err := Each(Piped(t, name, content, format), func(_ source.Block, records *source.Records) {
		for line := range bytes.Lines(records.Text) {
			plain := marks.ReplaceAll(bytes.ToValidUTF8(line, nil), nil)
			if !scan.Valid(plain) {
				t.Fatalf("not JSON: %q", line)
			}
		}
	})
	if err != nil && !strings.HasPrefix(err.Error(), name+":") {
		t.Fatalf("the error does not name the input: %v", err)
	}
}

// marks matches what package mark adds to JSON.
var marks = regexp.MustCompile(`\x01(d\d{4}|.)`)
