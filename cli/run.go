package cli

import (
	"context"
	"slices"
	"time"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// taskRun is a task under way, with what surrounds its work: the progress bar, the
// rejects and the report. A batch, a live feed, Spark and the schema command all
// go through the same steps:
//
//	run := a.newRun(t)
//	defer run.close()
//	inputs, err := run.open(ctx)
//	report, err := normalize(inputs, run.options()) // each in its own way
//	err = run.finish(report)
type taskRun struct {
	app      *app
	task     *task
	started  time.Time
	progress progress
	// hideProgress takes the bar away, if it is shown.
	hideProgress func()
	// live is set for a feed, whose rejects and notes show as they come.
	live bool

	// copies keeps streams for --auto, which reads them twice. choice tells its flags.
	copies source.Copies
	choice *table.Note
	// sample is the most bytes that --auto looks at, or 0 for all.
	sample int64

	// Each of these is nil where the task does not ask for it.
	rejects *sideFile
	report  *sideFile
}

func (a *app) newRun(t *task) *taskRun {
	return &taskRun{app: a, task: t, started: time.Now(), hideProgress: func() {}}
}

// open finds the inputs and makes ready to read them in this process.
func (r *taskRun) open(ctx context.Context) ([]source.Input, error) {
	inputs, err := r.findInputs(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.claimOutputs(r.app.mayOverlap(inputs, r.task.targets())); err != nil {
		return nil, err
	}
	r.task.machine.limitMemory()
	return inputs, nil
}

func (r *taskRun) findInputs(ctx context.Context) ([]source.Input, error) {
	switch {
	case r.task.readsKafka():
		return r.kafkaInputs()
	case brokerOf(r.task.inputs) != nil:
		return nil, table.Usagef("the messages of this broker have no end, so it needs --live; for anything else, such as inspect, save some of them to a file")
	}
	flags := r.task.input
	if r.task.auto {
		flags.copies = &r.copies
	}
	if r.task.supplied != nil {
		return r.app.suppliedInputs(flags, r.task.supplied)
	}
	return r.app.openInputs(ctx, flags, r.task.inputs, &r.progress)
}

// claimOutputs checks that no output would overwrite the named inputs or another
// output. It then creates the side files, so that a wrong name costs no work.
func (r *taskRun) claimOutputs(inputs []string) error {
	t := r.task
	reads := slices.Concat(inputs, t.configuration)
	err := r.app.refuseOverlap(t.targets(), reads, readsStdin(t.inputs))
	if err != nil {
		return err
	}
	t.ownsOutputs = true
	r.report, err = createSideFile(t.report)
	if err != nil {
		return err
	}
	// A bad record that no later run will meet again must not be written over.
	switch {
	case !r.live && !t.onlyNew && !t.resumes:
		r.rejects, err = createSideFile(t.records.rejects)
	case t.records.toleratesRejects():
		r.rejects, err = appendToSideFile(t.records.rejects)
	}
	return err
}

// options returns the task's flags as the library takes them.
func (r *taskRun) options() unnest.RunOptions {
	t := r.task
	options := unnest.RunOptions{
		Table:         t.records.table,
		OnlyNew:       t.onlyNew || t.resumes && !r.live,
		Threads:       t.machine.threads,
		Memory:        t.machine.memory,
		MaxRejects:    t.records.maxRejects,
		MaxRecordSize: t.input.maxRecordSize,
		MaxColumns:    t.records.maxColumns,
		CountNulls:    t.report != "" || t.inJobReport,
		Progress:      r.progress.wrote,
	}
	if t.records.toleratesRejects() {
		options.Rejects = r.rejects
		options.RejectsName = t.records.rejects
	}
	return options
}

func (r *taskRun) showProgress() { r.hideProgress = r.app.showProgress(&r.progress) }

// interject prints a note while the progress bar, which would share its line, is shown.
func (r *taskRun) interject(note table.Note) {
	r.hideProgress()
	r.app.console.notes(note)
	r.showProgress()
}

// finish prints the report of a run whose tables are in place, and commits the side files.
func (r *taskRun) finish(report *table.Report) error {
	r.hideProgress()
	report.Notes = append(report.Notes, r.task.destination.notes...)
	wordReport(report)
	if !r.live {
		r.app.console.notes(report.Notes...)
	}
	if r.choice != nil {
		report.Notes = append(report.Notes, *r.choice) // It has been printed already.
	}
	hasOwnTotals := r.task.destination.typ.name == toTable
	if !hasOwnTotals {
		r.app.console.totals(report, time.Since(r.started))
	}
	return afterOutput(r.rejects.commit(), r.report.commitJSON(report))
}

// close takes the progress bar away, and drops the side files of a run that did not finish.
func (r *taskRun) close() {
	r.hideProgress()
	_ = r.copies.Close() // They were only read.
	r.rejects.discard()
	r.report.discard()
}
