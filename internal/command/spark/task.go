package spark

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/source"
)

// errChanged is the fault of a split that is not what an earlier pass found.
var errChanged = errors.New("the input changed during the run")

// Setup is what the driver and each task make of a run's settings.
type Setup struct {
	Plan   *plan.Plan
	Source source.Options
	// Output is not open. A task only asks it for its limits and for a part.
	Output parts.Directory
}

// task is the work on one split in one pass.
type task struct {
	Setup
	shared  shared
	request request
	answer  answer
}

// Serve does the task that in asks for, and writes its answer to out. It returns
// only errors that are worth another attempt, and sends all others as the answer.
// The end of in stops the task, as that is all it learns when Spark kills it.
func Serve(ctx context.Context, in io.Reader, out io.Writer, setUp func(settings []byte) (Setup, error)) error {
	var t task
	lines := bufio.NewReader(in)
	for _, into := range []any{&t.shared, &t.request} {
		if err := readLine(lines, into); err != nil {
			return fmt.Errorf("read the task: %w", err)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, lines) // An error is an end too.
		cancel()
	}()

	var err error
	t.Setup, err = setUp(t.shared.Settings)
	if err == nil {
		err = t.shared.Options.Heed(t.Plan, t.Output.Limits(), unpackTables(t.shared.Guarded))
	}
	if err == nil {
		err = t.run(ctx)
	}
	if err != nil {
		if ctx.Err() != nil || isTemporary(err) {
			return err
		}
		t.answer = answer{Fault: newFault(err)}
	}
	t.answer.Index = t.request.Index
	text, err := json.Marshal(t.answer, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	// The answer starts a new line, since a custom step may have printed half of one.
	_, err = fmt.Fprintf(out, "\n%s\n", text)
	return err
}

func readLine(lines *bufio.Reader, into any) error {
	line, err := lines.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, into)
}

// isTemporary reports whether err is a fault of this machine, the network or the store.
func isTemporary(err error) bool {
	if errors.Is(err, s3.ErrUnavailable) {
		return true
	}
	// Every syscall.Errno is a net.Error, so this covers disks too.
	_, fromSystem := errors.AsType[net.Error](err)
	return fromSystem && !errors.Is(err, fs.ErrPermission)
}

// run does the task's pass and fills in its answer.
func (t *task) run(ctx context.Context) error {
	s := &t.request.Split
	inputs, err := s.inputs(ctx, t.Source, &t.answer.Lines)
	if err != nil {
		return err
	}
	switch t.shared.Pass {
	case summarizing:
		err = t.read(inputs, io.Discard, func(inputs []source.Input, o engine.Options) (err error) {
			t.answer.Summary, err = summarize(ctx, t.Plan, inputs, o)
			return err
		})
		endsInsideFile := s.To > 0 && s.To < s.Files[0].Size
		if endsInsideFile && errors.Is(err, scan.ErrCutOff) {
			// The range may end inside a bad record. What follows shows which line is to blame.
			s.To = s.Files[0].Size
			return cmp.Or(t.run(ctx), err)
		}
	case findingOverlaps:
		t.answer.Overlaps, err = t.findOverlaps(ctx, inputs)
	case sifting:
		t.answer.Samples, err = t.sift(ctx, inputs)
	case findingPartitions:
		err = t.findPartitions(ctx, inputs)
	case writing:
		t.answer.Written, err = t.write(ctx, inputs)
	}
	// A change explains whatever else went wrong.
	return cmp.Or(s.checkUnchanged(ctx, t.Source), err)
}

// options returns the run's options, with the writer for rejects if the run takes them.
func (t *task) options(rejects io.Writer) engine.Options {
	o := t.shared.Options
	if t.shared.TakesRejects {
		o.Rejects = rejects
	}
	return o
}

// read calls pass with the split's inputs and the run's options, and again if it
// meets broken files. One range of a file cannot set all of that file aside.
func (t *task) read(inputs []source.Input, rejects io.Writer, pass func([]source.Input, engine.Options) error) error {
	if t.request.Split.To > 0 {
		return pass(inputs, t.options(rejects))
	}
	return engine.ReadAroundBroken(inputs, t.options(rejects), pass)
}

// readAgain reads the split into d, which then gets the profile of the whole.
func (t *task) readAgain(ctx context.Context, d *engine.Dataset, inputs []source.Input, rejects io.Writer) error {
	err := t.read(inputs, rejects, func(inputs []source.Input, o engine.Options) error { return d.Read(ctx, inputs, o) })
	if err != nil {
		return err
	}
	if digest(d.Profile) != t.request.Part.Digest {
		return fmt.Errorf("%s: %w, or a custom step gave other records the second time", t.request.Split, errChanged)
	}
	return adopt(d.Profile, t.shared.Whole)
}

// findOverlaps returns the indexes of the nodes of the whole that overlap in this split.
func (t *task) findOverlaps(ctx context.Context, inputs []source.Input) ([]int, error) {
	d := engine.NewDataset(t.Plan)
	defer d.Close()
	if err := t.readAgain(ctx, d, inputs, io.Discard); err != nil {
		return nil, err
	}
	if err := d.FindOverlaps(ctx); err != nil {
		return nil, err
	}
	var overlaps []int
	for i, n := range d.Profile.Snapshot().Nodes {
		if n.Overlaps {
			overlaps = append(overlaps, i)
		}
	}
	return overlaps, nil
}

// write writes the split as part files, in the layout of the whole.
func (t *task) write(ctx context.Context, inputs []source.Input) (_ *written, err error) {
	out, err := t.Output.Part(t.shared.Order, t.request.Index)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	if err := out.Open(ctx, t.shared.Options.Table); err != nil {
		return nil, err
	}
	var compressed bytes.Buffer
	rejects := s2.NewWriter(&compressed, s2.WriterConcurrency(1))
	d := engine.NewDataset(t.Plan)
	defer d.Close()
	if err := t.readAgain(ctx, d, inputs, rejects); err != nil {
		return nil, err
	}

	l, err := t.layOut(ctx, d)
	if err != nil {
		return nil, err
	}
	var rows int64
	for i := range l.Tables {
		rows += l.Tables[i].Rows
	}
	tally, err := d.Write(ctx, l, out, nil)
	if err != nil {
		return nil, err
	}
	if err := rejects.Close(); err != nil {
		return nil, err
	}
	receipt, err := out.Receipt()
	return &written{Rows: rows, Tally: tally, Receipt: receipt, Rejects: compressed.Bytes()}, err
}

// layOut returns the layout of the whole for the split in d, and puts its partitions into the answer.
func (t *task) layOut(ctx context.Context, d *engine.Dataset) (*layout.Layout, error) {
	// The whole has its overlaps marked and its samples taken, so the layout needs no look at the rows.
	l, err := layout.New(d.Profile, t.Output.Limits(), unpackTables(t.shared.Stored), t.shared.Samples.replay())
	if err != nil {
		return nil, err
	}
	// The layout counts the rows of all splits. This one has fewer, and its ids
	// go on from those of the splits before it.
	for i, mapping := range l.Mappings {
		l.Tables[i].Rows = d.Rows(mapping.Source)
		l.Tables[i].LastID += t.request.Part.RowsBefore[i]
	}
	for i, partitionBy := range t.shared.PartitionBy {
		l.AddTextColumns(i, partitionBy)
	}
	if err := d.Group(ctx, l); err != nil {
		return nil, err
	}
	t.answer.Partitions = map[int]partition.Found{}
	for i, mapping := range l.Mappings {
		if mapping.Partitioning != nil {
			t.answer.Partitions[i] = d.Partitions(i)
		}
	}
	return l, nil
}
