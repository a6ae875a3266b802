package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/vector"
)

// dictionary gives each distinct value an index. Indexes follow the order in which
// values were first seen, so the random seeds of the hashes do not show in the file.
//
// Both implementations look up a block of values in two passes. The first, guess,
// tries one slot for each value and lists the values for which that was wrong. It
// never branches on what it loads, so that the processor can wait for many cache
// misses at once. The second pass finds or adds the few that were missed.
type dictionary interface {
	// index sets out[i] to the index of each value, and adds those that are new.
	// It stops at the first value that would take the dictionary past limit bytes,
	// and returns how many values it indexed.
	index(out []int32, v vector.Vector, limit int) int
	// size returns the number of entries, and the bytes that appendTo appends.
	size() (entries, bytes int)
	// appendTo appends the entries in the form of the values of a [column].
	appendTo(dst []byte) []byte
	// memory returns the bytes that are allocated.
	memory() int
	// reset removes all entries and keeps the memory.
	reset()
}

// newDictionary returns an empty dictionary for one of so many columns.
func newDictionary(physical format.Type, columns int) dictionary {
	if holdsText(physical) {
		return newTextDictionary(sizingFor(columns))
	}
	return newWordDictionary(physical == format.Double, sizingFor(columns))
}

// blockSize is the number of values that are looked up together.
const blockSize = 256

// missList holds positions in a block, each of which fits a byte.
type missList [blockSize]uint8

// oneIfNonZero returns 0 for 0, and 1 otherwise, without a branch. Of any other
// number and its negative, at least one has the top bit set.
func oneIfNonZero(v uint64) int { return int((v | -v) >> 63) }

// oneIfNegative returns the sign bit of v.
func oneIfNegative(v int32) int { return int(uint32(v) >> 31) }

// slots is a hash table with linear probing. Its size is a power of two, and zero
// marks an empty slot. What a slot holds is up to the dictionary.
type slots []uint32

// insert puts content in the first empty slot from that of hash on.
func (s slots) insert(hash uint64, content uint32) {
	mask := uint64(len(s) - 1)
	for s[hash&mask] != 0 {
		hash++
	}
	s[hash&mask] = content
}

func (s slots) memory() int { return 4 * len(s) }

// sizing decides how large hash tables are. A small table is kept almost empty,
// because each collision costs a mispredicted branch. For a large one, the cache
// and memory count for more.
type sizing struct {
	// small is the most slots that a small table has.
	small int
}

// sizingFor returns the sizing that suits the dictionaries of so many columns.
func sizingFor(columns int) sizing {
	const slotsForOne, slotsForAll = 1 << 14, 1 << 20
	return sizing{small: min(slotsForOne, slotsForAll/columns)}
}

// capacity returns the entries that a table of the given size may hold.
func (s sizing) capacity(size int) int {
	if size <= s.small {
		return size / 8
	}
	return size / 2
}

// newSlots returns an empty table with capacity for more than so many entries.
func (s sizing) newSlots(entries int) slots {
	size := 64
	for s.capacity(size) <= entries {
		size *= 2
		if size < s.small {
			size *= 2 // Small tables grow fourfold, to be rebuilt less often.
		}
	}
	return emptySlots(size)
}

// emptySlots writes its zeros itself. A page that is fresh from the system faults twice
// if it is read before it is written, and the second fault interrupts all other cores.
func emptySlots(size int) slots {
	s := make(slots, size)
	clear(s)
	return s
}
