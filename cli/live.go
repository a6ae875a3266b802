package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// liveFlags turn a task into one that follows a feed.
type liveFlags struct {
	// on is set by --live, and follow by --follow, which needs no --live.
	on, follow bool
	every      time.Duration
	// spool has no folder unless the user has named one.
	spool feed.Spool
}

func (f *liveFlags) declare(cmd *cobra.Command) {
	g := flagGroup{cmd, "Live"}
	g.add("live", "", "Follow an endless feed, and append its records as they come", setSwitch(&f.on))
	g.add("follow", "", "Keep loading what is new in files that appear, grow and are rotated", setSwitch(&f.follow))
	g.add("every", "TIME", "How often a live feed is written (default: 1s, or 1m into a directory)", setDuration(&f.every))
	g.addPlace("spool", "DIR", "Where a pipe's or MQTT's messages wait to be written (default: in ~/.local/state/unnest)", &f.spool.Dir)
	g.add("max-spool", "SIZE", "Take no more messages while the spool is this large (default: 1GiB)", setSize(&f.spool.Max))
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

func (f liveFlags) isOn() bool { return f.on || f.follow }

// flag returns the flag that has made the task live.
func (f liveFlags) flag() string {
	if f.follow {
		return "--follow"
	}
	return "--live"
}

// runLive writes the feed of a prepared task until it ends or ctx does.
func (a *app) runLive(ctx context.Context, t *task, watched *watchedFeed) (_ *table.Report, err error) {
	watched.running.Store(true)
	defer func() {
		watched.failed.Store(err != nil)
		watched.running.Store(false)
	}()
	f := t.live
	var storesChoice table.Sink
	if t.auto && f.follow {
		storesChoice, err = a.chooseForFollowed(ctx, t)
	} else {
		err = a.keepStoredChoice(ctx, t)
	}
	if err != nil {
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
	notify := func(note table.Note) { a.console.notes(note) }
	options := unnest.LiveOptions{Every: f.interval(t.destination), Stop: stop, Notify: notify, Monitor: &watched.monitor}
	from, err := run.openFeed(ctx, f, &options)
	if err != nil {
		return nil, err
	}
	t.destination.onWait = notify
	first, later, err := a.openLiveSinks(t.destination)
	if err != nil {
		return nil, err
	}

	a.console.notes(t.destination.notes...)
	options.RunOptions = run.options()
	options.First = cmp.Or(storesChoice, first)
	report, err := t.normalizer.Live(ctx, from, later, options)
	if err != nil {
		return report, err
	}
	return report, run.finish(report)
}

// openFeed is [taskRun.open] for a feed. It returns a broker's feed, the files to
// follow, or else the inputs, for which it sets the spool in options.
func (r *taskRun) openFeed(ctx context.Context, f liveFlags, options *unnest.LiveOptions) (any, error) {
	t := r.task
	if broker := brokerOf(t.inputs); broker != nil {
		return r.openBroker(broker, f)
	}
	if f.follow {
		return r.openFollowed(ctx)
	}
	inputs, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	options.Spool = f.spool
	// A file can be read again, and standard output has no name that a later run would share.
	isStream := len(inputs) == 1 && inputs[0].File == nil
	if f.spool.Dir == "" && isStream && t.destination.kind != onStdout {
		options.Spool.Numbered = true
		options.Spool.Dir, err = t.defaultSpool("pipe")
	}
	if err != nil {
		r.app.console.notes(table.Note{Kind: "no_spool", Count: 1, Message: err.Error() + "; until then, records wait in memory"})
	}
	return inputs, nil
}

// prepareAny prepares a task as a batch or as a feed.
func (a *app) prepareAny(t *task, s spec.Spec) error {
	switch {
	case t.live.isOn():
		return a.prepareLive(t, s)
	case t.live != liveFlags{}:
		return table.Usagef("--every, --spool or --max-spool needs --live")
	}
	return a.prepare(t, s)
}

// prepareLive is prepare for a feed, which has other defaults: NDJSON on standard
// output, and append.
func (a *app) prepareLive(t *task, s spec.Spec) error {
	// Following files loads only what is new in any case.
	t.onlyNew = t.onlyNew && !t.live.follow
	if t.onlyNew {
		return table.Usagef("--only-new is for a run that ends, and not for --live; --follow keeps loading what is new")
	}
	if t.output.to == "" && isStdout(t.output.output) {
		t.output.to = toNDJSON
	}
	if err := a.prepare(t, s); err != nil {
		return err
	}
	d := &t.destination
	if d.kind == inFile && !d.typ.appends {
		return table.Usagef("%s cannot add to the file %s; write to a database, a directory (-o DIR/) or standard output", t.live.flag(), d.place)
	}
	if t.live.follow {
		if err := t.checkFollow(); err != nil {
			return err
		}
	}
	if t.output.ifExists != "" {
		return nil
	}
	if d.typ.appends && t.records.table == "" && !readsStdin(t.inputs) && brokerOf(t.inputs) == nil {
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
	if !d.addsRows() {
		first, err = a.openPartsSink(d)
		if err != nil {
			return nil, nil, err
		}
		d.ifExists = sink.Append
	}
	later, err = a.openPartsSink(d)
	return first, later, err
}

// openPartsSink is openSink, except that a directory of files grows by parts.
func (a *app) openPartsSink(d destination) (table.Sink, error) {
	if d.typ.open != nil {
		return a.openSink(d)
	}
	store, err := a.openStore(d.place)
	if err != nil {
		return nil, err
	}
	return sink.Parts(store, d.format, d.ifExists, sink.OnWait(d.onWait)), nil
}
