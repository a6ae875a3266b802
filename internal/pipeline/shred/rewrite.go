package shred

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// This file takes the wrappers off records and names their items; see package
// unwrap. The result is a text of its own, which is parsed as if it stood in the
// record's place. So errors and rejects show the record as the input has it.

// rewriter holds what rewriting keeps from one record to the next.
type rewriter struct {
	plan      *plan.Plan
	unwrapper unwrap.Unwrapper
	// header is that of the open span, read from headerText. If there is none,
	// headerErr says why.
	header     *unwrap.Header
	headerText []byte
	headerErr  error
	// declared is set once this task has declared the columns of that header.
	declared bool
	// members has the nodes for as many of its names as records have needed.
	members []*node
	// inPlace is set while a list is parsed as if it had those names.
	inPlace bool
}

var errNoHeaderRow = errors.New("no header row stands before this record; option `header_row` needs JSON whose records are lists")

// findHeader takes up the header of the chunk's open span.
func (w *rewriter) findHeader(c *openChunk) {
	var text []byte
	if len(c.Additions) > 0 { // A rendered block has not been through a cutter.
		where := c.addition(len(w.plan.Additions))
		text = c.Context[where.Start:where.End]
	}
	if len(text) > 0 && bytes.Equal(text, w.headerText) {
		return
	}
	w.headerText = scan.Terminate(append(w.headerText[:0], text...))
	w.declared = false
	w.members = w.members[:0]
	switch planned := w.plan.Header; {
	case len(text) > 0:
		w.header, w.headerErr = unwrap.ReadHeader(w.headerText, planned.Names, w.plan.Unwrap)
	case planned.IsRow:
		w.headerErr = errNoHeaderRow
	default:
		w.headerErr = fmt.Errorf("the document of this record has no header at %s", planned.Path)
	}
}

// rewrite returns the record at pos as the rules are to see it, and its end. A
// record that is refused without an error is not JSON.
func (w *rewriter) rewrite(in *scan.Scanner, pos int) (text []byte, end int, err error) {
	switch {
	case w.plan.Header == nil:
		text, end = w.unwrapper.Value(in, pos)
	case w.headerErr != nil:
		return nil, scan.Refused, w.headerErr
	default:
		text, end = w.unwrapper.Row(in, pos, w.header)
		if end == scan.Refused {
			err = w.header.Misfit(in, pos, w.plan.Unwrap)
		}
	}
	return text, end, err
}

// rewritten parses the record at pos in its rewritten form.
func (r *recordParser) rewritten(pos int) int {
	p := r.parser
	if r.mayNameItems(pos) {
		return r.withNamedItems(pos)
	}
	text, end, err := r.rewriter.rewrite(&p.in.Scanner, pos)
	if err != nil {
		return p.out.fail(nil, pos, err)
	}
	if end == scan.Refused || !r.chunk.validUTF8(pos, end) {
		return scan.Refused
	}
	// A bad line must add no path, and the parser cannot tell from the new text.
	if r.chunk.span.Framing == framing.Lines && p.in.Space(end) != p.in.end {
		return scan.Refused
	}
	p.out.counts.Unwrapped.Add(r.rewriter.unwrapper.Counts)
	ok := p.inText(scan.Of(text), len(text), pos, func() bool {
		p.in.Marks = true
		return r.plain(0) != scan.Refused
	})
	return endIf(ok, end)
}

// sourceTemplate parses the template of a source. That of a source with types
// has the members of wrappers, which the rewritten records will not have.
func (r *recordParser) sourceTemplate(pos int) int {
	if r.plan.Rewrites && !r.parser.out.untypedSource {
		return r.parser.in.Value(pos, 0)
	}
	return r.template(pos)
}

// declareHeader gives the table the columns of the header that was found at pos.
func (r *chunkReader) declareHeader(pos int) error {
	b := r.builder
	p, w := &b.parser, &b.records.rewriter
	switch {
	case w.headerErr != nil && w.plan.Header.IsRow:
		cause, _, _ := r.locate(pos, fault{err: w.headerErr, at: pos, fatal: true})
		return b.failDocument(cause)
	case w.headerErr != nil || w.declared:
		return nil // Each record says what is wrong with its header.
	}
	w.declared = true
	cellsBefore, countsBefore := p.out.cells.end, p.out.counts
	ok := p.inCopy(w.header.Template(), pos, func() bool {
		p.in.Marks = true // A carried value may have some.
		return b.records.template(0) != scan.Refused
	})
	if ok {
		return b.commit(cellsBefore)
	}
	// The records will meet the same fault, in a place that can be rejected.
	p.out.abort(cellsBefore, countsBefore)
	p.out.fault = fault{}
	p.in.reset()
	return nil
}
