package delta

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/unnest/unnest/sink"
)

// appendRows makes a run for each number from first to last.
func appendRows(t *testing.T, to *lake, first, last int) {
	t.Helper()
	for n := first; n <= last; n++ {
		_, err := tryRun(t, to, fmt.Sprintf(`{"n":%d,"none":null}`, n))
		must(t, err)
	}
}

func TestSmallFilesAreJoinedAndTheLogGetsCheckpoints(t *testing.T) {
	store := onDisk(t)
	appendRows(t, strictly(t, store, sink.Append), 1, 112)
	var rows []int64
	for _, file := range snapshotOf(t, store, "t").Files() {
		rows = append(rows, file.Rows())
	}
	slices.Sort(rows)
	if !slices.Equal(rows, []int64{1, 1, 10, 100}) {
		t.Errorf("the files have %v rows", rows)
	}
	// Readers must get by with the last checkpoint.
	for _, name := range namesIn(t, store, "t/_delta_log", "/0")[:100] {
		must(t, store.Remove(t.Context(), name))
	}
	python(t, store, `
		import json
		lake.check("t", {"n": list(range(1, 113)), "none": [None] * 112})
		t = lake.table("t")
		assert len(t.vacuum(0, True, False)) == 120
		assert t.transaction_version("unnest.commit")
		actions = [json.loads(line) for line in open(lake.place + "t/_delta_log/%020d.json" % (t.version() - 2))]
		assert actions[0]["commitInfo"]["operation"] == "OPTIMIZE", actions
		assert not any(file["dataChange"] for action in actions[1:] for file in action.values())`)
}

// age moves a sink's clock on.
func age(l *lake, by time.Duration) {
	earlier := l.now
	l.now = func() time.Time { return earlier().Add(by) }
}

func TestRemovedFilesAndOldCommitsGoAfterTheirTime(t *testing.T) {
	const day = 24 * time.Hour
	store := onDisk(t)
	python(t, store, `lake.write("t", {"n": [0]})`)
	load(t, store, sink.Replace, `{"n":1}`)
	stray := "t/" + newFileName()
	must(t, store.CreateNew(t.Context(), stray, nil))
	feed := strictly(t, store, sink.Append)
	appendRows(t, feed, 2, 12)
	count := func(part string) int { return len(namesIn(t, store, "t", part)) }

	age(feed, 6*day)
	appendRows(t, feed, 13, 19)
	if count("unnest-") != 21 {
		t.Errorf("within the retention time there are %d files", count("unnest-"))
	}
	age(feed, 2*day)
	appendRows(t, feed, 20, 20)
	// The first ten have gone with the stray. The next ten have only just been joined.
	if count("unnest-") != 12 || count(stray) != 0 || count("part-") != 1 || count(".json") != 23 {
		t.Errorf("after the retention time there are %v", namesIn(t, store, "t", ""))
	}

	age(feed, 30*day)
	for _, name := range namesIn(t, store, "t/_delta_log", "")[15:] {
		must(t, os.Chtimes(store.Locate(name), feed.now(), feed.now()))
	}
	appendRows(t, feed, 21, 21)
	if first := namesIn(t, store, "t/_delta_log", "")[0]; first != "t/_delta_log/00000000000000000010.checkpoint.parquet" {
		t.Errorf("the log starts with %s", first)
	}
	python(t, store, `lake.check("t", {"n": list(range(1, 22))})`)
}

func TestTheTablesOwnRetentionTimesCount(t *testing.T) {
	inBothStores(t, func(t *testing.T, store sink.Store) {
		load(t, store, sink.Append, `{"n":1}`)
		setProperty(t, store, "delta.deletedFileRetentionDuration", "interval 0 seconds")
		setProperty(t, store, "delta.logRetentionDuration", "interval 0 seconds")
		load(t, store, sink.Append, `{"n":2.5}`)
		if files, commits := namesIn(t, store, "t", "unnest-"), namesIn(t, store, "t", ".json"); len(files) != 2 || len(commits) != 1 {
			t.Errorf("there are %v and %v", files, commits)
		}
		load(t, store, sink.Append, `{"n":3}`)
		python(t, store, `lake.check("t", {"n": [1.0, 2.5, 3.0]})`)
	})
}

func TestARestoredFileOutlivesItsTombstone(t *testing.T) {
	store := onDisk(t)
	feed := strictly(t, store, sink.Append)
	appendRows(t, feed, 1, 10)
	python(t, store, `lake.table("t").restore(1)`)
	age(feed, 8*24*time.Hour)
	appendRows(t, feed, 3, 3)
	python(t, store, `lake.check("t", {"n": [1, 2, 3]})`)
	if files := namesIn(t, store, "t", "unnest-"); len(files) != 3 {
		t.Errorf("the files are %v", files)
	}
}
