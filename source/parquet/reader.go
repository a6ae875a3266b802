package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
)

// A block grows by steps of so many rows, which keeps it near its size even where rows turn long.
const firstStep, maxStep = 16, 512

// reader cuts row groups into blocks. It holds a page and a dictionary of each
// column, whatever the size of a row group.
type reader struct {
	closer  io.Closer
	stowage stowage
	name    string
	file    *io.SectionReader
	schema  *schema // nil for a file of no bytes
	columns []column
	threads int
	// groups lists the row groups after the current one, and left counts the rows
	// of that one that no block has yet.
	groups []format.RowGroup
	left   int64
	// rows counts the rows of all blocks so far.
	rows int64
	// shaped says that the block with the shape has been handed out.
	shaped bool
	// countsBareRows gives the rows of a file without columns, which an input passes over.
	countsBareRows bool
}

// stripPool holds the buffers of blocks that were rendered.
var stripPool = sync.Pool{New: func() any { return new([]strip) }}

func (r *reader) Next() (_ source.Block, err error) {
	defer value.Recover(&err, r.name, formatName)
	if r.schema != nil && !r.shaped {
		r.shaped = true
		return shapeBlock{r.schema.root}, nil
	}
	for r.left == 0 {
		if len(r.groups) == 0 || len(r.columns) == 0 && !r.countsBareRows {
			return nil, io.EOF
		}
		if err := r.startGroup(); err != nil {
			return nil, err
		}
	}
	b := r.newBlock()
	if err := r.fill(b); err != nil {
		return nil, err
	}
	return b, nil
}

// newBlock returns a block without rows, which reuses the buffers of an earlier one.
func (r *reader) newBlock() *block {
	pooled := stripPool.Get().(*[]strip)
	strips := slices.Grow((*pooled)[:0], len(r.columns))[:len(r.columns)]
	for i := range strips {
		strips[i].leaf = r.schema.leaves[i]
	}
	*pooled = strips
	return &block{name: r.name, root: r.schema.root, before: r.rows, strips: pooled}
}

// fill moves rows to b until it has its size or the row group ends.
func (r *reader) fill(b *block) error {
	size, step := 0, firstStep
	for r.left > 0 && size < value.RenderedSize {
		step = int(min(int64(step), r.left))
		endsGroup := int64(step) == r.left
		for i := range r.columns {
			c := &r.columns[i]
			if c.unwanted {
				continue
			}
			if c.nulls > step && !endsGroup { // This shortcut is what most steps of a sparse column come to.
				c.nulls -= step
				continue
			}
			added, err := c.take(&(*b.strips)[i], b.rows, step)
			if err != nil {
				return r.columnError(i, err)
			}
			if endsGroup && !c.isUsedUp() {
				return r.columnError(i, errRows)
			}
			if endsGroup {
				c.dictionary = nil // It may hold a large record, and goes with the block.
			}
			size += added
		}
		size += step * len("{}\n")
		b.rows += step
		r.rows += int64(step)
		r.left -= int64(step)
		// The next step is about a quarter of a block, going by the rows so far.
		step = min(maxStep, 1+b.rows*(value.RenderedSize/4)/size)
	}
	return nil
}

func (r *reader) Close() error { return errors.Join(r.closer.Close(), r.stowage.close()) }

func (r *reader) startGroup() error {
	group := &r.groups[0]
	r.groups = r.groups[1:]
	r.left = group.NumRows
	if group.NumRows < 0 || len(group.Columns) != len(r.columns) {
		return fmt.Errorf("%s: corrupt Parquet footer: a row group has %d rows and %d of %d columns",
			r.name, group.NumRows, len(group.Columns), len(r.columns))
	}
	for i := range r.columns {
		if err := r.columns[i].start(&group.Columns[i]); err != nil {
			return r.columnError(i, err)
		}
	}
	return r.loadFirstPages(group.Columns)
}

// loadFirstPages inflates the first pages of the larger chunks side by side. Some writers
// put a whole chunk into one page, and all workers would wait while those went one by one.
func (r *reader) loadFirstPages(chunks []format.ColumnChunk) error {
	// A smaller chunk is not worth a goroutine, and several larger ones would take much memory.
	const smallest, largest, mostAtOnce = 64 << 10, 8 << 20, 4
	if r.threads < 2 || r.left == 0 {
		return nil
	}
	var chosen []int
	for i := range chunks {
		size := chunks[i].MetaData.TotalUncompressedSize
		if !r.columns[i].unwanted && smallest <= size && size <= largest {
			chosen = append(chosen, i)
		}
	}
	faults := make([]error, len(chosen))
	var loading errgroup.Group
	loading.SetLimit(min(r.threads, mostAtOnce))
	for place, i := range chosen {
		loading.Go(func() error {
			faults[place] = r.loadFirstPage(i)
			return nil
		})
	}
	_ = loading.Wait() // The first column's fault counts, and not the one that was met first.
	return cmp.Or(faults...)
}

func (r *reader) loadFirstPage(i int) (err error) {
	defer value.Recover(&err, r.name, formatName)
	if _, err := r.columns[i].advance(); err != nil {
		return r.columnError(i, err)
	}
	return nil
}

// columnError does not wrap err, which may be an EOF that is no clean end.
func (r *reader) columnError(i int, err error) error {
	return fmt.Errorf("%s: cannot read the Parquet column %q after row %d: %s", r.name, r.schema.leaves[i].path, r.rows, err.Error())
}
