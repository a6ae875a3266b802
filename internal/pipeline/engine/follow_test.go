package engine_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/delta"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// orders returns so many records, whose rows take several times the memory of [inLittleMemory].
func orders(count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, `{"id":%d,"price":%d.50,"note":null,"tags":%s,"text":"%x of many"}`+"\n", i, i%97, []string{"[]", `["a"]`}[i%2], i*i*7919)
	}
	return out.String()
}

func inLittleMemory(threads int) settings {
	how := settings{lines: true}
	how.Table = rootName
	how.Threads = threads
	how.Memory = 1 << 20
	how.ChunkSize = 8 << 10
	return how
}

func mustRun(t *testing.T, s spec.Spec, how settings, to table.Sink, texts ...string) {
	t.Helper()
	p, err := plan.Compile(s, plan.Hooks{})
	if err == nil {
		_, err = engine.Run(t.Context(), engine.NewDataset(p), how.inputs(texts), to, how.Options)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func textOf(t *testing.T, dir string) string {
	t.Helper()
	files, err := parquetAsText(dir)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestADraftBecomesTheFileWithoutScratchSpace(t *testing.T) {
	input := orders(20_000)
	var copied bytes.Buffer
	mustRun(t, spec.Default(), inLittleMemory(4), sink.Stream(&copied, parquet.Format{}), input)

	dir := t.TempDir()
	path := filepath.Join(dir, "t.parquet")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	how := inLittleMemory(1)
	how.TempDir = filepath.Join(dir, "missing")
	mustRun(t, spec.Default(), how, sink.File(path, parquet.Format{}), input)

	adopted, err := os.ReadFile(path)
	if err != nil || !bytes.Equal(adopted, copied.Bytes()) {
		t.Errorf("the file differs from the stream that four threads wrote, or has the error %v", err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the file has the mode %v, and not that of the one that it replaced", info.Mode())
	}
}

func TestTheLastRecordMayChangeADraft(t *testing.T) {
	large := `{"text":"` + strings.Repeat("x", 9<<20) + `"}` + "\n"
	for name, c := range map[string]struct {
		last        string
		compression parquet.Compression
	}{
		"a new column":          {last: `{"late":1}`},
		"a first value":         {last: `{"note":true}`},
		"a wider number":        {last: `{"id":0.5}`, compression: parquet.Zstd},
		"text among numbers":    {last: `{"price":"n/a"}`, compression: parquet.Gzip},
		"a list among texts":    {last: `{"text":[1]}`, compression: parquet.None},
		"another spelling":      {last: `{"ID":7}`},
		"a record that is huge": {last: large + orders(500)},
	} {
		t.Run(name, func(t *testing.T) {
			input, format := orders(8000)+c.last, parquet.Format{Compression: c.compression}
			kept, drafted := t.TempDir(), t.TempDir()
			mustRun(t, spec.Default(), inLittleMemory(3), waiting{sink.Dir(sink.Local(kept), format, sink.Fail)}, input)
			mustRun(t, spec.Default(), inLittleMemory(3), sink.Dir(sink.Local(drafted), format, sink.Fail), input)
			if textOf(t, drafted) != textOf(t, kept) {
				t.Error("the table differs from that of a run without drafts")
			}
		})
	}
}

func TestDeltaTakesTheFilesOfADraft(t *testing.T) {
	s := spec.Default()
	s.Arrays = spec.ArraysTables
	large := `{"text":"` + strings.Repeat("x", 9<<20) + `"}` + "\n"
	rowsOf := func(wrap func(table.Sink) table.Sink) (rows map[string]int, files int) {
		dir := t.TempDir()
		for _, input := range []string{orders(12_000), orders(6000) + `{"late":1,"id":0.5}` + large + orders(10)} {
			mustRun(t, s, inLittleMemory(3), wrap(delta.New(sink.Local(dir), sink.Append, delta.Options{})), input)
		}
		rows = map[string]int{}
		for line := range strings.Lines(textOf(t, dir)) {
			if line[0] == '{' {
				rows[strings.ReplaceAll(line, `,"late":null`, "")]++
			} else if strings.HasSuffix(line, ".parquet\n") {
				files++
			}
		}
		return rows, files
	}
	want, keptFiles := rowsOf(func(s table.Sink) table.Sink { return waiting{s} })
	got, files := rowsOf(func(s table.Sink) table.Sink { return s })
	if len(got) != len(want) || files <= keptFiles {
		t.Fatalf("%d rows in %d files, against %d in %d", len(got), files, len(want), keptFiles)
	}
	for line := range want {
		if got[line] == 0 {
			t.Fatalf("the row %.200s is missing", line)
		}
	}
}

func TestRowsOfASchemaLeaveBeforeTheInputEnds(t *testing.T) {
	s := spec.Default()
	s.Schema = &spec.Schema{Columns: []spec.Column{{Name: "id", Type: table.Type{Kind: table.Int64}}}}
	p, err := plan.Compile(s, plan.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	how := inLittleMemory(2)
	how.TempDir = filepath.Join(t.TempDir(), "missing")
	fromProducer, producer := io.Pipe()
	consumer, toConsumer := io.Pipe()
	inputs, err := source.Options{Stdin: fromProducer, Endless: true}.Inputs(t.Context(), "-")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		_, err := engine.Run(t.Context(), engine.NewDataset(p), inputs, sink.Stream(toConsumer, text.CSV{}), how.Options)
		toConsumer.CloseWithError(err)
	}()
	hasRow := make(chan struct{})
	go func() {
		_, _ = io.WriteString(producer, orders(3))
		<-hasRow
		_, _ = io.WriteString(producer, orders(30_000))
		_ = producer.Close()
	}()

	lines := bufio.NewScanner(consumer)
	count := 0
	for ; lines.Scan(); count++ {
		if lines.Text() == "0" && count == 1 {
			close(hasRow)
		}
	}
	if lines.Err() != nil || count != 1+3+30_000 {
		t.Errorf("got %d lines and the error %v", count, lines.Err())
	}
}
