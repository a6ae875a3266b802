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

// onlyWraps reports whether the objects of n are envelopes around entries, and
// not records that have those as their parts.
func (a *adviser) onlyWraps(n, entries *node) bool {
	const someEntries, manyEntries, manyFields = 5, 20, 40
	e := n.envelopeOf(entries)
	share := float64(entries.bulk()) / float64(n.bulk())
	isDocument := n == a.root && n.objects == 1 && !a.listed
	plainValues := entries.objects+entries.lists == 0

	switch {
	case entries.seen == 0:
		isAllThereIs := len(n.collections()) == 1 && !isEnvelopeKey(entries.name()) && !partWords.end(entries.name())
		return (entries.isNamed() || isAllThereIs) && e.fields == 0 && !e.hasID && (isDocument || e.paged)
	case plainValues && entries.nulls > 0:
		return false // A null record would give no row, and shift all that follow it.
	case partWords.end(entries.name()) && (e.hasID || n != a.root && e.fields > 0):
		return false
	case plainValues:
		return isDocument && !e.hasID && entries.seen >= someEntries && share >= 0.5 || isDocument && n.values() == entries.values()+2
	case !entries.onlyObjects() && !entries.onlyLists():
		return isDocument && share >= 0.9 && entries.seen >= someEntries
	case isDocument && entries.isNamed() && (e.paged || !vagueWords.end(entries.name())) && share >= 0.5:
		return true
	case isDocument && e.hasID:
		return entries.seen >= someEntries && share >= 0.5 || entries.seen >= manyEntries && share >= 0.25
	case isDocument && e.fields >= manyFields:
		// So many fields make a record even without an id, as in the status of a server.
		return share >= 0.67 || entries.hasUsualName() && share >= 0.1
	case isDocument:
		return entries.isNamed() || e.fields <= 2 && share >= 0.1 || share >= 0.33 || entries.seen >= manyEntries && share >= 0.15
	case share >= 0.5 && (entries.isSeriesIn(e) || entries.leadsToSeries()):
		return true
	case entries.onlyLists() && !entries.listsObjects():
		return a.headerOf(entries) != nil
	case e.hasID:
		return n.objects == 1 && e.fields <= 2 && share >= 0.9 && entries.seen >= someEntries
	case e.paged:
		return share >= 0.33 && e.fields <= 2 || entries.isNamed()
	case n.objects == 1:
		// A sheet of one row is of little use where nearly all lies below it.
		const manyValues = 100
		isNearlyAll := share >= 0.9 && entries.bulk() >= manyValues
		return isNearlyAll || share >= 0.5 && (e.fields <= 2 || entries.isNamed() && entries.seen >= someEntries)
	default:
		// Without a sign of paging, these are more likely orders with their items.
		likeOrders := e.hasTotal && vagueWords.end(entries.name())
		return e.fields == 0 && share >= 0.4 && !likeOrders
	}
}

// envelope sums up what stands around a collection.
type envelope struct {
	// fields counts the scalars that say something of their own, and not about the response.
	fields int
	// hasID is set where an object on the way has an id, and so is likely a record itself.
	hasID bool
	// paged is set by a member such as next_page, and hasTotal by one such as total.
	paged, hasTotal bool
}

func (n *node) envelopeOf(entries *node) envelope {
	var e envelope
	for at := entries.parent; at != n; at = at.parent {
		for _, member := range at.parent.members {
			// The first or the latest entry may stand beside the others once more.
			if member != at && !alike(member, entries) {
				e.add(member, true)
			}
			// A response has an id in its metadata too, but an item that has one is a record.
			e.hasID = e.hasID || n.parent != nil && member.identifiesItsHolder()
		}
	}
	return e
}

// identifiesItsHolder reports whether n is an object such as metadata that has an id or a name.
func (n *node) identifiesItsHolder() bool {
	identifies := func(m *node) bool { return m.step.Key == "name" || slices.Contains(idWords, m.step.Key) }
	return aboutWords.end(n.step.Key) && slices.ContainsFunc(n.members, identifies)
}

func (e *envelope) add(n *node, onTheWay bool) {
	key := n.step.Key
	switch {
	case pagingWords.occurIn(key):
		e.paged = true
	case isEnvelopeKey(key):
		e.hasTotal = e.hasTotal || lastWord(key) == "total"
	case n.scalars != 0:
		e.fields++
		e.hasID = e.hasID || onTheWay && idWords.end(key)
	default:
		for _, member := range n.members {
			e.add(member, false)
		}
	}
}

// isEnvelopeKey reports whether a key is one that responses use to tell of themselves.
func isEnvelopeKey(key string) bool {
	return pagingWords.occurIn(key) || responseWords.occurIn(key) || envelopeWords.end(key) || aboutWords.spell(key)
}
