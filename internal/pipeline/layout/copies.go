package layout

import (
	"slices"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// Each child table repeats the key of its root. This file keeps those copies under
// one name, and of the type of the key, from run to run.

// rootKeyCopies returns the columns in which a child table repeats its root's key.
func (b *builder) rootKeyCopies(t *outline) []*column {
	var copies []*column
	root := b.tables[t.Root]
	for i := range b.profile.Plan.Key {
		for _, original := range root.keyColumns(i) {
			c := copyOfKey(original)
			c.slots = []uint32{uint32(profile.SlotKeys + i)}
			copies = append(copies, c)
		}
	}
	return copies
}

func copyOfKey(original *column) *column {
	return &column{
		claim:  claim{wanted: plan.RootKey(original.wanted), owner: "the root's key " + original.wanted, rank: rankGenerated},
		copyOf: original,
	}
}

// recallKeyWishes gives each stored key column the wanted name that it had when it
// was made, with any suffix, since the names of its copies are made from that.
func (t *outline) recallKeyWishes() {
	for _, c := range t.columns {
		if c.keyNumber == 0 || c.stored == nil {
			continue
		}
		wish, ok := t.names.wishBehind(c.name, c.wanted, len(t.stored.Columns))
		if !ok {
			wish = c.name
		}
		c.wanted = wish
	}
}

// addChildrenWithoutRows adds to l the stored child tables that this run gives no
// row, but whose copy of a key or a partition column must follow that to a new type.
func (b *builder) addChildrenWithoutRows(l *Layout) error {
	for i := range b.stored {
		stored := &b.stored[i]
		isInRun := slices.ContainsFunc(b.tables, func(t *outline) bool { return t.stored == stored })
		root := slices.IndexFunc(b.tables, func(t *outline) bool { return t.name == stored.Root })
		if isInRun || root < 0 {
			continue
		}
		head := *stored
		head.Rows = 0
		head.Changes = nil
		copies := slices.Concat(b.unfilledCopies(stored, b.tables[root]), unfilledPartitions(stored, b.tables[root]))
		evolution, err := Evolve(stored, head, copies)
		if err != nil {
			return err
		}
		// Without rows, nothing else about the table has to change.
		next := evolution.Table
		next.Changes = slices.DeleteFunc(next.Changes, func(c table.Change) bool { return c.Kind != table.ChangeType })
		if len(next.Changes) == 0 {
			continue
		}
		for j := range next.Columns {
			next.Columns[j].NotNull = stored.Columns[j].NotNull
			next.Columns[j].Description = stored.Columns[j].Description
		}
		l.Tables = append(l.Tables, next)
		l.Mappings = append(l.Mappings, &Mapping{Source: &profile.Table{Table: &plan.Table{}}, Parent: noTable, Root: root})
	}
	return nil
}

// unfilledCopies returns the copies of the key in a stored child of root, for a run
// that gives them no values. They must follow the type of the key all the same.
func (b *builder) unfilledCopies(child *table.Table, root *outline) []Incoming {
	m := newMatcher(b.profile.Plan, child, newNamespace(b.limits.Column, nil, ""))
	var incoming []Incoming
	for _, original := range root.columns {
		if original.stored == nil || !root.isKey(original) {
			continue
		}
		c := copyOfKey(original)
		m.matchCopy(c)
		m.matchByGivenName(c)
		if c.stored == nil {
			continue
		}
		in := b.incoming(c, root)
		if in.Given != nil {
			in.Given.NotNull = false
		}
		incoming = append(incoming, in)
	}
	return incoming
}
