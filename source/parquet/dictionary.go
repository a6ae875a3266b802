package parquet

import (
	"slices"
	"unicode/utf8"

	"github.com/unnest/unnest/source/internal/value"
)

// dictionary holds the values that the pages of a chunk refer to. Blocks share
// it, so it never changes.
type dictionary struct {
	// Entry i is entries[ends[i]:ends[i+1]].
	entries []byte
	ends    []uint32
	// shared says that blocks refer to the entries and do not copy them. Those
	// are then JSON text, unless they are strings; all others are PLAIN values.
	shared bool
	// isValid says that the entries are strings of valid UTF-8.
	isValid bool
	// longest is the most bytes of an entry.
	longest int
}

// smallDictionary is the most bytes of a dictionary that is worth a second copy.
const smallDictionary = 128 << 10

// newDictionary takes count PLAIN values, for a chunk that has uses values. If
// those repeat the entries enough, it renders each entry once for all of them.
func newDictionary(l *leaf, plain []byte, count int, uses int64) (*dictionary, error) {
	whole, _ := l.whole(plain, count)
	if count < 0 || whole < count {
		return nil, errShortPage
	}
	isText := l.text && !l.raw
	rendered := !l.raw && !l.text && !l.givesWords() && len(plain) <= smallDictionary && int64(count) <= uses/2
	d := &dictionary{entries: plain, ends: make([]uint32, 1, count+1), shared: rendered || isText, isValid: isText}
	if rendered {
		d.entries = make([]byte, 0, 2*len(plain))
	}
	rest := plain
	for range count {
		var raw []byte
		raw, rest = l.cut(rest)
		end := len(plain) - len(rest)
		if rendered {
			d.entries = l.render(d.entries, raw)
			end = len(d.entries)
		}
		d.isValid = d.isValid && utf8.Valid(raw)
		d.longest = max(d.longest, end-int(d.ends[len(d.ends)-1]))
		d.ends = append(d.ends, uint32(end))
	}
	if d.shared && len(d.entries) < smallDictionary {
		// With room after them, the last entries can take the shortcut of [value.Append] too.
		d.entries = slices.Grow(d.entries, value.Short)
	}
	return d, nil
}

func (d *dictionary) count() int { return len(d.ends) - 1 }

func (d *dictionary) entry(i int32) []byte { return d.entries[d.ends[i]:d.ends[i+1]] }

// size returns the bytes of some entries, or about that where all are short.
func (d *dictionary) size(indexes []int32) int {
	const short = 64
	if d.longest <= short {
		return len(indexes) * len(d.entries) / max(1, d.count())
	}
	size := 0
	for _, i := range indexes {
		size += len(d.entry(i))
	}
	return size
}

// has reports whether all indexes are those of entries.
func (d *dictionary) has(indexes []int32) bool {
	count := uint32(d.count())
	for _, i := range indexes {
		if uint32(i) >= count {
			return false
		}
	}
	return true
}

// appendEntries appends some entries, which each have that width unless it is 0.
func (d *dictionary) appendEntries(dst []byte, indexes []int32, width int) []byte {
	switch width {
	case 4:
		for _, i := range indexes {
			dst = littleEndian.AppendUint32(dst, littleEndian.Uint32(d.entries[4*int(i):]))
		}
	case 8:
		for _, i := range indexes {
			dst = littleEndian.AppendUint64(dst, littleEndian.Uint64(d.entries[8*int(i):]))
		}
	default:
		for _, i := range indexes {
			dst = value.Append(dst, d.entry(i))
		}
	}
	return dst
}
