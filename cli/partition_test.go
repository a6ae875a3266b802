package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

// partitionedLoad is one run of a series, on the records in.
type partitionedLoad struct {
	in, args string
	status   int
	says     string
}

// partitionFolders lists the folders below out/ that hold data.
func partitionFolders(t *testing.T) string {
	t.Helper()
	var folders []string
	err := fs.WalkDir(os.DirFS("out"), ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".parquet") && !strings.Contains(name, "_delta_log") {
			folders = append(folders, filepath.ToSlash(filepath.Dir(name)))
		}
		return err
	})
	equal(t, err, nil)
	slices.Sort(folders)
	return strings.ReplaceAll(strings.Join(slices.Compact(folders), " "), "__HIVE_DEFAULT_PARTITION__", "NULL")
}

// sortedRows reads a table back with unnest itself.
func sortedRows(t *testing.T, table string) string {
	t.Helper()
	rows := strings.Split(strings.TrimSpace(run(t, "--quiet --to ndjson --keep-names out/"+table, 0)), "\n")
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

func TestSeriesOfPartitionedLoads(t *testing.T) {
	for _, c := range []struct {
		name, args string
		loads      []partitionedLoad
		folders    string
		// rows are those of the root table.
		rows string
	}{
		{
			name: "a later run need not name the partitions", args: "--arrays tables",
			loads: []partitionedLoad{
				{in: `{"cityName":"Oslo","at":"2031-03-01T10:00:00Z","l":[[1]]}`, args: "--partition-by day=at:day --partition-by cityName"},
				{in: `{"cityName":"Rome","at":"2031-03-02T10:00:00Z","m":[1]}`},
				{in: `{"cityName":"Rome","at":"2031-03-02T11:00:00Z"}`, args: "--partition-by day=.at:day --partition-by city_name"},
			},
			folders: "t/day=2031-03-01/city_name=Oslo t/day=2031-03-02/city_name=Rome t__l/day=2031-03-01/city_name=Oslo " +
				"t__l__value/day=2031-03-01/city_name=Oslo t__m/day=2031-03-02/city_name=Rome",
		},
		{
			name: "they cannot change",
			loads: []partitionedLoad{
				{in: `{"a":1,"b":2,"at":"2031-03-01"}`, args: "--partition-by p=at:day"},
				{in: "{oops", args: "--partition-by p=at:month", status: 2, says: "partitioned by (p=at:day)"},
				{in: "{oops", args: "--partition-by a", status: 2, says: "cannot change"},
			},
			folders: "t/p=2031-03-01",
		},
		{
			name: "or be added",
			loads: []partitionedLoad{
				{in: `{"a":1,"b":2}`},
				{in: `{"a":1,"b":2}`, args: "--partition-by a", status: 2, says: "has no partitions"},
			},
			folders: "t",
		},
		{
			name: "a time is one in any column", args: "--partition-by h=at:hour",
			loads: []partitionedLoad{
				{in: `{"n":1,"at":"2031-03-01T10:00:00Z"}`},
				{in: `{"n":2,"at":"2031-03-01T00:30:00.123456789+0200"} {"n":3,"at":"2031-03-01 10:59"} {"n":4,"at":"soon"}`, says: `no times, whose h is null: 1 (the first is "soon")`},
				{in: `{"n":5}`, says: "partition columns that the data lacks"},
			},
			folders: "t/h=2031-02-28T22 t/h=2031-03-01T10 t/h=NULL",
		},
		{
			name: "an epoch needs its format", args: "--partition-by y=at:year --partition-by m=at:month",
			loads: []partitionedLoad{
				{in: `{"at":1930000000}`, status: 2, says: "holds no times"},
				{in: `{"at":1930000000}`, args: "--type at=timestamptz:epoch_s"},
			},
			folders: "t/y=2031/m=2031-02",
		},
		{
			name: "a column that the first run lacks is a mistake, unless it is declared", args: "--partition-by k",
			loads: []partitionedLoad{
				{in: `{"n":1}`, status: 2, says: "no column k"},
				{in: `{"n":1}`, args: "--type k=int64"},
				{in: `{"n":2,"k":7}`},
			},
			folders: "t/k=7 t/k=NULL",
		},
		{
			name: "a partition column never splits", args: "--partition-by k --on-drift aside --arrays tables",
			loads: []partitionedLoad{
				{in: `{"n":1,"k":null,"l":[1]}`},
				{in: `{"n":2,"k":7}`},
				{in: `{"n":3}`},
				{in: `{"n":4,"k":7.50} {"n":5,"k":true}`, says: "are string: k (for 7.50)"},
				{in: `{"n":6,"k":7}`, args: "--type k=int64", status: 2, says: "cannot be declared int64"},
			},
			folders: "t/k=7 t/k=7.50 t/k=NULL t/k=true t__l/k=NULL",
		},
		{
			name: "a split may lack the column", args: "--split-by kind --partition-by cityName",
			loads: []partitionedLoad{
				{in: `{"kind":"a","cityName":"Oslo"} {"kind":"b"}`},
				{in: `{"kind":"b","cityName":"Rome"} {"kind":"c","cityName":1}`},
			},
			folders: "t__a/city_name=Oslo t__b/city_name=Rome t__b/city_name=NULL t__c/city_name=1",
		},
		{
			name: "what lies outside the records has no partitions", args: "--records data --keep-outside --partition-by k",
			loads:   []partitionedLoad{{in: `{"page":1,"data":[{"n":1,"k":true}]}`}, {in: `{"page":2,"data":[{"n":2,"k":false}]}`}},
			folders: "t/k=false t/k=true t__outside",
		},
		{
			name: "the new column wins its name", args: "--partition-by day=day:day",
			loads:   []partitionedLoad{{in: `{"day":"2031-03-01T10:00:00Z"}`, says: "day is day_2"}, {in: `{"day":"2031-03-02T10:00:00Z"}`}},
			folders: "t/day=2031-03-01 t/day=2031-03-02",
			rows:    `{"day_2":"2031-03-01T10:00:00Z","day":"2031-03-01"} {"day_2":"2031-03-02T10:00:00Z","day":"2031-03-02"}`,
		},
		{
			name: "a file needs a column", args: "--partition-by k",
			loads:   []partitionedLoad{{in: `{"k":"a"} {"k":"a"}`}, {in: `{"k":"b"}`}},
			folders: "t/k=a t/k=b",
			rows:    `{"k__text":"a","k":"a"} {"k__text":"a","k":"a"} {"k__text":"b","k":"b"}`,
		},
		{
			name: "an empty first run keeps the place", args: "--partition-by cityName --partition-by day=seenAt:day",
			loads:   []partitionedLoad{{in: ``}, {in: `{"n":1,"cityName":7,"seenAt":"2031-03-01"}`}},
			folders: "t/city_name=7/day=2031-03-01",
		},
	} {
		for _, format := range []string{"parquet", "delta"} {
			t.Run(c.name+"/"+format, func(t *testing.T) {
				enter(t)
				for _, load := range c.loads {
					equal(t, os.WriteFile("in.ndjson", []byte(load.in), 0o600), nil)
					run(t, fmt.Sprintf("in.ndjson -o out/ --table t --if-exists append --to %s %s %s", format, c.args, load.args), load.status, load.says)
				}
				equal(t, partitionFolders(t), c.folders)
				if c.rows != "" && format == "parquet" {
					equal(t, sortedRows(t, "t"), c.rows)
				}
			})
		}
	}
}

func TestPartitionsAreRefused(t *testing.T) {
	check(t, []example{
		{name: "in a stream", in: `{"a":1}`, args: "--partition-by a", status: 2, says: []string{"--partition-by makes folders"}},
		{name: "in a database", in: `{"a":1}`, args: "--partition-by a -o a.sqlite", status: 2, says: []string{"SQLite has none"}},
		{name: "without a name", in: `{"a":1}`, args: "--partition-by a:day -o out/", status: 2, says: []string{"NAME=COLUMN:UNIT"}},
		{name: "by weeks", in: `{"a":1}`, args: "--partition-by w=a:week -o out/", status: 2, says: []string{"year month day hour"}},
		{name: "twice", in: `{"a":1}`, args: "--partition-by a --partition-by .a -o out/", status: 2, says: []string{"another entry"}},
		{name: "by a decimal", in: `{"a":1}`, args: "--partition-by a --type a=decimal(5,2) -o out/", status: 2, says: []string{"must be bool, int64, date or string"}},
	})
}

func TestReplaceSetsThePartitionsAnew(t *testing.T) {
	enter(t, texts{"in.json": `{"a":1,"b":2,"c":3}`})
	run(t, "in.json -o out/ --table t --partition-by a", 0)
	run(t, "in.json -o out/ --table t --partition-by b --if-exists replace", 0)
	equal(t, partitionFolders(t), "t/b=2")
	run(t, "in.json -o out/ --table t --if-exists replace", 0)
	equal(t, partitionFolders(t), ".")
}

// Text that looks like a number stays text, even where no other value shows that it is.
func TestOwnPartitionsKeepTheirType(t *testing.T) {
	enter(t, texts{"in.json": `{"n":1,"a":"7","b":"true","c":7}`})
	run(t, "in.json -o out/ --table t --partition-by a --partition-by b --partition-by c", 0)
	equal(t, sortedRows(t, "t"), `{"n":1,"a":"7","b":"true","c":7}`)
	equal(t, sortedRows(t, "t/a=7"), `{"n":1,"b":"true","c":7}`)
}

// readsPartitions prints what each reader gets for k, with k__text where that is filled.
const readsPartitions = `
import json, deltalake, duckdb, polars, pyarrow, pyarrow.dataset

hive = pyarrow.dataset.partitioning(flavor="hive")
tables = {
    "DuckDB": duckdb.sql("from 'out/t/**/*.parquet'").to_arrow_table(),
    "Polars": polars.read_parquet("out/t", hive_partitioning=True).to_arrow(),
    "PyArrow": pyarrow.dataset.dataset("out/t", partitioning=hive).to_table(),
    "deltalake": deltalake.DeltaTable("lake/t").to_pyarrow_table(),
    "Polars on Delta": polars.read_delta("lake/t").to_arrow(),
}
print(json.dumps({name: t.to_pylist() for name, t in tables.items()}))
`

func TestPartitionValuesComeBack(t *testing.T) {
	values := []*string{nil}
	for _, text := range []string{
		"x", "a/b", "a=b", "50%", "%41", "..", "../../x", "é住😀", "", strings.Repeat("é/", 200), strings.Repeat("é/", 201), "NULL", "null",
		"__HIVE_DEFAULT_PARTITION__", "007", "1.50", "a b ", "a+b", "a\nb", `{"a":1}`, `a\b`, "it's", "a#?*", "a~b",
	} {
		values = append(values, &text)
	}
	type record struct {
		N    int     `json:"n"`
		K    *string `json:"k"`
		Text *string `json:"k__text,omitempty"`
	}
	var in strings.Builder
	for n, k := range values {
		equal(t, json.NewEncoder(&in).Encode(record{N: n, K: k}), nil)
	}
	enter(t, texts{"in.ndjson": in.String()})
	run(t, "in.ndjson -o out/ --table t --partition-by k", 0, "kept in k__text too: 3", "Spark cannot read", "zeros in front")
	run(t, "in.ndjson -o lake/ --table t --partition-by k --to delta", 0, "kept in k__text too: 4")
	equal(t, folder(t), "in.ndjson lake out")
	folders, err := filepath.Glob("out/t/k=*/part-00000.parquet")
	equal(t, err, nil)
	equal(t, len(folders), len(values))

	expect := func(reader string, records []record, value func(record) *string) {
		equal(t, len(records), len(values))
		for _, r := range records {
			got, _ := json.Marshal(value(r))
			want, _ := json.Marshal(values[r.N])
			if string(got) != string(want) {
				t.Errorf("%s: got %s, want %s", reader, got, want)
			}
		}
	}
	var own []record
	equal(t, json.Unmarshal([]byte(run(t, "out/t --to json", 0)), &own), nil)
	expect("unnest", own, func(r record) *string { return r.K })

	python := testenv.Python(t, "deltalake", "duckdb", "polars", "pyarrow")
	var theirs map[string][]record
	equal(t, json.Unmarshal([]byte(testenv.Output(t, python, "-c", readsPartitions)), &theirs), nil)
	for reader, records := range theirs {
		expect(reader, records, func(r record) *string { return cmp.Or(r.Text, r.K) })
	}
}
