package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/onlynew"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// mostAttempts ends a run that keeps losing to others. Each attempt that is lost
// is one that another run has won, so this is far more than overlapping runs need.
const mostAttempts = 30

// runOnlyNew is [Run] for what the sink has not taken yet. When another run gets
// there first, it starts again from what that one has left.
func runOnlyNew(ctx context.Context, d *Dataset, inputs []source.Input, sink table.Sink, o Options) (*table.Report, error) {
	if !sink.Limits().Checkpoints {
		return nil, table.Usagef("option `only_new` needs a destination that remembers what it has taken, such as a database or a directory")
	}
	if err := onlynew.Check(inputs); err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		report, err := attemptOnlyNew(ctx, d, inputs, sink, o)
		_, isConflict := errors.AsType[*table.ConflictError](err)
		if !isConflict || attempt == mostAttempts {
			return report, err
		}
		if err := sink.Close(); err != nil {
			return nil, err
		}
		// A dataset cannot be used again after a step has failed.
		d.Close()
		*d = *NewDataset(d.plan)
	}
}

func attemptOnlyNew(ctx context.Context, d *Dataset, inputs []source.Input, sink table.Sink, o Options) (*table.Report, error) {
	if err := sink.Open(ctx, o.Table); err != nil {
		return nil, err
	}
	stored, err := sink.Stored(ctx)
	if err != nil {
		return nil, err
	}
	if err := o.Heed(d.plan, sink.Limits(), stored.Tables); err != nil {
		return nil, err
	}
	d.sink = sink
	var selection *onlynew.Selection
	err = ReadAroundBroken(inputs, o, func(inputs []source.Input, o Options) (err error) {
		selection, err = d.readNew(ctx, inputs, stored, o)
		return err
	})
	if err != nil {
		return nil, err
	}
	change, notes, err := selection.Finish()
	if err != nil {
		return nil, err
	}
	// What is new is only a part of the input, so all of it may well be bad. A wrong
	// path must still fail, or its documents would count as taken.
	if err := d.Profile.Outside.CheckFound(d.plan.Records, sink.Limits()); err != nil {
		return d.countsOnly(), err
	}

	hasTables := len(stored.Tables) > 0
	var report *table.Report
	if hasTables && !d.hasGoodRecords() {
		report, err = d.commitWithoutRows(ctx, sink, change, stored.Unfinished)
	} else {
		report, err = d.commit(ctx, stillThere{sink, hasTables}, change)
	}
	if err != nil {
		return report, err
	}
	report.Notes = table.AddNotes(report.Notes, notes...)
	if hasTables && report.Records == 0 && len(report.Tables) == 0 {
		report.Notes = append(report.Notes, table.Note{Kind: "nothing_new", Count: 1, Message: "nothing new to load"})
	}
	return report, nil
}

// hasGoodRecords reports whether anything was read that may change a table. A
// record may do so without a row, and what lies outside the records may give rows.
func (d *Dataset) hasGoodRecords() bool {
	counts := &d.Profile.Counts
	hasRows := func(t *profile.Table) bool { return d.Rows(t) > 0 }
	return counts.Records > counts.Rejected || slices.ContainsFunc(d.Profile.Tables, hasRows)
}

// commitWithoutRows writes the rejects and moves the checkpoint, and leaves the
// tables alone. Without a change it takes their lock only to finish a killed commit.
func (d *Dataset) commitWithoutRows(ctx context.Context, sink table.Sink, change *table.CheckpointChange, unfinished bool) (*table.Report, error) {
	report := d.countsOnly()
	if change == nil && !unfinished {
		return report, nil
	}
	if _, err := sink.Lock(ctx); err != nil || change == nil {
		return report, err
	}
	if err := sink.Advance(ctx, *change); err != nil {
		return report, err
	}
	if err := d.writeRejects(); err != nil {
		return report, err
	}
	return report, sink.Commit(ctx)
}

// stillThere is a sink whose Lock notices that the tables were dropped after the
// checkpoint was read. The new tables would lack all that it tells of.
type stillThere struct {
	table.Sink
	hadTables bool
}

func (s stillThere) Lock(ctx context.Context) ([]table.Table, error) {
	tables, err := s.Sink.Lock(ctx)
	if err == nil && s.hadTables && len(tables) == 0 {
		return nil, &table.ConflictError{Err: errors.New("the tables were dropped during the run")}
	}
	return tables, err
}

// readNew reads what is new in the inputs. The selection does not hear of a broken
// file, so that is not remembered as taken.
func (d *Dataset) readNew(ctx context.Context, inputs []source.Input, stored table.Stored, o Options) (*onlynew.Selection, error) {
	var files, standIns []source.Input
	for _, in := range inputs {
		if in.File == nil && in.Resume == nil {
			standIns = append(standIns, in)
		} else {
			files = append(files, in)
		}
	}
	selection, err := onlynew.Select(ctx, files, stored, onlynew.Options{Plan: d.plan, Rejects: o.Rejects != nil, Merges: o.NeedsKey, MaxRecordSize: o.MaxRecordSize})
	if err != nil {
		return nil, err
	}
	return selection, d.Read(ctx, slices.Concat(selection.Inputs, standIns), o)
}
