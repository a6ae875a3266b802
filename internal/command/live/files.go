package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/onlynew"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Files is the feed of files that appear, grow and are rotated. They can be read again,
// so it gathers nothing, and each tick looks at them anew.
type Files struct {
	follower *onlynew.Follower
	notify   func(table.Note)
	urgent   chan struct{}
	// stopped is set by Stop, and tookLast once a tick has looked at the files after that.
	stopped, tookLast bool
	// missing counts the ticks in a row at which some name had no file.
	missing int

	lag  atomic.Int64
	away atomic.Bool
}

// NewFiles returns the feed of files, directories and globs, for a run with those options.
func NewFiles(names []string, from source.Options, o Options) *Files {
	options := onlynew.Options{Plan: o.Plan, Rejects: o.Rejects != nil, MaxRecordSize: cmp.Or(o.MaxRecordSize, engine.DefaultMaxRecordSize())}
	return &Files{follower: onlynew.NewFollower(names, from, options), urgent: make(chan struct{}, 1)}
}

// Start implements [feed.Feed].
func (f *Files) Start(_ context.Context, notify func(table.Note)) error {
	f.notify = notify
	f.hurry() // What the files have already does not wait for the first tick.
	return nil
}

func (f *Files) hurry() {
	select {
	case f.urgent <- struct{}{}:
	default:
	}
}

// Resume implements [feed.Feed].
func (f *Files) Resume(_ context.Context, stored table.Stored) error {
	f.follower.Resume(stored)
	f.tookLast = false
	return nil
}

// Urgent implements [feed.Feed].
func (f *Files) Urgent() <-chan struct{} { return f.urgent }

// Take implements [feed.Feed].
func (f *Files) Take(ctx context.Context) (feed.Batch, error) {
	if f.tookLast {
		return feed.Batch{Notes: f.follower.Unfinished()}, io.EOF
	}
	f.tookLast = f.stopped
	tick, err := f.next(ctx)
	f.tellAway(err)
	if mayPass(err) {
		return feed.Batch{}, nil
	}
	if err != nil {
		return feed.Batch{}, err
	}
	f.tellMissing(tick.Missing)
	f.lag.Store(tick.Waiting)
	if len(tick.Inputs) == 0 {
		f.finish(tick)
	}
	if tick.More {
		f.hurry()
	}
	return f.batch(tick), nil
}

// next tries a few times, since a rotation is over in a moment and the next tick may be far.
func (f *Files) next(ctx context.Context) (*onlynew.Tick, error) {
	const mostTries = 5
	for try := 1; ; try++ {
		tick, err := f.follower.Next(ctx)
		if !errors.Is(err, onlynew.ErrReplaced) || try == mostTries {
			return tick, err
		}
	}
}

func (f *Files) batch(tick *onlynew.Tick) feed.Batch {
	batch := feed.Batch{
		Notes:    tick.Notes(),
		Position: tick.Position,
		WayOn:    "the next run starts before it, so mend the file or give option `rejects`",
	}
	for i, in := range tick.Inputs {
		batch.Stretches = append(batch.Stretches, feed.Stretch{Input: in, Line: tick.Line(i), SetAside: func() { tick.SetAside(i) }})
	}
	batch.Ack = func(count int) error {
		if count == len(tick.Inputs) {
			f.finish(tick)
		}
		return nil
	}
	return batch
}

// finish follows a tick that has nothing more to read. Its files must not stay open until
// the next, as Windows would not let them be rotated.
func (f *Files) finish(tick *onlynew.Tick) {
	f.lag.Store(tick.Later)
	tick.Close()
}

// tellAway says when the store of the files goes away, and when it is back.
func (f *Files) tellAway(err error) {
	isAway := errors.Is(err, table.ErrUnavailable)
	wasAway := f.away.Swap(isAway)
	switch {
	case isAway && !wasAway:
		f.notify(table.Note{Kind: "waiting", Count: 1, Message: fmt.Sprintf("waiting for the input, and trying again: %v", err)})
	case wasAway && err == nil:
		f.notify(table.Note{Kind: "waiting", Count: 1, Message: "the input is back"})
	}
}

// tellMissing says once that a name has no file. One tick alone may have met a rotation.
func (f *Files) tellMissing(missing []error) {
	f.missing++
	if len(missing) == 0 {
		f.missing = 0
	}
	if f.missing != 2 {
		return
	}
	for _, err := range missing {
		f.notify(table.Note{Kind: "waiting", Count: 1, Message: fmt.Sprintf("waiting for files: %v", err)})
	}
}

// Stop implements [feed.Feed]. One more tick follows, and any backlog stays in the files.
func (f *Files) Stop() { f.stopped = true }

// Status implements [feed.Feed]. The lag is what the last tick has found.
func (f *Files) Status() feed.Status { return feed.Status{LagBytes: f.lag.Load(), Away: f.away.Load()} }

// Close implements [feed.Feed].
func (f *Files) Close() error {
	f.follower.Close()
	return nil
}
