package sink

import (
	"context"
	"slices"

	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/sink/internal/rowwise"
	"github.com/unnest/unnest/table"
)

// A column that has only been null has no type yet. Where a format's files have
// types, an appended part leaves it out, so that its first values rewrite nothing.
// The text formats keep it, as the same header in each part serves their readers better.

// isOnlyNull reports whether a column has had no value, and nothing else gives its type.
func isOnlyNull(c table.Column) bool {
	isInferred := !c.Declared && (c.Paths != nil || c.CopyOf != "")
	return isInferred && c.Held.Classes == 0
}

func hasTypedColumn(t *table.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c table.Column) bool { return !isOnlyNull(c) })
}

// columnsOfPart returns the wanted columns of t that have a type. Readers refuse a
// file without columns, so if there is none it returns one that stands in.
func columnsOfPart(t *table.Table, wanted func(name string) bool) []table.Column {
	typed := slices.DeleteFunc(slices.Clone(t.Columns), isOnlyNull)
	standIn := t.Columns
	if len(typed) > 0 {
		standIn = typed
	}
	columns := slices.DeleteFunc(slices.Clone(typed), func(c table.Column) bool { return !wanted(c.Name) })
	if len(columns) == 0 && len(standIn) > 0 {
		return standIn[:1]
	}
	return columns
}

// writeFile returns the writer of one of a run's files.
func writeFile(ctx context.Context, up Upload, format table.Format, t *table.Table, ifExists IfExists) (table.Writer, error) {
	inFile := *t
	if ifExists == Append && retype.ReaderOf(format).Columns != nil {
		inFile.Columns = columnsOfPart(t, func(string) bool { return true })
	}
	w, err := format.NewWriter(ctx, up, &inFile)
	if err != nil {
		return nil, err
	}
	if len(inFile.Columns) < len(t.Columns) {
		w = rowwise.Narrow(w, t.Columns, inFile.Columns)
	}
	return keepStatistics(finishing{w, up.Finish}, w), nil
}
