package shred

import (
	"errors"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// recordParser does what applies to a record as a whole. In order, that is the
// rewriting, the user's steps, the conditions, the split, and the root row with its additions.
type recordParser struct {
	builder   *Builder
	parser    *parser
	plan      *plan.Plan
	chunk     *openChunk
	columns   *columnReader
	additions additions
	rewriter  rewriter
	message   openMessage
	// direct is set where each record is one row of one table. That row needs no
	// staging, and stays in the cell writer.
	direct bool
	// first is where the rows of the open root row start.
	first firstRows
	// before is the state in which that row began, if it needs items. As a local
	// variable it would be cleared for every record.
	before savepoint
	trial  trial
	// searchedEnd is the end of the record if the last search has passed over all of it,
	// and otherwise [scan.Refused].
	searchedEnd int
}

// parse parses the record at pos, or a line that a source has put in its place.
func (r *recordParser) parse(pos int) int {
	p := r.parser
	if p.in.isMarked(pos) {
		afterMark := pos + 2
		switch p.in.At(pos + 1) {
		case mark.Template:
			return r.sourceTemplate(afterMark)
		case mark.Bad:
			cause, _ := p.textOf(afterMark, p.in.end)
			return p.out.fail(nil, pos, errors.New(string(cause)))
		}
	}
	switch {
	case r.message.standsIn:
		return r.standIn(pos)
	case !r.plan.Rewrites && r.plan.Step == nil, p.in.isNull(pos):
		return r.standard(pos)
	case r.plan.Rewrites:
		return r.rewritten(pos)
	default:
		return r.throughSteps(pos)
	}
}

// plain parses a record that has been rewritten, and may have become null.
func (r *recordParser) plain(pos int) int {
	if r.plan.Step != nil && !r.parser.in.isNull(pos) {
		return r.throughSteps(pos)
	}
	return r.standard(pos)
}

// template parses a line for its columns alone.
func (r *recordParser) template(pos int) int {
	p := r.parser
	// Steps make records with other columns, and a split has no table for these.
	if r.plan.Step != nil || r.plan.SplitBy != nil {
		return p.in.Value(pos, 0)
	}
	before := p.out.save()
	p.out.template = true
	end := r.rootRow(p.nodes.rootNode(), pos)
	p.out.template = false
	// The rows go, but what the nodes have learned stays.
	before.changes = len(p.out.journal.changes)
	p.out.rollBack(before)
	return end
}

var errRefused = errors.New("the record was refused")

// throughSteps gives the record at pos to the user's steps, and parses what they emit.
func (r *recordParser) throughSteps(pos int) int {
	p := r.parser
	end := p.in.Value(pos, 0)
	// A rewritten record lies outside the chunk, and has been checked.
	if end == scan.Refused || p.in.nesting == 0 && !r.chunk.validUTF8(pos, end) {
		return scan.Refused
	}
	emitted, refused := false, false
	err := r.plan.Step(p.in.Slice(pos, end), func(record []byte) error {
		emitted = true
		// A step may ignore the error and go on.
		if refused || !p.inCopy(record, pos, r.parseEmitted) {
			refused = true
			return errRefused
		}
		return nil
	})
	switch {
	case refused:
		return scan.Refused
	case err != nil:
		return p.out.fail(nil, pos, err)
	case !emitted:
		p.out.counts.Records++
		p.out.counts.Filtered++
	}
	return end
}

// parseEmitted parses the text in the cursor, which a step has made.
func (r *recordParser) parseEmitted() bool {
	p := r.parser
	p.in.Marks = true
	text := p.in.Slice(0, p.in.end)
	if r.standard(0) != scan.Refused && utf8.Valid(text) {
		return true
	}
	// Later, only the text from before the step will be there to explain a fault.
	if p.out.fault.err == nil {
		p.out.fault.err = scan.Explain(text, true).Err
	}
	return false
}

// standard parses a record that the user's steps are done with.
func (r *recordParser) standard(pos int) int {
	p := r.parser
	p.out.counts.Records++
	switch {
	case p.in.isNull(pos):
		p.out.counts.NullRecords++
		return p.in.Literal(pos)
	case len(r.plan.Where) > 0 && !r.meetsConditions(pos):
		p.out.counts.Filtered++
		if r.searchedEnd != scan.Refused {
			return r.searchedEnd
		}
		return p.in.Value(pos, 0)
	case r.plan.HasTrees:
		return r.rootTree(pos)
	}
	var root *node
	if r.plan.SplitBy != nil {
		root = r.splitRoot(pos)
	} else {
		root = p.nodes.rootNode()
	}
	if len(r.plan.DeleteWhen) > 0 && r.isDeletion(pos) {
		return r.deletion(root, pos)
	}
	return r.rootRow(root, pos)
}

func (r *recordParser) meetsConditions(pos int) bool {
	for i := range r.plan.Where {
		if !r.meets(pos, &r.plan.Where[i]) {
			return false
		}
	}
	return true
}

func (r *recordParser) meets(pos int, condition *plan.Condition) bool {
	return r.find(pos, condition.Path, func(text []byte, _ bool) bool {
		r.parser.matched[condition.Pattern] = true
		return condition.Match(text)
	})
}

// splitRoot returns the node of the table that the record at pos belongs in.
func (r *recordParser) splitRoot(pos int) *node {
	p := r.parser
	if r.plan.SplitsByFile {
		p.matched[r.plan.SplitPattern] = true
		return p.nodes.splitNode(r.additions.fileKind)
	}
	var root *node
	hasValue := false
	r.find(pos, r.plan.SplitBy, func(text []byte, null bool) bool {
		p.matched[r.plan.SplitPattern] = true
		hasValue = !null
		if hasValue {
			root = p.nodes.splitNode(text)
		}
		return true
	})
	if !hasValue {
		return p.nodes.rootNode()
	}
	return root
}

// find reports whether test passes a value at path in the record at pos, or else
// that of a partition folder. The path may also lead to a carried value, or to
// a message's metadata.
func (r *recordParser) find(pos int, path jq.Path, test valueTest) bool {
	r.searchedEnd = scan.Refused
	if path[0].Kind == jq.Carried {
		return r.additions.findCarried(pos, path, test)
	}
	if field := r.message.fieldAt(path); field >= 0 {
		return r.findInMetadata(field, pos, path[1:], test)
	}
	passed, end := findInRecord(r.parser, pos, path, test)
	if passed {
		return true
	}
	r.searchedEnd = end
	f := r.additions.folderAt(path)
	return f != nil && test(f.text, f.isNull())
}

// rootRow makes the record at pos a row of the root table at n, which is nil if
// it was refused. While records come from columns, pos is an index in those.
func (r *recordParser) rootRow(n *node, pos int) int {
	if n == nil {
		return scan.Refused
	}
	p, t := r.parser, n.table
	out := &p.out
	if n.needsItems {
		r.before = out.save()
	}
	r.first = firstRows{staged: len(out.rows.staged), root: t.rows}
	serialBefore := p.serial
	if t.checks.keyed {
		t.keys = t.keys[:0]
		out.rows.summaries.clear()
	}
	out.rows.begin(t)
	start := out.cells.end
	if r.direct {
		// An empty cell keeps the place for the row's length, which is as large as a head.
		out.cells.seal(out.cells.begin(), 0, 0)
	}

	if r.message.Message != nil && !r.addMetadata(n, pos) {
		return scan.Refused
	}
	var end int
	switch {
	case r.columns.active():
		end = r.columns.row(pos)
	case r.rewriter.inPlace:
		end = r.namedItems(n, pos)
	default:
		end = p.rowValue(n, pos)
	}
	if end == scan.Refused {
		return end
	}
	if len(r.plan.Additions) > 0 && !r.additions.addPlanned(n, pos) {
		return scan.Refused
	}
	if len(r.additions.folders) > 0 && !out.template && !r.additions.addFolders(n, pos, serialBefore) {
		return scan.Refused
	}
	if p.hasZipped(postponedSavepoint{}) && !r.zip(n, pos) {
		return scan.Refused
	}
	if out.template {
		return end
	}
	if n.needsItems && !out.rows.hasLeaves() && !out.rows.checker.deleting {
		r.withoutRows(t, r.before)
		return end
	}

	var err error
	if r.direct {
		if t.checks.wanted {
			err = out.rows.checkInPlace(t, start+row.Head)
		}
		row.End(out.cells.since(0), start)
	} else {
		err = out.rows.end(0, true)
	}
	if err != nil {
		return out.fail(nil, pos, err)
	}
	if t.checks.keyed {
		out.rows.shareKeys(t, r.first)
		if checker := &out.rows.checker; checker.needsKey && !checker.deleting {
			out.rows.stageSummaries(t, false)
		}
	}
	return end
}
