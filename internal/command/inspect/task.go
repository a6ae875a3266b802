package inspect

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// task is one chunk of text or one block of another format.
type task struct {
	options *Options
	file    string
	chunk   cut.Chunk
	block   source.Block
	room    columnar.Room
	// checker is the parser of a run, which here only checks the text.
	checker *shred.Builder
	done    sync.WaitGroup
	// bufferSize is that of the chunk when the task started. The reader may not look
	// at the chunk itself meanwhile, because a block is rendered into it.
	bufferSize int

	// own has the task's own tree. It is nil where the chunk can only be understood
	// in its place, because it opens or closes a part of a record.
	own *walker
	// err is the first fault, and sound the spans before it.
	err   error
	sound []cut.Span
	// line is where the task starts, for a fault that lies in no single value.
	line int64
}

func newTask(p *plan.Plan, o *Options) *task {
	return &task{options: o, checker: shred.New(profile.New(p, "data", profile.DefaultMaxColumns))}
}

func (t *task) reset(file string) {
	t.file = file
	t.block = nil
	t.own = nil
	t.err = nil
	t.sound = nil
}

// examine does all that does not depend on the tasks before it.
func (t *task) examine() {
	if t.block != nil {
		t.err = t.examineBlock()
		return
	}
	t.line = t.chunk.Start.Line + 1
	if standsAlone(t.chunk.Spans) && t.walkUnchecked() {
		return
	}
	t.check()
	if t.err != nil || !standsAlone(t.sound) {
		return
	}
	t.own = t.ownWalker()
	t.err = t.walkChunk(t.own)
}

// ownWalker returns a walker with an empty tree, for a chunk that stands alone.
func (t *task) ownWalker() *walker {
	w := t.options.newWalker()
	w.text.Text = scan.Of(t.chunk.Data)
	if first := t.chunk.Spans[0]; first.Depth > 0 {
		w.openStandIn(first.Framing != framing.Members)
	}
	return w
}

// walkUnchecked makes the task's own tree in one pass, and reports whether the chunk
// was surely sound. Any other chunk is left to the parser, which says what is wrong.
func (t *task) walkUnchecked() bool {
	w := t.ownWalker()
	if !w.uncheckedSpans(t.chunk.Spans) {
		return false
	}
	t.own = w
	t.sound = t.chunk.Spans
	return true
}

// holdsWholeRecords reports whether the task is a chunk of them, which is most likely sound.
func (t *task) holdsWholeRecords() bool {
	return t.block == nil && standsAlone(t.chunk.Spans) && t.chunk.Spans[0].Depth == 0 && !slices.ContainsFunc(t.chunk.Spans, needsParser)
}

var errUnsure = errors.New("only the parser can tell whether the text is sound")

// walkStraightInto spares such a chunk a tree of its own. An error spoils that of w.
func (t *task) walkStraightInto(w *walker) error {
	w.text.Text = scan.Of(t.chunk.Data)
	if !w.uncheckedSpans(t.chunk.Spans) {
		return errUnsure
	}
	return nil
}

// check has the parser check each span, as it does what lies outside the records.
func (t *task) check() {
	t.checker.Start(shred.Task{File: t.file})
	one := t.chunk
	one.Spans = make([]cut.Span, 1)
	for i, span := range t.chunk.Spans {
		if span.Edge == cut.NoEdge && span.Framing != framing.Lines {
			one.Spans[0] = span
			one.Spans[0].Outside = true
			t.err = t.checker.Read(&one)
		}
		// The cutter marks only one span as outside, the one that the input ends in.
		if t.err != nil || span.Outside {
			return
		}
		t.sound = t.chunk.Spans[:i+1]
	}
}

// standsAlone reports whether the spans are only whole records, or only whole
// entries of one open list or object.
func standsAlone(spans []cut.Span) bool {
	needsItsPlace := func(span cut.Span) bool { return span.Edge != cut.NoEdge }
	return len(spans) > 0 && !slices.ContainsFunc(spans, needsItsPlace)
}

// walkChunk adds the sound spans to the tree of w.
func (t *task) walkChunk(w *walker) error {
	w.text.Text = scan.Of(t.chunk.Data)
	for _, span := range t.sound {
		if !w.span(span) {
			fault := t.chunk.PositionOf(w.faultAt).Fault(t.file, w.fault)
			fault.Excerpt = t.chunk.Excerpt(w.faultAt)
			return fault
		}
	}
	return nil
}

// examineBlock makes the task's own tree from the columns of the block, or else from its lines.
func (t *task) examineBlock() error {
	if reusable, ok := t.block.(interface{ Release() }); ok {
		defer reusable.Release()
	}
	t.own = t.options.newWalker()
	if block, ok := t.block.(columnar.Block); ok {
		if t.own.columns(block, &t.room) {
			t.line, _ = t.block.Origin(0)
			return nil
		}
		t.own = t.options.newWalker()
	}
	isFirst := true
	return columnar.InParts(t.block, 0, func() (int, error) {
		lines, err := t.examinePart(isFirst)
		isFirst = false
		return lines, err
	})
}

// examinePart renders the next lines of the block, and counts them.
func (t *task) examinePart(isFirst bool) (lines int, err error) {
	records := source.Records{Text: t.chunk.Data[:0]}
	if err := t.block.Render(&records); err != nil {
		return 0, err
	}
	t.chunk.Data = scan.Terminate(records.Text)
	w := t.own
	w.text = scan.Scanner{Text: scan.Of(t.chunk.Data), Marks: true}
	w.typed = records.Typed
	w.untyped = records.Untyped

	start, index := 0, 0
	for line := range bytes.Lines(t.chunk.Data) {
		if isFirst && index == 0 {
			t.line, _ = t.block.Origin(0)
		}
		err := w.renderedLine(start, line, t.options.Rejects)
		if err != nil && (!t.options.Rejects || w.fault != nil) {
			number, original := t.block.Origin(index)
			return 0, &table.RecordError{File: t.file, Line: number, Excerpt: scan.Excerpt(original, 0), Err: err}
		}
		start += len(line)
		index++
	}
	return index, nil
}

// mergeInto adds the task to all that came before it.
func (t *task) mergeInto(all *walker) error {
	if t.own != nil && !all.canAbsorb(t.own) {
		t.own = nil
	}
	if t.own == nil {
		if err := t.walkChunk(all); err != nil {
			return err
		}
	}
	if fault, ok := errors.AsType[*table.RecordError](t.err); ok {
		fault.Path = all.pathFromRecord(fault.Path)
	}
	if t.err != nil || t.own == nil {
		return t.err
	}
	all.absorb(t.own)
	if all.tree.weight > mostWeight {
		return &table.RecordError{File: t.file, Line: t.line, Err: errTooManyPaths}
	}
	return nil
}
