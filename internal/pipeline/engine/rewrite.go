package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"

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
	rows := b.buffers.loaded
	hasIDs := w.dataset.plan.HasIDs || w.numbersRows
	changesCells := w.layout.Mappings[index].Rewrites != nil
	if !hasIDs && !changesCells {
		return rows
	}
	out := b.buffers.rewritten[:0]
	next := 0
	for _, s := range b.segments {
		ids := w.idsOf(index, s)
		for range s.rows {
			start, end := row.Next(rows, next)
			next = end
			cells := rows[start:end]

			rowStart := len(out)
			out = row.Begin(out)
			if hasIDs {
				out = appendID(out, profile.SlotID, ids.next)
				ids.next++
			}
			if ids.hasParent {
				out = ids.appendLinks(out, cells)
				cells = cells[shred.Links:]
			}
			if changesCells {
				out = w.appendRewritten(out, cells, index)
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

func (w *writing) idsOf(index int, s segment) segmentIDs {
	mapping := w.layout.Mappings[index]
	ids := segmentIDs{next: w.firstID(index, s)}
	ids.hasParent = mapping.Source.HasLinks()
	ids.hasRoot = mapping.HasRootID()
	if mapping.Source.Tree {
		ids.firstParent = w.firstIDOfTask(index, s.order)
	} else if ids.hasParent {
		ids.firstParent = w.firstIDOfTask(mapping.Parent, s.order)
	}
	if ids.hasRoot {
		ids.firstRoot = w.firstIDOfTask(mapping.Root, s.order)
	}
	return ids
}

// firstID returns the id of the first row in a segment of a table.
func (w *writing) firstID(index int, s segment) int64 {
	return w.layout.Tables[index].LastID + s.rowsBefore + 1
}

// firstIDOfTask returns the id of the first row that a task gave a table.
func (w *writing) firstIDOfTask(index int, order uint64) int64 {
	segments := w.dataset.kept.rows[w.layout.Mappings[index].Source]
	first, _ := slices.BinarySearchFunc(segments, order, func(s segment, order uint64) int { return cmp.Compare(s.order, order) })
	return w.firstID(index, segments[first])
}

// appendLinks appends the ids that a row's links stand for.
func (ids *segmentIDs) appendLinks(dst, links []byte) []byte {
	parent := binary.LittleEndian.Uint32(links)
	if parent != shred.NoParent {
		dst = appendID(dst, profile.SlotParentID, ids.firstParent+int64(parent))
	}
	if ids.hasRoot {
		dst = appendID(dst, profile.SlotRootID, ids.firstRoot+int64(rootLink(links)))
	}
	return dst
}

func rootLink(links []byte) uint32 { return binary.LittleEndian.Uint32(links[4:]) }

// appendID appends a cell. It prints the digits in place and fills in the
// cell's head afterwards, which saves a copy for every row.
func appendID(dst []byte, slot uint32, id int64) []byte {
	start := len(dst)
	dst = strconv.AppendInt(row.Begin(dst), id, 10)
	size := uint32(len(dst) - start - row.Head)
	head := slot<<row.SlotShift | uint32(table.TagNumber)<<row.TagShift | size
	binary.LittleEndian.PutUint32(dst[start:], head)
	return dst
}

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
