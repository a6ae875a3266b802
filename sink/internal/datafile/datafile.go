// Package datafile reads the Parquet files of a stored table back, and rewrites them.
//
// A file may come from any writer, with its columns in any order and encoding. Each
// value is read exactly, as a cell of its column's type, or the reading fails. The
// package writes through any [table.Writer], so it does not import package sink or
// the Parquet writer, and both can use it.
package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/sink/internal/rowwise"
	"github.com/unnest/unnest/source/parquet"
	"github.com/unnest/unnest/table"
)

// File is one stored Parquet file.
type File struct {
	// Name is how messages call it.
	Name string
	// Size is its exact length in bytes.
	Size int64
	// Open reads it from an offset on. If the reader for offset 0 is an [io.ReaderAt],
	// that is used. Otherwise the parts that are needed are copied to a scratch file.
	Open func(ctx context.Context, offset int64) (io.ReadCloser, error)
	// TempDir is where scratch files go; empty for the system's folder.
	TempDir string
	// Changes lists what has become of the table since the file was written. They are
	// carried out as the file is read.
	Changes []table.Change
}

// Rows yields the rows of the file, each with a cell for every one of columns. Those
// have the types that [File.Changes] lead to, and may be any of the table's columns.
// One that the file lacks is null, and the file's other columns are not read. A row
// is valid until the next, and the caller may replace its cells.
//
// The rows end at the first error. That is a [*table.RefusedError], without a Table,
// where a plain widening would alter a value. Any other says that the file cannot be
// read, that a value does not fit its column, or that a Convert has failed.
func (f File) Rows(ctx context.Context, columns []table.Column) iter.Seq2[[]table.Cell, error] {
	return func(yield func([]table.Cell, error) bool) {
		err := f.eachRow(ctx, columns, func(cells []table.Cell) bool { return yield(cells, nil) })
		if err != nil {
			yield(nil, err)
		}
	}
}

// Columns names the columns that the file has, in its order. It reads only the footer.
func (f File) Columns(ctx context.Context) ([]string, error) {
	content, err := f.open(ctx)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return parquet.Members(f.Name, io.NewSectionReader(content, 0, f.Size))
}

// Schema returns the schema in the file's footer.
func (f File) Schema(ctx context.Context) ([]format.SchemaElement, error) {
	content, err := f.open(ctx)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return parquet.Elements(f.Name, io.NewSectionReader(content, 0, f.Size))
}

// Rewrite writes the rows of some files to w, one file after another, and counts
// them. t is the table that w was made for, and has the columns that [File.Rows] is
// asked for. Nothing else may have written to w, and the caller closes it.
//
// If keep is not nil, it sees each row in turn and reports whether that is written.
// Rewrite fails as [File.Rows] does, though a [*table.RefusedError] has t's name, and
// where w does. It holds a few pages of each column of one file.
func Rewrite(ctx context.Context, w table.Writer, t *table.Table, files []File, keep func([]table.Cell) bool) (rows int64, err error) {
	out := rowwise.NewWriter(w.Encoder(), len(t.Columns))
	for _, f := range files {
		for cells, err := range f.Rows(ctx, t.Columns) {
			if refused, ok := errors.AsType[*table.RefusedError](err); ok {
				refused.Table = t.Name
			}
			if err != nil {
				return 0, err
			}
			if keep != nil && !keep(cells) {
				continue
			}
			if err := checkNulls(t.Columns, cells); err != nil {
				return 0, fmt.Errorf("%s: %w", f.Name, err)
			}
			out.Add(cells...)
			if err := out.EndRow(); err != nil {
				return 0, err
			}
			rows++
		}
	}
	return rows, out.Flush()
}

// checkNulls keeps a null from a column in which the new file has no room for one.
func checkNulls(columns []table.Column, cells []table.Cell) error {
	for i := range columns {
		if columns[i].NotNull && cells[i].IsNull() {
			return fmt.Errorf("column %q holds a null, which the table forbids", columns[i].Name)
		}
	}
	return nil
}

// Changed names the stored columns whose values the changes convert or remove. A file
// that has none of them need not be rewritten.
func Changed(changes []table.Change) []string {
	var names []string
	for _, c := range changes {
		if c.Kind == table.ChangeType || c.Kind == table.DropColumn {
			names = append(names, c.Column)
		}
		if c.Fold != "" {
			names = append(names, c.Fold)
		}
	}
	return names
}
