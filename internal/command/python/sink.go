package python

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/table"
)

// description is a table as Python holds it, and hands it back for [Dicts].
type description struct {
	Layout   table.Table `json:"layout"`
	Unfilled bool        `json:"unfilled"`
}

// Sink returns the sink that sends tables to the caller.
func (c *Call) Sink() table.Sink { return &sink{call: c} }

type sink struct {
	table.Stateless
	call *Call
}

func (*sink) Limits() table.Limits                       { return table.Limits{Name: "memory", ManyTables: true} }
func (*sink) Open(context.Context, string) error         { return nil }
func (*sink) Begin(context.Context, []table.Table) error { return nil }
func (*sink) Commit(ctx context.Context) error           { return ctx.Err() }
func (*sink) Close() error                               { return nil }

func (s *sink) Write(ctx context.Context, t *table.Table) (table.Writer, error) {
	if s.call.Verb == Rows {
		return rowsWriter{out: s.call.out, table: t}, nil
	}
	text, err := json.Marshal(description{Layout: *t, Unfilled: t.Unfilled})
	if err != nil {
		return nil, err
	}
	return &piecesWriter{ctx: ctx, out: s.call.out, table: t}, s.call.out.send(frameTable, text)
}

// rowsWriter sends each batch as a list of dicts.
type rowsWriter struct {
	out   *sender
	table *table.Table
}

func (w rowsWriter) Encoder() table.Encoder {
	return &rowsEncoder{out: w.out, dicts: dictWriter{table: w.table, keeps: true}}
}

func (rowsWriter) Close() ([]table.Note, error) { return nil, nil }

type rowsEncoder struct {
	out   *sender
	dicts dictWriter
}

func (e *rowsEncoder) Encode(b *table.Batch) error {
	w := &e.dicts
	w.begin()
	for cells := range b.All(len(w.table.Columns)) {
		w.beginRow()
		for column, cell := range cells {
			w.member(column, cell)
		}
		w.endRow()
	}
	return nil
}

func (e *rowsEncoder) Flush() error { return e.out.send(frameRows, e.dicts.end()) }
