package delta

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

func TestEveryTypeArrivesAndIsNeverSkipped(t *testing.T) {
	store := onDisk(t)
	long := strings.Repeat("é", 100)
	flags := []string{"keep-names", "type raw=bytes"}
	load(t, store, sink.Append, `
		{"k":1,"a b":"x","A b":"y","big":18446744073709551615,"wide":12345678901234567890.123456789012345678,"j":[1,{"a":2}],
		 "f":1.5,"b":true,"d":"0001-01-01","local":"2031-01-01T00:00:00.000999","at":"2031-01-01T00:00:00.999999Z","none":null,
		 "s":"`+long+`z","raw":"AP8=","i":9007199254740993}
		{"k":2,"big":1,"wide":-0.5,"j":"s","f":-2e300,"b":false,"local":"1969-12-31T23:59:59.999001","s":"\"\n"}`, flags...)
	// Each of these leaves its file without bounds.
	load(t, store, sink.Append, `{"k":3,"f":Infinity} {"k":4,"f":7.0}`, flags...)
	load(t, store, sink.Append, `{"k":5,"at":"9999-12-31T23:59:59.999999Z"}`, flags...)
	python(t, store, `
		rest = [None] * 3
		lake.check("t", {
		    "k": [1, 2, 3, 4, 5], "a b": ["x", None] + rest, "A b_2": ["y", None] + rest,
		    "big": [D(2**64 - 1), D(1)] + rest,
		    "wide": [D("12345678901234567890.123456789012345678"), D("-0.500000000000000000")] + rest,
		    "j": ['[1,{"a":2}]', '"s"'] + rest, "f": [1.5, -2e300, float("inf"), 7.0, None], "b": [True, False] + rest,
		    "d": [date(1, 1, 1), None] + rest, "none": [None] * 5, "s": ["é" * 100 + "z", '"\n'] + rest,
		    "local": [datetime(2031, 1, 1, 0, 0, 0, 999), datetime(1969, 12, 31, 23, 59, 59, 999001)] + rest,
		    "raw": [b"\0\xff", None] + rest, "i": [2**53 + 1, None] + rest})
		at = lake.table("t").to_pyarrow_table().sort_by("k")["at"]
		assert at[0].as_py().isoformat() == "2031-01-01T00:00:00.999999+00:00", at
		lake.check_skipping("t")`)

	load(t, store, sink.Replace, `{"k":1,"f":NaN} {"k":2,"f":1.5}`)
	python(t, store, `
		lake.check("t", {"k": [1, 2], "f": [float("nan"), 1.5]})
		assert lake.table("t").to_pyarrow_table(filters=[("f", "=", 1.5)]).num_rows == 1`)
}

func TestProtocolIsTheLowestThatTheTypesNeed(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Append, `{"n":1,"at":"2031-01-01T00:00:00Z","d":"2031-01-01","l":[1]}`, "arrays tables")
	if got := fmt.Sprint(snapshotOf(t, store, "t").Protocol); got != "{1 2 [] []}" {
		t.Errorf("the protocol is %s", got)
	}
	load(t, store, sink.Append, `{"n":2,"d":"2031-01-02T03:04:05"}`, "arrays tables")
	if got := fmt.Sprint(snapshotOf(t, store, "t").Protocol); got != "{3 7 [timestampNtz] [appendOnly invariants timestampNtz]}" {
		t.Errorf("with a local time, the protocol is %s", got)
	}
	python(t, store, `
		lake.check("t", {"n": [1, 2], "d": [datetime(2031, 1, 1), datetime(2031, 1, 2, 3, 4, 5)]})
		lake.table("t").delete("n = 1")
		assert lake.table("t__l").protocol().min_reader_version == 1`)
}

func TestEveryVersionOfADriftingSeriesReadsAsItWas(t *testing.T) {
	steps := []struct{ records, flag, want string }{
		{`{"n":1,"v":null,"l":[]}`, "", `"v": [None]`},
		{`{"n":2,"v":9}`, "", `"v": [None, 9]`},
		{`{"n":3,"v":10.5,"l":[{"a":1}]}`, "", `"v": [None, 9.0, 10.5]`},
		{`{"n":4,"v":"11"}`, "", `"v": [None, 9.0, 10.5, None], "v__text": [None, None, None, "11"]`},
		{`{"n":5}`, "type v=decimal(5,1)", `"v": [None, D("9.0"), D("10.5"), D("11.0"), None]`},
	}
	inBothStores(t, func(t *testing.T, store sink.Store) {
		var checks []string
		for version, step := range steps {
			flags := slices.DeleteFunc([]string{"arrays tables", step.flag}, func(flag string) bool { return flag == "" })
			load(t, store, sink.Append, step.records, flags...)
			checks = append(checks, fmt.Sprintf(`lake.check("t", {"n": list(range(1, %d)), %s}, %d)`, version+2, step.want, version))
		}
		python(t, store, strings.Join(checks, "\n")+`
			assert lake.scan("t").collect_schema().names() == ["_id", "n", "v"]
			lake.check("t__l", {"_parent_id": [3], "a": [1]})`)
	})
}

func TestAWideningRewritesOnlyTheFilesWithTheColumn(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Append, `{"n":1,"v":null}`)
	first := snapshotOf(t, store, "t").Files()[0]
	load(t, store, sink.Append, `{"n":2,"v":1}`)
	load(t, store, sink.Append, `{"n":3,"v":1.5}`)
	if s := snapshotOf(t, store, "t"); s.File(first.Path) == nil || s.Version != 2 {
		t.Errorf("version %d has the files %v", s.Version, s.Files())
	}
	hasRows(t, store, "t", "n,v", "1, 2,1.0 3,1.5")
}

func TestPartitionValuesComeBack(t *testing.T) {
	inBothStores(t, func(t *testing.T, store sink.Store) {
		records := `{"n":1,"p":"../a/b=%41 é:+","l":[1]} {"n":2,"p":null,"l":[2]} {"n":3,"p":"x"}`
		flags := []string{"partition-by p", "arrays tables"}
		load(t, store, sink.Append, records, flags...)
		load(t, store, sink.Append, `{"n":4.5,"p":"x"}`, flags...)
		python(t, store, `
			odd = "../a/b=%41 é:+"
			lake.check("t", {"n": [1.0, 2.0, 3.0, 4.5], "p": [odd, None, "x", "x"]})
			lake.check("t__l", {"value": [1, 2], "p": [odd, None]})
			lake.table("t").create_checkpoint()`)
		report := load(t, store, sink.Append, `{"n":5,"p":""}`, flags...)
		if !slices.ContainsFunc(report.Notes, func(n table.Note) bool { return n.Kind == "empty_partition" && n.Count == 1 }) {
			t.Errorf("the notes are %v", report.Notes)
		}
		python(t, store, `assert lake.scan("t").sort("n").collect()["p"].to_list()[1:] == [None, "x", "x", ""]`)
	})
}

func TestAPartitionColumnMayHaveAnyLetters(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Append, `{"n":1,"città":"New York"} {"n":2,"città":"(a&b)~"}`, "partition-by città")
	python(t, store, `lake.check("t", {"n": [1, 2], "città": ["New York", "(a&b)~"]})`)
}

func TestTablesWhoseFilesWouldHaveNoColumn(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Append, `{"v":null} {"v":null}`)
	load(t, store, sink.Append, `{"v":1}`)
	python(t, store, `assert sorted(lake.scan("t").collect()["v"].to_list(), key=str) == [1, None, None]`)

	load(t, store, sink.Replace, `{"v":1} {"v":2}`, "partition-by v")
	python(t, store, `lake.check("t", {"v": [1, 2]})`)

	store = onDisk(t)
	load(t, store, sink.Append, `{} {}`)
	load(t, store, sink.Append, `{"v":1}`)
	python(t, store, `assert lake.scan("t").collect().height == 3`)
}

func TestReplaceKeepsHistoryAndEmptiesWhatTheRunLacks(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Fail, `{"n":1,"old":"x","l":[1]}`, "arrays tables")
	refuses(t, store, sink.Fail, `{"n":2}`, "already exists")
	load(t, store, sink.Replace, `{"n":"two","m":[2]}`, "arrays tables")
	python(t, store, `
		lake.check("t", {"_id": [1], "n": [1], "old": ["x"]}, 0)
		lake.check("t", {"_id": [1], "n": ["two"]})
		assert lake.scan("t").collect_schema().names() == ["_id", "n"]
		lake.check("t__l", {"value": []})`)
	load(t, store, sink.Replace, `{"data":[]}`, "records data", "arrays tables")
	python(t, store, `
		lake.check("t", {"_id": [], "n": []})
		lake.check("t__m", {"value": []})`)
}

func TestALargeRunGivesSeveralFiles(t *testing.T) {
	defer func(usual int) { batchesPerFile = usual }(batchesPerFile)
	batchesPerFile = 3
	store := onDisk(t)
	var rows [][]table.Cell
	for n := range 7 {
		rows = append(rows, []table.Cell{sinktest.Number(fmt.Sprint(n))})
	}
	_, err := sinktest.Run(t.Context(), strictly(t, store, sink.Fail), sinktest.New("t", []string{"n:int64"}, 1, rows...))
	must(t, err)
	if files := snapshotOf(t, store, "t").Files(); len(files) != 3 {
		t.Errorf("there are %d files", len(files))
	}
	hasRows(t, store, "t", "n", "0 1 2 3 4 5 6")
}
