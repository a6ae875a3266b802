package layout

import (
	"fmt"
	"strings"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/internal/plumbing/shell"
	"github.com/unnest/unnest/table"
)

// A cell of CSV has no type of its own, only a look. This file decides where the
// look is not to be trusted. The hard case is 1.200, which is a little more than
// one in some countries and twelve hundred in others.

// decimalCommas says how sure it is that the input writes 3,5 for three and a half.
type decimalCommas struct{ certain, likely bool }

// isUntyped reports whether values came from a source that has only text.
func isUntyped(state profile.State) bool { return state.Flags&profile.Untyped != 0 }

// lookOf returns how the cells of c were spelled.
func (b *builder) lookOf(c *column) untyped.Look {
	// Looks add up by their key, so all of the column's go under one.
	const whole = ""
	sum := untyped.Looks{}
	for _, n := range c.origin().nodes {
		if n.Site.Cell {
			sum.Add(untyped.Looks{whole: b.profile.Looks[untyped.Key(n.Step.Key, n.Step.N)]})
		}
	}
	return sum[whole]
}

// mayHoldThousands reports whether every point in c may group thousands, and the
// user has not said what a point is.
func (b *builder) mayHoldThousands(c *column) bool {
	look := b.lookOf(c)
	return look.Grouped && !look.Pointed && b.profile.Plan.DecimalSeparator == 0
}

// staysText reports whether c must be text although its cells look like
// something else. state is what they looked like.
func (b *builder) staysText(c *column, state profile.State) bool {
	if !isUntyped(state) || state.Classes == 0 {
		return false
	}
	if state.Classes&literal.Closed != 0 {
		switch c.storedType().Kind {
		case table.String:
			return true
		case table.JSON:
			return false
		default:
			// As json, the other cells would get quotes that the source did not have.
			return !state.Classes.AllAmong(literal.Closed)
		}
	}
	return b.doubtsPoints(c)
}

// storedType returns the zero Type unless c has values from an earlier run. The
// type of a column of nulls says nothing.
func (c *column) storedType() table.Type {
	if c.stored == nil || holdsOnlyNulls(c.stored) {
		return table.Type{}
	}
	return c.stored.Type
}

// doubtsPoints reports whether the cells of c such as 1.200 must stay text.
func (b *builder) doubtsPoints(c *column) bool {
	// A column that an earlier run found fractions in goes on with fractions.
	stored := c.storedType()
	hasFractions := stored.Kind == table.Float64 || stored.Kind == table.Decimal && stored.Scale > 0
	return b.commas.likely && !hasFractions && b.mayHoldThousands(c)
}

// checkThousands refuses to read 1.200 as a fraction into a declared column,
// where the input has decimal commas.
func (b *builder) checkThousands(c *column) error {
	if !b.commas.certain || c.declared == nil || c.declared.DecimalSeparator != "" {
		return nil
	}
	kind := c.declared.Type.Kind
	numeric := kind == table.Int64 || kind == table.Float64 || kind == table.Decimal
	if numeric && b.mayHoldThousands(c) {
		return fmt.Errorf("column %s has numbers such as 1.200 in an input with decimal commas, so their point may group thousands; "+
			"say with option `decimal_separator` whether a comma or a point marks decimals", report.Printable(c.name))
	}
	return nil
}

// adviseOnLook names the option that would read a string column whose cells are
// numbers or dates in another spelling.
func (b *builder) adviseOnLook(c *column, state profile.State) {
	look := b.lookOf(c)
	separators := look.Separators()
	dateTypes := look.DateTypes()
	separatorGiven := b.profile.Plan.DecimalSeparator != 0
	infersDates := b.profile.Plan.Times != 0

	var nullOptions []string
	for _, word := range look.Words() {
		if !b.profile.Plan.NullWords.Has([]byte(word)) {
			nullOptions = append(nullOptions, "option `null` "+shell.Quote(word))
		}
	}

	var options []string
	switch {
	case len(nullOptions) > 0:
		// No other flag would help while these words are text.
		hasNumbers := state.Classes&literal.Numbers != 0 && !look.OtherText || len(separators) > 0
		if hasNumbers && state.Classes.AllAmong(literal.Numbers|literal.Text) {
			b.typeNotes.add(kindNullWords, withChoices(c.name, []string{strings.Join(nullOptions, " ")}))
		} else {
			b.noteStrayText(c, look)
		}
	case state.Classes.AllAmong(literal.Numbers|literal.Text) && len(separators) > 0 && !separatorGiven:
		for _, separator := range separators {
			options = append(options, "option `decimal_separator` "+separator)
		}
		b.typeNotes.add(kindOtherNumbers, withChoices(c.name, options))
	case state.Classes.AllAmong(literal.Numbers) && b.mayHoldThousands(c):
		b.typeNotes.add(kindThousands, c.name)
	case state.Classes.AllAmong(literal.Texts) && len(dateTypes) > 0 && infersDates:
		for _, dateType := range dateTypes {
			options = append(options, "option `types` "+shell.Quote(c.nodes[0].Site.Name+"="+dateType))
		}
		b.typeNotes.add(kindOtherDates, withChoices(c.name, options))
	default:
		b.noteStrayText(c, look)
	}
}

// noteStrayText shows the text that has made a column of numbers string. It is often
// a row of totals, or the error of a spreadsheet's formula.
func (b *builder) noteStrayText(c *column, look untyped.Look) {
	if look.IsMostlyNumbers() {
		b.typeNotes.add(kindStrayText, c.name+` (such as "`+look.Stray+`")`)
	}
}

func withChoices(name string, options []string) string {
	return fmt.Sprintf("%s (%s)", name, strings.Join(options, " or "))
}
