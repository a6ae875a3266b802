package parquet

import (
	"bufio"
	"context"
	"io"
	"math"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

const (
	// maxStripes is the most batches that can add to the columns at the same time.
	maxStripes = 16
	// minPageSize keeps the pages of a very wide table larger than their headers.
	minPageSize = 512
)

// writer is the [table.Writer] of one file, and holds what its encoders share.
type writer struct {
	table   *table.Table
	sizes   sizes
	columns []column
	stripes int
	turns   *turns
	slabs   slabPool
	file    *file

	// spare is nil unless the file is small.
	spare *spare

	// group belongs to the batch that is being admitted.
	group openGroup
	// complete is set once Close has written the whole file.
	complete bool

	mu       sync.Mutex
	builders []*pageBuilder // one for each encoder
}

func newWriter(ctx context.Context, out io.Writer, t *table.Table, codec format.CompressionCodec, s sizes) *writer {
	stripes := min(len(t.Columns), maxStripes)
	w := &writer{
		table:   t,
		sizes:   s,
		columns: make([]column, len(t.Columns)),
		stripes: stripes,
		turns:   newTurns(ctx, firstStripeStep+stripes),
		slabs:   slabPool{slabSize: s.slab},
		group:   openGroup{nextReview: s.trial},
	}
	if isSmallFile(t) {
		w.takeSpare()
	}
	w.file = newFile(w.buffered(out), codec, schemaOf(t))
	for i, c := range t.Columns {
		w.columns[i] = column{
			name:     c.Name,
			physical: physicalType(c.Type),
			optional: !c.NotNull,
			isUTF8:   c.Type.Kind == table.String || c.Type.Kind == table.JSON,
			pageSize: min(s.page, max(minPageSize, s.openPages/len(t.Columns))),
		}
		w.columns[i].beginGroup()
	}
	return w
}

// buffered returns out with a buffer, which is that of the spare if there is one.
func (w *writer) buffered(out io.Writer) *bufio.Writer {
	const bufferSize = 256 << 10
	if w.spare == nil {
		return bufio.NewWriterSize(out, bufferSize)
	}
	if w.spare.output == nil {
		w.spare.output = bufio.NewWriterSize(nil, bufferSize)
	}
	w.spare.output.Reset(out)
	return w.spare.output
}

func (w *writer) Encoder() table.Encoder {
	w.mu.Lock()
	defer w.mu.Unlock()
	var e *encoder
	if w.spare != nil && len(w.builders) == 0 {
		e = w.firstEncoder()
	} else {
		e = &encoder{writer: w, builder: newPageBuilder(w.file.codec, &w.sizes, &w.slabs), vectors: vector.NewSet(w.table.Columns)}
	}
	w.builders = append(w.builders, e.builder)
	return e
}

func (w *writer) Close() ([]table.Note, error) {
	w.turns.stopWatching()
	if err := w.endGroup(); err != nil {
		return nil, err
	}
	if err := w.writeBacklog(math.MaxInt); err != nil {
		return nil, err
	}
	if err := w.file.finish(); err != nil {
		return nil, err
	}
	w.complete = true
	if w.spare != nil {
		w.leaveSpare()
	}
	return nil, nil
}

// writeBacklog writes about limit bytes of the finished row groups, and keeps
// enough of their memory for the next one.
func (w *writer) writeBacklog(limit int) error {
	return w.file.writeBacklog(limit, func(slabs [][]byte) {
		w.slabs.put(slabs, w.sizes.group)
	})
}
