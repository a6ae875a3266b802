// Package row defines the bytes that rows are kept in, from parser to sink.
//
// A row is a 32-bit length and then its cells, in any order. A cell is a 32-bit
// head and then the value's text, as it came. All integers are little-endian.
//
//	bits 15 to 31   the slot, which stands for the path that the value came from
//	bits 12 to 14   the tag, a table.Tag, which tells the value's JSON type
//	bits  0 to 11   the length of the text, or [Long]
//
// So if id has slot 0 and name has slot 1, {"id": 7, "name": "Ada"} becomes:
//
//	12 | slot 0, number, 1 | 7 | slot 1, plain text, 3 | Ada
//
// An absent value takes no room, so sparse data costs what it holds. Cells name
// slots because the columns are not known until all input has been read. A
// [Batch] then says which column each slot fills.
//
// Nothing here checks its input, which only unnest itself has written.
package row

import "encoding/binary"

const (
	// Head is the size of a row's length, and of a cell's head.
	Head = 4
	// TagShift is the position of the tag in a head.
	TagShift = 12
	// SlotShift is the position of the slot in a head.
	SlotShift = 15
	// Long is the highest length that fits in a head. It stands for any length
	// from there up, and the real one then follows the head in 32 bits.
	Long = 1<<TagShift - 1
	// MaxSlots is the number of slots that one table can have.
	MaxSlots = 1 << (32 - SlotShift)
	// Pad is the spare capacity behind a buffer that lets wide loads and
	// stores run past its last byte.
	Pad = 64

	tagMask = 1<<(SlotShift-TagShift) - 1
)

// Next returns the span of the cells of the row that starts at data[at]. The
// next row starts at end.
func Next(data []byte, at int) (start, end int) {
	return at + Head, at + Head + int(binary.LittleEndian.Uint32(data[at:]))
}

// Cell decodes the cell at data[at], whose text is data[start:end]. The next
// cell starts at end.
func Cell(data []byte, at int) (slot uint32, tag uint8, start, end int) {
	head := binary.LittleEndian.Uint32(data[at:])
	length := head & Long
	if length == Long {
		at += Head
		length = binary.LittleEndian.Uint32(data[at:])
	}
	return head >> SlotShift, uint8(head >> TagShift & tagMask), at + Head, at + Head + int(length)
}

// HeadOf decodes the head of the cell whose text has that start and length in data.
func HeadOf(data []byte, start, length int) (slot uint32, tag uint8) {
	at := start - Head
	if length >= Long {
		at -= Head
	}
	head := binary.LittleEndian.Uint32(data[at:])
	return head >> SlotShift, uint8(head >> TagShift & tagMask)
}

// Begin starts a row at the end of dst, with room for the length that [End] sets.
func Begin(dst []byte) []byte { return append(dst, 0, 0, 0, 0) }

// End closes the row that [Begin] started at dst[at].
func End(dst []byte, at int) {
	binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-Head))
}

// AppendCell appends one cell to an open row.
func AppendCell(dst []byte, slot uint32, tag uint8, text []byte) []byte {
	head := slot<<SlotShift | uint32(tag)<<TagShift
	dst = binary.LittleEndian.AppendUint32(dst, head|uint32(min(len(text), Long)))
	if len(text) >= Long {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(text)))
	}
	return append(dst, text...)
}
