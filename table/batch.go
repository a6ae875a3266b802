package table

import (
	"iter"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
)

// Batch is some consecutive rows of one table, which [Batch.All] reads. It has
// three fields. Rows is the number of rows, and Seq counts the batches of a writer
// from 0. Positions is set only where a root with partitions is merged: it gives each
// row's place among all the table's rows of this run, from 0 in the order of the input.
type Batch row.Batch

// NewBatch packs rows, each with a cell for every column. It copies their text.
// The caller sets Seq on any batch but a table's first.
func NewBatch(rows [][]Cell) *Batch {
	var data []byte
	var slots []int32
	for _, cells := range rows {
		start := len(data)
		data = row.Begin(data)
		for column, cell := range cells {
			// Each column has the slot of its own number.
			if column == len(slots) {
				slots = append(slots, int32(column))
			}
			if cell.Tag != TagAbsent {
				data = row.AppendCell(data, uint32(column), uint8(cell.Tag), cell.Text)
			}
		}
		row.End(data, start)
	}
	batch := Batch(row.NewBatch(0, len(rows), slices.Grow(data, row.Pad), slots))
	return &batch
}

// All yields each row as one cell for each column. columns is the number that the
// table has. The slice is reused from row to row, and its texts point into b.
func (b *Batch) All(columns int) iter.Seq[[]Cell] {
	return func(yield func([]Cell) bool) {
		packed := (*row.Batch)(b)
		cells := make([]Cell, columns)
		for at := 0; at < len(packed.Data()); {
			at = row.Scatter(packed, at, cells)
			if !yield(cells) {
				return
			}
		}
	}
}
