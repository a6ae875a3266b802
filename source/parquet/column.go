package parquet

import (
	"bytes"
	"errors"
	"slices"
)

// column deals out the rows of a column chunk.
type column struct {
	pages
	// unwanted says that the column is not read at all.
	unwanted bool
	// nulls counts the next rows, which hold nothing and whose levels have been skipped.
	nulls int
	// ahead has the repetition levels that were read to find the end of a row.
	ahead []uint8
	// buffer is the memory behind ahead.
	buffer []uint8
}

// stride is the most levels that are decoded at once.
const stride = 1024

// maxBlockSize stops a row that would take all memory.
const maxBlockSize = 1 << 30

var (
	errRows    = errors.New("it does not have as many rows as its row group")
	errHugeRow = errors.New("a row is over the limit of 1 GiB")
)

// take moves the next rows to s, and returns about their size when rendered. The first
// of them has that number in its block.
func (c *column) take(s *strip, first, rows int) (size int, err error) {
	// A row with lists ends only where the next starts, which may be pages away.
	hasLists := c.maxRepetition > 0
	next, end := first, first+rows
	for complete := false; !complete; {
		skipped := min(c.nulls, end-next)
		c.nulls -= skipped
		next += skipped
		if c.nulls > 0 || next == end && !hasLists {
			break
		}
		more, err := c.advance()
		if err != nil {
			return 0, err
		}
		if !more {
			break
		}
		if err := c.skipGap(); err != nil {
			return 0, err
		}
		if c.nulls > 0 {
			continue
		}

		var levels, started int
		if hasLists {
			if err := c.readAhead(); err != nil {
				return 0, err
			}
			reps := c.ahead[:c.defs.beforeGap(len(c.ahead), c.floor)]
			levels, started = levelsOfRows(reps, end-next)
			complete = levels < len(reps)
			s.reps = append(s.reps, reps[:levels]...)
			c.ahead = c.ahead[levels:]
		} else {
			levels = c.defs.beforeGap(min(end-next, c.left), c.floor)
			started = levels // Each level is a row.
		}
		added, err := c.takeValues(s, levels, next, started)
		if err != nil {
			return 0, err
		}
		next += started
		size += added
		if size > maxBlockSize {
			return 0, errHugeRow
		}
	}
	if next < end {
		return 0, errRows
	}
	return size, nil
}

// skipGap skips the levels of a run of rows that hold nothing, if one is next, and counts
// them in nulls. Such a row has no items, so it has one level.
func (c *column) skipGap() error {
	c.nulls = min(c.defs.gap(c.floor), c.left)
	c.left -= c.nulls
	if c.maxRepetition > 0 {
		decoded := min(c.nulls, len(c.ahead))
		c.ahead = c.ahead[decoded:]
		if err := c.reps.skip(c.nulls - decoded); err != nil {
			return err
		}
	}
	return c.defs.skip(c.nulls)
}

// isUsedUp reports whether all rows of the chunk have been taken.
func (c *column) isUsedUp() bool { return c.nulls == 0 && c.left == 0 && c.unread == 0 }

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

// takeValues moves n definition levels of the current page, and their values. They start
// so many rows, from first on. It returns about their size when rendered.
func (c *column) takeValues(s *strip, n, first, rows int) (size int, err error) {
	c.left -= n
	start := len(s.defs)
	if c.maxDefinition == 0 {
		s.defs = append(s.defs, make([]uint8, n)...) // A required column stores no levels.
	} else {
		s.defs, err = appendHybrid(s.defs, &c.defs, n)
	}
	if err != nil {
		return 0, err
	}
	values := bytes.Count(s.defs[start:], []byte{c.maxDefinition})
	if values == n || c.floor == 0 {
		s.addRows(first, rows)
	} else {
		s.addRowsAboveFloor(first, start)
	}
	plainBefore := len(s.plain)
	switch c.form {
	case plainValues:
		s.plain, err = c.appendPlain(s.plain, values)
	case booleanValues:
		s.plain, err = appendHybrid(s.plain, &c.runs, values)
	case indexValues:
		size, err = c.takeIndexes(s, values)
	}
	s.values += values
	size += len(s.plain) - plainBefore
	// Each value gets a key, and a number grows by about half as text.
	size += (len(s.defs) - start) * (c.keyBytes + c.width/2)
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
	indexes := s.indexes[start:]
	if !d.has(indexes) {
		return 0, errors.New("a value lies outside its dictionary")
	}
	size = d.size(indexes)
	switch {
	case d.shared:
		return size, nil
	case len(s.plain)+size > maxBlockSize:
		return 0, errHugeRow
	}
	s.plain = d.appendEntries(s.plain, indexes, c.width)
	s.indexes = s.indexes[:start]
	return 0, nil
}
