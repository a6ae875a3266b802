package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/spec"
)

// The walk for rules goes down the tree and the user's own plan side by side. A
// site of that plan tells whether the user has said something of the path.

// findRules chooses the rules and the types for the paths in the records, and in
// the table for what lies outside them.
func (a *adviser) findRules() {
	if a.Appends {
		// A table cannot get its _id later, when the first list turns up.
		a.chooseChildTables(a.root, "lists of later runs will become child tables")
	}
	root := a.given.Root("", plan.Step{})
	a.findZip(a.records)
	a.findRecordsInText()
	a.visitRows(a.records, root)

	outside := a.given.Root("", plan.OutsideRoot)
	for _, n := range a.carried {
		if n.item != nil {
			a.tryPivot(n, outside)
		}
		n.closed = true // A rule for its path would act on the carried value.
	}
	if a.keepsOutside() {
		for _, n := range a.outside() {
			a.visitStep(n, outside, member(n.step.Key))
		}
	}
	a.repeatGivenParse()
}

func member(key string) plan.Step { return plan.Step{Kind: plan.Member, Key: key} }

// visitRows visits values that are the rows of a table.
func (a *adviser) visitRows(n *node, site *plan.Site) {
	a.findTree(n)
	a.narrow(n, site)
	if n.any != nil && n != a.records {
		a.visitFolded(n, site)
	}
	a.visitMembers(n, site)
	// Rules for the lists among rows would take each object there for a list of one.
	if n.objects == 0 {
		a.visitStep(n, site, member(plan.ValueKey))
	} else if n.parsed && n != a.records {
		a.chooseParse(n)
	}
}

func (a *adviser) visitMembers(n *node, site *plan.Site) {
	if !site.OpenObject {
		return
	}
	for _, m := range n.members {
		a.visitStep(m, site, member(m.step.Key))
	}
}

// visitStep visits n, which step leads to from above, unless the user drops it.
func (a *adviser) visitStep(n *node, above *plan.Site, step plan.Step) {
	site, err := above.Child(step)
	if err != nil || site.Drop || n.closed {
		return
	}
	switch {
	case site.IsRow():
		a.visitRows(n, site)
	case site.HasRule || site.Declared != nil || site.Chosen != nil || a.oldPaths[a.rulePath(n)]:
		a.visitSettled(n, site)
	default:
		a.visit(n, site)
	}
}

// visitSettled looks below a path whose own fate the user or an earlier run has settled.
func (a *adviser) visitSettled(n *node, site *plan.Site) {
	entries := n.item
	if site.Members {
		a.fold(n)
		entries = n.any
	} else {
		a.visitMembers(n, site)
	}
	switch {
	case entries == nil:
	case site.List == rule.ChildRows:
		a.visitStep(entries, site, plan.Step{Kind: plan.Rows})
	case site.List == rule.ExplodedRows:
		a.visitStep(entries, site, plan.Step{Kind: plan.Exploded})
	}
}

// visit chooses for a path that is free.
func (a *adviser) visit(n *node, site *plan.Site) {
	if n.parsed && !site.ParseObject {
		a.chooseParse(n)
	} else if n.cell && !n.onlyScalars() {
		a.note("json_in_cells", n, "cells that hold JSON, which are opened as they are read")
	}
	switch {
	case n.any != nil:
		a.visitFolded(n, site)
		return
	case n.item != nil:
		a.visitList(n, site)
	case n.onlyScalars() && n.longestText > a.longestCell():
		a.choose("long_text", n, "text too long for one cell, which is spread over columns", flag("chop", a.rulePath(n)))
	case n.onlyScalars():
		a.findType(n, a.rulePath(n))
	}
	a.visitMembers(n, site)
}

// longestCell returns the most bytes that are sure to fit a cell of the destination.
func (a *adviser) longestCell() int { return cmp.Or(a.Limits.MaxText, math.MaxInt) }

func (a *adviser) chooseParse(n *node) {
	if n.lax > 0 && !a.Spec.Lenient {
		a.choose("lenient", n, "JSON as people or other languages write it", flag("lenient", on))
	}
	if n.cell && n.encoded == 0 && n.lax > 0 {
		return // Such a cell is opened as it is read.
	}
	if n.encoded > 0 {
		a.choose("base64", n, "JSON in base64", flag("base64", a.rulePath(n)))
	} else {
		a.choose("json_in_text", n, "JSON inside text", flag("parse", a.rulePath(n)))
	}
}

// repeatGivenParse names the user's own paths to parse again if others were
// chosen, since the flag replaces the list of a spec file.
func (a *adviser) repeatGivenParse() {
	i := slices.IndexFunc(a.findings, func(f Finding) bool { return f.Kind == "json_in_text" })
	if i < 0 {
		return
	}
	for _, path := range a.Spec.ParseJSONString.Paths {
		a.findings[i].settings = append(a.findings[i].settings, flag("parse", path))
	}
}

// hasRoomForTables reports whether the destination takes a table for each list.
func (a *adviser) hasRoomForTables() bool {
	if a.lists == 0 {
		a.lists = 1
		a.root.walk(func(n *node) {
			if n.step.Kind != jq.Key {
				a.lists++
			}
		})
	}
	// Rows that were stored without ids cannot get children.
	storedWithoutIDs := len(a.Stored) > 0 && !a.given.HasIDs
	return a.Limits.ManyTables && a.lists < profile.MaxTables && !storedWithoutIDs
}

// chooseChildTables reports whether lists become child tables, and sees to it if it may.
func (a *adviser) chooseChildTables(n *node, message string) bool {
	mayChoose := a.Spec.Arrays == spec.ArraysKeep && a.hasRoomForTables()
	if !a.childTables && mayChoose {
		a.childTables = a.choose("lists", n, message, flag("arrays", "tables"))
	}
	return a.childTables
}

// visitFolded gives a table to an object that is keyed by ids, or else keeps it whole.
func (a *adviser) visitFolded(n *node, site *plan.Site) {
	const kind = "ids_as_keys"
	message := fmt.Sprintf("ids used as keys, such as %q", n.someKey)
	if !a.hasRoomForTables() {
		a.choose(kind, n, message+"; the object stays whole", flag("keep", a.rulePath(n)))
		return
	}
	chosen := a.choose(kind, n, message, flag("child", a.rulePath(n.any)))
	// Lone values and items land in the same table, which rules made for the members may not suit.
	if chosen && n.onlyObjects() {
		a.visitStep(n.any, site, plan.Step{Kind: plan.Rows})
	}
}

func (a *adviser) visitList(n *node, site *plan.Site) {
	if n.exploded {
		a.visitStep(n.item, site, plan.Step{Kind: plan.Exploded})
		return
	}
	// A rule would take any other value here for a list of one, and so hide what it was.
	if n.onlyLists() && site.List != rule.Positions && (a.tryPivot(n, site) || a.tryIndex(n) || a.tryKeep(n)) {
		return
	}
	if a.chooseChildTables(n, "lists become child tables") {
		a.visitStep(n.item, site, plan.Step{Kind: plan.Rows})
	}
}

// tryIndex gives a column to each position of a list in which those have meanings:
// a point, or a row without names.
func (a *adviser) tryIndex(n *node) bool {
	const mostAxes, mostPositions = 4, 200
	items := n.item
	if !items.onlyScalars() || items.parsed || items.longestText > a.longestCell() || n.longest < 2 {
		return false
	}
	isRow := n.step.Kind != jq.Key || n == a.bareLists()
	evenRow := isRow && n.shortest == n.longest && n.longest <= mostPositions
	// Such a record may leave out its last positions.
	shortRecord := n == a.records && n.longest <= widestPoint
	fractions := items.scalars&^literal.Numbers == 0 && items.numbers.decimals > 0
	point := fractions && n.shortest == n.longest && n.longest <= mostAxes && (n.lists > 1 || pointWords.areIn(n.name()))
	// No list of like things has a number and a text each time, but a time and its value has.
	pair := n.shortest == 2 && n.longest == 2 && items.texts == n.lists && items.scalars&literal.Numbers != 0 && items.nulls == 0
	if !evenRow && !shortRecord && !point && !pair {
		return false
	}
	return a.choose("positions", n, "a list of one length, whose positions become columns", flag("index", a.rulePath(n)))
}

// tryKeep leaves lists of lists of numbers whole. They are outlines or matrices,
// which are of no use spread over three tables.
func (a *adviser) tryKeep(n *node) bool {
	if !a.hasRoomForTables() || n.item.lists == 0 || n.largest > a.longestCell() {
		return false
	}
	onlyNumbers := true
	n.walk(func(below *node) {
		onlyNumbers = onlyNumbers && below.objects == 0 && below.scalars&^literal.Numbers == 0
	})
	isSeries := n.item.onlyLists() && n.item.item != nil && n.item.item.onlyScalars() && !pointWords.areIn(n.name())
	if !onlyNumbers || isSeries {
		return false
	}
	return a.choose("matrix", n, "lists of lists of numbers, which stay whole", flag("keep", a.rulePath(n)))
}

// narrow keeps the widest objects in the rows of n whole, until the rest fits a table.
func (a *adviser) narrow(n *node, site *plan.Site) {
	const spare = 100 // This is for ids, carried values and pivots.
	limit := min(cmp.Or(a.Limits.MaxColumns, math.MaxInt), profile.DefaultMaxColumns) - spare
	width := n.width()
	if width <= limit || !site.OpenObject {
		return
	}
	widestFirst := slices.SortedStableFunc(slices.Values(n.members), func(x, y *node) int { return y.width() - x.width() })
	for _, m := range widestFirst {
		saved := m.width() - 1
		if width <= limit || saved == 0 {
			return
		}
		m.closed = a.choose("too_wide", m, "opened, it would go past the limit on columns", flag("keep", a.rulePath(m)))
		width -= saved
	}
}
