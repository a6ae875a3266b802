package draft

import (
	"encoding/binary"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
)

// Restorer turns some columns of a draft back into rows. It serves one goroutine.
type Restorer struct {
	// Vectors has the values of each wanted column in one batch. The caller reads them.
	Vectors []vector.Vector

	// cells holds the cells a column after the other, and ends where each of them ends.
	cells []byte
	ends  []uint32
	// places first has the size of each row, and then where its next cell goes.
	places []uint32
}

// Rows returns so many rows in the room of dst. wanted has the index in columns of each
// vector, and noted is what a [Loader] has appended for the batch. Each row starts
// with its share of prefixes, which all have the same size.
func (r *Restorer) Rows(dst []byte, rows int, columns []Column, wanted []int, noted, prefixes []byte) []byte {
	prefixSize := len(prefixes) / rows
	r.places = slices.Grow(r.places[:0], rows)[:rows]
	clear(r.places)
	r.makeCells(columns, wanted, readSpellings(noted))

	size := len(r.cells) + len(prefixes) + rows*row.Head
	dst = slices.Grow(dst[:0], size+row.Pad)[:size]
	at := 0
	for i, cellsSize := range r.places {
		binary.LittleEndian.PutUint32(dst[at:], uint32(prefixSize)+cellsSize)
		at += row.Head
		at += copy(dst[at:], prefixes[i*prefixSize:][:prefixSize])
		r.places[i] = uint32(at)
		at += int(cellsSize)
	}

	var start uint32
	ends := r.ends
	for _, v := range r.Vectors {
		for i, inRow := range v.Rows {
			r.places[inRow] += uint32(copy(dst[r.places[inRow]:], r.cells[start:ends[i]]))
			start = ends[i]
		}
		ends = ends[len(v.Rows):]
	}
	return dst
}

// makeCells makes the cells of all vectors, and adds their sizes to those of their rows.
func (r *Restorer) makeCells(columns []Column, wanted []int, noted map[int]spellings) {
	r.cells = r.cells[:0]
	r.ends = r.ends[:0]
	buffer := make([]byte, 0, 128)
	for k, column := range wanted {
		v, spellings := &r.Vectors[k], noted[column]
		for i, inRow := range v.Rows {
			cell, slot := spellings.cell(buffer, columns[column], v, i)
			before := len(r.cells)
			r.cells = row.AppendCell(r.cells, uint32(slot), uint8(cell.Tag), cell.Text)
			r.ends = append(r.ends, uint32(len(r.cells)))
			r.places[inRow] += uint32(len(r.cells) - before)
		}
	}
}
