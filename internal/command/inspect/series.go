package inspect

import (
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/literal"
)

// widestPoint is the most items that a list has which is one point of a series.
const widestPoint = 8

// isSeriesIn reports whether n stands for the points of some series, of which e has
// only the labels. Points are flat, and there are several to each series. Their name
// says no more than that they are data, or else they are many and each has a time.
// Where the series are called so, they may have ids and few points.
func (n *node) isSeriesIn(e envelope) bool {
	const somePoints, manyPoints = 5, 20
	perSeries := n.seen / n.parent.seen
	hasTimes := slices.ContainsFunc(n.members, func(m *node) bool { return m.scalars&literal.Times != 0 })
	if !seriesWords.end(n.name()) && (!hasTimes || perSeries < manyPoints) {
		return false
	}
	if !n.parent.parent.isCalledSeries() && (e.hasID || perSeries < somePoints) {
		return false
	}
	if n.onlyLists() {
		const manyLabels = 12
		arePoints := n.longest <= widestPoint && n.item != nil && n.item.onlyScalars()
		return arePoints && e.fields <= manyLabels
	}
	// Objects are as often the parts of a record, which then has more to say of itself.
	const fewLabels = 3
	isNested := func(m *node) bool { return !m.onlyScalars() }
	// A measure may have a word such as n/a among its numbers.
	isMeasure := func(m *node) bool {
		return m.numbers.classes != 0 && (m.scalars&literal.Numbers != 0 || m.allNumbers())
	}
	areMeasures := n.onlyObjects() && !slices.ContainsFunc(n.members, isNested) && slices.ContainsFunc(n.members, isMeasure)
	return areMeasures && e.fields <= fewLabels && !n.parent.isPlainPairs()
}

// isCalledSeries reports whether the key of n ends as series and timeseries do.
func (n *node) isCalledSeries() bool { return strings.HasSuffix(lastWord(n.name()), "series") }

// leadsToSeries reports whether n stands for series that are called so and have
// points, or for what holds such.
func (n *node) leadsToSeries() bool {
	return slices.ContainsFunc(n.collections(), func(entries *node) bool {
		return n.isCalledSeries() && entries.isSeriesIn(n.envelopeOf(entries)) || entries.leadsToSeries()
	})
}
