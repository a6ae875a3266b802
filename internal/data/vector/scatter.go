package vector

import (
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// buffer is the memory of one column's vector. Its two slices have the same
// length, and their first count elements are filled.
type buffer struct {
	count  int
	values []uint64
	rows   []uint32
}

// cursor is a position in a batch.
type cursor struct {
	at   int // the start of the next cell
	end  int // the end of the current row
	rows int // the rows that were begun, the current one included
	// ahead has, by the number of a row modulo its length, the end of the cells that
	// scatterFast has taken from that row before its turn. Older entries lie behind at.
	ahead [rowsInStep]int
}

// rowsInStep is how many rows scatterFast goes through side by side.
const rowsInStep = 4

// scatter adds the span and the row of each value in b to its column's buffer,
// from position on. If it meets a buffer that is full, it returns that, and can
// be called again once the buffer has grown. At the end of b it returns nil.
func scatter(b *row.Batch, buffers []buffer, position *cursor) (full *buffer) {
	scatterFast(b.Data(), b.Slots(), buffers, position)
	data, slots, at := b.Data(), b.Slots(), position.at
	for {
		for at < position.end {
			slot, tag, start, end := row.Cell(data, at)
			column := slots[slot]
			if column >= 0 && table.Tag(tag) > table.TagNull {
				buf := &buffers[column]
				if buf.count == len(buf.values) {
					position.at = at
					return buf
				}
				buf.values[buf.count] = literal.Span(start, end-start)
				buf.rows[buf.count] = uint32(position.rows - 1)
				buf.count++
			}
			at = end
		}
		if at >= len(data) {
			return nil
		}
		at, position.end = row.Next(data, at)
		at = max(at, position.ahead[position.rows%rowsInStep])
		position.rows++
	}
}

// grow makes room in a full buffer. It grows fourfold, but not far beyond the rows
// of the batch, since a column has at most one value in each. serial should differ
// from one call to the next.
func (b *buffer) grow(batchRows, serial int) {
	const smallest = 16
	enough := max(batchRows, b.count) + b.count/4 + 1
	length := min(max(4*b.count, smallest), enough)
	b.values = staggeredCopy(b.values, length, serial)
	b.rows = staggeredCopy(b.rows, length, serial)
}

// staggeredCopy returns a longer copy of s, at an offset in its allocation that
// depends on serial. All columns fill at the same pace. If they all started at the
// beginning of a page, their writes would compete for one set of the CPU's cache.
func staggeredCopy[T uint32 | uint64](s []T, length, serial int) []T {
	const (
		step    = 16 // So many elements fill at least one cache line.
		offsets = 64 // A page has so many cache lines.
	)
	offset := serial * step % min(step*offsets, length/2)
	grown := make([]T, offset+length)[offset:]
	copy(grown, s)
	return grown
}
