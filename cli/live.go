package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// liveFlags turn the main command into one that follows a feed.
type liveFlags struct {
	on    bool
	every time.Duration
}

func (f *liveFlags) declare(cmd *cobra.Command) {
	g := flagGroup{cmd, "Live"}
	g.add("live", "", "Follow an endless feed, and append its records as they come", setSwitch(&f.on))
	g.add("every", "TIME", "How often a live feed is written (default: 1s, or 1m into a directory)", setDuration(&f.every))
}

// everyForFiles is the default time between ticks where each of them leaves files behind.
const everyForFiles = time.Minute

// interval returns the time between ticks, or zero for the library's default.
func (f liveFlags) interval(d destination) time.Duration {
	if f.every == 0 && d.kind == inDirectory {
		return everyForFiles
	}
	return f.every
}

func (f liveFlags) given() bool { return f.on || f.every != 0 }

// follow writes a feed until it ends or ctx does.
func (a *app) follow(ctx context.Context, t *task, s spec.Spec, f liveFlags) (*table.Report, error) {
	if !f.on {
		return nil, table.Usagef("--every needs --live")
	}
	if err := a.prepareLive(t, s); err != nil {
		return nil, err
	}
	if err := a.keepStoredChoice(ctx, t); err != nil {
		return nil, err
	}
	// A signal only stops the reading. What has been read by then is still written.
	stop := ctx.Done()
	ctx = context.WithoutCancel(ctx)
	a.outlastsSignal = true

	t.input.endless = true
	run := a.newRun(t)
	run.live = true
	defer run.close()
	inputs, err := run.open(ctx)
	if err != nil {
		return nil, err
	}
	notify := func(note table.Note) { a.console.notes(note) }
	t.destination.onWait = notify
	first, later, err := a.openLiveSinks(t.destination)
	if err != nil {
		return nil, err
	}

	a.console.notes(t.destination.notes...)
	options := unnest.LiveOptions{RunOptions: run.options(), First: first, Every: f.interval(t.destination), Stop: stop, Notify: notify}
	report, err := t.normalizer.Live(ctx, inputs, later, options)
	if err != nil {
		return report, err
	}
	return report, run.finish(report)
}

// prepareLive is prepare for a feed, which has other defaults: NDJSON on standard
// output, and append.
func (a *app) prepareLive(t *task, s spec.Spec) error {
	if t.onlyNew {
		return table.Usagef("--only-new is for a run that ends, and not for --live")
	}
	if t.output.to == "" && isStdout(t.output.output) {
		t.output.to = toNDJSON
	}
	if err := a.prepare(t, s); err != nil {
		return err
	}
	d := &t.destination
	if d.kind == inFile && !d.typ.appends {
		return table.Usagef("--live cannot add to the file %s; write to a database, a directory (-o DIR/) or standard output", d.place)
	}
	if t.output.ifExists != "" {
		return nil
	}
	if d.typ.appends && t.records.table == "" && !readsStdin(t.inputs) {
		return table.Usagef("--live needs --table here, so that the name of a file cannot pick the table")
	}
	d.ifExists = sink.Append
	return nil
}

// openLiveSinks returns the sinks for the first rows of a feed and for the later
// ones. Only the first may fail on, or replace, what is there. It is nil where
// one sink serves for all rows.
func (a *app) openLiveSinks(d destination) (first, later table.Sink, err error) {
	if d.kind == onStdout {
		return nil, unnest.LiveStream(a.stdout, d.format), nil
	}
	first, err = a.openLiveSink(d)
	if err != nil {
		return nil, nil, err
	}
	if !d.addsRows() {
		d.ifExists = sink.Append
	}
	later, err = a.openLiveSink(d)
	return first, later, err
}

// openLiveSink is openSink, except that a directory of files grows by parts.
func (a *app) openLiveSink(d destination) (table.Sink, error) {
	if d.typ.open != nil {
		return a.openSink(d)
	}
	store, err := a.openStore(d.place)
	if err != nil {
		return nil, err
	}
	return sink.Parts(store, d.format, d.ifExists), nil
}
