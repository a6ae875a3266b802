// Package arrow writes tables in Arrow's IPC formats.
//
// The writer converts rows to Arrow arrays on all cores, and leaves the framing of
// the record batches to arrow-go.
package arrow

import (
	"bufio"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/unnest/unnest/internal/data/arrowbatch"
	"github.com/unnest/unnest/table"
)

// maxCells limits the rows times columns of a written record batch. Arrow gives
// nulls room too, so a batch of sparse rows is written in several.
const maxCells = 1 << 20

// Format is the Arrow IPC [table.Format]. Its zero value writes the file form.
type Format struct {
	// Stream picks the stream form, which a reader can take from a pipe.
	Stream bool
}

// Limits implements [table.Format].
func (Format) Limits() table.Limits { return table.Limits{Name: "Arrow", Streams: true} }

// Extension implements [table.Format].
func (f Format) Extension() string {
	if f.Stream {
		return ".arrows"
	}
	return ".arrow"
}

// NewWriter implements [table.Format].
func (f Format) NewWriter(_ context.Context, out io.Writer, t *table.Table) (table.Writer, error) {
	const bufferSize = 64 << 10
	schema := arrowbatch.Schema(t)
	w := &writer{table: t, out: bufio.NewWriterSize(out, bufferSize)}
	if f.Stream {
		w.ipc = ipc.NewWriter(w.out, ipc.WithSchema(schema))
		return w, nil
	}
	file, err := ipc.NewFileWriter(w.out, ipc.WithSchema(schema))
	if err != nil {
		return nil, err
	}
	w.ipc = file
	return w, nil
}

// ipcWriter is what arrow-go's writers of the two forms have in common.
type ipcWriter interface {
	Write(record arrow.RecordBatch) error
	Close() error
}

type writer struct {
	table *table.Table
	out   *bufio.Writer
	ipc   ipcWriter
}

func (w *writer) Encoder() table.Encoder {
	columns := max(1, len(w.table.Columns))
	return &encoder{
		writer:    w,
		converter: arrowbatch.NewConverter(w.table),
		maxRows:   max(1, maxCells/columns),
	}
}

func (w *writer) Close() ([]table.Note, error) {
	if err := w.ipc.Close(); err != nil {
		return nil, err
	}
	return nil, w.out.Flush()
}

// encoder makes the first record batch of its rows in Encode. Mostly that is the
// only one. Flush makes any further ones, one at a time, to bound the memory.
type encoder struct {
	writer    *writer
	converter *arrowbatch.Converter
	maxRows   int // in one record batch

	batch *table.Batch
	// record is the next record batch to write, or nil. Its buffers are in arena.
	record arrow.RecordBatch
	arena  []byte
	// nextRow is the first row of batch that is in no record batch yet.
	nextRow int
}

func (e *encoder) Encode(b *table.Batch) error {
	if err := e.converter.Load(b); err != nil {
		return err
	}
	e.batch = b
	e.nextRow = 0
	e.makeRecord()
	return nil
}

func (e *encoder) Flush() error {
	for e.record != nil {
		if err := e.writer.ipc.Write(e.record); err != nil {
			return err
		}
		e.makeRecord()
	}
	return nil
}

// makeRecord makes the next record batch, in the memory of the one before.
func (e *encoder) makeRecord() {
	e.record = nil
	e.arena = e.arena[:0]
	from := e.nextRow
	e.nextRow = min(e.batch.Rows, from+e.maxRows)
	if e.nextRow > from {
		e.record = e.converter.Convert(e.batch, from, e.nextRow, e.alloc)
	}
}

// alloc is an [arrowbatch.Allocator] that takes from the arena.
func (e *encoder) alloc(n int) []byte {
	const alignment = 16 // This suits the widest value, a decimal.
	size := (n + alignment - 1) / alignment * alignment
	if cap(e.arena)-len(e.arena) < size {
		// Earlier buffers keep the old arena alive, so nothing needs to be copied.
		// The new one is larger, so that in time one holds a whole record batch.
		e.arena = make([]byte, 0, max(size+size/8, cap(e.arena)+cap(e.arena)/2))
	}
	start := len(e.arena)
	e.arena = e.arena[:start+size]
	clear(e.arena[start:])
	return e.arena[start : start+n : start+size]
}
