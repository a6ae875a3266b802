package python

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	arrowsink "github.com/unnest/unnest/sink/arrow"
	"github.com/unnest/unnest/table"
)

// Python holds a table as pieces, since it does not know yet whether a frame or
// dicts will be wanted. A piece is some rows as a whole Arrow stream, and beside it
// the few cells that Arrow changes, such as a number in a column of text. For
// dicts, Python sends the pieces back.

// piecesWriter sends each batch as a piece.
type piecesWriter struct {
	ctx   context.Context
	out   *sender
	table *table.Table
}

func (w *piecesWriter) Encoder() table.Encoder { return &pieceEncoder{piecesWriter: w} }

// Close gives a table without rows one piece, which tells the types.
func (w *piecesWriter) Close() ([]table.Note, error) {
	if w.table.Rows > 0 {
		return nil, nil
	}
	e := w.Encoder()
	if err := e.Encode(table.NewBatch(nil)); err != nil {
		return nil, err
	}
	return nil, e.Flush()
}

type pieceEncoder struct {
	*piecesWriter
	arrow bytes.Buffer
	cells []byte
}

func (e *pieceEncoder) Encode(b *table.Batch) error {
	e.cells = appendChangedCells(e.cells[:0], e.table, b)
	e.arrow.Reset()
	stream, err := arrowsink.Format{Stream: true}.NewWriter(e.ctx, &e.arrow, e.table)
	if err != nil {
		return err
	}
	encoder := stream.Encoder()
	if err := encoder.Encode(b); err != nil {
		return err
	}
	if err := encoder.Flush(); err != nil {
		return err
	}
	_, err = stream.Close()
	return err
}

func (e *pieceEncoder) Flush() error {
	if err := e.out.send(frameArrow, e.arrow.Bytes()); err != nil {
		return err
	}
	return e.out.send(frameCells, e.cells)
}

// appendChangedCells appends the rows of b with only the cells that Arrow does not
// give back, each in the slot of its column. It appends nothing where there can be none.
func appendChangedCells(dst []byte, t *table.Table, b *table.Batch) []byte {
	mixed := make([]bool, len(t.Columns))
	for i := range t.Columns {
		c := &t.Columns[i]
		mixed[i] = mixesNumbers(c) || c.Type.Kind == table.String && !literal.Class(c.Held.Classes).AllAmong(literal.Texts)
	}
	if !t.Unfilled && !slices.Contains(mixed, true) {
		return dst
	}
	for cells := range b.All(len(t.Columns)) {
		start := len(dst)
		dst = row.Begin(dst)
		for i, cell := range cells {
			isText := cell.Tag == table.TagPlain || cell.Tag == table.TagText
			// Arrow has one null, for a record's own and for a missing value alike.
			if cell.Tag == table.TagNull || mixed[i] && !cell.IsNull() && !isText {
				dst = row.AppendCell(dst, uint32(i), uint8(cell.Tag), cell.Text)
			}
		}
		row.End(dst, start)
	}
	return dst
}

// SendDicts answers a call for [Dicts], whose data is the two frames of each piece in turn.
func (c *Call) SendDicts(ctx context.Context) error {
	t := c.Table.Layout
	t.Unfilled = c.Table.Unfilled
	w := &dictWriter{table: &t}
	frames := &dataReader{ctx: ctx, call: c, keepsHeads: true}
	for {
		stream, err := readFrame(frames)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		cells, err := readFrame(frames)
		if err != nil {
			return err
		}
		w.begin()
		if err := w.piece(stream.payload(), cells.payload()); err != nil {
			return err
		}
		if err := c.out.send(frameRows, w.end()); err != nil {
			return err
		}
	}
}

// piece writes the rows of a piece.
func (w *dictWriter) piece(stream, changed []byte) error {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return err
	}
	defer reader.Release()
	cells := make([]table.Cell, len(w.table.Columns))
	for reader.Next() {
		batch := reader.RecordBatch()
		for i := range int(batch.NumRows()) {
			changed = takeChangedCells(cells, changed)
			w.beginRow()
			for column, values := range batch.Columns() {
				if cells[column].Tag != table.TagAbsent || values.IsNull(i) {
					w.member(column, cells[column])
				} else {
					w.key(column)
					w.arrowValue(values, i, w.table.Columns[column].Type)
				}
			}
			w.endRow()
		}
	}
	return reader.Err()
}

// takeChangedCells sets cells to the first of some rows, if there is one, and returns the others.
func takeChangedCells(cells []table.Cell, rows []byte) []byte {
	if len(rows) == 0 {
		return nil
	}
	clear(cells)
	at, end := row.Next(rows, 0)
	for at < end {
		column, tag, start, next := row.Cell(rows, at)
		cells[column] = table.Cell{Tag: table.Tag(tag), Text: rows[start:next]}
		at = next
	}
	return rows[end:]
}

func (w *dictWriter) arrowValue(values arrow.Array, i int, typ table.Type) {
	switch values := values.(type) {
	case *array.Boolean:
		w.bool(values.Value(i))
	case *array.Int64:
		w.int(values.Value(i))
	case *array.Float64:
		w.float(values.Value(i))
	case *array.Decimal128:
		w.decimal(fmt.Appendf(w.scratch[:0], "%dE-%d", values.Value(i).BigInt(), typ.Scale))
	case *array.Date32:
		w.date(values.Value(i).ToTime())
	case *array.Timestamp:
		w.time(time.UnixMicro(int64(values.Value(i))).UTC(), typ.Kind)
	case *array.Binary:
		w.sized(opBytes, values.Value(i))
	case *array.String:
		w.scratch = append(w.scratch[:0], values.Value(i)...)
		if typ.Kind == table.JSON {
			w.json(w.scratch)
		} else {
			w.sized(opUnicode, w.scratch)
		}
	}
}
