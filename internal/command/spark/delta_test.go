package spark

import (
	"io"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/delta"
)

func TestDeltaTakesEachPartOnce(t *testing.T) {
	tr := trial{spec: "arrays: tables", files: []string{"in.ndjson", ""}, splitSize: 400}
	tr.enter(t)
	store := sink.Local("lake")
	load := func(ifExists sink.IfExists, records string, tasksWriteTo sink.Store) error {
		write(t, "in.ndjson", records)
		job := tr.job(t, "lake", io.Discard)
		cluster := &direct{setup: job.Setup, slots: 3, tasks: map[pass]int{}}
		cluster.setup.Output = parts.Of(delta.New(tasksWriteTo, sink.Fail, delta.Options{}))
		job.Output = parts.Of(delta.New(store, ifExists, delta.Options{}))
		_, err := Run(t.Context(), cluster, job)
		return err
	}
	// summary gives the number of rows, of ids and of misfits, and the sum of a column of floats.
	summary := func(name, column string) []float64 {
		var rows, misfits, sum float64
		ids := map[any]bool{}
		for _, file := range must(deltalog.Log{Store: store, Folder: name}.Read(t.Context())).Files() {
			for _, row := range sinktest.ParquetRows(t, store, name+"/"+file.Path) {
				rows++
				ids[row["_id"]] = true
				value, _ := row[column].(float64)
				sum += value
				if row[column+"__text"] != nil {
					misfits++
				}
			}
		}
		return []float64{rows, float64(len(ids)), misfits, sum}
	}

	equal(t, load(sink.Append, day(), store), nil)
	equal(t, load(sink.Append, day("0.5", `"n/a"`), store), nil)
	// Each day adds up to 780, but for the 123 whose places the odd values take.
	appended := []float64{80, 80, 3, 780 + 780 - 123 + 1.5}
	equal(t, summary("in", "v"), appended)
	equal(t, summary("in__l", "w"), appended)

	err := load(sink.Append, day(), sink.Local("elsewhere"))
	equal(t, err != nil && strings.Contains(err.Error(), "must write to the same storage"), true)
	equal(t, summary("in", "v"), appended)

	equal(t, load(sink.Replace, day("0.5"), store), nil)
	equal(t, summary("in", "v"), []float64{40, 40, 0, 780 - 123 + 3})
}
