package engine

import (
	"encoding/binary"
	"strconv"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// idCells makes the cells of generated ids. An id mostly differs from the last in its slot
// by its final digit at most, so the other digits are printed once for ten of them.
type idCells [profile.SlotRootID + 1]struct {
	// start is a cell for an id with so many tens, up to its last digit. size is 0 until there is one.
	start [32]byte
	size  int
	tens  uint64
}

// append appends the cell of an id, which is positive.
func (c *idCells) append(dst []byte, slot uint32, id int64) []byte {
	last := &c[slot]
	tens, ones := uint64(id)/10, uint64(id)%10
	if last.size == 0 || tens != last.tens {
		digits := strconv.AppendInt(last.start[row.Head:row.Head], id, 10)
		head := slot<<row.SlotShift | uint32(table.TagNumber)<<row.TagShift | uint32(len(digits))
		binary.LittleEndian.PutUint32(last.start[:], head)
		last.size = row.Head + len(digits) - 1
		last.tens = tens
	}
	// Copying a whole block is faster than copying the right number of bytes.
	end := len(dst) + last.size
	dst = append(dst, last.start[:]...)[:end]
	return append(dst, '0'+byte(ones))
}
