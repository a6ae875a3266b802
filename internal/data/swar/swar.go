// Package swar looks at eight bytes of text at once, held in one uint64. The
// technique is known as SIMD within a register.
//
// A word has the first of its bytes in its lowest bits. A test on a word returns
// marks: a word in which each byte that passed has its high bit set. This finds
// the first comma in eight bytes, or gives 8 if there is none:
//
//	swar.First(swar.Matches(swar.Load(text), ','))
//
// All functions here are small enough to be inlined.
package swar

import (
	"encoding/binary"
	"math/bits"
)

const (
	// Size is the number of bytes in a word.
	Size = 8
	// Ones has a 1 in each byte, so c*Ones repeats the byte c.
	Ones = 0x0101010101010101
	// Highs has the high bit of each byte.
	Highs = 0x80 * Ones
)

// Load returns the first eight bytes of text as a word.
func Load(text []byte) uint64 { return binary.LittleEndian.Uint64(text) }

// Matches marks each byte of word that equals c.
func Matches(word uint64, c byte) uint64 {
	// Only bytes that equal c become zero. Adding 0x7f to the low seven bits of
	// any other byte carries into its high bit, unless that is set already.
	word ^= uint64(c) * Ones
	return ^(word&^Highs + 0x7f*Ones | word) & Highs
}

// NonDigits marks the first byte of word that is no decimal digit. Bytes after
// that one may be marked wrongly.
func NonDigits(word uint64) uint64 {
	// Digits become 0 to 9, and the sum carries 10 or more into the high bit.
	word ^= '0' * Ones
	return (word + (0x80-10)*Ones | word) & Highs
}

// First returns the place of the first marked byte, or [Size] if there is none.
func First(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// Gather packs marks into eight bits, with that of the first byte lowest.
func Gather(marks uint64) uint64 {
	// The product holds a copy of each mark, shifted so that all meet in the top byte.
	return marks * 0x0002040810204081 >> 56
}

// LowBytes returns a mask for the first n bytes of a word.
func LowBytes(n int) uint64 {
	const bitsPerByte = 8
	return 1<<(bitsPerByte*uint(max(0, min(n, Size)))) - 1
}
