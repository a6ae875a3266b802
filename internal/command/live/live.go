// Package live writes an endless feed as a series of appends.
//
// A [feed.Feed] gathers messages. At each tick, [Run] takes those that have arrived
// through the engine's steps, commits their rows together with the feed's position,
// and then tells the feed that they are safe:
//
//	Take ─▶ read ─▶ lay out ─▶ write and commit ─▶ Ack
//
// The destination remembers the layout from tick to tick, just as it does from
// one batch run to the next. A database or a directory does so by itself, and
// [Stream] does it for a plain writer.
//
// When a tick fails for a reason that may pass, the run waits, asks the destination
// for the position that it has, and has the feed go on from there. That is also
// how it starts, so a retry and a restart are the same thing.
//
// A batch run that meets a bad record writes nothing, and can be run again. A
// feed may not be able to repeat itself, so a tick finds the records before the
// bad one and commits them before it fails.
package live

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/table"
)

// Options says how a feed is written.
type Options struct {
	// RunOptions hold for each tick, but MaxRejects counts over the whole feed.
	table.RunOptions
	Plan *plan.Plan
	// Sink takes the rows. First, if set, takes the first rows in its place.
	Sink, First table.Sink
	// Every is the time between ticks.
	Every time.Duration
	// MaxWait is the longest wait for a destination that is away; 0 is no limit.
	MaxWait time.Duration
	// Stop, once closed, ends the run after the feed has handed over what it holds.
	Stop <-chan struct{}
	// Notify, if set, is called with what the run has to say that is new.
	Notify func(table.Note)
	// Monitor, if set, is kept up to date.
	Monitor *Monitor
}

// run is the state of a feed that is being written.
type run struct {
	Options
	feed   feed.Feed
	totals totals
	// commits counts the ticks that have committed rows, and lastCommit is the time of the last.
	commits    int
	lastCommit time.Time
	// outside tells whether any document has had the records path.
	outside report.Outside

	position position
	rejects  *rejectsOnce
	outage   outage
	// screen is set while a stretch is searched for records that are too much.
	screen *shred.Screen
	// stopped is set once the feed has been told to stop.
	stopped bool
}

// Run writes the feed until it ends, fails or is stopped. The report tells what
// was written, also where there is an error.
func Run(ctx context.Context, f feed.Feed, o Options) (_ *table.Report, err error) {
	for _, sink := range []table.Sink{o.First, o.Sink} {
		if aware, ok := sink.(table.FeedAware); ok {
			aware.BeginFeed()
			defer func() { err = cmp.Or(err, aware.EndFeed()) }()
		}
	}
	o.Notify = oneAtATime(o.Notify)
	o.Monitor = cmp.Or(o.Monitor, &Monitor{})
	r := &run{Options: o, feed: f, totals: newTotals(o.Notify, o.CountNulls), rejects: newRejectsOnce(o.Rejects)}
	err = r.run(ctx)
	return r.totals.end(), err
}

// oneAtATime returns notify for many goroutines. notify may be nil.
func oneAtATime(notify func(table.Note)) func(table.Note) {
	var mu sync.Mutex
	return func(note table.Note) {
		mu.Lock()
		defer mu.Unlock()
		if notify != nil {
			notify(note)
		}
	}
}

func (r *run) run(ctx context.Context) (err error) {
	// Wrong options must show before anything is taken in.
	if _, err := r.tickOptions(r.sink().Limits(), nil, r.rejects); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := r.feed.Start(ctx, r.Notify); err != nil {
		return err
	}
	defer func() {
		cancel()
		err = cmp.Or(err, r.feed.Close())
	}()
	defer r.Monitor.watch(r.feed)()

	for {
		end, failure := r.follow(ctx)
		switch {
		case failure != nil:
			if err := r.waitOut(ctx, failure); err != nil {
				return err
			}
		case end != io.EOF: //nolint:errorlint // Only the end itself.
			return end
		case r.stopped:
			return nil
		default:
			return r.outside.CheckFound(r.Plan.Records, r.Sink.Limits())
		}
	}
}

// follow writes the feed from the stored position on, until the feed comes to its
// end or a tick fails.
func (r *run) follow(ctx context.Context) (end, failure error) {
	if err := r.resume(ctx); err != nil {
		return nil, err
	}
	ticks := time.NewTicker(r.Every)
	defer ticks.Stop()
	// What a failed tick has left is overdue.
	overdue := r.outage.failures > 0
	for end == nil {
		if !overdue && !r.stopped {
			select {
			case <-ctx.Done():
			case <-r.Stop:
			case <-ticks.C:
			case <-r.feed.Urgent():
			}
		}
		overdue = false
		if ctx.Err() != nil {
			return context.Cause(ctx), nil
		}
		r.heedStop()

		var batch feed.Batch
		batch, end = r.feed.Take(ctx)
		for _, note := range batch.Notes {
			r.totals.addNote(note)
		}
		if err := r.write(ctx, batch); err != nil {
			return nil, err
		}
		r.endOutage()
	}
	return end, nil
}

// heedStop stops the feed if the run has been told to stop.
func (r *run) heedStop() {
	select {
	case <-r.Stop:
		if !r.stopped {
			r.stopped = true
			r.feed.Stop()
		}
	default:
	}
}

func (r *run) tellProgress() {
	r.Monitor.set(feed.Progress{
		Records:    r.totals.sum.Records,
		Rejected:   r.totals.sum.Rejected,
		Commits:    int64(r.commits),
		LastCommit: r.lastCommit,
		Away:       r.outage.isAway(),
	})
}
