package sink

import (
	"context"
	"io"

	"github.com/unnest/unnest/internal/plumbing/compress"
	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/table"
)

// Gzip returns a format that is compressed with gzip, on as many cores as the
// run uses. It holds one table.
func Gzip(format table.Format) table.Format {
	return compressed{format, ".gz", compress.NewGzip, compress.ReadGzip}
}

// Zstd is as [Gzip], with Zstandard.
func Zstd(format table.Format) table.Format {
	return compressed{format, ".zst", compress.NewZstd, compress.ReadZstd}
}

type compressed struct {
	table.Format
	extension string
	open      func(io.Writer) *compress.Writer
	read      func(io.Reader) (io.ReadCloser, error)
}

func (c compressed) Extension() string { return c.Format.Extension() + c.extension }

func (c compressed) Limits() table.Limits {
	limits := c.Format.Limits()
	limits.ManyTables = false
	return limits
}

func (c compressed) NewWriter(ctx context.Context, w io.Writer, t *table.Table) (table.Writer, error) {
	z := c.open(w)
	inner, err := c.Format.NewWriter(ctx, z, t)
	if err != nil {
		return nil, err
	}
	return keepStatistics(compressedWriter{finishing{inner, z.Close}, z}, inner), nil
}

// ReadBack serves the text formats, which read a file from its start to its end.
func (c compressed) ReadBack() retype.Reader {
	inner := retype.ReaderOf(c.Format)
	if inner.Rows == nil || inner.Columns != nil {
		return retype.Reader{}
	}
	rows := func(ctx context.Context, f retype.File, columns []table.Column, take func([]table.Cell) error) error {
		stored, err := f.Open(ctx, 0)
		if err != nil {
			return err
		}
		defer stored.Close()
		f.Open = func(context.Context, int64) (io.ReadCloser, error) { return c.read(stored) }
		return inner.Rows(ctx, f, columns, take)
	}
	return retype.Reader{Rows: rows}
}

type compressedWriter struct {
	table.Writer
	z *compress.Writer
}

func (w compressedWriter) Encoder() table.Encoder {
	w.z.AddWorker()
	return w.Writer.Encoder()
}
