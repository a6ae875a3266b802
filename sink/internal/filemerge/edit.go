package filemerge

import (
	"slices"

	"github.com/unnest/unnest/sink/internal/rowwise"
	"github.com/unnest/unnest/table"
)

// Edit returns the writer for the rows of the root or of a descendant. It leaves out
// those of the losers, and passes the others on to w. t is what [table.Sink.Write] was
// given.
//
// The writers may work side by side, and must be closed before the outcome is.
func (o *Outcome) Edit(w table.Writer, t *table.Table) table.Writer {
	if o.Merged.Stale == 0 && o.heirs.count == 0 {
		return w
	}
	if t.Parent == "" {
		return rowwise.NewEditor(w, len(t.Columns), o.editRoot(t))
	}
	return rowwise.NewEditor(w, len(t.Columns), o.editChild(t))
}

func (o *Outcome) editRoot(t *table.Table) rowwise.Edit {
	heirs := heirReader{heirs: o.heirs}
	idAt := generatedAt(t, table.ID)
	var ownAt []int
	for _, c := range o.own {
		ownAt = append(ownAt, columnAt(t, c.Name))
	}
	return func(position int64, cells []table.Cell, numbers *rowwise.Numbers) (bool, error) {
		if !o.winners.has(position) {
			return false, nil
		}
		id, own, err := heirs.at(position)
		if id != 0 && idAt >= 0 {
			cells[idAt] = numbers.Of(id)
		}
		unpackCells(cells, ownAt, own)
		return true, err
	}
}

func (o *Outcome) editChild(t *table.Table) rowwise.Edit {
	heirs := heirReader{heirs: o.heirs}
	rootAt := rootIDAt(t)
	return func(_ int64, cells []table.Cell, numbers *rowwise.Numbers) (bool, error) {
		position := cells[rootAt].Int64() - o.firstID
		if !o.winners.has(position) {
			return false, nil
		}
		id, _, err := heirs.at(position)
		if id != 0 {
			cells[rootAt] = numbers.Of(id)
		}
		return true, err
	}
}

// columnAt returns the index of the column with that name, or -1.
func columnAt(t *table.Table, name string) int {
	return slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Name == name })
}

// generatedAt is columnAt for a column of ids. A member of the records may have its name too.
func generatedAt(t *table.Table, name string) int {
	i := columnAt(t, name)
	if i < 0 || len(t.Columns[i].Paths) > 0 || t.Columns[i].Type.Kind != table.Int64 {
		return -1
	}
	return i
}

// rootIDAt returns the index of the column in which a descendant has the _id of its root.
func rootIDAt(t *table.Table) int {
	if i := generatedAt(t, table.RootID); i >= 0 {
		return i
	}
	return generatedAt(t, table.ParentID)
}
