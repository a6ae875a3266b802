package sqlsink

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/unnest/unnest/table"
)

// A merge takes one root at a time, with its descendants, in these steps:
//
//  1. Its records are loaded, and those that lose are removed again (winners.go).
//  2. The stored rows with a winner's key are listed. Their descendants are deleted.
//  3. The root's rows are loaded into a stage. Each updates one of those stored
//     rows or else is inserted, and the stored rows that are left are deleted
//     (stage.go). Where there is nothing to update, they skip the stage.
//  4. The rows of the descendants go straight into their tables, under their
//     final ids (renumber.go).
//
// A root row that updates another keeps that one's _id, and the others follow the
// highest id ever taken. Child rows follow the highest id that is left after step
// 2. So a merge that is run again gives the same tables.
//
// PostgreSQL holds a lock on each temporary table until the commit. So there are
// only four, which all roots use in turn. The SQL calls them by these letters:
//
//	r  records  the winners, with their key and version
//	m  matches  the stored root rows that have a winner's key and no new values yet
//	s  stage    the winners' root rows
//	p  pairs    the _id that each staged row gets, and the stored row that it updates
//
// A stored table is t. It is reached only through indexes, so the cost of a merge
// hardly depends on its size. CROSS JOIN holds SQLite to that order of tables.

// MergeDatabase is the part of a [Database] that only a merge needs.
type MergeDatabase interface {
	// Scratch returns the SQL for an empty temporary table, which takes the place of
	// the last one with that name. Its first column is [Number], which has an index.
	Scratch(ctx context.Context, name string, columns []ScratchColumn) (string, error)
	// StoredTypes returns the SQL for the types in which a lasting table has the
	// columns of t. That is [Dialect.Type], unless it may have chosen among several.
	StoredTypes(ctx context.Context, t *table.Table) ([]string, error)
	// UniqueColumns returns the names of the columns in each unique index of a table.
	UniqueColumns(ctx context.Context, name string) ([][]string, error)
	// RoomForUpdates returns what ends the definition of a table whose rows will be updated.
	RoomForUpdates() string
	// AllowUpdates does what a table needs before its rows can be updated or deleted.
	AllowUpdates(ctx context.Context, name string, hasIDs bool) error

	// Only returns the SQL for a lasting table, without any that inherit from it.
	Only(name string) string
	// RowPlace returns the hidden column that says where a row is, and its type. A
	// query that ends with hold keeps others from moving the rows of its table t.
	RowPlace() (column, sqlType, hold string)
	// AsText returns an expression for the text that a cell with that value would have.
	AsText(column string, t table.Type) string
	// Fingerprint returns an expression that is equal for rows with the same values,
	// even if they are null.
	Fingerprint(columns []string) string
	// Differ returns the condition that two lists of columns are not the same.
	Differ(a, b []string) string
}

// ScratchColumn is a column of a temporary table. Both fields are SQL.
type ScratchColumn struct{ Name, Type string }

// Number is the first column of each temporary table. It holds the number of a
// record in r and m, and that of a root row in s and p. Both count from 0.
const Number = reserved

// merging is the merge of one root.
type merging struct {
	*run
	*table.Merge
	// root is nil where there is no such table, and target is nil unless Begin has
	// announced it. descendants has the tables below it that exist, parents first.
	root        *entry
	target      *load
	descendants []*entry

	// records and matches are the SQL for those temporary tables.
	records, matches string
	// updates is set where any stored row gets new values.
	updates bool

	// firstID is the _id that the engine has given the root's first row.
	firstID int64
	// ids has the final _id of each of the root's rows, or 0 if it is left out.
	ids []int64
	// shifts has what is added to the ids of each descendant.
	shifts map[string]int64
}

func (s *run) Merge(ctx context.Context, given *table.Merge) (table.Merged, []table.Note, error) {
	m := s.newMerging(given)
	s.merging = m
	merged, notes, err := m.start(ctx)
	if err != nil && m.root != nil {
		err = fmt.Errorf("table %q: %w", m.root.Name, err)
	}
	return merged, notes, err
}

func (s *run) newMerging(given *table.Merge) *merging {
	m := &merging{run: s, Merge: given, shifts: map[string]int64{}}
	for _, e := range s.entries {
		if e.Parent == "" && e.Path == given.Path && e.found != nil {
			m.root = e
			m.descendants = s.descendantsOf(e)
			m.firstID = e.LastID + 1
		}
	}
	for _, l := range s.loads {
		if l.entry == m.root {
			m.target = l
		}
	}
	return m
}

// start takes the steps that need no rows.
func (m *merging) start(ctx context.Context) (table.Merged, []table.Note, error) {
	// A fresh table has no row to look up, and its indexes are built faster afterwards.
	if m.mayMatch() {
		if err := m.indexForMerge(ctx, m.root, m.Key); err != nil {
			return table.Merged{}, nil, err
		}
	}
	stale, notes, err := m.pickWinners(ctx)
	if err != nil {
		return table.Merged{}, nil, err
	}
	if err := m.rememberDeletions(ctx); err != nil {
		return table.Merged{}, nil, err
	}
	if err := m.findMatches(ctx); err != nil {
		return table.Merged{}, nil, err
	}
	merged, err := m.countWinners(ctx)
	if err != nil {
		return table.Merged{}, nil, err
	}
	merged.Stale = stale
	m.updates = merged.Updated > 0
	return merged, notes, m.makeRoom(ctx)
}

// mayMatch reports whether any stored row can have the key of a record.
func (m *merging) mayMatch() bool {
	isFresh := m.target != nil && m.target.fresh
	return m.root != nil && !isFresh && len(m.Key) > 0
}

// findMatches lists the stored rows that have a winner's key.
func (m *merging) findMatches(ctx context.Context) (err error) {
	m.matches, err = m.db.Scratch(ctx, reserved+"_matches", m.storedRowColumns())
	if err != nil || !m.mayMatch() {
		return err
	}
	place, _, hold := m.db.RowPlace()
	id := "0"
	if hasIDs(&m.root.Table) {
		id = "t._id"
		hold = "" // The id finds a row wherever it has moved.
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s, id, place) SELECT r.%[2]s, %s, t.%s FROM %s %s",
		m.matches, Number, id, place, m.recordsWithStoredRows(), hold)
	return m.exec(ctx, insert, m.db.Analyze(m.matches, nil))
}

// storedRowColumns returns the columns by which m and p refer to a row of the root.
func (m *merging) storedRowColumns() []ScratchColumn {
	_, placeType, _ := m.db.RowPlace()
	return []ScratchColumn{{"id", "BIGINT"}, {"place", placeType}}
}

// isStoredRow returns the condition that t is the row which alias refers to.
func (m *merging) isStoredRow(alias string) string {
	if hasIDs(&m.root.Table) {
		return "t._id = " + alias + ".id"
	}
	place, _, _ := m.db.RowPlace()
	return "t." + place + " = " + alias + ".place"
}

// recordsWithStoredRows returns what follows FROM in a query for each record r with
// each stored row t that has its key. It ends in a condition.
func (m *merging) recordsWithStoredRows() string {
	var conditions []string
	for i, c := range m.Key {
		stored := m.db.Comparable("t."+Quote(c.Name), c.Type)
		conditions = append(conditions, stored+" = "+m.db.Comparable("r."+keyColumn(i), c.Type))
	}
	return m.records + " AS r CROSS JOIN " + m.db.Only(m.root.Name) + " AS t WHERE " + strings.Join(conditions, " AND ")
}

func (m *merging) countWinners(ctx context.Context) (table.Merged, error) {
	isMatched := fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS m WHERE m.%s = r.%[2]s)", m.matches, Number)
	count := "(SELECT count(*) FROM " + m.records + " AS r WHERE %s)"
	rows, err := m.numbers(ctx, fmt.Sprintf("SELECT "+count+", "+count+", "+count,
		"row_count > 0", "row_count > 0 AND "+isMatched, "row_count = 0"))
	if err != nil {
		return table.Merged{}, err
	}
	withRows, updated, deleted := rows[0][0], rows[0][1], rows[0][2]
	return table.Merged{Inserted: withRows - updated, Updated: updated, Deleted: deleted}, nil
}

// makeRoom deletes the descendants of the matched rows, and those rows too unless
// some of them will be updated.
func (m *merging) makeRoom(ctx context.Context) error {
	matched, err := m.number(ctx, "SELECT count(*) FROM "+m.matches)
	if err != nil || matched == 0 {
		return err
	}
	// Children go before their parents, in case a user has added foreign keys.
	for _, e := range slices.Backward(m.descendants) {
		if err := m.db.AllowUpdates(ctx, e.Name, true); err != nil {
			return err
		}
		if err := m.exec(ctx, m.db.DeleteJoined(m.db.Table(e.Name), m.matches, "t."+rootColumn(e)+" = w.id")); err != nil {
			return err
		}
	}
	if err := m.db.AllowUpdates(ctx, m.root.Name, hasIDs(&m.root.Table)); err != nil {
		return err
	}
	if m.updates {
		return nil
	}
	return m.exec(ctx, m.deleteMatches())
}

// deleteMatches returns the statement that deletes the root rows which m still lists.
func (m *merging) deleteMatches() string {
	return m.db.DeleteJoined(m.db.Only(m.root.Name), m.matches, m.isStoredRow("w"))
}

// descendantsOf returns the tables below a root that exist, parents first.
func (s *run) descendantsOf(root *entry) []*entry {
	var descendants []*entry
	for _, e := range s.entries {
		if e.Root == root.Name && e.found != nil {
			descendants = append(descendants, e)
		}
	}
	return descendants
}

// endMerging gives back the memory of a large merge, as SQLite needs room to build the indexes.
func (s *run) endMerging() {
	const manyRows = 1 << 20
	isLarge := s.merging != nil && len(s.merging.ids) > manyRows
	s.merging = nil
	if isLarge {
		debug.FreeOSMemory()
	}
}

// finishMerge indexes a root that this run has made, so that the next finds it ready.
func (s *run) finishMerge(ctx context.Context, l *load) error {
	if !l.isRoot() || !l.fresh || l.Rows == 0 {
		return nil
	}
	isOutsideKey := func(c table.Column) bool { return !slices.Contains(l.Key, c.Name) }
	return s.indexForMerge(ctx, l.entry, slices.DeleteFunc(slices.Clone(l.Columns), isOutsideKey))
}

// indexForMerge makes the indexes that a merge looks rows up by, where they are missing.
func (s *run) indexForMerge(ctx context.Context, root *entry, key []table.Column) error {
	// The order of the table makes it the same index in whatever order the key is given.
	var columns, expressions []string
	for _, c := range root.Columns {
		if slices.ContainsFunc(key, func(k table.Column) bool { return k.Name == c.Name }) {
			columns = append(columns, Quote(c.Name))
			expressions = append(expressions, s.db.Comparable(Quote(c.Name), c.Type))
		}
	}
	if err := s.index(ctx, root, columns, expressions); err != nil {
		return err
	}
	for _, e := range s.descendantsOf(root) {
		for _, column := range []string{table.ParentID, rootColumn(e)} {
			if err := s.indexColumn(ctx, e, column); err != nil {
				return err
			}
		}
		if err := s.indexID(ctx, e); err != nil {
			return err
		}
	}
	return s.indexID(ctx, root)
}

// rootColumn names the column of a child that holds its root's id.
func rootColumn(child *entry) string {
	if child.Parent == child.Root && !child.IsTree() {
		return table.ParentID
	}
	return table.RootID
}
