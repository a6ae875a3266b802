package filemerge

import (
	"iter"
	"math/bits"
)

// pageBits is how many neighbouring numbers share a page of a bitSet.
const pageBits = 1 << 12

// bitSet is a set of numbers that takes about a bit for each where they lie close
// together, as ids and the positions of rows do. The zero value is empty.
type bitSet struct {
	pages map[uint64]*[pageBits / 64]uint64
}

func (s *bitSet) isEmpty() bool { return len(s.pages) == 0 }

func (s *bitSet) add(n int64) {
	number, bit := uint64(n)/pageBits, uint64(n)%pageBits
	page := s.pages[number]
	if page == nil {
		if s.pages == nil {
			s.pages = map[uint64]*[pageBits / 64]uint64{}
		}
		page = new([pageBits / 64]uint64)
		s.pages[number] = page
	}
	page[bit/64] |= 1 << (bit % 64)
}

func (s *bitSet) has(n int64) bool {
	page, bit := s.pages[uint64(n)/pageBits], uint64(n)%pageBits
	return page != nil && page[bit/64]&(1<<(bit%64)) != 0
}

// all yields the numbers in no certain order.
func (s *bitSet) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for number, page := range s.pages {
			for i, word := range page {
				for ; word != 0; word &= word - 1 {
					if !yield(int64(number*pageBits) + int64(i*64+bits.TrailingZeros64(word))) {
						return
					}
				}
			}
		}
	}
}
