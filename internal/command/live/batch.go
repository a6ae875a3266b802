package live

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/message"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// write commits a batch and acknowledges it. Where the engine refuses a record, it
// commits those before it and then tries the rest again, which either fails at its
// first record or gets further.
func (r *run) write(ctx context.Context, batch feed.Batch) error {
	if batch.Len() == 0 {
		return r.commit(ctx, batch, 0, 0)
	}
	for from := 0; from < batch.Len(); {
		to, err := r.commitFrom(ctx, batch, from)
		if err != nil {
			return err
		}
		if batch.Ack != nil {
			if err := batch.Ack(to); err != nil {
				return fmt.Errorf("acknowledging the messages that were written: %w", err)
			}
		}
		from = to
	}
	return nil
}

// commitFrom commits as many messages or stretches as are sound, and returns where
// they end. It fails if that is none.
func (r *run) commitFrom(ctx context.Context, batch feed.Batch, from int) (to int, err error) {
	for to = batch.Len(); to > from; {
		err = oversizeAsFault(r.commit(ctx, batch, from, to))
		if err == nil {
			return to, nil
		}
		// Only a commit shows which record that is. One that fails has written nothing.
		if isOversize(err) {
			to = from + (to-from)/2
			continue
		}
		if !isFault(err) {
			return from, &unwrittenError{from: placeOf(batch, from), cause: err}
		}
		// Each try reads all from the start, since a fault such as a change of type may
		// lie in two records together. All of them together are known to fail.
		to = from + sort.Search(to-from-1, func(i int) bool {
			return r.try(ctx, inputsOf(batch, from, from+i+1)) != nil
		})
	}

	if batch.Split != nil {
		if parts := batch.Split(from); parts.Len() > 1 {
			return from + 1, r.write(ctx, parts)
		}
	}
	switch {
	case !isTooMuch(err):
	case len(batch.Stretches) > 0:
		err = r.commitScreened(ctx, batch, from, err)
		if err == nil {
			return from + 1, nil
		}
		if !isFault(err) {
			return from, &unwrittenError{from: placeOf(batch, from), cause: err}
		}
	case r.hasRoomForRejects() && batch.Messages[from].Fault == nil:
		batch.Messages[from].Fault = withoutPlace(err)
		return r.commitFrom(ctx, batch, from)
	}
	fault := r.blame(batch, from, errors.Unwrap(err))
	if batch.WayOn != "" {
		fault = fmt.Errorf("%w; %s", fault, batch.WayOn)
	}
	return from, fault
}

// inputsOf returns a part of a batch as the engine reads it.
func inputsOf(batch feed.Batch, from, to int) []source.Input {
	if len(batch.Messages) > 0 {
		return []source.Input{message.Input(batch.Messages[from:to])}
	}
	var inputs []source.Input
	for _, stretch := range batch.Stretches[from:to] {
		inputs = append(inputs, stretch.Input)
	}
	return inputs
}

// placeOf returns how errors call the place of a message or a stretch.
func placeOf(batch feed.Batch, i int) string {
	if len(batch.Messages) > 0 {
		return batch.Messages[i].Place()
	}
	return fmt.Sprintf("%s:%d", batch.Stretches[i].Name, batch.Stretches[i].Line)
}

// unwrittenError is a failure of the destination.
type unwrittenError struct {
	// from is the place of the first record that was being written.
	from  string
	cause error
}

func (e *unwrittenError) Error() string {
	return fmt.Sprintf("records from %s on were not written: %v", e.from, e.cause)
}

func (e *unwrittenError) Unwrap() error { return e.cause }

// blame returns the fault of one message or stretch, with its place in the feed.
func (r *run) blame(batch feed.Batch, i int, fault error) error {
	placed, isPlaced := errors.AsType[*table.RecordError](fault)
	switch {
	case !isPlaced && len(batch.Messages) > 0:
		return fmt.Errorf("%s: %w", placeOf(batch, i), fault)
	case !isPlaced:
		return &table.RecordError{File: batch.Stretches[i].Name, Line: batch.Stretches[i].Line, Err: fault}
	case len(batch.Stretches) > 0:
		// The engine counts columns from the start of the text, which may be inside a line.
		stretch := batch.Stretches[i]
		if placed.Line == stretch.LinesBefore+1 && placed.Column > 0 {
			placed.Column += stretch.ColumnsBefore
		}
	}
	if r.rejectsAreUsedUp() {
		return fmt.Errorf("more than %d bad records (option `max_rejects`): %w", r.MaxRejects, fault)
	}
	return fault
}
