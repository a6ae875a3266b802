package datafile

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/table"
)

// input is a column of the file.
type input struct {
	name string
	// stored is the type that the table had for it when the file was written.
	stored table.Type
	// values has those of the block at hand, of which next is the first that no row has
	// taken. There are none if the file lacks the column.
	values columnar.Values
	next   int
	// rendered is a buffer for one of them.
	rendered []byte
	// widening serves a file whose writer has chosen another type, such as a narrower one.
	widening retype.Widening
}

// take returns the value of a row of the block, and its type. It must be called for each row in turn.
func (in *input) take(row int) (table.Cell, table.Type) {
	index := in.next
	if index == len(in.values.Rows) || int(in.values.Rows[index]) != row {
		return table.Cell{}, in.stored
	}
	in.next++
	switch found := in.values.Type; found.Kind {
	case table.String:
		return table.Cell{Tag: table.TagText, Text: in.values.Text(index)}, found
	case table.JSON, table.Float64:
		in.rendered = scan.Terminate(in.values.AppendJSON(in.rendered[:0], index))
		return unmark(in.rendered)
	default:
		cell := vector.WordCell(in.rendered[:0], found, in.values.Values[index])
		in.rendered = scan.Terminate(cell.Text)
		cell.Text = in.rendered
		return cell, found
	}
}

// cell is [input.take] for a value of the stored type.
func (in *input) cell(row int) (table.Cell, error) {
	cell, found := in.take(row)
	switch {
	case found == in.stored:
		return cell, nil
	case found.Kind == table.String && in.stored.Kind == table.JSON:
		// Another writer may have put any text there, and that stays as it is.
		if scan.Valid(cell.Text) && !isSpace(cell.Text[0]) {
			cell.Tag = table.TagJSON
		}
		return cell, nil
	case retype.IsTime(found.Kind) && retype.IsTime(in.stored.Kind):
		// Not every file says rightly whether its times are instants. The table does.
		return in.widening.AsTime(cell), nil
	}
	cell, err := in.widening.Widen(cell, found)
	if err != nil {
		return cell, fmt.Errorf("column %q: %w", in.name, err)
	}
	return cell, nil
}

// unmark returns a rendered value as a cell, with its type. That is the zero Type if
// no column can hold the value.
func unmark(value []byte) (table.Cell, table.Type) {
	switch value[0] {
	case mark.Byte:
		return unmarkTyped(value)
	case 't', 'f':
		return table.Cell{Tag: table.TagBool, Text: value}, table.Type{Kind: table.Bool}
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value) // The renderer has quoted it.
		return table.Cell{Tag: table.TagText, Text: text}, table.Type{Kind: table.String}
	case '{', '[':
		return table.Cell{Tag: table.TagJSON, Text: value}, table.Type{}
	}
	if !scan.IsDigit(value[len(value)-1]) {
		return table.Cell{Tag: table.TagNonFinite, Text: value}, table.Type{Kind: table.Float64}
	}
	return table.Cell{Tag: table.TagNumber, Text: value}, numberType(value)
}

// numberType tells a float, which is rendered with a point or an exponent, from an integer.
func numberType(text []byte) table.Type {
	for _, c := range text {
		if c == '.' || c == 'e' {
			return table.Type{Kind: table.Float64}
		}
	}
	const safeLength = 18
	if len(text) > safeLength && literal.ParseNumber(text).Classify(text) == literal.HugeInt {
		return table.Type{Kind: table.Decimal, Precision: len(text)}
	}
	return table.Type{Kind: table.Int64}
}

func unmarkTyped(value []byte) (table.Cell, table.Type) {
	if value[1] == mark.Decimal {
		digits := value[mark.Size:]
		found := table.Type{Kind: table.Decimal, Precision: int(literal.Int64(digits[:2])), Scale: int(literal.Int64(digits[2:4]))}
		return table.Cell{Tag: table.TagNumber, Text: value[mark.DecimalSize:]}, found
	}
	// Neither base64 nor a time has an escape between its quotes.
	cell := table.Cell{Tag: table.TagPlain, Text: value[mark.Size+1 : len(value)-1]}
	if value[1] == mark.Bytes {
		return cell, table.Type{Kind: table.Bytes}
	}
	switch literal.ClassifyText(cell.Text) {
	case literal.Date:
		return cell, table.Type{Kind: table.Date}
	case literal.LocalTime:
		return cell, table.Type{Kind: table.Timestamp}
	case literal.UTCTime:
		return cell, table.Type{Kind: table.TimestampTZ}
	default:
		return cell, table.Type{} // It is finer than a microsecond, or beyond the year 9999.
	}
}

func isSpace(c byte) bool { return c <= ' ' }
