package profile

import "github.com/unnest/unnest/internal/pipeline/plan"

// A row is kept before its table has columns, so each cell is marked with a slot:
// a small number that stands for its path. The layout later leads each slot to a
// column, or to none.

// Every table reserves its first slots for generated columns. A child's copies of
// its root's key start at SlotKeys, with one slot for each entry.
const (
	SlotID = iota
	SlotParentID
	SlotRootID
	SlotDepth
	SlotIndex
	SlotKeys
)

// Table is one table of a profile.
type Table struct {
	*plan.Table
	// Node is the node whose values are its rows.
	Node *Node
	// Parent is nil for a root.
	Parent *Table
	Rows   int64
	// Slots counts the slots given out, with the reserved ones.
	Slots int
	// Summaries stands for what a merge keeps of each record of a root, as if that
	// were the rows of another table. No profile lists it. Its SummariesOf is the root.
	Summaries, SummariesOf *Table

	// pathsWithValues is roughly the number of columns that it will have.
	pathsWithValues int
	// declaredSlots has the slots of the declared columns, by their index.
	declaredSlots []uint32
}

// HasRootID reports whether the rows need a column for their root, as their parent may be another row.
func (t *Table) HasRootID() bool { return t.Parent != nil && (t.Parent.Parent != nil || t.Tree) }

// RootTable returns the table that t descends from, or t itself.
func (t *Table) RootTable() *Table {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

// ReservedSlots returns the number of slots that each table has for generated columns.
func (p *Profile) ReservedSlots() int { return SlotKeys + len(p.Plan.Key) }

// Slot returns the slot for the values of n, and gives one out if it has none.
//
// With empty it returns the slot for its {} and [] instead. They are kept apart
// because they get no column if another record opens the path.
func (p *Profile) Slot(n *Node, empty bool) (uint32, error) {
	slot := &n.Slot
	if empty {
		slot = &n.EmptySlot
	}
	switch {
	case *slot != 0:
	case !empty && n.Site.Declared != nil:
		*slot = n.Table.DeclaredSlot(n.Site.Declared)
	default:
		*slot = n.Table.newSlot()
	}
	if n.Table.Slots > p.maxSlots() {
		return 0, p.mentionRejects(p.TooManyColumns(n.Table))
	}
	return *slot, nil
}

// DeclaredSlot returns the one slot that all paths of a declared column share.
func (t *Table) DeclaredSlot(d *plan.Declared) uint32 {
	for len(t.declaredSlots) <= d.Index {
		t.declaredSlots = append(t.declaredSlots, t.newSlot())
	}
	return t.declaredSlots[d.Index]
}

func (t *Table) newSlot() uint32 {
	slot := uint32(t.Slots)
	t.Slots++
	return slot
}
