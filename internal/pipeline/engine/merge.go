package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/table"
)

// checkKey refuses to merge into stored tables that have another key than the
// plan. It needs no input, so a run can fail before it reads any.
func checkKey(p *plan.Plan, stored []table.Table) error {
	for i := range stored {
		t := &stored[i]
		if len(t.Key) > 0 && !sameNames(t.Key, columnNames(findKey(p, t))) {
			return errOtherKey(t, p.Key)
		}
	}
	return nil
}

func errOtherKey(stored *table.Table, key []string) error {
	return table.Usagef("table %s has the key (%s), and a merge by (%s) would replace other rows; give that key with option `key`, or change it with option `if_exists` replace",
		stored.Name, report.List(stored.Key), report.List(key))
}

// findKey returns the columns of t that the plan's key names, or nil if it lacks any.
func findKey(p *plan.Plan, t *table.Table) []table.Column {
	return findColumns(p, p.Key, t)
}

func findColumns(p *plan.Plan, entries []string, t *table.Table) []table.Column {
	var columns []table.Column
	for _, entry := range entries {
		c := p.FindColumn(entry, t.Columns)
		if c == nil {
			return nil
		}
		columns = append(columns, *c)
	}
	return columns
}

func columnNames(columns []table.Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func sameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// HasMerges reports whether the dataset has records to merge. They may all be
// deletions, which give no rows.
func (d *Dataset) HasMerges() bool { return len(d.mergedRoots()) > 0 }

// mergedRoots returns the root tables that have records to merge, by their paths.
func (d *Dataset) mergedRoots() map[string]*profile.Table {
	roots := map[string]*profile.Table{}
	for t, segments := range d.kept.rows {
		if t.SummariesOf != nil && len(segments) > 0 {
			roots[t.SummariesOf.Path] = t.SummariesOf
		}
	}
	return roots
}

// mergeDeletionsAlone merges the roots that the layout lacks, since the run has
// only deletions for them.
func (w *writing) mergeDeletionsAlone(ctx context.Context, sink table.Sink) error {
	roots := w.dataset.mergedRoots()
	for i := range w.layout.Tables {
		delete(roots, w.layout.Tables[i].Path)
	}
	for _, path := range slices.Sorted(maps.Keys(roots)) {
		if err := w.merge(ctx, sink, roots[path], w.dataset.storedAt(path)); err != nil {
			return err
		}
	}
	return nil
}

// storedAt returns the stored table with that path, or one without columns.
func (d *Dataset) storedAt(path string) *table.Table {
	for i := range d.stored {
		if d.stored[i].Path == path {
			return &d.stored[i]
		}
	}
	return &table.Table{}
}

// merge tells the sink of the records of a root, if it has any. t is the table
// as it now is at the destination.
func (w *writing) merge(ctx context.Context, sink table.Sink, root *profile.Table, t *table.Table) error {
	d := w.dataset
	summaries := d.kept.rows[root.Summaries]
	if len(summaries) == 0 {
		return nil
	}
	m := &table.Merge{Path: root.Path, Key: findKey(d.plan, t), Versioned: d.plan.Newest != "", TempDir: d.options.TempDir}
	if t.Rows > 0 {
		// The layout knows better which columns the key has filled.
		m.Key = findColumns(d.plan, t.Key, t)
		if len(m.Key) != len(d.plan.Key) {
			return table.Usagef("table %s lacks a column of the key (%s)", t.Name, report.List(d.plan.Key))
		}
	}
	// The stored key may have changed since the run began, or a rename may have moved it.
	stored := d.storedAt(root.Path)
	if len(stored.Key) > 0 && !sameNames(stored.Key, columnNames(m.Key)) {
		return errOtherKey(stored, d.plan.Key)
	}
	if err := w.findNewest(m, root, t); err != nil {
		return err
	}
	var quoted quotedVersions
	m.Records = quoted.watch(m, d.records(m, summaries))

	merged, notes, err := sink.Merge(ctx, m)
	if err != nil {
		return err
	}
	notes = append(notes, quoted.notes(m.Newest.Name)...)
	w.tally.Merged.Add(merged)
	w.tally.Notes = table.AddNotes(w.tally.Notes, notes...)
	return nil
}

// findNewest sets the column of m that holds the versions.
func (w *writing) findNewest(m *table.Merge, root *profile.Table, t *table.Table) error {
	if !m.Versioned {
		return nil
	}
	p := w.dataset.plan
	filled := map[string]bool{}
	root.Node.Walk(func(n *profile.Node) { filled[n.Site.Path] = n.Site.IsNewest })
	var found []table.Column
	for _, c := range t.Columns {
		if c.TextOf == "" && slices.ContainsFunc(c.Paths, func(path string) bool { return filled[path] }) {
			found = append(found, c)
		}
	}
	if len(found) == 0 {
		found = findColumns(p, []string{p.Newest}, t)
	}

	switch {
	case len(found) > 1:
		return fmt.Errorf("newest %s: it could be any of the columns %s; name its path, or rename the others", p.Newest, report.List(columnNames(found)))
	case len(found) == 1 && hasValues(found[0]):
		m.Newest = found[0]
		m.Spelling = textColumnOf(t, m.Newest.Name)
	case len(found) == 0 && t.Rows > 0:
		subject := "tables without the column that option `newest` names, where the last record of each key wins"
		w.tally.Notes = table.AddNotes(w.tally.Notes, table.Listed("no_version", subject, t.Name))
	}
	return nil
}

// textColumnOf names the text column of a column, or returns "" if t has none.
func textColumnOf(t *table.Table, name string) string {
	for _, c := range t.Columns {
		if c.TextOf == name {
			return c.Name
		}
	}
	return ""
}

// hasValues is false for a column that has been null so far, and whose type means nothing yet.
func hasValues(c table.Column) bool { return c.Held.Classes != 0 }

// keyNames names the parts of the key, even where the table lacks their columns.
func keyNames(p *plan.Plan, m *table.Merge) []string {
	names := columnNames(m.Key)
	if names == nil {
		for _, entry := range p.Key {
			names = append(names, strings.TrimPrefix(entry, "."))
		}
	}
	return names
}
