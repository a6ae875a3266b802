package shred

import (
	"encoding/binary"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/plumbing/hugepage"
	"github.com/unnest/unnest/table"
)

// margin is the room in a cell writer, beyond the length of the text, for a
// cell's head and for stores that are wider than their value.
const margin = 2 * row.Pad

// cellWriter is the buffer that holds the cells of the open rows.
//
// A cell is written in one of two ways. The fast paths call reserve and then
// store through unchecked. All others append their text to the result of begin,
// and pass that to seal.
type cellWriter struct {
	// unchecked is buffer without bounds checks.
	unchecked scan.Text
	// end is where the next cell starts.
	end int
	// slack is the room that buffer has beyond the whole text and the margin. It
	// is kept ready so that reserve is one comparison.
	slack int
	// buffer is used up to its capacity. Its length means nothing.
	buffer []byte
	// textEnd is the end of the text being parsed.
	textEnd int
}

// expect says that the text being parsed now ends at textEnd.
func (w *cellWriter) expect(textEnd int) {
	w.textEnd = textEnd
	w.slack = cap(w.buffer) - textEnd - margin
}

// reserve makes room for a cell with whatever the text holds from pos on.
func (w *cellWriter) reserve(pos int) {
	if w.end-pos > w.slack {
		w.grow(pos)
	}
}

//go:noinline
func (w *cellWriter) grow(pos int) {
	// A large record needs little of this room if its rows are committed in parts.
	// Unlike append, this does not touch memory that is fresh from the system.
	needed := w.end + w.textEnd - pos + margin
	buffer := hugepage.Bytes(max(needed+needed/64, cap(w.buffer)+cap(w.buffer)/4))[:w.end]
	copy(buffer, w.buffer[:w.end])
	w.setBuffer(buffer)
}

func (w *cellWriter) setBuffer(buffer []byte) {
	w.buffer = buffer
	w.unchecked = scan.Of(buffer)
	w.expect(w.textEnd)
}

// since returns the cells from start on.
func (w *cellWriter) since(start int) []byte { return w.buffer[start:w.end] }

// spare returns the room behind the cells, as an empty buffer.
func (w *cellWriter) spare() []byte { return w.buffer[w.end:w.end] }

// appendCells adds whole cells.
func (w *cellWriter) appendCells(cells []byte) { w.extendTo(append(w.buffer[:w.end], cells...)) }

// extendTo takes all cells so far, to which whole cells have been appended.
func (w *cellWriter) extendTo(all []byte) {
	if cap(all) != cap(w.buffer) {
		w.setBuffer(all) // Appending has moved it.
	}
	w.end = len(all)
}

// begin returns the buffer with room for the head of one more cell. With the
// text appended, that is called an open cell.
func (w *cellWriter) begin() []byte { return row.Begin(w.buffer[:w.end]) }

// beginWith returns an open cell with a copy of text.
func (w *cellWriter) beginWith(text []byte) []byte { return append(w.begin(), text...) }

// textOf returns the text of an open cell.
func (w *cellWriter) textOf(cell []byte) []byte { return cell[w.end+row.Head:] }

// seal ends an open cell. slotBits is its slot, shifted into its place in the head.
func (w *cellWriter) seal(cell []byte, slotBits uint32, tag table.Tag) {
	start := w.end
	size := len(cell) - start - row.Head
	if size >= row.Long {
		var length [row.Head]byte
		binary.LittleEndian.PutUint32(length[:], uint32(size))
		cell = slices.Insert(cell, start+row.Head, length[:]...)
	}
	if cap(cell) != cap(w.buffer) {
		w.setBuffer(cell) // Appending has moved it.
	}
	w.unchecked.Set32(start, slotBits|tagBits(tag)|uint32(min(size, row.Long)))
	w.end = len(cell)
}

// tagBits returns a tag shifted into its place in a cell's head.
func tagBits(tag table.Tag) uint32 { return uint32(tag) << row.TagShift }
