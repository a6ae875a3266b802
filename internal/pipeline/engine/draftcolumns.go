package engine

import (
	"slices"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// This file chooses the columns of a draft, from what the paths have held so far.

// forecast is [draft.Options.Forecast].
func (all *drafts) forecast(td *tableDraft) []int32 {
	p, k := all.dataset.Profile, &all.dataset.kept
	p.Lock()
	likely := layout.Forecast(p, td.source)
	p.Unlock()
	k.mu.Lock()
	columns := td.columns
	k.mu.Unlock()

	order := slices.Repeat([]int32{draft.NoColumn}, len(likely))
	isListed := make([]bool, len(columns.List))
	for i, slots := range likely {
		for _, slot := range slots {
			index, ok := columns.Of(slot)
			if ok && !isListed[index] {
				isListed[index] = true
				order[i] = index
			}
		}
	}
	return order
}

// updateColumns gives the draft a column for all that the paths have held so far.
func (td *tableDraft) updateColumns() {
	if len(td.changed) == 0 {
		return
	}
	var wanted []draft.Column
	for _, path := range td.changed {
		path.isChanged = false
		wanted = appendColumnsFor(wanted, path.Sighting)
	}
	td.changed = td.changed[:0]
	td.columns = td.columns.With(wanted)
}

// appendColumnsFor appends the columns of a draft that hold all that a path has held.
func appendColumnsFor(columns []draft.Column, s profile.Sighting) []draft.Column {
	c := draft.Column{Slot: draft.NoSlot, EmptySlot: draft.NoSlot, Type: table.Type{Kind: table.String}, Spelled: true}
	if hasEmpties(s.State) {
		c.EmptySlot = int32(s.EmptySlot)
	}
	declared := s.Node.Site.Declared
	switch {
	case s.Classes == 0:
	case declared != nil:
		columns = append(columns, draft.Column{Slot: int32(s.Slot), EmptySlot: draft.NoSlot, Type: declared.Type, NotNull: declared.NotNull})
	case hasEmpties(s.State) || s.Flags&profile.Respelled != 0:
		c.Slot = int32(s.Slot)
	default:
		c.Slot = int32(s.Slot)
		c.Type = spelledType(s.Values)
		c.OnlyText = s.Classes.AllAmong(literal.Texts)
	}
	if len(c.Slots()) == 0 {
		return columns
	}
	return append(columns, c)
}

// spelledType returns the type that holds some values and can give their spellings back.
func spelledType(values profile.Values) table.Type {
	for _, kind := range [...]table.Kind{table.Int64, table.Float64, table.Bool, table.Date, table.Timestamp, table.TimestampTZ} {
		if values.Classes.AllAmong(plan.Holds(kind)) {
			return table.Type{Kind: kind}
		}
	}
	if values.Classes == literal.Exact {
		decimal := drift.Narrowest(values)
		if !vector.UsesSpans(decimal) {
			return decimal
		}
	}
	return table.Type{Kind: table.String}
}
