package parquet

import (
	"slices"

	"github.com/unnest/unnest/source/internal/value"
)

// strip is the part of a column that lies in one block.
type strip struct {
	*leaf
	// rows lists those of the block in which the column reaches its floor. The others have no levels.
	rows []uint32
	// There is a definition level for each value or null, and a repetition level
	// too where the column has them.
	defs, reps []uint8
	// indexes has the place in a shared dictionary of the first values, or -1
	// for one that is the next in plain, as are all later ones.
	indexes    []int32
	dictionary *dictionary
	plain      []byte
	// values counts those that are not null.
	values int

	// Rendering has come to rows[row], to defs[level], to the value with this index, and
	// to this rest of plain.
	row, level, index int
	rest              []byte
}

// empty takes all out of s, and keeps its buffers for another block.
func (s *strip) empty() {
	*s = strip{rows: reuse(s.rows), defs: reuse(s.defs), reps: reuse(s.reps), indexes: reuse(s.indexes), plain: reuse(s.plain)}
}

// reuse empties a buffer, or drops one that was mostly unused or held a large record. In
// some files the values move from column to column, and each would keep room for all rows.
func reuse[T any](buffer []T) []T {
	const slack, large = 64, 4 * value.RenderedSize
	if cap(buffer) > min(8*len(buffer)+slack, large) {
		return nil
	}
	return buffer[:0]
}

// addRows notes that the column has levels in n rows, from first on.
func (s *strip) addRows(first, n int) {
	start := len(s.rows)
	s.rows = slices.Grow(s.rows, n)[:start+n]
	added := s.rows[start:]
	for i := range added {
		added[i] = uint32(first + i)
	}
}

// addRowsAboveFloor notes the rows that the levels from start on begin, of which the first has
// that number. It takes out the levels that are below the floor, and their rows with them.
func (s *strip) addRowsAboveFloor(first, start int) {
	hasLists := s.maxRepetition > 0
	kept, next := start, uint32(first)
	for i := start; i < len(s.defs); i++ {
		isKept := s.defs[i] >= s.floor
		if !hasLists || s.reps[i] == 0 {
			if isKept {
				s.rows = append(s.rows, next)
			}
			next++
		}
		s.defs[kept] = s.defs[i]
		if hasLists {
			s.reps[kept] = s.reps[i]
		}
		if isKept {
			kept++
		}
	}
	s.defs = s.defs[:kept]
	if hasLists {
		s.reps = s.reps[:kept]
	}
}

// rewind goes back to the first row.
func (s *strip) rewind() { s.row, s.level, s.index, s.rest = 0, 0, 0, s.plain }

// appendValue appends the next value, which is not null.
func (s *strip) appendValue(dst []byte) []byte {
	switch {
	case s.text:
		return s.render(dst, s.nextText())
	case s.inDictionary():
		return value.Append(dst, s.nextEntry()) // The dictionary has rendered it.
	default:
		return s.render(dst, s.nextPlain())
	}
}

// nextText returns the next string.
func (s *strip) nextText() []byte {
	if s.inDictionary() {
		return s.nextEntry()[lengthSize:]
	}
	return s.nextPlain()
}

// inDictionary reports whether the next value is an entry of the shared dictionary.
func (s *strip) inDictionary() bool { return s.index < len(s.indexes) && s.indexes[s.index] >= 0 }

func (s *strip) nextEntry() []byte {
	entry := s.dictionary.entry(s.indexes[s.index])
	s.level++
	s.index++
	return entry
}

func (s *strip) nextPlain() (raw []byte) {
	s.level++
	s.index++
	raw, s.rest = s.cut(s.rest)
	return raw
}
