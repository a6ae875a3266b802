// Package cli is the unnest command. A program builds the whole of it, with
// custom normalizers of its own, by calling [Main]:
//
//	func main() {
//		cli.Main(unnest.Registry{"PivotActions": PivotActions{}})
//	}
//
// # How it works
//
// The flags, or a stream of a job, fill a task. Preparing the task builds its
// normalizer and chooses its destination from the list in formats.go, so every
// wrong flag is found before any data is read. For
//
//	unnest orders.json -o orders.csv.gz
//
// that is a file of the type csv, inside gzip. A run then finds the inputs, checks
// that no output overwrites one, and hands the work to package unnest. Its notes
// and errors name options, and the console words them as flags.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	_ "time/tzdata" // The command must know the zones on a machine that has no files for them.

	"github.com/spf13/cobra"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/table"
)

// The exit statuses. A run that a signal stops has 128 plus its number.
const (
	statusDone   = 0
	statusFailed = 1
	statusUsage  = 2
	statusSignal = 128
)

// Main runs the command with the process's arguments and streams, and exits.
// custom holds the steps and namers that specs may name, and may be nil.
func Main(custom unnest.Registry) {
	command := Command{Custom: custom, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	os.Exit(command.Run(watchSignals(), os.Args[1:]))
}

// watchSignals returns a context that the first signal cancels, with an
// [interruption] as its cause.
func watchSignals() context.Context {
	// With a listener, a closed pipe is an error of the write and not the end of the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Under nohup, a hang-up must stay ignored.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		number, _ := (<-signals).(syscall.Signal)
		signal.Stop(signals) // A second signal ends the process at once.
		cancel(interruption{number})
	}()
	return ctx
}

// interruption is the cause of a context that a signal has cancelled.
type interruption struct{ signal syscall.Signal }

func (interruption) Error() string { return "interrupted" }

// Command is the command with its surroundings. All three streams must be set.
type Command struct {
	Custom         unnest.Registry
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run runs the command with args, which do not include its own name, and
// returns the exit status. It sets the memory limit of the process.
func (c Command) Run(ctx context.Context, args []string) int {
	a := &app{custom: c.Custom, stdin: c.Stdin, stdout: &output{to: c.Stdout}, console: newConsole(c.Stderr)}
	a.s3Client = sync.OnceValue(func() *s3.Client { return s3.NewWith(a.s3Options) })
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	root.SetOut(a.stdout)
	root.SetErr(c.Stderr)
	err := root.ExecuteContext(ctx)
	return a.conclude(ctx, err)
}

// conclude prints the error that the command ended with, and returns its exit status.
func (a *app) conclude(ctx context.Context, err error) int {
	if err == nil || errors.Is(err, errClosedPipe) {
		return statusDone
	}
	if stop, ok := a.interruptionOf(ctx); ok {
		a.console.fail(stop)
		return statusSignal + int(stop.signal)
	}
	a.console.fail(err)
	if _, ok := errors.AsType[*table.UsageError](err); ok {
		return statusUsage
	}
	return statusFailed
}

// interruptionOf reports whether a signal has stopped the work, and which.
func (a *app) interruptionOf(ctx context.Context) (interruption, bool) {
	stop, ok := errors.AsType[interruption](context.Cause(ctx))
	return stop, ok && !a.outlastsSignal
}

// app holds what all subcommands share.
type app struct {
	custom  unnest.Registry
	stdin   io.Reader
	stdout  *output
	console *console
	// s3Client returns the one client of the process, so that a role is assumed
	// only once. s3Options must be set before its first call.
	s3Client  func() *s3.Client
	s3Options s3.Options
	// outlastsSignal is set where the work goes on after a signal. An error is then
	// reported as itself, and not as an interruption.
	outlastsSignal bool
}

func (a *app) rootCommand() *cobra.Command {
	root := a.normalizeCommand()
	root.Version = version()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.Flags().Bool("version", false, "Print the version")
	root.PersistentFlags().BoolP("help", "h", false, "Print this help")
	root.SetGlobalNormalizationFunc(underscoresToDashes)
	root.SetFlagErrorFunc(flagError)
	root.SetHelpFunc(printHelp)
	root.SetHelpCommand(helpCommand(root))

	a.declareS3(root)
	for _, readsInputs := range []*cobra.Command{a.inspectCommand(), a.schemaCommand(), a.jobCommand(), a.sparkCommand()} {
		a.declareS3(readsInputs)
		root.AddCommand(readsInputs)
	}
	root.AddCommand(a.specCommand(), a.sparkTaskCommand(), a.pythonCommand())
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
