package inspect

import (
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// pair returns the members that are the key and the value of the items of n, if
// it is a key/value list.
func (n *node) pair() (key, value *node) {
	const fewMembers = 5
	item := n.item
	if item.objects < item.seen || len(item.members) > fewMembers {
		return nil, nil
	}
	for _, member := range item.members {
		labelsEachItem := len(member.labels) > 0 && !member.manyLabels && member.texts == item.objects && member.blanks == 0
		switch {
		case value == nil && valueWords.end(member.step.Key):
			value = member
		case labelsEachItem && (key == nil || len(member.labels) > len(key.labels)):
			key = member
		}
	}
	// The flag --pivot could not spell a key that has one of its separators.
	if key == nil || value == nil || strings.ContainsAny(key.step.Key+value.step.Key, ":=") {
		return nil, nil
	}
	return key, value
}

// isPlainPairs reports whether n is a list of keys with one scalar each, and no more.
func (n *node) isPlainPairs() bool {
	if !n.onlyLists() || n.parsed || n.item == nil || len(n.item.members) != 2 {
		return false
	}
	key, value := n.pair()
	return key != nil && !key.repeatedLabel && value.onlyScalars() && value.seen == key.seen
}

// tryPivot pivots n if it is a key/value list and that loses nothing.
func (a *adviser) tryPivot(n *node, site *plan.Site) bool {
	const kind = "key_value_list"
	key, value := n.pair()
	if key == nil || n.step.Kind != jq.Key {
		return false
	}
	// An item that is a list is read as the member value, and would take that one's rule.
	if n.step.Key == plan.ValueKey && !n.parent.onlyObjects() {
		return false
	}
	for _, m := range n.item.members {
		if m.repeated || m.any != nil || max(m.longestText, m.largest) > a.longestCell() || m.width() > 1 && !m.parsed && !m.unwrapped {
			return false
		}
	}
	if key.repeatedLabel {
		a.note(kind, n, "a key/value list, but its keys repeat")
		return false
	}

	path := a.rulePath(n)
	if len(n.item.members) > 2 {
		// Several values are worth columns if they are measures. Other items are things in their own right.
		isMeasure := func(m *node) bool { return m == key || m.allNumbers() }
		allMeasures := !slices.ContainsFunc(n.item.members, func(m *node) bool { return !isMeasure(m) })
		return allMeasures && a.choose(kind, n, "a key/value list with several values", flag("pivot", path+"="+key.step.Key))
	}
	// An item without a value would leave no trace of its key.
	if value.seen < key.seen || !a.choose(kind, n, "a key/value list", flag("pivot", path+"="+key.step.Key+":"+value.step.Key)) {
		return false
	}
	if key.namesMeasures(site) {
		a.findType(value, a.rulePath(value))
	}
	return true
}

// namesMeasures reports whether the labels of n are kinds of one measure, so that
// one type suits them all, and the user has given none of them a type.
func (n *node) namesMeasures(list *plan.Site) bool {
	for label := range n.labels {
		site, err := list.Child(member(label))
		if err != nil || site.Declared != nil || site.Chosen != nil || codeWords.areIn(label) {
			return false
		}
	}
	return measureWords.end(n.step.Key) && !n.clashingLabels()
}

// clashingLabels reports whether two labels of n might get one column name. A row
// may fill a declared column only once.
func (n *node) clashingLabels() bool {
	names := map[string]bool{}
	for label := range n.labels {
		names[strings.Join(wordsOf(label), "")] = true
	}
	return len(names) < len(n.labels)
}
