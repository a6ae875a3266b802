// Package columnar is a shortcut from a source that has columns, such as
// Parquet, to the builder of rows.
//
// A source normally renders each record as a line of JSON, which the builder
// parses again. A block that implements [Block] can instead hand over the [Values]
// of each column, as words or as the bytes of texts, and without its nulls. The
// builder asks once for each column whether those tell anything new. If not, they
// become cells without being parsed; see [Joiner].
//
// The builder still has the block rendered where rules need whole records, or
// where a record is bad.
package columnar

import (
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// Block is a source's block that can also give its values column by column.
type Block interface {
	// Columns returns no columns if the records differ in which leaves they have.
	Columns() (rows int, columns []Column)
	// Resume makes the next Render start at that row and stop after a few megabytes,
	// and makes Origin count from there. It reports whether there is such a row.
	//
	// A block is sized by its values, and the nulls in its objects may be far more as text.
	Resume(row int) bool
}

// InParts calls render, which must render the block and count the lines, until it has had
// all rows from one on. That takes one call for a source's block that is no [Block].
func InParts(block any, from int, render func() (lines int, err error)) error {
	resumable, ok := block.(Block)
	if !ok {
		_, err := render()
		return err
	}
	for resumable.Resume(from) {
		lines, err := render()
		if err != nil {
			return err
		}
		from += lines
	}
	return nil
}

// Column is a member of each record, or of an object that every record has or
// has as null. Columns stand in the order of those members.
type Column struct {
	// Path holds the keys that lead from the record to the member.
	Path []string
	// MemberRows is set in the first column of each of the record's own members. It lists
	// the rows that have that member when they are rendered.
	MemberRows []uint32
	// Objects has an entry for each object that this is the first column of, the innermost
	// first. It counts the rows in which that object is not null.
	Objects []func() int
	// Load returns the values of all rows of the block. It may be called once, and
	// they are valid until the block is released or the room is emptied.
	Load func(room *Room) (Values, error)
}

// Values is what a column holds in the rows of one block. The type may differ from one
// block to the next, since any value that does not fit makes all of them JSON.
//
//	Type                 Each value is
//	bool, int64, float64 a word, as in a vector
//	date, timestamp(tz)  likewise, and lies in the years 1 to 9999
//	decimal              an int64 with its digits, whatever the precision
//	string               the span of valid UTF-8, which need not have room behind it
//	json                 the span of JSON with marks, ended as scan.Terminate does
type Values struct {
	Type table.Type
	vector.Vector
}

// Text returns the bytes of the value with that index, which must be a span.
func (v *Values) Text(index int) []byte { return literal.SpanText(v.Data, v.Values[index]) }

// Weight returns about the size of the values as cells.
func (v *Values) Weight() int {
	if v.Type.Kind != table.String && v.Type.Kind != table.JSON {
		const usualText = 8
		return len(v.Values) * (row.Head + usualText)
	}
	weight := len(v.Values) * row.Head
	for _, span := range v.Values {
		weight += vector.SpanLength(span)
	}
	return weight
}
