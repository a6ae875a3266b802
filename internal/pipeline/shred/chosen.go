package shred

import (
	"bytes"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// A type that was chosen for the user only says how to read a value: "12.30" as a
// number, or 1772442900 as a time. From there on its column is an inferred one, and
// so the layout decides what becomes of a value that does not read that way.

// closeChosen ends an open cell of a path with a chosen type.
func (w *valueWriter) closeChosen(n *node, cell []byte, tag table.Tag, v profile.Values, pos int) bool {
	chosen := n.site.Chosen
	text := w.cells.textOf(cell)
	isNumber := len(text) > 0 && untyped.IsNumber(text)
	holdsTimes := chosen.Type.Kind == table.TimestampTZ
	if isNumber && !holdsTimes {
		tag = table.TagNumber
		v = profile.OfNumber(text)
	}

	// A conversion would also accept a leading zero or an offset, and lose it.
	if isNumber || holdsTimes && isPlainDotnetTime(text) {
		converted, convertedTag, err := chosen.Convert(w.converted[:0], table.Cell{Tag: tag, Text: text})
		w.converted = converted
		if err == nil {
			cell = append(cell[:w.cells.end+row.Head], converted...)
			tag = convertedTag
			v = valuesAs(chosen.Type.Kind, converted)
		}
	}

	if n.guard != nil && !w.passesGuard(n, table.Cell{Tag: tag, Text: w.cells.textOf(cell)}, v.Classes, pos) {
		return false
	}
	if n.state.With(v) != n.state.Values && !w.observe(n, v, 0, pos) {
		return false
	}
	w.cells.seal(cell, n.slotBits, tag)
	return true
}

// valuesAs sums up a value that has been converted to a chosen kind.
func valuesAs(kind table.Kind, text []byte) profile.Values {
	if kind == table.TimestampTZ {
		return ofClass(literal.UTCTime)
	}
	return profile.OfNumber(text)
}

// isPlainDotnetTime reports whether text starts as /Date(0)/ does, and has no offset.
func isPlainDotnetTime(text []byte) bool {
	rest, starts := bytes.CutPrefix(text, []byte("/Date("))
	return starts && !bytes.ContainsAny(bytes.TrimPrefix(rest, []byte("-")), "+-")
}
