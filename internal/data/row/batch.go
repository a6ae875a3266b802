package row

import "slices"

// Batch is some consecutive rows of one table. The public table.Batch is defined
// as this type, so (*row.Batch)(b) reaches its bytes at no cost, and code outside
// the module cannot come to depend on them. This loop visits every cell:
//
//	data := b.Data()
//	for at := 0; at < len(data); {
//		var rowEnd int
//		at, rowEnd = b.Row(at)
//		for at < rowEnd {
//			column, tag, start, end := b.Cell(at)
//			use(column, tag, data[start:end])
//			at = end
//		}
//	}
//
// A row's cells come in any order. Several slots may fill one column, so a column
// may have several cells in a row, of which at most one is not null.
type Batch struct {
	// Seq counts the batches of a table from 0.
	Seq int
	// Rows is the number of rows in the batch.
	Rows int
	// Positions is nil, or has each row's place in the order of the input.
	Positions []int64

	data  []byte
	slots []int32
}

// NewBatch returns batch number seq, of so many rows. It keeps data and slots,
// which must be as [Batch.Data] and [Batch.Slots] describe them.
func NewBatch(seq, rows int, data []byte, slots []int32) Batch {
	return Batch{Seq: seq, Rows: rows, data: data, slots: slots}
}

// Data returns the rows. At least [Pad] bytes of capacity follow them.
func (b *Batch) Data() []byte { return b.data }

// Slots returns the column of each slot, or -1 for one that fills no column.
func (b *Batch) Slots() []int32 { return b.slots }

// Clone returns a copy that shares no memory with b.
func (b *Batch) Clone() Batch {
	data := make([]byte, 0, len(b.data)+Pad)
	return NewBatch(b.Seq, b.Rows, append(data, b.data...), slices.Clone(b.slots))
}

// Row returns the span of the cells of the row that starts at Data()[at]. The
// next row starts at end.
func (b *Batch) Row(at int) (start, end int) { return Next(b.data, at) }

// Cell decodes the cell at Data()[at], whose text is Data()[start:end]. The next
// cell starts at end. A column of -1 is not part of the table.
func (b *Batch) Cell(at int) (column int32, tag uint8, start, end int) {
	slot, tag, start, end := Cell(b.data, at)
	return b.slots[slot], tag, start, end
}

// tagged has the fields of table.Cell, whose package imports this one.
type tagged[T ~uint8] = struct {
	Tag  T
	Text []byte
}

// Scatter sets cells, which is a table.Cell for each column, to the row at
// b.Data()[at]. It returns the start of the next row.
func Scatter[T ~uint8, C ~struct {
	Tag  T
	Text []byte
}](b *Batch, at int, cells []C) (next int) {
	clear(cells)
	at, next = b.Row(at)
	for at < next {
		column, tag, start, end := b.Cell(at)
		// A value has a higher tag than the nulls that may stand beside it.
		if column >= 0 && T(tag) > tagged[T](cells[column]).Tag {
			cells[column] = C{Tag: T(tag), Text: b.data[start:end:end]}
		}
		at = end
	}
	return next
}
