package shred

import (
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/rule"
)

// This file decides whether a value goes to a rule, and hands it over. The
// rules themselves are in package rule, and call back through [ruleNode].

// ruledValue parses a value that may be dropped, opened or taken for a list.
func (p *parser) ruledValue(n *node, pos int) int {
	pos = p.in.Space(pos)
	if n.dropped {
		// The profile never hears of a dropped path, so its patterns are matched here.
		if !n.known {
			n.place.Match(p.matched, false)
			p.out.journal.remember(n)
		}
		return p.drop(pos)
	}
	if p.plan.NullWords != nil {
		if end, isNull := p.nullWord(n, pos); isNull {
			return end
		}
	}
	site := n.site
	c := p.in.At(pos)
	if p.plan.Mend.Lenient && c == '"' && p.out.isUntyped(n) {
		if end, parsed := p.lenientCell(n, pos); parsed {
			return end
		}
	}
	if site.ExpectsJSON || site.Decode != nil {
		if end, parsed := p.expectedJSON(n, pos, true, (*parser).ruledValue); parsed {
			return end
		}
		p.countUnopened(pos)
	} else if c == '"' && (site.ParseObject || site.ParseList) && mayHoldJSON(p.in.At(pos+1)) {
		if end, parsed := p.embedded(n, pos, site.ParseList, (*parser).ruledValue); parsed {
			return end
		}
	}
	if site.Lone && !p.in.isNull(pos) {
		return p.list(n, pos)
	}
	return p.singleValue(n, pos)
}

// singleValue goes on from ruledValue with a value that is not taken for a list.
func (p *parser) singleValue(n *node, pos int) int {
	switch {
	case n.place.OnTheWay() && leadsNowhere(n.place, p.in.At(pos)):
		return p.drop(pos)
	case p.out.readsSeparator(n):
		return p.separatedNumber(n, pos)
	default:
		return p.plainValue(n, pos)
	}
}

// drop passes over a value that is left out, and counts it.
func (p *parser) drop(pos int) int {
	if !p.out.template {
		p.out.counts.Dropped++
	}
	return p.in.skip(pos)
}

// list hands the value at pos to the list rule of n.
func (p *parser) list(n *node, pos int) int {
	site := n.site
	if site.Postpones {
		return site.OnList(p.valueForRule(n, pos, false))
	}
	opener := p.in.At(pos)
	lone := opener != '[' && (opener != '{' || !site.Members)
	if site.List != rule.OneText {
		if next := p.in.Space(pos + 1); !lone && p.in.At(next) == scan.Closer(opener) {
			return endIf(p.out.empty(n, opener, pos), next+1)
		}
		p.out.markOpened(n)
	}
	if n.items == nil && site.List.AreRows() && !p.makeItems(n) {
		return scan.Refused
	}
	if lone {
		return site.OnList(p.valueForRule(n, pos, true))
	}
	if !p.in.enter() {
		return p.out.fail(nil, pos, scan.ErrTooDeep)
	}
	end := site.OnList(p.valueForRule(n, pos, false))
	p.in.leave()
	return end
}

// makeItems makes the one node of all the items of a list that makes rows.
func (p *parser) makeItems(list *node) bool {
	step := plan.Step{Kind: plan.Rows}
	if list.site.List == rule.ExplodedRows {
		step.Kind = plan.Exploded
	}
	list.items = p.nodes.newNode(list, step)
	return list.items != nil
}

func (p *parser) valueForRule(n *node, pos int, lone bool) rule.Value {
	r := p.ruleNodeOf(n, p.nextSerial())
	return rule.Value{
		In:       &p.in.Scanner,
		Start:    pos,
		Node:     r,
		Depth:    p.in.depth,
		Lone:     lone,
		Filtered: n.partsFilter().filters,
		Template: p.out.template,
	}
}

// rowValue parses the value that a row of the table at n is made of.
func (p *parser) rowValue(n *node, pos int) int {
	p.out.markOpened(n)
	c := p.in.At(pos)
	switch {
	case c == '{' && n.site.Members:
		return p.list(n, pos)
	case c == '{' && n.site.OpenObject:
		return p.object(n, pos)
	case p.in.isNull(pos):
		return p.in.Literal(pos) // Its row keeps its place, and has no values.
	case n.site.ExpectsJSON || n.site.Decode != nil:
		if end, parsed := p.expectedJSON(n, pos, false, (*parser).rowValue); parsed {
			return end
		}
	case c == '"' && n.site.ParseObject && n.shared.Parent != nil && mayHoldJSON(p.in.At(pos+1)):
		if end, parsed := p.embedded(n, pos, false, (*parser).rowValue); parsed {
			return end
		}
	}
	if n.rowValue == nil {
		n.rowValue = p.nodes.member(n, scan.Terminate([]byte(plan.ValueKey)))
		if n.rowValue == nil {
			return scan.Refused
		}
	}
	return p.value(n.rowValue, pos)
}
