package shred

import (
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// valueTest is given a value as text: a string without its quotes, and anything
// else as compact JSON.
type valueTest func(text []byte, null bool) bool

// findInRecord reports whether test passes a value at path in the record at pos,
// which has not been parsed yet. The path goes on into text that holds JSON. It also
// returns the end of the record, or [scan.Refused] if the search did not get there.
func findInRecord(p *parser, pos int, path jq.Path, test valueTest) (passed bool, end int) {
	if p.in.At(pos) != '{' && path[0].Covers(jq.Step{Key: plan.ValueKey}) {
		path = path[1:] // A record that is no object is read as that member.
	}
	return findBelow(p, pos, path, test)
}

// findBelow is like findInRecord for any value.
func findBelow(p *parser, pos int, path jq.Path, test valueTest) (passed bool, end int) {
	counts := p.out.counts
	passed, end = search(p, pos, path, test)
	// The parser will count all that again when it comes by.
	p.out.counts = counts
	p.in.TooDeep = false
	return passed, end
}

// search looks at path below the value at pos.
func search(p *parser, pos int, path jq.Path, test valueTest) (passed bool, end int) {
	atValue := func(start, end int) bool {
		switch {
		case scan.OpensContainer(p.in.At(start)):
			passed = test(p.appendCompact(nil, start, end), false)
		case p.isNullWord(start):
			passed = test(jsonNull, true)
		default:
			passed = test(p.textOf(start, end))
		}
		return passed
	}
	inString := func(start, end int, rest jq.Path) bool {
		if p.in.nesting >= maxNesting {
			return false
		}
		text, _ := p.textOf(start, end)
		for _, decode := range p.plan.Decoders {
			if json := p.decoded(decode, text); json != nil {
				text = json
				break
			}
		}
		marks := false
		if p.plan.RewritesTexts() {
			text, marks = p.rewriteText(text)
		}
		passed = p.inCopy(text, pos, func() bool {
			p.in.Marks = marks
			passedInside, _ := search(p, p.in.Space(0), rest, test)
			return passedInside
		})
		return passed
	}
	end, _ = p.in.Find(pos, path, atValue, inString)
	return passed, end
}
