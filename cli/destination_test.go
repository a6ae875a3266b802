package cli

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/table"
)

func TestFlagsChooseTheDestination(t *testing.T) {
	enter(t, texts{"old/file": ""})
	a := &app{stdout: &output{to: io.Discard}}
	for _, test := range []struct {
		output, to string
		kind       placeKind
		typ, codec string
		notes      int
	}{
		{kind: onStdout, typ: "csv"},
		{output: "-", to: "jsonl.zst", kind: onStdout, typ: "ndjson", codec: "zstd"},
		{output: "A.TSV.GZ", kind: inFile, typ: "tsv", codec: "gzip"},
		{output: "a.json", to: "columns", kind: inFile, typ: "columns"},
		{output: "a.json", to: "csv", kind: inFile, typ: "json", notes: 1},
		{output: "a.db", kind: inFile, typ: "sqlite"},
		{output: "old", kind: inDirectory, typ: "parquet"},
		{output: "s3://bucket", to: "xlsx", kind: inDirectory, typ: "xlsx"},
		{output: "s3://bucket/a.feather", kind: inFile, typ: "arrow"},
		{to: "postgresql://127.0.0.1/db", kind: onServer, typ: "postgres"},
	} {
		d, err := a.chooseDestination(outputFlags{output: test.output, to: test.to})
		equal(t, err, nil)
		equal(t, []any{d.kind, d.typ.name, d.codec, len(d.notes)}, []any{test.kind, test.typ, test.codec, test.notes})
	}
}

func TestOutputTypesAreWellFormed(t *testing.T) {
	seen := map[string]bool{}
	for _, typ := range outputTypes {
		if (typ.format == nil) == (typ.open == nil) {
			t.Errorf("%s must have one of format and open", typ.name)
		}
		if typ.open != nil && typ.misplaced == "" || typ.appends && typ.title == "" {
			t.Errorf("%s lacks the words for its errors", typ.name)
		}
		for _, name := range slices.Concat([]string{typ.name}, typ.extensions) {
			if seen[name] {
				t.Errorf("%s names two types", name)
			}
			seen[name] = true
		}
	}
}

// TestOneEntryAddsADestination lists a type that lives in a directory and appends.
func TestOneEntryAddsADestination(t *testing.T) {
	builtIn := outputTypes
	t.Cleanup(func() { outputTypes = builtIn })
	outputTypes = append(slices.Clip(builtIn), outputType{
		name: "pile", title: "Pile", appends: true, home: inDirectory, misplaced: "a pile needs a directory",
		open: func(a *app, d destination) (table.Sink, error) {
			store, err := a.openStore(d.place)
			return sink.Parts(store, text.NDJSON{}, d.ifExists), err
		},
	})
	enter(t, texts{"in.ndjson": `{"a":1}`})

	equal(t, strings.Contains(run(t, "--help", 0), "pile"), true)
	run(t, "in.ndjson --to pile", 2, "a pile needs a directory")
	run(t, "in.ndjson -o a.csv --if-exists append", 2, "SQLite, PostgreSQL, Delta Lake or Pile")
	run(t, "in.ndjson --to pile -o out/ --if-exists append", 2, "--table")
	run(t, "in.ndjson --to pile -o out/ --table t", 0)
	run(t, "in.ndjson --to pile -o out/ --table t --if-exists append", 0)
	run(t, "in.ndjson --to pile -o out/ --table t --live", 0)
	equal(t, run(t, "out/t", 0), "a\n1\n1\n1\n")
}

func TestStreamsTakeTheFlagsOfATask(t *testing.T) {
	page := read(t, "../docs/jobs.md")
	for _, flag := range streamFlags() {
		field := "`" + strings.ReplaceAll(flag.Name, "-", "_") + "`"
		if !strings.Contains(page, field) {
			t.Errorf("docs/jobs.md does not list %s", field)
		}
	}
	enter(t, texts{
		"job/in.txt":   "title\na|b\n1|2\n3|4|5\n",
		"job/job.yaml": "streams: {s: {input: in.txt, from: csv, delimiter: '|', skip_lines: 1, output: out.csv, rejects: bad, report: report}}",
	})
	run(t, "run job/job.yaml", 0)
	equal(t, read(t, "job/out.csv"), "a,b\n1,2\n")
	equal(t, strings.Count(read(t, "job/bad"), "\n"), 1)
	equal(t, readJSON[table.Report](t, "job/report").Rejected, int64(1))
}
