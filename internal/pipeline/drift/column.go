// Package drift decides, one value at a time, what a stored column can take.
//
// A run that brings 7, 2.5 and "n/a" to a column of int64 offers them to a
// [Column] in that order:
//
//	7      fits
//	2.5    widens the column to float64
//	"n/a"  is a misfit, and goes to the text column beside it
//
// A value that was taken always fits afterwards, and one that was refused never
// does. So once all values have been offered, the final type alone tells where
// each goes, and [Column.Split] can do that on all cores.
//
// Package layout says which columns need this and names the text columns. Most
// runs never come here, since the sum of their values fits.
package drift

import (
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// Column is a stored column that is offered new values.
type Column struct {
	// Type is the zero Type where the column takes no value at all.
	Type table.Type
	// Held sums up the values that it has taken, in all runs.
	Held profile.Values
	// Fixed is set where Type must stay.
	Fixed bool
	// Reading says what the cells that are offered mean.
	Reading Reading
}

// Of returns a stored column, ready for new values. A type that the user has
// declared stays, even in a run that does not repeat the declaration.
func Of(stored *table.Column) Column {
	return Column{Type: stored.Type, Held: profile.ValuesOf(stored.Held), Fixed: stored.Fixed || stored.Declared}
}

// StartingAs returns a new column of a type that was chosen before its values were known.
func StartingAs(t table.Type) Column {
	c := Column{Type: t}
	if t.Kind == table.Decimal {
		// It must stay a decimal when it widens, and lose none of its scale.
		c.Held = profile.Values{Classes: literal.Exact, Scale: int32(t.Scale)}
	}
	return c
}

// Take adds values to the column and widens it if it must. It reports false and
// changes nothing if the column cannot take them all.
func (c *Column) Take(values profile.Values) bool {
	next, ok := c.typeWith(values)
	if ok {
		c.Type = next
		c.Held = c.Held.With(values)
	}
	return ok
}

// CouldTake reports whether [Column.Take] would take values.
func (c *Column) CouldTake(values profile.Values) bool {
	_, ok := c.typeWith(values)
	return ok
}

// typeWith returns the type that holds the stored values and the new ones, if the
// column can have that type.
func (c *Column) typeWith(values profile.Values) (_ table.Type, ok bool) {
	switch {
	case holds(c.Type, values):
		return c.Type, true
	case c.Fixed:
		return table.Type{}, false
	case c.Type.Kind == table.Date:
		wider := table.Type{Kind: table.Timestamp}
		return wider, holds(wider, values)
	case IsNumber(c.Type.Kind):
		wider := Narrowest(c.Held.With(values))
		if wider.Kind == table.Decimal {
			// A chosen type has more room than its values need, and keeps that.
			wider.Precision = max(wider.Precision, c.Type.Precision)
		}
		return wider, IsNumber(wider.Kind)
	default:
		return table.Type{}, false
	}
}

// IsNumber reports whether a column of that kind holds numbers.
func IsNumber(kind table.Kind) bool {
	return kind == table.Int64 || kind == table.Float64 || kind == table.Decimal
}

// TakesAnything reports whether no value is a misfit in a column of that kind.
func TakesAnything(kind table.Kind) bool { return kind == table.String || kind == table.JSON }

const finiteNumbers = literal.Numbers &^ literal.NonFinite

// holds reports whether a column of type t can store all the values.
func holds(t table.Type, values profile.Values) bool {
	classes := values.Classes
	switch t.Kind {
	case table.String, table.JSON:
		return true
	case table.Decimal:
		digitsFit := int(values.Digits) <= t.Precision-t.Scale && int(values.Scale) <= t.Scale
		return classes.AllAmong(finiteNumbers) && digitsFit
	case table.Timestamp:
		// A date is its midnight, as it is in a column of dates that has widened.
		return classes.AllAmong(literal.LocalTime | literal.Date)
	case table.TimestampTZ:
		return classes.AllAmong(literal.UTCTime | literal.OffsetTime)
	default:
		return classes.AllAmong(plan.Holds(t.Kind))
	}
}

// Narrowest returns the narrowest type that holds all the values unchanged.
func Narrowest(values profile.Values) table.Type {
	classes := values.Classes
	if classes == 0 {
		return table.Type{Kind: table.String}
	}
	if classes&literal.Closed != 0 {
		return table.Type{Kind: table.JSON}
	}
	for _, kind := range [...]table.Kind{table.Int64, table.Float64, table.Bool, table.Date, table.Timestamp, table.Bytes} {
		if classes.AllAmong(plan.Holds(kind)) {
			return table.Type{Kind: kind}
		}
	}
	if classes.AllAmong(literal.UTCTime | literal.OffsetTime) {
		return table.Type{Kind: table.TimestampTZ}
	}
	precision := int(max(1, values.Digits+values.Scale))
	if classes.AllAmong(finiteNumbers) && precision <= table.MaxPrecision {
		return table.Type{Kind: table.Decimal, Precision: precision, Scale: int(values.Scale)}
	}
	return table.Type{Kind: table.String}
}

// Split divides a cell between the column and its text column, once the column has
// its final type. Either result may be null. buffer is used for a new text.
func (c *Column) Split(buffer []byte, cell table.Cell) (kept, text table.Cell) {
	value, canonical := c.Reading.Measure(buffer, cell)
	if !holds(c.Type, value.Values) {
		return table.Cell{Tag: table.TagNull}, AsText(cell)
	}
	if value.Lossy {
		text = AsText(cell)
	}
	switch {
	case value.Classes == literal.OffsetTime:
		canonical.Text = literal.AppendTime(buffer, canonical.Time(), literal.UTCTime)
	case value.Classes == literal.Date && c.Type.Kind == table.Timestamp:
		canonical.Text = literal.AppendTime(buffer, canonical.Time(), literal.LocalTime)
	}
	return canonical, text
}

// AsText returns any value as text, spelled as it was.
func AsText(cell table.Cell) table.Cell {
	switch cell.Tag {
	case table.TagBool, table.TagNumber, table.TagNonFinite:
		cell.Tag = table.TagPlain
	case table.TagJSON:
		cell.Tag = table.TagText
	}
	return cell
}
