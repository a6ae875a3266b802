package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
)

// Integers that have no dictionary are ids, times and counters. Each mostly shares its
// high bytes with the one before, and that is all that Snappy finds in them. Saying so
// without a search gives the same size several times as fast.

// These are the kinds of element in a Snappy block, which the low bits of its first byte tell.
const (
	literalElement   = 0
	shortCopyElement = 1
	longCopyElement  = 2
	// A copy is at least and, in its long form, at most so many bytes.
	shortestCopy, longestCopy = 4, 64
)

// appendSnappyWords appends Snappy elements for 64-bit integers, which are aligned. It
// reports false, and appends nothing of use, if they share too little for that.
func appendSnappyWords(dst, data []byte) (_ []byte, ok bool) {
	words := unsafecast.Slice[uint64](data)
	if len(words) == 0 {
		return dst, true
	}
	at := len(dst)
	// No word takes more than a tag beside its bytes, and stores run over.
	dst = slices.Grow(dst, len(words)*(1+wordSize)+wordSize)
	dst = dst[:cap(dst)]
	before := ^words[0]
	unshared := 0
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == before {
			repeats := 1
			for repeats < longestCopy/wordSize && i+1 < len(words) && words[i+1] == word {
				repeats++
				i++
			}
			binary.LittleEndian.PutUint32(dst[at:], uint32(repeats*wordSize-1)<<2|longCopyElement|wordSize<<8)
			at += 3
			continue
		}
		shared := bits.LeadingZeros64(word^before) / 8
		before = word
		if shared < shortestCopy {
			unshared++
			dst[at] = (wordSize-1)<<2 | literalElement
			binary.LittleEndian.PutUint64(dst[at+1:], word)
			at += 1 + wordSize
			continue
		}
		own := wordSize - shared
		dst[at] = byte(own-1)<<2 | literalElement
		binary.LittleEndian.PutUint32(dst[at+1:], uint32(word))
		binary.LittleEndian.PutUint16(dst[at+1+own:], uint16(shared-shortestCopy)<<2|shortCopyElement|wordSize<<8)
		at += 1 + own + 2
	}
	return dst[:at], unshared <= 1+len(words)/8
}
