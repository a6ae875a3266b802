package shred

import (
	"strconv"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// parser follows the grammar of JSON through the tree of nodes. The path that
// nearly every byte takes is in parse.go.
type parser struct {
	in  cursor
	out valueWriter
	// serial counts the objects and lists that were ever opened. A member whose
	// stamp is the serial of the open object has been in it before.
	serial uint64
	// shortestText is 1 where an empty text stands for null, and keepsNulls is set where a null has a cell.
	shortestText int
	keepsNulls   bool
	// ruledStarts has the first bytes of the texts that may hold JSON or stand for null.
	ruledStarts [256]bool

	plan  *plan.Plan
	nodes nodeTree
	// records is told when a record has so many items that they go in parts.
	records *recordParser
	// matched says which of the plan's patterns have matched in this task.
	matched []bool
	// attempting is set while the text may turn out to be no JSON.
	attempting bool
	// unquoted is a buffer for the text of a string that has escapes.
	unquoted []byte
	// unwrapper is for JSON inside text.
	unwrapper unwrap.Unwrapper
	// decodedText is a buffer for what a rule finds in a text.
	decodedText []byte
	// zipCursors is a buffer for a zipper.
	zipCursors []zipCursor
}

func (p *parser) init(shared *profile.Profile, mayAddPath func() bool) {
	p.plan = shared.Plan
	p.keepsNulls = p.plan.Unfilled
	if p.plan.NullEmptyTexts {
		p.shortestText = 1
	}
	for c := range p.ruledStarts {
		p.ruledStarts[c] = mayHoldJSON(byte(c)) || p.plan.NullWords != nil && p.plan.NullWords.MayStartWith(byte(c))
	}
	p.unwrapper.Kind = shared.Plan.Unwrap
	p.matched = make([]bool, len(shared.Matched))
	p.out.plan = shared.Plan
	p.out.profile = shared
	p.out.nodes = &p.nodes
	p.out.rows.cells = &p.out.cells
	p.out.rows.checker.key = shared.Plan.Key
	p.nodes = nodeTree{
		profile: shared,
		splits:  map[string]*node{},
		unknown: node{predicted: scan.NoPrediction},
		mayGrow: mayAddPath,
		stop:    p.out.stop,
		matched: p.matched,
	}
}

// nextSerial returns the serial for an object or a list that is being opened.
func (p *parser) nextSerial() uint64 {
	p.serial++
	return p.serial
}

// setText makes text, which has a zero byte at end, what is being parsed.
func (p *parser) setText(text scan.Text, end int) {
	p.in.Text = text
	p.in.end = end
	p.out.cells.expect(end)
}

// inText calls parse with another text in the cursor, which has a zero byte at
// end. A fault in it is reported at pos of the present text.
func (p *parser) inText(text scan.Text, end, pos int, parse func() bool) bool {
	outer, outerEnd, outerMarks := p.in.Text, p.in.end, p.in.Marks
	p.setText(text, end)
	p.in.nesting++
	ok := parse()
	p.in.nesting--
	p.setText(outer, outerEnd)
	p.in.Marks = outerMarks
	if !ok {
		p.out.fault.at = pos
	}
	return ok
}

// inCopy is like inText for a text that is not terminated, or may be overwritten.
func (p *parser) inCopy(text []byte, pos int, parse func() bool) bool {
	text = p.in.terminatedCopy(text)
	return p.inText(scan.Of(text), len(text), pos, parse)
}

// valueFrom parses the value in json into n, as if it stood at pos.
func (p *parser) valueFrom(n *node, json []byte, pos int) bool {
	return p.inCopy(json, pos, func() bool { return p.value(n, 0) != scan.Refused })
}

// textOf returns the valid value from start to end as text: a string without its
// quotes, and anything else as it stands. Padding follows the result.
func (p *parser) textOf(start, end int) (text []byte, null bool) {
	if p.in.At(start) == mark.Byte {
		start = p.in.Mark(start)
	}
	if p.in.At(start) != '"' {
		return p.in.Slice(start, end), p.in.isNull(start)
	}
	text, loneSurrogates := p.in.Unquoted(start, end, &p.unquoted)
	p.out.counts.LoneSurrogates += loneSurrogates
	return text, false
}

// keyCell returns an open cell with the key of a member, or else the index of an item.
func (p *parser) keyCell(entry scan.Entry) []byte {
	if entry.KeyEnd == 0 {
		return strconv.AppendInt(p.out.cells.begin(), int64(entry.Index), 10)
	}
	key, _ := p.textOf(entry.Key, entry.KeyEnd)
	return p.out.cells.beginWith(key)
}

// putIndex makes the cell for the place of a row of t in its list or object.
func (p *parser) putIndex(t *tableRows, item scan.Entry) {
	tag := table.TagNumber
	if t.keyed {
		tag = table.TagText
	}
	p.out.cells.seal(p.keyCell(item), profile.SlotIndex<<row.SlotShift, tag)
}
