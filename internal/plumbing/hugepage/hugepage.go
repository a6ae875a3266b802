// Package hugepage makes large buffers that are cheap to touch for the first time.
package hugepage

import "runtime/debug"

// Bytes returns size zero bytes. Faulting in fresh memory a small page at a time
// costs more than copying into it, so it asks the system for huge pages.
func Bytes(size int) []byte {
	const hugePage = 2 << 20
	b := make([]byte, size)
	if size >= hugePage {
		advise(b)
	}
	return b
}

// Grow moves *b to a buffer of that capacity. It gives a large one that it leaves back to
// the system, since the outgrown buffers add up to several times the last.
func Grow(b *[]byte, capacity int) {
	const worthReturning = 32 << 20
	*b = append(Bytes(capacity)[:0], *b...)
	if capacity > worthReturning {
		debug.FreeOSMemory()
	}
}
