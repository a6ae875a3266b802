package spark

import (
	"context"
	"io"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Each task groups its own rows, and tells the driver which partitions they have. That
// is mostly soon enough when it has written them. But a value that no folder can hold
// gives its table another column, so partitions of text take a pass of their own first.

// partitions adds up what the splits have shown of the partitions of the roots.
type partitions struct {
	set partition.Set
	// found has an entry for each partitioned root, by its index in the layout.
	found map[int]*partition.Found
}

// add adds those of the next split. It fails once the run has too many.
func (p *partitions) add(ofSplit map[int]partition.Found) error {
	if p.found == nil {
		p.found = map[int]*partition.Found{}
	}
	for index, found := range ofSplit {
		if p.found[index] == nil {
			p.found[index] = new(partition.Found)
		}
		if err := p.found[index].Add(found, &p.set); err != nil {
			return err
		}
	}
	return nil
}

// setPartitions enters the partitions of all splits in the layout, and checks them.
func (w *whole) setPartitions(p *partitions, stored []table.Table) error {
	for index := range w.layout.Tables {
		if found := p.found[index]; found != nil {
			w.layout.SetPartitions(index, *found)
		}
	}
	if len(stored) > 0 {
		return nil
	}
	return w.layout.CheckFirstPartitions()
}

// findPartitions is the pass of their own. It completes s for the pass that writes.
func (d *driver) findPartitions(ctx context.Context, s *shared, requests []request, stored []table.Table) error {
	pass := *s
	pass.Pass = findingPartitions
	var found partitions
	err := d.runPass(ctx, pass, requests, func(a *answer) error {
		if a.Fault != nil {
			return a.Fault.err()
		}
		return found.add(a.Partitions)
	})
	if err != nil {
		return err
	}
	if err := d.whole.setPartitions(&found, stored); err != nil {
		return err
	}
	for _, t := range d.whole.layout.Tables {
		s.PartitionBy = append(s.PartitionBy, t.PartitionBy)
	}
	return nil
}

// findPartitions fills in the partitions of the task's answer, and writes nothing.
func (t *task) findPartitions(ctx context.Context, inputs []source.Input) error {
	d := engine.NewDataset(t.Plan)
	defer d.Close()
	if err := t.readAgain(ctx, d, inputs, io.Discard); err != nil {
		return err
	}
	_, err := t.layOut(ctx, d)
	return err
}
