package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/literal"
)

const kindOutside = "outside_records"

// outside returns the members beside the way to the records, the outermost first.
func (a *adviser) outside() []*node {
	var found []*node
	for n := a.records; n != a.root; n = n.parent {
		isOnTheWay := func(member *node) bool { return member == n }
		found = append(slices.DeleteFunc(slices.Clone(n.parent.members), isOnTheWay), found...)
	}
	return found
}

// keepsOutside reports whether what lies outside the records gets tables. Those
// have no key, and so cannot be merged.
func (a *adviser) keepsOutside() bool {
	return a.Spec.KeepOutside || a.Limits.ManyTables && !a.Limits.Merges && !slices.Contains(a.Settled, "keep-outside")
}

// findOutside chooses what becomes of the values around the records.
func (a *adviser) findOutside() {
	outside := a.outside()
	var carried []*node
	var ofDocument []*node
	for _, n := range outside {
		// The table for what lies outside cannot tell which of many pages a record was in.
		if a.keepsOutside() && !n.isInCollection() {
			ofDocument = append(ofDocument, n)
		} else {
			carried = append(carried, n.scalarParts(a.longestCell())...)
		}
	}
	carried = append(a.links(ofDocument), carried...)
	if len(a.Spec.Carry) == 0 {
		a.carry(carried)
	}

	// Tomorrow's document may have more than its records, though today's has not.
	if a.keepsOutside() && !a.Spec.KeepOutside && (len(outside) > 0 || a.Appends || a.isSample || a.pathMayBreakOff()) {
		a.choose(kindOutside, a.root, "what lies outside the records gets tables of its own", flag("keep-outside", on))
	}
}

// isInCollection reports whether the way to n leads through a list or a folded object.
func (n *node) isInCollection() bool { return n.isInCollectionOf(nil) }

// isInCollectionOf is like isInCollection for the way from a node above.
func (n *node) isInCollectionOf(above *node) bool {
	return slices.ContainsFunc(n.path(above), func(step jq.Step) bool { return step.Kind != jq.Key })
}

// pathMayBreakOff reports whether some value on the way to the records holds none.
func (a *adviser) pathMayBreakOff() bool {
	for n := a.records.parent; n != nil; n = n.parent {
		if n.scalars != 0 || n.objects > 0 && n.lists > 0 {
			return true
		}
	}
	return false
}

// links returns the few values that tell what a record belongs to, such as the
// name of the group that lists it.
func (a *adviser) links(outside []*node) []*node {
	const most = 4
	links := slices.DeleteFunc(slices.Clone(outside), func(n *node) bool {
		return n.scalars&^literal.Bool == 0 || !n.onlyScalars() || n.longestText > exampleBytes || isEnvelopeKey(n.step.Key)
	})
	if len(links) > most {
		links = slices.DeleteFunc(links, func(n *node) bool { return !slices.Contains(namingWords, strings.ToLower(n.step.Key)) })
	}
	return links
}

// scalarParts returns the paths at and below n that hold all its scalars outside
// lists, in as few as will do, and its key/value lists. It leaves out objects too
// wide to repeat in each row, and texts of more than longest bytes.
func (n *node) scalarParts(longest int) []*node {
	const widest = 40
	if n.isPlainPairs() {
		return []*node{n}
	}
	if n.any != nil || n.lists > 0 && !n.parsed || n.longestText > longest {
		return nil
	}
	var parts []*node
	for _, member := range n.members {
		parts = append(parts, member.scalarParts(longest)...)
	}
	switch {
	case n.parsed || n.objects == 0:
		return []*node{n}
	case n.width() > widest:
		return slices.DeleteFunc(parts[:min(len(parts), widest)], func(part *node) bool { return part.parent != n || part.objects > 0 })
	case len(parts) > 0 && slices.Equal(parts, n.members) && !slices.ContainsFunc(parts, (*node).isPlainPairs):
		return []*node{n}
	default:
		return parts
	}
}

func (a *adviser) carry(carried []*node) {
	var flags []config.Setting
	var names []string
	for _, n := range carried {
		path := a.documentPath(n)
		if lists := a.bareLists(); lists != nil && a.records.liesIn(lists) && !n.liesIn(lists) {
			if a.firstBare != 1 || a.root.seen > 2 {
				continue
			}
			path[0] = jq.Step{Kind: jq.Index} // It stands in the one object before the list.
		}
		names = append(names, path.String())
		flags = append(flags, flag("carry", path.String()))
		// The record's own member should keep its name, and this one needs a telling one.
		if len(path) == 1 && n.onlyScalars() && a.records.byKey[n.step.Key] != nil && isPlainName(n.step.Key) {
			flags = append(flags, flag("rename", "$."+path.String()+"=document_"+strings.Join(wordsOf(n.step.Key), "_")))
		}
	}
	if len(flags) > 0 && a.choose(kindOutside, a.root, "values from outside the records join each row: "+few(names), flags...) {
		a.carried = carried
	}
}

func few(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
