package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/table"
)

// deltaTables has deltalake write the tables that TestDeltaInputs reads.
const deltaTables = `
import datetime as dt, decimal, json, pathlib
import pyarrow as pa, pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake as write

def numbers(*values):
    return pa.table({"n": pa.array(values, pa.int64())})

at = dt.datetime(2031, 3, 1, 10, 0, 0, 250000)
parts = {
    "code": pa.array(["007", "a/b=%é", None]),
    "small": pa.array([-1, 2, None], pa.int32()),
    "day": [at.date(), at.date(), None],
    "instant": pa.array([at, at, None], pa.timestamp("us", "UTC")),
    "local": [at, at, None],
    "price": pa.array([decimal.Decimal("1.200"), 2, None], pa.decimal128(6, 3)),
    "ratio": [1.0, 2.5, None],
    "ok": [True, False, None],
    "raw": [b"\x00\xff", b"ab", None],
}
write("typed", pa.table({**parts, "n": [1, 2, 3], "o": [{"l": [1]}, None, {"l": []}]}), partition_by=list(parts))

write("lake/site=x/grown", numbers(1, 2, 3))
write("lake/site=x/grown", pa.table({"n": [4], "late": ["a"]}), mode="append", schema_mode="merge")
DeltaTable("lake/site=x/grown").create_checkpoint()
pathlib.Path("lake/site=x/grown/_delta_log/00000000000000000000.json").unlink()
DeltaTable("lake/site=x/grown").delete("n = 2")
pathlib.Path("lake/plain.json").write_text('{"n": 5}')

DeltaTable.create("empty", pa.schema([("n", pa.int32()), ("day", pa.date32()), ("o", pa.struct([("s", pa.string())]))]))

write("int96", pa.table({"at": pa.array([at], pa.timestamp("us", "UTC"))}))
file = next(pathlib.Path("int96").glob("*.parquet"))
pq.write_table(pq.read_table(file), file, use_deprecated_int96_timestamps=True, store_schema=False)

write("vectors", numbers(1), configuration={"delta.enableDeletionVectors": "true"})
write("mapped", numbers(1))
commit = pathlib.Path("mapped/_delta_log/00000000000000000000.json")
metadata = next(a for a in map(json.loads, commit.read_text().splitlines()) if "metaData" in a)
metadata["metaData"]["configuration"] = {"delta.columnMapping.mode": "name"}
protocol = {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}
commit.with_name("00000000000000000001.json").write_text(json.dumps(protocol) + "\n" + json.dumps(metadata))

write("history", numbers(1))                                   # version 0
write("history", numbers(2), mode="append")
DeltaTable("history").optimize.compact()                       # 2 joins old rows with new ones
write("history", numbers(3, 4), mode="append")
DeltaTable("history").update({"n": "5"}, predicate="n = 4")    # 4 changes only new rows
DeltaTable("history").optimize.compact()
write("history", numbers(6), mode="append")                    # 6
DeltaTable("history").delete("n = 6")                          # 7 removes a whole file
DeltaTable("history").update({"n": "7"}, predicate="n = 1")    # 8
`

func TestDeltaInputs(t *testing.T) {
	python := testenv.Python(t, "deltalake", "pyarrow")
	enter(t)
	testenv.Output(t, python, "-c", deltaTables)

	t.Run("on a disk", func(t *testing.T) { checkDeltaInputs(t, "") })
	t.Run("in S3", func(t *testing.T) { checkDeltaInputs(t, uploadFolder(t)) })
	t.Run("only new", checkDeltaHistory)
	t.Run("a file is missing", func(t *testing.T) {
		files, _ := filepath.Glob("int96/*.parquet")
		equal(t, os.WriteFile(files[0], []byte("PAR1"), 0o600), nil)
		run(t, "int96 lake --rejects bad.ndjson", 1, "not a Parquet file")
		equal(t, os.Remove(files[0]), nil)
		run(t, "int96", 1, "lacks the file", "which its log lists")
	})
}

// uploadFolder copies the working folder to a bucket, and returns its URL.
func uploadFolder(t *testing.T) string {
	root := "s3://" + testenv.S3(t) + "/"
	store, err := s3.New().Prefix(root)
	equal(t, err, nil)
	err = filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return store.CreateNew(t.Context(), filepath.ToSlash(name), []byte(read(t, name)))
	})
	equal(t, err, nil)
	return root
}

// withRowsSorted returns the header of some CSV, and then its rows in the order of their text.
func withRowsSorted(csv string) string {
	rows := strings.Split(strings.TrimSuffix(csv, "\n"), "\n")
	slices.Sort(rows[1:])
	return lines(rows...)
}

func checkDeltaInputs(t *testing.T, root string) {
	report := filepath.Join(t.TempDir(), "report.json")
	types := func() string {
		var names []string
		for _, c := range readJSON[table.Report](t, report).Tables[0].Columns {
			names = append(names, c.Type.String())
		}
		return strings.Join(names, " ")
	}
	// A condition needs whole records, which take another way than columns do.
	for _, flags := range []string{"", " --where n=*"} {
		equal(t, withRowsSorted(run(t, root+"typed --report "+report+flags, 0)), lines(
			"code,small,day,instant,local,price,ratio,ok,raw,n,o_l",
			",,,,,,,,,3,[]",
			"007,-1,2031-03-01,2031-03-01T10:00:00.25Z,2031-03-01T10:00:00.25,1.200,1.0,true,AP8=,1,[1]",
			"a/b=%é,2,2031-03-01,2031-03-01T10:00:00.25Z,2031-03-01T10:00:00.25,2.000,2.5,false,YWI=,2,"))
		equal(t, types(), "string int64 date timestamptz timestamp decimal(6,3) float64 bool bytes int64 json")
	}
	equal(t, strings.Count(run(t, root+"typed --where code=007", 0), "\n"), 2)

	for _, name := range []string{"lake", "lake/*", "lake/**"} {
		equal(t, withRowsSorted(run(t, root+name, 0)), lines("n,late,site", "1,,x", "3,,x", "4,a,x", "5,,"))
	}
	equal(t, run(t, root+"empty --report "+report, 0), "n,day,o_s\n")
	equal(t, types(), "int64 date string")
	equal(t, run(t, root+"int96", 0), lines("at", "2031-03-01T10:00:00.25Z"))
	run(t, root+"vectors", 1, "deletionVectors")
	run(t, root+"mapped", 1, "columnMapping")
}

// checkDeltaHistory lets the commits of a table appear one after another.
func checkDeltaHistory(t *testing.T) {
	equal(t, os.Rename("history/_delta_log", "commits"), nil)
	equal(t, os.Mkdir("history/_delta_log", 0o700), nil)
	next := 0
	reach := func(version int) {
		for ; next <= version; next++ {
			name := fmt.Sprintf("/%020d.json", next)
			equal(t, os.Rename("commits"+name, "history/_delta_log"+name), nil)
		}
	}
	l := &loader{t: t, db: newSQLite(t), args: "history"}
	reach(0)
	l.load("1")
	l.load("1", "nothing_new")
	reach(2)
	l.load("1 2")
	reach(4)
	l.load("1 2 3 5")
	reach(5)
	l.load("1 2 3 5", "nothing_new")
	reach(6)
	l.load("1 2 3 5 6")
	reach(7)
	l.load("1 2 3 5 6", "nothing_new", "removed_rows")
	reach(8)
	run(t, l.command(), 1, "version 8 has rewritten rows that were loaded before", "--if-exists")
	l.args += " --if-exists merge --key n"
	l.load("1 2 3 5 6 7", "removed_rows")
}

func TestOnlyNewFollowsOwnDeltaTable(t *testing.T) {
	l := newLoader(t, newSQLite(t), "lake/")
	appendToLake := func(record string) {
		l.write("in.json", record)
		run(t, "in.json --table events -o lake/ --to delta --if-exists append", 0)
	}
	appendToLake(`{"n":1,"v":1}`)
	l.load("1")
	// The stored file is rewritten for the fraction, and then joined with the next ones.
	want := "1"
	for n := 2; n <= 12; n++ {
		appendToLake(fmt.Sprintf(`{"n":%d,"v":0.5}`, n))
		want += fmt.Sprint(" ", n)
	}
	l.load(want)

	equal(t, os.RemoveAll("lake"), nil)
	appendToLake(`{"n":13}`)
	l.load(want+" 13", "changed_tables")
}
