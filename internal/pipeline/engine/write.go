package engine

import (
	"cmp"
	"context"
	"sync"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/internal/plumbing/cacheline"
	"github.com/unnest/unnest/table"
)

// Write is the third step. It writes the rows to a sink in the layout l, writes
// the rejects, and commits. A checkpoint, if given, commits with the rows.
// If the sink refuses to change a stored column, l is made anew without that change.
//
// The caller has opened and locked the sink, and closes it. Rows are given up as
// they are written, so a dataset can be written only once. An error comes with a
// tally only if it is that of the commit itself, whose outcome may be unknown.
func (d *Dataset) Write(ctx context.Context, l *layout.Layout, sink table.Sink, checkpoint *table.CheckpointChange) (_ *report.Tally, err error) {
	ctx, cancel := context.WithCancelCause(d.forWriters(ctx))
	defer func() { cancel(err) }()

	if checkpoint != nil {
		if err := sink.Advance(ctx, *checkpoint); err != nil {
			return nil, err
		}
	}
	if err := d.begin(ctx, l, sink); err != nil {
		return nil, err
	}
	w := &writing{dataset: d, layout: l, cancel: cancel}
	for i := range l.Tables {
		w.totalRows += l.Tables[i].Rows
	}
	if d.options.NeedsKey {
		w.tally.Merged = &table.Merged{}
		if err := w.mergeDeletionsAlone(ctx, sink); err != nil {
			return nil, err
		}
	}
	for i := range l.Tables {
		if err := w.writeTable(ctx, sink, i); err != nil {
			return nil, err
		}
	}
	// Rows must not be committed while their rejects can still be lost.
	if err := d.writeRejects(); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return &w.tally, sink.Commit(ctx)
}

// writing is the state of one call of Write.
type writing struct {
	dataset *Dataset
	layout  *layout.Layout
	cancel  context.CancelCauseFunc
	// numbersRows gives each row an id, even if no column takes that.
	numbersRows bool

	// mu guards the rest while partitions are written side by side.
	mu                     sync.Mutex
	tally                  report.Tally
	writtenRows, totalRows int64
}

func (w *writing) writeTable(ctx context.Context, sink table.Sink, index int) error {
	if err := w.merge(ctx, sink, w.layout.Mappings[index].Source, &w.layout.Tables[index]); err != nil {
		return err
	}
	if len(w.layout.Tables[index].PartitionBy) > 0 {
		return w.writePartitions(ctx, sink, index)
	}
	if w.dataset.stream.hasBegun() {
		return w.endStream(ctx)
	}
	writer, err := sink.Write(ctx, &w.layout.Tables[index])
	if err != nil {
		return err
	}
	size := cmp.Or(sink.Limits().BatchBytes, defaultBatchBytes)
	return w.fill(ctx, writer, index, w.reuseFor(index), size)
}

// endStream writes what a stream has left of its table.
func (w *writing) endStream(ctx context.Context) error {
	s := w.dataset.stream
	defer context.AfterFunc(ctx, func() { s.cancel(context.Cause(ctx)) })()
	rows, counts, err := s.rest(w.layout)
	if err != nil {
		return err
	}
	w.writtenRows = w.totalRows - countRows(rows.segments)
	if err := w.fill(ctx, s.writer, 0, toWrite{rows: rows, counts: counts}, defaultBatchBytes); err != nil {
		return err
	}
	if s.amender != nil {
		s.amender.Amend(w.layout.Tables[0])
	}
	return nil
}

// toWrite is what a table's writer has yet to get.
type toWrite struct {
	rows tableRows
	// draftedSlots is the slots of the batches of a draft; see [row.Drafted.FirstSlot].
	draftedSlots []int32
	// counts has the values in each slot that no batch will show.
	counts [][]int64
}

// fill gives a writer its rows, in batches of about size bytes, and closes it.
func (w *writing) fill(ctx context.Context, writer table.Writer, index int, left toWrite, size int) error {
	counts := left.counts
	newEncoder := func() batchHandler {
		e := &batchEncoder{writing: w, index: index, draftedSlots: left.draftedSlots, encoder: writer.Encoder(), valuesInSlot: w.newCounts(index)}
		if e.valuesInSlot != nil {
			counts = append(counts, e.valuesInSlot)
		}
		return e
	}
	if err := w.dataset.eachBatch(ctx, left.rows, size, newEncoder, w.cancel); err != nil {
		// The cause is the first error. Later ones may only say that they were woken.
		return cmp.Or(context.Cause(ctx), err)
	}
	w.addCounts(index, counts)
	return w.closeWriter(writer)
}

func (w *writing) closeWriter(writer table.Writer) error {
	notes, err := writer.Close()
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally.Notes = table.AddNotes(w.tally.Notes, notes...)
	return nil
}

// flush flushes an encoder that has prepared so many rows, and tells of the progress.
func (w *writing) flush(encoder table.Encoder, rows int) error {
	err := encoder.Flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writtenRows += int64(rows)
	if progress := w.dataset.options.Progress; progress != nil {
		progress(w.writtenRows, w.totalRows)
	}
	return err
}

// newCounts returns a counter for each slot of a table, or nil where no one asks for them.
func (w *writing) newCounts(index int) []int64 {
	mapping := w.layout.Mappings[index]
	if !w.dataset.options.CountNulls && len(mapping.Empties) == 0 && len(mapping.Undeclared) == 0 {
		return nil
	}
	return cacheline.Own[int64](len(mapping.Slots))
}

// addCounts adds to the tally what each goroutine has counted in a table's slots.
func (w *writing) addCounts(index int, counts [][]int64) {
	mapping := w.layout.Mappings[index]
	for _, valuesInSlot := range counts {
		for _, slot := range mapping.Empties {
			w.tally.Empties += valuesInSlot[slot]
		}
		for _, slot := range mapping.Undeclared {
			w.tally.Undeclared += valuesInSlot[slot]
		}
	}
	if !w.dataset.options.CountNulls {
		return
	}
	valuesInColumn := make([]int64, len(w.layout.Tables[index].Columns))
	for _, valuesInSlot := range counts {
		for slot, column := range mapping.Slots {
			if column >= 0 {
				valuesInColumn[column] += valuesInSlot[slot]
			}
		}
	}
	w.tally.Filled = append(w.tally.Filled, valuesInColumn)
}

// batchEncoder hands the batches of one goroutine to one of the sink's encoders.
type batchEncoder struct {
	writing *writing
	// index is that of the table in the layout.
	index int
	// draftedSlots takes the place of the layout's slots in the batches of a draft.
	draftedSlots []int32
	encoder      table.Encoder
	batch        table.Batch
	// valuesInSlot counts the cells that are not null. It is nil where no one asks.
	valuesInSlot []int64
}

func (e *batchEncoder) prepare(b batch) error {
	rows := e.writing.rewrite(e.index, b)
	b.buffers.dropHugeOriginal()
	slots := e.writing.layout.Mappings[e.index].Slots
	if b.drafted != nil {
		slots = e.draftedSlots
	}
	packed := row.NewBatch(b.seq, int(countRows(b.segments)), rows, slots)
	packed.SetDraft(b.drafted, b.lastDrafted)
	e.batch = table.Batch(packed)
	e.writing.dataset.kept.release(b.segments)
	if e.valuesInSlot != nil {
		countValues(e.valuesInSlot, rows)
	}
	return e.encoder.Encode(&e.batch)
}

func (e *batchEncoder) finish() error { return e.writing.flush(e.encoder, e.batch.Rows) }

// countValues counts, for each slot, the cells of some rows that are not null.
func countValues(valuesInSlot []int64, rows []byte) {
	for nextRow := 0; nextRow < len(rows); {
		at, end := row.Next(rows, nextRow)
		for at < end {
			slot, tag, _, next := row.Cell(rows, at)
			if table.Tag(tag) != table.TagNull {
				valuesInSlot[slot]++
			}
			at = next
		}
		nextRow = end
	}
}
