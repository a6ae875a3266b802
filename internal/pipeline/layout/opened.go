package layout

import (
	"maps"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// A path that is opened in any record gets no column for the null, {} and [] of the
// others. This file makes that hold where the records come in different runs.

// openedPaths returns the paths of t that earlier runs have opened. It takes all
// stored tables.
func openedPaths(t *table.Table, stored []table.Table) map[string]bool {
	opened := map[string]bool{}
	for _, c := range t.Columns {
		for _, path := range c.Paths {
			plan.MarkAbove(opened, path)
		}
	}
	for _, path := range t.Opened {
		opened[path] = true
		plan.MarkAbove(opened, path)
	}
	// The path of a table in a split starts with that of its root and a space.
	splitPrefix := t.Path + " "
	for _, root := range stored {
		if root.Name == t.Root {
			splitPrefix = root.Path + " "
		}
	}
	for _, other := range stored {
		if other.Parent == t.Name {
			plan.MarkAbove(opened, strings.TrimPrefix(other.Path, splitPrefix))
		}
	}
	return opened
}

// openedInVain returns [table.Table.Opened].
func (t *outline) openedInVain() []string {
	var paths []string
	if t.stored != nil {
		paths = slices.Clone(t.stored.Opened)
	}
	t.Source.Node.Walk(func(n *profile.Node) {
		if wasOpened(n) && !n.Site.IsRow() && !n.HasChildren() && !t.openedBefore[n.Site.Path] {
			paths = append(paths, n.Site.Path)
		}
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}

// hasHeldValues reports whether c has held anything but null, {} and [].
func hasHeldValues(c *table.Column) bool { return !holdsOnlyNulls(c) && !c.Held.OnlyEmpties }

// recallOpened finds the paths of t that any run has opened, and marks them in the
// profile, so that their null, {} and [] get no column in this run either.
func (b *builder) recallOpened(t *outline) {
	if t.stored == nil {
		return
	}
	t.openedBefore = openedPaths(t.stored, b.stored)
	t.opened = maps.Clone(t.openedBefore)
	hadValues := map[string]bool{}
	hadClosedValues := map[string]bool{}
	for i := range t.stored.Columns {
		c := &t.stored.Columns[i]
		for _, path := range c.Paths {
			hadValues[path] = hasHeldValues(c)
			hadClosedValues[path] = hasHeldValues(c) && profile.ValuesOf(c.Held).Classes&literal.Closed != 0
		}
	}

	t.Source.Node.Walk(func(n *profile.Node) {
		path := n.Site.Path
		openedBefore := t.openedBefore[path]
		isNewlyMixed := hadValues[path] && wasOpened(n) && !openedBefore
		if isNewlyMixed && !hasValues(n) && !n.Site.IsRow() {
			b.notes.add(kindMixedShapes, path) // With values of its own, it gets the note anyway.
		}
		t.opened[path] = openedBefore || wasOpened(n)
		if openedBefore && !hadClosedValues[path] && n.Site.Declared == nil {
			n.Flags |= profile.Opened
		}
	})
}

// allOpened reports whether there are paths, and any run has opened each of them.
func (t *outline) allOpened(paths []string) bool {
	isClosed := func(path string) bool { return !t.opened[path] }
	return len(paths) > 0 && !slices.ContainsFunc(paths, isClosed)
}

// isLeftOver reports whether one run over all the data would not have made a stored column.
func (t *outline) isLeftOver(stored *table.Column) bool {
	return !hasHeldValues(stored) && t.allOpened(stored.Paths)
}

// goingColumns returns the stored columns of t that are dropped.
func (t *outline) goingColumns() []Incoming {
	if t.stored == nil {
		return nil
	}
	continued := map[*table.Column]bool{}
	for _, c := range t.columns {
		continued[c.stored] = true
	}
	texts := textColumns(t.stored)
	var going []Incoming
	for i := range t.stored.Columns {
		c := &t.stored.Columns[i]
		isUsed := continued[c] || c.Needed || texts[c.Name] != nil || slices.Contains(t.stored.Key, c.Name)
		if !isUsed && t.isLeftOver(c) {
			going = append(going, Incoming{Name: c.Name, Goes: true})
		}
	}
	return going
}
