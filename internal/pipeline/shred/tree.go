package shred

import (
	"math"
	"strconv"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// This file makes the rows of a tree, depth first. Each is made as any other row
// of its table is, and is then told its place in the tree.

// NoParent stands in the [Links] of a row at the top of a tree.
const NoParent = math.MaxUint32

// treeWalk makes the rows of one tree.
type treeWalk struct {
	parser *parser
	table  *tableRows
	// addRow makes a row of the table, and returns the end of the item.
	addRow func(item scan.Entry) int
	// afterRow, if set, is called whenever the rows so far are whole.
	afterRow func() bool
}

// top makes the rows of the item at the top of a tree, and returns its end.
func (w *treeWalk) top(item scan.Entry) int { return w.subtree(item, NoParent, 0) }

// subtree makes the row of an item, and then those below it. parent is the number
// of the row above.
func (w *treeWalk) subtree(item scan.Entry, parent uint32, depth int) int {
	p, out := w.parser, &w.parser.out
	number, firstStaged, before := w.table.rows, len(out.rows.staged), out.postponed.save()
	end := w.addRow(item)
	if end == scan.Refused {
		return end
	}
	w.place(firstStaged, item, parent, depth)
	if w.afterRow != nil && !w.afterRow() {
		return scan.Refused
	}
	for i := before.subtrees; i < len(out.postponed.subtrees); i++ {
		list := out.postponed.subtrees[i]
		if !p.resume(&list, item.Value, func() bool { return w.below(&list, number, depth+1) }) {
			return scan.Refused
		}
	}
	out.postponed.rollBack(before)
	return end
}

// below makes the rows of the items of a valid list.
func (w *treeWalk) below(list *postponedList, parent uint32, depth int) bool {
	p := w.parser
	if p.in.At(list.start) == '{' && !list.node.site.Members {
		return w.subtree(scan.Entry{Value: list.start}, parent, depth) != scan.Refused
	}
	p.in.enter() // The list was within the limit when it was passed over.
	end := p.in.Each(list.start, func(item scan.Entry) int { return w.subtree(item, parent, depth) })
	return end != scan.Refused
}

// place gives the rows of an item, which were staged from firstStaged on, their place in the tree.
func (w *treeWalk) place(firstStaged int, item scan.Entry, parent uint32, depth int) {
	p, rows, cells := w.parser, &w.parser.out.rows, &w.parser.out.cells
	start := cells.end
	cells.seal(strconv.AppendInt(cells.begin(), int64(depth), 10), profile.SlotDepth<<row.SlotShift, table.TagNumber)
	// The rows of a child table have their index already, and a record has none.
	if !w.table.isChild() && depth > 0 {
		p.putIndex(w.table, item)
	}
	for i := firstStaged; i < len(rows.staged); i++ {
		staged := &rows.staged[i]
		if staged.table != w.table {
			continue
		}
		staged.links.parent = parent
		staged.leaf = rows.newFragment(staged.leaf)
		rows.hold(staged.leaf, cells.since(start))
	}
	cells.end = start
}

func (r *ruleNode) AddSubtrees(start int) int {
	p, n := r.parser, r.node
	if !scan.OpensContainer(p.in.At(start)) {
		return p.singleValue(n, start) // A count or a false says nothing of a row below.
	}
	p.out.markOpened(n)
	end := p.skipSubtrees(start, p.in.depth)
	if end == scan.Refused {
		return end
	}
	p.out.postponed.subtrees = append(p.out.postponed.subtrees, p.postpone(n, start, end))
	return end
}

// skipSubtrees checks the object or list at start, and returns its end.
func (p *parser) skipSubtrees(start, depth int) int {
	if p.in.isCopy() {
		return p.in.Value(start, depth) // Its positions will not last.
	}
	if end, ok := p.out.postponed.ends[textPosition{p.in.Text, start}]; ok {
		return end
	}
	return p.skipRemembering(start, depth)
}

// skipRemembering is like [scan.Scanner.Value] for an object or a list, and
// remembers where the large members in it end.
func (p *parser) skipRemembering(start, depth int) int {
	// Passing over a smaller one again costs little more than looking it up.
	const large = 512
	if depth >= scan.MaxDepth {
		return p.out.fail(nil, start, scan.ErrTooDeep)
	}
	return p.in.Each(start, func(entry scan.Entry) int {
		if !scan.OpensContainer(p.in.At(entry.Value)) {
			return p.in.Value(entry.Value, depth+1)
		}
		end := p.skipRemembering(entry.Value, depth+1)
		if entry.KeyEnd != 0 && end-entry.Value >= large {
			p.out.postponed.rememberEnd(textPosition{p.in.Text, entry.Value}, end)
		}
		return end
	})
}

func (w *postponed) rememberEnd(start textPosition, end int) {
	if w.ends == nil {
		w.ends = map[textPosition]int{}
	}
	w.ends[start] = end
}
