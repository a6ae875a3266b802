package layout

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// This file finds the stored columns that cannot take all their new values, and
// gives each a text column for the misfits.

// textSuffix ends the name of a text column.
const textSuffix = "__text"

// Sift offers each sieve the cells of its slots in the rows of t, in their order.
//
// A profile only sums values up, and stops telling them apart once their column
// would be string. So where a sum does not fit a stored column, the layout has
// the rows looked through.
type Sift func(t *profile.Table, sieves []*drift.Sieve) error

// Split says how the cells of a column are divided with its text column.
type Split struct {
	drift.Column
	// TextSlot leads to the text column. It is 0 where the run has no misfits.
	TextSlot uint32
}

// textColumns returns the text columns of t by the names of those that they serve.
func textColumns(t *table.Table) map[string]*table.Column {
	texts := map[string]*table.Column{}
	for i := range t.Columns {
		if c := &t.Columns[i]; c.TextOf != "" {
			texts[c.TextOf] = c
		}
	}
	return texts
}

// withPolicy returns a copy of the stored tables, in which each column is Fixed
// whose type option `on_drift` keeps from changing.
func withPolicy(stored []table.Table, p *plan.Plan) []table.Table {
	tables := slices.Clone(stored)
	for i := range tables {
		t := &tables[i]
		t.Columns = slices.Clone(t.Columns)
		for j := range t.Columns {
			c := &t.Columns[j]
			switch p.OnDrift {
			case spec.DriftAside:
				// A key has nowhere else to put its values, nor have the first versions.
				awaitsVersions := p.Newest != "" && holdsOnlyNulls(c) && p.FindColumn(p.Newest, t.Columns) == c
				c.Fixed = c.Fixed || !isStoredKey(t, c, p) && !awaitsVersions
			case spec.DriftFail:
				// The first values of a column contradict nothing.
				c.Fixed = c.Fixed || !holdsOnlyNulls(c)
			}
		}
	}
	return tables
}

// isStoredKey reports whether c identifies the rows of t, in this run or in the last.
func isStoredKey(t *table.Table, c *table.Column, p *plan.Plan) bool {
	return slices.Contains(t.Key, c.Name) || t.Parent == "" && storedKeyNumber(t, c, p) > 0
}

// isKey reports whether c identifies the rows of a stored table, in this run or in the last.
func (t *outline) isKey(c *column) bool {
	return c.keyNumber > 0 || t.stored != nil && slices.Contains(t.stored.Key, c.name)
}

// siftColumns decides where the values go that the stored columns of t cannot all take.
func (b *builder) siftColumns(t *outline) error {
	var texts map[string]*table.Column
	if t.stored != nil {
		texts = textColumns(t.stored)
	}
	var sifted []*column
	var sieves []*drift.Sieve
	for _, c := range t.columns {
		hasType := c.stored != nil || c.chosen.Kind != 0
		if !hasType || c.becomesString || c.copyOf != nil || !c.isInferred() {
			continue
		}
		isKey := t.isKey(c)
		if isKey && texts[c.name] != nil {
			c.becomesString = true // It has split before it was made the key.
			continue
		}
		c.sieve = b.sieveFor(c, isKey)
		if c.sieve != nil {
			sifted = append(sifted, c)
			sieves = append(sieves, c.sieve)
		}
	}
	if len(sieves) == 0 {
		return nil
	}
	if err := b.sift(t.Source, sieves); err != nil {
		return err
	}

	for _, c := range sifted {
		switch {
		case c.sieve.Misfits == 0:
		case b.profile.Plan.OnDrift == spec.DriftFail && c.stored != nil:
			return b.unguardedMisfit(t, c, c.sieve.First)
		case c.sieve.FirstRefused != "" && c.stored != nil && slices.ContainsFunc(c.nodes, isNewest):
			return b.unguardedMisfit(t, c, c.sieve.FirstRefused)
		case c.isPartition:
			c.becomesString = true
			b.typeNotes.add(kindPartitionAsText, b.prefix(t)+c.name+" (for "+c.sieve.First+")")
			c.sieve = nil
		case t.isKey(c):
			c.becomesString = true
			b.typeNotes.add(kindKeyAsText, b.prefix(t)+c.name+" (for "+c.sieve.First+")")
			c.sieve = nil
		default:
			if err := b.addTextColumn(t, c, texts[c.name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func isNewest(n *profile.Node) bool { return n.Site.IsNewest }

// unguardedMisfit is the error for a value that makes a bad record, where no guard
// could know that while it was read. Kept rows do not know their lines, so it gives
// the path and the value to search for.
func (b *builder) unguardedMisfit(t *outline, c *column, spelled string) error {
	var paths []string
	for _, n := range c.nodes {
		paths = append(paths, n.Site.Path)
	}
	cause := newGuard(c.stored, b.profile.Plan).Refuse(spelled)
	return fmt.Errorf("table %s: at %s: %w; its line is not known, since it misfits only beside the run's other values, "+
		"or since another run has changed the table meanwhile", t.name, report.List(paths), cause)
}

// sieveFor returns a sieve for the cells of c, or nil if its stored or chosen type
// takes them all as they are.
func (b *builder) sieveFor(c *column, isKey bool) *drift.Sieve {
	state := c.state()
	values := b.valuesOf(c, state)
	stored := drift.StartingAs(c.chosen)
	if c.stored != nil {
		stored = drift.Of(c.stored)
	}
	if c.stored != nil && holdsOnlyNulls(c.stored) {
		if !stored.Fixed {
			return nil
		}
		// The column is string for want of any value. Taking these as text would
		// make it so for good, only because its type cannot change today.
		wouldChange := drift.Narrowest(values) != stored.Type
		if stored.Type.Kind == table.String && wouldChange && !isKey {
			stored.Type = table.Type{}
		}
	}
	if stored.CouldTake(values) {
		return nil
	}
	stored.Reading = b.readingOf(c, state)
	return &drift.Sieve{Column: stored, Slots: c.slots}
}

// readingOf returns what the cells of c mean. state sums them up.
func (b *builder) readingOf(c *column, state profile.State) drift.Reading {
	p := b.profile.Plan
	return drift.Reading{
		Offsets: p.Times&literal.OffsetTime != 0,
		// Among other texts, there is no telling which are bytes.
		Bytes:        state.Classes&literal.Texts == literal.Bytes,
		Untyped:      isUntyped(state),
		Separator:    p.DecimalSeparator,
		DoubtsPoints: isUntyped(state) && b.doubtsPoints(c),
	}
}

// addTextColumn adds the column that takes the misfits of c. stored is that column
// if an earlier run has made it.
func (b *builder) addTextColumn(t *outline, c *column, stored *table.Column) error {
	if t.slotCount() >= row.MaxSlots {
		return b.profile.TooManyColumns(t.Source)
	}
	text := &column{
		claim:  claim{wanted: t.names.fitBefore(c.name, textSuffix), owner: "the text of " + c.name},
		textOf: c,
		stored: stored,
		slots:  []uint32{uint32(t.slotCount())},
	}
	t.textSlots++
	c.textSlot = text.slots[0]
	if stored != nil {
		text.name = stored.Name
	} else {
		// It asks last, so a key of the data with the same name keeps that.
		t.names.assign([]*claim{&text.claim})
	}
	t.columns = append(t.columns, text)

	subject := report.Printable(fmt.Sprintf("table %s: values that column %s cannot hold as they are, kept in %s", t.name, c.name, text.name))
	b.driftNotes = append(b.driftNotes, table.Counted("drift", subject, c.sieve.Misfits).WithFirst(c.sieve.First))
	return nil
}

// splitOf returns how the cells of c are divided, now that it has its type.
func (c *column) splitOf(typed *table.Column) *Split {
	split := &Split{Column: drift.Column{Type: typed.Type}, TextSlot: c.textSlot}
	if sieve := c.origin().sieve; sieve != nil {
		split.Column = sieve.Column
	}
	return split
}
