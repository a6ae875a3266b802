package engine

import (
	"context"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/table"
)

// HasSpellings reports whether any paths of p could share a column, so that its
// layout depends on [Dataset.FindOverlaps].
func HasSpellings(p *profile.Profile) bool {
	for _, t := range p.Tables {
		if len(layout.SpellingGroups(t)) > 0 {
			return true
		}
	}
	return false
}

// FindOverlaps marks in the profile the spellings that have values in one row.
// userId and user_id share a column unless they do. [Dataset.LayOut] calls it.
//
// Few inputs have two spellings of a name. So it reads their rows back, rather
// than have the parser watch for overlaps in all inputs.
func (d *Dataset) FindOverlaps(ctx context.Context) error {
	for _, t := range d.Profile.Tables {
		// Paths that a schema leaves out need no look, and a stream no longer has their rows.
		groups := slices.DeleteFunc(layout.SpellingGroups(t), allLeftOut)
		if len(groups) == 0 {
			continue
		}
		groupOfSlot := indexGroups(t, groups)
		newFinder := func() batchHandler {
			return &overlapFinder{
				hasLinks:    t.HasLinks(),
				groups:      groups,
				groupOfSlot: groupOfSlot,
				lastRow:     make([]int, len(groups)),
				overlaps:    make([]bool, len(groups)),
			}
		}
		rows := d.rowsOf(t, func(slot int32) bool { return groupOfSlot[slot] != noGroup })
		if err := d.eachBatch(ctx, rows, defaultBatchBytes, newFinder, nil); err != nil {
			return err
		}
	}
	return nil
}

func allLeftOut(group []*profile.Node) bool {
	return !slices.ContainsFunc(group, func(n *profile.Node) bool { return !layout.IsLeftOut(n) })
}

const noGroup = -1

// indexGroups returns, for each slot of t, the index of its group or noGroup.
func indexGroups(t *profile.Table, groups [][]*profile.Node) []int32 {
	groupOfSlot := slices.Repeat([]int32{noGroup}, t.Slots)
	for i, group := range groups {
		for _, n := range group {
			for _, slot := range layout.ColumnSlots(n) {
				groupOfSlot[slot] = int32(i)
			}
		}
	}
	return groupOfSlot
}

// overlapFinder looks for overlaps in the batches of one goroutine.
type overlapFinder struct {
	// hasLinks is set in a child table or a tree, whose rows start with links to their parents.
	hasLinks    bool
	groups      [][]*profile.Node
	groupOfSlot []int32

	// rows counts the rows seen, and lastRow has for each group the count at its last value.
	rows     int
	lastRow  []int
	overlaps []bool
}

func (f *overlapFinder) prepare(b batch) error {
	data := b.buffers.loaded
	for next := 0; next < len(data); {
		start, end := row.Next(data, next)
		if f.hasLinks {
			start += shred.Links
		}
		f.scanRow(data, start, end)
		next = end
	}
	return nil
}

func (f *overlapFinder) scanRow(data []byte, at, end int) {
	f.rows++
	for at < end {
		slot, tag, _, next := row.Cell(data, at)
		at = next
		group := f.groupOfSlot[slot]
		if group == noGroup || table.Tag(tag) == table.TagNull {
			continue
		}
		if f.lastRow[group] == f.rows {
			f.overlaps[group] = true
		}
		f.lastRow[group] = f.rows
	}
}

// finish may change the profile, since only one goroutine finishes at a time.
func (f *overlapFinder) finish() error {
	for i, group := range f.groups {
		if !f.overlaps[i] {
			continue
		}
		for _, n := range group {
			n.Overlaps = true
		}
	}
	return nil
}
