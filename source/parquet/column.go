package parquet

import (
	"bytes"
	"errors"
	"slices"

	"github.com/unnest/unnest/source/internal/value"
)

// strip is the part of a column that lies in one block.
type strip struct {
	*leaf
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

	// Rendering has come to defs[level], to the value with this index, and to this
	// rest of plain.
	level, index int
	rest         []byte
	// cells is the buffer for a column that is dealt out by itself.
	cells value.Cells
}

// column deals out the rows of a column chunk.
type column struct {
	pages
	// unwanted says that the column is not read at all.
	unwanted bool
	// ahead has the repetition levels that were read to find the end of a row.
	ahead []uint8
	// buffer is the memory behind ahead.
	buffer []uint8
}

// stride is the most levels that are decoded at once.
const stride = 4096

// maxBlockSize stops a row that would take all memory.
const maxBlockSize = 1 << 30

var (
	errRows    = errors.New("it does not have as many rows as its row group")
	errHugeRow = errors.New("a row is over the limit of 1 GiB")
)

// take moves the next rows to s, and returns about their size when rendered.
func (c *column) take(s *strip, rows int) (size int, err error) {
	// A row with lists ends only where the next starts, which may be pages away.
	hasLists := c.maxRepetition > 0
	complete := false
	for !complete && (rows > 0 || hasLists) {
		more, err := c.advance()
		if err != nil {
			return 0, err
		}
		if !more {
			break
		}
		levels := min(rows, c.left)
		started := levels // Without lists, each level is a row.
		if hasLists {
			if err := c.readAhead(); err != nil {
				return 0, err
			}
			levels, started = levelsOfRows(c.ahead, rows)
			complete = levels < len(c.ahead)
			s.reps = append(s.reps, c.ahead[:levels]...)
			c.ahead = c.ahead[levels:]
		}
		rows -= started
		added, err := c.takeValues(s, levels)
		if err != nil {
			return 0, err
		}
		size += added
		if size > maxBlockSize {
			return 0, errHugeRow
		}
	}
	if rows > 0 {
		return 0, errRows
	}
	return size, nil
}

// readAhead decodes more repetition levels of the current page, if none are left.
func (c *column) readAhead() (err error) {
	if len(c.ahead) == 0 {
		c.buffer, err = appendHybrid(c.buffer[:0], &c.reps, min(c.left, stride))
		c.ahead = c.buffer
	}
	return err
}

// levelsOfRows returns how many repetition levels come before one that would
// start more than the given rows, and how many rows those levels start.
func levelsOfRows(reps []uint8, rows int) (levels, started int) {
	for i, level := range reps {
		if level == 0 {
			started++
		}
		if started > rows {
			return i, rows
		}
	}
	return len(reps), started
}

// takeValues moves n definition levels of the current page, and their values. It
// returns about their size when rendered.
func (c *column) takeValues(s *strip, n int) (size int, err error) {
	c.left -= n
	if c.maxDefinition == 0 {
		s.defs = append(s.defs, make([]uint8, n)...) // A required column stores no levels.
	} else {
		s.defs, err = appendHybrid(s.defs, &c.defs, n)
	}
	if err != nil {
		return 0, err
	}
	values := bytes.Count(s.defs[len(s.defs)-n:], []byte{c.maxDefinition})
	plainBefore := len(s.plain)
	switch c.form {
	case plainValues:
		var plain []byte
		plain, err = c.nextPlain(values)
		s.plain = append(s.plain, plain...)
	case booleanValues:
		s.plain, err = appendHybrid(s.plain, &c.runs, values)
	case indexValues:
		size, err = c.takeIndexes(s, values)
	}
	s.values += values
	size += len(s.plain) - plainBefore
	// Each value gets a key, and a number grows by about half as text.
	size += n * (c.keyBytes + c.width/2)
	return size, err
}

// takeIndexes moves n values that the page has as indexes. It keeps the indexes of
// a shared dictionary, and returns the size of their entries. The entries of any
// other dictionary are copied.
func (c *column) takeIndexes(s *strip, n int) (size int, err error) {
	d, start := c.dictionary, len(s.indexes)
	if d.shared {
		if s.dictionary != nil && s.dictionary != d {
			return 0, errors.New("it has two dictionaries")
		}
		// The values that plain pages have added since the last index get their -1.
		s.indexes = slices.Grow(s.indexes, s.values-start)[:s.values]
		fill(s.indexes[start:], -1)
		s.dictionary, start = d, s.values
	}
	s.indexes, err = appendHybrid(s.indexes, &c.runs, n)
	if err != nil {
		return 0, err
	}
	for _, i := range s.indexes[start:] {
		switch {
		case i < 0 || int(i) >= d.count():
			return 0, errors.New("a value lies outside its dictionary")
		case d.shared:
			size += len(d.entry(i))
		case len(s.plain) > maxBlockSize:
			return 0, errHugeRow
		default:
			s.plain = value.Append(s.plain, d.entry(i))
		}
	}
	if !d.shared {
		s.indexes = s.indexes[:start]
	}
	return size, nil
}
