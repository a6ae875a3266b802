package shred

import (
	"bytes"

	"github.com/segmentio/asm/utf8"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// openChunk is where the builder stands in its chunk.
type openChunk struct {
	// Chunk is nil while records come from columns.
	*cut.Chunk
	span *cut.Span
	// suspect is set where the span has invalid UTF-8 somewhere.
	suspect bool
	// record is the open record, with its key if it has one. Its Value is
	// [scan.Refused] if that key is not valid.
	record scan.Entry
	// mayBeUsual is set where no rule needs whole records, so that usual ones are spared a transaction.
	mayBeUsual bool
	// vetted is set once the record is known to be valid JSON.
	vetted bool
	// position is the line and column of Data[positioned].
	position   cut.Position
	positioned int
}

// validUTF8 checks a part of the span.
func (c *openChunk) validUTF8(start, end int) bool {
	return !c.suspect || utf8.Valid(c.Data[start:end])
}

// addition returns where in Context the span's value for one of the plan's additions is.
func (c *openChunk) addition(index int) cut.Range { return c.Additions[c.span.Additions+index] }

// positionOf returns the line and column of Data[pos]. Calls must not go backwards.
func (c *openChunk) positionOf(pos int) cut.Position {
	// Zeros that stood in for line breaks have been put back by now.
	c.position = c.position.After(c.Original(c.positioned, pos))
	c.positioned = pos
	return c.position
}

// chunkReader finds the records of a chunk, and commits or aborts each.
type chunkReader struct {
	builder *Builder
	in      *cursor
	open    openChunk
	// hidden is the byte of the chunk that the zero at the cursor's end replaces.
	hidden byte
}

func (r *chunkReader) read(c *cut.Chunk) error {
	r.open = openChunk{Chunk: c, position: c.Start}
	for i := range c.Spans {
		if err := r.readSpan(&c.Spans[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *chunkReader) readSpan(span *cut.Span) error {
	data := r.open.Data
	r.open.span = span
	if span.Remainder != nil {
		return r.readRemainder(span)
	}
	if span.Framing == framing.Overlong {
		return r.rejectOverlong(span)
	}
	r.open.suspect = !utf8.Valid(data[span.Start:span.End])
	if !span.Outside {
		r.matchCarried()
	}
	if r.builder.records.plan.Header != nil && !span.Outside {
		r.builder.records.rewriter.findHeader(&r.open)
	}
	if span.Header {
		return r.declareHeader(span.Start)
	}
	r.open.mayBeUsual = r.takesUsualRecords()
	if span.Framing != framing.Lines {
		return r.readRecords(span.Start, span.End)
	}
	// Each line is parsed alone, so that a fault in one cannot reach the next.
	for start := span.Start; start < span.End; {
		end := span.End
		if length := bytes.IndexByte(data[start:end], '\n'); length >= 0 {
			end = start + length
		}
		if err := r.readRecords(start, end); err != nil {
			return err
		}
		start = end + 1
	}
	return nil
}

// matchCarried marks the carried paths that the span has values for.
func (r *chunkReader) matchCarried() {
	p := &r.builder.parser
	for i := range p.plan.Additions {
		addition := &p.plan.Additions[i]
		if addition.Kind != plan.Carried {
			continue
		}
		if where := r.open.addition(i); where.End > where.Start {
			p.matched[addition.Pattern] = true
		}
	}
}

// readRecords parses the records from pos to end, which are all of a span or one line.
func (r *chunkReader) readRecords(pos, end int) error {
	b, span := r.builder, r.open.span
	out := &b.parser.out
	in := scan.Of(r.open.Data)
	b.parser.setText(in, end)
	// The zero keeps the parser from running on into what follows.
	r.hidden = in.At(end)
	in.Set(end, 0)

	for pos = in.Space(pos); pos < end; {
		if r.open.mayBeUsual {
			pos = r.usualRecords(pos)
			if pos == end {
				break
			}
		}
		r.open.record = scan.Entry{Key: pos, Value: pos}
		r.open.vetted = false
		if span.Framing == framing.Members {
			r.open.record.KeyEnd, r.open.record.Value = r.in.Key(pos)
		}
		cellsBefore, countsBefore := out.cells.end, out.counts
		next := r.parseRecord(pos)
		if b.records.trial == onTrial {
			next = r.endTrial(pos, next, cellsBefore, countsBefore)
		}
		if next == scan.Refused {
			out.abort(cellsBefore, countsBefore)
		} else if err := b.commit(cellsBefore); err != nil {
			out.stop(err)
		} else {
			pos = next
			continue
		}
		next, err := r.badRecord(pos)
		if err != nil {
			return err
		}
		pos = next
	}
	in.Set(end, r.hidden)
	return nil
}

// parseRecord parses the open record, which starts at pos, and returns the start of the next.
func (r *chunkReader) parseRecord(pos int) int {
	b, span, value := r.builder, r.open.span, r.open.record.Value
	var end int
	switch {
	case value == scan.Refused:
		return scan.Refused
	case span.Outside && span.Framing != framing.Lines:
		end = r.in.Value(value, 0) // What lies around the records is only checked.
	case span.Outside && !r.in.Marks:
		return scan.Refused // The cutter has found that this document is not valid.
	case b.task.Screen != nil:
		end = b.records.screened(value)
	default:
		end = b.records.parse(value)
	}
	if end == scan.Refused {
		return end
	}
	if int64(end-pos) > b.task.MaxRecord && !span.Outside {
		b.parser.out.stop(cut.TooLarge(b.task.MaxRecord))
		b.parser.out.fault.fatal = !b.task.RejectsLarge
		return scan.Refused
	}
	if !r.open.validUTF8(pos, end) {
		return scan.Refused
	}
	return r.nextRecord(end)
}

// nextRecord returns the start of the record after the one that ends at end. It
// refuses what the framing does not allow between the two.
func (r *chunkReader) nextRecord(end int) int {
	in := r.in
	next := in.Space(end)
	if next == in.end {
		return next
	}
	switch r.open.span.Framing {
	case framing.Values:
		// Anything may follow an object, and nearly every record is one.
		return endIf(in.At(end-1) == '}' || r.standsApart(end, next), next)
	case framing.Lines:
		return scan.Refused
	default:
		if in.At(next) != ',' {
			return scan.Refused
		}
		return in.Space(next + 1)
	}
}

// standsApart reports whether the value that ends at end and the one that starts
// at next are two records, and not parts of one line of some other kind.
func (r *chunkReader) standsApart(end, next int) bool {
	in := r.in
	if scan.Prefixes(scan.LastOnLine(in.Slice(end-1, next), 0), in.At(next)) {
		return false
	}
	// 2020-11-11 is not three numbers.
	return next > end || isDelimiter(in.At(end-1)) || isDelimiter(in.At(end))
}

func isDelimiter(c byte) bool { return c == '"' || scan.OpensContainer(c) || scan.ClosesContainer(c) }

// lineIsValid reports whether the open record, if it is a line of the input that
// stands alone, is valid JSON.
func (r *chunkReader) lineIsValid() bool {
	c := &r.open
	if c.vetted || r.builder.task.Block != nil || c.span.Framing != framing.Lines || r.in.nesting > 0 {
		return true
	}
	end := r.in.Value(c.record.Value, 0)
	c.vetted = end != scan.Refused && r.in.Space(end) == r.in.end && c.validUTF8(c.record.Value, end)
	return c.vetted
}
