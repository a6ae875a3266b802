package arrow

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
)

const (
	formatName = "Arrow"
	// firstRows and maxRows bound a block before and after the size of a row is known.
	firstRows, maxRows = 256, 16 << 10
)

// reader cuts batches into blocks.
type reader struct {
	name string
	// read returns a batch that is valid until the next call, or io.EOF.
	read func() (arrow.RecordBatch, error)
	stop func() error

	// shape is the schema, where it is known ahead of the first batch.
	shape *arrow.Schema
	// shaped says that the block with the shape has been handed out.
	shaped bool

	batch arrow.RecordBatch
	at    int   // the next row of batch
	rows  int64 // in all blocks so far
	// rowSize is the rendered size of a row in the last block that was released.
	rowSize atomic.Int64
	// pending lists the blocks that may still hold their batch.
	pending []*block
}

func (r *reader) Next() (source.Block, error) {
	if r.shape != nil && !r.shaped {
		r.shaped = true
		return shapeBlock{r.name, r.shape}, nil
	}
	for !r.hasRows() {
		if err := r.nextBatch(); err != nil {
			return nil, err
		}
		if !r.shaped {
			r.shaped = true
			return shapeBlock{r.name, r.batch.Schema()}, nil
		}
	}
	return r.cutBlock(), nil
}

// hasRows reports whether the current batch has rows left. One without columns
// holds nothing, however many rows it claims.
func (r *reader) hasRows() bool {
	return r.batch != nil && r.at < int(r.batch.NumRows()) && r.batch.NumCols() > 0
}

func (r *reader) nextBatch() error {
	r.batch, r.at = nil, 0
	batch, err := r.read()
	if err != nil {
		return err
	}
	if batch.NumRows() < 0 {
		return fmt.Errorf("%s: corrupt Arrow data: a batch of %d rows", r.name, batch.NumRows())
	}
	r.batch = batch
	return nil
}

// cutBlock takes the next rows of the batch. The block retains the batch, which
// may otherwise be freed by the next read.
func (r *reader) cutBlock() *block {
	rows := firstRows
	if size := r.rowSize.Load(); size > 0 {
		rows = min(int(value.RenderedSize/size)+1, maxRows)
	}
	rows = min(rows, int(r.batch.NumRows())-r.at)
	b := &block{reader: r, batch: r.batch, from: r.at, to: r.at + rows, before: r.rows}
	r.batch.Retain()
	r.at += rows
	r.rows += int64(rows)
	r.pending = slices.DeleteFunc(r.pending, func(b *block) bool { return b.released.Load() })
	r.pending = append(r.pending, b)
	return b
}

func (r *reader) Close() error {
	for _, b := range r.pending {
		b.Release()
	}
	return r.stop()
}

// block is a range of the rows of a batch.
type block struct {
	reader   *reader
	batch    arrow.RecordBatch
	from, to int
	before   int64 // the rows of the input that come before it
	size     int   // about the bytes of its rows when rendered
	released atomic.Bool

	part value.Part
	// record renders a row. It is made for the first part.
	record renderer
}

// Resume implements [columnar.Block].
func (b *block) Resume(row int) bool {
	b.part.Start(row)
	return b.from+row < b.to
}

func (b *block) Render(out *source.Records) (err error) {
	defer value.Recover(&err, b.reader.name, formatName)
	if b.record == nil {
		b.record, err = b.renderRecord()
		if err != nil {
			return fmt.Errorf("%s: %w", b.reader.name, err)
		}
	}
	text := out.Text
	for i := b.from + b.part.From; i < b.to && !b.part.IsFull(len(text)-len(out.Text)); i++ {
		text = append(b.record(text, i), '\n')
	}
	b.size += len(text) - len(out.Text)
	out.Text, out.Typed = text, true
	return nil
}

// renderRecord leaves out the members that are null, as the shape line has named them.
// Nulls deeper down stay, since they may be part of a JSON cell.
func (b *block) renderRecord() (renderer, error) {
	fields := b.batch.Schema().Fields()
	members, err := renderMembers(fields, b.batch.Columns())
	if err != nil {
		return nil, err
	}
	uses := make(map[string]int, len(fields))
	for _, field := range fields {
		uses[field.Name]++
	}
	var room columnar.Room
	all := room.AllRows(b.to - b.from)
	rows := make([][]uint32, len(fields))
	for i, field := range fields {
		// Members that share a name are told apart by their order, so their nulls must stay.
		rows[i] = all
		if uses[field.Name] == 1 {
			rows[i] = validRows(b.batch.Column(i), b.from, all, &room)
		}
	}
	var index columnar.Index
	index.Build(len(all), len(fields), func(i int) []uint32 { return rows[i] })
	return func(dst []byte, i int) []byte {
		dst = append(dst, '{')
		for _, entry := range index.Row(i - b.from) {
			dst = members[entry.Column].appendTo(dst, i)
		}
		return value.End(dst, '}')
	}, nil
}

func (b *block) Origin(i int) (int64, []byte) { return b.before + int64(b.part.From+i) + 1, nil }

// Release gives up the block's batch.
func (b *block) Release() {
	wasReleased := b.released.Swap(true)
	if wasReleased {
		return
	}
	b.reader.rowSize.Store(int64(1 + b.size/(b.to-b.from)))
	b.batch.Release()
	b.batch, b.record = nil, nil
}

// shapeBlock states the columns and their types.
type shapeBlock struct {
	name   string
	schema *arrow.Schema
}

func (b shapeBlock) Render(out *source.Records) (err error) {
	defer value.Recover(&err, b.name, formatName)
	record := arrow.Field{Type: arrow.StructOf(b.schema.Fields()...)}
	text, err := appendSample(mark.AppendTemplate(out.Text), record)
	if err != nil {
		return fmt.Errorf("%s: %w", b.name, err)
	}
	text = append(text, '\n')
	out.Text, out.Typed = text, true
	return nil
}

func (shapeBlock) Origin(int) (int64, []byte) { return 0, nil }
