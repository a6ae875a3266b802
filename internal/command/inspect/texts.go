package inspect

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
)

// This file adds strings to the tree, and the JSON that they hold.

// mostNesting is how deep JSON inside text inside JSON is followed.
const mostNesting = 4

// string adds a string. letter is that of its mark, or 0 if it has none.
func (w *walker) string(n *node, p int, letter byte) int {
	end := w.text.Plain(p+1) + 1
	text := w.text.Slice(p+1, end-1)
	if w.text.At(end-1) != '"' {
		// It has an escape, or a fault.
		end, _ = w.text.String(p)
		if end == scan.Refused {
			return end
		}
		text, _ = w.text.Unquoted(p, end, &w.unquoted)
	}
	if letter == 0 && n.takesAsPlain(text) {
		return end
	}

	class := literal.Text
	if letter == mark.Bytes {
		class = literal.Bytes
	} else if letter == mark.Time || !w.typed {
		class = literal.ClassifyText(text)
	}
	if !w.addText(n, text, class) {
		return w.fail(p, errTooManyPaths)
	}
	return end
}

// addText adds the text of a string, and reports whether that kept to the limits.
func (w *walker) addText(n *node, text []byte, class literal.Class) bool {
	n.addText(text, class)
	if n.cell {
		n.cells.addText(text)
	}
	keepsTexts := n.needsExample() || n.mayBeKey || n.labels != nil && !n.manyLabels
	noWords := n.blanks + n.quoted + n.cells.missing + n.cells.commaed
	n.isWords = n.scalars&literal.Text != 0 && n.texts > noWords && !keepsTexts
	if n.labels != nil && !n.manyLabels {
		list := n.parent.parent
		w.tree.addLabel(n, text, list.lists)
	}

	if n.mayBeKey {
		w.tree.addHash(n, text)
	}
	return len(text) < len("{}") || w.nesting >= mostNesting || w.lookInside(n, text)
}

// lookInside adds the JSON that a string of n holds, as it stands or encoded. It
// reports whether that kept to the limits.
func (w *walker) lookInside(n *node, text []byte) bool {
	switch first := text[0]; {
	case scan.OpensContainer(first) || scan.IsSpace(first):
		return w.embedded(n, text)
	case first == '"':
		unquoted, err := jsontext.AppendUnquote(nil, text)
		return err != nil || len(unquoted) < len("{}") || w.lookInside(n, unquoted)
	case first == 'e' && bytes.HasPrefix(text, []byte("ey")), first == 'W' && bytes.HasPrefix(text, []byte("W3s")):
		// That is how {" and [{ start in base64.
		decoded, err := base64.StdEncoding.AppendDecode(nil, text)
		if err != nil || !utf8.Valid(decoded) {
			return true
		}
		before := n.embedded
		ok := w.embedded(n, decoded)
		n.encoded += n.embedded - before
		return ok
	default:
		return true
	}
}

// embedded adds the object or list that a string of n holds, if it holds one. It
// reports whether that kept to the limits.
func (w *walker) embedded(n *node, text []byte) bool {
	if w.inner == nil {
		w.inner = &walker{tree: w.tree, nesting: w.nesting + 1, unwrapper: unwrap.Unwrapper{Kind: w.unwrapper.Kind}}
	}
	w.innerText = scan.Terminate(append(w.innerText[:0], text...))
	inner := w.inner
	inner.text.Text = scan.Of(w.innerText)
	inner.depth = w.depth

	start := inner.text.Space(0)
	if !scan.OpensContainer(inner.text.At(start)) {
		return true
	}
	end := inner.text.Value(start, w.depth)
	if end == scan.Refused || inner.text.Space(end) < len(text) {
		mended, _ := mend.Container(text)
		if mended == nil || bytes.Equal(mended, bytes.TrimSpace(text)) {
			return true
		}
		n.lax++
		return w.embedded(n, mended)
	}
	n.embedded++
	return inner.value(w.tree.innerOf(n), start) != scan.Refused
}
