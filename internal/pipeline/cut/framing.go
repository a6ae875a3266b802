package cut

import (
	"errors"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// longestFirstLine is how far the end of the first line is looked for. A text
// that is all on one line may be of any length.
const longestFirstLine = 4 << 20

// longFirstLine takes its place where the framing only words the errors, which
// is not worth a large first chunk.
const longFirstLine = 256 << 10

// Clues is what is known of a text apart from its bytes.
type Clues struct {
	// Lines says that the input's name or format calls it NDJSON.
	Lines bool
	// Rejects says that bad lines of NDJSON are set aside.
	Rejects bool
	// Ended says that no more text will follow.
	Ended bool
	// InParts says that the first value need not fit into memory, because only
	// parts of it are read at a time.
	InParts bool
	// OnlyForErrors says that Lines and Values would give the same records, and
	// differ only in how a fault is worded.
	OnlyForErrors bool
	// Prefixed says that the text is a log, of which each line is a record.
	Prefixed bool
	// OfLists says that the records are lists.
	OfLists bool
}

// With returns the clues together with those that a plan gives. The plan may be nil.
func (c Clues) With(p *plan.Plan) Clues {
	if p != nil {
		c.Prefixed = p.Mend.LinePrefix != ""
		c.OfLists = p.HasHeaderRow() && !p.Wrapped
	}
	return c
}

// Decide returns the framing of the text that begins with start, or Unknown
// where that takes more of the text. start must be terminated as [scan.Text] asks.
//
//	First value     Called NDJSON                        Any other text
//	an object       Lines                                Lines if it is its whole line, or else Values
//	a list          Lines, but Items if it is all        Items
//	                of the text or has several lines
//	anything else   Lines                                Values
//
// A log is always Lines. Where records are lists, so is a text that starts with one.
func Decide(start []byte, clues Clues) framing.Kind {
	t := newText(start, clues.Ended)
	p := t.Space(0)
	switch first := t.At(p); {
	case p == len(start):
		return framing.Unknown
	case clues.Prefixed:
		return framing.Lines
	case clues.OfLists && first == '[':
		return decideRows(&t, p)
	case clues.Lines && first == '[':
		return decideList(&t, p, clues)
	case clues.Lines:
		return framing.Lines
	case first == '[':
		return framing.Items
	case first == '{':
		return decideObject(&t, p, clues)
	default:
		return framing.Values
	}
}

// decideObject decides for a text that is not called NDJSON and has an object at p.
func decideObject(t *text, p int, clues Clues) framing.Kind {
	end := t.lineEnd(p)
	if end == notWhole {
		return decideInsideLine(t, p, clues)
	}
	if t.endsAt(end) && !clues.Rejects {
		// One line reads the same either way, so small inputs are spared the check.
		return framing.Lines
	}
	if t.isOneValue(p, end) {
		return framing.Lines
	}
	return framing.Values
}

// decideInsideLine is decideObject before the end of the first line has come.
func decideInsideLine(t *text, p int, clues Clues) framing.Kind {
	hasWaited := len(t.data) >= longestFirstLine || clues.OnlyForErrors && len(t.data) >= longFirstLine
	if clues.InParts && hasWaited {
		return framing.Values
	}
	end := t.valueEnd(p)
	if end == notWhole {
		return framing.Unknown
	}
	sharesLine := t.Space(end) < len(t.data)
	if sharesLine || len(t.data)-end >= longestFirstLine {
		return framing.Values
	}
	return framing.Unknown
}

// decideRows decides for a text whose records are lists, and which has a list at
// p. That is either the header row or a list of all the rows.
func decideRows(t *text, p int) framing.Kind {
	item := t.Space(p + 1)
	end := t.lineEnd(p)
	switch {
	case item == len(t.data) && !t.ended:
		return framing.Unknown
	case scan.OpensContainer(t.At(item)) || t.At(item) == ']':
		return framing.Items
	case end == notWhole && len(t.data) < longestFirstLine:
		return framing.Unknown
	case end != notWhole && t.isOneValue(p, end):
		return framing.Lines
	default:
		return framing.Values
	}
}

// decideList decides for a text that is called NDJSON and has a list at p.
// Ordinary lists of records are often saved under that name.
func decideList(t *text, p int, clues Clues) framing.Kind {
	end := t.lineEnd(p)
	if end == notWhole || t.Space(end) == len(t.data) {
		// No second line has begun.
		if t.ended || len(t.data) >= longestFirstLine {
			return framing.Items
		}
		return framing.Unknown
	}
	// Where lines may be bad, a list that goes on is taken for a line that was cut short.
	if clues.Rejects || t.isOneValue(p, end) {
		return framing.Lines
	}
	if errors.Is(scan.Explain(t.data[p:end], false).Err, scan.ErrCutOff) {
		return framing.Items
	}
	return framing.Lines
}
