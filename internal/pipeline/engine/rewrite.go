package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/table"
)

// rewrite gives the rows of a batch what only the whole run could decide: their
// ids, and the forms that their columns' types ask for. Most tables need
// neither, and their rows go to the sink as they were kept.
func (w *writing) rewrite(index int, b batch) []byte {
	mapping := w.layout.Mappings[index]
	var idsOf func(segment) segmentIDs
	if w.dataset.plan.HasIDs || w.numbersRows {
		last := w.lastIDs(index)
		idsOf = func(s segment) segmentIDs { return w.dataset.kept.idsOf(mapping.Source, s).after(last) }
	}
	var appendCells func(dst, cells []byte) []byte
	if mapping.Rewrites != nil {
		appendCells = func(dst, cells []byte) []byte { return w.appendRewritten(dst, cells, index) }
	}
	if idsOf == nil && appendCells == nil || len(b.buffers.loaded) == 0 {
		return b.buffers.loaded
	}
	return b.rewrite(b.buffers.loaded, idsOf, appendCells)
}

// rewrite returns the rows of b with ids, unless idsOf is nil, and with the cells
// that appendCells makes of their own, unless that is nil.
func (b batch) rewrite(rows []byte, idsOf func(segment) segmentIDs, appendCells func(dst, cells []byte) []byte) []byte {
	// Growing by steps would copy a large record, and leave that copy as garbage.
	out := slices.Grow(b.buffers.rewritten[:0], len(rows)+len(rows)/16)
	next := 0
	var cellsOfIDs idCells
	for _, s := range b.segments {
		var ids segmentIDs
		if idsOf != nil {
			ids = idsOf(s)
		}
		for range s.rows {
			start, end := row.Next(rows, next)
			next = end
			cells := rows[start:end]

			rowStart := len(out)
			out = row.Begin(out)
			if idsOf != nil {
				out = cellsOfIDs.append(out, profile.SlotID, ids.next)
				ids.next++
			}
			if ids.hasParent {
				out = ids.appendLinks(out, cells, &cellsOfIDs)
				cells = cells[shred.Links:]
			}
			if appendCells != nil {
				out = appendCells(out, cells)
			} else {
				out = append(out, cells...)
			}
			row.End(out, rowStart)
		}
	}
	b.buffers.rewritten = slices.Grow(out, row.Pad)
	return b.buffers.rewritten
}

// segmentIDs numbers the rows of a segment.
//
// A task cannot know how many rows come before its own. So a row of a child
// table starts with two links of four bytes, which count its parent and its root
// from the first row that the same task gave their tables. In a tree, the
// parent is a row of the same table.
type segmentIDs struct {
	next int64
	// hasRoot is set where the root is another table than the parent.
	hasParent, hasRoot     bool
	firstParent, firstRoot int64
}

// idsOf numbers the rows of a segment of t as if no earlier run had taken an id.
func (k *kept) idsOf(t *profile.Table, s segment) segmentIDs {
	k.mu.Lock()
	defer k.mu.Unlock()
	ids := segmentIDs{next: s.rowsBefore + 1, hasParent: t.HasLinks(), hasRoot: t.HasRootID()}
	if t.Tree {
		ids.firstParent = k.firstIDOfTask(t, s.order)
	} else if ids.hasParent {
		ids.firstParent = k.firstIDOfTask(t.Parent, s.order)
	}
	if ids.hasRoot {
		ids.firstRoot = k.firstIDOfTask(t.RootTable(), s.order)
	}
	return ids
}

// firstIDOfTask returns the id of the first row that a task gives a table.
func (k *kept) firstIDOfTask(t *profile.Table, order uint64) int64 {
	segments := k.rows[t]
	first, _ := slices.BinarySearchFunc(segments, order, func(s segment, order uint64) int { return cmp.Compare(s.order, order) })
	return rowsThrough(segments[:first]) + 1
}

// lastIDs has the highest id of earlier runs for each of the slots of ids.
type lastIDs [profile.SlotRootID + 1]int64

func (w *writing) lastIDs(index int) lastIDs {
	tables, mapping := w.layout.Tables, w.layout.Mappings[index]
	last := lastIDs{profile.SlotID: tables[index].LastID, profile.SlotParentID: tables[index].LastID}
	if mapping.Source.Parent == nil {
		return last
	}
	last[profile.SlotRootID] = tables[mapping.Root].LastID
	if !mapping.Source.Tree {
		last[profile.SlotParentID] = tables[mapping.Parent].LastID
	}
	return last
}

// after returns ids that follow those of earlier runs.
func (ids segmentIDs) after(last lastIDs) segmentIDs {
	ids.next += last[profile.SlotID]
	ids.firstParent += last[profile.SlotParentID]
	ids.firstRoot += last[profile.SlotRootID]
	return ids
}

// appendLinks appends the ids that a row's links stand for.
func (ids *segmentIDs) appendLinks(dst, links []byte, cells *idCells) []byte {
	parent := binary.LittleEndian.Uint32(links)
	if parent != shred.NoParent {
		dst = cells.append(dst, profile.SlotParentID, ids.firstParent+int64(parent))
	}
	if ids.hasRoot {
		dst = cells.append(dst, profile.SlotRootID, ids.firstRoot+int64(rootLink(links)))
	}
	return dst
}

func rootLink(links []byte) uint32 { return binary.LittleEndian.Uint32(links[4:]) }

// appendRewritten appends the cells of one row in the forms that their columns
// ask for. Cells that stay as they are get copied together.
func (w *writing) appendRewritten(dst, cells []byte, index int) []byte {
	columnOfSlot := w.layout.Mappings[index].Slots
	rewrites := w.layout.Mappings[index].Rewrites
	columns := w.layout.Tables[index].Columns
	var scratch [128]byte
	copied := 0
	for next := 0; next < len(cells); {
		head := next
		slot, tag, start, end := row.Cell(cells, head)
		next = end
		cell := table.Cell{Tag: table.Tag(tag), Text: cells[start:end]}
		column := columnOfSlot[slot]
		if column < 0 || cell.IsNull() {
			continue
		}
		rewrite := rewrites[column]
		switch {
		case rewrite == layout.AsItIs:
			continue
		case rewrite == layout.BySplit:
			split := w.layout.Mappings[index].Splits[column]
			kept, text := split.Split(scratch[:0], cell)
			if text.IsNull() && kept.Tag == cell.Tag && bytes.Equal(kept.Text, cell.Text) {
				continue
			}
			dst = append(dst, cells[copied:head]...)
			copied = head
			if !text.IsNull() {
				dst = row.AppendCell(dst, split.TextSlot, uint8(text.Tag), text.Text)
			}
			cell = kept
		case rewrite == layout.ToJSON && cell.Tag != table.TagJSON:
			cell = table.Cell{Tag: table.TagJSON, Text: cell.AppendJSON(scratch[:0])}
		case rewrite == layout.ToText && cell.Tag < table.TagPlain: // a boolean or a number
			cell.Tag = table.TagPlain
		case (rewrite == layout.ToText || rewrite == layout.ClosedToText) && cell.Tag == table.TagJSON:
			cell.Tag = table.TagText
		case rewrite == layout.Respell:
			cell = untyped.Respell(scratch[:0], cell, columns[column].Type.Kind, w.dataset.plan.DecimalSeparator)
		case rewrite == layout.ToUTC && literal.ClassifyText(cell.Text) != literal.UTCTime:
			instant, ok := conform.Instant(cell.Text)
			if !ok {
				continue // It is null.
			}
			cell.Text = literal.AppendTime(scratch[:0], instant, literal.UTCTime)
		default:
			continue
		}
		dst = append(dst, cells[copied:head]...)
		dst = row.AppendCell(dst, slot, uint8(cell.Tag), cell.Text)
		copied = end
	}
	return append(dst, cells[copied:]...)
}
