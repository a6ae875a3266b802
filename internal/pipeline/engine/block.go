package engine

import (
	"bytes"
	"errors"
	"io"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/message"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// parseBlock parses records that are not JSON text. A block with columns hands
// the builder its values directly, as far as it can. All other records are
// rendered as lines of JSON and parsed like any text.
func (w *worker) parseBlock(task shred.Task) error {
	if messages, ok := task.Block.(message.Block); ok {
		return w.parseMessages(task, messages)
	}
	recordsDone := 0
	if block, ok := task.Block.(columnar.Block); ok {
		task.Typed = true
		w.builder.Start(task)
		taken, all, err := w.builder.ReadColumns(block)
		if all || err != nil {
			return err
		}
		recordsDone = taken
	}

	return columnar.InParts(task.Block, recordsDone, func() (lines int, err error) {
		if err := w.render(task); err != nil {
			return 0, err
		}
		lines = bytes.Count(w.records.Text, []byte("\n"))
		task.Typed = w.records.Typed
		task.Untyped = w.records.Untyped
		w.builder.Start(task)
		if w.reader.profile.Plan.Wrapped {
			return lines, w.parseDocuments(task)
		}
		return lines, w.parseLines()
	})
}

// render puts the text of a task's block into w.records.
func (w *worker) render(task shred.Task) error {
	w.records = source.Records{Text: w.records.Text[:0]}
	if err := task.Block.Render(&w.records); err != nil {
		return &shred.InputError{Err: err}
	}
	w.records.Text = scan.Terminate(w.records.Text)
	if block, ok := task.Block.(untyped.Block); ok {
		looks := block.Looks()
		p := w.reader.profile
		p.Lock()
		defer p.Unlock()
		p.Looks.Add(looks)
	}
	return nil
}

// parseLines parses rendered lines that are records.
func (w *worker) parseLines() error {
	text := w.records.Text
	lines := cut.Span{End: len(text), Framing: framing.Lines}
	// The chunk borrows the text, and gets its own buffer back afterwards.
	buffer := w.chunk.Data
	w.chunk = cut.Chunk{Data: text, Spans: append(w.chunk.Spans[:0], lines)}
	err := w.builder.Read(&w.chunk)
	w.chunk.Data = buffer
	return err
}

// parseDocuments parses rendered lines that have the records inside them, where
// it takes a cutter to find them.
func (w *worker) parseDocuments(task shred.Task) error {
	o := w.reader.cutOptions(task.File)
	o.Marks = true
	if task.Untyped && o.Plan.Mend.Lenient {
		var counts report.Counts
		w.records.Text, counts.Mended = untyped.MendCells(w.records.Text)
		w.reader.addCounts(counts)
	}
	cutter := cut.New(bytes.NewReader(w.records.Text), o)
	// The cutter counts rendered lines, and the user knows those of the source.
	sourceLine := func(rendered int64) int64 {
		line, _ := task.Block.Origin(int(rendered - 1))
		return line
	}
	for {
		err := cutter.Next(&w.chunk, nil)
		if bad, ok := errors.AsType[*table.RecordError](err); ok {
			bad.Line = sourceLine(bad.Line)
			bad.Column = 0
			return &shred.InputError{Err: err}
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if err := w.builder.Read(&w.chunk); err != nil {
			return err
		}
	}
	w.reader.addCounts(cutter.Counts())
	outside := cutter.Outside
	if outside.Lacking > 0 {
		outside.FirstLacking.Line = sourceLine(outside.FirstLacking.Line)
	}
	w.reader.noteOutside(task.Order, outside)
	return nil
}
