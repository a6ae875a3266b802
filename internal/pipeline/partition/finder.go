package partition

import (
	"slices"
	"strconv"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/plumbing/cacheline"
	"github.com/unnest/unnest/table"
)

// Source says where the rows of a root have the values for one partition column.
type Source struct {
	// Slots are those of the cells that may hold the value. Without one it is null.
	Slots []uint32
	// Unit is set where the value is a time, of which only that much counts.
	Unit plan.Unit
	// IsInteger is set for a column of int64, where -0 is 0.
	IsInteger bool
}

// Times counts the values that a [Source] with a unit has had.
type Times struct {
	// Read counts the times. Others counts the rest, which lie in the partition of null.
	Read, Others int64
	// FirstOther is the first of those, spelled for a message.
	FirstOther string
}

// Add adds what later rows have had.
func (t *Times) Add(later Times) {
	if t.Others == 0 {
		t.FirstOther = later.FirstOther
	}
	t.Read += later.Read
	t.Others += later.Others
}

// Finder finds the partitions of the rows of one root, on one goroutine.
type Finder struct {
	// Times has an entry for each source. The caller may clear it.
	Times []Times

	set     *Set
	sources []Source
	// readers has a bit for each source that reads a slot, by the slot.
	readers []uint8
	// filled has the bits of the sources that have any slot.
	filled uint8
	// known spares most rows the lock of the set.
	known map[Key]Number

	values []table.Cell
	// key is empty, and has room for the next one.
	key []byte
}

// NewFinder returns a finder that adds to set. It takes at most 8 sources.
func NewFinder(set *Set, sources []Source) *Finder {
	const usualKey = 128
	f := &Finder{
		Times:   cacheline.Own[Times](len(sources)),
		set:     set,
		sources: sources,
		known:   map[Key]Number{},
		values:  cacheline.Own[table.Cell](len(sources)),
		key:     cacheline.Own[byte](usualKey)[:0],
	}
	for i, source := range sources {
		if len(source.Slots) == 0 {
			continue
		}
		f.filled |= 1 << i
		missing := int(slices.Max(source.Slots)) + 1 - len(f.readers)
		f.readers = append(f.readers, make([]uint8, max(0, missing))...)
		for _, slot := range source.Slots {
			f.readers[slot] |= 1 << i
		}
	}
	return f
}

// Find returns the partition of the row with those cells. It fails if that is one too many.
func (f *Finder) Find(cells []byte) (Number, error) {
	f.findValues(cells)
	key := f.key
	for i := range f.sources {
		key = f.appendValue(key, i)
		key = append(key, endOfValue...)
	}
	if cap(key) > cap(f.key) {
		f.key = key[:0]
	}
	if number, ok := f.known[Key(key)]; ok {
		return number, nil
	}
	number, kept, err := f.set.add(Key(key))
	if err != nil {
		return 0, err
	}
	f.known[kept] = number
	return number, nil
}

// findValues sets the value of each source to its first cell that is not null.
func (f *Finder) findValues(cells []byte) {
	for i := range f.values {
		f.values[i].Tag = table.TagAbsent
	}
	wanted := f.filled
	for at := 0; at < len(cells) && wanted != 0; {
		slot, tag, start, end := row.Cell(cells, at)
		at = end
		if int(slot) >= len(f.readers) || f.readers[slot]&wanted == 0 || table.Tag(tag) <= table.TagNull {
			continue
		}
		for i := range f.values {
			if f.readers[slot]&wanted&(1<<i) != 0 {
				f.values[i] = table.Cell{Tag: table.Tag(tag), Text: cells[start:end]}
			}
		}
		wanted &^= f.readers[slot]
	}
}

// appendValue appends the part of the key that source i gives.
func (f *Finder) appendValue(key []byte, i int) []byte {
	source, value := &f.sources[i], f.values[i]
	switch {
	case value.IsNull():
		return append(key, nullValue...)
	case source.IsInteger:
		return strconv.AppendInt(key, value.Int64(), 10)
	case source.Unit == "":
		return append(key, value.Text...)
	}
	withTime, isTime := appendTime(key, value, source.Unit)
	if isTime {
		f.Times[i].Read++
		return withTime
	}
	if f.Times[i].Others == 0 {
		f.Times[i].FirstOther = drift.Spell(value)
	}
	f.Times[i].Others++
	return append(key, nullValue...)
}
