package shred

import (
	"bytes"
	"slices"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// This file makes the rows of zipped lists. Each row is one exploded item, which
// takes an entry from every list that has one for it.

func (r *ruleNode) AddZippedList(start int) int {
	p, n := r.parser, r.node
	opener := p.in.At(start)
	if !scan.OpensContainer(opener) && n.site.ZipsAny {
		// It fills the column that the items would, but in all rows.
		if !p.openZipped(n) {
			return scan.Refused
		}
		return p.value(n.items, start)
	}
	end := p.skipZipped(start)
	if end == scan.Refused || !p.out.markSeen(n, start) {
		return scan.Refused
	}
	p.out.postponed.zipped = append(p.out.postponed.zipped, p.postpone(n, start, end))
	return end
}

// skipZipped finds the end of the value at start. As far as it can, it leaves
// checking that value to the pass that reads it.
func (p *parser) skipZipped(start int) int {
	if !scan.OpensContainer(p.in.At(start)) || p.in.isCopy() {
		return p.in.skip(start)
	}
	_, closer := p.in.Brackets(start+1, p.in.end)
	return endIf(closer >= 0, closer+1)
}

// openZipped notes that the entries of a value at n go to the node of its items.
func (p *parser) openZipped(n *node) bool {
	p.out.markOpened(n)
	return n.items != nil || p.makeItems(n)
}

// zipCursor stands at the next entry of a zipped list or object.
type zipCursor struct {
	list postponedList
	// entry is that entry. Its Value is [scan.Refused] once there are no more.
	entry scan.Entry
	// items is the node for its value. end is where that ends, if [parser.usualItems] has taken it.
	items *node
	end   int
	// closer ends the list or the object, and is 0 for a lone value.
	closer byte
	// filtered is set where rules may drop single entries.
	filtered bool
}

func (c *zipCursor) ended() bool { return c.entry.Value == scan.Refused }

// enterAt moves to the entry at pos, which follows the opener or a comma.
func (c *zipCursor) enterAt(in *scan.Scanner, pos int) bool {
	pos = in.Space(pos)
	c.entry.Key, c.entry.Value = pos, pos
	if c.closer == '}' {
		c.entry.KeyEnd, c.entry.Value = in.Key(pos)
	}
	return !c.ended()
}

// advance moves past the entry whose value ends at end, and reports whether what follows is valid.
func (c *zipCursor) advance(in *scan.Scanner, end int) bool {
	end = in.Space(end)
	if c.closer != 0 && in.At(end) == ',' {
		c.entry.Index++
		return c.enterAt(in, end+1)
	}
	c.entry.Value = scan.Refused
	return c.closer == 0 || in.At(end) == c.closer
}

// zipper makes the rows of the zipped lists in one row or exploded item.
type zipper struct {
	parser *parser
	// holder is the node of that row or item, which starts at pos.
	holder *node
	pos    int
	// record is set where the rows may be committed in parts.
	record *recordParser

	// cursors has those of the lists that have entries left.
	cursors []zipCursor
	// anyEnded is set once one of them has none.
	anyEnded bool
	// sideBySide is set where all stand in the parser's text, at from or later, and none is filtered.
	sideBySide bool
	from       int
	// keyed is set where there is an object among them, so that each row has a key.
	keyed bool
	// needsItems is set where a row is left out unless a list in it is exploded.
	// before is then the state in which the open row began.
	needsItems bool
	before     savepoint
	// rows counts those made, and usual ones are not tried for until there are restsUntil.
	rows, restsUntil int
}

// hasZipped reports whether any zipped list was postponed since before.
func (p *parser) hasZipped(before postponedSavepoint) bool {
	return len(p.out.postponed.zipped) > before.zipped
}

// zip makes the rows of the lists that were postponed since before.
func (p *parser) zip(holder *node, pos int, before postponedSavepoint, record *recordParser) bool {
	// Lists in zipped items make a zipper of their own, so each takes a buffer for as long as it runs.
	z := zipper{parser: p, holder: holder, pos: pos, record: record, cursors: p.zipCursors[:0]}
	p.zipCursors = nil
	ok := z.start(before.zipped)
	room, depth := z.cursors, p.in.depth
	ok = ok && z.run()
	p.in.depth = depth
	clear(room)
	p.zipCursors = room
	p.out.postponed.rollBack(postponedSavepoint{zipped: before.zipped, subtrees: len(p.out.postponed.subtrees)})
	return ok
}

// start makes a cursor for each of the postponed lists from first on.
func (z *zipper) start(first int) bool {
	p := z.parser
	isList := func(list postponedList) bool { return list.text.At(list.start) == '[' }
	anyList := slices.ContainsFunc(p.out.postponed.zipped[first:], isList)
	// An object that is parsed here may add further lists.
	for i := first; i < len(p.out.postponed.zipped); i++ {
		list := p.out.postponed.zipped[i]
		if !p.resume(&list, z.pos, func() bool { return z.add(list, anyList) }) {
			return false
		}
	}
	return true
}

func (z *zipper) add(list postponedList, anyList bool) bool {
	p, n := z.parser, list.node
	opener := p.in.At(list.start)
	if opener == '{' && anyList && n.site.ZipsAny {
		// Beside lists, an object that only a wildcard names tells of them all, as units do.
		return p.plainValue(n, list.start) != scan.Refused
	}
	c := zipCursor{list: list, entry: scan.Entry{Value: list.start}, filtered: n.partsFilter().filters}
	if scan.OpensContainer(opener) {
		c.closer = scan.Closer(opener)
		if p.in.At(p.in.Space(list.start+1)) == c.closer {
			return p.out.empty(n, opener, list.start)
		}
		if !p.in.enter() {
			p.out.fail(nil, list.start, scan.ErrTooDeep)
			return false
		}
		c.list.depth++
		if !c.enterAt(&p.in.Scanner, list.start+1) {
			return false
		}
	}
	if !p.openZipped(n) {
		return false
	}
	c.items = n.items
	z.cursors = append(z.cursors, c)
	z.keyed = z.keyed || opener == '{'
	z.needsItems = z.needsItems || n.items.needsItems
	return true
}

// run takes the next entry of every list for each row. For objects that is right
// as long as their keys come in the same order, as they mostly do.
func (z *zipper) run() bool {
	if len(z.cursors) > 0 {
		// Most often all lists lie side by side, and the parser need not move between them.
		z.parser.in.depth = z.cursors[0].list.depth
	}
	z.sideBySide, z.from = true, z.parser.in.end
	for i := range z.cursors {
		c := &z.cursors[i]
		z.sideBySide = z.sideBySide && z.parser.standsAt(&c.list) && !c.filtered
		z.from = min(z.from, c.list.start)
	}
	for len(z.cursors) > 0 {
		if z.keyed && !z.keysAgree() {
			return z.runByKey()
		}
		if z.takesUsualRows() && !z.addUsualRows() {
			return false
		}
		if !z.anyEnded && !z.addRow(z.cursors) {
			return false
		}
		if z.anyEnded {
			z.cursors = slices.DeleteFunc(z.cursors, func(c zipCursor) bool { return c.ended() })
			z.anyEnded = false
		}
	}
	return true
}

// keysAgree reports whether all cursors stand at a key that is spelled the same.
func (z *zipper) keysAgree() bool {
	var first []byte
	for i := range z.cursors {
		c := &z.cursors[i]
		if c.closer != '}' {
			return false
		}
		key := c.list.text.Slice(c.entry.Key, c.entry.KeyEnd)
		if i == 0 {
			first = key
		} else if !bytes.Equal(key, first) {
			return false
		}
	}
	return true
}

// addRow makes a row of the entries at which the cursors stand, and advances them.
func (z *zipper) addRow(cursors []zipCursor) bool {
	p, out := z.parser, &z.parser.out
	if z.rows > 0 && z.record != nil && out.rows.areMany() && !z.record.restartRow(z.holder.table, z.pos) {
		return false
	}
	z.rows++
	if z.needsItems {
		z.before = out.save()
	}
	outer, inner := out.rows.open, out.postponed.save()
	out.rows.beginItem()

	if first := &cursors[0]; z.keyed && !p.resume(&first.list, z.pos, func() bool { return z.putKey(first.entry) }) {
		return false
	}
	// innerHolder is the first item that has zipped lists of its own.
	var innerHolder *node
	for i, usual := 0, 0; i < len(cursors); i++ {
		c := &cursors[i]
		if z.sideBySide && i >= usual {
			usual = i + p.usualItems(cursors[i:], z.from)
		}
		if i < usual {
			if !c.passesComma(p.in.Text) && !z.advance(c) {
				return false
			}
			continue
		}
		if !z.take(c) {
			return false
		}
		if innerHolder == nil && p.hasZipped(inner) {
			innerHolder = c.items
		}
	}
	if innerHolder != nil && !p.zip(innerHolder, z.pos, inner, nil) {
		return false
	}
	if z.needsItems && !out.rows.hasLeaves() {
		out.rollBack(z.before)
		out.counts.Childless++
	} else {
		out.rows.endFragment()
	}
	out.rows.open = outer
	return true
}

func (z *zipper) putKey(entry scan.Entry) bool {
	p := z.parser
	key := p.nodes.below(z.holder, &z.holder.zipKey, plan.Step{Kind: plan.ZipKey})
	return key != nil && p.out.closeVerbatim(key, p.keyCell(entry), entry.Value)
}

// take parses the entry at a cursor, and advances it.
func (z *zipper) take(c *zipCursor) bool {
	p, n := z.parser, c.list.node
	if !p.standsAt(&c.list) {
		return p.resume(&c.list, z.pos, func() bool { return z.take(c) })
	}
	dropped := false
	if c.filtered {
		c.end, dropped = p.ruleNodeOf(n, 0).DropItem(c.entry)
	}
	if !dropped {
		c.end = p.item(c.items, c.entry.Value)
	}
	return c.end != scan.Refused && (c.passesComma(p.in.Text) || z.advance(c))
}

// passesComma moves on in a list whose next item follows its comma at once, as in most.
func (c *zipCursor) passesComma(in scan.Text) bool {
	if c.closer != ']' || in.At(c.end) != ',' || in.At(c.end+1) <= ' ' {
		return false
	}
	c.entry.Key, c.entry.Value = c.end+1, c.end+1
	c.entry.Index++
	return true
}

// advance is [zipCursor.advance], and notes a list that has ended.
func (z *zipper) advance(c *zipCursor) bool {
	valid := c.advance(&z.parser.in.Scanner, c.end)
	z.anyEnded = z.anyEnded || c.ended()
	return valid
}
