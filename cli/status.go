package cli

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/table"
)

// statusFlags say how a process tells of its live feeds.
type statusFlags struct {
	// every counts only where everyGiven is set, and 0 is then never.
	every      time.Duration
	everyGiven bool
	metrics    string
}

const defaultStatusEvery = time.Minute

func (f *statusFlags) declare(cmd *cobra.Command) {
	g := flagGroup{cmd, "Live"}
	g.add("status", "TIME", "How often to print records, rejects, lag and spool; 0 for never (default: 1m)", func(text string) error {
		f.everyGiven = true
		if every, err := time.ParseDuration(text); err == nil && every == 0 {
			f.every = 0
			return nil
		}
		return setDuration(&f.every)(text)
	})
	g.add("metrics", "ADDRESS", "Serve the same for Prometheus, such as at 127.0.0.1:9464", setText(&f.metrics))
}

// check refuses the flags where there is no feed to tell of.
func (f statusFlags) check(hasFeed bool) error {
	if !hasFeed && (f.everyGiven || f.metrics != "") {
		return table.Usagef("--status and --metrics need a live feed")
	}
	return nil
}

// watchedFeed is a live task as the status line and the metrics see it.
type watchedFeed struct {
	// name is that of its stream, or else of its table.
	name    string
	console *console
	monitor unnest.Monitor
	running atomic.Bool
	failed  atomic.Bool
}

// watchFeeds prints status lines and serves metrics, until stop is called.
func (a *app) watchFeeds(f statusFlags, feeds []*watchedFeed) (stop func(), err error) {
	stopServing := func() {}
	if f.metrics != "" {
		stopServing, err = a.serveMetrics(f.metrics, feeds)
		if err != nil {
			return nil, err
		}
	}
	if !f.everyGiven {
		f.every = defaultStatusEvery
	}
	done := make(chan struct{})
	var printer sync.WaitGroup
	if f.every > 0 && !a.console.quiet {
		printer.Go(func() { printStatus(feeds, f.every, done) })
	}
	return func() {
		close(done)
		printer.Wait()
		stopServing()
	}, nil
}

func printStatus(feeds []*watchedFeed, every time.Duration, done <-chan struct{}) {
	ticks := time.NewTicker(every)
	defer ticks.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticks.C:
		}
		for _, f := range feeds {
			if f.running.Load() || f.failed.Load() {
				f.console.line(cyan, "status:", f.statusLine())
			}
		}
	}
}

func (f *watchedFeed) statusLine() string {
	progress, status := f.monitor.Read()
	lag := humanize.IBytes(uint64(max(status.LagBytes, 0)))
	if status.Lag > 0 {
		lag = plural(status.Lag, "message")
	}
	parts := []string{
		plural(progress.Records, "record"),
		humanize.Comma(progress.Rejected) + " rejected",
		"lag " + lag,
		"spool " + humanize.IBytes(uint64(max(status.SpoolBytes, 0))),
	}
	line := strings.Join(parts, ", ")
	switch {
	case f.failed.Load():
		return line + "; it has failed"
	case status.Away && progress.Away:
		return line + "; waiting for the input and the destination"
	case status.Away:
		return line + "; waiting for the input"
	case progress.Away:
		return line + "; waiting for the destination"
	}
	return line
}
