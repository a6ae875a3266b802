package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/internal/command/inspect"
	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// recommendation is what inspect advises for a task, and so what --auto does.
type recommendation struct {
	*inspect.Report
	// chosen has all the flags: those that earlier runs have stored, and the new ones.
	chosen []config.Setting
	// inputs are read as those flags say.
	inputs []source.Input
	// earlier is what the destination holds.
	earlier storedChoice
}

// headerless is the one flag that advice may have which is no part of a spec.
var headerless = config.Setting{Flag: "headerless", Value: "true"}

// spec returns the user's own options with the chosen ones.
func (a *recommendation) spec(own spec.Spec) (spec.Spec, error) {
	s, err := own.With(slices.DeleteFunc(slices.Clone(a.chosen), func(s config.Setting) bool { return s == headerless }))
	// A flag replaces a list, but what the user wants parsed is still wanted.
	parse := &s.ParseJSONString
	parse.All = own.ParseJSONString.All
	parse.Levels = own.ParseJSONString.Levels
	for _, path := range own.ParseJSONString.Paths {
		if !slices.Contains(parse.Paths, path) {
			parse.Paths = append(parse.Paths, path)
		}
	}
	// No record may fail for a type that its user never asked for.
	for i, column := range s.Types {
		isOwn := slices.ContainsFunc(own.Types, func(c config.Column) bool { return c.Name == column.Name })
		s.Types[i].Drifts = !isOwn
	}
	return s, err
}

// earlierChoice returns the stored flags that this run keeps.
func (r *taskRun) earlierChoice(ctx context.Context, inputs []source.Input, limits table.Limits) (*recommendation, error) {
	t := r.task
	earlier, err := r.storedChoice(ctx, inputs, limits)
	if err != nil {
		return nil, err
	}
	found := &recommendation{inputs: inputs, earlier: earlier, chosen: earlier.beside(t.normalizer.Spec(), settledFlags(t.settings))}
	if limits.Merges {
		found.chosen = slices.DeleteFunc(found.chosen, concernsOutsideTable(found.chosen))
	}
	return found, nil
}

// advise reads the inputs and chooses the flags that suit them and the destination.
func (r *taskRun) advise(ctx context.Context, inputs []source.Input, limits table.Limits, wantsKey bool) (*recommendation, error) {
	t := r.task
	found, err := r.earlierChoice(ctx, inputs, limits)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(found.chosen, headerless) {
		found.Report, err = r.inspect(ctx, found, limits, wantsKey)
		if err != nil {
			return nil, err
		}
		if !found.Headerless || t.input.headerless || len(found.earlier.tables) > 0 {
			found.addNewFlags()
			return found, nil
		}
		found.chosen = append(found.chosen, headerless)
	}

	t.input.headerless = true
	r.hideProgress()
	r.progress.totalBytes = 0
	found.inputs, err = r.findInputs(ctx)
	if err != nil {
		return nil, err
	}
	r.showProgress()
	found.Report, err = r.inspect(ctx, found, limits, wantsKey)
	if err != nil {
		return nil, err
	}
	found.addNewFlags()
	return found, nil
}

func (a *recommendation) addNewFlags() {
	for _, setting := range a.Settings() {
		if !slices.Contains(a.chosen, setting) {
			a.chosen = append(a.chosen, setting)
		}
	}
}

// inspect returns the findings around the user's flags and those chosen so far.
func (r *taskRun) inspect(ctx context.Context, soFar *recommendation, limits table.Limits, wantsKey bool) (*inspect.Report, error) {
	t := r.task
	given, err := soFar.spec(t.normalizer.Spec())
	if err != nil {
		return nil, err
	}
	if t.records.maxColumns > 0 {
		limits.MaxColumns = min(t.records.maxColumns, cmp.Or(limits.MaxColumns, t.records.maxColumns))
	}
	around := inspect.Around{
		Spec:     given,
		Settled:  settledFlags(t.settings),
		Limits:   limits,
		Appends:  t.destination.addsRows(),
		Stored:   soFar.earlier.tables,
		WantsKey: wantsKey || limits.Merges && len(given.Key) == 0,
	}
	options := inspect.Options{
		Around:   around,
		Rejects:  t.records.toleratesRejects(),
		Threads:  t.machine.threads,
		MaxToken: t.input.maxRecordSize,
		Sample:   r.sample,
	}
	if t.onlyNew || t.live.follow {
		options.Taken = &soFar.earlier.stored
	}
	return inspect.Inspect(ctx, soFar.inputs, options)
}

// settledFlags names the flags about which the user has had the last word. Those
// that only add a rule, a type or a name leave room for more of their kind.
func settledFlags(settings []config.Setting) []string {
	var names []string
	for _, setting := range settings {
		name, isOff := strings.CutPrefix(setting.Flag, "no-")
		switch {
		case isOff && name == "types":
			names = append(names, "type")
		case isOff && name == "parse-json-string":
			names = append(names, "parse")
		case isOff && name == "paths":
			names = append(names, config.RuleFlags()...)
		case isOff || !addsToItsKind(name):
			names = append(names, name)
		}
	}
	return names
}

func addsToItsKind(flag string) bool {
	return slices.Contains(config.RuleFlags(), flag) || slices.Contains([]string{"type", "rename", "parse"}, flag)
}

// chooseFlags carries out --auto. It gives the task the normalizer for the advice,
// says which flags that amounts to, and returns the inputs to read and the sink
// that stores the flags.
func (r *taskRun) chooseFlags(ctx context.Context, inputs []source.Input, out table.Sink) ([]source.Input, table.Sink, error) {
	found, err := r.advise(ctx, inputs, out.Limits(), false)
	if err != nil {
		return nil, nil, err
	}
	if err := r.apply(found); err != nil {
		return nil, nil, err
	}
	// The flags are told before the run, so that they can be changed if it fails.
	r.interject(*r.choice)
	r.progress.bytes.Store(0)

	// Without a record there was nothing to choose by, and the next run may do better.
	if !out.Limits().Checkpoints || found.Records == 0 {
		return found.inputs, out, nil
	}
	return found.inputs, found.earlier.storing(out, found.chosen), nil
}

// apply gives the task the normalizer for the advice, and makes the note that tells its flags.
func (r *taskRun) apply(found *recommendation) error {
	t := r.task
	s, err := found.spec(t.normalizer.Spec())
	if err != nil {
		return err
	}
	t.normalizer, err = unnest.FromSpec(s, r.app.custom)
	if err != nil {
		return err
	}

	arguments := inspect.Arguments(found.chosen)
	r.choice = &table.Note{Kind: "auto", Count: int64(len(found.chosen)), Items: arguments, Message: "--auto found no flag to add"}
	if len(arguments) > 0 {
		r.choice.Message = "--auto chose: " + shellWords(arguments)
	}
	return nil
}

// sampleBytes is what --auto looks at where it cannot read all the input.
const sampleBytes = 64 << 20

// chooseFromSample carries out --auto in the driver of a run on Spark. It returns
// what stores the choice, or nil if the destination does not keep it.
func (r *taskRun) chooseFromSample(ctx context.Context) (*choiceSink, error) {
	r.sample = sampleBytes
	inputs, err := r.findInputs(ctx)
	if err != nil {
		return nil, err
	}
	out, err := r.app.openSink(r.task.destination)
	if err != nil {
		return nil, err
	}
	defer out.Close() // Only its limits are needed.
	_, storing, err := r.chooseFlags(ctx, inputs, out)
	r.hideProgress()
	r.progress.totalBytes = 0
	choice, _ := storing.(*choiceSink)
	return choice, err
}

// keepStoredChoice carries out --auto for a live feed, which has no end to read to.
// It takes the flags that an earlier run has stored at the destination.
func (a *app) keepStoredChoice(ctx context.Context, t *task) error {
	if !t.auto {
		return nil
	}
	t.auto = false // Its input must not be copied for a second reading.
	out, err := a.openSink(t.destination)
	if err != nil {
		return err
	}
	limits := out.Limits()
	_ = out.Close() // It was never opened.
	run := a.newRun(t)
	found, err := run.earlierChoice(ctx, nil, limits)
	if err != nil {
		return err
	}
	if len(found.earlier.tables) == 0 {
		return table.Usagef("--auto cannot choose for a live feed, and the destination has stored no choice; " +
			"save some records as a sample, and give the flags that `unnest inspect SAMPLE` recommends, " +
			"or load the sample into the same table of a database with --auto")
	}
	t.input.headerless = t.input.headerless || slices.Contains(found.chosen, headerless)
	if err := run.apply(found); err != nil {
		return err
	}
	a.console.notes(*run.choice)
	return nil
}

// rootName returns the name that the tables of the task start with.
func (t *task) rootName(inputs []source.Input) (string, error) {
	o := engine.Options{RunOptions: table.RunOptions{Table: t.records.table}}
	err := o.Complete(inputs)
	return o.Table, err
}
