//go:build !purego

package vector

import (
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// Constants for the assembly.
//
//nolint:unused // Read through go_asm.h.
const (
	head      = row.Head
	long      = row.Long
	slotShift = row.SlotShift
	// A cell holds a value, and not a null, if its head has any of these bits.
	valueTags = (7 &^ int(table.TagNull)) << row.TagShift
	// A cell that is taken in step with others has no more bits in its length than these.
	shortLength = row.Long >> 1
	// lookAhead is how far ahead data is prefetched. The place of each cell is known
	// only from the one before, so the processor cannot run ahead by itself.
	lookAhead = 2048
)

// scatterFast is scatter in assembly. It stops at a full buffer and at anything
// out of bounds, which the loop in Go then deals with.
//
//go:noescape
func scatterFast(data []byte, slots []int32, buffers []buffer, position *cursor)
