package parquet

import (
	"fmt"
	"math"
	"slices"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// This file has what a writer does with drafted batches.

// adopter is an output that may take over the file of a draft.
type adopter interface{ Adopt(*tempfile.Output) bool }

// admitDrafted notes which row group of the draft a batch lies in, and returns how much
// of the backlog is due after it.
func (w *writer) admitDrafted(b *row.Batch) (due int) {
	drafted := b.Drafted()
	w.open.drafted = drafted
	w.open.draftedSlots = b.Slots()[drafted.FirstSlot:]
	if b.Seq == 0 {
		w.adopt(drafted.Group.(*draftGroup).file, b.Slots()[:drafted.FirstSlot])
	}
	if drafted.EndsGroup {
		return math.MaxInt
	}
	return 0
}

// adopt starts the file with that of the draft, if that has just the bytes that would
// be copied from it. ownSlots are those that the batches may have cells in.
func (w *writer) adopt(f *draftFile, ownSlots []int32) {
	out, canAdopt := w.out.(adopter)
	takesCells := slices.ContainsFunc(ownSlots, func(column int32) bool { return column >= 0 })
	if !canAdopt || takesCells || f.output == nil {
		return
	}
	for _, g := range f.groups {
		if !w.wouldWrite(g) {
			return
		}
	}
	if out.Adopt(f.output) {
		w.file.adopted = f.size
	}
}

// wouldWrite reports whether the file has the same chunks of g as the table, in the same order.
func (w *writer) wouldWrite(g *draftGroup) bool {
	columnOf := w.open.draftedSlots
	if len(g.order) != len(w.columns) {
		return false
	}
	for _, chunk := range g.chunks {
		column := columnOf[chunk.column]
		if column >= 0 && g.order[column] != chunk.column {
			return false
		}
	}
	for column, index := range g.order {
		// Where a column has only nulls, its bytes are the same whatever its type.
		hasValues := index != draft.NoColumn && g.chunkOf(int(index)) != nil
		if hasValues && columnOf[index] != int32(column) {
			return false
		}
	}
	return true
}

// takeDraftedChunks gives columns the chunks that a draft has for them, in place of nulls.
func (w *groups) takeDraftedChunks() error {
	if w.open.drafted == nil {
		return nil
	}
	g := w.open.drafted.Group.(*draftGroup)
	for i := range g.chunks {
		drafted := &g.chunks[i]
		column := w.open.draftedSlots[drafted.column]
		if column < 0 {
			continue
		}
		c, head := &w.columns[column], g.draft.heads[drafted.column]
		if c.typ != head.typ || c.optional != head.optional || c.valueCount > 0 || g.rows != w.open.rows {
			return fmt.Errorf("column %q does not match its draft", c.name)
		}
		c.chunk = chunk{drafted: drafted.section(), chunkSummary: drafted.chunkSummary}
		c.valueCount = drafted.values
	}
	for i := range w.columns {
		c := &w.columns[i]
		if !c.optional && c.valueCount < g.rows {
			return fmt.Errorf("column %q holds a null, but is not nullable", c.name)
		}
	}
	return nil
}
