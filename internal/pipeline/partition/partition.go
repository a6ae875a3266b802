// Package partition finds the partition of each row.
//
// A [Finder] reads the cells that the partition columns come from, and joins their
// values into a [Key]. A [Set] numbers the keys of a run, and holds them to a limit.
// With day=placed_at:day and city, this row
//
//	{"id": 7, "city": "Oslo", "placed_at": "2031-03-01T23:30:00-02:00"}
//
// has the key of 2031-03-02 and Oslo.
//
// Package layout says which cells those are, and the engine groups the rows.
package partition

import (
	"fmt"
	"strings"
	"sync"

	"github.com/unnest/unnest/table"
)

const (
	// Most is the highest number of partitions in a run. It allows for a year of hours.
	Most = 10_000
	// mostBytes limits the values of all partitions together, which stay in memory.
	mostBytes = 16 << 20
)

// ErrTooMany is the error for a run with more than [Most] partitions.
var ErrTooMany = fmt.Errorf("option `partition_by` gives more than the %d partitions that a run may have; "+
	"name a column with fewer values or a longer unit, or load the input in several runs", Most)

var errTooLong = fmt.Errorf("the values of option `partition_by` take more than %d MiB; name a column with shorter ones", mostBytes>>20)

// Key is the values of a partition. Each ends in endOfValue.
type Key string

// Neither of these is ever part of a text in UTF-8.
const (
	nullValue  = "\xfe"
	endOfValue = "\xff"
)

// Values returns the cells of the key, for columns of those kinds.
func (k Key) Values(kinds []table.Kind) []table.Cell {
	texts := strings.Split(string(k), endOfValue)
	cells := make([]table.Cell, len(kinds))
	for i, kind := range kinds {
		if texts[i] == nullValue {
			cells[i] = table.Cell{Tag: table.TagNull}
		} else {
			cells[i] = table.Cell{Tag: tagOf(kind), Text: []byte(texts[i])}
		}
	}
	return cells
}

func tagOf(kind table.Kind) table.Tag {
	switch kind {
	case table.Bool:
		return table.TagBool
	case table.Int64:
		return table.TagNumber
	default:
		return table.TagText
	}
}

// Number stands for a key in a [Set]. Numbers count from 0, in no certain order.
type Number uint16

// Set numbers the partitions of a run. It is safe for concurrent use, and its zero
// value is empty.
type Set struct {
	mu      sync.Mutex
	numbers map[Key]Number
	keys    []Key
	bytes   int
}

// add returns the number of a key, and the set's own copy of it.
func (s *Set) add(key Key) (Number, Key, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if number, ok := s.numbers[key]; ok {
		return number, s.keys[number], nil
	}
	if len(s.keys) == Most {
		return 0, "", ErrTooMany
	}
	if s.bytes+len(key) > mostBytes {
		return 0, "", errTooLong
	}
	if s.numbers == nil {
		s.numbers = map[Key]Number{}
	}
	number := Number(len(s.keys))
	s.numbers[key] = number
	s.keys = append(s.keys, key)
	s.bytes += len(key)
	return number, key, nil
}

// Keys returns the keys so far, each at its number. The caller must not change them.
func (s *Set) Keys() []Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keys
}
