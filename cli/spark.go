package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/unnest/unnest/internal/command/spark"
	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/table"
)

const slowStartMessage = "still waiting for Spark's executors; its web UI, or --spark-log FILE, tells why"

// sparkRun is a task for a Spark cluster.
type sparkRun struct {
	task
	session   spark.Session
	splitSize int64
	// log is the path of the file for Spark's own log.
	log string
}

func (a *app) sparkCommand() *cobra.Command {
	var r sparkRun
	var flags specFlags
	cmd := &cobra.Command{
		Use:   "spark [flags] INPUT... -o DIR/ [-- SPARK-SUBMIT-ARGUMENT...]",
		Short: "Normalize on a Spark cluster, into part files",
		Example: `  unnest spark --master spark://head:7077 /shared/events/ -o /shared/tables/
  unnest spark --master yarn s3://raw/orders/ --arrays tables -o s3://lake/orders/ \
    -- --num-executors 50 --executor-cores 4`,
		RunE: func(cmd *cobra.Command, args []string) error {
			r.configuration = config.FilesOf(flags)
			r.inputs = args
			// What follows "--" is for spark-submit.
			dash := cmd.ArgsLenAtDash()
			if dash >= 0 {
				r.inputs, r.session.Arguments = args[:dash], args[dash:]
			}
			r.otherOutput = r.log
			err := a.prepareSpark(&r, flags)
			if err == nil {
				err = a.executeOnSpark(cmd.Context(), &r)
			}
			return a.reportFailure(cmd.Context(), &r.task, nil, err)
		},
	}
	g := flagGroup{cmd, "Spark"}
	g.add("master", "URL", "The cluster, as for spark-submit (default: Spark's own setting)", setText(&r.session.Master))
	g.add("split-size", "SIZE", "The most input for one task, where files allow (default: 512MiB)", setSize(&r.splitSize))
	g.add("executor-binary", "FILE", "A build of this command for the executors' system and processor (default: this one)", setText(&r.session.Program))
	g.add("spark-log", "FILE", "Add Spark's own log to this file", setText(&r.log))
	r.declare(cmd)
	a.declareMachine(cmd, &r.machine)
	for _, name := range []string{"threads", "only-new", "topic", "tls-ca", "tls-cert", "tls-key"} {
		cmd.Flag(name).Hidden = true
	}
	cmd.Flag("output").Usage = "A DIR/ or s3://BUCKET/PREFIX/ that all executors reach"
	cmd.Flag("if-exists").Usage = "For a directory that is not empty: fail (default), replace or append"
	flags.declare(cmd)
	return cmd
}

func (a *app) prepareSpark(r *sparkRun, flags specFlags) error {
	if r.onlyNew {
		return table.Usagef("--only-new needs one machine; on Spark, name only the new inputs, with --if-exists append")
	}
	s, err := config.FromFlags(flags)
	if err != nil {
		return err
	}
	if err := a.prepare(&r.task, s); err != nil {
		return err
	}
	return r.check()
}

// check refuses the flags that only make sense on one machine.
func (r *sparkRun) check() error {
	switch {
	case readsStdin(r.inputs):
		return table.Usagef("executors cannot read standard input; name files or s3:// objects that they reach, before any --")
	case brokerOf(r.inputs) != nil:
		return table.Usagef("executors cannot read from a broker; name files or s3:// objects that they reach")
	case r.destination.kind != inDirectory:
		return table.Usagef("a run on Spark writes part files: name a directory, with -o DIR/ or -o s3://BUCKET/PREFIX/")
	case r.machine.threads != 0:
		return table.Usagef("--threads: a task uses the cores that Spark gives it; end the command with -- --conf spark.task.cpus=%d", r.machine.threads)
	}
	return nil
}

// executeOnSpark runs a prepared task and prints its report.
func (a *app) executeOnSpark(ctx context.Context, r *sparkRun) error {
	run := a.newRun(&r.task)
	defer run.close()
	var choice *choiceSink
	if r.auto {
		var err error
		choice, err = run.chooseFromSample(ctx)
		if err != nil {
			return err
		}
	}
	job, err := a.sparkJob(ctx, r, run)
	if err != nil {
		return err
	}
	if choice != nil {
		choice.Sink = job.Output
		job.Locked = choice.storeAlone
	}
	if r.log != "" {
		log, err := os.OpenFile(r.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		defer log.Close()
		r.session.Log = log
	}
	r.session.Slow = func() {
		a.console.notes(table.Note{Message: slowStartMessage})
	}

	job.Options.RunOptions = run.options()
	job.Started = run.showProgress
	report, err := spark.Run(ctx, &r.session, job)
	if err != nil {
		return err
	}
	return run.finish(report)
}

// sparkJob lists the inputs, and returns the job but for its options.
func (a *app) sparkJob(ctx context.Context, r *sparkRun, run *taskRun) (job spark.Job, err error) {
	job = spark.Job{
		SplitSize: r.splitSize,
		Settings:  func(ctx context.Context) ([]byte, error) { return a.settingsFor(ctx, r) },
		Read:      func(bytes int64) { run.progress.bytes.Add(bytes) },
	}
	job.Setup, err = a.sparkSetup(r.normalizer.Spec(), r.input, r.destination)
	if err != nil {
		return job, err
	}
	job.Source.KeepArchives = true // The job refuses them.
	job.Objects, err = job.Source.List(ctx, r.inputs...)
	if err != nil {
		return job, err
	}
	var reads []string
	for _, o := range job.Objects {
		reads = append(reads, o.Name)
		run.progress.totalBytes += o.Size
	}
	return job, run.claimOutputs(reads)
}
