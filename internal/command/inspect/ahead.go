package inspect

import (
	"context"
	"errors"
	"sync"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// A small input has too few tasks to keep the cores busy, and a tree for each would cost more
// than reading it. So small ones are read ahead of their turn, in batches that share a tree.

// inputQueue reads inputs into the tree of a reader, in their order.
type inputQueue struct {
	*reader
	// inputs has those that are in no batch yet.
	inputs []source.Input
	ahead  []*batch
	// idle has the readers whose buffers can be used again.
	idle []*reader
	// tell is called for each input that has been read.
	tell func(source.Input, contents)
}

// batch is some small inputs with a reader to themselves, or else one input without a reader.
type batch struct {
	inputs []source.Input
	*reader
	contents []contents
	err      error
	done     sync.WaitGroup
}

// readAll reads all inputs, unless one ends the reading.
func (q *inputQueue) readAll(ctx context.Context) error {
	defer q.wait()
	for len(q.inputs)+len(q.ahead) > 0 {
		for len(q.inputs) > 0 && len(q.ahead) < q.mostTasks() {
			q.ahead = append(q.ahead, q.start(ctx))
		}
		first := q.ahead[0]
		q.ahead = q.ahead[1:]
		if err := q.finish(ctx, first); err != nil {
			return err
		}
	}
	return nil
}

// start takes the next batch off the inputs, and starts to read it if they are small.
func (q *inputQueue) start(ctx context.Context) *batch {
	count := q.countSmall()
	b := &batch{inputs: q.inputs[:max(1, count)]}
	q.inputs = q.inputs[len(b.inputs):]
	// An input that has no other to be read beside is better off with all cores.
	if count == 0 || count == 1 && len(q.inputs)+len(q.ahead) == 0 {
		return b
	}
	if len(q.idle) == 0 {
		one := &reader{Options: q.Options, plan: q.plan, mostBytes: q.mostBytes, isAhead: true}
		one.Threads = 1
		one.MaxToken = min(q.MaxToken, int64(q.ChunkSize)) // A compressed input may hold far more.
		q.idle = append(q.idle, one)
	}
	last := len(q.idle) - 1
	b.reader, q.idle = q.idle[last], q.idle[:last]
	b.all = q.newWalker()
	b.done.Go(func() { b.err = b.readAhead(ctx) })
	return b
}

// countSmall returns how many of the next inputs make a batch.
func (q *inputQueue) countSmall() int {
	// Slow storage is better waited for in several batches at once.
	const mostInputs, fewestBatches = 64, 32
	most := min(mostInputs, 1+len(q.inputs)/fewestBatches)
	room := int64(q.ChunkSize)
	for i, in := range q.inputs[:most] {
		room -= in.Size
		if in.Size <= 0 || room < 0 {
			return i
		}
	}
	return most
}

func (b *batch) readAhead(ctx context.Context) error {
	for _, in := range b.inputs {
		if err := b.read(ctx, in); err != nil {
			return err
		}
		b.contents = append(b.contents, b.all.tree.newContents())
	}
	return nil
}

// finish adds a batch to the tree.
func (q *inputQueue) finish(ctx context.Context, b *batch) error {
	if b.reader != nil {
		b.done.Wait()
		q.idle = append(q.idle, b.reader)
	}
	// A batch that has failed is read again, now with room for a huge value.
	if b.reader == nil || b.err != nil {
		return q.readInTurn(ctx, b.inputs)
	}
	q.all.absorb(b.all)
	q.replacedBytes = q.replacedBytes || b.replacedBytes
	q.leftSome = q.leftSome || b.leftSome
	if q.all.tree.weight > mostWeight {
		return &table.RecordError{File: b.inputs[len(b.inputs)-1].Name, Line: 1, Err: errTooManyPaths}
	}
	q.all.tree.newContents() // The batch has told them apart already.
	for i, in := range b.inputs {
		q.tell(in, b.contents[i])
	}
	return q.lookForWrappers()
}

func (q *inputQueue) readInTurn(ctx context.Context, inputs []source.Input) error {
	for _, in := range inputs {
		err := q.read(ctx, in)
		contents := q.all.tree.newContents()
		_, isBroken := errors.AsType[*table.RecordError](err)
		switch {
		case err == nil:
			q.tell(in, contents)
		case isBroken && q.Rejects:
			// Whether the run can go on without this input is for the run to say.
			q.all.open = nil
			q.all.tree.rejected++
		default:
			return named(in.Name, err)
		}
	}
	return nil
}

// wait lets no input be read after the end of a reading.
func (q *inputQueue) wait() {
	for _, b := range q.ahead {
		b.done.Wait()
	}
}
