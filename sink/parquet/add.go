package parquet

import (
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// These are the steps at which batches take turns.
const (
	// A batch passes admitStep once the next one may take its place in the row group.
	admitStep = iota
	// A batch passes doneStep at the end of its Encode.
	doneStep
	// A step for each stripe of columns follows from here on.
	firstStripeStep
)

// backlogPace is how many times its own size a batch writes of the finished row groups,
// so that two are never held whole.
const backlogPace = 4

// placement is what a column needs to know about the batch that it takes values from.
type placement struct {
	// firstRow is the row of the row group at which the batch starts.
	firstRow int
	// columns is the number of columns that share the writer's memory.
	columns int
	// inTrial is set at the start of a row group, while dictionaries are on trial.
	inTrial bool
	// smallRows is the number of rows in a small file, and 0 in any other.
	smallRows int
}

// add adds the vectors of a batch that has waited at admitStep.
func (w *groups) add(builder *pageBuilder, b *table.Batch, vectors *vector.Set) error {
	place, reviewIsDue := w.admit((*row.Batch)(b))
	// A review needs the columns to itself, so it keeps later batches waiting.
	if !reviewIsDue {
		w.turns.pass(admitStep)
	}
	if err := w.addToColumns(builder, b, vectors, place); err != nil {
		return err
	}
	if err := builder.buildQueued(); err != nil {
		return err
	}
	if reviewIsDue {
		if err := w.turns.wait(doneStep, b.Seq); err != nil {
			return err
		}
		if err := w.review(builder); err != nil {
			return err
		}
		w.turns.pass(admitStep)
	}
	w.turns.pass(doneStep)
	return nil
}

// addToColumns adds a batch to each stripe of columns when its turn comes.
func (w *groups) addToColumns(builder *pageBuilder, b *table.Batch, vectors *vector.Set, place placement) error {
	for stripe := range w.stripes {
		if err := w.turns.wait(firstStripeStep+stripe, b.Seq); err != nil {
			return err
		}
		first := stripe * len(w.columns) / w.stripes
		end := (stripe + 1) * len(w.columns) / w.stripes
		for i := first; i < end; i++ {
			v := vectors.Vector(b, i)
			if len(v.Values) > 0 {
				w.columns[i].add(builder, v, place)
			}
		}
		w.turns.pass(firstStripeStep + stripe)
	}
	return nil
}
