package layout

import (
	"cmp"
	"slices"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// Rewrite is a change that the cells of a column need to fit its type.
type Rewrite uint8

// The rewrites.
const (
	AsItIs       Rewrite = iota
	ToJSON               // A scalar becomes JSON text.
	ToText               // A number, boolean or list from a source of text is text again.
	ToUTC                // A time with an offset becomes the same instant in UTC.
	Respell              // A cell from a source of text gets its type's canonical form.
	ClosedToText         // An object or a list becomes text, in a column that was string before.
	BySplit              // Each cell goes to the column, its text column or both, as a [Split] says.
)

// typeColumns returns the finished table, and gives the columns of t their
// places in it and their rewrites.
func (b *builder) typeColumns(t *outline, head table.Table) (table.Table, error) {
	incoming := make([]Incoming, len(t.columns))
	for i, c := range t.columns {
		if err := b.checkThousands(c.origin()); err != nil {
			return table.Table{}, err
		}
		incoming[i] = b.incoming(c, b.rootOf(t))
		incoming[i].Opened = c.stored != nil && t.allOpened(c.stored.Paths)
	}
	incoming = append(incoming, t.goingColumns()...)
	if t.stored != nil && !t.isRoot() && len(b.profile.Plan.Key) == 0 {
		incoming = append(incoming, b.unfilledCopies(t.stored, b.rootOf(t))...)
	}
	evolution, err := Evolve(t.stored, head, incoming)
	if err != nil {
		return table.Table{}, err
	}
	finished := evolution.Table

	for i, c := range t.columns {
		c.place = evolution.Places[i]
	}
	slices.SortFunc(t.columns, func(x, y *column) int { return cmp.Compare(x.place, y.place) })

	for _, c := range t.columns {
		if !c.isInferred() {
			continue // Its cells get their type when they are read, or set aside.
		}
		typed := &finished.Columns[c.place]
		hasOwnNote := c.copyOf != nil || c.sieve != nil || c.becomesString
		if typed.Type.Kind == table.String && !hasOwnNote {
			b.noteWhyString(c, typed)
		}
		t.setRewrite(c, typed, len(finished.Columns))
	}
	return finished, nil
}

// setRewrite says in the mapping what the cells of c need, in a table of that width.
func (t *outline) setRewrite(c *column, typed *table.Column, width int) {
	rewrite := c.rewriteFor(typed)
	if rewrite == AsItIs {
		return
	}
	if t.Rewrites == nil {
		t.Rewrites = make([]Rewrite, width)
		t.Splits = make([]*Split, width)
	}
	t.Rewrites[c.place] = rewrite
	if rewrite == BySplit {
		t.Splits[c.place] = c.splitOf(typed)
	}
}

// origin returns the column whose values c has: the one that it copies, or itself.
func (c *column) origin() *column { return cmp.Or(c.copyOf, c) }

func (c *column) isInferred() bool {
	return c.generated == 0 && c.textOf == nil && c.origin().declared == nil
}

// state sums up what the column has held in this run.
func (c *column) state() profile.State {
	var sum profile.State
	for _, n := range c.origin().nodes {
		sum.Merge(n.State)
		if keepsEmpties(n) {
			sum.Classes |= literal.Object // {} and [] need json as any closed value does.
		}
	}
	return sum
}

// incoming returns what this run brings to c, which is a column of root or of a
// table below it.
func (b *builder) incoming(c *column, root *outline) Incoming {
	in := Incoming{Name: c.name, Paths: c.paths, Chosen: c.chosen, BecomesString: c.becomesString}
	if c.copyOf != nil {
		in.Original = &root.finished.Columns[c.copyOf.place]
	}
	declared := c.origin().declared
	switch {
	case c.generated != 0:
		in.Given = &Given{Type: table.Type{Kind: c.generated}, NotNull: !c.mayBeNull}
	case declared != nil:
		in.Given = &Given{Type: declared.Type, NotNull: declared.NotNull, Description: declared.Description, Declared: true}
		if c.stored != nil {
			in.Given.Declaration = b.declarationOf(c)
		}
	case c.textOf != nil:
		in.TextOf = c.textOf.name
		in.Values = profile.Values{Classes: c.textOf.sieve.Classes}
	case c.sieve != nil:
		in.Values = c.sieve.Taken
	default:
		state := c.state()
		in.Values = b.valuesOf(c, state)
		in.OnlyEmpties = in.Values.Classes&literal.Closed != 0 && !c.isPartition && !slices.ContainsFunc(c.nodes, hasValues)
		in.Template = state.Template
	}
	return in
}

// declarationOf returns how the stored values of a declared column are converted.
func (b *builder) declarationOf(c *column) *drift.Declaration {
	origin := c.origin()
	d := &drift.Declaration{Converter: b.profile.Plan.StoredConverter(*origin.declared)}
	if slices.ContainsFunc(origin.nodes, func(n *profile.Node) bool { return len(n.Site.RoundedBy) > 0 }) {
		d.Rounded = b.rounded
	}
	return d
}

// valuesOf returns the values of c as they count for its type. state sums up its cells.
func (b *builder) valuesOf(c *column, state profile.State) profile.Values {
	if b.staysText(c, state) {
		return profile.Values{Classes: literal.Text}
	}
	return state.Values
}

// rewriteFor returns what the cells of c need to be of the type that it has got.
func (c *column) rewriteFor(typed *table.Column) Rewrite {
	state := c.state()
	kind := typed.Type.Kind
	respelled := state.Flags&profile.Respelled != 0
	switch {
	case c.origin().sieve != nil, kind == table.Timestamp && state.Classes&literal.Date != 0:
		return BySplit
	case kind == table.String && !isUntyped(state) && state.Classes&literal.Closed != 0:
		return ClosedToText
	case kind == table.String:
		if !isUntyped(state) || state.Classes.AllAmong(literal.Texts) {
			return AsItIs
		}
		// Numbers that are too long for a numeric type stay as they would from JSON.
		if holdsOnlyNumbers(typed) && !respelled && c.copyOf == nil {
			return AsItIs
		}
		return ToText
	case respelled:
		return Respell
	case kind == table.JSON && !state.Classes.AllAmong(literal.Closed):
		return ToJSON
	case kind == table.TimestampTZ && state.Classes&literal.OffsetTime != 0:
		return ToUTC
	default:
		return AsItIs
	}
}

// noteWhyString tells why a column is string, unless it simply holds text.
func (b *builder) noteWhyString(c *column, typed *table.Column) {
	state := c.state()
	if isUntyped(state) {
		b.adviseOnLook(c, state)
	}
	switch {
	case state.Classes.AllAmong(literal.Texts):
	case holdsOnlyNumbers(typed):
		b.typeNotes.add(kindLongNumbers, c.name)
	case !isUntyped(state): // In CSV, a 7 among words is a word.
		b.typeNotes.add(kindMixedTypes, c.name)
	}
}

// holdsOnlyNumbers reports whether c has held nothing else, in any run.
func holdsOnlyNumbers(c *table.Column) bool {
	return profile.ValuesOf(c.Held).Classes.AllAmong(literal.Numbers)
}

// widestValues sums up all the values that a type can hold.
func widestValues(t table.Type) profile.Values {
	// These are the most digits before the point.
	const (
		int64Digits   = 19
		float64Digits = 309
	)
	switch t.Kind {
	case table.Decimal:
		return profile.Values{Classes: literal.Exact, Digits: int32(t.Precision - t.Scale), Scale: int32(t.Scale)}
	case table.Int64:
		return profile.Values{Classes: plan.Holds(t.Kind), Digits: int64Digits}
	case table.Float64:
		return profile.Values{Classes: plan.Holds(t.Kind), Digits: float64Digits}
	default:
		return profile.Values{Classes: plan.Holds(t.Kind)}
	}
}

// WidestHeld returns what a column of type t has held, where it may have been anything.
func WidestHeld(t table.Type) table.Held { return widestValues(t).Held() }
