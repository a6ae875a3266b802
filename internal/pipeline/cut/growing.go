package cut

import (
	"bytes"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/plumbing/hugepage"
	"github.com/unnest/unnest/table"
)

// Growing cuts a text that arrives bit by bit and need never end, such as a pipe.
// It gives pieces that can each be read as an input of their own. Together they
// have the records and the faults of the whole text.
type Growing struct {
	options Options
	framing framing.Kind
	// data starts at position. Its first given bytes have been handed over, and
	// are kept only because the framing is still to be decided from them.
	data     []byte
	position Position
	given    int
	// before is what [scan.LastOnLine] gives for the text before data.
	before byte
	// overlong is set where data starts with a line that is being passed on in parts.
	overlong bool

	// mender is set where data is mended to find the cuts, and edits then lead back
	// to the text. Pieces have that text, so their reader mends it again.
	mender *mend.Mender
	edits  mend.Edits
	// header is the header row, once a piece has had it.
	header []byte
}

// NewGrowing returns an empty text. Of the options it uses Name, Lines, Framing,
// LinesBefore, Rejects, MaxRecord and, if it is set, Plan.
func NewGrowing(o Options) *Growing {
	return &Growing{options: o, framing: o.Framing, position: Position{Line: o.LinesBefore}, mender: newMender(o.Plan)}
}

// Add appends text that has arrived.
func (g *Growing) Add(text []byte) {
	if g.mender != nil {
		g.mender.Add(text)
		return
	}
	if needed := len(g.data) + len(text) + 1 + row.Pad; needed > cap(g.data) && needed > suspectSize {
		hugepage.Grow(&g.data, nextSize(needed))
	}
	g.data = append(g.data, text...)
}

// Take returns what has become whole, which may be nothing. An error is a fault
// that comes after the piece, and ends the text.
func (g *Growing) Take() (Piece, error) {
	g.mend(false)
	g.decide(false)
	return g.takeWhole()
}

// TakeLast is Take for when no more will be added although the text has not
// ended. A value that has only begun stays behind.
func (g *Growing) TakeLast() (Piece, error) {
	g.mend(false)
	g.decide(true)
	return g.takeWhole()
}

// TakeAll is Take at the end of the text. A value that the end has cut off is
// part of the piece, so that the parser refuses it.
func (g *Growing) TakeAll() (Piece, error) {
	g.mend(true)
	g.decide(true)
	if g.overlong {
		return g.takeOverlong(true), nil
	}
	end, err := g.wholeEnd()
	if err != nil {
		return g.take(end), err
	}
	return g.take(len(g.data)), nil
}

// Unfinished returns the size of what has arrived but not been taken, apart from
// white space before it, and the line that it starts on.
func (g *Growing) Unfinished() (size int, line int64) {
	size = len(bytes.TrimLeft(g.data[g.given:], whiteSpace))
	start := len(g.data) - size
	size = len(g.edits.Original(g.data, start, len(g.data)))
	if g.mender != nil {
		size += g.mender.Pending()
	}
	return size, g.positionOf(start).Line + 1
}

func (g *Growing) positionOf(p int) Position {
	return g.position.After(g.edits.Original(g.data, 0, p))
}

// mend moves what has arrived from the mender, if there is one, to the data.
func (g *Growing) mend(ended bool) {
	if g.mender != nil {
		g.data, g.edits = g.mender.Mend(g.data, g.edits, ended)
	}
}

func (g *Growing) decide(ended bool) {
	g.data = scan.Terminate(g.data)
	if g.framing == framing.Unknown {
		g.framing = Decide(g.data, Clues{Lines: g.options.Lines, Rejects: g.options.Rejects, Ended: ended}.With(g.options.Plan))
	}
}

func (g *Growing) takeWhole() (Piece, error) {
	if g.overlong {
		return g.takeOverlong(false), nil
	}
	end, err := g.wholeEnd()
	piece := g.take(end)
	size, line := g.Unfinished()
	if err != nil || int64(size) <= g.options.MaxRecord {
		return piece, err
	}
	if g.passesOnLongLines() {
		g.beginOverlong()
		return piece, nil
	}
	return piece, &table.RecordError{File: g.options.Name, Line: line, Err: TooLarge(g.options.MaxRecord)}
}

// wholeEnd returns how much of the data is whole, and the fault that follows it.
func (g *Growing) wholeEnd() (int, error) {
	t := newText(g.data, false)
	alone := cutsAtLines(g.options.Plan, g.options.Rejects, g.framing)
	// An object that starts the text is a record in any framing. What the items of
	// a list are, however, may depend on whether a second line follows.
	listMustWait := g.framing == framing.Unknown && (g.options.Lines || Clues{}.With(g.options.Plan).OfLists)
	for end := g.given; ; {
		p := t.Space(end)
		switch {
		case p == len(g.data) && len(g.edits) > 0 && end == g.given:
			return end, nil // A comment waits for a record, so that it is counted with one.
		case p == len(g.data):
			return p, nil // A feed may send nothing but line breaks for days.
		case listMustWait:
			return end, nil
		case !alone && scan.Prefixes(scan.LastOnLine(g.data[:p], g.before), g.data[p]):
			// The parser would not see this prefix if it lay in an earlier piece.
			err := g.positionOf(p).Fault(g.options.Name, scan.ErrPrefix)
			err.Excerpt = (&Chunk{Data: g.data, Edits: g.edits}).Excerpt(p)
			return end, err
		}
		next := t.nextCut(p, alone)
		if next == notWhole {
			return end, nil
		}
		end = next
	}
}

// take hands over the data up to end.
func (g *Growing) take(end int) Piece {
	piece := Piece{Start: g.positionOf(g.given), Framing: g.framing, Header: g.header, Plan: g.options.Plan}
	text := g.edits.Original(g.data, g.given, end)
	blank := len(bytes.TrimLeft(text, whiteSpace)) == 0
	// A large piece takes the buffer with it, which spares a copy and does not keep its memory for ever.
	isLarge := end > suspectSize && g.framing != framing.Unknown
	if !blank {
		piece.Text = text
		if !isLarge {
			piece.Text = bytes.Clone(text)
		}
		g.header = piece.nextHeader()
	}
	if g.framing == framing.Unknown && (g.given > 0 || !blank) {
		// The first object is out, and the rest of its line has yet to show the framing.
		piece.Framing = framing.Values
		g.given = end
		return piece
	}
	g.position = g.positionOf(end)
	g.edits = g.edits.AppendFrom(g.edits[:0], end)
	g.before = scan.LastOnLine(g.data[:end], g.before)
	rest := g.data[end:]
	if isLarge {
		g.data = nil
	}
	g.data = append(g.data[:0], rest...)
	g.given = 0
	return piece
}

// nextCut returns the first place after the top-level value at p where a piece
// may end, whatever text is still to come. alone says that lines stand alone.
func (t *text) nextCut(p int, alone bool) int {
	if alone {
		return t.lineCut(p)
	}
	for first := p; ; {
		end := t.valueEnd(p)
		if end == notWhole {
			return t.faultCut(p)
		}
		if p == first && t.needsNoLineEnd(p, end) {
			return end
		}
		// Any other value may be the prefix of an object, as the time is in
		// `1700000000 {"t":1}`. So it stays with all the rest of its line.
		p = t.Space(end)
		if scan.LastOnLine(t.data[:p], 0) == 0 {
			return p
		}
		if p == len(t.data) {
			return notWhole
		}
	}
}

// needsNoLineEnd reports whether the value from p to end is an object, null, or a
// list that is empty or starts with an object. Producers often send those with no
// line break, and no log puts one before its records.
func (t *text) needsNoLineEnd(p, end int) bool {
	if t.At(p) != '[' {
		return t.At(p) == '{' || string(t.data[p:end]) == "null"
	}
	firstItem := t.Space(p + 1)
	return t.At(firstItem) == '{' || firstItem == end-1
}

// lineCut is nextCut where lines stand alone.
func (t *text) lineCut(p int) int {
	if end := t.lineEnd(p); end != notWhole {
		return end + 1
	}
	// Some producers send the line break only with the next record.
	if t.At(p) == '{' && t.isOneValue(p, len(t.data)) {
		return len(t.data)
	}
	return notWhole
}

// faultCut is nextCut for a value that is not whole, as a fault can make one look
// endless. No token spans a line break, so one that is refused before a line
// break is not merely cut short.
func (t *text) faultCut(p int) int {
	if t.Value(p, 0) != scan.Refused {
		return notWhole
	}
	if end := t.lineEnd(t.Stop); end != notWhole {
		return end + 1
	}
	return notWhole
}
