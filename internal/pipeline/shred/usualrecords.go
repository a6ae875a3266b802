package shred

import (
	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
)

// A record of usual members alone teaches no node anything, so it has nothing to undo or
// to publish. Where no rule looks at whole records either, this file spares it the steps of
// a transaction. For a small record those take as long as parsing it.

// takesUsualRecords reports whether the records of the open span may be taken so.
func (r *chunkReader) takesUsualRecords() bool {
	b, span := r.builder, r.open.span
	plan := b.records.plan
	addsCells := len(plan.Additions) > 0 || len(b.records.additions.folders) > 0 || b.records.message.Message != nil
	looksAtRecords := plan.Rewrites || looksIntoRecords(plan) || b.task.Screen != nil
	isSound := !r.open.suspect && int64(span.End-span.Start) <= b.task.MaxRecord
	areRecords := !span.Outside && span.Framing != framing.Members
	return b.records.direct && !addsCells && !looksAtRecords && isSound && areRecords
}

// usualRecords commits the records from pos on for as long as they are usual, and returns
// the start of the first that it has left.
func (r *chunkReader) usualRecords(pos int) int {
	b := r.builder
	p := &b.parser
	root, cells := p.nodes.root, &p.out.cells
	if root == nil || !root.isOpen || root.site.Members || root.needsItems || root.table.checks.wanted || root.table.checks.keyed {
		return pos
	}
	count := 0
	for p.in.At(pos) == '{' && cells.end <= flushAt {
		cells.reserve(pos)
		start := cells.end
		cells.end += row.Head
		last, end := p.usualRun(root, pos, 0)
		next := scan.Refused
		switch {
		case last == nil:
		case r.open.span.Framing == framing.Values:
			// The loop has passed over the white space, and anything may follow an object.
			next = end
		default:
			next = r.nextRecord(end)
		}
		if next == scan.Refused {
			cells.end = start
			break
		}
		row.End(cells.since(0), start)
		count++
		pos = next
	}
	if count > 0 {
		p.out.rows.touch(root.table)
		root.table.rows += uint32(count)
		b.directRows += count
		p.out.counts.Records += int64(count)
	}
	return pos
}
