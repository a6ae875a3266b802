package sqlite

import (
	"encoding/binary"
	"math/bits"

	"github.com/ncruces/go-sqlite3"
)

// This file writes the pages of a table's b-tree, in SQLite's file format.

const (
	pageSize = 64 << 10
	// largestRecord fits into a leaf without an overflow page, even into the first page, and
	// leaves room for a small one.
	largestRecord = pageSize - 256

	leafPage     = 13
	interiorPage = 5
	leafHeader   = 8
	// An interior page has its last child in its header too.
	interiorHeader = 12
	pointerSize    = 2
	// mostCellHead is the most that the size and the key before a record take.
	mostCellHead = 3 + 8
)

// page is one that is being filled. Its cells grow down from its end, and the pointers to
// them up from its header.
type page struct {
	data []byte
	// header is where that starts, and pointers where the next pointer goes.
	header, pointers int
	// content is where the last cell starts.
	content int
	cells   int
}

// newPage starts a page of that kind in data, with its header at an offset.
func newPage(data []byte, kind byte, header int) page {
	p := page{data: data, header: header, pointers: header + leafHeader, content: pageSize}
	if kind == interiorPage {
		p.pointers = header + interiorHeader
	}
	clear(data[header:p.pointers])
	data[header] = kind
	return p
}

// room returns the size of the largest record that a leaf still takes.
func (p *page) room() int { return p.content - p.pointers - pointerSize - mostCellHead }

// addRow adds a cell to a leaf. Keys must rise.
func (p *page) addRow(key int64, record []byte) {
	var buffer [mostCellHead]byte
	head := appendVarint(appendVarint(buffer[:0], uint64(len(record))), uint64(key))
	p.content -= len(record)
	copy(p.data[p.content:], record)
	p.addCell(head)
}

// addChild adds a cell to an interior page, for the child that has the keys up to lastKey.
func (p *page) addChild(number uint32, lastKey int64) {
	p.addCell(appendVarint(binary.BigEndian.AppendUint32(nil, number), uint64(lastKey)))
}

// setLastChild names the child of an interior page that has all higher keys.
func (p *page) setLastChild(number uint32) {
	binary.BigEndian.PutUint32(p.data[p.header+leafHeader:], number)
}

// addCell puts start before the content, as the start of a new cell.
func (p *page) addCell(start []byte) {
	p.content -= len(start)
	copy(p.data[p.content:], start)
	binary.BigEndian.PutUint16(p.data[p.pointers:], uint16(p.content))
	p.pointers += pointerSize
	p.cells++
	binary.BigEndian.PutUint16(p.data[p.header+3:], uint16(p.cells))
	binary.BigEndian.PutUint16(p.data[p.header+5:], uint16(p.content))
}

// recorder makes records, and reuses its memory from one to the next.
type recorder struct {
	// inColumn has the value of each column of the row at hand, or nil.
	inColumn      []*value
	types, record []byte
}

// recordOf returns the record of a row of so many columns, or nil if that is too large for
// a page. A record is the size of its header, a type for each column, and then the values.
func (r *recorder) recordOf(values []value, columns int) []byte {
	if len(r.inColumn) != columns {
		r.inColumn = make([]*value, columns)
	}
	clear(r.inColumn)
	texts := 0
	for i := range values {
		r.inColumn[values[i].column] = &values[i]
		texts += len(values[i].text)
	}
	if texts > largestRecord {
		return nil
	}

	types := r.types[:0]
	for _, v := range r.inColumn {
		types = appendVarint(types, serialType(v))
	}
	r.types = types
	// The size counts itself, and takes one byte up to 127 and two beyond.
	headerSize := len(types) + 1
	if headerSize > 127 {
		headerSize++
	}
	record := append(appendVarint(r.record[:0], uint64(headerSize)), types...)
	for _, v := range r.inColumn {
		switch {
		case v == nil:
		case v.class == sqlite3.INTEGER || v.class == sqlite3.FLOAT:
			record = binary.BigEndian.AppendUint64(record, uint64(v.number))
		default:
			record = append(record, v.text...)
		}
	}
	r.record = record
	if len(record) > largestRecord {
		return nil
	}
	return record
}

// serialType returns the number by which a record tells the class and the size of a value.
func serialType(v *value) uint64 {
	const null, integer, float, emptyBlob, emptyText = 0, 6, 7, 12, 13
	switch {
	case v == nil:
		return null
	case v.class == sqlite3.INTEGER:
		return integer
	case v.class == sqlite3.FLOAT:
		return float
	case v.class == sqlite3.BLOB:
		return emptyBlob + 2*uint64(len(v.text))
	default:
		return emptyText + 2*uint64(len(v.text))
	}
}

// appendVarint appends a number below 2^56, seven bits at a time from the highest.
func appendVarint(dst []byte, n uint64) []byte {
	if n < 0x80 {
		return append(dst, byte(n))
	}
	for shift := (bits.Len64(n) - 1) / 7 * 7; shift > 0; shift -= 7 {
		dst = append(dst, byte(n>>shift)|0x80)
	}
	return append(dst, byte(n)&0x7f)
}
