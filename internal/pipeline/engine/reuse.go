package engine

import (
	"slices"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// reuseFor returns what the writer of the table at an index gets. If that has a draft, some
// columns take its chunks as they are, and the others get cells that are restored from it.
func (w *writing) reuseFor(index int) toWrite {
	d, mapping := w.dataset, w.layout.Mappings[index]
	td := d.draftOf(mapping.Source)
	if td == nil {
		return toWrite{rows: d.kept.undrafted(mapping.Source)}
	}
	u := toWrite{draftedSlots: slices.Repeat([]int32{draft.NoColumn}, len(mapping.Slots)+len(td.columns.List))}
	feeders := countFeeders(td, mapping, len(w.layout.Tables[index].Columns))
	var restored, reused []int
	needsRows := false
	for i, c := range td.columns.List {
		if td.draft.Values(i) == 0 {
			continue
		}
		column := onlyColumnOf(c, mapping)
		if column != draft.NoColumn && feeders[column] == 1 && w.fits(index, c, column) {
			u.draftedSlots[len(mapping.Slots)+i] = column
			reused = append(reused, i)
			continue
		}
		if !slices.ContainsFunc(c.Slots(), func(slot int32) bool { return isNeeded(slot, mapping) }) {
			continue
		}
		needsRows = true
		for _, slot := range c.Slots() {
			u.draftedSlots[slot] = mapping.Slots[slot]
		}
		if !isID(c.Slot) {
			restored = append(restored, i) // Ids are made anew from the links.
		}
	}
	for _, split := range mapping.Splits {
		if split != nil && split.TextSlot != 0 {
			u.draftedSlots[split.TextSlot] = mapping.Slots[split.TextSlot]
		}
	}

	u.rows = d.restore(td, restored)
	if !needsRows {
		u.rows.restoring.makeBare()
	}
	u.rows.restoring.number(len(mapping.Slots))
	counts := w.newCounts(index)
	if counts == nil {
		return u
	}
	for _, i := range reused {
		c := td.columns.List[i]
		// All rows that are restored get their ids, which are counted there.
		if !needsRows || !isID(c.Slot) {
			counts[c.Slots()[0]] += td.draft.Values(i)
		}
	}
	u.counts = [][]int64{counts}
	return u
}

// countFeeders counts, for each of so many columns, the columns of the draft that have values for it.
func countFeeders(td *tableDraft, mapping *layout.Mapping, columns int) []int {
	feeders := make([]int, columns)
	for i, c := range td.columns.List {
		counted := int32(draft.NoColumn)
		for _, slot := range c.Slots() {
			column := mapping.Slots[slot]
			if td.draft.Values(i) > 0 && column != draft.NoColumn && column != counted {
				feeders[column]++
				counted = column
			}
		}
	}
	return feeders
}

// onlyColumnOf returns the column that all values of c go to, or [draft.NoColumn].
func onlyColumnOf(c draft.Column, mapping *layout.Mapping) int32 {
	slots := c.Slots()
	column := mapping.Slots[slots[0]]
	if mapping.Slots[slots[len(slots)-1]] != column {
		return draft.NoColumn
	}
	return column
}

// isNeeded reports whether the cells of a slot are written, or counted for the report.
func isNeeded(slot int32, mapping *layout.Mapping) bool {
	return mapping.Slots[slot] != draft.NoColumn || slices.Contains(mapping.Empties, uint32(slot)) || slices.Contains(mapping.Undeclared, uint32(slot))
}

func isID(slot int32) bool { return slot != draft.NoSlot && slot <= profile.SlotRootID }

// fits reports whether a column of a draft has just the values that a column of the table at index must get.
func (w *writing) fits(index int, c draft.Column, column int32) bool {
	mapping := w.layout.Mappings[index]
	final := w.layout.Tables[index].Columns[column]
	if isID(c.Slot) && w.lastIDs(index)[c.Slot] != 0 {
		return false // A draft counts from 1.
	}
	if c.Spelled && final.Type.Kind == table.JSON {
		final.Type.Kind = table.String // It takes any cell as its text.
	}
	keepsText := mapping.Rewrites == nil || slices.Contains([]layout.Rewrite{layout.AsItIs, layout.ToText, layout.ClosedToText}, mapping.Rewrites[column])
	return keepsText && final.Type == c.Type && final.NotNull == c.NotNull
}
