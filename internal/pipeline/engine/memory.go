package engine

import (
	"github.com/unnest/unnest/internal/plumbing/budget"
)

// This file divides the memory of a run. What these shares leave is for the program's own
// code, and for garbage.
const (
	// rowsShare is for the rows that wait to be written.
	rowsShare = 4
	// writersShare is for the drafts together, and later for the writer of one table.
	writersShare = 3
	// goroutinesShare is for the buffers of the workers, and later for those of the encoders.
	goroutinesShare = 4
	// largeRecordsShare is for large records beside the largest, which comes on top of the
	// memory. Rows and drafts count against it.
	largeRecordsShare = 2
)

// share returns one of those shares in bytes. The program's code takes more than its part
// of a memory that is smaller than the usual one, and the shares make up for that.
func (o *Options) share(divisor int64) int64 {
	const code = usualMemory / 8
	left := (o.Memory - code) / 7 * 8
	return max(min(left, o.Memory), o.Memory/2) / divisor
}

const usualMemory = 256 << 20

// fewestGoroutines may work whatever the memory is, so that reading and computing overlap.
const fewestGoroutines = 2

// DefaultMemory returns the memory of a run that is given none. In a small container it
// leaves room for a large record, and for the system's buffers.
func DefaultMemory() int64 { return min(usualMemory, budget.Container()/2) }

// DefaultMaxRecordSize returns the limit on a record for a run that is given none. A small
// container would end the process at a larger one, without a word.
func DefaultMaxRecordSize() int64 { return min(256<<20, budget.Container()/3) }

// goroutineMemory estimates what a goroutine holds that has parsed or encoded so many
// bytes at once, with so many paths or columns.
func goroutineMemory(bytes, paths int) int64 {
	const (
		fixed = 3 << 19
		// The bytes are there as text, as rows, as vectors and as output.
		copies  = 4
		perPath = 2 << 10
	)
	return fixed + copies*int64(bytes) + perPath*int64(paths)
}

// largeRecordMemory is what it takes to read or to write a large record.
func largeRecordMemory(size int) int64 { return 2 * int64(size) }

// roomForLargeRecords returns the memory that large records may take beside the largest.
func (k *kept) roomForLargeRecords(o *Options) int64 {
	room := o.share(largeRecordsShare) - k.store.InMemory()
	k.mu.Lock()
	defer k.mu.Unlock()
	if all, ok := k.follower.(*drafts); ok && len(all.started) > 0 {
		room -= o.share(writersShare)
	}
	return room
}
