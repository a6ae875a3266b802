// Package mergekey spells the identity of a key; see [table.Record].
//
// The engine spells it for the records of a run, and a sink that finds their stored
// rows by itself does so for those. Destinations store identities with their
// deletions, so the spelling never changes.
package mergekey

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/table"
)

// Speller spells the identities of one key. It is not safe for concurrent use.
type Speller struct {
	// order has the indexes of the key's parts, sorted by name. An identity lists them
	// so, and is then the same in whatever order they are given.
	order          []int
	identity, text []byte
}

// NewSpeller returns the speller for a key whose parts have these names.
func NewSpeller(names []string) *Speller {
	order := make([]int, len(names))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(names[a], names[b]) })
	return &Speller{order: order}
}

// Identity returns that of a key, which is valid until the next call. Each cell is a
// value of the kind at its index. One with the zero Kind stands as it is spelled.
func (s *Speller) Identity(key []table.Cell, kinds []table.Kind) []byte {
	s.identity = s.identity[:0]
	for n, i := range s.order {
		if n > 0 {
			s.identity = append(s.identity, ',')
		}
		s.text = appendCanonical(s.text[:0], key[i], kinds[i])
		s.identity = appendEscaped(s.identity, s.text)
	}
	return s.identity
}

// appendCanonical appends one spelling for all equal values of a kind. It is the most
// common one, so that a key keeps its identity when its column widens or becomes string.
func appendCanonical(dst []byte, c table.Cell, kind table.Kind) []byte {
	switch kind {
	case table.Float64:
		// Adding zero takes the sign from a negative zero.
		return strconv.AppendFloat(dst, c.Float64()+0, 'f', -1, 64)
	case table.Int64, table.Decimal:
		number := literal.ParseNumber(c.Text)
		return number.AppendFixed(dst, number.Scale())
	case table.Timestamp:
		return bytes.TrimSuffix(literal.AppendTime(dst, c.Time(), literal.LocalTime), []byte("T00:00:00"))
	case table.TimestampTZ:
		return literal.AppendTime(dst, c.Time(), literal.UTCTime)
	default:
		return append(dst, c.Text...)
	}
}

// appendEscaped appends one part of an identity, so that its commas separate nothing.
func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if c == ',' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return dst
}
