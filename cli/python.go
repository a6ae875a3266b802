package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/internal/command/python"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// pythonServer answers the calls of the Python package. Their keywords fill a task
// as flags do, so Python has every option and destination of the command.
type pythonServer struct {
	*app
	// requests is the pipe that the calls come from.
	requests fs.FileInfo
	keywords *keywordReader
	// normalizers holds those of Interloper's class by their options, for its many small calls.
	normalizers map[string]*unnest.Normalizer
}

// pythonResult ends a call.
type pythonResult struct {
	failure
	// Fault is "usage" or "conflict" for those kinds of error.
	Fault  string        `json:"fault,omitempty"`
	Report *table.Report `json:"report,omitempty"`
}

func (a *app) pythonCommand() *cobra.Command {
	return &cobra.Command{
		Use: python.Command, Hidden: true, Args: arguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			s := &pythonServer{app: a, requests: fileInfo(a.stdin), keywords: a.newKeywordReader(), normalizers: map[string]*unnest.Normalizer{}}
			in, out := a.stdin, a.stdout
			// The streams carry the calls, and no task may touch them.
			a.stdin = strings.NewReader("")
			a.stdout = &output{to: io.Discard}
			a.console.quiet = true
			return python.Serve(cmd.Context(), in, out, s.answer, func(err error) any { return s.result(cmd.Context(), nil, err) })
		},
	}
}

func (s *pythonServer) answer(ctx context.Context, call *python.Call) any {
	var report *table.Report
	var err error
	switch call.Verb {
	case python.Dicts:
		err = call.SendDicts(ctx)
	case python.Rows:
		report, err = s.sendRows(ctx, call)
	default:
		report, err = s.runTask(ctx, call)
	}
	return s.result(ctx, report, err)
}

func (s *pythonServer) result(ctx context.Context, report *table.Report, err error) pythonResult {
	if err == nil {
		s.keywords.wordReport(report)
		return pythonResult{Report: report}
	}
	result := pythonResult{failure: s.failureOf(ctx, err)}
	result.Error = hidePasswords(err.Error()) // The library's words for options suit Python as they are.
	if _, ok := errors.AsType[*table.UsageError](err); ok {
		result.Fault = "usage"
		result.Error = s.keywords.word(result.Error)
	}
	if _, ok := errors.AsType[*table.ConflictError](err); ok {
		result.Fault = "conflict"
	}
	return result
}

// runTask serves normalize and run.
func (s *pythonServer) runTask(ctx context.Context, call *python.Call) (*table.Report, error) {
	t, wanted, err := s.keywords.read(call)
	if err != nil {
		return nil, err
	}
	t.inputs = call.Inputs
	t.inJobReport = true // As there, the report is wanted in full.
	if slices.ContainsFunc(t.inputs, func(name string) bool { return name == "-" || isFile(name, s.requests) }) {
		return nil, table.Usagef("to read standard input, pass sys.stdin.buffer")
	}
	if brokerOf(t.inputs) != nil && !t.readsKafka() {
		return nil, table.Usagef("a call can read one Kafka cluster; to follow a broker without end, run the command with --live")
	}
	if len(t.inputs) == 0 {
		if t.onlyNew {
			return nil, table.Usagef("--only-new needs the names of files or s3:// objects, which it can know again")
		}
		t.supplied = func(o source.Options) (source.Input, error) { return call.Input(ctx, o, t.records.toleratesRejects()) }
	}
	if err := s.prepare(t, wanted); err != nil {
		return nil, err
	}
	if call.Verb == python.Tables {
		open := func(*app, destination) (table.Sink, error) { return call.Sink(), nil }
		t.destination = destination{typ: &outputType{open: open}}
	} else if t.destination.kind == onStdout {
		return nil, table.Usagef("the destination must be a file, a directory or a URL")
	}
	return s.execute(ctx, t)
}

// suppliedInputs returns the input that a caller hands over, to be read as f says.
func (a *app) suppliedInputs(f inputFlags, supply func(source.Options) (source.Input, error)) ([]source.Input, error) {
	options, err := a.sourceOptions(f, nil)
	if err != nil {
		return nil, err
	}
	input, err := supply(options)
	return []source.Input{input}, err
}

// sendRows serves Interloper's class. It has few options and may be called for
// each record, so it goes straight to the library.
func (s *pythonServer) sendRows(ctx context.Context, call *python.Call) (*table.Report, error) {
	normalizer, err := s.normalizerFor(ctx, call)
	if err != nil {
		return nil, err
	}
	input, err := call.Input(ctx, source.Options{}, false)
	if err != nil {
		return nil, err
	}
	report, err := normalizer.Run(ctx, input, call.Sink(), unnest.RunOptions{})
	if err != nil {
		return nil, err
	}
	report.Tables = nil // Only the notes are shown.
	return report, nil
}

func (s *pythonServer) normalizerFor(ctx context.Context, call *python.Call) (*unnest.Normalizer, error) {
	const mostKept = 64
	if normalizer, ok := s.normalizers[string(call.Options)]; ok && !call.Namer {
		return normalizer, nil
	}
	_, wanted, err := s.keywords.read(call)
	if err != nil {
		return nil, err
	}
	if call.Namer {
		const name = "column_name"
		wanted.Namer = &spec.Use{Use: name}
		ask := func(raw string, _ []string, _ string) string { return call.AskName(ctx, raw) }
		return unnest.FromSpec(wanted, unnest.Registry{name: unnest.NamerFunc(ask)})
	}
	normalizer, err := unnest.FromSpec(wanted, nil)
	if err != nil {
		return nil, err
	}
	if len(s.normalizers) == mostKept {
		clear(s.normalizers)
	}
	s.normalizers[string(call.Options)] = normalizer
	return normalizer, nil
}
