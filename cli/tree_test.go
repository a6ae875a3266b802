package cli

import (
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

const folders = `{"name":"a","in":[{"in":[{"name":"c"}],"name":"b","tags":["x"]}]}`

// The top of a tree has nulls in generated columns, which a typed output must allow.
func TestTreeSurvivesTypedOutputs(t *testing.T) {
	enter(t, texts{"in.json": folders})
	for _, name := range []string{"t.parquet", "t.arrow"} {
		run(t, "in.json --tree in --drop tags -o "+name, 0)
		got, _, _ := capture(t, "", name, "--no-normalize-columns-names")
		equal(t, got, lines("_id,_parent_id,_depth,_index,name", "1,,0,,a", "2,1,1,0,b", "3,2,2,0,c"))
	}
}

func TestTreeInADatabase(t *testing.T) {
	enter(t, texts{"in.json": folders})
	const load = "in.json --child tags --key name -o t.db --table t --if-exists "
	run(t, load+"append --tree in", 0)
	run(t, load+"append --tree in", 0)
	run(t, load+"merge --tree in", 2, "cannot be merged")
	run(t, load+"append", 1, "the rows of a tree and other rows cannot share it")

	const query = "select _id, _parent_id, _depth, name from t; select _parent_id, _root_name, value from t__tags"
	got := testenv.Output(t, testenv.Tool(t, "sqlite3"), "t.db", query)
	equal(t, strings.Fields(got), []string{"1||0|a", "2|1|1|b", "3|2|2|c", "4||0|a", "5|4|1|b", "6|5|2|c", "2|b|x", "5|b|x"})
}

func TestMergeReplacesTheTreeOfARecord(t *testing.T) {
	onDatabasesAndDelta(t, func(t *testing.T, db testDatabase) {
		enter(t, texts{
			"monday.json":  `{"post":1,"c":[{"who":"a","c":[{"who":"b","tags":["x"]}]}]} {"post":2,"c":[{"who":"c","c":[{"who":"d"}]}]}`,
			"tuesday.json": `{"post":1,"c":[{"who":"lost"}]} {"post":1,"c":[{"who":"e"},{"who":"f","c":[{"who":"g","c":[{"who":"h","tags":["y"]}]}]}]}`,
		})
		merge := " --tree c[].c --arrays tables --key post --table t --if-exists merge -o " + db.place
		run(t, "monday.json"+merge, 0)
		for range 2 {
			run(t, "tuesday.json"+merge, 0)
			equal(t, db.askText(t, `select t.post || coalesce(above.who, '-') || c.who from t join t__c c on c._root_id = t._id
				left join t__c above on above._id = c._parent_id order by c.who`), "2-c 2cd 1-e 1-f 1fg 1gh")
			equal(t, db.askText(t, "select count(*) from t__c"), "6")
			equal(t, db.askText(t, "select coalesce(c.who, '-') || value from t__c__tags g left join t__c c on c._id = g._parent_id"), "hy")
		}
	})
}

func TestZipReadsColumnsBack(t *testing.T) {
	enter(t, texts{"in.json": `{"n":1,"t":"x","l":[1]} {"n":2.5} {"t":"","l":[]}`})
	run(t, "in.json --to columns -o columns.json", 0)
	want, _, _ := capture(t, "", "in.json", "--to", "ndjson")
	got, _, _ := capture(t, "", "columns.json", "--zip", "*", "--to", "ndjson")
	equal(t, got, want)
}
