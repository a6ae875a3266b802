// Package engine takes records from inputs to a sink. It owns the goroutines,
// their order and the memory budget.
//
// The work has three steps, which are methods of a [Dataset]:
//
//	d := engine.NewDataset(plan)
//	defer d.Close()
//	err := d.Read(ctx, inputs, options)
//	layout, err := d.LayOut(ctx, sink.Limits(), stored)
//	tally, err := d.Write(ctx, layout, sink, checkpoint)
//
// Read cuts the inputs into tasks and parses them on all cores. It leaves a
// profile, which tells what each path has held, and the rows, which wait in a
// row store. LayOut decides the names and types of tables and columns from the
// profile. Write loads the rows in batches, has the sink encode them on all
// cores and flush them in the order of the input, and commits.
//
// Where a batch run can, it encodes rows during Read already; see [follower]. A
// table that a schema fixes goes straight to the sink, and a large one for Parquet
// into a draft, from which Write takes all that still fits.
//
// No step knows who calls it. [Run] composes them into a batch run, and adds
// [Dataset.Check], which only makes sense for a whole input. A live feed takes
// the steps once for each tick, and Spark spreads them over machines.
package engine

import (
	"cmp"
	"context"

	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Run is a batch run: it reads all inputs into d and writes them to sink. It
// closes both d and the sink. If it fails after it has read all the input, the
// error comes with a report that has the counts of records, and no tables.
func Run(ctx context.Context, d *Dataset, inputs []source.Input, sink table.Sink, o Options) (_ *table.Report, err error) {
	defer func() { err = cmp.Or(err, sink.Close()) }()
	defer d.Close()
	limits := sink.Limits()
	if err := CheckDestination(d.plan, limits); err != nil {
		return nil, err
	}
	if err := o.Complete(inputs); err != nil {
		return nil, err
	}
	o.NeedsKey = limits.Merges
	if o.OnlyNew {
		return runOnlyNew(ctx, d, inputs, sink, o)
	}

	if err := sink.Open(ctx, o.Table); err != nil {
		return nil, err
	}
	if err := o.Consult(ctx, d.plan, sink); err != nil {
		return nil, err
	}
	d.sink = sink
	if err := d.readAll(ctx, inputs, o); err != nil {
		return nil, err
	}
	if err := d.Check(limits); err != nil {
		return d.countsOnly(), err
	}
	return d.commit(ctx, sink, nil)
}

// commit takes the last two steps of a batch run, for a sink that is open.
func (d *Dataset) commit(ctx context.Context, sink table.Sink, checkpoint *table.CheckpointChange) (*table.Report, error) {
	stored, err := d.lock(ctx, sink)
	if err != nil {
		return d.countsOnly(), err
	}
	l, err := d.LayOut(ctx, sink.Limits(), stored)
	if err != nil {
		return d.countsOnly(), err
	}
	if len(stored) == 0 {
		if err := l.CheckFirstPartitions(); err != nil {
			return d.countsOnly(), err
		}
	}
	tally, err := d.Write(ctx, l, sink, checkpoint)
	if err != nil {
		return d.countsOnly(), err
	}
	return d.Report(l, tally), nil
}

// lock locks the sink, unless a stream has.
func (d *Dataset) lock(ctx context.Context, sink table.Sink) ([]table.Table, error) {
	if d.stream != nil && d.stream.isLocked {
		return d.stream.stored, nil
	}
	return sink.Lock(ctx)
}

// Consult looks at the stored tables of a sink that is open, if the run must know
// them before it reads. It refuses other partitions or a merge by another key, and sets Guards.
func (o *Options) Consult(ctx context.Context, p *plan.Plan, sink table.Sink) error {
	if !o.NeedsKey && !layout.NeedsGuards(p) && len(p.PartitionBy) == 0 {
		return nil
	}
	stored, err := sink.Stored(ctx)
	if err != nil {
		return err
	}
	return o.Heed(p, sink.Limits(), stored.Tables)
}

// Heed is [Options.Consult] for a run that has the stored tables already.
func (o *Options) Heed(p *plan.Plan, limits table.Limits, stored []table.Table) error {
	if err := layout.CheckPartitions(p, stored); err != nil {
		return err
	}
	if layout.NeedsGuards(p) {
		o.Guards = layout.NewGuards(p, limits, stored)
	}
	if !o.NeedsKey {
		return nil
	}
	return checkKey(p, stored)
}

// Tables returns the tables that a batch run would write, without their rows.
// It does write the rejects.
func Tables(ctx context.Context, p *plan.Plan, inputs []source.Input, o Options) ([]table.Table, error) {
	d := NewDataset(p)
	defer d.Close()
	if err := d.readAll(ctx, inputs, o); err != nil {
		return nil, err
	}
	if err := d.Check(table.Limits{}); err != nil {
		return nil, err
	}
	l, err := d.LayOut(ctx, table.Limits{}, nil)
	if err != nil {
		return nil, err
	}
	return l.Tables, d.writeRejects()
}

// CheckDestination refuses a destination that cannot take what the plan makes.
// It needs no input, so a run can fail before it reads any.
func CheckDestination(p *plan.Plan, limits table.Limits) error {
	switch {
	case p.ManyTables() && !limits.ManyTables:
		return table.Usagef("child and split tables need a destination that holds several tables, and %s holds one; "+
			"write to a directory (option `output` DIR/), sqlite, xlsx, postgres:// or an s3:// prefix", cmp.Or(limits.Name, "this one"))
	case len(p.PartitionBy) > 0 && !limits.Partitions:
		return table.Usagef("option `partition_by` makes folders, and %s has none; write to a directory (option `output` DIR/) or an s3:// prefix, as plain files or Delta Lake",
			cmp.Or(limits.Name, "this destination"))
	case limits.Merges && p.KeepsOutside:
		return table.Usagef("what lies outside the records has no key to merge by; use option `carry` in place of option `keep_outside`")
	case limits.Merges && p.RootIsTree:
		return table.Usagef("a root table of rule `tree` cannot be merged, as each row has a key of its own; append or replace it, or make the tree in a child table")
	case limits.Merges && len(p.Key) == 0:
		return table.Usagef("merge needs a key: name the columns that identify a row with option `key`")
	case !limits.Merges && p.Newest != "":
		return table.Usagef("option `newest` needs option `if_exists` merge, and a database or Delta Lake")
	case !limits.Merges && len(p.DeleteWhen) > 0:
		return table.Usagef("option `delete_when` needs option `if_exists` merge, and a database or Delta Lake")
	default:
		return nil
	}
}
