// Package cacheline makes small slices that one core can write to at full speed.
//
// Go lays small objects of one size side by side. Where two cores each write to their own,
// they then pass one cache line back and forth, which can double the time of a tight loop.
package cacheline

import "unsafe"

// size is that of two lines, since processors fetch them in pairs.
const size = 128

// Own returns a slice of so many zeros that shares no cache line with another object.
func Own[T any](length int) []T {
	var item T
	margin := size/max(1, int(unsafe.Sizeof(item))) + 1
	return make([]T, margin+length+margin)[margin:][:length:length]
}
