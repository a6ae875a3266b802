package inspect

import (
	"bytes"
	"cmp"
	"errors"
	"math"

	"github.com/segmentio/asm/utf8"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
)

// A record that is too large for a chunk comes in parts. The walker keeps its
// open objects and lists from one chunk to the next.

// container is an open object or list of such a record.
type container struct {
	node   *node
	isList bool
	// length counts the items of a list so far.
	length int64
}

func (w *walker) begin(span cut.Span) {
	w.depth = span.Depth
	inTopList := span.Depth == 0 && span.Edge != cut.Closes && span.Framing == framing.Items
	w.tree.listed = w.tree.listed || inTopList
}

// span adds a span that the parser has checked, and reports whether that kept to the limits.
func (w *walker) span(span cut.Span) bool {
	w.begin(span)
	if span.Framing == framing.Lines {
		return w.lines(span)
	}
	switch span.Edge {
	case cut.Opens:
		n, p := w.entry(span.Start)
		w.enter(n, w.text.At(p) == '[')
	case cut.Closes:
		w.leave()
	default:
		for p := span.Start; p < span.End; {
			p = w.value(w.entry(p))
			if p == scan.Refused {
				return false
			}
			p = w.text.Space(p)
			if w.text.At(p) == ',' {
				p = w.text.Space(p + 1)
			}
		}
	}
	return true
}

// needsParser reports whether a span cannot be added unchecked.
func needsParser(span cut.Span) bool { return span.Outside || span.Framing == framing.Lines }

func (w *walker) uncheckedSpans(spans []cut.Span) bool {
	for _, span := range spans {
		if !w.uncheckedSpan(span) {
			return false
		}
	}
	return true
}

// uncheckedSpan adds a span of whole records, items or members that the parser has not seen.
// It reports false if they have a fault, and also if only the parser could tell.
func (w *walker) uncheckedSpan(span cut.Span) bool {
	if needsParser(span) || !utf8.Valid(w.text.Slice(span.Start, span.End)) {
		return false
	}
	w.begin(span)
	hasCommas := span.Framing == framing.Items || span.Framing == framing.Members
	for p := w.text.Space(span.Start); p < span.End; {
		n, start := w.entry(p)
		if start == scan.Refused {
			return false
		}
		end := w.value(n, start)
		if end == scan.Refused || end > span.End {
			return false
		}
		p = w.text.Space(end)
		switch {
		case p >= span.End:
		case hasCommas && w.text.At(p) == ',':
			p = w.text.Space(p + 1)
		case hasCommas:
			return false
		case w.text.At(end-1) != '}' && w.text.At(p-1) != '\n':
			return false // It may be the prefix of the next value on its line.
		}
	}
	return true
}

// lines adds the valid lines of a span. A run will reject the others.
func (w *walker) lines(span cut.Span) bool {
	start := span.Start
	for line := range bytes.Lines(w.text.Slice(span.Start, span.End)) {
		p := w.text.Space(start)
		start += len(line)
		end := w.text.Value(p, 0)
		isValid := end != scan.Refused && end <= start && w.text.Space(end) >= start && utf8.Valid(line)
		if !isValid && p < start {
			w.tree.rejected++
		}
		if isValid && w.value(w.entry(p)) == scan.Refused {
			return false
		}
	}
	return true
}

// entry returns the node of the record, item or member at p, and where its value starts.
func (w *walker) entry(p int) (*node, int) {
	if len(w.open) == 0 {
		return w.tree.recordNode(w.text.At(p)), p
	}
	inner := &w.open[len(w.open)-1]
	if inner.isList {
		inner.length++
		return w.tree.itemOf(inner.node), p
	}
	n, value := w.lookUp(inner.node, p)
	if value != scan.Refused {
		n.markPresent()
	}
	return n, value
}

func (w *walker) enter(n *node, isList bool) {
	n.seen++
	if isList {
		n.lists++
		n.largest = math.MaxInt
		n.names.vary = true
	} else {
		n.objects++
	}
	w.open = append(w.open, container{node: n, isList: isList})
}

func (w *walker) leave() {
	last := len(w.open) - 1
	if closed := w.open[last]; closed.isList {
		closed.node.addLength(closed.length)
	}
	w.open = w.open[:last]
}

// leaveAll closes what is still open where a sample ends.
func (w *walker) leaveAll() {
	for len(w.open) > 0 {
		w.leave()
	}
}

// openStandIn readies a walker for the entries of a list or an object that an earlier chunk
// has opened. The root of its tree stands in for that. An object so large mostly has very
// many keys, so it starts folded.
func (w *walker) openStandIn(isList bool) {
	w.enter(w.tree.root, isList)
	if !isList {
		w.tree.fold(w.tree.root)
	}
}

// canAbsorb reports false where another walker has folded an object whose keys still count.
func (w *walker) canAbsorb(other *walker) bool {
	return len(other.open) == 0 || other.open[0].isList || w.open[len(w.open)-1].node.any != nil
}

// absorb merges what another walker has made of the chunk that comes next.
func (w *walker) absorb(other *walker) {
	if len(other.open) == 0 {
		w.tree.absorb(other.tree)
		return
	}
	if other.open[0].isList {
		w.absorbItems(other)
		return
	}
	object := w.open[len(w.open)-1].node
	w.tree.merge(object.any, other.tree.root.any)
	if object == w.tree.root {
		w.tree.addRootKeys(other.tree)
	}
}

func (w *walker) absorbItems(other *walker) {
	list := &w.open[len(w.open)-1]
	list.length += other.open[0].length
	items := w.tree.itemOf(list.node)
	otherItems := other.tree.root.item
	w.tree.merge(items, otherItems)

	// The list goes on, so a label of these items may repeat one from an earlier chunk.
	for _, member := range otherItems.members {
		if n := items.byKey[member.step.Key]; n != nil {
			for _, label := range member.labelsInOrder() {
				w.tree.addLabel(n, []byte(label), list.node.lists)
			}
		}
	}
}

// pathFromRecord completes the path of a fault, which the parser counts from an
// entry of the innermost open container.
func (w *walker) pathFromRecord(fromEntry string) string {
	if len(w.open) == 0 {
		return fromEntry
	}
	inner := w.open[len(w.open)-1]
	entry := jq.Step{Kind: jq.AnyKey}
	if inner.isList {
		entry.Kind = jq.Item
	}
	path := append(inner.node.path(nil), entry).String()
	if fromEntry != "" && fromEntry[0] != '[' {
		path += "."
	}
	return scan.Printable([]byte(path), exampleBytes) + fromEntry
}

// renderedLine adds the line of a rendered block that starts at p. Of a bad line it may
// add a part, unless the reading is to go on after that.
func (w *walker) renderedLine(p int, line []byte, goesOn bool) error {
	const markLength = 2
	t := &w.text
	marked := t.At(p) == mark.Byte
	switch {
	case len(bytes.TrimSpace(line)) == 0:
		return nil
	case marked && t.At(p+1) == mark.Template:
		w.template(p + markLength)
		return nil
	case marked && t.At(p+1) == mark.Bad:
		end, _ := t.String(p + markLength)
		cause, _ := t.Unquoted(p+markLength, end, &w.unquoted)
		return errors.New(string(cause))
	}
	p = t.Space(p)
	isValid := utf8.Valid(line) && (!goesOn || t.Value(p, 0) != scan.Refused)
	if isValid && w.value(w.tree.recordNode(t.At(p)), p) != scan.Refused {
		return nil
	}
	return cmp.Or(w.fault, scan.Explain(line, true).Err, scan.ErrEncoding)
}

// template adds the members that the template at p declares, with no values.
func (w *walker) template(p int) {
	t := &w.text
	if t.At(p) != '{' {
		return
	}
	t.Each(p, func(member scan.Entry) int {
		w.tree.member(w.tree.root, t.KeyOf(member))
		return t.Value(member.Value, 0)
	})
}
