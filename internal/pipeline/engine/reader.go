package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Keeper takes what a [Reader] makes of the records. It is called on many
// goroutines, and tasks end in any order. Sorting by order, the number of the
// task, restores the order of the input. The bytes are valid only during the call.
type Keeper interface {
	KeepRows(t *profile.Table, order uint64, rows []byte, count int) error
	// KeepRejects takes lines of the rejects file.
	KeepRejects(order uint64, lines []byte) error
}

// Reader parses inputs into a profile, on all cores. A [Dataset] is a reader
// together with a keeper of all its rows.
type Reader struct {
	profile *profile.Profile
	// own is the worker of the calling goroutine, which is all that a small run needs.
	own *worker

	// The rest belongs to one call of Read.
	options Options
	keeper  Keeper
	// ordered is that keeper if it is a dataset's, which follows the order of the tasks.
	ordered  *kept
	inputs   inputQueue
	oversize oversize
	crew     crew
	helpers  sync.WaitGroup
	// watch is nil unless the plan has partitions.
	watch *partitionWatch

	mu       sync.Mutex
	tasks    int
	rejected int64
	outsides []taskOutside
}

// taskOutside tells what lay around the records that a cutter found.
type taskOutside struct {
	order   uint64
	outside report.Outside
}

// smallProfile is the highest weight of a profile at which a worker's own copy
// of the paths is worth its memory after reading.
const smallProfile = 1 << 12

// NewReader returns a reader that adds to p.
func NewReader(p *profile.Profile) *Reader {
	r := &Reader{profile: p}
	r.own = newWorker(r)
	return r
}

// Read reads the inputs to their end. The options must be complete. Of several
// faults it returns the one that comes first in the input.
func (r *Reader) Read(ctx context.Context, inputs []source.Input, o Options, keeper Keeper) error {
	r.options = o
	r.keeper = keeper
	r.ordered, _ = keeper.(*kept)
	r.tasks = 0
	r.crew.start(&o, r.own)
	r.rejected = 0
	r.outsides = r.outsides[:0]
	r.inputs.start(inputs)
	if o.Screen != nil {
		o.Screen.Seen = 0
	}
	if len(r.profile.Plan.PartitionBy) > 0 {
		r.watch = new(partitionWatch)
	}

	r.work(ctx, r.own)
	r.helpers.Wait()

	r.options = Options{}
	largest := r.oversize.discard()
	if err := r.inputs.end(); err != nil {
		return err
	}
	switch {
	case int64(largest) > o.Memory/2:
		// A sink may take its memory from the system, as SQLite does.
		debug.FreeOSMemory()
	case largest > 0:
		// Writing those records can then reuse the memory that reading them took.
		runtime.GC()
	}
	if r.profile.Weight > smallProfile {
		r.own = newWorker(r)
	}
	slices.SortStableFunc(r.outsides, func(a, b taskOutside) int { return cmp.Compare(a.order, b.order) })
	for _, task := range r.outsides {
		r.profile.Outside.Add(task.outside)
	}
	return nil
}

// reset empties the profile for another Read.
func (r *Reader) reset() {
	r.profile.Reset()
	r.own.builder.Forget()
}

func (r *Reader) small() bool {
	largestBuffer := max(cap(r.own.chunk.Data), cap(r.own.records.Text))
	return r.tasks <= 1 && r.profile.Weight <= smallProfile && largestBuffer <= 2*defaultChunkSize
}

// work is the loop of one worker. It holds an input only while it cuts a task
// from it, so that the others can cut while it parses.
func (r *Reader) work(ctx context.Context, w *worker) {
	for {
		in := r.inputs.pick()
		if in == nil {
			return
		}
		if w != r.own && r.crew.dismiss(w) {
			in.turn.Unlock()
			return
		}
		order := in.nextOrder
		block, err := r.cutTask(ctx, in, w)
		isLast := err != nil || in.exhausted()
		r.crew.charge(w, w.memory(0))
		r.inputs.putBack(in, isLast)

		liesWithInput := err != nil
		if err == nil {
			r.countTask(ctx)
			err = w.parse(ctx, in.Input, order, block)
		}
		if marked, ok := errors.AsType[*shred.InputError](err); ok {
			liesWithInput = true
			err = marked.Err
		}
		w.giveBack()
		if err == nil || err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a fault, and not the end.
			liesWithInput = false
			err = r.endTask(ctx, w, order, isLast)
			r.reviewCrew(ctx, w)
		}
		if err != nil {
			if r.ordered != nil {
				r.ordered.fail()
			}
			err = withInputName(in.Name, err)
			if liesWithInput && r.maySetAside(ctx, in.Input, err) {
				r.inputs.setAside(in, order, err)
			} else {
				r.inputs.fail(order, err)
			}
		}
		if r.inputs.release(in) {
			r.closeInput(in, order)
		}
	}
}

// endTask lets the tasks after one have their turn, and helps with the jobs that come of it.
func (r *Reader) endTask(ctx context.Context, w *worker, order uint64, isLast bool) error {
	if r.ordered == nil {
		return nil
	}
	next := order + 1
	if isLast {
		next = (order>>inputShift + 1) << inputShift
	}
	r.ordered.endTask(order, next)
	r.ordered.keepPace(order, 2*r.crew.size())
	return r.ordered.help(ctx, &w.hands)
}

// cutTask takes the next task from an input. That is a block or, if the block
// is nil, a chunk of text in the worker's buffer. It returns io.EOF at the end.
func (r *Reader) cutTask(ctx context.Context, in *openInput, w *worker) (source.Block, error) {
	ctx, wanted := r.inputs.admit(ctx, in)
	if !wanted {
		return nil, io.EOF
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if in.closer == nil {
		if err := r.open(ctx, in); err != nil {
			return nil, err
		}
	}
	if in.blocks != nil {
		return in.blocks.Next()
	}
	return nil, in.cutter.Next(&w.chunk, w.grower)
}

// countTask starts the second worker at the second task. So a small run starts no goroutine.
func (r *Reader) countTask(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tasks++
	if r.tasks == 2 {
		r.hire(ctx, 0)
	}
}

// reviewCrew follows each task. It starts another worker if there is room for one like w.
func (r *Reader) reviewCrew(ctx context.Context, w *worker) {
	r.profile.Lock()
	paths := r.profile.Weight
	r.profile.Unlock()
	r.crew.charge(w, w.memory(paths))

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tasks > 2 {
		r.hire(ctx, w.charged)
	}
}

func (r *Reader) hire(ctx context.Context, memory int64) {
	if !r.crew.hire(memory) {
		return
	}
	r.helpers.Go(func() {
		w := newWorker(r)
		w.charged = memory
		r.work(ctx, w)
	})
}

// keepRejects passes bad records on, and fails once there are too many.
func (r *Reader) keepRejects(order uint64, lines []byte, count int) error {
	if err := r.keeper.KeepRejects(order, lines); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rejected += int64(count)
	limit := r.options.MaxRejects
	if limit > 0 && r.rejected > limit {
		return &TooManyRejectsError{Limit: limit, Example: FirstReject(lines)}
	}
	return nil
}

func (r *Reader) noteOutside(order uint64, outside report.Outside) {
	if outside.Documents == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outsides = append(r.outsides, taskOutside{order, outside})
}

// addCounts adds what a cutter has counted to the profile.
func (r *Reader) addCounts(counts report.Counts) {
	r.profile.Lock()
	defer r.profile.Unlock()
	r.profile.Counts.Add(counts)
}

// withInputName makes sure that an error says which input it is about.
func withInputName(name string, err error) error {
	if fault, ok := errors.AsType[*outputError](err); ok {
		return fault.error
	}
	_, hasPlace := errors.AsType[*table.RecordError](err)
	cancelled := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	if hasPlace || cancelled || strings.Contains(err.Error(), name) {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}
