package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/unnest/unnest/internal/command/spark"
	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/spec"
)

// sparkSettings is what a task needs of the flags. It travels inside Spark's
// tasks and then on standard input, so that no log or command line shows it.
type sparkSettings struct {
	Spec []byte
	// Drifting has the indexes of the types that --auto chose, which the spec's file cannot tell apart.
	Drifting []int

	From, Encoding, Delimiter string
	SkipLines                 int
	Headerless                bool
	MaxRecordSize, Memory     int64

	Output, To, Compression string
	BareFormulas            bool

	// S3 is set in a run that uses it, and holds the driver's keys.
	S3 s3.Options `json:",omitzero"`
}

func (s *sparkSettings) inputFlags() inputFlags {
	return inputFlags{
		from:          s.From,
		encoding:      s.Encoding,
		delimiter:     s.Delimiter,
		skipLines:     s.SkipLines,
		headerless:    s.Headerless,
		maxRecordSize: s.MaxRecordSize,
	}
}

func (s *sparkSettings) outputFlags() outputFlags {
	return outputFlags{
		// The slash keeps it a directory on a machine where it does not exist yet.
		output:       strings.TrimSuffix(s.Output, "/") + "/",
		to:           s.To,
		compression:  s.Compression,
		bareFormulas: s.BareFormulas,
	}
}

// settingsFor returns the settings for the tasks of the next pass.
func (a *app) settingsFor(ctx context.Context, r *sparkRun) ([]byte, error) {
	s := sparkSettings{
		From:          r.input.from,
		Encoding:      r.input.encoding,
		Delimiter:     r.input.delimiter,
		SkipLines:     r.input.skipLines,
		Headerless:    r.input.headerless,
		MaxRecordSize: r.input.maxRecordSize,
		Memory:        r.machine.memory,
		To:            r.output.to,
		Compression:   r.output.compression,
		BareFormulas:  r.output.bareFormulas,
	}
	var err error
	s.Spec, err = r.normalizer.Spec().JSON()
	if err != nil {
		return nil, err
	}
	for i, column := range r.normalizer.Spec().Types {
		if column.Drifts {
			s.Drifting = append(s.Drifting, i)
		}
	}
	s.Output, err = spark.Absolute(r.destination.place)
	if err != nil {
		return nil, err
	}
	if isS3(s.Output) || slices.ContainsFunc(r.inputs, isS3) {
		s.S3, err = a.s3Client().Share(ctx)
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(s)
}

// sparkTaskCommand is what the executors run.
func (a *app) sparkTaskCommand() *cobra.Command {
	return &cobra.Command{
		Use: spark.TaskCommand, Hidden: true, Args: arguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return spark.Serve(cmd.Context(), a.stdin, a.stdout, a.setUpSparkTask)
		},
	}
}

// setUpSparkTask makes of the driver's settings what the driver made of its flags.
func (a *app) setUpSparkTask(settings []byte) (setup spark.Setup, err error) {
	var s sparkSettings
	if err := json.Unmarshal(settings, &s); err != nil {
		return setup, err
	}
	a.s3Options = s.S3
	machineFlags{memory: s.Memory}.limitMemory()
	driverSpec, err := spec.Read("the driver's spec", s.Spec, "")
	if err != nil {
		return setup, err
	}
	for _, i := range s.Drifting {
		driverSpec.Types[i].Drifts = true
	}
	d, err := a.chooseDestination(s.outputFlags())
	if err != nil {
		return setup, err
	}
	return a.sparkSetup(driverSpec, s.inputFlags(), d)
}

// sparkSetup returns the plan, the sources and the destination, for the driver and tasks alike.
func (a *app) sparkSetup(s spec.Spec, in inputFlags, d destination) (setup spark.Setup, err error) {
	hooks, err := a.custom.Hooks(s)
	if err != nil {
		return setup, err
	}
	setup.Plan, err = plan.Compile(s, hooks)
	if err != nil {
		return setup, err
	}
	setup.Source, err = a.sourceOptions(in, nil)
	if err != nil {
		return setup, err
	}
	out, err := a.openPartsSink(d)
	if err != nil {
		return setup, err
	}
	setup.Output = parts.Of(out)
	return setup, nil
}
