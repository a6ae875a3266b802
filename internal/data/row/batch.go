package row

import (
	"cmp"
	"slices"
)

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
	// weight is set where data lacks the cells of some columns, or may.
	weight int
	// drafted is set where the rows were drafted, and lastDrafted where any of the table were.
	drafted, lastDrafted *Drafted
}

// Drafted goes with rows that were encoded while they were read; see package draft.
// Their batch has only the cells that must be encoded again. If there are none, it
// has no data at all.
type Drafted struct {
	// Group is the row group that the rows lie in, as the format of the draft knows it.
	Group any
	// EndsGroup is set in the last batch of the group.
	EndsGroup bool
	// Seq is that of the batch. File counts the files that the draft is divided among,
	// and SeqInFile the batches of one.
	Seq, File, SeqInFile int
	// Each column of the draft has a slot, from this one on. It leads to the column
	// that takes its values as they were encoded, or to none.
	FirstSlot int
}

// NewBatch returns batch number seq, of so many rows. It keeps data and slots,
// which must be as [Batch.Data] and [Batch.Slots] describe them.
func NewBatch(seq, rows int, data []byte, slots []int32) Batch {
	return Batch{Seq: seq, Rows: rows, data: data, slots: slots}
}

// Data returns the rows. At least [Pad] bytes of capacity follow them.
func (b *Batch) Data() []byte { return b.data }

// Weight returns about the size that the rows have with all their cells.
func (b *Batch) Weight() int { return cmp.Or(b.weight, len(b.data)) }

// SetWeight states that size, unless it is 0.
func (b *Batch) SetWeight(weight int) { b.weight = weight }

// Slots returns the column of each slot, or -1 for one that fills no column.
func (b *Batch) Slots() []int32 { return b.slots }

// Drafted returns nil unless the rows have been drafted.
func (b *Batch) Drafted() *Drafted { return b.drafted }

// SetDraft tells of the rows' own place in a draft, and of that of its last batch. Either may be nil.
func (b *Batch) SetDraft(own, last *Drafted) { b.drafted, b.lastDrafted = own, last }

// InFiles returns the file that the batch goes to, and its Seq there, where a file takes
// so many batches. The files of a draft come first, as they are.
func (b *Batch) InFiles(batchesPerFile int) (file, seq int) {
	if b.drafted != nil {
		return b.drafted.File, b.drafted.SeqInFile
	}
	seq = b.Seq
	if b.lastDrafted != nil {
		file = b.lastDrafted.File + 1
		seq -= b.lastDrafted.Seq + 1
	}
	return file + seq/batchesPerFile, seq % batchesPerFile
}

// Moved returns the same rows for a table with other columns. places has the new
// index of each column, or -1. The slots of the result take the room of buffer.
func (b *Batch) Moved(places, buffer []int32) Batch {
	moved := *b
	moved.slots = buffer[:0]
	for _, column := range b.slots {
		if column >= 0 {
			column = places[column]
		}
		moved.slots = append(moved.slots, column)
	}
	return moved
}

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
