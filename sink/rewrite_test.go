package sink_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/arrow"
	"github.com/unnest/unnest/sink/internal/sample"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/table"
)

// A part that loses a column must be the very file that its rows give without that column.
func TestRewritingKeepsEveryOtherValue(t *testing.T) {
	random := sample.Random(1, 26, 300)
	last := len(random.Table.Columns) - 1
	wide := sinktest.Data{Table: table.Table{Name: "t", Columns: random.Table.Columns, Rows: 300, Unfilled: true}}
	narrow := wide
	narrow.Columns = wide.Columns[:last]
	var narrowRows [][]table.Cell
	for _, cells := range random.Rows {
		for i, c := range wide.Columns {
			cells[i] = withOwnTag(cells[i], c.Type.Kind)
		}
		narrowRows = append(narrowRows, cells[:last])
	}
	wide.Batches = []*table.Batch{table.NewBatch(random.Rows)}
	narrow.Batches = []*table.Batch{table.NewBatch(narrowRows)}
	dropped := table.Table{Name: "t", Columns: narrow.Columns, Changes: []table.Change{{Kind: table.DropColumn, Column: wide.Columns[last].Name}}}

	for _, format := range []table.Format{
		text.CSV{}, text.CSV{Tabs: true, BareFormulas: true}, text.NDJSON{}, text.JSON{}, sink.Gzip(text.CSV{}), sink.Zstd(text.NDJSON{}),
		arrow.Format{}, arrow.Format{Stream: true}, parquet.Format{},
	} {
		t.Run(format.Extension(), func(t *testing.T) {
			ctx := t.Context()
			rewritten, direct := newFolder(t), newFolder(t)
			run(t, sink.Dir(direct, format, sink.Append), narrow)
			s := sink.Dir(rewritten, format, sink.Append)
			run(t, s, wide)
			defer s.Close()
			check(t, s.Open(ctx, "t"))
			_, err := s.Lock(ctx)
			check(t, err)
			check(t, s.Begin(ctx, []table.Table{dropped}))
			check(t, s.Commit(ctx))

			name := "t/part-00000" + format.Extension()
			if got, want := content(t, rewritten, name), content(t, direct, name); got != want {
				t.Errorf("the rewritten part differs:\n%.300q\n%.300q", got, want)
			}
		})
	}
}

// withOwnTag gives a cell of the sample, which is text, the tag that JSON would show.
func withOwnTag(cell table.Cell, kind table.Kind) table.Cell {
	switch {
	case cell.IsNull():
	case kind == table.Bool:
		cell.Tag = table.TagBool
	case kind == table.JSON:
		cell.Tag = table.TagJSON
	case drift.IsNumber(kind) && literal.IsNumber(cell.Text):
		cell.Tag = table.TagNumber
	}
	return cell
}

func TestManyPartitionsNeedFewOpenFiles(t *testing.T) {
	ctx := t.Context()
	data := sinktest.New("t", []string{"k:int64", "n:int64"}, 1)
	data.PartitionBy = []table.PartitionColumn{{Name: "k"}}
	for k := range 800 {
		data.Partitions = append(data.Partitions, table.Partition{Values: []table.Cell{sinktest.Number(fmt.Sprint(k))}, Rows: 1})
	}
	store := newFolder(t)
	s := sink.Dir(store, bare, sink.Fail)
	defer s.Close()
	check(t, s.Open(ctx, "t"))
	check(t, s.Begin(ctx, []table.Table{data.Table}))
	for i := range data.Partitions {
		file := *data.InFiles()
		file.Partition = &data.Partitions[i]
		w, err := s.Write(ctx, &file)
		check(t, err)
		_, err = w.Close()
		check(t, err)
	}
	// Of the 300 that cannot wait for the commit, some are still being synced.
	if waiting := files(t, store.Locate("")); strings.Count(waiting, ".csv.new") < 100 || strings.Contains(waiting, ".csv=") {
		t.Errorf("before the commit there are %s", waiting)
	}
	check(t, s.Commit(ctx))
	if got := files(t, store.Locate("")); strings.Count(got, "/part-00000.csv=") != 800 || strings.Count(got, "_unnest") != 1 {
		t.Errorf("after the commit there are %s", got)
	}
}

// counting is a store that counts its listings.
type counting struct {
	sink.Store
	listings *atomic.Int32
}

func (c counting) List(ctx context.Context, folder, after string) iter.Seq2[sink.ObjectInfo, error] {
	c.listings.Add(1)
	return c.Store.List(ctx, folder, after)
}

func TestAppendsDoNotGrowInCost(t *testing.T) {
	store := counting{newFolder(t), new(atomic.Int32)}
	var sizes []int
	for i := range 30 {
		run(t, sink.Dir(store, parquet.Format{}, sink.Append), ids("t", i))
		sizes = append(sizes, len(content(t, store, "_unnest.json")))
	}
	if sizes[29] != sizes[10] || store.listings.Load() > 0 {
		t.Errorf("%d listings, and manifests of %v bytes", store.listings.Load(), sizes)
	}
}

func TestReplaceRemovesAppendedPartsAndNoOthers(t *testing.T) {
	dir := t.TempDir()
	store := sink.Local(dir)
	run(t, sink.Dir(store, bare, sink.Fail), ids("t", 1))
	run(t, sink.Dir(store, bare, sink.Append), ids("t", 2))
	run(t, sink.Dir(store, bare, sink.Append), ids("t", 3))
	wantFiles(t, dir, "_unnest.json t/part-00000.csv=1 t/part-00001.csv=2 t/part-00002.csv=3")
	check(t, os.Remove(dir+"/t/part-00001.csv"))
	check(t, os.Mkdir(dir+"/t/backup", 0o700))
	for _, name := range []string{"t/backup/part-00000.csv", "t/part-00000.csv.old", "t/part-00007.csv"} {
		put(t, dir, name, "mine")
	}
	run(t, sink.Parts(store, bare, sink.Replace), ids("t", 4))
	wantFiles(t, dir, "_unnest.json t/backup/part-00000.csv=mine t/part-00000.csv.old=mine t/part-00003.csv=4 t/part-00007.csv=mine")
}

func TestAppendWaitsForALongRun(t *testing.T) {
	for _, store := range []sink.Store{newFolder(t), leased{newFolder(t)}} {
		synctest.Test(t, func(t *testing.T) {
			driver := reserve(t, store)
			time.AfterFunc(3*time.Minute, func() { check(t, driver.Commit(t.Context())) })
			var notes []string
			onWait := sink.OnWait(func(note table.Note) { notes = append(notes, note.Kind) })
			run(t, sink.Dir(store, bare, sink.Append, onWait), ids("t", 2))
			wantFiles(t, store.Locate(""), "_unnest.json t/part-00000.csv=1 t/part-00001.csv=2")
			if !slices.Equal(notes, []string{"waiting"}) {
				t.Errorf("got the notes %v", notes)
			}
		})
	}
}
