package inspect

import (
	"slices"

	"github.com/unnest/unnest/internal/data/literal"
)

// These signs tell whether the keys of an object are data, from those keys and
// from how alike its members are.

// keyedByIDs reports whether the keys of n are data, and not the names of fields.
func (n *node) keyedByIDs() bool {
	const manyObjects, manyCodes, manyScalars = 8, 10, 50
	// A member is rare if it stands in no more than one of this many objects.
	const rarely = 20

	var all tally
	for _, member := range n.members {
		all.add(member.tally)
	}
	keys := len(n.members)
	// Records often have sparse fields of their own. Taking those for ids would
	// also leave nothing to tell the rows of one record from those of the next.
	manyRecords := n.parent == nil && n.objects != 1
	switch {
	case keys == 0:
		return false
	case n.everyKey(looksLikeID):
		return keys >= 2 && !manyRecords || all.objects > 0 && (keys >= 2 || !manyRecords)
	case all.onlyObjects():
		oneKeyEach := all.seen == n.objects
		// Two or three members that are alike may be a billing and a shipping address.
		// And members that every object has are its fields, unless they are very many.
		vary := n.objects == 1 || all.seen < n.objects*int64(keys) || keys >= 2*manyObjects
		enough := keys >= manyObjects && vary || keys >= 2 && n.numberedAlike() || n.objects == 1 && (keys >= 4 && !n.isInCollection() && n.root().objects == 1 || keys >= 2 && n.parent == nil)
		// A few pages have the same fields too, but may be pages of different things.
		areOfOneKind := n.membersAreAlike() && (keys >= manyObjects || n.membersListTheSame())
		return enough && areOfOneKind && (!manyRecords || oneKeyEach) || n.mostlyNumberedAlike()
	case n.objects == 1 && all.objects >= manyScalars && rarely*(all.seen-all.objects) <= all.seen:
		return n.membersAreAlike() // A few others, such as a time, stand among them.
	default:
		oneKind := all.scalars&^literal.Texts == 0 || all.scalars&^literal.Numbers == 0 || all.scalars == literal.Bool
		rare := keys >= manyScalars && all.seen*rarely <= n.objects*int64(keys)
		codes := keys >= manyCodes && n.objects == 1 && n.everyKey(looksLikeCode)
		return !manyRecords && all.objects == 0 && oneKind && (rare || codes)
	}
}

func (n *node) everyKey(test func(string) bool) bool {
	return !slices.ContainsFunc(n.members, func(m *node) bool { return !test(m.step.Key) })
}

// numberedAlike reports whether the keys of n differ only in the numbers at their ends.
func (n *node) numberedAlike() bool {
	stem := stemOf(n.members[0].step.Key)
	return n.objects == 1 && n.everyKey(func(key string) bool { return key != stem && stemOf(key) == stem })
}

// mostlyNumberedAlike reports whether n is one object of like members such as card0 to
// card3, and one other that sums them up.
func (n *node) mostlyNumberedAlike() bool {
	const some = 3
	if n.objects != 1 || len(n.members) <= some {
		return false
	}
	for _, other := range []*node{n.members[0], n.members[len(n.members)-1]} {
		isOther := func(m *node) bool { return m == other }
		rest := &node{tally: n.tally, members: slices.DeleteFunc(slices.Clone(n.members), isOther)}
		if rest.numberedAlike() && rest.membersAreAlike() {
			return true
		}
	}
	return false
}

// membersListTheSame reports whether the members of n have like objects in any list
// that has a usual name for records.
func (n *node) membersListTheSame() bool {
	return n.membersMatch(func(x, y *node) bool {
		for _, list := range x.members {
			other := y.byKey[list.step.Key]
			bothHaveObjects := other != nil && list.listsObjects() && other.listsObjects()
			if bothHaveObjects && list.item.hasUsualName() && !halfAlike(list.item, other.item) {
				return false
			}
		}
		return true
	})
}

func (n *node) listsObjects() bool { return n.item != nil && len(n.item.members) > 0 }

// membersAreAlike reports whether the members of n have, on average, at least
// three quarters of the fields that any of them has.
func (n *node) membersAreAlike() bool {
	fields := map[string]bool{}
	present := 0
	for _, member := range n.members {
		present += len(member.members)
		for _, field := range member.members {
			fields[field.step.Key] = true
		}
	}
	return len(fields) > 0 && 4*present >= 3*len(n.members)*len(fields)
}

// membersAreKeyedAlike reports whether n is one object whose members are all
// keyed by ids and hold the same things, as in {"ann": {"2031-01-01": {...}}, ...}.
func (n *node) membersAreKeyedAlike() bool {
	if n.objects != 1 || len(n.members) < 2 {
		return false
	}
	return n.membersMatch(func(x, y *node) bool { return x.any != nil && y.any != nil && alike(x.any, y.any) })
}

// membersMatch reports whether each member of n matches the first.
func (n *node) membersMatch(match func(x, y *node) bool) bool {
	return !slices.ContainsFunc(n.members, func(m *node) bool { return !match(n.members[0], m) })
}

// sameShape reports whether two nodes are both lists or both objects, with like contents.
func (n *node) sameShape(other *node) bool {
	switch {
	case n.onlyLists() && other.onlyLists():
		return n.item == nil || other.item == nil || alike(n.item, other.item)
	case n.any != nil && other.any != nil:
		return alike(n.any, other.any)
	default:
		return n.onlyObjects() && other.onlyObjects() && alike(n, other)
	}
}

// alike reports whether the objects of two nodes have three quarters of their keys in common,
// or both have rows of one and the same length.
func alike(x, y *node) bool {
	if x.onlyLists() && y.onlyLists() {
		return x.longest >= 2 && x.shortest == y.longest && y.shortest == x.longest
	}
	shared := sharedKeys(x, y)
	return shared > 0 && 4*shared >= 3*max(len(x.members), len(y.members))
}

// halfAlike reports whether the objects of two nodes have over half of their keys in common.
func halfAlike(x, y *node) bool { return 2*sharedKeys(x, y) > max(len(x.members), len(y.members)) }

func sharedKeys(x, y *node) (shared int) {
	for _, m := range x.members {
		if y.byKey[m.step.Key] != nil {
			shared++
		}
	}
	return shared
}
