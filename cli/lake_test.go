//go:build unix

package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

// readsParts prints the types and values that each reader finds in the folders it is
// given. It asks for them as docs/lake.md does.
const readsParts = `
import glob, sys, duckdb, polars, pyarrow, pyarrow.dataset
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()

def with_duckdb(folder):
    return duckdb.sql(f"from read_parquet('{folder}/**/*.parquet', union_by_name = true)").to_arrow_table()

def with_polars(folder):
    files = glob.glob(folder + "/**/*.parquet", recursive=True)
    return polars.concat([polars.scan_parquet(f, hive_partitioning=True) for f in files], how="diagonal").collect().to_arrow()

def with_pyarrow(folder):
    found = pyarrow.dataset.dataset(folder, partitioning="hive")
    schema = pyarrow.unify_schemas([found.schema, *(f.physical_schema for f in found.get_fragments())])
    return pyarrow.dataset.dataset(folder, schema, partitioning="hive").to_table()

def with_spark(folder):
    return pyarrow.Table.from_pylist([row.asDict() for row in spark.read.option("mergeSchema", True).parquet(folder).collect()])

for folder in sys.argv[1:]:
    seen = set()
    for read in with_duckdb, with_polars, with_pyarrow, with_spark:
        columns = read(folder).sort_by("n").to_pydict()
        seen.add("; ".join(f"{name} {columns[name]}" for name in sorted(columns) if name not in ("_id", "n")))
    print(*sorted(seen), sep=" BUT ")
`

func TestEveryReaderGetsEachCommitOfADriftingSeries(t *testing.T) {
	useSpark(t)
	python := testenv.Python(t, "duckdb", "polars", "pyarrow", "pyspark")
	enter(t)
	var folders, want []string
	for i, step := range []struct{ record, flags, want string }{
		{`{"n":1,"site":"b","v":null}`, "", "site ['b']"},
		{`{"n":2,"site":"a","v":9}`, "", "site ['b', 'a']; v [None, 9]"},
		{`{"n":3,"site":"c","v":10.5}`, "", "site ['b', 'a', 'c']; v [None, 9.0, 10.5]"},
		{`{"n":4,"site":"a","v":"11"}`, "", "site ['b', 'a', 'c', 'a']; v [None, 9.0, 10.5, None]; v__text [None, None, None, '11']"},
		{
			`{"n":5,"site":"é 1"}`, "--type v=decimal(5,1)",
			"site ['b', 'a', 'c', 'a', 'é 1']; v [None, Decimal('9.0'), Decimal('10.5'), Decimal('11.0'), None]",
		},
	} {
		equal(t, os.WriteFile("in.json", []byte(step.record), 0o600), nil)
		run(t, "in.json -o out/ --table t --if-exists append --partition-by site "+step.flags, 0)
		copied := fmt.Sprint("commit", i)
		equal(t, os.CopyFS(copied, os.DirFS("out/t")), nil)
		folders = append(folders, copied)
		want = append(want, step.want)
	}
	equal(t, testenv.Output(t, python, append([]string{"-c", readsParts}, folders...)...), lines(want...))
}

func TestSparkAppendsToPartitionedDeltaTables(t *testing.T) {
	useSpark(t)
	db := newDelta(t)
	enter(t, texts{"first.json": `{"site":"a b","l":[1]}`, "later.json": `{"site":"c","l":[2.5]} {"site":"a b","l":[3]}`})
	flags := " --quiet --arrays tables --table t --if-exists append -o " + db.place
	run(t, "first.json --partition-by site"+flags, 0)
	equal(t, runScript(t, "unnest spark --master 'local[1]' later.json"+flags), "")
	equal(t, db.askText(t, "select t._id, c.site, value from t full join t__l c on t._id = _parent_id order by 1"), "1,a b,1.0 2,c,2.5 3,a b,3.0")
}

func TestLiveFeedsFillALake(t *testing.T) {
	for _, c := range []struct{ flags, third string }{
		{"--to parquet", "1,11.0,b 1,9.0,a 2,10.5,b"},
		{"--to delta", "1,11.0,b 1,9.0,a 2,10.5,b"},
		{"--to delta --if-exists merge", "1,11.0,b 2,10.5,b"},
	} {
		t.Run(c.flags, func(t *testing.T) {
			enter(t)
			rows := func() string {
				// The table may not be there yet.
				out, _, _ := capture(t, "", strings.Fields("out/t__l --keep-names --select _root_k --select value --select site")...)
				_, text, _ := strings.Cut(out, "\n")
				return strings.Join(strings.Fields(withRowsSorted("\n"+text)), " ")
			}
			f := startFeed(t, "-o out/ --table t --arrays tables --key k --partition-by site "+c.flags)
			f.brings(`{"k":1,"site":"a","l":[9]}`+"\n", rows, "1,9,a")
			f.brings(`{"k":2,"site":"b","l":[10.5]}`+"\n", rows, "1,9.0,a 2,10.5,b")
			f.brings(`{"k":1,"site":"b","l":[11]}`+"\n", rows, c.third)
			f.end(0)
		})
	}
}

// Each of these runs would leave rows where the table's readers never look.
func TestPlainFilesAndDeltaDoNotMix(t *testing.T) {
	enter(t, texts{"in.json": `{"a":1,"b":2}`})
	run(t, "in.json --table t -o lake/ --to delta", 0)
	before := entries(t, "lake/*") + entries(t, "lake/t/*")
	for _, mode := range []string{"append", "replace", "replace --partition-by a"} {
		for _, place := range []string{"lake/", "lake/t/"} {
			run(t, "in.json --table t -o "+place+" --if-exists "+mode, 1, "lake/t is a Delta Lake table", "--to delta")
		}
	}
	equal(t, entries(t, "lake/*")+entries(t, "lake/t/*"), before)

	run(t, "in.json --table t -o plain/", 0)
	run(t, "in.json --table t -o plain/ --to delta --if-exists append", 1, "as a plain file")
}

func TestATableOfALakeCanBeMadeOfAnother(t *testing.T) {
	enter(t, texts{"in.json": `{"l":[1,2]}`})
	run(t, "in.json --table raw -o lake/ --to delta", 0)
	const again = " -o lake/ --to delta --arrays tables --parse l --if-exists append --table "
	run(t, "lake/raw"+again+"clean", 0)
	equal(t, run(t, "lake/clean__l --select value", 0), lines("value", "1", "2"))
	run(t, "lake/raw"+again+"raw", 2, "holds the input")
	run(t, "lake/clean__l"+again+"clean", 2, "holds the input")
}
