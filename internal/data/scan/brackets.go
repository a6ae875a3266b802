package scan

import (
	"math/bits"
	"unsafe"

	"github.com/unnest/unnest/internal/data/swar"
)

// This file finds where objects and lists end without parsing them. It turns
// each 64 bytes into bit masks, works out from the quotes which bytes lie inside
// strings, and counts the brackets that remain.

// blockSize is the number of bytes that one block describes.
const blockSize = 64

// block has a mask for each kind of byte, with the first byte in the lowest bit.
// Square and curly brackets count alike. The assembly relies on this order.
type block struct{ quotes, backslashes, opens, closes uint64 }

// classifyPortable fills n blocks from dst on, for the bytes at src.
func classifyPortable(dst *block, src unsafe.Pointer, n int) {
	blocks := unsafe.Slice(dst, n)
	for i := range blocks {
		var b block
		for at := 0; at < blockSize; at += swar.Size {
			word := Text{src}.Word(i*blockSize + at)
			curly := word | caseBit*swar.Ones
			b.quotes |= swar.Gather(swar.Matches(word, '"')) << at
			b.backslashes |= swar.Gather(swar.Matches(word, '\\')) << at
			b.opens |= swar.Gather(swar.Matches(curly, '{')) << at
			b.closes |= swar.Gather(swar.Matches(curly, '}')) << at
		}
		blocks[i] = b
	}
}

// Brackets follows the nesting from p, which is outside any string, up to end.
// It does not check the grammar.
//
// It stops early at a bracket that closes what was open at p, and returns its
// position as exit. last is the end of the last whole object or list before
// that. Either is -1 if there is none.
func (t Text) Brackets(p, end int) (last, exit int) {
	var blocks [8]block // Clearing more would take as long as a short list does.
	// These three are carried from one block to the next.
	var (
		inString     uint64 // all ones if the block starts inside a string
		firstEscaped uint64 // 1 if its first byte is escaped
		depth        int
	)
	last = -1
	// Short lists are common, so the batches start small and then double.
	for size := 2; p < end; size = min(2*size, len(blocks)) {
		batch := blocks[:min(size, (end-p+blockSize-1)/blockSize)]
		classify(&batch[0], unsafe.Add(t.base, p), len(batch))
		for i := range batch {
			b := &batch[i]
			quotes := b.quotes
			if b.backslashes|firstEscaped != 0 {
				var escaped uint64
				escaped, firstEscaped = escapedBytes(b.backslashes, firstEscaped)
				quotes &^= escaped
			}
			ignored := prefixXOR(quotes) ^ inString
			inString = uint64(int64(ignored) >> 63) // This spreads the last bit.
			if end-p < blockSize {
				ignored |= ^uint64(0) << (end - p)
			}

			// The block's openers are added to depth only afterwards. They need
			// counting sooner only where depth would be used up without them.
			opens := b.opens &^ ignored
			for closes := b.closes &^ ignored; closes != 0; closes &= closes - 1 {
				depth--
				if depth > 0 {
					continue
				}
				at := p + bits.TrailingZeros64(closes)
				upToCloser := closes ^ (closes - 1)
				level := depth + bits.OnesCount64(opens&upToCloser)
				if level < 0 {
					return last, at
				}
				if level == 0 {
					last = at + 1
				}
			}
			depth += bits.OnesCount64(opens)
			p += blockSize
		}
	}
	return last, -1
}

// escapedBytes returns the mask of the bytes that follow an odd number of
// backslashes. first is 1 if the block's first byte does, and next says the same
// of the next block.
func escapedBytes(backslashes, first uint64) (escaped, next uint64) {
	const oddBits = 0xaaaaaaaaaaaaaaaa
	starts := backslashes &^ first
	// The subtraction borrows through each row of backslashes, and so leaves at
	// its end whether its length is odd.
	parity := ((starts<<1 | oddBits) - starts) ^ oddBits
	return parity ^ (backslashes | first), (parity & backslashes) >> 63
}

// prefixXOR sets each bit that has an odd number of set bits at or below it.
// Given the quotes, that is every byte from an opening quote up to its closing one.
func prefixXOR(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}
