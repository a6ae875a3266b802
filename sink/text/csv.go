package text

import (
	"context"
	"fmt"
	"io"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// CSV is the format of RFC 4180, with LF for line ends. Null is an empty field
// and empty text is "".
type CSV struct {
	// Tabs separates the fields with tabs, which makes it TSV. Quoting stays the same.
	Tabs bool
	// BareFormulas leaves out the ' before text that a spreadsheet would run.
	BareFormulas bool
	// NoHeader leaves out the line of column names.
	NoHeader bool
}

func (f CSV) Limits() table.Limits {
	if f.Tabs {
		return table.Limits{Name: "TSV", Streams: true}
	}
	return table.Limits{Name: "CSV", Streams: true}
}

func (f CSV) Extension() string {
	if f.Tabs {
		return ".tsv"
	}
	return ".csv"
}

func (f CSV) delimiter() byte {
	if f.Tabs {
		return '\t'
	}
	return ','
}

func (f CSV) NewWriter(ctx context.Context, w io.Writer, t *table.Table) (table.Writer, error) {
	writer := &csvWriter{ctx: ctx, format: f, w: w, table: t}
	isEmpty := len(t.Columns) == 0 && t.Rows == 0
	if f.NoHeader || isEmpty {
		return writer, nil
	}
	return writer, writer.writeHeader()
}

type csvWriter struct {
	ctx    context.Context
	format CSV
	w      io.Writer
	table  *table.Table
	// syntaxes lists those of the header and of every encoder, so that Close can
	// add up what they escaped.
	syntaxes []*csvSyntax
}

// writeHeader writes the names as a row of text, so that they are quoted and
// escaped like any other.
func (w *csvWriter) writeHeader() error {
	names := make([]table.Cell, len(w.table.Columns))
	for i, column := range w.table.Columns {
		names[i] = table.Cell{Tag: table.TagText, Text: []byte(column.Name)}
	}
	out := output{w: w.w}
	header := table.NewBatch([][]table.Cell{names})
	w.newSyntax().appendRow(&out, (*row.Batch)(header), 0)
	out.flush()
	return out.err
}

func (w *csvWriter) Encoder() table.Encoder {
	return &encoder{ctx: w.ctx, syntax: w.newSyntax(), out: output{w: w.w}}
}

func (w *csvWriter) newSyntax() *csvSyntax {
	s := newCSVSyntax(w.format, len(w.table.Columns))
	w.syntaxes = append(w.syntaxes, s)
	return s
}

func (w *csvWriter) Close() ([]table.Note, error) {
	var escaped int64
	for _, s := range w.syntaxes {
		escaped += s.escaped
	}
	if escaped == 0 {
		return nil, nil
	}
	subject := fmt.Sprintf("table %q: cells that got a ' as a spreadsheet would run them as a formula", w.table.Name)
	return []table.Note{table.Counted("formula_escaped", subject, escaped).WithAdvice("option `no_escape_formulas` writes them bare")}, nil
}
