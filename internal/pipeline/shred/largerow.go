package shred

import (
	"encoding/binary"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
)

// A fragment is copied twice on its way to the output. One of many megabytes is not: it takes
// the cell writer's buffer with it, and its rows are put together around it there.

const (
	largeFragment = 8 << 20
	// frontRoom is left before a large fragment, for what a row starts with.
	frontRoom = row.Head + Links
)

// holdLarge is [openRows.hold] for the cells of the open fragment, which it takes from the cell writer.
func (r *openRows) holdLarge() {
	cells, start := r.cells, r.open.start
	buffer := cells.buffer[:cells.end]
	// The cell writer will need another buffer as large, which a small part of it is not worth.
	if cells.end-start < cap(buffer)/3 {
		r.hold(r.open.fragment, buffer[start:])
		return
	}
	cells.setBuffer(slices.Grow(slices.Clone(buffer[:start]), margin))
	r.fragments[r.open.fragment].start = ^len(r.large)
	r.large = append(r.large, slices.Replace(buffer, 0, start, make([]byte, frontRoom)...))
}

// cellsOf returns the cells of any fragment that has ended.
func (r *openRows) cellsOf(id fragmentID) []byte {
	f := &r.fragments[id]
	if f.start < 0 {
		return r.large[^f.start][frontRoom:]
	}
	return r.held[f.start:f.end]
}

// dropLarge drops all but so many large fragments. An empty cell writer gets its buffer back.
func (r *openRows) dropLarge(keep int) {
	if len(r.large) == keep {
		return
	}
	if r.cells.end == 0 {
		r.cells.setBuffer(r.large[keep])
	}
	r.large = slices.Delete(r.large, keep, len(r.large))
}

// writeLarge hands over a row that has a large fragment, and reports whether it has one.
func (b *Builder) writeLarge(staged *stagedRow) (bool, error) {
	r := &b.parser.out.rows
	large := staged.leaf
	for large != noFragment && r.fragments[large].start >= 0 {
		large = r.fragments[large].parent
	}
	if large == noFragment {
		return false, nil
	}
	if err := b.flushWritten(); err != nil {
		return true, err
	}

	data := r.large[^r.fragments[large].start]
	if staged.table.hasLinks {
		binary.LittleEndian.PutUint64(data[row.Head:], staged.links.word())
	} else {
		data = data[Links:]
	}
	for id := staged.leaf; id != noFragment; id = r.fragments[id].parent {
		if id != large {
			data = append(data, r.cellsOf(id)...)
		}
	}
	data = r.appendFragments(data, staged.keys)
	row.End(data, 0)
	return true, b.task.Output.Rows(staged.table.shared, data, 1)
}
