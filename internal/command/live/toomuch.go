package live

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// A record that goes past a limit, such as that on columns or on the size of a row, ends
// a batch run. A feed would meet it again at each start, so it makes it a bad record.

// mostScreened is how many such records one stretch may have. Each takes a search, and
// more of them show that the data as a whole needs a rule.
const mostScreened = 100

func isTooMuch(err error) bool {
	_, isPastLimit := errors.AsType[*profile.LimitError](err)
	return isPastLimit || errors.Is(err, plan.ErrLongPath) || isOversize(err)
}

func isOversize(err error) bool {
	_, ok := errors.AsType[*table.OversizeError](err)
	return ok
}

// oversizeAsFault marks that error of the destination as one that lies in the records.
func oversizeAsFault(err error) error {
	if isOversize(err) && !isFault(err) {
		return faultError{err}
	}
	return err
}

// withoutPlace returns the cause of a fault, for a reject that has a place of its own.
func withoutPlace(fault error) error {
	if placed, ok := errors.AsType[*table.RecordError](fault); ok {
		return placed.Err
	}
	return fault
}

// commitScreened commits stretch i, which has failed for being too much, and makes
// bad records of those that it fails at.
func (r *run) commitScreened(ctx context.Context, batch feed.Batch, i int, fault error) error {
	r.screen = &shred.Screen{Refused: map[int]error{}}
	defer func() { r.screen = nil }()
	number := 0
	for isTooMuch(fault) && len(r.screen.Refused) < mostScreened {
		var cause error
		number, cause = r.findTooMuch(number, func(records int) error {
			return r.rehearse(ctx, batch.Stretches[i].Input, records, isOversize(fault))
		})
		if !isTooMuch(cause) {
			return cmp.Or(cause, fault)
		}
		r.screen.Refused[number] = withoutPlace(cause)
		r.screen.Limit = 0
		fault = oversizeAsFault(r.commit(ctx, batch, i, i+1))
		if !r.hasRoomForRejects() {
			break // The fault now has the place of that record.
		}
	}
	return fault
}

// findTooMuch returns the number of the first record with which try fails, and the
// cause. That is nil if there is none. So many records are known to be sound.
func (r *run) findTooMuch(sound int, try func(records int) error) (failing int, cause error) {
	// Nothing tells how many records there are, so the steps double until one fails.
	for step := 1; cause == nil; step *= 2 {
		failing = sound + step
		cause = try(failing)
		if cause == nil && r.screen.Seen <= failing {
			return 0, nil
		}
		if cause == nil {
			sound = failing
		}
	}
	for isTooMuch(cause) && sound+1 < failing {
		middle := (sound + failing) / 2
		if err := try(middle); err != nil {
			failing, cause = middle, err
		} else {
			sound = middle
		}
	}
	return failing, cause
}

// rehearse is [run.try] for the first records of an input. Only writing them shows whether
// a row is too large, so it does that too where it is asked to, and does not commit.
func (r *run) rehearse(ctx context.Context, in source.Input, records int, writes bool) (err error) {
	r.screen.Limit = records
	sink := r.sink()
	defer func() { err = cmp.Or(err, sink.Close()) }()
	dataset := engine.NewDataset(r.Plan)
	defer dataset.Close()
	laidOut, _, err := r.prepare(ctx, dataset, sink, []source.Input{in}, io.Discard)
	if err != nil || !writes || !hasRows(laidOut.Tables) {
		return err
	}
	_, err = dataset.Write(ctx, laidOut, rehearsal{sink}, nil)
	return err
}

// rehearsal stands in for an open sink, and never commits.
type rehearsal struct{ table.Sink }

func (s rehearsal) Commit(ctx context.Context) error { return Rehearse(ctx, s.Sink) }

// Rehearse has a sink that writes some rows only at its commit, as a merge does, write
// those. It does not commit.
func Rehearse(ctx context.Context, sink table.Sink) error {
	if sink, ok := sink.(interface{ Rehearse(context.Context) error }); ok {
		return sink.Rehearse(ctx)
	}
	return nil
}
