package engine

import (
	"context"
	"time"

	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/source"
)

// worker is what one goroutine of a [Reader] keeps from task to task.
type worker struct {
	reader  *Reader
	builder *shred.Builder
	// chunk holds the text of a task, and records the text that a block renders.
	chunk   cut.Chunk
	records source.Records
	// grower is the method grow, bound once so that no task allocates for it.
	grower cut.Grower
	// setAside is the worker's own workspace while it has borrowed a shared one.
	setAside workspace
	borrowed *sharedWorkspace
	hands    hands
	// mostRows is the size of the most rows that it has given at once, from its own workspace.
	mostRows int
	// charged is the memory that the [crew] counts for it.
	charged int64

	// These belong to the task at hand.
	ctx   context.Context
	order uint64
	// given counts the bytes of its rows.
	given int
}

func newWorker(r *Reader) *worker {
	w := &worker{reader: r, builder: shred.New(r.profile)}
	w.grower = w.grow
	return w
}

// memory estimates what the worker holds, apart from a shared workspace.
func (w *worker) memory(paths int) int64 {
	text := w.chunk.Data
	if w.borrowed != nil {
		text = w.setAside.text
	}
	return goroutineMemory(max(cap(text), cap(w.records.Text), w.mostRows, cap(w.hands.buffers.loaded)), paths)
}

// parse does one task: a block or, if that is nil, the worker's chunk.
func (w *worker) parse(ctx context.Context, in *source.Input, order uint64, block source.Block) error {
	w.ctx = ctx
	w.order = order
	w.given = 0
	task := w.newTask(in, block)

	var err error
	if block == nil {
		w.builder.Start(task)
		err = w.builder.Read(&w.chunk)
	} else {
		if reusable, ok := block.(interface{ Release() }); ok {
			defer reusable.Release()
		}
		err = w.parseBlock(task)
	}
	if err == nil {
		err = w.builder.Finish()
	}
	w.ctx = nil
	if err != nil {
		// The builder stopped inside a record. The worker needs a sound one, since
		// it may yet get an earlier task and find an earlier fault there.
		w.builder = shred.New(w.reader.profile)
	}
	return err
}

func (w *worker) newTask(in *source.Input, block source.Block) shred.Task {
	o := &w.reader.options
	task := shred.Task{
		Order:        w.order,
		File:         in.Name,
		Partition:    in.Partition,
		Block:        block,
		Rejects:      o.Rejects != nil,
		RejectsLarge: o.RejectsLarge,
		Screen:       o.Screen,
		NeedsKey:     o.NeedsKey,
		Guards:       o.Guards,
		MaxRecord:    o.MaxRecordSize,
		Output:       w,
	}
	if len(w.reader.profile.Plan.Additions) > 0 {
		task.Now = o.Now.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)
	}
	return task
}

// Rows implements [shred.Output].
func (w *worker) Rows(t *profile.Table, rows []byte, count int) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	if watch := w.reader.watch; watch != nil {
		if err := watch.look(w.reader.profile, t, rows); err != nil {
			return err
		}
	}
	if err := w.keep(t, rows, count); err != nil {
		return err
	}
	return w.helpAfter(len(rows))
}

// TakesPacked implements [shred.BlockOutput]. Only a draft has a use for columns.
func (w *worker) TakesPacked(t *profile.Table) bool {
	return w.reader.ordered.makesDrafts() && w.reader.ordered.isFollowed(t)
}

// BlockRows implements [shred.BlockOutput].
func (w *worker) BlockRows(t *profile.Table, data []byte, count int, part shred.BlockPart) error {
	if !w.reader.ordered.makesDrafts() {
		return w.Rows(t, data, count)
	}
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	if err := w.reader.ordered.keep(t, data, segment{order: w.order, rows: count, BlockPart: part}, false); err != nil {
		return err
	}
	return w.helpAfter(len(data))
}

// helpAfter is called once the task has given rows of that size. Most tasks give their
// rows at their end. One that gives many must not let them pile up.
func (w *worker) helpAfter(size int) error {
	if w.borrowed == nil {
		w.mostRows = max(w.mostRows, size)
	}
	w.given += size
	if w.given <= defaultBatchBytes || w.reader.ordered == nil {
		return nil
	}
	return w.reader.ordered.help(w.ctx, &w.hands)
}

// keep hands rows to the keeper. Once a task has given several times its text, they repeat
// the cells of a parent, and would fill the temporary folder as they are.
func (w *worker) keep(t *profile.Table, rows []byte, count int) error {
	const usualGrowth = 6
	text := max(len(w.chunk.Data), len(w.records.Text), defaultChunkSize)
	if w.reader.ordered != nil && w.given > usualGrowth*text {
		return w.reader.ordered.keep(t, rows, segment{order: w.order, rows: count}, true)
	}
	return w.reader.keeper.KeepRows(t, w.order, rows, count)
}

// Sighted implements [shred.Output].
func (w *worker) Sighted(s profile.Sighting) {
	if w.reader.ordered != nil {
		w.reader.ordered.keepSighting(w.order, s)
	}
}

// Rejects implements [shred.Output].
func (w *worker) Rejects(lines []byte, count int) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return w.reader.keepRejects(w.order, lines, count)
}
