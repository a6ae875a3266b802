package shred

import (
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/rule"
)

// ruleNode implements [rule.Node], where its methods are described.
type ruleNode struct {
	parser *parser
	node   *node
	// serial is that of the value that the rule is working on.
	serial uint64
}

func (p *parser) ruleNodeOf(n *node, serial uint64) *ruleNode {
	if n.forRules == nil {
		n.forRules = &ruleNode{parser: p, node: n}
	}
	n.forRules.serial = serial
	return n.forRules
}

func (r *ruleNode) Member(key []byte) rule.Node {
	r.parser.out.markOpened(r.node)
	return r.below(r.parser.nodes.member(r.node, key))
}

func (r *ruleNode) NextMember(key []byte) rule.Node {
	p := r.parser
	p.out.markOpened(r.node)
	member := p.nodes.member(r.node, key)
	if member == nil {
		return nil
	}
	if member.stamp == r.serial {
		return r.below(p.nodes.repeat(r.node, member, r.serial))
	}
	member.stamp = r.serial
	return r.below(member)
}

// below returns a member as the rule sees it. A nil member gives a nil interface.
func (r *ruleNode) below(member *node) rule.Node {
	if member == nil {
		return nil
	}
	return r.parser.ruleNodeOf(member, r.serial)
}

func (r *ruleNode) Dropped() bool { return r.node.dropped }

func (r *ruleNode) DropItem(item scan.Entry) (end int, dropped bool) {
	p := r.parser
	f := r.filterOf(item)
	f.place.Match(p.matched, true)
	if !f.dropped {
		return 0, false
	}
	return p.drop(item.Value), true
}

func (r *ruleNode) filterOf(item scan.Entry) *filter {
	return r.node.partsFilter().below(&r.parser.in.Scanner, item)
}

func (r *ruleNode) Text(start, end int) (text []byte, null bool) { return r.parser.textOf(start, end) }

func (r *ruleNode) TakeNullWord(pos int) bool {
	isNull := r.parser.isNullWord(pos)
	if isNull {
		r.parser.out.counts.NullWords++
	}
	return isNull
}

func (r *ruleNode) Found(expected int) { r.parser.matched[r.node.site.FirstExpected+expected] = true }

func (r *ruleNode) CountUnpivoted() { r.parser.out.counts.Unpivoted++ }

func (r *ruleNode) CountUnjoined() { r.parser.out.counts.Unjoined++ }

func (r *ruleNode) Scratch() []byte { return r.parser.out.cells.spare() }

func (r *ruleNode) Fail(pos int, err error) int { return r.parser.out.fail(r.node, pos, err) }

func (r *ruleNode) Parse(pos int) int { return r.parser.value(r.node, pos) }

func (r *ruleNode) ParseJSON(json []byte, pos int) bool { return r.parser.valueFrom(r.node, json, pos) }

func (r *ruleNode) Null(pos int) bool { return r.parser.out.null(r.node, pos) }

func (r *ruleNode) BeginText() []byte { return r.parser.out.cells.begin() }

func (r *ruleNode) EndText(cell []byte, pos int) bool {
	out := &r.parser.out
	if len(out.cells.textOf(cell)) == 0 && out.plan.NullEmptyTexts {
		out.counts.EmptyTexts++
		return out.null(r.node, pos)
	}
	return out.closeVerbatim(r.node, cell, pos)
}

func (r *ruleNode) AppendItem(cell []byte, item scan.Entry, end int) []byte {
	p := r.parser
	if scan.OpensContainer(p.in.At(item.Value)) {
		cell, _ = p.appendFiltered(cell, r.filterOf(item), item.Value)
		return cell
	}
	if r.TakeNullWord(item.Value) {
		return cell
	}
	text, null := p.textOf(item.Value, end)
	if null {
		return cell
	}
	return append(cell, text...)
}

func (r *ruleNode) AppendValue(cell []byte, start, end int) []byte {
	p := r.parser
	if scan.OpensContainer(p.in.At(start)) {
		cell, _ = p.appendFiltered(cell, r.node.partsFilter(), start)
		return cell
	}
	return r.AppendItem(cell, scan.Entry{Value: start}, end)
}

func (r *ruleNode) AddPosition(item scan.Entry) int {
	p, list := r.parser, r.node
	// Dropped positions make no columns, so the limit on those would not bound their nodes.
	if list.partsFilter().filters && item.Index > min(len(list.numbered), profile.MostColumns) {
		if f := r.filterOf(item); f.dropped {
			f.place.Match(p.matched, false)
			return p.drop(item.Value)
		}
	}
	position := p.nodes.numbered(list, plan.Position, item.Index)
	if position == nil {
		return scan.Refused
	}
	return p.value(position, item.Value)
}

func (r *ruleNode) AddChildRow(item scan.Entry) int {
	if t := r.node.items.table; t.shared.Tree {
		walk := treeWalk{parser: r.parser, table: t, addRow: r.childRow}
		return walk.top(item)
	}
	return r.childRow(item)
}

func (r *ruleNode) childRow(item scan.Entry) int {
	p, n := r.parser, r.node.items
	out := &p.out
	var before savepoint
	if n.needsItems {
		before = out.save()
	}
	outer, postponed := out.rows.open, out.postponed.save()
	out.rows.begin(n.table)
	p.putIndex(n.table, item)

	end := p.rowValue(n, item.Value)
	if end == scan.Refused || p.hasZipped(postponed) && !p.zip(n, item.Value, postponed, nil) {
		return scan.Refused
	}
	if n.needsItems && !out.rows.hasLeaves() {
		out.rollBack(before)
		out.counts.Childless++
	} else if err := out.rows.end(outer.number, !out.template); err != nil {
		return out.fail(nil, item.Value, err)
	}
	out.rows.open = outer
	return endIf(!out.rows.holdsManyItems() || p.records.commitItems(), end)
}

func (r *ruleNode) AddExplodedRow(item scan.Entry) int {
	p, n := r.parser, r.node.items
	out := &p.out
	var before savepoint
	if n.needsItems {
		before = out.save()
	}
	outer, postponed := out.rows.open, out.postponed.save()
	out.rows.beginItem()

	if r.node.site.Members && !r.putItemKey(item) {
		return scan.Refused
	}
	end := p.item(n, item.Value)
	if end == scan.Refused || p.hasZipped(postponed) && !p.zip(n, item.Value, postponed, nil) {
		return scan.Refused
	}
	if n.needsItems && !out.rows.hasLeaves() {
		out.rollBack(before)
		out.counts.Childless++
	} else {
		out.rows.endFragment()
	}
	out.rows.open = outer
	return endIf(!out.rows.holdsManyItems() || p.records.commitItems(), end)
}

// putItemKey makes the cell for the key of an exploded member.
func (r *ruleNode) putItemKey(member scan.Entry) bool {
	p, n := r.parser, r.node.items
	key := p.nodes.below(n, &n.itemKey, plan.Step{Kind: plan.ItemKey})
	if key == nil || !p.out.markSeen(n, member.Value) {
		return false
	}
	return p.out.closeVerbatim(key, p.keyCell(member), member.Value)
}
