package inspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// The search for the records starts at the input's own, and goes down a level for
// as long as the objects at hand only wrap a collection: a list, or an object that
// is keyed by ids. Whatever it gets wrong is a matter of taste and never a loss,
// because what it passes by is kept or named, as outside.go sees to.

const kindRecords = "wrapped_records"

// findRecords settles a.records, and what becomes of the values around them.
func (a *adviser) findRecords(mayWrap bool) {
	switch {
	case a.given.Wrapped:
		a.records = a.follow(a.given.Records)
	case slices.Contains(a.Settled, "records") || len(a.Stored) > 0:
		return
	default:
		a.records = a.descend(mayWrap)
		a.chooseRecords()
	}
	a.findHeader()
	if a.records != a.root && len(a.Stored) == 0 {
		a.findOutside()
	}
}

// follow returns the node of the records at the user's path. If the data has
// none, that is an empty node, and the run will say so.
func (a *adviser) follow(path jq.Path) *node {
	n := a.root
	if len(path) > 0 && path[0].InList() && a.listed {
		path = path[1:]
		if bare := a.bareLists(); bare != nil && (len(path) == 0 || path[0].InList()) {
			n = bare
		}
	}
	for _, step := range path {
		switch step.Kind {
		case jq.Key:
			n = a.member(n, []byte(step.Key))
		case jq.AnyKey:
			a.fold(n)
			n = n.any
		default:
			n = a.itemOf(n)
		}
	}
	endsInWildcard := len(path) > 0 && (path[len(path)-1].Kind == jq.AnyKey || path[len(path)-1].Kind == jq.Item)
	if n.item != nil && !endsInWildcard {
		return n.item
	}
	return n
}

// bareLists returns the node of the input's own records that are lists, or nil.
func (t *tree) bareLists() *node {
	n := t.root.byKey[plan.ValueKey]
	if t.bareRecords == 0 || n == nil || n.lists != t.bareRecords || n.lists != n.seen {
		return nil
	}
	return n
}

func (a *adviser) descend(mayWrap bool) *node {
	at := a.root
	mayWrap = mayWrap && a.bareRecords == 0
	if inner := a.innerList(); inner != nil {
		at = inner
		mayWrap = true
	}
	for {
		next := at.any
		if next == nil && mayWrap {
			next = a.wrappedIn(at)
		}
		if next == nil || next.insideText() || a.userMeans(at, next) {
			return at
		}
		at = next
		if at.step.Kind == jq.AnyKey && at.onlyLists() && at.item != nil && (at.item.onlyObjects() || at.item.areRows()) {
			at = at.item
		}
		// A records path ends at the first value that may be a list.
		if at.lists > 0 || at.isKeyedByAddress() {
			return at
		}
	}
}

// innerList returns the node of the objects in the lists of a document such as
// [{"page": 1}, [...]] or [[...], [...]], or nil.
func (a *adviser) innerList() *node {
	lists := a.bareLists()
	if !a.listed || lists == nil || lists.item == nil || !lists.item.onlyObjects() {
		return nil
	}
	const fewOthers = 2
	others := a.root.seen - lists.seen
	if others == 0 || lists.seen == 1 && others <= fewOthers {
		return lists.item
	}
	return nil
}

// documentPath returns the path of n as the options records and carry spell it.
func (a *adviser) documentPath(n *node) jq.Path {
	path := n.path(nil)
	lists := a.bareLists()
	if lists == nil || !a.records.liesIn(lists) {
		return path
	}
	if !n.liesIn(lists) {
		return slices.Insert(path, 0, jq.Step{Kind: jq.Item})
	}
	path[0] = jq.Step{Kind: jq.Item}
	if lists.seen < a.root.seen {
		path[0] = jq.Step{Kind: jq.Index, Index: int(a.firstBare)}
	}
	return path
}

func (a *adviser) chooseRecords() {
	at := a.records
	if at == a.root {
		return
	}
	message := "the records are the members of this object"
	path := a.documentPath(at)
	if at.step.Kind == jq.Item {
		at = at.parent
		message = "the records are in this list"
		// After a wildcard, a list would itself be taken for a record.
		if last := path[len(path)-2].Kind; last == jq.Key || last == jq.Index {
			path = path[:len(path)-1]
		}
	}
	if !a.choose(kindRecords, at, message, flag("records", path.String())) {
		a.records = a.root
	}
}

// userMeans reports whether the user's own paths start at the objects of n, and
// not at those of the next level.
func (a *adviser) userMeans(n, next *node) bool {
	paths := slices.Concat(a.Spec.Select, a.Spec.ParseJSONString.Paths, []string{a.Spec.SplitBy})
	for _, rule := range a.Spec.Paths {
		paths = append(paths, rule.Path)
	}
	for _, condition := range a.Spec.Where {
		paths = append(paths, condition.Path)
	}
	return slices.ContainsFunc(paths, func(text string) bool {
		path, err := jq.Parse(text)
		if err != nil || len(path) == 0 {
			return false
		}
		if path[0].Kind == jq.AnyKey {
			return true
		}
		return n.byKey[path[0].Key] != nil && !next.leadsTo(path[0].Key)
	})
}

// leadsTo reports whether n or a node below it has a member with that key.
func (n *node) leadsTo(key string) bool {
	found := false
	n.walk(func(below *node) { found = found || below.step == jq.Step{Key: key} })
	return found
}

// wrappedIn returns the node of the records that the objects of n only wrap, or nil.
func (a *adviser) wrappedIn(n *node) *node {
	if n.recursiveList() != nil || a.zipped(n) != nil || a.isFrame(n) {
		return nil
	}
	collections := n.collections()
	if len(collections) == 0 {
		return nil
	}
	best := slices.MaxFunc(collections, func(x, y *node) int { return cmp.Compare(x.appeal(), y.appeal()) })
	if !a.onlyWraps(n, best) {
		// A small list may have a usual name by chance.
		best = slices.MaxFunc(collections, func(x, y *node) int { return cmp.Compare(x.bulk(), y.bulk()) })
		if best.objects == 0 || !a.onlyWraps(n, best) {
			return nil
		}
	}

	// A collection of the same things under another key must not be left out. If
	// the keys are all like that, they are data too.
	for _, other := range collections {
		isIncluded := best.isNamed() && !other.isNamed()
		if other == best || isIncluded || !alike(other, best) {
			continue
		}
		fork := best.commonAncestor(other)
		if !fork.membersMatch(func(x, y *node) bool { return x.sameShape(y) }) {
			const fewFields = 2 // With more, the lists are rather the parts of one record.
			if n.envelopeOf(best).fields > fewFields && !best.hasUsualName() {
				return nil
			}
			return a.foldBranches(fork, best)
		}
		a.fold(fork)
		a.settle(fork.any)
		return fork.any
	}
	return best
}

// collections returns the entries of each list and folded object that keys lead to from n.
func (n *node) collections() []*node {
	var found []*node
	for _, member := range n.members {
		switch {
		case member.parsed || member.unwrapped: // The way to the records is found before those are opened.
		case member.isOutline():
		case member.onlyLists():
			entries := member.item
			if entries == nil {
				entries = &node{parent: member, step: jq.Step{Kind: jq.Item}} // The list is always empty.
			}
			found = append(found, entries)
		case member.any != nil && member.onlyObjects():
			found = append(found, member.any)
		default:
			found = append(found, member.collections()...)
		}
	}
	return found
}

// hasUsualName reports whether a collection has one of the usual names for the records of a response.
func (n *node) hasUsualName() bool { return recordsWords.spell(n.name()) || n.isKeyedByAddress() }

// isNamed is like hasUsualName, but also takes a name that ends in such a one, as searchResults does.
func (n *node) isNamed() bool { return n.hasUsualName() || recordsWords.end(n.name()) }

// isKeyedByAddress reports whether n stands for members with keys such as /users/{id},
// which are what their document is about.
func (n *node) isKeyedByAddress() bool {
	return n.step.Kind == jq.AnyKey && strings.HasPrefix(n.parent.someKey, "/")
}

// areRows reports whether n holds lists of scalars that are all of one length.
func (n *node) areRows() bool {
	return n.onlyLists() && n.item != nil && n.item.onlyScalars() && n.shortest == n.longest
}

// isOutline reports whether n holds lists of lists of lists of numbers.
func (n *node) isOutline() bool {
	depth := 0
	for ; n.item != nil && n.objects == 0; n = n.item {
		depth++
	}
	return depth >= 3 && n.objects == 0 && n.scalars&^literal.Numbers == 0
}

// bulk is like values, but counts an outline as one value. Its points would
// outweigh all that says what it is the outline of.
func (n *node) bulk() int64 {
	sum := n.seen
	if n.isOutline() {
		return sum
	}
	for _, child := range n.children() {
		sum += child.bulk()
	}
	return sum
}

// appeal weighs the entries of a collection as the records. A usual name counts
// for much, as the records may be smaller than what is included with them.
func (n *node) appeal() int64 {
	const forName, forEnding, forObjects = 20, 2, 4
	appeal := n.bulk()
	switch {
	case n.hasUsualName():
		appeal = forName*appeal + 1
	case n.isNamed():
		appeal = forEnding*appeal + 1
	}
	if n.objects > 0 {
		appeal *= forObjects
	}
	return appeal
}
