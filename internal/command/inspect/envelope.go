package inspect

import (
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
)

// This file tells an envelope around the records from a record that has parts.

// onlyWraps reports whether the objects of n are envelopes around entries, and
// not records that have those as their parts.
func (a *adviser) onlyWraps(n, entries *node) bool {
	const someEntries, manyEntries, manyFields = 5, 20, 40
	e := n.envelopeOf(entries)
	share := float64(entries.bulk()) / float64(n.bulk())
	isDocument := n == a.root && n.objects == 1 && !a.listed
	plainValues := entries.objects+entries.lists == 0
	// A few members that are alike, such as the nearest street and town, may well be parts.
	areFewMembers := entries.step.Kind == jq.AnyKey && int64(e.fields) > 2*entries.seen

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
	case isDocument && (e.fields >= manyFields || areFewMembers):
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
