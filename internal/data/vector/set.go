package vector

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/plumbing/cacheline"
	"github.com/unnest/unnest/table"
)

// maxBatchBytes keeps a batch within the 32-bit sizes of Parquet and Arrow, with
// room for compression that expands it.
const maxBatchBytes = math.MaxInt32 / 4 * 3

// Set holds a vector for each column, and reuses its memory from batch to batch.
type Set struct {
	columns []table.Column
	buffers []buffer
	// decoded holds the values that are neither a word nor the batch's own text,
	// which are bytes and wide decimals.
	decoded []byte
	// given has the vectors that did not come from cells. It is empty, or as long as buffers.
	given []Vector
	// growths counts the times that any buffer has grown.
	growths int
}

// NewSet returns an empty set for the columns of a table.
func NewSet(columns []table.Column) *Set {
	return &Set{columns: columns, buffers: cacheline.Own[buffer](len(columns))}
}

// SetColumns makes the set serve another table. It keeps its memory if that has as many columns.
func (s *Set) SetColumns(columns []table.Column) {
	if len(columns) != len(s.columns) {
		s.buffers = cacheline.Own[buffer](len(columns))
	}
	s.columns = columns
}

// Load replaces the contents of the set with the rows of b.
func (s *Set) Load(b *table.Batch) error {
	if err := s.Scatter(b); err != nil {
		return err
	}
	// The values of a drafted batch may lie in the draft.
	hasAllValues := (*row.Batch)(b).Drafted() == nil
	for i := range s.buffers {
		column := &s.columns[i]
		if hasAllValues && column.NotNull && s.buffers[i].count < b.Rows {
			return fmt.Errorf("column %q holds a null, but is not nullable", column.Name)
		}
		s.Parse(b, i)
	}
	return nil
}

// Scatter is the first pass of Load. After it, each value of a vector is the span of
// its cell's text in the batch.
func (s *Set) Scatter(batch *table.Batch) error {
	b := (*row.Batch)(batch)
	if len(b.Data()) > maxBatchBytes {
		return fmt.Errorf("a row of about %d MiB is past the format's limit of %d MiB", len(b.Data())>>20, maxBatchBytes>>20)
	}
	if cap(b.Data())-len(b.Data()) < row.Pad && len(b.Data()) > 0 {
		return errors.New("a batch lacks the spare capacity behind its data")
	}
	s.reset()
	var position cursor
	for {
		full := scatter(b, s.buffers, &position)
		if full == nil {
			return nil
		}
		s.growths++
		full.grow(b.Rows, s.growths)
	}
}

// Parse is the second pass of Load, for one column.
func (s *Set) Parse(b *table.Batch, column int) {
	buf := &s.buffers[column]
	if buf.count > 0 {
		s.parse(s.columns[column].Type, (*row.Batch)(b).Data(), buf.values[:buf.count])
	}
}

// Give makes v the vector of a column that has no cells, after Scatter.
func (s *Set) Give(column int, v Vector) {
	if len(s.given) == 0 {
		s.given = append(s.given, make([]Vector, len(s.buffers))...)
	}
	s.given[column] = v
}

// Vector returns a column of b, which must be the batch last loaded. It is
// valid until the next Load.
func (s *Set) Vector(b *table.Batch, column int) Vector {
	if len(s.given) > 0 && len(s.given[column].Values) > 0 {
		return s.given[column]
	}
	buf := &s.buffers[column]
	v := Vector{Rows: buf.rows[:buf.count], Values: buf.values[:buf.count], Data: (*row.Batch)(b).Data()}
	kind := s.columns[column].Type.Kind
	if kind == table.Bytes || kind == table.Decimal {
		v.Data = s.decoded
	}
	return v
}

// reset empties the set. In some data the values move from column to column as
// the rows go by. The buffers that they leave behind are freed here, or the set
// would grow to rows times columns.
func (s *Set) reset() {
	// A buffer grows fourfold, so only one that is emptier than that is wasteful.
	const (
		bufferRatio = 5
		totalRatio  = 6
		slack       = 1 << 18 // So many unused places are not worth freeing.
	)
	used, room := 0, 0
	for i := range s.buffers {
		used += s.buffers[i].count
		room += len(s.buffers[i].values)
	}
	wasteful := room > totalRatio*used+slack
	for i := range s.buffers {
		buf := &s.buffers[i]
		if wasteful && len(buf.values) > bufferRatio*buf.count {
			*buf = buffer{}
		}
		buf.count = 0
	}
	s.decoded = s.decoded[:0]
	clear(s.given)
	s.given = s.given[:0]
}

// parse replaces the spans of a column's text with the values of that text.
func (s *Set) parse(t table.Type, data []byte, values []uint64) {
	switch t.Kind {
	case table.String, table.JSON:
		// The text is the value.
	case table.Int64:
		literal.Int64s(data, values)
	case table.Float64:
		literal.Float64s(data, values)
	case table.Bool:
		for i, span := range values {
			// The length is in the low bits of a span. It is even for "true" and
			// odd for "false", so the text need not be read.
			values[i] = ^span & 1
		}
	case table.Date:
		for i, span := range values {
			values[i] = uint64(literal.Days(literal.SpanText(data, span)))
		}
	case table.Timestamp, table.TimestampTZ:
		for i, span := range values {
			values[i] = uint64(literal.Micros(literal.SpanText(data, span)))
		}
	case table.Decimal, table.Bytes:
		for i, span := range values {
			values[i] = s.decode(t, table.Cell{Text: literal.SpanText(data, span)})
		}
		s.decoded = slices.Grow(s.decoded, row.Pad)
	}
}

// decode returns the word of a decimal or of bytes. If that is a span, it adds
// the value to s.decoded.
func (s *Set) decode(t table.Type, c table.Cell) uint64 {
	start := len(s.decoded)
	switch {
	case t.Kind == table.Bytes:
		s.decoded = c.AppendBytes(s.decoded)
	case UsesSpans(t):
		high, low := c.Decimal(t.Scale)
		s.decoded = binary.BigEndian.AppendUint64(s.decoded, uint64(high))
		s.decoded = binary.BigEndian.AppendUint64(s.decoded, low)
	default:
		return uint64(literal.Scaled64(c.Text, t.Scale))
	}
	return literal.Span(start, len(s.decoded)-start)
}
