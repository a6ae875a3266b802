package cut

import (
	"bytes"
	"slices"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// Piece is a stretch of a text that holds whole values of its top level.
type Piece struct {
	Text []byte
	// Start is where it lies in the text, and Framing that of the whole text.
	Start   Position
	Framing framing.Kind
	// Header is the header row of its records, if an earlier piece has had that.
	Header []byte

	// Plan is that of the whole text, or nil.
	Plan *plan.Plan
}

// Cuts returns the places, in rising order, at which the piece can be cut into
// smaller ones. The last is its end. rejects is that of [Options].
func (p Piece) Cuts(rejects bool) []int {
	mended, edits := p.mended()
	t := newText(mended, false)
	alone := cutsAtLines(p.Plan, rejects, p.Framing)
	var cuts []int
	lastEnd, offset := 0, 0
	for start := t.Space(0); start < len(mended); {
		end := t.nextCut(start, alone)
		if end == notWhole {
			break
		}
		start = t.Space(end)
		if start < len(mended) {
			offset += len(edits.Original(mended, lastEnd, end))
			lastEnd = end
			cuts = append(cuts, offset)
		}
	}
	return append(cuts, len(p.Text))
}

// Split returns the piece before one of its cuts, and the piece after it.
func (p Piece) Split(cut int) (head, tail Piece) {
	head, tail = p, p
	head.Text = p.Text[:cut]
	tail.Text = p.Text[cut:]
	tail.Start = p.Start.After(head.Text)
	tail.Header = head.nextHeader()
	return head, tail
}

// Line returns the line of the piece's first value, counted from 1.
func (p Piece) Line() int64 {
	blank := len(p.Text) - len(bytes.TrimLeft(p.Text, whiteSpace))
	return p.Start.After(p.Text[:blank]).Line + 1
}

// mended returns the text as JSON, terminated, and the edits that made it so.
func (p Piece) mended() (text []byte, edits mend.Edits) {
	text = slices.Clip(p.Text)
	if mender := newMender(p.Plan); mender != nil {
		mender.Add(text)
		text, edits = mender.Mend(nil, nil, true)
	}
	return scan.Terminate(text), edits
}

// nextHeader returns the [Piece.Header] of the piece that follows p.
func (p Piece) nextHeader() []byte {
	needsOne := Clues{}.With(p.Plan).OfLists && p.Framing != framing.Items
	if !needsOne || p.Header != nil {
		return p.Header
	}
	mended, _ := p.mended()
	t := newText(mended, true)
	start := t.Space(0)
	end := t.Value(start, 0)
	if end == scan.Refused {
		return nil
	}
	return bytes.Clone(mended[start:end])
}

// newMender returns the mender of a plan, or nil. The plan may be nil too.
func newMender(p *plan.Plan) *mend.Mender {
	if p == nil {
		return nil
	}
	return mend.New(p.Mend)
}

// cutsAtLines reports whether a piece may end only where a line does. The rest
// of a log's line would otherwise be read as the prefix of a new one.
func cutsAtLines(p *plan.Plan, rejects bool, kind framing.Kind) bool {
	return kind == framing.Lines && (rejects || Clues{}.With(p).Prefixed)
}
