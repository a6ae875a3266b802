package shred

import (
	"bytes"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/table"
)

// InputError marks a fault that lies with the input, and after which no more of
// it can be read. The run's own faults, such as a limit on columns, have no mark.
type InputError struct{ Err error }

func (e *InputError) Error() string { return e.Err.Error() }
func (e *InputError) Unwrap() error { return e.Err }

// badRecord deals with the record at pos, which has been refused and undone. It
// rejects it and returns the start of the next, or returns the run's error.
func (r *chunkReader) badRecord(pos int) (next int, err error) {
	b := r.builder
	f := b.parser.out.fault
	if f.at == wholeRecord {
		f.at = r.open.record.Value
	}
	d := diagnosis{chunk: &r.open, start: pos, marks: r.in.Marks, rendered: b.task.Block != nil, tooDeep: r.in.TooDeep, known: f}
	d.lenient = b.parser.plan.Mend.Lenient
	b.parser.out.fault = fault{}
	r.in.reset()

	end, next := r.extentOfBad(pos, f)
	switch {
	case next == scan.Refused && !f.fatal:
		// The run ends here. The fault may lie beyond the span, where the cutter was misled.
		r.in.Set(r.in.end, r.hidden)
		f = d.explain(r.open.Data)
	case f.err == nil || !f.fatal && !r.lineIsValid():
		// A fault in the grammar wins over what was made of the text before it.
		f = d.explain(r.open.Data[:r.in.end])
	}

	cause, line, original := r.locate(pos, f)
	if !b.task.Rejects || f.fatal {
		return 0, cause
	}
	if next == scan.Refused {
		return 0, &InputError{cause}
	}
	if b.task.Block == nil {
		original = bytes.TrimSuffix(r.open.Original(pos, end), []byte{'\r'})
	} else if original == nil && r.in.Value(pos, 0) != scan.Refused {
		original, _ = r.in.AppendCompact(nil, pos, end)
	}
	r.in.TooDeep = false
	return next, b.reject(cause, line, original)
}

// extentOfBad returns the end of the bad record at pos and the start of the
// next. A line ends at its line break, and valid JSON ends where it seems to.
// Any other record has no certain end, and next is [scan.Refused].
func (r *chunkReader) extentOfBad(pos int, f fault) (end, next int) {
	if r.open.record.Value == scan.Refused {
		return r.in.end, scan.Refused
	}
	if r.open.span.Framing == framing.Lines {
		return r.in.end, r.in.end
	}
	end = r.in.Value(r.open.record.Value, 0)
	if end == scan.Refused || f.err == nil || !r.open.validUTF8(pos, end) {
		return end, scan.Refused
	}
	return end, r.nextRecord(end)
}

// locate returns a fault of the record at pos as an error with its place in the
// input, and the line on which the record starts. For a rendered record, it also
// returns what the source had, if the source knows.
func (r *chunkReader) locate(pos int, f fault) (cause *table.RecordError, line int64, original []byte) {
	task := &r.builder.task
	start := r.open.positionOf(pos)
	cause = &table.RecordError{File: task.File, Path: f.path, Err: f.err}
	if m := r.builder.records.message.Message; m != nil {
		cause.File = m.Place()
	}
	if task.Block != nil {
		cause.Line, original = task.Block.Origin(int(start.Line))
		cause.Excerpt = scan.Excerpt(original, 0)
		return cause, cause.Line, original
	}
	place := start.After(r.open.Original(pos, max(pos, f.at)))
	cause.Line = place.Line + 1
	cause.Column = place.Column + 1
	if !f.fatal {
		// The excerpt must not show the zero that ends the cursor's text.
		terminator := r.in.At(r.in.end)
		r.in.Set(r.in.end, r.hidden)
		cause.Excerpt = r.open.Excerpt(f.at)
		r.in.Set(r.in.end, terminator)
	}
	return cause, start.Line + 1, nil
}

// rejectOverlong makes a bad record of a part of a line that is too large to hold.
func (r *chunkReader) rejectOverlong(span *cut.Span) error {
	task := &r.builder.task
	cause := r.open.positionOf(span.Start).Fault(task.File, cut.TooLarge(task.MaxRecord))
	if !task.Rejects {
		return cause
	}
	return r.builder.reject(cause, cause.Line, r.open.Original(span.Start, span.End))
}
