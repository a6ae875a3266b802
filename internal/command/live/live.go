// Package live writes an endless feed as a series of appends.
//
// A [Feed] gathers messages. At each tick, [Run] takes those that have arrived
// through the engine's steps, and then tells the feed that they are safe:
//
//	feed.Take ─▶ read ─▶ lay out ─▶ write and commit ─▶ batch.Ack
//
// The destination remembers the layout from tick to tick, just as it does from
// one batch run to the next. A database or a directory does so by itself, and
// [Stream] does it for a plain writer.
//
// A batch run that meets a bad record writes nothing, and can be run again. A
// feed may not be able to repeat itself, so a tick finds the records before the
// bad one and commits them before it fails.
package live

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/table"
)

// Options says how a feed is written.
type Options struct {
	// RunOptions hold for each tick, but MaxRejects counts over the whole feed.
	table.RunOptions
	Plan *plan.Plan
	// First takes the first rows, and Later all others. They may be the same sink.
	First, Later table.Sink
	// Every is the time between ticks.
	Every time.Duration
	// Stop, once closed, ends the run after a last tick.
	Stop <-chan struct{}
	// Notify, if set, is called with what a tick has to say that is new.
	Notify func(table.Note)
}

// run is the state of a feed that is being written.
type run struct {
	Options
	totals totals
	// commits counts the ticks that have committed rows.
	commits int
	// outside tells whether any document has had the records path.
	outside report.Outside
}

// Run writes the feed until it ends, fails or is stopped. The report tells what
// was written, also where there is an error.
func Run(ctx context.Context, feed Feed, o Options) (_ *table.Report, err error) {
	for _, sink := range []table.Sink{o.First, o.Later} {
		if aware, ok := sink.(table.FeedAware); ok {
			aware.BeginFeed()
			defer func() { err = cmp.Or(err, aware.EndFeed()) }()
		}
	}
	r := &run{Options: o, totals: newTotals(o.Notify, o.CountNulls)}
	// A wrong destination must not wait for the first record to show.
	err = r.try(ctx, nil)
	if err == nil || isFault(err) {
		err = r.follow(ctx, feed)
	}
	return r.totals.end(), err
}

func (r *run) follow(ctx context.Context, feed Feed) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	feed.Start(ctx)
	ticks := time.NewTicker(r.Every)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-r.Stop:
			batch, end := feed.Stop()
			return cmp.Or(r.write(ctx, batch), end)
		case <-ticks.C:
		case <-feed.Urgent():
		}

		batch, end := feed.Take()
		if err := r.write(ctx, batch); err != nil {
			return err
		}
		if end == io.EOF { //nolint:errorlint // Only the end itself.
			return r.outside.CheckFound(r.Plan.Records, r.Later.Limits())
		}
		if end != nil {
			return end
		}
	}
}
