package sqlite

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/sink/internal/sqlsink"
	"github.com/unnest/unnest/table"
)

// valuesPerInsert spreads the cost of running a statement over many rows.
const valuesPerInsert = 512

// writer inserts the rows of one table.
type writer struct {
	ctx   context.Context
	db    *database
	table *table.Table
	// target is the table in SQL.
	target string
	// insertGroup inserts groupSize rows at once, and insertOne takes those that are left over.
	insertGroup, insertOne *sqlite3.Stmt
	groupSize              int
	// insertSelected inserts a leaf of the conveyor. It is nil until there is one.
	insertSelected *sqlite3.Stmt
	conveyor       *conveyor
	// nans counts the NaNs, which are stored as text.
	nans atomic.Int64
	// negativeZeros counts the floats that are -0, which SQLite stores as 0.
	negativeZeros atomic.Int64
	// textDecimals counts, for each column, the decimals that no number holds.
	textDecimals []atomic.Int64
}

func (d *database) Load(ctx context.Context, target string, t *table.Table, _ bool) (table.Writer, error) {
	w := &writer{
		ctx:          ctx,
		db:           d,
		table:        t,
		target:       target,
		groupSize:    max(1, valuesPerInsert/len(t.Columns)),
		textDecimals: make([]atomic.Int64, len(t.Columns)),
	}
	d.loading = w
	d.conn.SetInterrupt(ctx)

	var err error
	w.conveyor, err = d.conveyorOf(ctx)
	if err != nil {
		return nil, w.explain(err)
	}
	w.insertOne, err = w.prepare(1)
	if err != nil {
		return nil, w.explain(err)
	}
	w.insertGroup, err = w.prepare(w.groupSize)
	if err != nil {
		return nil, w.explain(err)
	}
	return w, nil
}

// prepare returns a statement that inserts so many rows.
func (w *writer) prepare(rows int) (*sqlite3.Stmt, error) {
	row := "(?" + strings.Repeat(",?", len(w.table.Columns)-1) + ")"
	stmt, _, err := w.db.conn.Prepare(w.insertInto() + "VALUES " + row + strings.Repeat(","+row, rows-1))
	return stmt, err
}

// insertInto returns the start of a statement, up to its rows.
func (w *writer) insertInto() string {
	// OR FAIL spares SQLite a journal for the statement. After an error the whole run is rolled back anyway.
	insert := "INSERT OR FAIL INTO "
	if w.db.hasTriggers {
		// It would also overrule an OR IGNORE or OR REPLACE inside a trigger.
		insert = "INSERT INTO "
	}
	return insert + w.target + " (" + sqlsink.ColumnList(w.table) + ") "
}

func (w *writer) explain(err error) error {
	return fmt.Errorf("table %q: %w", w.table.Name, w.db.explain(w.ctx, err))
}

// closeStatements may be called twice. A statement's error only repeats that of
// its last run, which has been reported.
func (w *writer) closeStatements() {
	_ = w.insertOne.Close()
	_ = w.insertGroup.Close()
	_ = w.insertSelected.Close()
	w.insertOne, w.insertGroup, w.insertSelected = nil, nil, nil
}

func (w *writer) Encoder() table.Encoder { return &encoder{writer: w} }

func (w *writer) Close() ([]table.Note, error) {
	w.closeStatements()
	var notes []table.Note
	nans := w.nans.Load()
	if nans > 0 {
		subject := fmt.Sprintf("table %q: NaN values stored as the text 'NaN', as SQLite has no such number", w.table.Name)
		notes = append(notes, table.Counted("nan_as_text", subject, nans))
	}
	zeros := w.negativeZeros.Load()
	if zeros > 0 {
		subject := fmt.Sprintf("table %q: values of -0.0 stored as 0.0, as SQLite drops their sign", w.table.Name)
		notes = append(notes, table.Counted("negative_zero", subject, zeros))
	}
	for i, column := range w.table.Columns {
		count := w.textDecimals[i].Load()
		if count > 0 {
			notes = append(notes, textDecimalsNote(w.table.Name, column.Name, "new", count))
		}
	}
	return notes, nil
}

// encoder decodes a batch on its own core, so that the one connection only inserts.
type encoder struct {
	writer *writer
	// values has the batch's cells in order, without the nulls.
	values []value
	// rowEnds has, for each row, the index in values at which the next row starts.
	rowEnds []int
	// scratch holds the texts and blobs that do not stand in the batch as they are stored.
	scratch []byte
	packer  packer
}

func (e *encoder) Encode(batch *table.Batch) error {
	b := (*row.Batch)(batch)
	e.values, e.rowEnds, e.scratch = e.values[:0], e.rowEnds[:0], e.scratch[:0]
	columns := e.writer.table.Columns
	for at := 0; at < len(b.Data()); {
		var rowEnd int
		at, rowEnd = b.Row(at)
		for at < rowEnd {
			column, tag, start, next := b.Cell(at)
			cell := table.Cell{Tag: table.Tag(tag), Text: b.Data()[start:next]}
			if column >= 0 && !cell.IsNull() {
				e.values = append(e.values, value{column: column, class: sqlite3.TEXT, text: cell.Text})
				e.decode(&e.values[len(e.values)-1], cell, &columns[column].Type)
			}
			at = next
		}
		e.rowEnds = append(e.rowEnds, len(e.values))
	}
	e.packer.leaves = e.packer.leaves[:0]
	if e.writer.conveyor != nil && len(b.Data()) >= leastPacked {
		e.pack()
	}
	return nil
}

// rowStart returns the index in values at which a row starts.
func (e *encoder) rowStart(row int) int {
	if row == 0 {
		return 0
	}
	return e.rowEnds[row-1]
}

// decode changes v, which starts as the cell's text, to what a column of type t stores.
func (e *encoder) decode(v *value, cell table.Cell, t *table.Type) {
	start := len(e.scratch)
	switch t.Kind {
	case table.Bool:
		v.class = sqlite3.INTEGER
		if cell.Bool() {
			v.number = 1
		}
	case table.Int64:
		v.class, v.number = sqlite3.INTEGER, cell.Int64()
	case table.Float64:
		f := cell.Float64()
		if f == 0 && math.Signbit(f) {
			e.writer.negativeZeros.Add(1)
		}
		if math.IsNaN(f) {
			// As a float it would become null, so it stays text.
			e.writer.nans.Add(1)
		} else {
			v.class, v.number = sqlite3.FLOAT, int64(math.Float64bits(f))
		}
	case table.Decimal:
		if number, ok := decimalAsNumber(cell.Text, t.Scale); ok {
			v.class, v.number = number.class, number.number
		} else {
			e.writer.textDecimals[v.column].Add(1)
			e.scratch = cell.AppendDecimal(e.scratch, t.Scale)
		}
	case table.Bytes:
		v.class = sqlite3.BLOB
		e.scratch = cell.AppendBytes(e.scratch)
	case table.Timestamp, table.TimestampTZ:
		// A time keeps its spelling, unless it is a bare date or has another offset.
		class := timeClass(t.Kind)
		if literal.ClassifyText(cell.Text) != class {
			e.scratch = literal.AppendTime(e.scratch, cell.Time(), class)
		}
	}
	if len(e.scratch) > start {
		v.text = e.scratch[start:]
	}
}

// timeClass returns how the times of a column of that kind are spelled.
func timeClass(kind table.Kind) literal.Class {
	if kind == table.TimestampTZ {
		return literal.UTCTime
	}
	return literal.LocalTime
}

// Flush inserts the leaves, and binds the rows before, between and after them.
func (e *encoder) Flush() error {
	next := 0
	for i := range e.packer.leaves {
		l := &e.packer.leaves[i]
		if err := e.bindRows(next, l.from); err != nil {
			return err
		}
		if err := e.writer.insertLeaf(&l.leaf); err != nil {
			return e.writer.explain(err)
		}
		next = l.to
	}
	return e.bindRows(next, len(e.rowEnds))
}

// bindRows inserts the rows from one index up to another.
func (e *encoder) bindRows(from, to int) error {
	w := e.writer
	start := e.rowStart(from)
	for ends := e.rowEnds[from:to]; len(ends) > 0; {
		stmt, rows := w.insertGroup, w.groupSize
		if len(ends) < rows {
			stmt, rows = w.insertOne, 1
		}
		if err := e.insert(stmt, start, ends[:rows]); err != nil {
			return w.explain(err)
		}
		start, ends = ends[rows-1], ends[rows:]
	}
	return nil
}

// insert runs stmt on the rows whose values begin at start and end at ends.
func (e *encoder) insert(stmt *sqlite3.Stmt, start int, ends []int) error {
	width := len(e.writer.table.Columns)
	for row, end := range ends {
		for i := start; i < end; i++ {
			if err := e.values[i].bind(stmt, row*width+1); err != nil {
				return err
			}
		}
		start = end
	}
	if err := stmt.Exec(); err != nil {
		return err
	}
	// Nulls are never bound, so no parameter may keep its value for the next rows.
	return stmt.ClearBindings()
}
