package shred

import (
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
)

// Most members are usual: the key is the predicted one, no rule needs to see the value, and
// that tells nothing new of its path. It is a plain text, a date or time, a number, a boolean,
// a null or an object of such members. On amd64 a loop in assembly takes runs of them, in half
// the instructions. It never refuses anything. It stops, and parse.go goes on from there.

const (
	// usualDepth is the most objects that the loop opens inside each other.
	usualDepth = 8
	// restAfterMiss is how often a member is left to parse.go once the loop has stopped at it.
	restAfterMiss = 16 //nolint:unused // The assembly reads it.
)

// usualRun parses the value of a member, which starts at pos, and the members after it in
// the object with that serial, for as long as they are usual. It returns the last of them
// and the end of its value, or nil and pos if the first is not usual.
func (p *parser) usualRun(member *node, pos int, serial uint64) (last *node, end int) {
	if !p.triesLoop(member) {
		return nil, pos
	}
	// A member's cell is never larger than its text, so this is room for all.
	p.out.cells.reserve(pos)
	last, end, _ = usualLoop(p, member, pos, serial, nil)
	return last, end
}

// triesLoop reports whether the loop is worth a try at the next value of n, and counts its rest down.
func (p *parser) triesLoop(n *node) bool {
	if n.rest > 0 {
		n.rest--
		return false
	}
	return hasUsualLoop && !n.seesAll && p.in.depth <= scan.MaxDepth-usualDepth
}

// usualItems parses the item at each of some cursors, for as long as those are usual, and
// counts them. It sets their ends. All stand in the parser's text, at from or later.
func (p *parser) usualItems(lists []zipCursor, from int) (taken int) {
	first := &lists[0]
	if !p.triesLoop(first.items) {
		return 0
	}
	// An item has no key, so its cell may be larger than its text.
	p.out.cells.reserve(from - len(lists)*row.Head)
	_, _, taken = usualLoop(p, first.items, first.entry.Value, 0, lists)
	return taken
}

// item is [parser.value] for an item of a list. No member is predicted after one, so
// the loop stops at its end. The same holds for a record; see usualrecords.go.
func (p *parser) item(n *node, pos int) int {
	if last, end := p.usualRun(n, pos, 0); last != nil {
		return end
	}
	return p.value(n, pos)
}
