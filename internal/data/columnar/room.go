package columnar

import (
	"slices"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// Room is the memory for the values of all columns of a block. Unlike a buffer for each
// column, it stays small where the values move from column to column as rows go by.
type Room struct {
	rows  []uint32
	words []uint64
	// Text is where a source appends the bytes that it has no other place for.
	Text []byte
}

// Empty makes the room serve another block.
func (r *Room) Empty() {
	const largeText = 16 << 20 // That of a large record is not kept.
	if cap(r.Text) > largeText {
		r.Text = nil
	}
	r.rows, r.words, r.Text = r.rows[:0], r.words[:0], r.Text[:0]
}

// Rows returns room for the numbers of n rows.
func (r *Room) Rows(n int) []uint32 { return take(&r.rows, n) }

// Words returns room for n values.
func (r *Room) Words(n int) []uint64 { return take(&r.words, n) }

// take returns n elements behind those of used. If they do not fit, the earlier ones stay
// where they are, since their users have them.
func take[T any](used *[]T, n int) []T {
	if n > cap(*used)-len(*used) {
		*used = make([]T, 0, max(n, 2*cap(*used)))
	}
	start := len(*used)
	*used = (*used)[:start+n]
	return slices.Clip((*used)[start:])
}

// Render returns the values that render appends as JSON, when it is called for each of
// the rows in turn. It leaves out those that are null.
func (r *Room) Render(rows []uint32, render func(dst []byte, row int) []byte) Values {
	v := Values{Type: table.Type{Kind: table.JSON}}
	v.Rows, v.Values = r.Rows(len(rows))[:0], r.Words(len(rows))[:0]
	text := r.Text
	for _, row := range rows {
		start := len(text)
		text = render(text, int(row))
		if text[start] == 'n' { // Only null starts so; NaN has a capital.
			text = text[:start]
			continue
		}
		v.Rows = append(v.Rows, row)
		v.Values = append(v.Values, literal.Span(start, len(text)-start))
		text = append(text, 0)
	}
	r.Text = scan.Terminate(text)
	v.Data = r.Text
	return v
}

// AllRows returns the numbers of n rows.
func (r *Room) AllRows(n int) []uint32 {
	rows := r.Rows(n)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}
