package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/table"
)

// jobFlags are those of the run command.
type jobFlags struct {
	machine machineFlags
	status  statusFlags
	report  string
}

// jobReport has an entry for each stream that was begun.
type jobReport struct {
	failure
	Streams []streamReport `json:"streams"`
}

// streamReport is one stream's part of a job's report.
type streamReport struct {
	Name string `json:"name"`
	failure
	*table.Report
}

func (a *app) jobCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use:     "run [flags] JOB",
		Short:   "Normalize every stream of a job file",
		Example: "  unnest run nightly.yaml --report nightly.json",
		Args:    arguments(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.runJob(cmd.Context(), args[0], f) },
	}
	flagGroup{cmd, "Runs"}.addPlace("report", "FILE", "Write every stream's report or error here, as JSON", &f.report)
	a.declareMachine(cmd, &f.machine)
	f.status.declare(cmd)
	return cmd
}

// runJob runs the streams, and goes on after one that fails.
func (a *app) runJob(ctx context.Context, path string, f jobFlags) error {
	job, tasks, err := a.loadJob(ctx, path, f)
	if err != nil {
		if f.report != "" && a.mayReplaceReport(f.report, []string{path}, err) {
			a.writeFailure(f.report, jobReport{failure: a.failureOf(ctx, err)}, err)
		}
		return err
	}
	reportFile, err := createSideFile(f.report)
	if err != nil {
		return err
	}
	defer reportFile.discard()

	var report jobReport
	report.Streams, err = a.runStreams(ctx, job, tasks, f.status)
	var failed []string
	for _, result := range report.Streams {
		if result.Error != "" {
			failed = append(failed, result.Name)
		}
	}
	if err == nil && len(failed) > 0 {
		err = fmt.Errorf("%d of %s failed: %s", len(failed), plural(int64(len(tasks)), "stream"), strings.Join(failed, ", "))
	}
	if err != nil {
		report.failure = a.failureOf(ctx, err)
	}
	return cmp.Or(reportFile.commitJSON(report), err)
}

// runStreams begins the streams in their order, and returns once all have ended. It
// waits for a batch before it begins the next, while a feed runs on beside the rest.
func (a *app) runStreams(ctx context.Context, job *config.Job, tasks []*task, status statusFlags) ([]streamReport, error) {
	apps := make([]*app, len(tasks))
	watched := make([]*watchedFeed, len(tasks))
	var feeds []*watchedFeed
	for i, stream := range job.Streams {
		apps[i] = a.forStream(stream.Name)
		if tasks[i].live.isOn() {
			watched[i] = &watchedFeed{name: stream.Name, console: apps[i].console}
			feeds = append(feeds, watched[i])
		}
	}
	stopWatching, err := a.watchFeeds(status, feeds)
	if err != nil {
		return nil, err
	}
	defer stopWatching()

	results := make([]streamReport, len(tasks))
	var running sync.WaitGroup
	begun := 0
	for i := 0; i < len(tasks) && err == nil; i++ {
		run := func() { results[i] = apps[i].runStream(ctx, tasks[i], watched[i]) }
		begun++
		if watched[i] != nil {
			running.Go(run)
		} else {
			run()
			err = ctx.Err()
		}
	}
	// Once only feeds are left, a signal is their normal end.
	a.outlastsSignal = err == nil
	running.Wait()
	return results[:begun], err
}

// forStream returns the app for one stream, which may run beside others.
func (a *app) forStream(name string) *app {
	own := *a
	own.stdout = new(*a.stdout)
	own.console = new(*a.console)
	own.console.stream = name
	return &own
}

// runStream runs one stream, and prints its error if it fails. watched is nil for a batch.
func (a *app) runStream(ctx context.Context, t *task, watched *watchedFeed) streamReport {
	result := streamReport{Name: a.console.stream}
	var err error
	if watched != nil {
		result.Report, err = a.runLive(ctx, t, watched)
	} else {
		result.Report, err = a.execute(ctx, t)
	}
	if err == nil || errors.Is(err, errClosedPipe) {
		return result
	}
	if ctx.Err() == nil || a.outlastsSignal {
		a.console.fail(err)
	}
	result.failure = a.failureOf(ctx, a.reportFailure(ctx, t, result.Report, err))
	return result
}

func (a *app) loadJob(ctx context.Context, path string, f jobFlags) (*config.Job, []*task, error) {
	job, err := config.LoadJob(path, streamFlags())
	if err != nil {
		return nil, nil, err
	}
	tasks, err := a.prepareJob(ctx, job, path, f)
	return job, tasks, err
}

// prepareJob checks every stream before any of them runs.
func (a *app) prepareJob(ctx context.Context, job *config.Job, path string, f jobFlags) ([]*task, error) {
	var tasks []*task
	reportTarget := target{place: f.report}
	// unshared gathers what only one stream may write.
	unshared := []target{reportTarget}
	reads := append([]string{path}, job.Included...)
	for _, stream := range job.Streams {
		fault := func(err error) error { return table.Usagef("%s: stream %s: %w", path, stream.Name, err) }
		t, err := a.prepareStream(stream, f)
		if err != nil {
			return nil, fault(err)
		}
		for i, earlier := range tasks {
			if err := refuseBeside(earlier, job.Streams[i].Name, t); err != nil {
				return nil, fault(err)
			}
		}
		tasks = append(tasks, t)

		// A stream may read what an earlier one writes, but not write what one reads.
		// An input that is missing fails its own stream, later.
		flags := t.input
		flags.keepArchives = true
		inputs, _ := a.openInputs(ctx, flags, t.inputs, &progress{})
		reads = append(reads, inputNames(inputs)...)
		if err := a.refuseOverlap(t.targets(), reads, false); err != nil {
			return nil, fault(err)
		}

		// Streams may share a database, but a file or a directory would keep only the last.
		unshared = append(unshared, t.sideTargets()...)
		if !t.destination.typ.appends {
			unshared = append(unshared, target{place: t.destination.place})
		}
	}
	if err := a.refuseOverlap(unshared, nil, false); err != nil {
		return nil, err
	}
	if err := a.refuseOverlap([]target{reportTarget}, reads, false); err != nil {
		return nil, err
	}
	return tasks, f.status.check(slices.ContainsFunc(tasks, func(t *task) bool { return t.live.isOn() }))
}

// refuseBeside refuses a task that cannot run while an earlier stream's feed does.
func refuseBeside(earlier *task, name string, t *task) error {
	switch {
	case !earlier.live.isOn():
		return nil
	case earlier.destination.kind == onStdout && t.destination.kind == onStdout:
		return table.Usagef("the live stream %s writes to standard output already", name)
	case readsStdin(earlier.inputs) && readsStdin(t.inputs):
		return table.Usagef("the live stream %s reads standard input already", name)
	case earlier.live.follow:
		return refuseFollowed(earlier.inputs, t)
	}
	return nil
}

// prepareStream returns the prepared task of a stream, whose fields are set as flags are.
func (a *app) prepareStream(stream config.Stream, f jobFlags) (*task, error) {
	t := &task{inputs: stream.Input, machine: f.machine, inJobReport: f.report != ""}
	flags := t.flagSet()
	for _, setting := range stream.Settings {
		if err := flags.Set(setting.Flag, setting.Value); err != nil {
			return nil, err
		}
	}
	return t, a.prepareAny(t, stream.Spec)
}

// streamFlags lists the flags that a stream may have as fields: those of a task.
func streamFlags() []config.StreamFlag {
	var flags []config.StreamFlag
	new(task).flagSet().VisitAll(func(f *pflag.Flag) {
		_, repeats := f.Annotations[repeatsAnnotation]
		flags = append(flags, config.StreamFlag{Name: f.Name, IsPlace: isPlaceFlag(f), Repeats: repeats})
	})
	return flags
}

// flagSet returns the flags of t, apart from any command.
func (t *task) flagSet() *pflag.FlagSet {
	cmd := &cobra.Command{}
	t.declare(cmd)
	t.live.declare(cmd)
	return cmd.Flags()
}
