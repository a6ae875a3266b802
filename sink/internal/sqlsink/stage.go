package sqlsink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/sink/internal/rowwise"
	"github.com/unnest/unnest/table"
)

// recordColumn is the column of the stage that has the number of a row's record.
const recordColumn = reserved + "_record"

// stageColumns is how many columns a stage has beside those of its table.
const stageColumns = 2

// staging takes the rows of a root through the stage, so that they can update
// stored rows in place.
type staging struct {
	*merging
	// stage and pairs are the SQL for those temporary tables.
	stage, pairs string
}

// stageRoot returns the writer of the root's rows. Closing it merges them.
func (m *merging) stageRoot(ctx context.Context) (table.Writer, error) {
	s := &staging{merging: m}
	t, err := s.makeStage(ctx)
	if err != nil {
		return nil, err
	}
	// Until the rows are paired, ids says which record each belongs to, counted from 1.
	if err := m.markWinningRows(ctx, func(record int64) int64 { return record + 1 }); err != nil {
		return nil, err
	}
	w, err := m.db.Load(ctx, s.stage, t, false)
	if err != nil {
		return nil, err
	}
	numberAt := len(m.root.Columns)
	edit := func(index int64, cells []table.Cell, numbers *rowwise.Numbers) (bool, error) {
		cells[numberAt] = numbers.Of(index)
		cells[numberAt+1] = numbers.Of(m.ids[index] - 1)
		return m.ids[index] != 0, nil
	}
	return stageWriter{Writer: rowwise.NewEditor(w, len(t.Columns), edit), merge: func() error { return s.merge(ctx) }}, nil
}

// makeStage makes s, and describes it.
func (s *staging) makeStage(ctx context.Context) (*table.Table, error) {
	t := s.root.Table
	types, err := s.db.StoredTypes(ctx, &t)
	if err != nil {
		return nil, err
	}
	columns := []ScratchColumn{{recordColumn, "BIGINT"}}
	for i, c := range t.Columns {
		columns = append(columns, ScratchColumn{Quote(c.Name), types[i]})
	}
	t.Columns = append(slices.Clip(t.Columns), columnOf(Number, table.Int64), columnOf(recordColumn, table.Int64))
	s.stage, err = s.db.Scratch(ctx, reserved+"_stage", columns)
	return &t, err
}

// stageWriter merges the stage when it is closed, as the rows of the children
// cannot be written before those of the root have their ids.
type stageWriter struct {
	table.Writer
	merge func() error
}

func (w stageWriter) Close() ([]table.Note, error) {
	notes, err := w.Writer.Close()
	if err != nil {
		return nil, err
	}
	return notes, w.merge()
}

func (s *staging) merge(ctx context.Context) error {
	if err := s.pairRows(ctx); err != nil {
		return fmt.Errorf("table %q: %w", s.root.Name, err)
	}
	// In this order, a row that goes frees its place in a unique index for those that come.
	if err := s.exec(ctx, s.deleteMatches(), s.update(), s.insert()); err != nil {
		return fmt.Errorf("table %q: %w", s.root.Name, err)
	}
	if !hasIDs(&s.root.Table) {
		return nil
	}
	for start := int64(0); start < s.root.Rows; start += pageSize {
		rows, err := s.numbers(ctx, "SELECT "+Number+", id FROM "+s.pairs+" WHERE "+onPage(Number, start))
		if err != nil {
			return err
		}
		for _, row := range rows {
			s.ids[row[0]] = row[1]
			s.root.LastID = max(s.root.LastID, row[1])
		}
	}
	return nil
}

// pairRows fills p. It pairs as many of a record's staged and stored rows as both
// have, and gives the other staged rows new ids.
func (s *staging) pairRows(ctx context.Context) (err error) {
	s.pairs, err = s.db.Scratch(ctx, reserved+"_pairs", s.storedRowColumns())
	if err != nil {
		return err
	}
	if err := s.exec(ctx, s.db.Analyze(s.stage, []string{Number, recordColumn})); err != nil {
		return err
	}
	likenesses, err := s.likenesses(ctx)
	if err != nil {
		return err
	}
	removePaired := "DELETE FROM " + s.matches + " WHERE place IN (SELECT place FROM " + s.pairs + ")"
	for _, columns := range likenesses {
		if err := s.exec(ctx, s.pairBy(columns), s.db.Analyze(s.pairs, nil), removePaired); err != nil {
			return err
		}
	}
	addNew := fmt.Sprintf("INSERT INTO %s (%s, id) SELECT s.%[2]s, %d + row_number() OVER (ORDER BY s.%[2]s) FROM %[4]s",
		s.pairs, Number, s.root.LastID, s.unpaired())
	return s.exec(ctx, addNew, s.db.Analyze(s.pairs, nil), s.db.Analyze(s.matches, nil))
}

// likenesses returns the lists of columns by which rows are paired, one round for
// each. The last is empty, and pairs all that are left by their order.
//
// Where a record has several rows, those that have not changed go first, and then
// those that are the same to a unique index. What the user has attached to a row so
// stays with its item, and no update runs into a row that is yet to be updated.
func (s *staging) likenesses(ctx context.Context) ([][]string, error) {
	several, err := s.number(ctx, fmt.Sprintf("SELECT (SELECT count(*) FROM %s WHERE row_count > 1) + (SELECT count(*) - count(DISTINCT %s) FROM %s)",
		s.records, Number, s.matches))
	if err != nil || several == 0 {
		return [][]string{nil}, err
	}
	filled := s.filledColumns()
	likenesses := [][]string{filled}
	indexes, err := s.db.UniqueColumns(ctx, s.root.Name)
	if err != nil {
		return nil, err
	}
	for _, columns := range indexes {
		columns = slices.DeleteFunc(columns, func(name string) bool {
			return !slices.Contains(filled, name) || slices.Contains(s.root.Key, name)
		})
		if len(columns) > 0 {
			likenesses = append(likenesses, columns)
		}
	}
	return append(likenesses, nil), nil
}

// filledColumns names the columns that get their values from the record.
func (s *staging) filledColumns() (names []string) {
	for _, c := range s.root.Columns {
		if !generated(c, table.ID) {
			names = append(names, c.Name)
		}
	}
	return names
}

// changingColumns names the columns in which a paired row may differ. It leaves out those
// of the key that have one spelling for each value, as SQLite writes an index anew
// wherever its column is assigned to.
func (s *staging) changingColumns() []string {
	return slices.DeleteFunc(s.filledColumns(), func(name string) bool {
		return slices.ContainsFunc(s.Key, func(c table.Column) bool {
			return c.Name == name && (c.Type.Kind == table.Int64 || c.Type.Kind == table.String)
		})
	})
}

// qualified returns the SQL for some columns of the table with that alias.
func qualified(alias string, names []string) (columns []string) {
	for _, name := range names {
		columns = append(columns, alias+"."+Quote(name))
	}
	return columns
}

// unpaired returns what follows FROM in a query for the rows s that p lacks.
func (s *staging) unpaired() string {
	return fmt.Sprintf("%s AS s WHERE NOT EXISTS (SELECT 1 FROM %s AS p WHERE p.%s = s.%[3]s)", s.stage, s.pairs, Number)
}

// pairBy returns the statement that pairs the rows of each record which are alike
// in some columns: the first staged one with the first stored one, and so on.
func (s *staging) pairBy(columns []string) string {
	stagedLook, storedLook := "CAST('' AS TEXT)", "CAST('' AS TEXT)"
	storedRows := s.matches + " AS m"
	if len(columns) > 0 {
		stagedLook = s.db.Fingerprint(qualified("s", columns))
		storedLook = s.db.Fingerprint(qualified("t", columns))
		storedRows += " CROSS JOIN " + s.db.Only(s.root.Name) + " AS t WHERE " + s.isStoredRow("m")
	}
	staged := fmt.Sprintf("SELECT s.%s AS number, s.%s AS record, %s AS look FROM %s", Number, recordColumn, stagedLook, s.unpaired())
	stored := fmt.Sprintf("SELECT m.id, m.place, m.%s AS record, %s AS look FROM %s", Number, storedLook, storedRows)
	const numbered = "(SELECT *, row_number() OVER (PARTITION BY record, look ORDER BY %s) AS nth FROM (%s) AS alike)"
	return fmt.Sprintf("INSERT INTO %s (%s, id, place) SELECT staged.number, stored.id, stored.place FROM %s AS staged JOIN %s AS stored USING (record, look, nth)",
		s.pairs, Number, fmt.Sprintf(numbered, "number", staged), fmt.Sprintf(numbered, "id, place", stored))
}

// pairedRows returns what follows FROM in a query for each pair p with its staged row s.
func (s *staging) pairedRows() string {
	return fmt.Sprintf("%s AS p CROSS JOIN %s AS s WHERE s.%s = p.%[3]s", s.pairs, s.stage, Number)
}

// update returns the statement that gives the paired rows their new values. It
// passes over those that have them already, so that no trigger fires for them.
func (s *staging) update() string {
	changing := s.changingColumns()
	if len(changing) == 0 {
		return ""
	}
	assignments := join(changing, func(name string) string { return Quote(name) + " = s." + Quote(name) })
	conditions := []string{s.pairedRows(), "p.place IS NOT NULL", s.isStoredRow("p"), s.db.Differ(qualified("t", changing), qualified("s", changing))}
	return "UPDATE " + s.db.Only(s.root.Name) + " AS t SET " + assignments + " FROM " + strings.Join(conditions, " AND ")
}

// insert returns the statement that adds the other staged rows, in the order that they came.
func (s *staging) insert() string {
	values := join(s.root.Columns, func(c table.Column) string {
		if generated(c, table.ID) {
			return "p.id"
		}
		return "s." + Quote(c.Name)
	})
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s AND p.place IS NULL ORDER BY p.%s",
		s.db.Table(s.root.Name), ColumnList(&s.root.Table), values, s.pairedRows(), Number)
}
