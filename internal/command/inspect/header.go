package inspect

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/data/jq"
)

// findHeader names the items of records that are lists, if the document has names for them.
func (a *adviser) findHeader() {
	rows := a.records
	if rows == a.root {
		rows = a.bareLists()
		if rows == nil || rows.seen != a.root.seen {
			return
		}
	}
	if !rows.onlyLists() || rows.item == nil || len(a.Stored) > 0 && a.given.Header == nil {
		return
	}
	if a.given.Header != nil {
		rows.closed = true
		return
	}
	var header config.Setting
	if names := a.headerOf(rows); names != nil {
		header = flag("header", a.documentPath(names).String())
	} else if rows.startsWithHeader() {
		header = flag("header-row", on)
	} else {
		return
	}
	// The rules would need the names, which the tree does not know by position.
	rows.closed = a.choose("header", rows, "the records are lists, and a header names their items", header)
}

// headerOf returns the node of the names for the items of rows, or nil. They
// stand beside the rows or above them, in a list that is as long as the longest row.
func (a *adviser) headerOf(rows *node) *node {
	for n := rows.parent; n != nil && n.parent != nil; n = n.parent {
		for _, entries := range n.parent.collections() {
			list := entries.parent
			if entries == rows || entries.step.Kind != jq.Item || list.longest != rows.longest || list.lists != n.seen {
				continue
			}
			names := entries
			if entries.onlyObjects() {
				names = entries.nameMember()
			}
			areNames := names != nil && names.texts == entries.seen && names.quoted == 0
			// Under any other key, two words are too often there by chance.
			fitsEachRow := rows.shortest == rows.longest && rows.longest > 2 && rows.lists != entries.seen
			if areNames && (headerWords.areIn(list.step.Key) || fitsEachRow) {
				return names
			}
		}
	}
	return nil
}

// nameMember returns the member that most likely names the objects of n, or nil.
func (n *node) nameMember() *node {
	for _, word := range []string{"name", "label", "title", "text", "id"} {
		i := slices.IndexFunc(n.members, func(m *node) bool { return lastWord(m.step.Key) == word && m.texts == n.objects })
		if exact := n.byKey[word]; exact != nil && exact.texts == n.objects {
			return exact
		}
		if i >= 0 {
			return n.members[i]
		}
	}
	return nil
}

// startsWithHeader reports whether the first list of n names the items of the
// others. Words above words could as well be a record, so figures must follow.
func (n *node) startsWithHeader() bool {
	var names []string
	if json.Unmarshal([]byte(n.firstList), &names) != nil || int64(len(names)) != n.longest || n.lists < 2 {
		return false
	}
	isFigure := func(name string) bool { return startsWithDigit([]byte(name)) }
	if !areDistinctNames(names) || slices.ContainsFunc(names, isFigure) {
		return false
	}
	others := n.item.seen - n.item.texts - n.item.nulls + n.item.figures
	return 2*others >= n.lists-1
}

func startsWithDigit(text []byte) bool { return len(text) > 0 && text[0]-'0' <= 9 }
