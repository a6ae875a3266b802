package shred

import (
	"slices"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/report"
)

// With zip or tree, one record may be a whole file of rows. Holding them until it
// commits would take several times its size, so they are committed in parts. That
// is safe where a fault in the record would end the run anyway. Where it would be
// set aside instead, the record is first tried out with its parts thrown away, and
// is parsed again once it has proved good.

// trial says how far a record with many rows has come.
type trial uint8

const (
	untried     trial = iota
	onTrial           // Some of its rows have been thrown away.
	passedTrial       // It is being parsed again.
)

// commitsInParts reports whether the open record may do so.
func (r *recordParser) commitsInParts() bool {
	task := &r.builder.task
	// A record from columns that is refused is tried again as text, a merge takes
	// the rows of a record as one, and a user's step must see each record once.
	hasTrial := task.Rejects && r.plan.Step == nil
	return (!task.Rejects || hasTrial) && !task.NeedsKey && !r.columns.active() && !r.parser.out.template
}

// commitPart commits the rows so far, all of which must have ended.
func (r *recordParser) commitPart() bool {
	out := &r.parser.out
	if r.trial == onTrial || r.builder.task.Rejects && r.trial != passedTrial {
		r.trial = onTrial
		out.rows.rollBack(rowsSavepoint{})
		return true
	}
	if err := r.builder.commit(out.cells.end); err != nil {
		out.stop(err)
		return false
	}
	return true
}

// endTrial takes what parseRecord gave for a record on trial, and parses it again
// if it is good. cells and counts are as they were before it.
func (r *chunkReader) endTrial(pos, next, cells int, counts report.Counts) int {
	b := r.builder
	out := &b.parser.out
	defer func() {
		b.records.trial = untried
		out.rows.around = nil
	}()
	out.rows.uncountThrownAway()
	if next == scan.Refused {
		return next
	}
	// What the nodes have learned stays, since the first rows may have cells from the record's end.
	out.rollBack(savepoint{cells: cells, changes: len(out.journal.changes), counts: counts})
	if err := out.journal.publish(b.profile, &b.task); err != nil {
		out.stop(err)
		return scan.Refused
	}
	b.records.trial = passedTrial
	return r.parseRecord(pos)
}

// rootTree makes the rows of the record at pos, which may be the top of a tree.
func (r *recordParser) rootTree(pos int) int {
	p := r.parser
	var n *node
	if r.plan.SplitBy != nil {
		n = r.splitRoot(pos)
	} else {
		n = p.nodes.rootNode()
	}
	if n == nil || !n.table.shared.Tree {
		return r.rootRow(n, pos)
	}
	walk := treeWalk{parser: p, table: n.table, addRow: func(item scan.Entry) int { return r.rootRow(n, item.Value) }}
	if r.commitsInParts() {
		walk.afterRow = func() bool { return !p.out.rows.areMany() || r.commitPart() }
	}
	return walk.top(scan.Entry{Value: pos})
}

// zip makes the rows of the zipped lists in the open root row, which starts at pos.
func (r *recordParser) zip(n *node, pos int) bool {
	p := r.parser
	if !r.commitsInParts() || n.needsItems || n.table.shared.Tree {
		return p.zip(n, pos, postponedSavepoint{}, nil)
	}
	return p.zip(n, pos, postponedSavepoint{}, r)
}

// restartRow commits the open root row with its exploded items so far, and opens
// it again with the same cells, for the items that are still to come.
func (r *recordParser) restartRow(t *tableRows, pos int) bool {
	out := &r.parser.out
	own := slices.Clone(out.cells.since(out.rows.open.start))
	if err := out.rows.end(0, true); err != nil {
		out.fail(nil, pos, err)
		return false
	}
	if t.checks.keyed {
		out.rows.shareKeys(t, r.first)
	}
	if !r.commitPart() {
		return false
	}
	r.first = firstRows{root: t.rows}
	t.keys = t.keys[:0]
	out.rows.begin(t)
	out.cells.appendCells(own)
	return true
}
