package draft

import (
	"slices"

	"github.com/unnest/unnest/table"
)

// Column is one column of a draft.
type Column struct {
	// Slots has that of its values, and that of the {} and [] at the same path. Either may be [NoSlot].
	Slot, EmptySlot int32
	Type            table.Type
	NotNull         bool
	// Spelled is set where the type may yet change, so that spellings must be kept.
	// The type is then bool, int64, float64, a decimal that fits a word, string, date or a
	// timestamp in UTC or without a zone. Such a string column takes any cell.
	Spelled bool
	// OnlyText is set while all cells of such a string column are text, which saves looking at them.
	OnlyText bool
}

// NoSlot is a slot that a [Column] does not have.
const NoSlot = -1

// Columns is the columns of a draft at one moment. It never changes.
type Columns struct {
	List []Column
	// OfSlot gives the column that takes the cells of each slot now, or len(List).
	OfSlot []int32
	// typed has an entry for each of List, and one more for cells that have no column.
	typed []table.Column
}

// With returns the columns after each of wanted has been given its slots. One that
// differs from the column that has them only by more slots takes its place.
func (c *Columns) With(wanted []Column) *Columns {
	next := &Columns{List: slices.Clone(c.List)}
	ofSlot := slices.Clone(c.OfSlot)
	for slot, column := range ofSlot {
		if int(column) == len(c.List) {
			ofSlot[slot] = NoColumn
		}
	}
	for _, w := range wanted {
		for len(ofSlot) <= int(max(w.Slot, w.EmptySlot)) {
			ofSlot = append(ofSlot, NoColumn)
		}
		index := next.put(w, ofSlot)
		for _, slot := range w.Slots() {
			ofSlot[slot] = index
		}
	}
	for slot, column := range ofSlot {
		if column == NoColumn {
			ofSlot[slot] = int32(len(next.List))
		}
	}
	next.OfSlot = ofSlot
	for _, column := range next.List {
		next.typed = append(next.typed, table.Column{Type: column.Type, NotNull: column.NotNull})
	}
	next.typed = append(next.typed, table.Column{Type: table.Type{Kind: table.String}})
	return next
}

// put enters w into the list, and returns its index.
func (c *Columns) put(w Column, ofSlot []int32) int32 {
	for _, slot := range w.Slots() {
		index := ofSlot[slot]
		if index != NoColumn && c.List[index].Type == w.Type {
			c.List[index] = w
			return index
		}
	}
	c.List = append(c.List, w)
	return int32(len(c.List) - 1)
}

// Of returns the index of the column that takes the cells of a slot, if there is one.
func (c *Columns) Of(slot uint32) (index int32, ok bool) {
	if int(slot) >= len(c.OfSlot) {
		return NoColumn, false
	}
	return c.OfSlot[slot], int(c.OfSlot[slot]) < len(c.List)
}

// Typed returns the columns as an [Encoder] takes them.
func (c *Columns) Typed() []table.Column { return c.typed[:len(c.List)] }

// Slots returns the slots that c has.
func (c Column) Slots() []int32 {
	return slices.DeleteFunc([]int32{c.Slot, c.EmptySlot}, func(slot int32) bool { return slot == NoSlot })
}
