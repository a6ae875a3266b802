package arrow

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/source/internal/value"
)

// splits reports whether each of the fields can be a column of its own.
func splits(fields []arrow.Field) bool {
	return len(fields) > 0 && value.Distinct(fields, func(f arrow.Field) string { return f.Name })
}

// Columns implements [columnar.Block]. Whatever is wrong with a batch gives no
// columns, and is left for Render to say.
func (b *block) Columns() (rows int, columns []columnar.Column) {
	defer func() {
		if recover() != nil {
			columns = nil
		}
	}()
	rows = b.to - b.from
	fields := b.batch.Schema().Fields()
	if !splits(fields) {
		return rows, nil
	}
	c := columnList{block: b}
	all := c.room.AllRows(rows)
	for i, field := range fields {
		first := len(c.columns)
		valid := validRows(b.batch.Column(i), b.from, all, &c.room)
		c.add(field, b.batch.Column(i), nil, valid)
		c.columns[first].MemberRows = valid
	}
	return rows, c.columns
}

// columnList collects the columns of a block.
type columnList struct {
	block   *block
	columns []columnar.Column
	// room holds the numbers of their rows.
	room columnar.Room
}

// add adds the column of a field, or those of a struct's members. rows lists those of
// the block in which neither it nor anything on the way to it is null.
func (c *columnList) add(field arrow.Field, a arrow.Array, path []string, rows []uint32) {
	// The path is clipped so that the members of a struct do not share it.
	path = append(slices.Clip(path), field.Name)
	parent, isStruct := a.(*array.Struct)
	if isStruct && splits(membersOf(parent)) {
		first := len(c.columns)
		for i, member := range membersOf(parent) {
			c.add(member, parent.Field(i), path, validRows(parent.Field(i), c.block.from, rows, &c.room))
		}
		c.columns[first].Objects = append(c.columns[first].Objects, func() int { return len(rows) })
		return
	}
	load := func(room *columnar.Room) (columnar.Values, error) { return c.block.load(field, a, rows, room) }
	c.columns = append(c.columns, columnar.Column{Path: path, Load: load})
}

// validRows returns those of some rows, counted from first, in which a is not null.
func validRows(a arrow.Array, first int, rows []uint32, room *columnar.Room) []uint32 {
	switch {
	case len(rows) == 0 || a.DataType().ID() == arrow.NULL:
		return nil
	case !hasNulls(a) || a.NullN() == 0:
		return rows
	}
	bitmap, offset := a.NullBitmapBytes(), a.Data().Offset()+first
	span := int(rows[len(rows)-1]) + 1
	valid := room.Rows(min(len(rows), bitutil.CountSetBits(bitmap, offset, span)))[:0]
	if len(rows) < span {
		for _, row := range rows {
			if bitutil.BitIsSet(bitmap, offset+int(row)) {
				valid = append(valid, row)
			}
		}
		return valid
	}
	// No row is left out yet, so the nulls can be passed over a word at a time.
	for row := 0; len(valid) < cap(valid); {
		at := offset + row
		var word [8]byte
		copy(word[:], bitmap[at/8:])
		for set := binary.LittleEndian.Uint64(word[:]) >> (at % 8); set != 0 && len(valid) < cap(valid); set &= set - 1 {
			valid = append(valid, uint32(row+bits.TrailingZeros64(set)))
		}
		row += 64 - at%8
	}
	return valid
}

// load renders the values that a has in some rows, unless they can be had as they are.
func (b *block) load(field arrow.Field, a arrow.Array, rows []uint32, room *columnar.Room) (v columnar.Values, err error) {
	defer value.Recover(&err, b.reader.name, formatName)
	if len(rows) == 0 {
		return v, nil
	}
	v.Rows, v.Values = rows, room.Words(len(rows))
	for i, row := range rows {
		v.Values[i] = uint64(b.from) + uint64(row)
	}
	if extensionOf(field).Name != "" || !gather(a, &v, room) {
		render, err := renderValid(field, a)
		if err != nil {
			return v, fmt.Errorf("%s: %w", b.reader.name, err)
		}
		v = room.Render(rows, func(dst []byte, row int) []byte { return render(dst, b.from+row) })
	}
	b.size += v.Weight() + len(rows)*len(field.Name)
	return v, nil
}
