package shred

import (
	"cmp"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// readRemainder makes a row of what a document holds outside its records. That
// is no record, so a fault in it is one of the whole document.
func (r *chunkReader) readRemainder(span *cut.Span) error {
	b := r.builder
	p := &b.parser
	p.setText(scan.Of(r.open.Data), len(r.open.Data))
	r.hidden = 0
	cellsBefore, countsBefore := p.out.cells.end, p.out.counts

	// An earlier span has the same text, and reports a fault in its grammar first.
	parsed := utf8.Valid(span.Remainder) && p.inCopy(span.Remainder, span.Start, b.records.outsideRow)
	if parsed {
		return b.commit(cellsBefore)
	}
	f := p.out.fault
	f.err = cmp.Or(f.err, errRefused)
	cause, _, _ := r.locate(span.Start, f)
	if f.fatal {
		return cause
	}
	p.out.abort(cellsBefore, countsBefore)
	p.out.fault = fault{}
	p.in.reset()
	return b.failDocument(cause)
}

// outsideRow makes the text in the cursor a row of the table for what lies outside.
func (r *recordParser) outsideRow() bool {
	p := r.parser
	if p.nodes.outside == nil {
		p.nodes.outside = p.nodes.newNode(nil, plan.OutsideRoot)
	}
	p.in.Marks = p.in.Marks || p.plan.Unwrap != nil
	n := p.nodes.outside
	if n == nil {
		return false
	}
	p.out.rows.begin(n.table)
	if r.message.Message != nil && !r.addMetadata(n, 0) {
		return false
	}
	if p.rowValue(n, 0) == scan.Refused {
		return false
	}
	if err := p.out.rows.end(0, true); err != nil {
		p.out.fail(nil, 0, err)
		return false
	}
	return true
}
