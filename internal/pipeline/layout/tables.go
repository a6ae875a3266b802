package layout

import (
	"slices"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// outline is a table while it is laid out.
type outline struct {
	*Mapping
	claim
	// stored is the table as an earlier run left it, or nil if it is new.
	stored   *table.Table
	columns  []*column
	children []*outline
	// partitioners is empty unless the table is partitioned.
	partitioners []*partitioner
	// names are those of its columns.
	names *namespace

	// These are set only where the table is stored. openedBefore has the paths that
	// earlier runs have opened, and opened also those of this run.
	matcher              *matcher
	openedBefore, opened map[string]bool

	// textSlots counts the slots of its text columns, which follow those of the profile.
	textSlots int
	// finished is the table in the layout, once it is there.
	finished *table.Table
}

// noTable is the parent and the root of a root, and noColumn the column of a
// slot that fills none.
const (
	noTable  = -1
	noColumn = -1
)

func (t *outline) isRoot() bool { return t.Parent == noTable }

// rootOf returns the root that t descends from, or t itself.
func (b *builder) rootOf(t *outline) *outline {
	if t.isRoot() {
		return t
	}
	return b.tables[t.Root]
}

// listTables makes an outline of each table, with parents before their children.
// The tables of the records come before those for what lies outside them.
func (b *builder) listTables() error {
	if err := b.listRecordTables(); err != nil {
		return err
	}
	for _, root := range b.profile.Roots() {
		if root.Table.IsOutside() {
			b.listTablesFrom(root, noTable)
		}
	}
	return nil
}

func (b *builder) listRecordTables() error {
	for _, root := range b.profile.Roots() {
		if !root.Table.IsOutside() {
			b.listTablesFrom(root, noTable)
		}
	}
	if len(b.tables) > 0 {
		return nil
	}

	// An input without records still makes a table. Only where earlier runs have
	// split theirs would an empty one beside them be in the way.
	isForTopic := func(t table.Table) bool { return plan.IsTopicPath(t.Path) }
	if b.profile.Plan.SplitBy != nil && len(b.stored) > 0 || slices.ContainsFunc(b.stored, isForTopic) {
		return nil
	}
	root, err := b.profile.Child(nil, plan.Step{})
	if err != nil {
		return err
	}
	b.listTablesFrom(root, noTable)
	b.tables[0].wanted = b.profile.Name // There is no value to name a split table after.
	return nil
}

// listTablesFrom lists the tables at and below n. parent is the index of the
// table that n lies in.
func (b *builder) listTablesFrom(n *profile.Node, parent int) {
	if n.Site.IsRow() {
		b.tables = append(b.tables, b.newOutline(n, parent))
		parent = len(b.tables) - 1
	}
	for _, child := range n.Children() {
		b.listTablesFrom(child, parent)
	}
}

func (b *builder) newOutline(rows *profile.Node, parent int) *outline {
	t := &outline{
		Mapping: &Mapping{Source: rows.Table, Parent: parent, Root: parent},
		claim:   claim{wanted: rows.Table.Name, owner: rows.Table.Path, first: rows.First},
		stored:  storedTableAt(b.stored, rows.Table.Path),
	}
	if parent != noTable {
		above := b.tables[parent]
		above.children = append(above.children, t)
		if !above.isRoot() {
			t.Root = above.Root
		}
	}
	return t
}

// nameTables names the tables a level at a time, since a child's name starts
// with its parent's, and that may have got a suffix.
func (b *builder) nameTables() {
	names := newNamespace(b.limits.Table, &b.notes, "")
	for i := range b.stored {
		names.reserve(b.stored[i].Name, b.stored[i].Path)
	}

	level := slices.DeleteFunc(slices.Clone(b.tables), func(t *outline) bool { return !t.isRoot() })
	for len(level) > 0 {
		var claims []*claim
		for _, t := range level {
			if t.stored != nil {
				t.name = t.stored.Name
				// A suffix that it once got is part of the names of its new children too.
				t.wanted, _ = names.wishBehind(t.name, t.wanted, len(b.stored))
			} else {
				claims = append(claims, &t.claim)
			}
		}
		names.assign(claims)

		var next []*outline
		for _, parent := range level {
			for _, child := range parent.children {
				ownPart := child.wanted[len(parent.Source.Name):]
				child.wanted = parent.wanted + ownPart
				next = append(next, child)
			}
		}
		level = next
	}
}

// head returns t as this run has it, but for its columns.
func (b *builder) head(t *outline, key []string) table.Table {
	head := table.Table{
		Name:        t.name,
		Path:        t.Source.Path,
		Key:         key,
		PartitionBy: b.partitionColumns(t),
		Opened:      t.openedInVain(),
		Rows:        t.Source.Rows,
		Unfilled:    b.profile.Plan.Unfilled,
	}
	// An append must not change the key that later merges are held to.
	if t.stored != nil && len(t.stored.Key) > 0 && !b.limits.Merges {
		head.Key = t.stored.Key
	}
	if !t.isRoot() {
		head.Parent = b.tables[t.Parent].name
		head.Root = b.tables[t.Root].name
	}
	return head
}

func (t *outline) slotCount() int { return t.Source.Slots + t.textSlots }

// mapSlots leads each slot to its column, once the columns have their places.
func (t *outline) mapSlots() {
	t.Slots = slices.Repeat([]int32{noColumn}, t.slotCount())
	for _, c := range t.columns {
		for _, slot := range c.slots {
			t.Slots[slot] = int32(c.place)
		}
	}
}
