package shred

import (
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/table"
)

// closed makes one cell of the object or list at pos.
func (p *parser) closed(n *node, pos int) int {
	p.in.Loose = false
	end := p.in.skip(pos)
	if end == scan.Refused {
		return end
	}
	cell := p.out.cells.begin()
	respelled := false
	switch {
	case n.partsFilter().filters:
		cell, _ = p.appendFiltered(cell, n.partsFilter(), pos)
	case p.out.keepsSpelling(n):
		cell, respelled = p.appendAsSpelled(cell, pos, end)
	default:
		cell = p.appendScanned(cell, pos, end)
	}
	opener := p.in.At(pos)
	v := ofClass(literal.List)
	if opener == '{' {
		v = ofClass(literal.Object)
	}
	switch {
	case len(p.out.cells.textOf(cell)) == len("[]"):
		return endIf(p.out.empty(n, opener, pos), end)
	case respelled && n.site.Declared == nil:
		return endIf(p.out.closeRespelled(n, cell, table.TagJSON, v, pos), end)
	default:
		return endIf(p.out.close(n, cell, table.TagJSON, v, pos), end)
	}
}

// appendCompact appends valid text without its white space.
func (p *parser) appendCompact(dst []byte, start, end int) []byte {
	dst, loneSurrogates := p.in.AppendCompact(dst, start, end)
	p.out.counts.LoneSurrogates += loneSurrogates
	return dst
}

// appendScanned is appendCompact for text that the scanner has just passed over, and mostly found compact.
func (p *parser) appendScanned(dst []byte, start, end int) []byte {
	if p.in.Loose {
		return p.appendCompact(dst, start, end)
	}
	return append(dst, p.in.Slice(start, end)...)
}

// appendFiltered appends the valid value at pos without the parts that are
// dropped. A secret must not stay just because the list around it is kept.
func (p *parser) appendFiltered(dst []byte, f *filter, pos int) (out []byte, end int) {
	opener := p.in.At(pos)
	if !scan.OpensContainer(opener) || !f.filters {
		end = p.in.Value(pos, 0)
		return p.appendScanned(dst, pos, end), end
	}
	dst = append(dst, opener)
	firstEntry := len(dst)
	end = p.in.Each(pos, func(entry scan.Entry) (entryEnd int) {
		inner := f.below(&p.in.Scanner, entry)
		inner.place.Match(p.matched, true)
		if inner.dropped || leadsNowhere(inner.place, p.in.At(entry.Value)) {
			return p.drop(entry.Value)
		}
		if len(dst) > firstEntry {
			dst = append(dst, ',')
		}
		dst = p.appendScanned(dst, entry.Key, entry.Value)
		dst, entryEnd = p.appendFiltered(dst, inner, entry.Value)
		return entryEnd
	})
	return append(dst, scan.Closer(opener)), end
}

// leadsNowhere reports whether a value that starts with c stands on the way to
// selected paths, but cannot hold any of them.
func leadsNowhere(place plan.Place, c byte) bool {
	return place.OnTheWay() && (!scan.OpensContainer(c) || !place.Leads(c == '['))
}
