package engine

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/plumbing/budget"
	"github.com/unnest/unnest/source"
)

// openInput is an input that workers are taking tasks from. It has either a
// cutter, for text, or blocks.
type openInput struct {
	*source.Input

	// turn is held while a task is cut. It guards the fields of this group.
	turn      sync.Mutex
	nextOrder uint64
	cutter    *cut.Cutter
	blocks    source.Blocks
	closer    io.Closer
	ended     bool

	// The lock of the inputQueue guards the rest.
	index int
	// users counts the unfinished tasks, and one more until the input has ended.
	users int
	// broken is its first fault, if that sets it aside.
	broken *brokenFile
	// cancel ends the wait of an input that [source.Input.Waits].
	cancel context.CancelFunc
}

// exhausted reports whether the input is known to have no more tasks.
func (in *openInput) exhausted() bool { return in.cutter != nil && in.cutter.Done() }

func (r *Reader) open(ctx context.Context, in *openInput) error {
	if in.Blocks != nil {
		blocks, err := in.Blocks(budget.ForReader(ctx, r.options.Threads))
		if err != nil {
			return err
		}
		in.blocks = blocks
		in.closer = blocks
		return nil
	}
	text, err := in.Text(ctx)
	if err != nil {
		return err
	}
	o := r.cutOptions(in.Name)
	o.Lines = in.Lines
	o.Framing = in.Framing
	o.LinesBefore = in.LinesBefore
	o.Header = in.Header
	in.cutter = cut.New(text, o)
	in.closer = text
	return nil
}

// cutOptions returns what the run's options mean for a cutter.
func (r *Reader) cutOptions(name string) cut.Options {
	return cut.Options{
		Plan:         r.profile.Plan,
		Name:         name,
		Rejects:      r.options.Rejects != nil,
		RejectsLarge: r.options.RejectsLarge,
		Size:         r.options.ChunkSize,
		MaxRecord:    r.options.MaxRecordSize,
		TempDir:      r.options.TempDir,
	}
}

// closeInput closes an input whose tasks are all done. order is that of one of them.
func (r *Reader) closeInput(in *openInput, order uint64) {
	if in.cancel != nil {
		defer in.cancel()
	}
	if in.closer == nil {
		return
	}
	err := in.closer.Close()
	if in.cutter != nil {
		err = errors.Join(err, in.cutter.Close())
		r.noteOutside(order, in.cutter.Outside)
		r.addCounts(in.cutter.Counts())
	}
	if err != nil {
		r.inputs.fail(in.nextOrder, withInputName(in.Name, err))
	}
}
