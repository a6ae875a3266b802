package parquet

import (
	"bufio"
	"context"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// bufferSize is that of the buffer before a file.
const bufferSize = 256 << 10

// writer is the [table.Writer] of one file.
type writer struct {
	*groups
	table *table.Table
	out   io.Writer
	file  *file
	// spare is nil unless the file is small.
	spare *spare
	// complete is set once Close has written the whole file.
	complete bool
}

func newWriter(ctx context.Context, out io.Writer, t *table.Table, codec format.CompressionCodec, s sizes) *writer {
	w := &writer{groups: newGroups(ctx, codec, s, min(len(t.Columns), maxStripes)), table: t, out: out}
	if isSmallFile(t) {
		w.takeSpare()
	}
	w.file = &file{w: w.buffered(out), codec: codec, schema: schemaOf(t)}
	w.place = func(_ *pageBuilder, rows int) ([]piece, error) { return w.file.place(w.columns, rows) }
	w.addColumns(t.Columns)
	return w
}

// buffered returns out with a buffer, which is that of the spare if there is one.
func (w *writer) buffered(out io.Writer) *bufio.Writer {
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
	if w.spare != nil && len(w.builders) == 0 {
		return w.firstEncoder()
	}
	return &encoder{writer: w, builder: w.newBuilder(), vectors: vector.NewSet(w.table.Columns)}
}

func (w *writer) Close() ([]table.Note, error) {
	if w.open.rows == 0 {
		w.backlog.add(w.file.start(), nil) // A file may have no row group.
	}
	if err := w.finish(); err != nil {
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

// encoder is the [table.Encoder] of one goroutine.
type encoder struct {
	writer  *writer
	builder *pageBuilder
	vectors *vector.Set
	// due is how much of the backlog the last batch should write.
	due int
}

func (e *encoder) Encode(b *table.Batch) error {
	if err := e.vectors.Load(b); err != nil {
		return err
	}
	w := e.writer
	if err := w.turns.wait(admitStep, b.Seq); err != nil {
		return err
	}
	packed := (*row.Batch)(b)
	e.due = backlogPace * len(packed.Data())
	if w.suitsSpareColumns(packed) {
		w.takeSpareColumns()
	}
	if packed.Drafted() != nil {
		e.due = w.admitDrafted(packed)
	}
	return w.add(e.builder, b, e.vectors)
}

func (e *encoder) Flush() error { return e.writer.writeBacklog(e.due) }
