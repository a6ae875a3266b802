package sqlsink

import (
	"context"
	"slices"

	"github.com/unnest/unnest/sink/internal/rowwise"
	"github.com/unnest/unnest/table"
)

// The engine has numbered a merge's rows as if all were appended. This file leaves
// out those of the records that have lost, and gives the others their final ids.

// write returns the writer for the root or one of its descendants.
func (m *merging) write(ctx context.Context, l *load) (table.Writer, error) {
	switch {
	case !l.isRoot():
		return m.writeChild(ctx, l)
	case m.updates:
		return m.stageRoot(ctx)
	default:
		return m.insertRoot(ctx)
	}
}

// markWinningRows sets ids to what mark returns for each row of a winner, in their
// order. mark is given the number of the row's record.
func (m *merging) markWinningRows(ctx context.Context, mark func(record int64) int64) error {
	m.ids = make([]int64, m.root.Rows)
	last, err := m.number(ctx, "SELECT coalesce(max("+Number+"), -1) FROM "+m.records)
	if err != nil {
		return err
	}
	for start := int64(0); start <= last; start += pageSize {
		winners, err := m.numbers(ctx, "SELECT "+Number+", first_row, row_count FROM "+m.records+" WHERE "+onPage(Number, start)+" ORDER BY 1")
		if err != nil {
			return err
		}
		for _, winner := range winners {
			record, firstRow, rowCount := winner[0], winner[1], winner[2]
			for i := range rowCount {
				m.ids[firstRow+i] = mark(record)
			}
		}
	}
	return nil
}

// insertRoot returns the writer for a root whose winners are all new.
func (m *merging) insertRoot(ctx context.Context) (table.Writer, error) {
	lastID := m.root.LastID
	nextID := func(int64) int64 {
		lastID++
		return lastID
	}
	if err := m.markWinningRows(ctx, nextID); err != nil {
		return nil, err
	}
	idAt := generatedAt(m.root, table.ID)
	if idAt >= 0 {
		m.root.LastID = lastID
	}
	w, err := m.load(ctx, m.target)
	if err != nil {
		return nil, err
	}
	edit := func(index int64, cells []table.Cell, numbers *rowwise.Numbers) (bool, error) {
		if idAt >= 0 {
			cells[idAt] = numbers.Of(m.ids[index])
		}
		return m.ids[index] != 0, nil
	}
	return rowwise.NewEditor(w, len(m.root.Columns), edit), nil
}

// writeChild returns the writer for a descendant. All its ids shift by the same
// amount, and the _parent_id of its own children shifts along.
func (m *merging) writeChild(ctx context.Context, l *load) (table.Writer, error) {
	highest, err := m.highestInUse(ctx, l.entry)
	if err != nil {
		return nil, err
	}
	shift, parentShift := highest-l.LastID, m.shifts[l.Parent]
	m.shifts[l.Name] = shift
	l.LastID = max(l.LastID, highest+l.Rows)

	w, err := m.load(ctx, l)
	if err != nil {
		return nil, err
	}
	idAt := generatedAt(l.entry, table.ID)
	parentAt := generatedAt(l.entry, table.ParentID)
	rootAt := generatedAt(l.entry, rootColumn(l.entry))
	if l.IsTree() {
		// Its _parent_id refers to its own rows, and is null at the top.
		parentShift = shift
		parentAt = slices.IndexFunc(l.Columns, func(c table.Column) bool { return c.Name == table.ParentID })
	}
	edit := func(_ int64, cells []table.Cell, numbers *rowwise.Numbers) (bool, error) {
		rootID := m.ids[cells[rootAt].Int64()-m.firstID]
		cells[idAt] = numbers.Of(cells[idAt].Int64() + shift)
		if !cells[parentAt].IsNull() {
			cells[parentAt] = numbers.Of(cells[parentAt].Int64() + parentShift)
		}
		// In a child of the root, this overrules the line for _parent_id.
		cells[rootAt] = numbers.Of(rootID)
		return rootID != 0, nil
	}
	return rowwise.NewEditor(w, len(l.Columns), edit), nil
}

// generatedAt returns the index of the generated column with that name, or -1.
func generatedAt(e *entry, name string) int {
	return slices.IndexFunc(e.Columns, func(c table.Column) bool { return generated(c, name) })
}

// highestInUse returns the highest id that e holds, or that its children still
// refer to after a user has removed rows of e.
func (m *merging) highestInUse(ctx context.Context, e *entry) (int64, error) {
	highest, err := m.highest(ctx, e, table.ID)
	if err != nil {
		return 0, err
	}
	for _, child := range m.descendants {
		if child.Parent != e.Name {
			continue
		}
		referred, err := m.highest(ctx, child, table.ParentID)
		if err != nil {
			return 0, err
		}
		highest = max(highest, referred)
	}
	return highest, nil
}
