package engine

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/unnest/unnest/internal/pipeline/profile"
)

// follower encodes rows while later ones are read. It only makes jobs, which the workers
// do between their tasks, so that rows are mostly encoded on the core that made them.
//
// Its methods are called under the lock of [kept], and in the order of the input. So its
// batches do not depend on the number of threads.
type follower interface {
	// follows reports whether the next rows of t are likely to be taken soon.
	follows(t *profile.Table) bool
	// passesOver gives up the rows of t for good, unless it has taken any, and reports whether it has done so.
	passesOver(t *profile.Table) bool
	sighted(s profile.Sighting)
	// arrived is told of the last of a table's segments, and may append a job.
	arrived(due []job, t *profile.Table, segments []segment) []job
	// ended appends the jobs for the rows that are left at the end of the input.
	ended(due []job, rows map[*profile.Table][]segment) []job

	// These are called without the lock: finish once all jobs are done, and close when the dataset is.
	finish() error
	close()
}

// A table is drafted, or streamed under a lock, once its rows take this share of the memory.
// By then most of its columns have shown their types, and a smaller table would gain nothing.
const followAfterShare = 64

// job encodes one batch. It may wait for jobs that were made before it. If it fails,
// it wakes those that wait for it.
type job func(ctx context.Context, h *hands) error

// hands is what one goroutine keeps from job to job.
type hands struct {
	buffers batchBuffers
	// encoders has its encoder for each table, of the follower's own type.
	encoders map[*profile.Table]any
}

// encoderOf returns the encoder that h has for a table, which it makes on first use.
func encoderOf[E any](h *hands, t *profile.Table, create func() E) E {
	if h.encoders[t] == nil {
		if h.encoders == nil {
			h.encoders = map[*profile.Table]any{}
		}
		h.encoders[t] = create()
	}
	return h.encoders[t].(E)
}

// jobsPerTurn is one more than a worker makes, so that a backlog shrinks, and yet is not
// left to one worker while the others have ended.
const jobsPerTurn = 2

// help does a few of the jobs that are due.
func (k *kept) help(ctx context.Context, h *hands) error { return k.work(ctx, h, jobsPerTurn) }

func (k *kept) work(ctx context.Context, h *hands, most int) error {
	for ; most > 0 && k.follower != nil; most-- {
		next := k.takeJob()
		if next == nil {
			return nil
		}
		if err := next(ctx, h); err != nil {
			return &outputError{err}
		}
	}
	return nil
}

func (k *kept) takeJob() job {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.due) == 0 {
		return nil
	}
	next := k.due[0]
	k.due[0] = nil
	k.due = k.due[1:]
	return next
}

// finishJobs does those that are left at the end of the input, on so many goroutines at most.
func (k *kept) finishJobs(ctx context.Context, own *hands, threads int) error {
	k.due = k.follower.ended(k.due, k.rows)
	jobs := len(k.due)
	var others errgroup.Group
	for range min(threads, jobs/jobsPerTurn) - 1 {
		others.Go(func() error { return k.work(ctx, new(hands), jobs) })
	}
	err := k.work(ctx, own, jobs)
	if othersErr := others.Wait(); err == nil {
		return othersErr
	}
	return err
}

// outputError is the fault of a job, which has nothing to do with the input at hand.
type outputError struct{ error }

func (e *outputError) Unwrap() error { return e.error }
