package engine

import (
	"context"
	"runtime/debug"
	"sync"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/data/row"
)

const defaultBatchBytes = 1 << 20

// batch is some segments of a table that follow each other.
type batch struct {
	// seq counts the table's batches from 0.
	seq      int
	segments []segment
	// drafted is nil unless the rows come from a draft, and lastDrafted unless their table has one.
	drafted, lastDrafted *row.Drafted
	buffers              *batchBuffers
}

// batchBuffers is the memory that a goroutine reuses from batch to batch.
type batchBuffers struct {
	// loaded has the rows as they were kept, and rewritten as the sink gets them.
	loaded, rewritten []byte
	// These serve rows that come from a draft.
	restorer     draft.Restorer
	noted, links []byte
}

// dropHugeOriginal frees the loaded rows of a huge record once they have been rewritten,
// so that the sink has room for its own copy.
func (b *batchBuffers) dropHugeOriginal() {
	if len(b.loaded) > hugeRecord && len(b.rewritten) > 0 {
		b.loaded = nil
		debug.FreeOSMemory()
	}
}

// batchHandler is what one goroutine does with each of its batches.
type batchHandler interface {
	// prepare runs side by side with the other handlers.
	prepare(batch) error
	// finish follows prepare. It runs alone, and in the order of the batches.
	finish() error
}

// eachBatch loads rows in batches of about size bytes, and hands them to
// handlers on several goroutines. newHandler is called on the calling goroutine.
// abort, if set, is told of an error at once, to wake the handlers that wait.
func (d *Dataset) eachBatch(ctx context.Context, rows tableRows, size int, newHandler func() batchHandler, abort func(error)) error {
	return d.eachBatchOn(ctx, &d.batches, d.options.Threads, rows, size, newHandler, abort)
}

// eachBatchOn is [Dataset.eachBatch] with a queue of the caller's, and at most so many goroutines.
func (d *Dataset) eachBatchOn(ctx context.Context, q *batchQueue, threads int, rows tableRows, size int, newHandler func() batchHandler, abort func(error)) (err error) {
	rows.segments, err = d.kept.allSegments(rows)
	if err != nil {
		return err
	}
	q.start(&d.kept, rows, size, abort)
	usual, largest := largestSegments(rows.segments)
	each := goroutineMemory(max(size, usual), d.widest())
	affordable := max(fewestGoroutines, int(d.options.share(goroutinesShare)/each))
	goroutines := min(threads, affordable, len(q.batches)-rows.firstSeq)
	// Large records go to a few of the goroutines, so that the buffers of the others stay small.
	var helpersForLarge int64
	if largest > largeRecord {
		helpersForLarge = d.kept.roomForLargeRecords(&d.options) / largeRecordMemory(largest)
	}

	own := newHandler()
	for i := range goroutines - 1 {
		handler := newHandler()
		q.helpers.Go(func() { q.serve(ctx, handler, new(batchBuffers), int64(i) < helpersForLarge) })
	}
	q.serve(ctx, own, &q.ownBuffers, true)
	q.helpers.Wait()
	if largest > largeRecord {
		q.ownBuffers = batchBuffers{}
	}
	q.abort = nil
	q.restoring = nil
	return q.err
}

// widest returns about the most columns that a table has.
func (d *Dataset) widest() (slots int) {
	for t := range d.kept.rows {
		slots = max(slots, t.Slots)
	}
	return slots
}

// largestSegments returns the size of the largest segment that is no large record, and of the largest of all.
func largestSegments(segments []segment) (usual, largest int) {
	for _, s := range segments {
		largest = max(largest, int(s.Size))
		if s.Size <= largeRecord {
			usual = max(usual, int(s.Size))
		}
	}
	return usual, largest
}

// batchQueue hands out batches, and the turns to finish them.
type batchQueue struct {
	kept    *kept
	batches [][]segment
	// restoring is nil unless the first batches come from a draft.
	restoring *restoring
	abort     func(error)
	helpers   sync.WaitGroup
	// ownBuffers belongs to the calling goroutine.
	ownBuffers batchBuffers

	mu sync.Mutex
	// progress is signalled whenever a batch has finished or failed, or a large one is taken.
	progress sync.Cond
	// taken and finished count batches.
	taken, finished int
	err             error
}

func (q *batchQueue) start(k *kept, rows tableRows, size int, abort func(error)) {
	q.kept = k
	q.restoring = rows.restoring
	q.batches = append(q.batches[:0], make([][]segment, rows.firstSeq)...)
	if q.restoring != nil {
		q.batches = append(q.batches, q.restoring.batches...)
	}
	q.batches = appendBatches(q.batches, rows.segments, size)
	q.abort = abort
	q.progress.L = &q.mu
	q.taken, q.finished = rows.firstSeq, rows.firstSeq
	q.err = nil
}

// appendBatches groups segments into batches of up to size bytes. A larger
// segment is a batch of its own.
func appendBatches(batches [][]segment, segments []segment, size int) [][]segment {
	for len(segments) > 0 {
		count, total := 1, int(segments[0].Size)
		for count < len(segments) && total+int(segments[count].Size) <= size {
			total += int(segments[count].Size)
			count++
		}
		batches = append(batches, segments[:count])
		segments = segments[count:]
	}
	return batches
}

// serve is the loop of one goroutine.
func (q *batchQueue) serve(ctx context.Context, handler batchHandler, buffers *batchBuffers, takesLarge bool) {
	for {
		b, ok, err := q.take(buffers, takesLarge)
		if !ok {
			return
		}
		if err == nil {
			err = q.handle(ctx, handler, b)
		}
		q.done(err)
	}
}

// take returns the next batch, unless none is left or one has failed. It waits while
// that is the batch of a large record, and the goroutine takes none.
func (q *batchQueue) take(buffers *batchBuffers, takesLarge bool) (_ batch, ok bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.err == nil && q.taken < len(q.batches) {
		b := batch{seq: q.taken, segments: q.batches[q.taken], buffers: buffers}
		isLarge := len(b.segments) == 1 && b.segments[0].Size > largeRecord
		if isLarge && !takesLarge {
			q.progress.Wait()
			continue
		}
		if isLarge {
			q.progress.Broadcast()
		}
		q.taken++
		if q.restoring == nil {
			return b, true, nil
		}
		places := q.restoring.places
		b.lastDrafted = &places[len(places)-1]
		if b.seq < len(places) {
			b.drafted = &places[b.seq]
			err = q.restoring.decode(b)
			q.err = err // No later batch may be decoded.
		}
		return b, true, err
	}
	return batch{}, false, nil
}

func (q *batchQueue) handle(ctx context.Context, handler batchHandler, b batch) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := q.load(b); err != nil {
		return err
	}
	if err := handler.prepare(b); err != nil {
		return err
	}
	if err := q.awaitTurn(b.seq); err != nil {
		return err
	}
	return handler.finish()
}

func (q *batchQueue) load(b batch) (err error) {
	if b.drafted != nil {
		return q.restoring.load(b)
	}
	b.buffers.loaded, err = q.kept.load(b.buffers.loaded, b.segments)
	return err
}

// awaitTurn waits until all batches before seq have finished, or any has failed.
func (q *batchQueue) awaitTurn(seq int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.finished < seq && q.err == nil {
		q.progress.Wait()
	}
	return q.err
}

// done counts a batch as finished, and keeps the first error.
func (q *batchQueue) done(err error) {
	if err != nil && q.abort != nil {
		q.abort(err)
	}
	q.mu.Lock()
	q.finished++
	if q.err == nil {
		q.err = err
	}
	q.mu.Unlock()
	q.progress.Broadcast()
}
