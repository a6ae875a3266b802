package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unnest/unnest/internal/pipeline/onlynew"
	"github.com/unnest/unnest/internal/plumbing/backoff"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/table"
)

const (
	// remindEvery is how often a wait that goes on is told again.
	remindEvery = 5 * time.Minute
	// usualConflicts in a row are tried again at once, and without a word. Each
	// means only that another process has committed.
	usualConflicts = 20
)

// outage is a row of ticks that have failed for reasons that may pass.
type outage struct {
	failures int
	pauses   backoff.Pauses
	// since is when the run began to wait, and told when it last said so.
	since, told time.Time
}

func (o *outage) isAway() bool { return !o.since.IsZero() }

// mayPass reports whether trying again can mend an error.
func mayPass(err error) bool {
	return errors.Is(err, table.ErrUnavailable) || tempfile.IsDiskFull(err) || isConflict(err)
}

func isConflict(err error) bool {
	_, ok := errors.AsType[*table.ConflictError](err)
	return ok
}

// waitOut returns when it is time to try again after a failure. If the run must
// end instead, it returns the error to end with.
func (r *run) waitOut(ctx context.Context, failure error) error {
	// A stream cannot take back the part of a tick that it was given.
	// It is given nothing of one whose file was rotated under it.
	canRetry := r.Sink.Limits().Checkpoints && !r.position.isLost() || errors.Is(failure, onlynew.ErrReplaced)
	if !canRetry || !mayPass(failure) || ctx.Err() != nil {
		return failure
	}
	o := &r.outage
	o.failures++
	if isConflict(failure) && o.failures <= usualConflicts {
		return nil
	}
	if r.stopped {
		return r.giveUp(failure)
	}

	if !o.isAway() {
		o.since = time.Now()
		r.tellProgress()
	}
	if r.MaxWait > 0 && time.Since(o.since) >= r.MaxWait {
		return r.giveUp(failure)
	}
	if time.Since(o.told) >= remindEvery {
		o.told = time.Now()
		if unwritten, ok := errors.AsType[*unwrittenError](failure); ok {
			failure = unwritten.cause
		}
		r.tellWait(fmt.Sprintf("waiting for the destination, and trying again: %v", failure))
	}

	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-r.Stop:
		r.heedStop() // One last try follows.
	case <-time.After(o.pauses.Next()):
	}
	return nil
}

func (r *run) giveUp(failure error) error {
	if r.feed.Status().SpoolBytes == 0 {
		return failure
	}
	return fmt.Errorf("%w; what was not written waits in the spool for the next run", failure)
}

// endOutage follows a tick that has succeeded.
func (r *run) endOutage() {
	past := r.outage
	r.outage = outage{}
	if past.isAway() {
		r.tellWait(fmt.Sprintf("the destination is back after %s", time.Since(past.since).Round(100*time.Millisecond)))
		r.tellProgress()
	}
}

func (r *run) tellWait(message string) {
	r.Notify(table.Note{Kind: "waiting", Count: 1, Message: message})
}
