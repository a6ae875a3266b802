package inspect

import (
	"encoding/binary"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/swar"
)

// spelling is a key as it was once written, with its quotes and colon. Comparing it word by
// word takes a fraction of the time of scanning the key and looking it up.
type spelling struct {
	// words has the whole words, and last the bytes after them, which mask picks.
	words      []uint64
	last, mask uint64
	size       int
}

func spellingOf(key []byte) spelling {
	s := spelling{size: len(key)}
	for len(key) > swar.Size {
		s.words = append(s.words, binary.LittleEndian.Uint64(key))
		key = key[swar.Size:]
	}
	for i, c := range key {
		s.last |= uint64(c) << (8 * i)
		s.mask |= 0xff << (8 * i)
	}
	return s
}

// standsAt reports whether the text has the spelling at p. It reads no further than
// the word with the text's terminator, which no key has.
func (s *spelling) standsAt(text scan.Text, p int) bool {
	for _, word := range s.words {
		if text.Word(p) != word {
			return false
		}
		p += swar.Size
	}
	return text.Word(p)&s.mask == s.last && s.size > 0
}
