package cli

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/internal/pipeline/onlynew"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// checkFollow refuses what does not go with --follow.
func (t *task) checkFollow() error {
	switch {
	case readsStdin(t.inputs) || brokerOf(t.inputs) != nil:
		return table.Usagef("--follow needs files or s3:// objects; a pipe or a broker needs --live")
	case t.live.spool.Dir != "" || t.live.spool.Max != 0:
		return table.Usagef("--follow needs no spool, since files can be read again")
	case t.records.table == "" && t.destination.kind != onStdout:
		return table.Usagef("--follow needs --table, so that the name of a file cannot pick the table")
	}
	return refuseFollowed(t.inputs, t)
}

// refuseFollowed refuses a task that would write to files which some names follow, now or later.
func refuseFollowed(followed []string, t *task) error {
	names := onlynew.ParseNames(followed)
	for _, output := range t.targets() {
		if output.place == "" || output.place == "-" {
			continue
		}
		files := []string{output.place}
		if output.directory {
			for _, extension := range append([]string{".json", ".parquet"}, t.destination.typ.extensions...) {
				files = append(files, output.place+path.Join("/", t.records.table, "part-00000"+extension))
			}
		}
		if slices.ContainsFunc(files, names.Cover) || output.directory && names.Within(output.place) {
			return overlapError{table.Usagef("the output %s is among the inputs that are followed", output.place)}
		}
	}
	return nil
}

// openFollowed is [taskRun.open] for files that are followed.
func (r *taskRun) openFollowed(ctx context.Context) (unnest.Files, error) {
	t := r.task
	options, err := r.app.sourceOptions(t.input, nil)
	if err != nil {
		return unnest.Files{}, err
	}
	// Any other fault of the inputs shows at the first tick.
	present, _ := r.presentInputs(ctx)
	t.machine.limitMemory()
	return unnest.Files{Names: t.inputs, Options: options}, r.claimOutputs(r.app.mayOverlap(present, t.targets()))
}

// presentInputs returns the followed files that are there now.
func (r *taskRun) presentInputs(ctx context.Context) ([]source.Input, error) {
	flags := r.task.input
	flags.keepArchives = true
	var present []source.Input
	for _, name := range r.task.inputs {
		inputs, err := r.app.openInputs(ctx, flags, []string{name}, &progress{})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		present = append(present, inputs...)
	}
	return present, nil
}

// chooseForFollowed carries out --auto by the files that are there. It returns the sink
// for the first rows, which stores the choice with them, or nil if any sink will do.
func (a *app) chooseForFollowed(ctx context.Context, t *task) (table.Sink, error) {
	run := a.newRun(t)
	defer run.close()
	run.sample = sampleBytes
	inputs, err := run.presentInputs(ctx)
	if err != nil {
		return nil, err
	}
	first, later, err := a.openLiveSinks(t.destination)
	if err != nil {
		return nil, err
	}
	if first == nil {
		first = later
	}
	found, err := run.advise(ctx, inputs, first.Limits(), false)
	if err != nil {
		return nil, err
	}
	if found.Records == 0 && len(found.earlier.tables) == 0 {
		return nil, table.Usagef("--auto has no record to choose by; start again once the files have some")
	}
	if err := run.apply(found); err != nil {
		return nil, err
	}
	run.hideProgress()
	a.console.notes(*run.choice)
	if !first.Limits().Checkpoints {
		return nil, nil //nolint:nilnil // Nothing is stored.
	}
	return found.earlier.storing(first, found.chosen), nil
}
