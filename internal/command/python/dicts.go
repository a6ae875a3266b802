package python

import (
	"bytes"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/govalue"
	"github.com/unnest/unnest/table"
)

// dictWriter pickles the rows of one table as lists of dicts.
type dictWriter struct {
	pickler
	table *table.Table
	// keeps is set where texts may be wrapped values; see kept.go.
	keeps bool

	decoder jsontext.Decoder
	scratch []byte
}

// begin starts a list. The names go into the memo, so all rows share them.
func (w *dictWriter) begin() {
	w.start()
	for i, c := range w.table.Columns {
		w.sized(opUnicode, []byte(c.Name))
		w.opWith(opPut, int(globalCount)+i)
		w.op(opPop)
	}
	w.op(opEmptyList, opMark)
}

func (w *dictWriter) beginRow()      { w.op(opEmptyDict, opMark) }
func (w *dictWriter) key(column int) { w.opWith(opGet, int(globalCount)+column) }
func (w *dictWriter) endRow()        { w.op(opSetItems) }

// end returns the pickle, which is valid until the next list begins.
func (w *dictWriter) end() []byte {
	w.op(opAppends, opStop)
	return w.code
}

// member writes a cell under its column's name, unless the row is to lack it.
func (w *dictWriter) member(column int, cell table.Cell) {
	if cell.Tag == table.TagAbsent && w.table.Unfilled {
		return
	}
	w.key(column)
	c := &w.table.Columns[column]
	switch {
	case cell.IsNull():
		w.op(opNone)
	case cell.Tag == table.TagNumber && c.Type.Kind == table.String && wasDecimal(c, cell.Text):
		w.decimal(cell.Text)
	case c.Type.Kind == table.String || mixesNumbers(c):
		w.byTag(cell)
	default:
		w.byType(cell, c.Type.Kind)
	}
}

const integers = literal.Int | literal.WideInt | literal.HugeInt

// mixesNumbers reports whether a column of numbers owes its type to integers that
// are no floats or decimals themselves. Each cell then stays what it was.
func mixesNumbers(c *table.Column) bool {
	classes := literal.Class(c.Held.Classes)
	hasIntegers := classes&integers != 0
	isWider := c.Type.Kind == table.Float64 || c.Type.Kind == table.Decimal && classes&literal.Exact == 0
	return hasIntegers && isWider && !c.Declared
}

// wasDecimal reports whether a number in a column of text must have been a decimal,
// since the column has held no integer or float that is spelled like it.
func wasDecimal(c *table.Column, text []byte) bool {
	lookalikes := literal.Fraction
	if literal.ParseNumber(text).Integer {
		lookalikes = integers
	}
	classes := literal.Class(c.Held.Classes)
	return classes&literal.Exact != 0 && classes&lookalikes == 0
}

func (w *dictWriter) byType(cell table.Cell, kind table.Kind) {
	switch kind {
	case table.Bool:
		w.bool(cell.Bool())
	case table.Int64:
		w.int(cell.Int64())
	case table.Float64:
		w.float(cell.Float64())
	case table.Decimal:
		w.decimal(cell.Text)
	case table.Date, table.Timestamp, table.TimestampTZ:
		w.time(cell.Time(), kind)
	case table.Bytes:
		w.scratch = cell.AppendBytes(w.scratch[:0])
		w.sized(opBytes, w.scratch)
	default:
		w.json(cell.Text)
	}
}

func (w *dictWriter) time(t time.Time, kind table.Kind) {
	if kind == table.Date {
		w.date(t)
	} else {
		w.datetime(t, kind == table.TimestampTZ)
	}
}

func (w *dictWriter) byTag(cell table.Cell) {
	switch cell.Tag {
	case table.TagBool:
		w.bool(cell.Bool())
	case table.TagNumber:
		w.number(cell.Text)
	case table.TagNonFinite:
		w.float(cell.Float64())
	default:
		w.text(cell.Text)
	}
}

func (w *dictWriter) text(text []byte) {
	if w.keeps && isKept(text) {
		w.code = appendKept(w.code, text)
	} else {
		w.sized(opUnicode, text)
	}
}

// number writes what json.loads would make of a number, unless a float would change it.
func (w *dictWriter) number(text []byte) {
	n := literal.ParseNumber(text)
	switch {
	case n.Integer:
		w.digits(text)
	case n.Classify(text) == literal.Exact:
		w.decimal(text)
	default:
		w.float(literal.Float64(text))
	}
}

// json writes the value in a json cell, which the engine has checked.
func (w *dictWriter) json(text []byte) {
	w.decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	w.nextJSON()
}

func (w *dictWriter) nextJSON() {
	switch w.decoder.PeekKind() {
	case '{':
		w.op(opEmptyDict, opMark)
		w.entries('}')
		w.op(opSetItems)
	case '[':
		w.op(opEmptyList, opMark)
		w.entries(']')
		w.op(opAppends)
	case '"':
		w.text(govalue.Unquote(w.scalar()))
	case '0':
		w.number(w.scalar())
	case 't', 'f':
		w.bool(w.scalar()[0] == 't')
	default:
		w.scalar()
		w.op(opNone)
	}
}

func (w *dictWriter) scalar() []byte {
	value, _ := w.decoder.ReadValue()
	return value
}

// entries writes what a container holds, and passes over both its brackets.
func (w *dictWriter) entries(closer jsontext.Kind) {
	_, _ = w.decoder.ReadToken()
	for next := w.decoder.PeekKind(); next != closer && next != 0; next = w.decoder.PeekKind() {
		if closer == '}' {
			w.sized(opUnicode, govalue.Unquote(w.scalar()))
		}
		w.nextJSON()
	}
	_, _ = w.decoder.ReadToken()
}
