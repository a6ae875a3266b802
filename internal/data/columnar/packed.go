package columnar

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// Columns are packed to outlive their block, on their way to a format that has columns
// too. They follow the rows that their cells would have been in, and only this process
// reads them. Each starts at a whole word, and has a header, its words, its rows and its text.

// The fields of a header, which have 32 bits each.
const (
	slotField = iota
	kindField
	precisionField
	scaleField
	countField
	textSizeField
	fields

	headerSize = 4 * fields
	wordSize   = 8
)

// Pack appends the values that some columns have in the rows from one up to another.
func Pack(dst []byte, columns []Slotted, from, to int) []byte {
	for i := range columns {
		c := &columns[i]
		first, _ := slices.BinarySearch(c.Rows, uint32(from))
		end, _ := slices.BinarySearch(c.Rows, uint32(to))
		if first < end {
			dst = pack(dst, c, c.Slice(first, end), uint32(from))
		}
	}
	return dst
}

func pack(dst []byte, c *Slotted, v vector.Vector, firstRow uint32) []byte {
	start := nextWord(len(dst))
	dst = append(dst, make([]byte, start+headerSize-len(dst))...)
	dst = append(dst, viewAs[byte](v.Values)...)
	rowsAt := len(dst)
	dst = append(dst, viewAs[byte](v.Rows)...)
	if firstRow > 0 {
		rows := viewAs[uint32](dst[rowsAt:])
		for i := range rows {
			rows[i] -= firstRow
		}
	}
	textAt := len(dst)
	if c.Type.Kind == table.String {
		dst = appendTexts(dst, v, start+headerSize)
	}
	header := [fields]int{
		slotField: int(c.Slot), kindField: int(c.Type.Kind), precisionField: c.Type.Precision, scaleField: c.Type.Scale,
		countField: len(v.Values), textSizeField: len(dst) - textAt,
	}
	for i, field := range header {
		binary.LittleEndian.PutUint32(dst[start+4*i:], uint32(field))
	}
	return dst
}

func nextWord(at int) int { return (at + wordSize - 1) &^ (wordSize - 1) }

// appendTexts appends the texts of v, and makes the copy of its spans at dst[spansAt:] lead to them.
func appendTexts(dst []byte, v vector.Vector, spansAt int) []byte {
	start, end, size := Extent(v.Values)
	// Texts that lie in a row, or in a small dictionary, are copied in one go.
	const fewBytesBetween = 16
	isCompact := end-start <= size+fewBytesBetween*len(v.Values)
	if isCompact {
		size = end - start
	}
	dst = slices.Grow(dst, size) // The spans must not move.
	spans := viewAs[uint64](dst[spansAt:][:wordSize*len(v.Values)])
	if isCompact {
		for i := range spans {
			spans[i] -= literal.Span(start, 0)
		}
		return append(dst, v.Data[start:end]...)
	}
	textAt := len(dst)
	for i, span := range spans {
		text := literal.SpanText(v.Data, span)
		spans[i] = literal.Span(len(dst)-textAt, len(text))
		dst = append(dst, text...)
	}
	return dst
}

// Extent returns where the first of some spans starts, where the last ends, and the sum of their lengths.
func Extent(spans []uint64) (start, end, size int) {
	start = math.MaxInt
	for _, span := range spans {
		start = min(start, vector.SpanStart(span))
		end = max(end, vector.SpanStart(span)+vector.SpanLength(span))
		size += vector.SpanLength(span)
	}
	return min(start, end), end, size
}

// Unpack appends the columns that follow the first so many bytes of data, which are rows.
// They lie in data, which must have [row.Pad] bytes of room behind it.
func Unpack(columns []Slotted, data []byte, rowsSize int) []Slotted {
	for at := rowsSize; at < len(data); {
		at = nextWord(at)
		field := func(i int) int { return int(binary.LittleEndian.Uint32(data[at+4*i:])) }
		c := Slotted{Slot: uint32(field(slotField))}
		c.Type = table.Type{Kind: table.Kind(field(kindField)), Precision: field(precisionField), Scale: field(scaleField)}
		count, textSize := field(countField), field(textSizeField)
		rowsAt := at + headerSize + wordSize*count
		textAt := rowsAt + 4*count
		c.Values.Values = viewAs[uint64](data[at+headerSize : rowsAt : rowsAt])
		c.Rows = viewAs[uint32](data[rowsAt:textAt:textAt])
		at = textAt + textSize
		c.Data = data[textAt : at : at+row.Pad]
		columns = append(columns, c)
	}
	return columns
}

// viewAs returns the memory of s as integers of another size.
func viewAs[To, From byte | uint32 | uint64](s []From) []To {
	size := uintptr(len(s)) * unsafe.Sizeof(From(0))
	if size == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&s[0])), size/unsafe.Sizeof(To(0)))
}
