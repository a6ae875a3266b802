package layout

import (
	"cmp"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// This file tells what can be said of a table while its rows are still being read. The
// caller holds the profile's lock.

// Early is a column that no path has to show up for.
type Early struct {
	Slot uint32
	// Type is the zero Type for a copy of the root's key.
	Type    table.Type
	NotNull bool
}

// EarlyColumns returns the generated columns of a table, and those that its schema lists.
func EarlyColumns(p *profile.Profile, t *profile.Table) []Early {
	early := generatedSlots(p, t)
	for _, declared := range t.Declared {
		if declared.Listed {
			early = append(early, Early{Slot: t.DeclaredSlot(declared), Type: declared.Type, NotNull: declared.NotNull})
		}
	}
	return early
}

func generatedSlots(p *profile.Profile, t *profile.Table) []Early {
	var early []Early
	for _, c := range generatedColumns(p, t) {
		early = append(early, Early{Slot: c.slots[0], Type: table.Type{Kind: c.generated}, NotNull: !c.mayBeNull})
	}
	if t.Parent != nil {
		for i := range p.Plan.Key {
			early = append(early, Early{Slot: uint32(profile.SlotKeys + i)})
		}
	}
	return early
}

// Forecast returns the slots of each column that t is likely to get, if the input ends
// now and nothing is stored. It leaves out what is rare, such as two spellings of a path.
func Forecast(p *profile.Profile, t *profile.Table) [][]uint32 {
	var columns [][]uint32
	for _, c := range generatedSlots(p, t) {
		columns = append(columns, []uint32{c.Slot})
	}
	var nodes []*profile.Node
	t.Node.Walk(func(n *profile.Node) {
		if needsColumn(n) && !IsLeftOut(n) {
			nodes = append(nodes, n)
		}
	})
	if t.Conform != spec.ConformExtend {
		slices.SortStableFunc(nodes, func(x, y *profile.Node) int { return cmp.Compare(placeInSchema(t, x), placeInSchema(t, y)) })
	}
	for _, n := range nodes {
		columns = append(columns, ColumnSlots(n))
	}
	return columns
}

func placeInSchema(t *profile.Table, n *profile.Node) int {
	if isListed(n) {
		return n.Site.Declared.Index
	}
	return len(t.Declared)
}
