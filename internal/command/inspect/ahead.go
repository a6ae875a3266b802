package inspect

import (
	"context"
	"sync"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// inputQueue reads inputs into the tree of a reader, in their order. A small one has too few
// tasks to keep the cores busy, so each is read ahead of its turn, into a tree of its own.
type inputQueue struct {
	*reader
	inputs []source.Input
	// ahead has an entry for each of the first inputs, which is nil for a large one.
	ahead []*readAhead
	// idle has the readers whose buffers can be used again.
	idle []*reader
}

// readAhead is a small input that has a reader to itself.
type readAhead struct {
	*reader
	err  error
	done sync.WaitGroup
}

// readNext reads the first input, and takes it off the queue.
func (q *inputQueue) readNext(ctx context.Context) error {
	for len(q.ahead) < min(len(q.inputs), q.mostTasks()) {
		q.ahead = append(q.ahead, q.start(ctx, q.inputs[len(q.ahead)]))
	}
	in, early := q.inputs[0], q.ahead[0]
	q.inputs, q.ahead = q.inputs[1:], q.ahead[1:]
	if early != nil {
		early.done.Wait()
		q.idle = append(q.idle, early.reader)
	}
	// An input that has failed is read again, now with room for a huge value.
	if early == nil || early.err != nil {
		return q.read(ctx, in)
	}

	q.all.absorb(early.all)
	q.replacedBytes = q.replacedBytes || early.replacedBytes
	q.leftSome = q.leftSome || early.leftSome
	if q.all.tree.weight > mostWeight {
		return &table.RecordError{File: in.Name, Line: 1, Err: errTooManyPaths}
	}
	return q.lookForWrappers()
}

// start returns nil unless the input is small, and has another to be read beside.
func (q *inputQueue) start(ctx context.Context, in source.Input) *readAhead {
	if in.Size <= 0 || in.Size > int64(q.ChunkSize) || len(q.inputs) == 1 {
		return nil
	}
	if len(q.idle) == 0 {
		one := &reader{Options: q.Options, plan: q.plan, mostBytes: q.mostBytes}
		one.Threads = 1
		one.MaxToken = min(q.MaxToken, int64(q.ChunkSize)) // A compressed input may hold far more.
		q.idle = append(q.idle, one)
	}
	last := len(q.idle) - 1
	early := &readAhead{reader: q.idle[last]}
	q.idle = q.idle[:last]
	early.all = q.newWalker()
	early.done.Go(func() { early.err = early.read(ctx, in) })
	return early
}

// wait lets no input be read after the end of a reading.
func (q *inputQueue) wait() {
	for _, early := range q.ahead {
		if early != nil {
			early.done.Wait()
		}
	}
}
