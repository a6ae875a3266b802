package plan

import (
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/rule"
)

// branch is one path in the tree of those that the spec names.
type branch struct {
	next map[jq.Step]*branch
	// exactSteps counts the steps to here that are no wildcards. Where several
	// branches match a path of the data, the most exact one wins.
	exactSteps int

	// These fields hold what the spec says of this very path.
	rule     *pathRule
	target   *target
	parse    bool
	decode   rule.Decoder
	selected bool
	// trees lists the rules for the trees that the rows at this path hold.
	trees []*pathRule
	// patterns has the index in [Plan.Patterns] of each mention.
	patterns []int

	// These say what lies further down.
	leadsToSelected, leadsToDropped bool
	// selectsInList and selectsInObject tell by which steps it leads to a selected path.
	selectsInList, selectsInObject bool
	// mustOpen is set where a rule below needs the object here to be opened.
	mustOpen bool
}

// grow returns the branch at path, and makes those that are missing. It calls
// visit, unless that is nil, for each branch above, with the step taken from it.
func (b *branch) grow(path jq.Path, visit func(above *branch, step jq.Step)) *branch {
	for _, step := range path {
		if visit != nil {
			visit(b, step)
		}
		b = b.below(step)
	}
	return b
}

func (b *branch) below(step jq.Step) *branch {
	if next := b.next[step]; next != nil {
		return next
	}
	next := &branch{exactSteps: b.exactSteps}
	if !isWildcard(step) {
		next.exactSteps++
	}
	if b.next == nil {
		b.next = map[jq.Step]*branch{}
	}
	b.next[step] = next
	return next
}

// openFor opens the object at b if step leads to one of its members. A list is
// only ever opened by a rule of its own.
func (b *branch) openFor(step jq.Step) {
	if !step.InList() {
		b.mustOpen = true
	}
}

// needsItems reports whether an exploded list at or below b, in the same row,
// must have an item for the row to be kept.
func (b *branch) needsItems() bool {
	r := b.rule
	if r != nil && r.List == rule.ChildRows {
		return false
	}
	if r != nil && r.List == rule.ExplodedRows {
		items := b.next[anyItem]
		return r.NeedsItems || !r.OverMembers && items != nil && items.needsItems()
	}
	for step, next := range b.next {
		if step != anyItem && next.needsItems() {
			return true
		}
	}
	return false
}

// selectBelow notes that a step from b is on the way to a selected path.
func (b *branch) selectBelow(step jq.Step) {
	b.leadsToSelected = true
	if step.InList() {
		b.selectsInList = true
	} else {
		b.selectsInObject = true
	}
}
