package plan

import (
	"maps"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
)

// Place is where a value stands among the paths that the spec names. It is the
// light part of a [Site]. Values that get no column, such as dropped ones and
// those inside a closed value, have only a place.
type Place struct {
	// branches lists the paths of the spec that match the value's.
	branches []*branch
	// unselected is set if the spec selects paths, until one of them is reached.
	unselected bool
}

// Step returns the place of a member or an item of the value at p.
func (p Place) Step(step jq.Step) Place {
	wildcard := anyMember
	if step.InList() {
		wildcard = anyItem
	}
	var next Place
	for _, b := range p.branches {
		if exact := b.next[step]; exact != nil && step != wildcard {
			next.branches = append(next.branches, exact)
		}
		if wild := b.next[wildcard]; wild != nil {
			next.branches = append(next.branches, wild)
		}
	}
	next.unselected = p.unselected && !next.any(func(b *branch) bool { return b.selected })
	return next
}

// NamedSteps returns the steps from p that the spec has a path for.
func (p Place) NamedSteps() (steps []jq.Step) {
	for _, b := range p.branches {
		steps = slices.AppendSeq(steps, maps.Keys(b.next))
	}
	return steps
}

// with returns the place of a value that is known by two paths.
func (p Place) with(other Place) Place {
	return Place{
		branches:   slices.Concat(p.branches, other.branches),
		unselected: p.unselected && other.unselected,
	}
}

// withoutMembers returns p without what the spec says of an object's members.
func (p Place) withoutMembers() Place {
	result := Place{unselected: p.unselected}
	for _, b := range p.branches {
		pruned := *b
		pruned.selectsInObject = false
		pruned.next = map[jq.Step]*branch{}
		for step, next := range b.next {
			if step.InList() {
				pruned.next[step] = next
			}
		}
		result.branches = append(result.branches, &pruned)
	}
	return result
}

func (p Place) any(test func(*branch) bool) bool { return slices.ContainsFunc(p.branches, test) }

// rule returns the rule with the most exact path that matches here, or nil.
func (p Place) rule() *pathRule {
	var best *branch
	for _, b := range p.branches {
		if b.rule != nil && (best == nil || b.exactSteps > best.exactSteps) {
			best = b
		}
	}
	if best == nil {
		return nil
	}
	return best.rule
}

// Dropped reports whether the value here is left out, whatever it is.
func (p Place) Dropped() bool {
	if r := p.rule(); r != nil && r.Drops {
		return true
	}
	return p.unselected && !p.any(func(b *branch) bool { return b.leadsToSelected })
}

// OnTheWay reports whether the value here only leads to selected ones, so that
// a scalar is left out.
func (p Place) OnTheWay() bool { return p.unselected }

// Leads reports whether a list here, or else an object, can hold a selected value.
func (p Place) Leads(list bool) bool {
	if !p.unselected {
		return true
	}
	return p.any(func(b *branch) bool { return list && b.selectsInList || !list && b.selectsInObject })
}

// Filters reports whether parts of the value here may be left out.
func (p Place) Filters() bool {
	return p.unselected || p.any(func(b *branch) bool { return b.leadsToDropped })
}

// Match marks the patterns that name this place. Inside a closed value only
// those that leave parts out, or keep them closed, have acted.
func (p Place) Match(matched []bool, closed bool) {
	for _, b := range p.branches {
		actsWhenClosed := b.selected || b.rule != nil && b.rule.actsWhenClosed()
		if closed && !actsWhenClosed {
			continue
		}
		for _, pattern := range b.patterns {
			matched[pattern] = true
		}
	}
}
