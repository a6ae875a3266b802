package inspect

import "slices"

// isSeriesIn reports whether n stands for the points of some series, of which e has
// only the labels. Points are flat, there are several to each series, and their name
// says no more than that they are data.
func (n *node) isSeriesIn(e envelope) bool {
	const somePoints = 5
	if e.hasID || n.seen < somePoints*n.parent.seen || !seriesWords.end(n.name()) {
		return false
	}
	if n.onlyLists() {
		const manyLabels, widest = 12, 8
		areRows := n.shortest == n.longest && n.longest <= widest && n.item != nil && n.item.onlyScalars()
		return areRows && e.fields <= manyLabels
	}
	// Objects are as often the parts of a record, which then has more to say of itself.
	const fewLabels = 3
	isNested := func(m *node) bool { return !m.onlyScalars() }
	areMeasures := n.onlyObjects() && !slices.ContainsFunc(n.members, isNested) && slices.ContainsFunc(n.members, (*node).allNumbers)
	return areMeasures && e.fields <= fewLabels && !n.parent.isPlainPairs()
}
