package shred

import (
	"bytes"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/table"
)

// This file rewrites the JSON inside a text or a cell, as a record's own is.

// rewriteText returns a text that may hold JSON mended and unwrapped, and whether
// it now has marks. One that holds none comes back as it is.
func (p *parser) rewriteText(text []byte) (rewritten []byte, marks bool) {
	if p.plan.Mend.Lenient && !scan.Valid(text) {
		json, counts := mend.Container(text)
		if json == nil {
			return text, false
		}
		p.out.counts.Mended.Add(counts)
		text = json
	}
	if p.plan.Unwrap == nil {
		return text, false
	}
	trimmed := p.in.terminatedCopy(bytes.Trim(text, whiteSpace))
	plain, end := p.unwrapper.Value(&scan.Scanner{Text: scan.Of(trimmed)}, 0)
	if end != len(trimmed) {
		return text, false
	}
	p.out.counts.Unwrapped.Add(p.unwrapper.Counts)
	return plain, true
}

// lenientCell parses the cell at pos if it holds a lenient object or list. Its
// source has rendered it as a string, since it is not JSON.
func (p *parser) lenientCell(n *node, pos int) (end int, parsed bool) {
	if !mayHoldJSON(p.in.At(pos + 1)) {
		return 0, false
	}
	text, end, _ := p.unquote(pos)
	json, counts := mend.Container(text)
	if json == nil {
		return 0, false
	}
	site := n.site
	class, opens := literal.List, site.List != rule.Closed
	if json[0] == '{' {
		class, opens = literal.Object, site.OpenObject
	}
	staysCell := !opens && !site.Lone && !n.partsFilter().filters && p.out.keepsSpelling(n)
	if staysCell && site.Declared != nil {
		return 0, false // It is declared as text.
	}
	p.out.counts.Mended.Add(counts)
	if staysCell {
		// If the column turns out to be text, then [None] was a remark and not a list.
		spelled, _ := p.textOf(pos, end)
		return endIf(p.out.closeRespelled(n, p.out.cells.beginWith(spelled), table.TagJSON, ofClass(class), pos), end), true
	}
	ok, parsed := p.open(n, json, pos, (*parser).ruledValue)
	return endIf(ok, end), parsed
}
