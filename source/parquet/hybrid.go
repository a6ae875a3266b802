package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

var errShortPage = errors.New("a page holds fewer values than it says")

// hybrid decodes the RLE and bit-packed runs of levels and dictionary indexes.
// Unlike parquet-go's decoder it gives as many values as are asked for, so that
// a few bytes of a page never stand for gigabytes in memory.
type hybrid struct {
	// src holds the runs after the current one.
	src []byte
	// width is the bits of a value.
	width uint

	// The current run has left more values. They all equal repeated, or they are
	// packed and the next starts at this bit.
	left     int
	isPacked bool
	repeated uint32
	packed   []byte
	bit      uint
}

// appendHybrid appends the next n values of h.
func appendHybrid[T uint8 | int32](dst []T, h *hybrid, n int) ([]T, error) {
	for n > 0 {
		if !h.hasMore() {
			return dst, errShortPage
		}
		count := min(n, h.left)
		dst = slices.Grow(dst, count)[:len(dst)+count]
		out := dst[len(dst)-count:]
		if h.isPacked {
			unpack(out, h.packed, h.bit, h.width)
			h.bit += uint(count) * h.width
		} else {
			fill(out, T(h.repeated))
		}
		n -= count
		h.left -= count
	}
	return dst, nil
}

// hasMore reports whether the current run has values left, after moving to the next if need be.
func (h *hybrid) hasMore() bool {
	for h.left == 0 {
		if !h.nextRun() {
			return false
		}
	}
	return true
}

// skip passes over the next n values.
func (h *hybrid) skip(n int) error {
	for n > 0 {
		if !h.hasMore() {
			return errShortPage
		}
		count := min(n, h.left)
		h.bit += uint(count) * h.width
		h.left -= count
		n -= count
	}
	return nil
}

// gap returns how many values the current run has left, if they are below floor and so
// many that it pays to skip them. Otherwise it returns 0.
func (h *hybrid) gap(floor uint8) int {
	const shortest = 32
	if !h.hasMore() || h.isPacked || h.repeated >= uint32(floor) || h.left < shortest {
		return 0
	}
	return h.left
}

// beforeGap returns how many of the next n values come before a gap.
func (h *hybrid) beforeGap(n int, floor uint8) int {
	ahead := *h
	for count := 0; count < n && ahead.hasMore(); ahead.left = 0 {
		if ahead.gap(floor) > 0 {
			return count
		}
		count += ahead.left
	}
	return n
}

// fill sets all of out to v. After the first few, it doubles what it has by
// copying, which is faster than a loop.
func fill[T any](out []T, v T) {
	const few = 16
	for i := range min(len(out), few) {
		out[i] = v
	}
	for done := few; done < len(out); done *= 2 {
		copy(out[done:], out[:done])
	}
}

// unpack fills out with the values of width bits that start at a bit of packed.
// It loads a whole word for each, which always holds all of a value's 32 bits.
func unpack[T uint8 | int32](out []T, packed []byte, bit, width uint) {
	mask := uint64(1)<<width - 1
	i := 0
	for ; i < len(out) && bit/8+8 <= uint(len(packed)); i++ {
		out[i] = T(littleEndian.Uint64(packed[bit/8:bit/8+8]) >> (bit % 8) & mask)
		bit += width
	}
	for ; i < len(out); i++ {
		var padded [8]byte
		copy(padded[:], packed[bit/8:])
		out[i] = T(littleEndian.Uint64(padded[:]) >> (bit % 8) & mask)
		bit += width
	}
}

// nextRun starts the next run, and reports whether there is a sound one.
func (h *hybrid) nextRun() bool {
	header, headerSize := binary.Uvarint(h.src)
	if headerSize <= 0 || header > math.MaxUint32 || h.width > 32 {
		return false
	}
	h.src = h.src[headerSize:]
	// The lowest bit of the header tells the kind of run, and the others its length.
	length := int(header >> 1)
	h.isPacked = header&1 == 1
	if h.isPacked {
		h.startPacked(length)
		return true
	}
	size := int(h.width+7) / 8
	if size > len(h.src) {
		return false
	}
	var padded [4]byte
	copy(padded[:], h.src[:size])
	h.left, h.repeated = length, littleEndian.Uint32(padded[:])
	h.src = h.src[size:]
	return true
}

// startPacked starts a run of groups, which have eight values each.
func (h *hybrid) startPacked(groups int) {
	// Some writers leave out the padding of the last run, so its bytes are counted.
	size := min(groups*int(h.width), len(h.src))
	h.left = 8 * groups
	if h.width > 0 {
		h.left = 8 * size / int(h.width)
	}
	h.packed, h.bit = h.src, 0
	h.src = h.src[size:]
}
