package engine

import (
	"context"
	"errors"

	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/internal/plumbing/budget"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Dataset is what reading gives: a profile, and the rows and rejects that wait
// to be written. It serves one caller at a time.
//
// After [Dataset.Close] it can be read into again, unless a step has failed. It
// then still knows the paths and names of its last input, which saves a small
// run most of its work.
type Dataset struct {
	// Profile is complete once Read has returned.
	Profile *profile.Profile

	plan    *plan.Plan
	options Options
	inputs  []source.Input
	reader  *Reader
	// failed is set once reading has failed, and left paths that must not count.
	failed  bool
	kept    kept
	batches batchQueue
	// sink is the open one that the rows are read for, if the dataset knows it.
	sink table.Sink
	// At most one of these is set, where rows are encoded for that sink while they are read.
	drafts *drafts
	stream *stream
	// stored has the tables that the last layout was made on top of.
	stored []table.Table
	// groups has the rows of each partitioned table of that layout, by its index. It is nil if there is none.
	groups []*groups
	// rowsAreGone is set once those have taken the place of the kept rows.
	rowsAreGone bool
}

// NewDataset returns an empty dataset for the records of a plan.
func NewDataset(p *plan.Plan) *Dataset { return &Dataset{plan: p} }

// Read is the first step. It reads the inputs to their end, in place of what d
// held. Of several faults it returns the one that comes first in the input.
func (d *Dataset) Read(ctx context.Context, inputs []source.Input, o Options) error {
	if err := o.Complete(inputs); err != nil {
		return err
	}
	d.options = o
	d.inputs = inputs
	d.reset()
	d.chooseFollower(ctx)
	err := d.reader.Read(ctx, inputs, o, &d.kept)
	if err == nil {
		err = d.finishFollowing(ctx)
	}
	d.reader.own.hands = hands{}
	d.kept.sortRejects()
	d.failed = err != nil
	return err
}

// forWriters returns a context that tells the writers of tables their memory.
func (d *Dataset) forWriters(ctx context.Context) context.Context {
	return budget.ForWriter(ctx, d.options.share(writersShare))
}

func (d *Dataset) chooseFollower(ctx context.Context) {
	d.stream = newStream(ctx, d)
	if d.stream != nil {
		d.kept.follower = d.stream
		return
	}
	d.drafts = newDrafts(ctx, d, d.sink)
	if d.drafts != nil {
		d.kept.follower = d.drafts
	}
}

// finishFollowing encodes the rows that the workers have left to the end.
func (d *Dataset) finishFollowing(ctx context.Context) error {
	if d.kept.follower == nil {
		return nil
	}
	if err := d.kept.finishJobs(ctx, &d.reader.own.hands, d.reader.crew.size()); err != nil {
		return errors.Unwrap(err)
	}
	return d.kept.follower.finish()
}

// reset empties the dataset. It keeps the profile's nodes if the options still fit them.
func (d *Dataset) reset() {
	o, p := &d.options, d.Profile
	// Builders keep the guard of a path with its node, and guards hold for one run.
	if p != nil && !d.failed && p.Name == o.Table && p.MaxColumns == o.MaxColumns && !layout.NeedsGuards(d.plan) {
		for t, segments := range d.kept.rows {
			d.kept.rows[t] = segments[:0]
		}
		d.reader.reset()
	} else {
		d.Profile = profile.New(d.plan, o.Table, o.MaxColumns)
		d.reader = NewReader(d.Profile)
		d.kept.rows = map[*profile.Table][]segment{}
	}
	d.closeFollower()
	d.failed = false
	d.kept.turn = 0
	d.kept.hasFailed = false
	d.kept.early = nil
	d.kept.shelved = nil
	clear(d.kept.pinned)
	d.kept.due = nil
	d.groups = nil
	d.rowsAreGone = false
	d.kept.rejects = d.kept.rejects[:0]
	d.kept.store.Reset(o.share(rowsShare), o.TempDir)
}

// Check is [CheckInput] for a dataset that holds a whole input.
func (d *Dataset) Check(limits table.Limits) error {
	first, err := d.firstReject()
	if err != nil {
		return err
	}
	return CheckInput(d.Profile, first, limits)
}

// LayOut is the second step. It decides the tables for a destination with those
// limits, which holds the stored tables. It also groups the rows of partitioned
// tables; see [Dataset.Group].
func (d *Dataset) LayOut(ctx context.Context, limits table.Limits, stored []table.Table) (*layout.Layout, error) {
	if d.rowsAreGone {
		return nil, errors.New("rows that have been partitioned cannot be laid out again")
	}
	if err := d.FindOverlaps(ctx); err != nil {
		return nil, err
	}
	d.stored = stored
	sift := func(t *profile.Table, sieves []*drift.Sieve) error { return d.Sift(ctx, t, sieves) }
	l, err := layout.New(d.Profile, limits, stored, sift)
	if err != nil {
		return nil, err
	}
	return l, d.Group(ctx, l)
}

// Report is [Report] for a dataset that has been written, with the notes of its inputs.
func (d *Dataset) Report(l *layout.Layout, tally *report.Tally) *table.Report {
	for i := range d.inputs {
		tally.Notes = table.AddNotes(tally.Notes, d.inputs[i].Notes...)
	}
	return Report(d.Profile, l, tally, d.options.RejectsName)
}

// countsOnly is the report of a dataset that has been read, and has given no table.
func (d *Dataset) countsOnly() *table.Report { return d.Report(&layout.Layout{}, &report.Tally{}) }

// Report tells of a run that has written the records of p in the layout l.
// rejectsName says where the bad ones went.
func Report(p *profile.Profile, l *layout.Layout, tally *report.Tally, rejectsName string) *table.Report {
	counts := p.Counts
	if l.Rounded != nil {
		counts.Rounded += *l.Rounded
	}
	return report.Run{
		Tables:   l.Tables,
		Notes:    l.Notes,
		Counts:   counts,
		Outside:  p.Outside,
		Messages: p.Messages,
		Tally:    *tally,
		Records:  p.Plan.Records,
		Rejects:  rejectsName,
	}.Report()
}

// Rows counts the rows that the dataset keeps for a table of its profile.
func (d *Dataset) Rows(t *profile.Table) int64 { return rowsThrough(d.kept.rows[t]) }

// Small reports whether the last input was at most one task and left little
// memory in use. Only such a dataset is worth keeping for another run.
func (d *Dataset) Small() bool { return d.reader != nil && d.reader.small() }

// Close discards the rows and their files. The profile stays valid until the next Read.
func (d *Dataset) Close() {
	d.closeFollower()
	d.sink = nil
	d.kept.store.Reset(0, "")
	d.options = Options{}
	d.inputs = nil
	d.stored = nil
	d.groups = nil
}

func (d *Dataset) closeFollower() {
	if d.kept.follower != nil {
		d.kept.follower.close()
	}
	d.kept.follower, d.drafts, d.stream = nil, nil, nil
}
