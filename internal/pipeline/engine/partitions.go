package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/table"
)

// This file writes the partitions of a table. A large one gets all cores, as a whole
// table does. A small one has too few batches for that, so several are written side
// by side, each by one goroutine.

const (
	// smallPartition is the most bytes of rows in a partition that one goroutine writes.
	smallPartition = 8 << 20
	// laneMemory is what it may take to write such a partition, with room to spare for the rest of the run.
	laneMemory = 4 * smallPartition
	// lanesPerThread keeps the cores busy while some writers wait for a disk or a network.
	lanesPerThread = 2
)

// partitionWriter writes the partitions of one table.
type partitionWriter struct {
	*writing
	sink table.Sink
	// index is that of the table in the layout.
	index   int
	inFiles *table.Table
	slots   []int32

	// lanes holds a queue for each small partition that may be written at once, while that is idle.
	lanes   chan *batchQueue
	running sync.WaitGroup
}

func (w *writing) writePartitions(ctx context.Context, sink table.Sink, index int) error {
	d, t := w.dataset, &w.layout.Tables[index]
	p := &partitionWriter{writing: w, sink: sink, index: index, inFiles: t.InFiles()}
	p.slots = w.layout.SlotsIn(index, p.inFiles)
	lanes := min(lanesPerThread*d.options.Threads, max(1, int(d.options.Memory/laneMemory)))
	p.lanes = make(chan *batchQueue, lanes)
	for range lanes {
		p.lanes <- new(batchQueue)
	}

	for i := 0; i < len(t.Partitions) && ctx.Err() == nil; i++ {
		if err := p.start(ctx, &t.Partitions[i], d.groups[index].order[i]); err != nil {
			w.cancel(err)
		}
	}
	p.running.Wait()
	// The cause is the first error. Later ones may only say that they were woken.
	if err := context.Cause(ctx); err != nil {
		return err
	}
	w.addCounts(index, d.groups[index].counts)
	if d.options.CountNulls {
		w.countPartitionValues(index, w.tally.Filled[len(w.tally.Filled)-1])
	}
	return nil
}

// start writes a large partition, or has a goroutine write a small one.
func (p *partitionWriter) start(ctx context.Context, part *table.Partition, number partition.Number) error {
	d := p.dataset
	g := d.groups[p.index]
	var segments []segment
	for i := range g.stacks {
		s, err := g.stacks[i].take(&d.kept.store, number)
		if err != nil {
			return err
		}
		if s.rows > 0 {
			segments = append(segments, s)
		}
	}

	textCells := p.layout.TextCells(p.index, part)
	if g.sizes[number].bytes+part.Rows*int64(len(textCells)) > smallPartition {
		p.running.Wait()
		writer, err := p.open(ctx, part)
		if err != nil {
			return err
		}
		return p.fill(ctx, writer, segments, textCells, &d.batches, d.options.Threads)
	}

	lane := <-p.lanes
	writer, err := p.open(ctx, part)
	if err != nil {
		return err
	}
	p.running.Go(func() {
		if err := p.fill(ctx, writer, segments, textCells, lane, 1); err != nil {
			p.cancel(err)
		}
		p.lanes <- lane
	})
	return nil
}

func (p *partitionWriter) open(ctx context.Context, part *table.Partition) (table.Writer, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	file := *p.inFiles
	file.Partition = part
	file.Rows = part.Rows
	return p.sink.Write(ctx, &file)
}

// fill gives a writer the rows of its partition, on so many goroutines at most, and closes it.
func (p *partitionWriter) fill(ctx context.Context, writer table.Writer, segments []segment, textCells []byte, q *batchQueue, threads int) error {
	newEncoder := func() batchHandler {
		return &partitionEncoder{partitionWriter: p, encoder: writer.Encoder(), textCells: textCells}
	}
	size := cmp.Or(p.sink.Limits().BatchBytes, defaultBatchBytes)
	if err := p.dataset.eachBatchOn(ctx, q, threads, tableRows{segments: segments}, size, newEncoder, p.cancel); err != nil {
		return err
	}
	return p.closeWriter(writer)
}

// partitionEncoder hands the batches of one goroutine to an encoder of a partition.
type partitionEncoder struct {
	*partitionWriter
	encoder   table.Encoder
	textCells []byte
	batch     table.Batch
}

func (e *partitionEncoder) prepare(b batch) error {
	e.dataset.kept.release(b.segments)
	rows := b.buffers.loaded
	if e.textCells != nil {
		b.buffers.rewritten = appendWithCells(b.buffers.rewritten[:0], rows, e.textCells)
		rows = b.buffers.rewritten
	}
	positions := e.batch.Positions[:0]
	e.batch = table.Batch(row.NewBatch(b.seq, int(countRows(b.segments)), rows, e.slots))
	if t := e.inFiles; e.dataset.options.NeedsKey && t.Parent == "" {
		e.batch.Positions = appendPositions(positions, rows, t.LastID)
	}
	return e.encoder.Encode(&e.batch)
}

func (e *partitionEncoder) finish() error { return e.flush(e.encoder, e.batch.Rows) }

// appendWithCells appends rows, each with more cells at its end.
func appendWithCells(dst, rows, cells []byte) []byte {
	for next := 0; next < len(rows); {
		start, end := row.Next(rows, next)
		rowStart := len(dst)
		dst = append(row.Begin(dst), rows[start:end]...)
		dst = append(dst, cells...)
		row.End(dst, rowStart)
		next = end
	}
	return slices.Grow(dst, row.Pad)
}

// appendPositions appends the place of each row in the input, which the id in its first cell tells.
func appendPositions(positions []int64, rows []byte, lastID int64) []int64 {
	for next := 0; next < len(rows); {
		first, end := row.Next(rows, next)
		_, _, idStart, idEnd := row.Cell(rows, first)
		positions = append(positions, literal.Int64(rows[idStart:idEnd])-lastID-1)
		next = end
	}
	return positions
}

// countPartitionValues sets the number of values in the columns that the partitions of a table fill.
func (w *writing) countPartitionValues(index int, valuesInColumn []int64) {
	t := &w.layout.Tables[index]
	for i, by := range t.PartitionBy {
		column := slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Name == by.Name })
		valuesInColumn[column] = 0
		for _, part := range t.Partitions {
			if !part.Values[i].IsNull() {
				valuesInColumn[column] += part.Rows
			}
		}
	}
	slots := w.layout.SlotsIn(index, t)
	for i := range t.Partitions {
		cells := w.layout.TextCells(index, &t.Partitions[i])
		for at := 0; at < len(cells); {
			slot, _, _, end := row.Cell(cells, at)
			valuesInColumn[slots[slot]] += t.Partitions[i].Rows
			at = end
		}
	}
}
