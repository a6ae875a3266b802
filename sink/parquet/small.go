package parquet

import (
	"bufio"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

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

// leaveSpare passes the memory of a whole file on, unless its rows were so long that there is much of it.
func (w *writer) leaveSpare() {
	const mostBytes = 16 << 20
	if w.file.size > mostBytes {
		return
	}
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
	c.dictionary = newDictionary(c.physical, place.columns)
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
