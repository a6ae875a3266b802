package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/table"
)

// normalizeCommand returns the command that runs where no other is named.
func (a *app) normalizeCommand() *cobra.Command {
	var (
		t      task
		status statusFlags
	)
	cmd := &cobra.Command{
		Use:   "unnest [flags] [INPUT...]",
		Short: "unnest turns nested JSON into flat, typed tables, and loses no value on the way.",
		Example: `  unnest orders.json                     # a table in the terminal; CSV when piped
  unnest 'logs/*.ndjson.gz' -o logs.parquet
  unnest quakes.json --records features --arrays tables -o quakes.sqlite
  curl -s $API | unnest --records data --explode items --to ndjson
  unnest events.ndjson -o postgres://localhost/shop --table events`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			askedNothing := len(args) == 0 && cmd.Flags().NFlag() == 0
			if askedNothing && isTerminal(a.stdin) {
				return cmd.Help()
			}
			t.inputs = args
			t.configuration = config.FilesOf(t.settings)
			report, err := a.normalize(cmd.Context(), &t, status)
			return a.reportFailure(cmd.Context(), &t, report, err)
		},
	}
	t.declare(cmd)
	a.declareMachine(cmd, &t.machine)
	t.live.declare(cmd)
	status.declare(cmd)
	t.settings.declare(cmd)
	return cmd
}

// normalize runs a task as a batch or as a feed.
func (a *app) normalize(ctx context.Context, t *task, status statusFlags) (*table.Report, error) {
	s, err := config.FromFlags(t.settings)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(status.check(t.live.isOn()), a.prepareAny(t, s)); err != nil {
		return nil, err
	}
	if !t.live.isOn() {
		return a.execute(ctx, t)
	}
	watched := &watchedFeed{name: cmp.Or(t.records.table, "data"), console: a.console}
	stopWatching, err := a.watchFeeds(status, []*watchedFeed{watched})
	if err != nil {
		return nil, err
	}
	defer stopWatching()
	return a.runLive(ctx, t, watched)
}

// execute runs a prepared task as one batch, and prints its report. An error may
// come with a report of what is known.
func (a *app) execute(ctx context.Context, t *task) (*table.Report, error) {
	run := a.newRun(t)
	defer run.close()
	inputs, err := run.open(ctx)
	if err != nil {
		return nil, err
	}
	t.destination.onWait = run.interject
	out, err := a.openSink(t.destination)
	if err != nil {
		return nil, err
	}
	if isPipe(a.stdout.to) {
		a.stdout.stop = ctx.Done()
	}

	run.showProgress()
	if t.auto {
		inputs, out, err = run.chooseFlags(ctx, inputs, out)
		if err != nil {
			return nil, err
		}
	}
	report, err := t.normalizer.Run(ctx, inputs, out, run.options())
	if err != nil {
		return report, err
	}
	return report, run.finish(report)
}
