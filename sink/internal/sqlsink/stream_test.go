package sqlsink_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// waiting is a sink that gets no rows until all have been read, as it is no [table.Amender].
type waiting struct{ table.Sink }

// manyRecords have more rows than the memory of [loadFile] holds. Only the last has a user.
var manyRecords = func() string {
	var out strings.Builder
	for i := range 7000 {
		fmt.Fprintf(&out, `{"id":%d,"text":"%x%s"}`+"\n", i, i*i*7919, strings.Repeat(" of many", 200))
	}
	return out.String() + `{"id":-1,"user":{"name":"Ada"},"undeclared":1}` + "\n"
}()

func declared(id table.Kind) unnest.Option {
	return unnest.Edit(func(s *unnest.Spec) {
		s.Schema = &spec.Schema{Columns: []spec.Column{
			{Name: "id", Type: table.Type{Kind: id}},
			{Name: "user_name", Type: table.Type{Kind: table.String}},
			{Name: "text", Type: table.Type{Kind: table.String}},
		}}
	})
}

// loadFile returns the report or the error as text.
func loadFile(t *testing.T, path string, to table.Sink, tempDir string, option unnest.Option) string {
	t.Helper()
	return loadOnThreads(t, 2, path, to, tempDir, option)
}

func loadOnThreads(t *testing.T, threads int, path string, to table.Sink, tempDir string, option unnest.Option) string {
	t.Helper()
	inputs, err := source.Options{}.Inputs(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	n, err := unnest.New(option)
	if err != nil {
		t.Fatal(err)
	}
	report, err := n.Run(t.Context(), inputs, to, unnest.RunOptions{Table: "t", Memory: 64 << 20, Threads: threads, TempDir: tempDir})
	if err != nil {
		return "error: " + err.Error()
	}
	encoded, err := json.Marshal(report)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func fileOf(t *testing.T, records string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.ndjson")
	if err := os.WriteFile(path, []byte(records), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// destination is a place to load into, and what it holds as text.
type destination struct {
	sink func(sink.IfExists) table.Sink
	dump func() string
}

func inFolder(t *testing.T) destination {
	folder := t.TempDir()
	dump := func() (all string) {
		files, _ := filepath.Glob(filepath.Join(folder, "*", "*"))
		top, _ := filepath.Glob(filepath.Join(folder, "*"))
		for _, path := range append(top, files...) {
			content, _ := os.ReadFile(path) // A folder has none.
			all += strings.TrimPrefix(path, folder) + string(content)
		}
		return regexp.MustCompile(`"staged": ".*"`).ReplaceAllString(all, "") // That name is random.
	}
	return destination{func(mode sink.IfExists) table.Sink { return sink.Dir(sink.Local(folder), text.NDJSON{}, mode) }, dump}
}

func inDatabase(open func(*testing.T) database) func(*testing.T) destination {
	return func(t *testing.T) destination {
		db := open(t)
		return destination{db.sink, db.dump}
	}
}

func TestRowsOfASchemaNeedNoTemporaryFile(t *testing.T) {
	many, bad := fileOf(t, manyRecords), fileOf(t, manyRecords+`{"id":"none"}`)
	inferred := fileOf(t, `{"id":-2,"other":true}`)
	noRule := unnest.Edit(func(*unnest.Spec) {})
	steps := []struct {
		path   string
		mode   sink.IfExists
		option unnest.Option
	}{
		{many, sink.Fail, declared(table.Int64)},
		{many, sink.Append, declared(table.Int64)},
		{bad, sink.Append, declared(table.Int64)},
		{bad, sink.Replace, declared(table.Int64)},
		{inferred, sink.Append, noRule},
		{many, sink.Append, declared(table.String)},
		{many, sink.Replace, declared(table.Int64)},
	}
	for name, open := range map[string]func(*testing.T) destination{"postgres": inDatabase(onPostgres), "sqlite": inDatabase(onSQLite), "directory": inFolder} {
		t.Run(name, func(t *testing.T) {
			early, late := open(t), open(t)
			for i, step := range steps {
				got := loadFile(t, step.path, early.sink(step.mode), filepath.Join(t.TempDir(), "missing"), step.option)
				want := loadFile(t, step.path, waiting{late.sink(step.mode)}, "", step.option)
				if got != want || strings.HasPrefix(got, "error") != (step.path == bad) {
					t.Fatalf("step %d gives\n%s\nand after waiting for all rows\n%s", i, got, want)
				}
				if early.dump() != late.dump() {
					t.Fatalf("step %d leaves other tables than after waiting for all rows", i)
				}
			}
		})
	}
}

func TestAnAdditionLeavesParquetItsDraft(t *testing.T) {
	withAddition := func(s *unnest.Spec) {
		s.Schema = &spec.Schema{Columns: []spec.Column{
			{Name: "id", Type: table.Type{Kind: table.Int64}},
			{Name: "text", Type: table.Type{Kind: table.String}},
		}}
		s.Add = []spec.Constant{{Name: "from", Text: "here"}}
	}
	firstRecord, _, _ := strings.Cut(manyRecords, "\n")
	to := sink.Dir(sink.Local(t.TempDir()), parquet.Format{}, sink.Fail)
	// A second thread could fill so little memory with rows before the draft has started.
	got := loadOnThreads(t, 1, fileOf(t, strings.Repeat(firstRecord+"\n", 7000)), to, filepath.Join(t.TempDir(), "missing"), unnest.Edit(withAddition))
	if !strings.Contains(got, `"rows":7000`) {
		t.Error(got)
	}
}

func TestAStreamGivesWayToARefusal(t *testing.T) {
	db := onPostgres(t)
	many := fileOf(t, manyRecords)
	loadFile(t, many, db.sink(sink.Fail), "", declared(table.Int64))
	db.sql("CREATE MATERIALIZED VIEW v AS SELECT id FROM t")
	before := db.dump()
	for _, mode := range []sink.IfExists{sink.Append, sink.Replace} {
		got := loadFile(t, many, db.sink(mode), "", declared(table.String))
		want := loadFile(t, many, waiting{db.sink(mode)}, "", declared(table.String))
		if got != want || !strings.Contains(got, "view") {
			t.Errorf("got\n%s\nand after waiting for all rows\n%s", got, want)
		}
		db.unchanged(before)
	}
}
