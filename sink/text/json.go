package text

import (
	"context"
	"io"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// NDJSON is the format with one JSON object on each line.
type NDJSON struct{}

func (NDJSON) Limits() table.Limits { return table.Limits{Name: "NDJSON", Streams: true} }
func (NDJSON) Extension() string    { return ".ndjson" }

func (NDJSON) NewWriter(ctx context.Context, w io.Writer, t *table.Table) (table.Writer, error) {
	return newObjectWriter(ctx, w, t, "{", "}\n"), nil
}

// JSON is the format with one JSON list, which has an object for each row.
type JSON struct{}

func (JSON) Limits() table.Limits { return table.Limits{Name: "JSON", Streams: true} }
func (JSON) Extension() string    { return ".json" }

func (JSON) NewWriter(ctx context.Context, w io.Writer, t *table.Table) (table.Writer, error) {
	list := &listWriter{w: w}
	list.objectWriter = newObjectWriter(ctx, list, t, ",\n{", "}")
	return list, nil
}

// listWriter writes the objects as one list. An encoder does not know whether its
// row is the first, so every row starts with a comma, and Write turns the first
// comma into the opening bracket.
type listWriter struct {
	*objectWriter
	w     io.Writer
	begun bool
}

// Write may change p, which is always the buffer of one of this writer's encoders.
func (l *listWriter) Write(p []byte) (int, error) {
	if !l.begun {
		l.begun = true
		p[0] = '['
	}
	return l.w.Write(p)
}

func (l *listWriter) Close() ([]table.Note, error) {
	end := "[]\n"
	if l.begun {
		end = "\n]\n"
	}
	_, err := io.WriteString(l.w, end)
	return nil, err
}

// objectWriter writes each row as an object.
type objectWriter struct {
	ctx context.Context
	w   io.Writer
	// opening and closing stand around the members of each object.
	opening, closing []byte
	// unfilled leaves out the members that a row lacks, which are null otherwise.
	unfilled bool
	// template is the members of a row of nulls, such as `,"a":null,"b":null`.
	// One copy from it gives a key along with all the missing members before it.
	template []byte
	// starts tells that the member of column i is template[starts[i]:starts[i+1]].
	starts []int
}

func newObjectWriter(ctx context.Context, w io.Writer, t *table.Table, opening, closing string) *objectWriter {
	var template []byte
	starts := []int{0}
	for _, column := range t.Columns {
		template = append(template, ',')
		template = scan.AppendQuoted(template, []byte(column.Name))
		template = append(template, ":"+null...)
		starts = append(starts, len(template))
	}
	return &objectWriter{
		ctx:      ctx,
		w:        w,
		opening:  padded([]byte(opening)),
		closing:  padded([]byte(closing)),
		unfilled: t.Unfilled,
		template: padded(template),
		starts:   starts,
	}
}

func (o *objectWriter) Encoder() table.Encoder {
	columns := len(o.starts) - 1
	syntax := &objectSyntax{objectWriter: o, sorter: newSorter(columns)}
	return &encoder{ctx: o.ctx, syntax: syntax, out: output{w: o.w}}
}

func (o *objectWriter) Close() ([]table.Note, error) { return nil, nil }

// objectSyntax is the [syntax] of NDJSON and JSON.
type objectSyntax struct {
	*objectWriter
	sorter
}

// appendRows encodes exactly one row.
func (s *objectSyntax) appendRows(out *output, b *row.Batch, at, _ int) int {
	columns, next := s.load(b, at)
	huge := next-at > hugeRow
	template, starts := s.template, s.starts
	buf := appendShort(out.buf, s.opening)
	// from is where the next copy from the template begins. The first member has
	// no comma before it.
	from := len(",")
	for i, column := range columns {
		if s.unfilled {
			from = starts[column]
			if i == 0 {
				from += len(",")
			}
		}
		end := starts[column+1]
		buf = appendShort(buf, template[from:end-len(null)])
		from = end

		tag, text := s.take(b, column)
		switch {
		case huge:
			out.buf = buf
			appendValueInPieces(&out.buf, tag, text, out.flushIfFull)
			buf = out.buf
		// The two most common tags are handled here to save a call.
		case tag == table.TagNumber:
			buf = appendShort(buf, text)
		case tag == table.TagPlain:
			buf = append(buf, '"')
			buf = appendShort(buf, text)
			buf = append(buf, '"')
		default:
			buf = appendValue(buf, tag, text)
		}
	}
	if !s.unfilled && from < len(template) {
		buf = append(buf, template[from:]...)
	}
	out.buf = appendShort(buf, s.closing)
	return next
}
