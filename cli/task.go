package cli

import (
	"github.com/spf13/cobra"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// task is what one run is asked to do, by the flags of a command or by a stream of a job.
type task struct {
	input   inputFlags
	output  outputFlags
	records recordFlags
	machine machineFlags
	broker  brokerFlags
	// live is declared only by the commands that can run a feed.
	live liveFlags
	// auto has the run choose further flags. settings has those of the spec that the
	// user gave on the command line.
	auto     bool
	settings specFlags
	// onlyNew leaves out what earlier runs have loaded.
	onlyNew bool
	// resumes is set where the input does so without being asked.
	resumes bool
	// report names the file for the run's report, if one is wanted.
	report string
	// inJobReport is set where the run's report becomes part of a job's.
	inJobReport bool

	// inputs names the inputs. Without any, standard input is read.
	inputs []string
	// supplied, if set, returns the one input, which a caller in Python hands over.
	supplied func(source.Options) (source.Input, error)
	// configuration names the other files that were read for the task, such as its spec.
	configuration []string
	// otherOutput names one more file that the command writes, such as a log.
	otherOutput string

	// ownsOutputs is set once no output is known to be an input too.
	ownsOutputs bool

	// These are set by prepare.
	normalizer  *unnest.Normalizer
	destination destination
}

// declare declares the options of a run. Each is a flag of cmd, and by that also a
// field that a stream of a job may have.
func (t *task) declare(cmd *cobra.Command) {
	t.output.declare(cmd)
	t.input.declare(cmd)
	t.records.declare(cmd)
	t.broker.declare(flagGroup{cmd, "Live"})
	g := flagGroup{cmd, "Runs"}
	g.add("auto", "", "Find the records and their shape, and print the flags for that; your own flags win", setSwitch(&t.auto))
	g.add("only-new", "", "Load only the files and lines that the destination has not taken yet", setSwitch(&t.onlyNew))
	g.addPlace("report", "FILE", "Write the counts, columns and notes here, or the error, as JSON", &t.report)
}

// prepare finds every fault of t that needs no look at its inputs or its destination.
func (a *app) prepare(t *task, s spec.Spec) error {
	var err error
	t.normalizer, err = unnest.FromSpec(s, a.custom)
	if err != nil {
		return err
	}
	t.destination, err = a.chooseDestination(t.output)
	if err != nil {
		return err
	}
	if err := t.checkBroker(); err != nil {
		return err
	}
	if t.readsKafka() {
		if err := t.prepareKafka(); err != nil {
			return err
		}
	}
	if t.onlyNew {
		if err := t.prepareOnlyNew(); err != nil {
			return err
		}
	}
	d := t.destination
	if d.typ.appends && d.addsRows() && t.records.table == "" {
		return table.Usagef("--if-exists %s needs --table, so that the name of a file cannot pick the table", d.ifExists)
	}
	if err := a.checkInputFlags(t.input); err != nil {
		return err
	}
	return t.records.check()
}

// prepareOnlyNew makes append the default, as a second run could only fail otherwise.
func (t *task) prepareOnlyNew() error {
	switch {
	case !t.destination.typ.appends && t.destination.kind != inDirectory:
		return table.Usagef("--only-new needs a directory or a database, which remembers what it has taken: -o DIR/, %s", appendingTypes())
	case readsStdin(t.inputs):
		return table.Usagef("--only-new needs files or s3:// objects, which it can know again; standard input is new each time")
	case t.records.table == "":
		return table.Usagef("--only-new needs --table, so that the name of a file cannot pick the table")
	}
	if t.output.ifExists == "" {
		t.destination.ifExists = sink.Append
	}
	return nil
}

// targets lists the files and directories that t writes.
func (t *task) targets() []target {
	output := t.destination.target()
	// A lake has many roots, so one of its tables may be made of another.
	if t.destination.typ != nil && t.destination.typ.home == inDirectory {
		output.root = t.records.table
	}
	return append([]target{output}, t.sideTargets()...)
}

// sideTargets lists the files that t writes beside its tables.
func (t *task) sideTargets() []target {
	return []target{{place: t.otherOutput}, {place: t.records.rejects}, {place: t.report}}
}

// recordFlags say what the records of a run are called and what may go wrong with them.
type recordFlags struct {
	table   string
	rejects string
	// maxRejects counts only where limited is set.
	maxRejects int64
	limited    bool
	maxColumns int
}

func (f *recordFlags) declare(cmd *cobra.Command) {
	g := flagGroup{cmd, "Runs"}
	g.add("table", "NAME", "The name of the root table (default: the first input's)", setText(&f.table))
	g.addPlace("rejects", "FILE", "Write bad records here, and go on", &f.rejects)
	g.add("max-rejects", "N", "Fail after more bad records than this (default: no limit)", func(text string) error {
		f.limited = true
		return setCount(&f.maxRejects, 0)(text)
	})
	g.add("max-columns", "N", "The most columns in a table (default: 10000)", setCount(&f.maxColumns, 1))
}

func (f recordFlags) check() error {
	if f.limited && f.rejects == "" {
		return table.Usagef("--max-rejects needs --rejects FILE")
	}
	return nil
}

// toleratesRejects reports whether the run goes on after a bad record.
func (f recordFlags) toleratesRejects() bool {
	return f.rejects != "" && (!f.limited || f.maxRejects > 0)
}

// machineFlags say how much of the machine to use.
type machineFlags struct {
	threads int
	memory  int64
}

func (a *app) declareMachine(cmd *cobra.Command, f *machineFlags) {
	g := flagGroup{cmd, "Runs"}
	g.add("threads", "N", "Cores to use (default: all)", setCount(&f.threads, 1))
	g.add("memory", "SIZE", "Memory to aim for; rows beyond it wait in a temporary file (default: 256MiB)", setSize(&f.memory))
	g.add("quiet,q", "", "Print only errors", setSwitch(&a.console.quiet))
}
