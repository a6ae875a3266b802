package columnar

import (
	"encoding/binary"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// Slotted is values whose cells belong in one slot. They are not JSON, and no float
// among them is NaN or infinite.
type Slotted struct {
	Slot uint32
	Values
}

// Joiner makes the cells of some columns, a row at a time.
type Joiner struct {
	columns []Slotted
	// heads has the head of each column's cells, without the length.
	heads []uint32
	index Index
}

// Start makes j serve columns that have so many rows.
func (j *Joiner) Start(rows int, columns []Slotted) {
	j.columns = columns
	j.heads = j.heads[:0]
	for i := range columns {
		j.heads = append(j.heads, columns[i].Slot<<row.SlotShift|uint32(tagOf(columns[i].Type.Kind))<<row.TagShift)
	}
	j.index.Build(rows, len(columns), func(i int) []uint32 { return columns[i].Rows })
}

// AppendCells appends the cells of a row.
func (j *Joiner) AppendCells(dst []byte, number int) []byte {
	// Copying so many bytes costs less than a call that copies only those of a text.
	const short = 32
	for _, e := range j.index.Row(number) {
		c, head, at := &j.columns[e.Column], j.heads[e.Column], len(dst)
		word := c.Values.Values[e.Index]
		dst = slices.Grow(dst, row.Head+short)
		if c.Type.Kind != table.String {
			dst = c.AppendWord(dst[:at+row.Head], word)
			binary.LittleEndian.PutUint32(dst[at:], head|uint32(len(dst)-at-row.Head))
			continue
		}
		text := c.Text(int(e.Index))
		if len(text) > short || cap(text) < short {
			dst = row.AppendCell(dst, c.Slot, uint8(table.TagText), text)
			continue
		}
		cell := dst[at : at+row.Head+short]
		binary.LittleEndian.PutUint32(cell, head|uint32(len(text)))
		block := [short]byte(text[:short])
		*(*[short]byte)(cell[row.Head:]) = block
		dst = dst[:at+row.Head+len(text)]
	}
	return dst
}

// AppendRows appends rows, which are all that j was started for, each with its cells added.
func (j *Joiner) AppendRows(dst, rows []byte) []byte {
	for number, next := 0, 0; next < len(rows); number++ {
		_, end := row.Next(rows, next)
		start := len(dst)
		dst = j.AppendCells(append(dst, rows[next:end]...), number)
		row.End(dst, start)
		next = end
	}
	return slices.Grow(dst, row.Pad)
}
