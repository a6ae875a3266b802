package parquet

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/table"
)

const (
	// maxStripes is the most batches that can add to the columns at the same time.
	maxStripes = 16
	// minPageSize keeps the pages of a very wide table larger than their headers.
	minPageSize = 512
)

// groups makes row groups of batches. It holds what the encoders of one file, or of
// one draft, share.
type groups struct {
	sizes   sizes
	codec   format.CompressionCodec
	columns []column
	stripes int
	turns   *turns
	slabs   slabPool
	backlog backlog
	// place finds room for the complete chunks of the columns, and returns what must be
	// written. It may build more pages with b.
	place func(b *pageBuilder, rows int) ([]piece, error)
	// smallRows is the number of rows in a small file, and 0 in any other.
	smallRows int

	// open belongs to the batch that is being admitted.
	open openGroup

	mu       sync.Mutex
	builders []*pageBuilder // one for each encoder
}

func newGroups(ctx context.Context, codec format.CompressionCodec, s sizes, stripes int) *groups {
	return &groups{
		sizes:   s,
		codec:   codec,
		stripes: stripes,
		turns:   newTurns(ctx, firstStripeStep+stripes),
		slabs:   slabPool{slabSize: s.slab},
		open:    openGroup{nextReview: s.trial},
	}
}

// addColumns adds columns, which are null in the rows so far. No batch may be at work.
func (w *groups) addColumns(added []table.Column) {
	w.columns = slices.Grow(w.columns, len(added))
	for _, c := range added {
		if c.Type.Kind == table.JSON {
			c.Type.Kind = table.String
		}
		w.columns = append(w.columns, column{
			name:     c.Name,
			typ:      c.Type,
			physical: physicalType(c.Type),
			optional: !c.NotNull,
			isUTF8:   c.Type.Kind == table.String,
		})
		w.columns[len(w.columns)-1].beginGroup()
	}
	for i := range w.columns {
		w.columns[i].pageSize = min(w.sizes.page, max(minPageSize, w.sizes.openPages/len(w.columns)))
	}
}

// newBuilder returns the page builder for one more encoder.
func (w *groups) newBuilder() *pageBuilder {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := newPageBuilder(w.codec, &w.sizes, &w.slabs)
	w.builders = append(w.builders, b)
	return b
}

// finish ends the last row group, and writes all that waits.
func (w *groups) finish() error {
	w.turns.stopWatching()
	if err := w.endGroup(); err != nil {
		return err
	}
	return w.writeBacklog(math.MaxInt)
}

// writeBacklog writes about limit bytes of the finished row groups, and keeps
// enough of their memory for the next one.
func (w *groups) writeBacklog(limit int) error {
	return w.backlog.write(limit, func(slabs [][]byte) {
		w.slabs.put(slabs, w.sizes.group)
	})
}
