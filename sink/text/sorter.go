package text

import (
	"encoding/binary"
	"math/bits"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/plumbing/cacheline"
	"github.com/unnest/unnest/table"
)

// sorter puts the cells of a row in column order. It compares nothing: it files
// each cell under its column and then lists the columns that got one. A column
// that the row lacks costs at most a look at one byte, so sparse rows are cheap.
type sorter struct {
	// tags holds the tag of each column's cell, and is all zero between rows. Its
	// length is rounded up so that the assembly can read it in whole vectors.
	tags []byte
	// spans holds the place of the text of each column's cell.
	spans []span
	// filled is the memory for the list that load returns.
	filled []int32
}

// span is the place of a cell's text in its batch. It is an alias because the
// generated declaration of the assembly spells the struct out.
type span = struct{ start, end int }

func newSorter(columns int) sorter {
	const vectorSize = 32
	vectors := (columns + vectorSize - 1) / vectorSize
	return sorter{
		tags:   cacheline.Own[byte](vectors * vectorSize),
		spans:  cacheline.Own[span](columns),
		filled: cacheline.Own[int32](columns),
	}
}

// load reads the row at b.Data()[at]. It returns the columns that have a cell, in
// order, and the start of the next row. The caller must take each of those cells
// before it loads another row.
func (s *sorter) load(b *row.Batch, at int) (columns []int32, next int) {
	tags, spans, filled := s.tags, s.spans, s.filled
	count := 0
	highest := int32(-1)
	inOrder := true
	at, next = b.Row(at)
	for at < next {
		column, tag, start, end := b.Cell(at)
		at = end
		// A column may have nulls beside its value, whose tag is higher.
		if column < 0 || tag <= tags[column] {
			continue
		}
		if column > highest {
			highest = column
			filled[count] = column
			count++
		} else {
			inOrder = false
		}
		tags[column] = tag
		spans[column] = span{start, end}
	}
	if !inOrder {
		count = listNonZero(filled, tags, int(highest))
	}
	return filled[:count], next
}

// listNonZero puts the index of each tag that is not zero, up to the highest, in
// dst, and returns how many there are. It looks at eight tags at a time.
func listNonZero(dst []int32, tags []byte, highest int) (count int) {
	const lowBits, topBits = 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	for first := 0; first <= highest; first += 8 {
		// Tags are small, so adding 0x7f sets the top bit of exactly those bytes
		// that are not zero.
		nonZero := (binary.LittleEndian.Uint64(tags[first:]) + lowBits) & topBits
		for nonZero != 0 {
			dst[count] = int32(first + bits.TrailingZeros64(nonZero)/8)
			count++
			nonZero &= nonZero - 1 // Clear the lowest bit that is set.
		}
	}
	return count
}

// take returns a column's cell in the loaded row, and forgets it.
func (s *sorter) take(b *row.Batch, column int32) (table.Tag, []byte) {
	tag := table.Tag(s.tags[column])
	s.tags[column] = 0
	text := s.spans[column]
	return tag, b.Data()[text.start:text.end]
}
