package live

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// faultError is an error that lies in the records, and not in the destination or
// the options. Fewer records may get through.
type faultError struct{ error }

func (e faultError) Unwrap() error { return e.error }

func isFault(err error) bool { return errors.As(err, new(faultError)) }

// tick is one commit.
type tick struct {
	// change is nil where the feed has no position. saves is set if it is stored.
	change *table.CheckpointChange
	saves  bool
	// report has no tables if there were no rows.
	report  *table.Report
	outside report.Outside
}

// try reads inputs and lays them out, to see whether they could be written.
// It changes nothing.
func (r *run) try(ctx context.Context, inputs []source.Input) error {
	sink := r.sink()
	dataset := engine.NewDataset(r.Plan)
	defer dataset.Close()
	_, _, err := r.prepare(ctx, dataset, sink, inputs, io.Discard)
	return cmp.Or(err, sink.Close())
}

// commit writes a part of a batch to the destination, with the position after it.
func (r *run) commit(ctx context.Context, batch feed.Batch, from, to int) (err error) {
	t := &tick{}
	if from == to {
		t.change, err = r.changeAfter(batch, to)
		if t.change == nil {
			return err
		}
	}

	sink := r.sink()
	defer func() { err = cmp.Or(err, sink.Close()) }()
	dataset := engine.NewDataset(r.Plan)
	defer dataset.Close()
	inputs := inputsOf(batch, from, to)
	laidOut, stored, err := r.prepare(ctx, dataset, sink, inputs, r.rejects)
	if err != nil {
		return err
	}
	tellOfBroken(batch, from, inputs)
	if from < to {
		t.change, err = r.changeAfter(batch, to)
		if err != nil {
			return err
		}
	}

	// A tick without rows or deletions leaves the tables alone, but may have rejects
	// to write. If there are no tables yet, it leaves the whole destination alone.
	changesTables := hasRows(laidOut.Tables) || dataset.HasMerges()
	t.saves = t.change != nil && sink.Limits().Checkpoints && (changesTables || len(stored) > 0)
	target := sink
	if !changesTables {
		target = withoutTables{Sink: sink, commits: t.saves}
	}
	var saved *table.CheckpointChange
	if t.saves {
		saved = t.change
	}

	r.rejects.beginTry()
	tally, err := dataset.Write(ctx, laidOut, target, saved)
	if tally == nil {
		return err
	}
	t.report = dataset.Report(laidOut, tally)
	t.outside = dataset.Profile.Outside
	if !hasRows(laidOut.Tables) {
		t.report.Tables = nil
	}
	if err == nil {
		r.count(t)
	} else if !isConflict(err) {
		r.position.inDoubt = t
	}
	return err
}

func hasRows(tables []table.Table) bool {
	return slices.ContainsFunc(tables, func(t table.Table) bool { return t.Rows > 0 })
}

// tellOfBroken tells the stretches whose files were set aside. read has the inputs
// of those from a number on, as prepare has left them.
func tellOfBroken(batch feed.Batch, from int, read []source.Input) {
	if len(batch.Stretches) == 0 {
		return
	}
	for i, in := range read {
		if setAside := batch.Stretches[from+i].SetAside; setAside != nil && in.File == nil {
			setAside()
		}
	}
}

// changeAfter returns the change of the checkpoint that goes with the first count
// messages or stretches of a batch. It is nil if the feed makes none.
func (r *run) changeAfter(batch feed.Batch, count int) (*table.CheckpointChange, error) {
	if batch.Position == nil {
		return nil, nil //nolint:nilnil // No change is no error.
	}
	next := table.CheckpointChange{Set: map[string]string{}}
	err := batch.Position(count, &next)
	if err != nil || len(next.Set)+len(next.Remove) == 0 {
		return nil, err
	}
	return r.position.withUnsaved(next), nil
}

// count takes note of a tick that has committed.
func (r *run) count(t *tick) {
	if len(t.report.Tables) > 0 {
		r.commits++
		r.lastCommit = time.Now()
	}
	r.totals.add(t.report)
	r.outside.Add(t.outside)
	r.position.advance(t)
	r.rejects.committed()
	r.tellProgress()
}

func (r *run) sink() table.Sink {
	if r.commits == 0 && r.First != nil {
		return r.First
	}
	return r.Sink
}

// prepare opens and locks the sink, reads the inputs into the dataset and lays them
// out beside the stored tables. Unlike a batch run it does not check the dataset,
// since a tick is not the whole input. A broken file is replaced in inputs by its stand-in.
func (r *run) prepare(ctx context.Context, dataset *engine.Dataset, sink table.Sink, inputs []source.Input, rejects io.Writer) (*layout.Layout, []table.Table, error) {
	limits := sink.Limits()
	options, err := r.tickOptions(limits, inputs, rejects)
	if err != nil {
		return nil, nil, err
	}
	if err := sink.Open(ctx, options.Table); err != nil {
		return nil, nil, err
	}
	if err := options.Consult(ctx, r.Plan, sink); err != nil {
		return nil, nil, err
	}

	err = engine.ReadAroundBroken(inputs, options, func(sound []source.Input, o engine.Options) error {
		copy(inputs, sound)
		return dataset.Read(ctx, inputs, o)
	})
	if err != nil {
		return nil, nil, asFault(ctx, err)
	}
	stored, err := sink.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	// The second commit is the first that could replace rows of this feed.
	if r.commits == 1 && len(stored) == 0 {
		return nil, nil, errors.New("the destination does not know the rows written so far; a live feed needs one that appends")
	}
	laidOut, err := dataset.LayOut(ctx, limits, stored)
	if err != nil {
		return nil, nil, asFault(ctx, err)
	}
	return laidOut, stored, nil
}

// tickOptions checks and returns the options of a tick, which may have only the
// rejects that earlier ticks have left over.
func (r *run) tickOptions(limits table.Limits, inputs []source.Input, rejects io.Writer) (engine.Options, error) {
	o := engine.Options{RunOptions: r.RunOptions, NeedsKey: limits.Merges, RejectsLarge: true, Screen: r.screen}
	if o.Rejects != nil {
		o.Rejects = rejects
	}
	if r.rejectsAreUsedUp() {
		o.Rejects = nil // A limit of 0 would mean none at all.
		o.RejectsUsedUp = true
	} else if o.MaxRejects > 0 {
		o.MaxRejects -= r.totals.sum.Rejected
	}
	if err := engine.CheckDestination(r.Plan, limits); err != nil {
		return o, err
	}
	err := o.Complete(inputs)
	return o, err
}

func (r *run) hasRoomForRejects() bool { return r.Rejects != nil && !r.rejectsAreUsedUp() }

func (r *run) rejectsAreUsedUp() bool {
	return r.MaxRejects > 0 && r.totals.sum.Rejected == r.MaxRejects
}

// asFault marks an error of reading or laying out as a fault in the records,
// unless the run was cancelled or the error may pass.
func asFault(ctx context.Context, err error) error {
	if ctx.Err() != nil || mayPass(err) {
		return err
	}
	return faultError{err}
}

// withoutTables stands in for an open sink, and passes no table on to it.
type withoutTables struct {
	table.Sink
	// commits is set where there is a checkpoint to commit.
	commits bool
}

func (withoutTables) Begin(context.Context, []table.Table) error { return nil }

func (withoutTables) Write(context.Context, *table.Table) (table.Writer, error) {
	return discard{}, nil
}

func (s withoutTables) Commit(ctx context.Context) error {
	if !s.commits {
		return nil
	}
	return s.Sink.Commit(ctx)
}

// discard is a writer, and its encoder, that keeps nothing.
type discard struct{}

func (discard) Encoder() table.Encoder       { return discard{} }
func (discard) Close() ([]table.Note, error) { return nil, nil }
func (discard) Encode(*table.Batch) error    { return nil }
func (discard) Flush() error                 { return nil }
