package shred

import (
	"bytes"
	"strconv"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// This file takes the cells of sources that have only text. Each is kept as it
// was spelled, and the profile notes what it looks like; see package untyped.

// isUntyped reports whether the value at n is a cell of such a source.
func (w *valueWriter) isUntyped(n *node) bool { return w.inFolder || w.untypedSource && n.site.Cell }

// closeRespelled ends an open cell that must be respelled later, unless its
// column turns out to be text.
func (w *valueWriter) closeRespelled(n *node, cell []byte, tag table.Tag, v profile.Values, pos int) bool {
	if !w.close(n, cell, tag, v, pos) {
		return false
	}
	return n.state.Flags&profile.Respelled != 0 || w.observe(n, v, profile.Respelled, pos)
}

// closeBool ends an open cell that holds a boolean such as TRUE.
func (w *valueWriter) closeBool(n *node, cell []byte, value bool, pos int) bool {
	declared := n.site.Declared
	switch {
	case declared == nil:
		return w.closeRespelled(n, cell, table.TagPlain, ofClass(literal.Bool), pos)
	case declared.Type.Kind == table.Bool:
		return w.close(n, strconv.AppendBool(w.cells.begin(), value), table.TagBool, ofClass(literal.Bool), pos)
	default:
		return w.close(n, cell, table.TagPlain, ofClass(literal.Text), pos)
	}
}

// readsSeparator reports whether the spec's decimal separator decides what the
// value at n is. Folders are named by programs, which always write a point.
func (w *valueWriter) readsSeparator(n *node) bool {
	return w.plan.DecimalSeparator != 0 && n.site.Declared == nil && n.site.Chosen == nil && w.isUntyped(n) && !w.inFolder
}

// keepsSpelling reports whether the object or list at n is kept with its white
// space, because its column is text or may turn out to be.
func (w *valueWriter) keepsSpelling(n *node) bool {
	// A rewritten record is not the source's spelling, and may hold marks.
	if !w.isUntyped(n) || w.plan.Step != nil || w.plan.Rewrites {
		return false
	}
	return n.site.Declared == nil || n.site.Declared.Type.Kind == table.String
}

// separatedNumber parses a cell that may be a number under the spec's decimal separator.
func (p *parser) separatedNumber(n *node, pos int) int {
	quoted := p.in.At(pos) == '"'
	if !quoted && !scan.StartsNumber(p.in.At(pos)) {
		return p.plainValue(n, pos)
	}
	end := p.in.skip(pos)
	if end == scan.Refused {
		return end
	}
	text, _ := p.textOf(pos, end)
	var buffer [64]byte
	number, isNumber := untyped.AppendNumber(buffer[:0], text, p.plan.DecimalSeparator)
	switch {
	case !isNumber && !quoted:
		// Where the comma marks decimals, 1.25 is no number.
		return endIf(p.out.put(n, table.TagPlain, text, ofClass(literal.Text), pos), end)
	case !isNumber || bytes.Equal(number, text):
		return p.plainValue(n, pos)
	default:
		cell := p.out.cells.beginWith(text)
		return endIf(p.out.closeRespelled(n, cell, table.TagText, profile.OfNumber(number), pos), end)
	}
}

// appendAsSpelled appends the object or list that was just passed over, with the
// white space that its cell had in and around it. It reports whether that differs
// from the compact form.
func (p *parser) appendAsSpelled(dst []byte, pos, end int) (out []byte, respelled bool) {
	cellStart, cellEnd := pos, p.in.Space(end)
	for cellStart > 0 && scan.IsSpace(p.in.At(cellStart-1)) {
		cellStart--
	}
	respelled = p.in.Loose || cellStart != pos || cellEnd != end
	return untyped.AppendOriginal(dst, p.in.Slice(cellStart, cellEnd)), respelled
}
