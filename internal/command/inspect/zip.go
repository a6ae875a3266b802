package inspect

import (
	"cmp"
	"slices"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/data/jq"
)

// zipped returns the parallel lists, or the objects of columns, that make up the
// bulk of the objects of n. It returns nil if there are none.
func (a *adviser) zipped(n *node) []*node {
	if n.holdsColumnObjects() {
		return n.members
	}
	group := n.parallelLists()
	if scattered := n.scatteredLists(); valuesOf(scattered) > valuesOf(group) {
		group = scattered
	}
	if series := n.seriesWithGaps(); n == a.root && valuesOf(series) > valuesOf(group) {
		group = series
	}
	// Names and an index may happen to be of one length, beside the rows that they are for.
	hasHeader := func(rows *node) bool { return rows.onlyLists() && a.headerOf(rows) != nil }
	if group == nil || slices.ContainsFunc(n.collections(), hasHeader) {
		return nil
	}
	// Many records that each have a few short lists are rows as they are.
	const longList = 10
	share := float64(valuesOf(group)) / float64(n.values())
	lengthsVary := group[0].shortest < group[0].longest
	isBulk := n.objects == 1 && share >= 0.4 || share >= 0.8 && (group[0].shortest >= longList || lengthsVary && n.objects > 2)
	if !isBulk {
		return nil
	}
	return group
}

func valuesOf(nodes []*node) (sum int64) {
	for _, n := range nodes {
		sum += n.values()
	}
	return sum
}

// lengths sums up those of the lists at a path.
type lengths struct{ lists, shortest, longest, items int64 }

func (n *node) lengths() lengths {
	if n.item == nil {
		return lengths{lists: n.lists}
	}
	return lengths{n.lists, n.shortest, n.longest, n.item.seen}
}

// columnLengths returns the lengths of n, and whether it holds lists that may be columns.
func (n *node) columnLengths() (lengths, bool) {
	if !n.onlyLists() || n.parsed || n.item == nil || !n.item.onlyScalars() || n.longest < 2 {
		return lengths{}, false
	}
	return n.lengths(), true
}

// isListOfOne reports whether each list of n only wraps one object.
func (n *node) isListOfOne() bool {
	return n.onlyLists() && !n.parsed && n.shortest == 1 && n.longest == 1 && n.item.onlyObjects()
}

// scatteredLists returns the largest group of lists of one length that a member of n
// shares with lists further down, which may lie in lists of one object. That is how
// times stand beside several groups of measures.
func (n *node) scatteredLists() []*node {
	groups := map[lengths][]*node{}
	var gather func(*node)
	gather = func(holder *node) {
		for _, m := range holder.members {
			if l, isColumn := m.columnLengths(); isColumn {
				groups[l] = append(groups[l], m)
			} else if m.isListOfOne() {
				gather(m.item)
			} else if !m.parsed {
				gather(m)
			}
		}
	}
	gather(n)

	var best []*node
	for _, m := range n.members {
		// Two lists in different places may well be of one length by chance.
		const convincing = 3
		l, isColumn := m.columnLengths()
		if isColumn && len(groups[l]) >= convincing && valuesOf(groups[l]) > valuesOf(best) {
			best = groups[l]
		}
	}
	return best
}

// seriesWithGaps returns the list of scalars and nulls that is most of the one object
// of n, as a group of one. Taken for records, its nulls would give no rows.
func (n *node) seriesWithGaps() []*node {
	const long = 5
	for _, m := range n.members {
		_, isColumn := m.columnLengths()
		if isColumn && n.objects == 1 && m.item.nulls > 0 && m.longest >= long && 5*m.values() >= 3*n.values() {
			return []*node{m}
		}
	}
	return nil
}

// listOfColumns returns the list in the objects of n that has a list for each column,
// or nil. The sign is a header with as many names as it has lists, which it returns too.
func (a *adviser) listOfColumns(n *node) (list, header *node) {
	collections := n.collections()
	slices.SortStableFunc(collections, func(x, y *node) int { return cmp.Compare(y.values(), x.values()) })
	for _, columns := range collections {
		list = columns.parent
		if columns.step.Kind != jq.Item || !columns.onlyLists() || columns.item == nil || columns.parsed || list.longest < 2 {
			continue
		}
		// The columns of one frame are of one length, but frames may differ.
		if list.lists == 1 && columns.shortest < columns.longest || a.headerOf(columns) != nil {
			continue
		}
		for _, names := range collections {
			header = names.parent
			if names != columns && header.lengths() == list.lengths() && headerWords.areIn(names.name()) {
				return list, header
			}
		}
	}
	return nil, nil
}

// isFrame reports whether the objects of n have a list of columns.
func (a *adviser) isFrame(n *node) bool {
	list, _ := a.listOfColumns(n)
	return list != nil
}

// parallelLists returns the largest group of lists of scalars that stand side by
// side, at or below n, and have had the same lengths.
func (n *node) parallelLists() []*node {
	groups := map[lengths][]*node{}
	var best []*node
	for _, m := range n.members {
		group := m.parallelLists()
		if l, isColumn := m.columnLengths(); isColumn {
			groups[l] = append(groups[l], m)
			group = groups[l]
		}
		if len(group) >= 2 && !m.parsed && valuesOf(group) > valuesOf(best) {
			best = group
		}
	}
	return best
}

// holdsColumnObjects reports whether n is one object with a member for each
// column, which in turn has a scalar for each row, by the row's number or id.
func (n *node) holdsColumnObjects() bool {
	if n.objects != 1 || len(n.members) < 2 {
		return false
	}
	rows := func(m *node) int { return max(m.keys, len(m.members)) }
	first := n.members[0]
	for _, m := range n.members {
		if !m.onlyObjects() || m.parsed || looksLikeID(m.step.Key) {
			return false
		}
		if rows(m) == 0 || rows(m) != rows(first) {
			return false
		}
		for _, cell := range m.children() {
			isRowKey := cell == m.any || looksLikeID(cell.step.Key) && (first.any != nil || first.byKey[cell.step.Key] != nil)
			if !cell.onlyScalars() || !isRowKey {
				return false
			}
		}
	}
	return true
}

// findZip makes a row of each position of the parallel lists in the records.
func (a *adviser) findZip(records *node) {
	const kind, message = "parallel_lists", "columns that advance together, with a row for each position"
	if len(a.Stored) > 0 || a.given.Explodes {
		return
	}
	if list, header := a.listOfColumns(records); list != nil {
		list.closed = a.choose(kind, list, message, a.indexFlag(list, header), flag("zip", a.rulePath(list.item)))
		a.reshaped = list.closed
		return
	}
	group := a.zipped(records)
	if group == nil || !a.choose(kind, group[0].parent, message, a.zipFlags(records, group)...) {
		return
	}
	a.reshaped = true
	for _, n := range group {
		if n.item != nil && !n.isInCollectionOf(records) && len(a.Spec.Types) == 0 {
			a.findType(n.item, a.rulePath(n.item))
		}
		n.closed = true
		// The lists of one on the way are opened by position, and must get no other rule.
		for above := n.parent; above != records; above = above.parent {
			above.closed = above.closed || above.item != nil
		}
	}
}

// zipFlags returns the fewest flags that zip a group.
func (a *adviser) zipFlags(records *node, group []*node) []config.Setting {
	isApart := func(m *node) bool { return !m.onlyScalars() && !slices.Contains(group, m) }
	var flags []config.Setting
	for _, n := range group {
		path := n.path(records)
		for i, step := range path {
			if step.Kind == jq.Item {
				path[i] = jq.Step{Kind: jq.Index} // The list has one item.
			}
		}
		if !slices.ContainsFunc(n.parent.members, isApart) {
			path[len(path)-1] = jq.Step{Kind: jq.AnyKey}
		}
		if zip := flag("zip", path.String()); !slices.Contains(flags, zip) {
			flags = append(flags, zip)
		}
	}
	return flags
}
