package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

// The rules of a merge are tested on Delta together with the databases, in package
// sqlsink. This file has what only files have.

// mergeInto merges some records into the table t.
func mergeInto(t *testing.T, db testDatabase, records, flags string, says ...string) {
	t.Helper()
	equal(t, os.WriteFile("in.ndjson", []byte(records), 0o600), nil)
	run(t, "in.ndjson --table t --if-exists merge -o "+db.place+" "+flags, 0, says...)
}

func dataFiles(t *testing.T, db testDatabase, name string) []string {
	names, err := filepath.Glob(filepath.Join(db.lake, name, "*.parquet"))
	equal(t, err, nil)
	return names
}

func TestDeltaMergeTouchesOnlyTheFilesOfItsKeys(t *testing.T) {
	db := newDelta(t)
	enter(t)
	const flags = "--key k --arrays tables"
	mergeInto(t, db, `{"k":1,"l":[1]} {"k":3,"l":[3]}`, flags)
	mergeInto(t, db, `{"k":20,"l":[20]} {"k":21,"l":[21]}`, flags)
	before := map[string]bool{}
	for _, name := range append(dataFiles(t, db, "t"), dataFiles(t, db, "t__l")...) {
		before[name] = true
	}
	mergeInto(t, db, `{"k":10,"l":[10]} {"k":12,"l":[12]}`, flags)

	// The files whose bounds hold no key are not even opened, though keys lie on both sides.
	hidden := map[string]string{}
	for _, name := range append(dataFiles(t, db, "t"), dataFiles(t, db, "t__l")...) {
		if !before[name] {
			hidden[name] = read(t, name)
			equal(t, os.Remove(name), nil)
		}
	}
	mergeInto(t, db, `{"k":2,"l":[2]} {"k":21,"l":[22]}`, flags)
	for name, content := range hidden {
		equal(t, os.WriteFile(name, []byte(content), 0o600), nil)
	}
	// The first file is read for the key 2, and stays.
	for _, name := range []string{"t", "t__l"} {
		commit := read(t, filepath.Join(db.lake, name, "_delta_log/00000000000000000003.json"))
		equal(t, strings.Count(commit, `{"remove":`), 1)
	}
	equal(t, db.askText(t, "select k, value from t full join t__l on t._id = _parent_id order by k"), "1,1 2,2 3,3 10,10 12,12 20,20 21,22")
}

func TestDeltaMergeMovesRecordsBetweenPartitions(t *testing.T) {
	db := newDelta(t)
	enter(t)
	const flags = "--key site --key k --newest v --arrays tables --partition-by site --partition-by state"
	const query = "select t.site, k, t.state, c.state, value, t._id from t full join t__l c on t._id = _parent_id order by all"
	mergeInto(t, db, `{"site":"a","k":1,"v":1,"state":"open","l":[1]} {"site":"b","k":1,"v":5,"state":"open","l":[2]}
		{"site":"a","k":2,"v":1,"state":"open","l":[3]}`, flags)
	mergeInto(t, db, `{"site":"b","k":1,"v":4,"state":"late","l":[4]} {"site":"a","k":2,"v":3,"state":"sent","l":[5]}
		{"site":"a","k":1,"v":2,"state":"paid","l":[6,7]} {"site":"a","k":2,"v":2,"state":"paid","l":[8]}`, flags)
	equal(t, db.askText(t, query), "a,1,paid,paid,6,1 a,1,paid,paid,7,1 a,2,sent,sent,5,3 b,1,open,open,2,2")
}

func TestDeltaMergeBuildsOnAnotherWriter(t *testing.T) {
	db := newDelta(t)
	enter(t)
	const flags = "--key k --explode l"
	mergeInto(t, db, `{"k":"a","at":"2031-03-01T10:00:00.000001Z","l":[1]} {"k":"b","l":[2,3]}`, flags)
	mergeInto(t, db, `{"k":"c","l":[4]} {"k":"d","l":[5,6]} {"k":"e","l":[7]} {"k":"f"}`, flags)
	const script = `
import sys
from deltalake import DeltaTable, Field, WriterProperties
t = DeltaTable(sys.argv[1])
t.alter.add_columns([Field("owner", "string")])
t.update({"owner": "CASE WHEN k = 'd' THEN concat('of ', l) ELSE concat('of ', k) END"}, predicate="k > ''")
t.delete("k = 'f'")
t.optimize.compact(writer_properties=WriterProperties(compression="ZSTD"))
`
	testenv.Output(t, testenv.Python(t, "deltalake"), "-c", script, filepath.Join(db.lake, "t"))
	mergeInto(t, db, `{"k":"b","l":[12]} {"k":"c","l":[13,14]} {"k":"d","l":[15]} {"k":"e","l":[16]} {"k":"f","l":[17]}`, flags,
		"rows that lost the values of your own columns, since their record has several rows: 3")
	got := db.askText(t, `select k, l, coalesce(owner, '-') from t order by l`) + db.askText(t, `select max("at") from t`)
	equal(t, got, "a,1,of a b,12,of b c,13,- c,14,- d,15,- e,16,of e f,17,-2031-03-01T10:00:00.000001+00:00")
}

func TestDeltaDeletionsStayInFewFiles(t *testing.T) {
	db := newDelta(t)
	enter(t)
	const flags = "--key k --newest v --delete-when gone=true"
	mergeInto(t, db, `{"k":0,"v":1}`, flags)
	var older string
	for k := 1; k <= 20; k++ {
		mergeInto(t, db, fmt.Sprintf(`{"k":%d,"v":2,"gone":true}`, k), flags)
		older += fmt.Sprintf(`{"k":%d,"v":1}`+"\n", k)
	}
	mergeInto(t, db, `{"k":7,"v":3}`, flags)
	mergeInto(t, db, older, flags)
	equal(t, db.askText(t, "select k, v from t order by k"), "0,1 7,3")
	if files, _ := filepath.Glob(filepath.Join(db.lake, "_unnest/t/data-*")); len(files) == 0 || len(files) > 4 {
		t.Errorf("the deletions lie in %d files", len(files))
	}
}

func TestDeltaMergesAtOnceLoseNothing(t *testing.T) {
	for name, place := range map[string]func(*testing.T) string{
		"disk": func(*testing.T) string { return "lake/" },
		"S3":   func(t *testing.T) string { return "s3://" + testenv.S3(t) + "/lake/" },
	} {
		t.Run(name, func(t *testing.T) { mergeAtOnce(t, place(t)) })
	}
}

// mergeAtOnce has each writer merge a key of its own, and a version of one that all share.
func mergeAtOnce(t *testing.T, place string) {
	const writers, rounds = 3, 3
	enter(t)
	var group sync.WaitGroup
	for writer := 1; writer <= writers; writer++ {
		group.Go(func() {
			for round := 1; round <= rounds; round++ {
				records := fmt.Sprintf(`{"k":0,"v":%d,"l":[%[1]d]} {"k":%d,"v":%[1]d,"l":[%[1]d]}`, 10*round+writer, writer)
				args := "--table t --to delta --if-exists merge --key k --newest v --arrays tables -o " + place
				if _, messages, status := capture(t, records, strings.Fields(args)...); status != 0 {
					t.Error(messages)
				}
			}
		})
	}
	group.Wait()
	equal(t, withRowsSorted(run(t, place+"t/ --drop _id", 0)), lines("k,v", "0,33", "1,31", "2,32", "3,33"))
	equal(t, withRowsSorted(run(t, place+"t__l/ --drop _id --drop _parent_id --drop _index", 0)), lines("root_k,value", "0,33", "1,31", "2,32", "3,33"))
}
