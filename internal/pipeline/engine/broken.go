package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// A file that is broken as a whole may have given rows, columns and types before
// its fault shows. Nothing takes those back. The reading goes on to find all such
// files, and then starts anew with one bad record in the place of each. So a run
// without one does no more work than any other.

// ReadAroundBroken calls read until it meets no broken file, in a run that sets
// bad records aside. Each call must start from nothing, and pass its options to a
// [Reader] or a [Dataset]. What stands in for a broken file has no File.
func ReadAroundBroken(inputs []source.Input, o Options, read func([]source.Input, Options) error) error {
	o.findsBroken = o.Rejects != nil
	stream := slices.IndexFunc(inputs, func(in source.Input) bool { return in.File == nil })
	for {
		err := read(inputs, o)
		broken, ok := errors.AsType[*brokenFilesError](err)
		if !ok {
			return err
		}
		if stream >= 0 {
			return fmt.Errorf("%w; the file cannot be set aside, because %s cannot be read a second time", broken.first, inputs[stream].Name)
		}
		inputs, ok = broken.replaceIn(inputs)
		if !ok {
			return broken.first
		}
	}
}

// readAll is [Dataset.Read] for the inputs of a batch run.
func (d *Dataset) readAll(ctx context.Context, inputs []source.Input, o Options) error {
	if len(inputs) == 1 {
		return d.Read(ctx, inputs, o) // Without it there would be nothing to load.
	}
	return ReadAroundBroken(inputs, o, func(inputs []source.Input, o Options) error { return d.Read(ctx, inputs, o) })
}

// maySetAside reports whether an error from an input means that its content is broken.
func (r *Reader) maySetAside(ctx context.Context, in *source.Input, err error) bool {
	if !r.options.findsBroken || in.File == nil || in.File.Unreadable() || ctx.Err() != nil {
		return false
	}
	if in.File.Object().Logged != nil {
		return false // It is a part of a table, whose version would count as loaded.
	}
	_, fromSystem := errors.AsType[syscall.Errno](err)
	_, fromOptions := errors.AsType[*table.UsageError](err)
	_, fromOtherRun := errors.AsType[*table.ConflictError](err)
	return !fromSystem && !fromOptions && !fromOtherRun && !errors.Is(err, cut.ErrTooLarge)
}

// brokenFile is an input with the first fault in it, and the order of that fault's task.
type brokenFile struct {
	name  string
	order uint64
	cause error
}

// brokenFilesError ends a reading that has met broken files.
type brokenFilesError struct {
	first error
	// causes holds the fault of each file by its name.
	causes map[string]error
}

func newBrokenFilesError(files []*brokenFile) *brokenFilesError {
	first := slices.MinFunc(files, func(a, b *brokenFile) int { return cmp.Compare(a.order, b.order) })
	e := &brokenFilesError{first: first.cause, causes: map[string]error{}}
	for _, file := range files {
		e.causes[file.name] = file.cause
	}
	return e
}

func (e *brokenFilesError) Error() string { return e.first.Error() }

// replaceIn returns the inputs with a stand-in for each broken one, and whether there was any.
func (e *brokenFilesError) replaceIn(inputs []source.Input) (replaced []source.Input, found bool) {
	replaced = slices.Clone(inputs)
	for i, in := range inputs {
		cause := e.causes[in.Name]
		if cause != nil && in.File != nil {
			replaced[i] = standInFor(in, cause)
			found = true
		}
	}
	return replaced, found
}

// standInFor returns an input whose only record is a bad one that tells of the fault.
func standInFor(in source.Input, cause error) source.Input {
	const preface = "the whole file is set aside: "
	record := badRecord{cause: preface + strings.TrimPrefix(cause.Error(), in.Name+": ")}
	if placed, ok := errors.AsType[*table.RecordError](cause); ok {
		record.line = placed.Line
		record.cause = preface + placed.Err.Error()
	}
	note := table.Counted("broken_files", "broken files set aside, with all their records", 1).WithFirst(report.Printable(in.Name))
	return source.Input{
		Name:   in.Name,
		Table:  in.Table,
		Notes:  table.AddNotes(slices.Clone(in.Notes), note),
		Blocks: func(context.Context) (source.Blocks, error) { return &oneBlock{block: record}, nil },
	}
}

// badRecord is the block of one bad record, which has no text.
type badRecord struct {
	line  int64
	cause string
}

// Render implements [source.Block].
func (b badRecord) Render(out *source.Records) error {
	out.Text = mark.AppendBad(out.Text, b.cause)
	return nil
}

// Origin implements [source.Block].
func (b badRecord) Origin(int) (line int64, text []byte) { return b.line, []byte{} }

// oneBlock is an input that has only one block.
type oneBlock struct{ block source.Block }

func (o *oneBlock) Next() (source.Block, error) {
	block := o.block
	if block == nil {
		return nil, io.EOF
	}
	o.block = nil
	return block, nil
}

func (*oneBlock) Close() error { return nil }
