package inspect

import (
	"context"
	"errors"
	"io"
	"math/bits"
	"runtime"
	"slices"

	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/source"
)

// reader reads inputs into one tree. Its own goroutine cuts the tasks and merges
// them, and each task is examined on another in between.
type reader struct {
	Options
	plan *plan.Plan
	// all has the tree of all that has been merged.
	all *walker
	// running has the tasks that are not merged yet, in the order of the input.
	running []*task
	// merged counts those that are.
	merged uint
	// spare has those whose buffers can be used again.
	spare []*task
	// isAhead is set for the reader of a batch, whose tree is given up at any doubt.
	isAhead bool
	// endsAtWrappers is set where type wrappers end the reading with errWrappers.
	endsAtWrappers bool
	// replacedBytes is set once mending has met bytes that are not UTF-8.
	replacedBytes bool
	// mostBytes is about how much to read of each input, or 0 for all of it.
	// leftSome is set once an input has had more.
	mostBytes int64
	leftSome  bool
}

func (r *reader) read(ctx context.Context, in source.Input) error {
	if in.Blocks != nil {
		return r.readBlocks(ctx, in)
	}
	text, err := in.Text(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	cutter := cut.New(text, cut.Options{
		Plan:        r.plan,
		Name:        in.Name,
		Lines:       in.Lines,
		Framing:     in.Framing,
		LinesBefore: in.LinesBefore,
		Rejects:     r.Rejects,
		Descend:     true,
		Size:        r.ChunkSize,
		MaxRecord:   r.MaxToken,
	})
	defer cutter.Close()
	err = r.runTasks(ctx, in.Name, func(t *task) error { return cutter.Next(&t.chunk, nil) })
	r.replacedBytes = r.replacedBytes || cutter.Counts().Mended[mend.BadByte] > 0
	return err
}

func (r *reader) readBlocks(ctx context.Context, in source.Input) error {
	blocks, err := in.Blocks(ctx)
	if err != nil {
		return err
	}
	defer blocks.Close()
	return r.runTasks(ctx, in.Name, func(t *task) (err error) {
		t.block, err = blocks.Next()
		return err
	})
}

// runTasks examines and merges the tasks of one input. fill gives a task its
// chunk or block, or returns [io.EOF]. Of several faults, the first one counts.
func (r *reader) runTasks(ctx context.Context, file string, fill func(*task) error) error {
	defer r.waitForAll()
	if r.mostBytes > 0 {
		fill = r.limited(fill)
		defer r.all.leaveAll()
	}
	most := r.mostTasks()
	var end error
	for end == nil || len(r.running) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// Text that must be read in another way mostly shows so at once, and more of it would be wasted.
		isOnTrial := r.merged == 0 && len(r.running) == 1 && r.running[0].block == nil
		if end == nil && len(r.running) < most && r.hasRoom() && !isOnTrial {
			end = r.startTask(file, fill)
		} else if err := r.mergeOldest(); err != nil {
			return err
		}
	}
	if end == io.EOF { //nolint:errorlint // Only the end itself.
		return nil
	}
	return end
}

// These bound the memory on a machine with many cores.
const (
	mostThreads = 16
	mostText    = 24 << 20
)

// mostTasks returns how many may run at once. A few more than cores keep those busy while
// a slow task is waited for.
func (r *reader) mostTasks() int {
	most := min(runtime.GOMAXPROCS(0), mostThreads) + 2
	if r.Threads > 0 && r.Threads < runtime.GOMAXPROCS(0) {
		return min(most, r.Threads)
	}
	return most
}

// hasRoom reports whether the running tasks leave room for another.
func (r *reader) hasRoom() bool {
	text := 0
	for _, t := range r.running {
		text += t.bufferSize
	}
	return text < mostText
}

// limited returns a fill that ends its input after mostBytes.
func (r *reader) limited(fill func(*task) error) func(*task) error {
	var taken int64
	return func(t *task) error {
		if err := fill(t); err != nil {
			return err
		}
		if taken >= r.mostBytes {
			r.leftSome = true
			return io.EOF
		}
		size := len(t.chunk.Data)
		if t.block != nil {
			size = r.ChunkSize // Its own is not known before it is rendered.
		}
		taken += int64(size)
		return nil
	}
}

func (r *reader) startTask(file string, fill func(*task) error) error {
	if len(r.spare) == 0 {
		r.spare = append(r.spare, newTask(r.plan, &r.Options))
	}
	last := len(r.spare) - 1
	t := r.spare[last]
	t.reset(file)
	if err := fill(t); err != nil {
		return err
	}
	if r.isAhead && len(r.running) == 0 && t.holdsWholeRecords() {
		return t.walkStraightInto(r.all)
	}
	r.spare = r.spare[:last]
	t.bufferSize = cap(t.chunk.Data)
	r.running = append(r.running, t)
	t.done.Go(t.examine)
	return nil
}

func (r *reader) mergeOldest() error {
	t := r.running[0]
	t.done.Wait()
	r.running = slices.Delete(r.running, 0, 1)
	r.spare = append(r.spare, t)
	if err := t.mergeInto(r.all); err != nil {
		return err
	}
	return r.lookForWrappers()
}

// lookForWrappers follows each merge. The look takes time, so it is taken ever more rarely.
func (r *reader) lookForWrappers() error {
	r.merged++
	if r.endsAtWrappers && bits.OnesCount(r.merged) == 1 && r.all.tree.wrapperKind() != "" {
		return errWrappers
	}
	return nil
}

// errWrappers ends a reading that will be made anew, without the wrappers that it has met.
var errWrappers = errors.New("the values are in wrappers")

// waitForAll lets no task outlast the input that it reads from.
func (r *reader) waitForAll() {
	for _, t := range r.running {
		t.done.Wait()
	}
	r.running = nil
}
