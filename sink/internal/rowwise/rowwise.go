// Package rowwise lets a sink write or edit a table one row at a time, though writers
// take batches.
package rowwise

import (
	"slices"
	"strconv"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// Writer packs cells into batches for an encoder. Each row gets a cell for every
// column, in their order.
type Writer struct {
	encoder table.Encoder
	// slots gives each column the slot of its own number.
	slots []int32

	data          []byte
	rows, batches int
	// rowStart is where the open row starts in data, and column counts its cells.
	rowStart, column int
}

// NewWriter returns a Writer for a table with so many columns. It must be the only
// user of the table's writer, since it counts the batches from 0.
func NewWriter(encoder table.Encoder, columns int) *Writer {
	w := &Writer{encoder: encoder, slots: make([]int32, columns)}
	for i := range w.slots {
		w.slots[i] = int32(i)
	}
	return w
}

// Add adds the next cells to the open row, and copies their text.
func (w *Writer) Add(cells ...table.Cell) {
	for _, cell := range cells {
		if w.column == 0 {
			w.rowStart = len(w.data)
			w.data = row.Begin(w.data)
		}
		if cell.Tag != table.TagAbsent {
			w.data = row.AppendCell(w.data, uint32(w.column), uint8(cell.Tag), cell.Text)
		}
		w.column++
	}
}

// AddNumber adds a cell with an integer.
func (w *Writer) AddNumber(n int64) {
	var digits [20]byte
	w.Add(table.Cell{Tag: table.TagNumber, Text: strconv.AppendInt(digits[:0], n, 10)})
}

// EndRow ends the open row, and writes a batch once it is full.
func (w *Writer) EndRow() error {
	const batchBytes = 256 << 10
	row.End(w.data, w.rowStart)
	w.column = 0
	w.rows++
	if len(w.data) < batchBytes {
		return nil
	}
	return w.Flush()
}

// Flush writes the rows that have ended.
func (w *Writer) Flush() error {
	if w.rows == 0 {
		return nil
	}
	w.data = slices.Grow(w.data, row.Pad)
	batch := table.Batch(row.NewBatch(w.batches, w.rows, w.data, w.slots))
	w.data = w.data[:0]
	w.rows = 0
	w.batches++
	if err := w.encoder.Encode(&batch); err != nil {
		return err
	}
	return w.encoder.Flush()
}

// Edit changes the cells of a row, and reports whether the row is kept. index is the
// row's place in its table, or its entry in the Positions of a batch that has those.
type Edit func(index int64, cells []table.Cell, numbers *Numbers) (keep bool, err error)

// Numbers makes cells that last until the next row.
type Numbers struct{ digits []byte }

// Of returns the cell for n.
func (c *Numbers) Of(n int64) table.Cell {
	start := len(c.digits)
	c.digits = strconv.AppendInt(c.digits, n, 10)
	return table.Cell{Tag: table.TagNumber, Text: c.digits[start:]}
}

// editor is a writer that edits each row on its way to another. A row's index is
// known only once the batches before it are done, so all work is left to Flush.
type editor struct {
	inner   table.Writer
	out     *Writer
	edit    Edit
	next    int64
	numbers Numbers
}

// NewEditor returns an editor for a writer of so many columns. Those that the
// incoming rows lack are null until edit sets them.
func NewEditor(inner table.Writer, columns int, edit Edit) table.Writer {
	return &editor{inner: inner, out: NewWriter(inner.Encoder(), columns), edit: edit}
}

func (e *editor) Encoder() table.Encoder { return &editorTurn{editor: e} }

func (e *editor) Close() ([]table.Note, error) {
	if err := e.out.Flush(); err != nil {
		return nil, err
	}
	return e.inner.Close()
}

// editorTurn holds a batch until it is its turn.
type editorTurn struct {
	editor *editor
	batch  *table.Batch
}

func (t *editorTurn) Encode(b *table.Batch) error {
	t.batch = b
	return nil
}

func (t *editorTurn) Flush() error {
	e := t.editor
	positions := t.batch.Positions
	for cells := range t.batch.All(len(e.out.slots)) {
		if len(positions) > 0 {
			e.next, positions = positions[0], positions[1:]
		}
		e.numbers.digits = e.numbers.digits[:0]
		keep, err := e.edit(e.next, cells, &e.numbers)
		if err != nil {
			return err
		}
		e.next++
		if !keep {
			continue
		}
		e.out.Add(cells...)
		if err := e.out.EndRow(); err != nil {
			return err
		}
	}
	return nil
}
