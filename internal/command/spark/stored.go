package spark

import (
	"context"
	"errors"
	"io"

	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// This file has what a run needs to add to stored tables.
//
// Where a stored column may not take all new values, the layout has the rows sifted.
// Each task then takes a sample of its split for every sieve. The driver joins those
// in the order of the input, and every layout of the run is given the joined samples
// in place of the rows.

// storedTable is a table with the facts that its own JSON leaves out.
type storedTable struct {
	Table         table.Table
	LastID        int64
	Fixed, Needed []int
}

func packTables(tables []table.Table) (packed []storedTable) {
	for _, t := range tables {
		s := storedTable{Table: t, LastID: t.LastID}
		for i, c := range t.Columns {
			if c.Fixed {
				s.Fixed = append(s.Fixed, i)
			}
			if c.Needed {
				s.Needed = append(s.Needed, i)
			}
		}
		packed = append(packed, s)
	}
	return packed
}

func unpackTables(packed []storedTable) (tables []table.Table) {
	for _, s := range packed {
		s.Table.LastID = s.LastID
		for _, i := range s.Fixed {
			s.Table.Columns[i].Fixed = true
		}
		for _, i := range s.Needed {
			s.Table.Columns[i].Needed = true
		}
		tables = append(tables, s.Table)
	}
	return tables
}

// samples has the groups of one sample for each sieve, in the order in which a layout makes those.
type samples [][]drift.Group

// replay returns the sift that offers the samples to their sieves.
func (s samples) replay() layout.Sift {
	return func(_ *profile.Table, sieves []*drift.Sieve) error {
		if len(s) < len(sieves) {
			return errors.New("the layout asks for a sample that was not taken")
		}
		for i, sieve := range sieves {
			var sample drift.Sample
			sample.AddGroups(s[i])
			sieve.Offer(&sample)
		}
		s = s[len(sieves):]
		return nil
	}
}

// sift is the pass that samples the splits, if the stored tables call for it.
func (d *driver) sift(ctx context.Context, stored []table.Table) (samples, error) {
	if len(stored) == 0 {
		return nil, nil
	}
	var joined []drift.Sample
	count := func(_ *profile.Table, sieves []*drift.Sieve) error {
		joined = append(joined, make([]drift.Sample, len(sieves))...)
		return nil
	}
	if _, err := d.whole.layOut(d.Output.Limits(), stored, count); err != nil || len(joined) == 0 {
		return nil, err
	}

	requests := make([]request, len(d.splits))
	for i, s := range d.splits {
		requests[i] = request{Split: s, Part: d.whole.part(i)}
	}
	pass := shared{Pass: sifting, Whole: d.whole.snapshot(), Stored: packTables(stored)}
	err := d.runPass(ctx, pass, requests, func(a *answer) error {
		if a.Fault != nil {
			return a.Fault.err()
		}
		if len(a.Samples) != len(joined) {
			return errors.New("a task has laid out other tables than the driver")
		}
		for i, groups := range a.Samples {
			joined[i].AddGroups(groups)
		}
		return nil
	})
	var all samples
	for i := range joined {
		all = append(all, joined[i].Groups())
	}
	return all, err
}

// sift returns the samples of the task's split.
func (t *task) sift(ctx context.Context, inputs []source.Input) (taken samples, err error) {
	d := engine.NewDataset(t.Plan)
	defer d.Close()
	if err := t.readAgain(ctx, d, inputs, io.Discard); err != nil {
		return nil, err
	}
	// The layout's own sieves are offered nothing, as in the driver's first layout.
	sample := func(rows *profile.Table, sieves []*drift.Sieve) error {
		var copies []*drift.Sieve
		for _, sieve := range sieves {
			copies = append(copies, &drift.Sieve{Column: sieve.Column, Slots: sieve.Slots, Offered: new(drift.Sample)})
		}
		err := d.Sift(ctx, rows, copies)
		for _, sieve := range copies {
			taken = append(taken, sieve.Offered.Groups())
		}
		return err
	}
	_, err = layout.New(d.Profile, t.Output.Limits(), unpackTables(t.shared.Stored), sample)
	return taken, err
}
