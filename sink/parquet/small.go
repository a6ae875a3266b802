package parquet

import (
	"bufio"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// A partitioned table may have thousands of small files. What a large file does once
// would then be most of the work: making buffers, and filling dictionaries on trial.

// smallFileRows is the most rows of a partition whose file counts as small.
const smallFileRows = 1 << 16

func isSmallFile(t *table.Table) bool { return t.Partition != nil && t.Rows <= smallFileRows }

// spare is the memory that a small file leaves to the next. Its size has no effect on
// the bytes of a file.
type spare struct {
	output  *bufio.Writer
	slabs   [][]byte
	vectors *vector.Set
	builder *pageBuilder
	columns []spareColumn
}

// spareColumn is the memory of one column.
type spareColumn struct {
	physical   format.Type
	values     []byte
	dictionary dictionary
}

var spares = sync.Pool{New: func() any { return new(spare) }}

// takeSpare makes the writer start with the memory of an earlier file.
func (w *writer) takeSpare() {
	w.spare = spares.Get().(*spare)
	w.slabs.free = w.spare.slabs
	w.smallRows = int(w.table.Rows)
}

// firstEncoder returns an encoder that has the buffers of the spare, and leaves its own there.
func (w *writer) firstEncoder() *encoder {
	s := w.spare
	if s.builder == nil || s.builder.compressor.codec != w.file.codec {
		s.builder = newPageBuilder(w.file.codec, &w.sizes, &w.slabs)
		s.vectors = new(vector.Set)
	}
	s.builder.sizes = &w.sizes
	s.builder.spool.pool = &w.slabs
	s.vectors.SetColumns(w.table.Columns)
	w.builders = append(w.builders, s.builder)
	return &encoder{writer: w, builder: s.builder, vectors: s.vectors}
}

// suitsSpareColumns reports whether a batch is the whole of a small file, and ends within the
// trial of its dictionaries. After that their memory counts, which earlier files must not decide.
func (w *writer) suitsSpareColumns(b *row.Batch) bool {
	const fewestRows = 256 // With fewer, a new dictionary costs less than clearing a large one.
	return b.Rows == w.smallRows && b.Rows >= fewestRows && b.Weight() < w.sizes.trial
}

// takeSpareColumns gives the columns the memory of those in earlier files.
func (w *writer) takeSpareColumns() {
	s := w.spare
	if len(s.columns) != len(w.columns) {
		s.columns = make([]spareColumn, len(w.columns))
	}
	for i := range w.columns {
		c, left := &w.columns[i], &s.columns[i]
		if left.dictionary == nil || left.physical != c.physical {
			*left = spareColumn{physical: c.physical, dictionary: newDictionary(c.physical, len(w.columns))}
		}
		if entries, _ := left.dictionary.size(); entries > 0 {
			left.dictionary.reset()
		}
		c.values = left.values[:0]
		c.dictionary = left.dictionary
	}
}

// leaveSpareColumns passes the open pages on, unless the columns have come to hold much memory.
func (w *writer) leaveSpareColumns() {
	const mostBytes = 4 << 20
	s := w.spare
	if len(s.columns) != len(w.columns) {
		return
	}
	memory := 0
	for i := range s.columns {
		s.columns[i].values = w.columns[i].values
		memory += cap(s.columns[i].values) + s.columns[i].dictionary.memory()
	}
	if memory > mostBytes {
		s.columns = nil
	}
}

// leaveSpare passes the memory of a whole file on, unless its rows were so long that there is much of it.
func (w *writer) leaveSpare() {
	const mostBytes = 16 << 20
	if w.file.size > mostBytes {
		return
	}
	w.leaveSpareColumns()
	w.spare.slabs = w.slabs.free
	w.spare.output.Reset(nil)
	spares.Put(w.spare)
	// A sink may keep the writer for its statistics, and must not keep all that memory with it.
	w.spare = nil
	w.slabs.free = nil
	w.builders = nil
	w.file.w = nil
	for i := range w.columns {
		w.columns[i].values = nil
		w.columns[i].dictionary = nil
	}
}

// startSmall prepares a column of a small file for its first values.
func (c *column) startSmall(b *pageBuilder, v vector.Vector, place placement) {
	c.growsSlowly = true
	if c.encoding != format.RLEDictionary {
		return
	}
	if c.dictionary == nil {
		c.dictionary = newDictionary(c.physical, place.columns)
	}
	if c.lacksRepeats(b, v, place.smallRows) {
		c.encoding = format.Plain
		c.dictionary = nil
	}
}

// lacksRepeats reports whether a sample of a column's first values shows that a file of so many
// rows will have too few repeats to pay for a dictionary.
func (c *column) lacksRepeats(b *pageBuilder, v vector.Vector, rows int) bool {
	const sampleSize = 256
	if len(v.Values) < sampleSize {
		return false
	}
	b.indexes = slices.Grow(b.indexes[:0], sampleSize)[:sampleSize]
	indexed := c.dictionary.index(b.indexes, v.Slice(0, sampleSize), b.sizes.dictionary)
	entries, _ := c.dictionary.size()
	// With half as many values to draw from as there are rows, most rows are repeats.
	// A sample without any cannot tell how many there are.
	return entries == indexed || estimateDistinct(indexed, entries) > float64(rows)/2
}
