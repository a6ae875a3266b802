// Package cut cuts JSON text into chunks of whole records, so that every core
// can parse one.
//
// The start of a text decides its framing, which is how it sets its records
// apart (see [Decide]). A [Cutter] then fills one [Chunk] after another with
// text, and lists the stretches of it that hold records as spans. With the
// records path "data", the document
//
//	{"page": 1, "data": [{"a": 1}, {"a": 2}]}
//
// gives two spans. The first is 1, which lies outside the records and is only
// checked. The second is {"a": 1}, {"a": 2}, framed as items. What is not yet
// whole at the end of a chunk is moved to the start of the next.
//
// Within a span the cutter follows only brackets and quotes, and leaves the rest
// of the grammar to the parser. That is safe because a fault can mislead a cut
// only after itself, and the earliest fault of a run is the one that counts.
//
// Two callers cannot read a text from its start to its end. [Growing] cuts text
// that arrives bit by bit, and [FindSeam] finds a cut in the middle of a file.
package cut

import (
	"bytes"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// Chunk is a piece of an input. Its buffers are reused from one to the next.
type Chunk struct {
	// Data is terminated as [scan.Text] asks.
	Data  []byte
	Spans []Span
	// Start is the place of Data[0] in the input.
	Start Position
	// Edits lists where Data is mended, and so differs from the input.
	Edits mend.Edits
	// NDJSON is set where a record is expected to end with its line.
	NDJSON bool

	// Additions has, for each span of records, a range for each addition of the plan,
	// and then one for the header if the plan has one.
	Additions []Range
	// Context holds the JSON text of those values, each followed by a zero byte.
	Context []byte
}

// Original returns the text that the input has for Data[start:end].
func (c *Chunk) Original(start, end int) []byte { return c.Edits.Original(c.Data, start, end) }

// PositionOf returns the place of Data[p] in the input.
func (c *Chunk) PositionOf(p int) Position {
	position := c.Start
	for piece := range c.Edits.Pieces(c.Data, 0, p) {
		position = position.After(piece)
	}
	return position
}

// Excerpt is [scan.Excerpt] of the input, around Data[p].
func (c *Chunk) Excerpt(p int) string {
	const reach = 256 // It is more than an excerpt shows, even where mending has made the text longer.
	p = min(p, len(c.Data))
	start := max(0, p-reach)
	return scan.Excerpt(c.Original(start, min(p+reach, len(c.Data))), len(c.Original(start, p)))
}

// Span is a stretch of a chunk that holds whole values.
type Span struct {
	Start, End int
	// Framing is Lines only where each line stands alone, so that a bad one can be
	// rejected. Other NDJSON is cut as Values.
	Framing framing.Kind
	// Outside marks values around the records, which are only checked.
	Outside bool
	// Remainder is set in a span without text that ends a document. It holds what
	// that has outside its records, if the plan keeps it.
	Remainder []byte
	// Header marks a span without text, which tells that a header has been found.
	Header bool
	// Additions is where the span's entries start in [Chunk.Additions].
	Additions int

	// Depth and Edge are zero unless [Options.Descend] is set. Depth counts the
	// objects and lists of a record that are open around the span.
	Depth int
	Edge  Edge
}

// Edge marks a span that holds no whole values, but the start or the end of an
// object or list that is too large for a chunk.
type Edge uint8

// The edges.
const (
	NoEdge Edge = iota
	// Opens ends with the opening bracket. For a member it starts with the key.
	Opens
	// Closes is the closing bracket.
	Closes
)

// Range is the place of a value in [Chunk.Context]. It is empty for no value.
type Range struct{ Start, End int }

// Position is a place in a text, with its line and column counted from 0.
type Position struct{ Line, Column int64 }

// After returns the position after text, which starts at p.
func (p Position) After(text []byte) Position {
	lines := bytes.Count(text, []byte{'\n'})
	if lines == 0 {
		return Position{Line: p.Line, Column: p.Column + int64(len(text))}
	}
	lastLine := text[bytes.LastIndexByte(text, '\n')+1:]
	return Position{Line: p.Line + int64(lines), Column: int64(len(lastLine))}
}

// Fault returns the error for what is wrong at p in the input of that name.
func (p Position) Fault(name string, cause error) *table.RecordError {
	return &table.RecordError{File: name, Line: p.Line + 1, Column: p.Column + 1, Err: cause}
}
