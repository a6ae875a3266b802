package delta

import (
	"fmt"
	"os"
	"testing"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/sink"
)

// These tests share tables with another writer.

func TestBuildsOnAnotherWritersCommits(t *testing.T) {
	inBothStores(t, func(t *testing.T, store sink.Store) {
		// One sink serves all runs, as in a feed, so what it remembers is put to the test too.
		feed := strictly(t, store, sink.Append)
		run := func(records string) {
			t.Helper()
			_, err := tryRun(t, feed, records, "arrays tables")
			must(t, err)
		}
		for n := range 3 {
			run(fmt.Sprintf(`{"n":%d,"l":[1]}`, n+1))
		}
		python(t, store, `
			t = lake.table("t")
			t.optimize.compact()
			t.delete("n = 2")
			t.alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
			t.create_checkpoint()
			t.cleanup_metadata()
			t.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)
			lake.write("t", {"_id": [50], "n": [50]}, mode="append")`)
		run(`{"n":4.5,"l":[2]}`)
		python(t, store, `
			lake.check("t", {"_id": [1, 3, 50, 51], "n": [1.0, 3.0, 50.0, 4.5]})
			lake.check("t__l", {"_id": [1, 2, 3, 4], "_parent_id": [1, 2, 3, 51]})`)
	})
}

func TestWhatTheUserAddedStays(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Append, `{"n":1,"noted":"x"}`)
	python(t, store, `
		t = lake.table("t")
		t.alter.set_table_properties({"team": "ops"}, raise_if_not_exists=False)
		t.alter.set_table_description("orders")
		t.alter.set_column_metadata("noted", {"comment": "mine"})
		t.alter.add_columns([deltalake.Field("owner", "string"), deltalake.Field("rank", "integer")])
		t.update(updates={"owner": "'ada'"})`)
	const checkTable = `
		t = lake.table("t")
		assert t.metadata().configuration["team"] == "ops" and t.metadata().description == "orders"
		fields = {field.name: field for field in t.schema().fields}
		assert fields["noted"].metadata == {"comment": "mine"} and "rank" in fields
	`
	// The update has written the column of integers, so its file cannot be rewritten.
	load(t, store, sink.Append, `{"n":2.5}`)
	python(t, store, checkTable+`lake.check("t", {"n": [1, None], "n__text": [None, "2.5"], "owner": ["ada", None]})`)
	refuses(t, store, sink.Append, `{"rank":1}`, `"rank" has the type integer`)

	load(t, store, sink.Replace, `{"n":3}`)
	load(t, store, sink.Append, `{"n":3.5,"owner":"bo"}`)
	python(t, store, checkTable+`lake.check("t", {"n": [3.0, 3.5], "owner": [None, "bo"], "noted": [None, None]})`)
}

func TestAppendsToATableThatDeltalakeMade(t *testing.T) {
	inBothStores(t, func(t *testing.T, store sink.Store) {
		python(t, store, `
			schema = pa.schema([pa.field("n", pa.int64(), False), ("x", pa.float64()), ("day", pa.date32()), ("tags", pa.list_(pa.string()))])
			rows = pa.table({"n": [1], "x": [0.5], "day": [date(2031, 1, 1)], "tags": [["a"]]}, schema)
			lake.write("t", rows, partition_by=["day"])
			lake.table("t").create_checkpoint()`)
		refuses(t, store, sink.Fail, `{"n":2}`, "already exists")
		refuses(t, store, sink.Append, `{"day":"2031-01-01"}`, `"n" is NOT NULL`, "partition-by day")
		for n := range 11 {
			load(t, store, sink.Append, fmt.Sprintf(`{"n":%d,"x":2,"day":"2031-01-02","new":true}`, n+2), "partition-by day")
		}
		python(t, store, `
			lake.check("t", {
			    "n": list(range(1, 13)), "x": [0.5] + [2.0] * 11, "tags": [["a"]] + [None] * 11,
			    "day": [date(2031, 1, 1)] + [date(2031, 1, 2)] * 11, "new": [None] + [True] * 11})
			assert not lake.table("t").schema().fields[0].nullable`)
	})
}

func TestRefusesFeaturesByName(t *testing.T) {
	const create = `lake.write("t", {"n": [1]}, configuration={%s})` + "\n"
	withField := func(metadata string) string {
		return `deltalake.DeltaTable.create(lake.place + "t", deltalake.Schema([
			deltalake.Field("n", "long"), deltalake.Field("m", "long", metadata={` + metadata + `})]))`
	}
	for _, c := range []struct {
		words, code string
		mode        sink.IfExists
	}{
		{"deletionVectors", fmt.Sprintf(create, "") + `lake.table("t").alter.add_feature(deltalake.TableFeatures.DeletionVectors, True)`, sink.Append},
		{`checkConstraints (the constraint "small")`, fmt.Sprintf(create, "") + `lake.table("t").alter.add_constraint({"small": "n < 5"})`, sink.Append},
		{`generatedColumns (in the column "m")`, withField(`"delta.generationExpression": "n + 1"`), sink.Append},
		{`invariants (in the column "m")`, withField(`"delta.invariants": '{"expression":{"expression":"m > 0"}}'`), sink.Append},
		{"delta.appendOnly", fmt.Sprintf(create, `"delta.appendOnly": "true"`), sink.Replace},
	} {
		t.Run(c.words, func(t *testing.T) {
			store := onDisk(t)
			python(t, store, c.code)
			refuses(t, store, c.mode, `{"n":2}`, c.words)
		})
	}

	// deltalake cannot make these.
	for words, protocol := range map[string]deltalog.Protocol{
		"rowTracking":                  {MinReaderVersion: 1, MinWriterVersion: 7, WriterFeatures: []string{"rowTracking"}},
		"columnMapping":                {MinReaderVersion: 2, MinWriterVersion: 5},
		"version 8 of Delta's writers": {MinReaderVersion: 1, MinWriterVersion: 8},
	} {
		store := onDisk(t)
		load(t, store, sink.Append, `{"n":1}`)
		setProperty(t, store, "delta.columnMapping.mode", "name", deltalog.Action{Protocol: &protocol})
		refuses(t, store, sink.Append, `{"n":2}`, words)
	}
}

// setProperty commits a property of the table t, and perhaps more, as another writer would.
func setProperty(t testing.TB, store sink.Store, key, value string, more ...deltalog.Action) {
	t.Helper()
	s := snapshotOf(t, store, "t")
	s.Metadata.Configuration[key] = value
	content, err := deltalog.Encode(append(more, deltalog.Action{Metadata: &s.Metadata}))
	must(t, err)
	must(t, store.CreateNew(t.Context(), s.Log.CommitName(s.Version+1), content))
}

func TestValuesGoAsideWhereFilesMustNotBeRewritten(t *testing.T) {
	for _, property := range []string{"delta.appendOnly", "delta.enableChangeDataFeed"} {
		store := onDisk(t)
		load(t, store, sink.Append, `{"n":1,"v":null}`)
		setProperty(t, store, property, "true")
		load(t, store, sink.Append, `{"n":2.5,"v":7}`)
		hasRows(t, store, "t", "n,n__text,v", "1,, ,2.5,7")
	}
}

func TestTablesThatTheUserHasMovedOrRemoved(t *testing.T) {
	store := onDisk(t)
	run := func(mode sink.IfExists, n int) {
		load(t, store, mode, fmt.Sprintf(`{"n":%d,"l":[%[1]d]}`, n), "arrays tables")
	}
	remove := func(folder string) { must(t, os.RemoveAll(store.Locate(folder))) }
	run(sink.Append, 1)
	remove("_unnest")
	run(sink.Append, 2)
	remove("t")
	run(sink.Append, 3)
	hasRows(t, store, "t", "_id,n", "3,3")
	hasRows(t, store, "t__l", "_parent_id,value", "1,1 2,2 3,3")
	remove("t")
	remove("t__l")
	run(sink.Fail, 4)
	hasRows(t, store, "t__l", "_parent_id,value", "1,4")
}

func TestRefusesFoldersThatAreNotItsOwn(t *testing.T) {
	store := onDisk(t)
	must(t, store.CreateNew(t.Context(), "t/part-00000.parquet", nil))
	refuses(t, store, sink.Replace, `{"n":1}`, "is in the way")

	store = onDisk(t)
	load(t, store, sink.Append, `{"n":1}`)
	refuses(t, sink.Local(store.Locate("t")), sink.Append, `{"n":1}`, "is a Delta table itself")

	python(t, store, `lake.write("t__l", {"mine": [1]})`)
	refuses(t, store, sink.Replace, `{"l":[1]}`, "t__l already exists", "arrays tables")
}
