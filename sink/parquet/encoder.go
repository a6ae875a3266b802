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

// encoder is the [table.Encoder] of one goroutine.
type encoder struct {
	writer  *writer
	builder *pageBuilder
	vectors *vector.Set
	// input is the size of the batch that was last encoded.
	input int
}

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

func (e *encoder) Encode(b *table.Batch) error {
	w := e.writer
	if err := e.vectors.Load(b); err != nil {
		return err
	}
	e.input = len((*row.Batch)(b).Data())

	if err := w.turns.wait(admitStep, b.Seq); err != nil {
		return err
	}
	place, reviewIsDue := w.admit(b)
	// A review needs the columns to itself, so it keeps later batches waiting.
	if !reviewIsDue {
		w.turns.pass(admitStep)
	}
	if err := e.addToColumns(b, place); err != nil {
		return err
	}
	if err := e.builder.buildQueued(); err != nil {
		return err
	}
	if reviewIsDue {
		if err := w.turns.wait(doneStep, b.Seq); err != nil {
			return err
		}
		if err := w.review(e.builder); err != nil {
			return err
		}
		w.turns.pass(admitStep)
	}
	w.turns.pass(doneStep)
	return nil
}

// addToColumns adds the loaded batch to each stripe of columns when its turn comes.
func (e *encoder) addToColumns(b *table.Batch, place placement) error {
	w := e.writer
	for stripe := range w.stripes {
		if err := w.turns.wait(firstStripeStep+stripe, b.Seq); err != nil {
			return err
		}
		first := stripe * len(w.columns) / w.stripes
		end := (stripe + 1) * len(w.columns) / w.stripes
		for i := first; i < end; i++ {
			v := e.vectors.Vector(b, i)
			if len(v.Values) > 0 {
				w.columns[i].add(e.builder, v, place)
			}
		}
		w.turns.pass(firstStripeStep + stripe)
	}
	return nil
}

// Flush writes a part of the finished row groups. It writes several times what
// its batch added to the open one, so that two are never held whole.
func (e *encoder) Flush() error {
	const pace = 4
	return e.writer.writeBacklog(pace * e.input)
}
