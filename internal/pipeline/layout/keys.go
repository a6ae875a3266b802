package layout

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/table"
)

// This file has the columns that identify and link rows: the generated ids, and
// the key that the user names.

// addGeneratedColumns puts the generated columns before the others.
func (b *builder) addGeneratedColumns(t *outline) error {
	hasIDs := b.profile.Plan.HasIDs
	if t.stored != nil && hasIDs != slices.ContainsFunc(t.stored.Columns, isGeneratedID) {
		return fmt.Errorf("table %s: rows with an %s and rows without cannot share it; use the list rules of its first run, or another table", t.name, table.ID)
	}
	if t.stored != nil && t.Source.Tree != t.stored.IsTree() {
		return fmt.Errorf("table %s: the rows of a tree and other rows cannot share it; use the list rules of its first run, or another table", t.name)
	}
	generated := generatedColumns(b.profile, t.Source)
	if !t.isRoot() {
		generated = append(generated, b.rootKeyCopies(t)...)
	}
	t.columns = slices.Insert(t.columns, 0, generated...)
	return nil
}

// generatedColumns returns those of a table, but for the copies of its root's key.
func generatedColumns(p *profile.Profile, t *profile.Table) []*column {
	var generated []*column
	if p.Plan.HasIDs {
		generated = append(generated, generatedColumn(table.ID, table.Int64, profile.SlotID))
	}
	if t.HasLinks() {
		generated = append(generated, linkColumns(t)...)
	}
	return generated
}

// isGeneratedID tells unnest's own _id from a member of the records with that name.
func isGeneratedID(c table.Column) bool { return c.Name == table.ID && c.Paths == nil }

func generatedColumn(name string, kind table.Kind, slot int) *column {
	return &column{
		claim:     claim{wanted: name, owner: "the generated column", rank: rankGenerated},
		generated: kind,
		slots:     []uint32{uint32(slot)},
	}
}

// linkColumns returns the columns that say where a row of a child table or a tree came from.
func linkColumns(t *profile.Table) []*column {
	// The top of a tree has no row above it, and a record stands in no list.
	parent := generatedColumn(table.ParentID, table.Int64, profile.SlotParentID)
	parent.mayBeNull = t.Tree
	links := []*column{parent}
	if t.HasRootID() {
		links = append(links, generatedColumn(table.RootID, table.Int64, profile.SlotRootID))
	}
	if t.Tree {
		links = append(links, generatedColumn(table.Depth, table.Int64, profile.SlotDepth))
	}
	// An item of a list has a position, and a member of an object a key.
	kind := table.Int64
	if t.Index == table.Key {
		kind = table.String
	}
	index := generatedColumn(t.Index, kind, profile.SlotIndex)
	index.mayBeNull = t.Parent == nil
	return append(links, index)
}

// keyNumberOf returns the place of a name in the key, counted from 1, or 0.
func (b *builder) keyNumberOf(name string) int {
	return slices.Index(b.profile.Plan.Key, name) + 1
}

// storedKeyNumber is like keyNumberOf, for a stored column of a root.
func storedKeyNumber(t *table.Table, stored *table.Column, p *plan.Plan) int {
	number := slices.Index(p.Key, stored.Name) + 1
	for _, path := range stored.Paths {
		if i := p.KeyAt(path); i >= 0 && !hasMetadata(t, p.Key[i]) {
			number = max(number, i+1)
		}
	}
	return number
}

// hasMetadata reports whether t has a column for the metadata of that name, which
// a key then means rather than a member of the payload.
func hasMetadata(t *table.Table, name string) bool {
	path := plan.MetadataPath(name)
	return slices.ContainsFunc(t.Columns, func(c table.Column) bool { return slices.Contains(c.Paths, path) })
}

// keyColumns returns the columns that entry i of the key could mean. A finished
// root has at most one.
func (t *outline) keyColumns(i int) []*column {
	var found []*column
	for _, c := range t.columns {
		if c.keyNumber == i+1 {
			found = append(found, c)
		}
	}
	return found
}

// addUnfilledKeyColumns adds the stored columns of the key that no path of this
// run fills. They are still the key, and new child tables still copy them.
func (b *builder) addUnfilledKeyColumns(t *outline) {
	for i := range t.stored.Columns {
		stored := &t.stored.Columns[i]
		keyNumber := storedKeyNumber(t.stored, stored, b.profile.Plan)
		if keyNumber == 0 || slices.ContainsFunc(t.columns, func(c *column) bool { return c.stored == stored }) {
			continue
		}
		t.columns = append(t.columns, &column{
			claim:     claim{wanted: stored.Name, name: stored.Name},
			keyNumber: keyNumber,
			stored:    stored,
		})
	}
}

// keyNames returns the names of the key columns of t. Only a root has any.
func (b *builder) keyNames(t *outline) ([]string, error) {
	if !t.isRoot() {
		return nil, nil
	}
	var key []string
	for i, entry := range b.profile.Plan.Key {
		var names []string
		for _, c := range t.keyColumns(i) {
			names = append(names, c.name)
		}
		if len(names) > 1 {
			return nil, fmt.Errorf("key %s: it could be any of the columns %s; name its path, or rename the others", entry, report.List(names))
		}
		key = append(key, names...)
	}
	return key, nil
}

// checkKeyExists fails where an entry of the key is in no root table. Of the
// tables of a split, some may lack it.
func (b *builder) checkKeyExists() error {
	if b.tables == nil || b.tables[0].Source.Rows == 0 {
		return nil // Without records there are no columns to find it among.
	}
	for i, entry := range b.profile.Plan.Key {
		hasEntry := func(t *outline) bool { return t.isRoot() && len(t.keyColumns(i)) > 0 }
		if !slices.ContainsFunc(b.tables, hasEntry) {
			return fmt.Errorf("key %s: the root table has no such column", entry)
		}
	}
	return nil
}
