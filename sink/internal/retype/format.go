package retype

import (
	"context"
	"io"

	"github.com/unnest/unnest/table"
)

// Format is a [table.Format] that may be able to read its own files back.
type Format interface {
	ReadBack() Reader
}

// ReaderOf returns the reader of a format, or the zero Reader if it has none.
func ReaderOf(format table.Format) Reader {
	if readable, ok := format.(Format); ok {
		return readable.ReadBack()
	}
	return Reader{}
}

// Reader reads the files that a format has written.
type Reader struct {
	// Columns returns the names and types that a file has. A json column is a string
	// there, and a type that the format does not write is the zero Type. It is nil
	// for a format whose files have no types.
	Columns func(ctx context.Context, f File) ([]table.Column, error)
	// Rows calls take with each row of a file, as a cell for each of columns, and
	// stops at the first error. A column that the file lacks is absent. The cells
	// are valid until take returns. It is nil where files cannot be read back.
	Rows func(ctx context.Context, f File, columns []table.Column, take func([]table.Cell) error) error
}

// File is one stored file.
type File struct {
	// Name is how messages call it.
	Name string
	Size int64
	// Open reads it from an offset on.
	Open func(ctx context.Context, offset int64) (io.ReadCloser, error)
}
