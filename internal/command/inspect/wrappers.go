package inspect

import (
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
)

// Type wrappers are found in one reading and taken off in a second, so that the
// tree then shows what the rules will see. Package unwrap alone knows their keys.

// kindsThatWrap returns a bit for each of [unwrap.Kinds] of which the object at p is a wrapper.
func kindsThatWrap(text scan.Text, p int) (bits uint8) {
	for i, kind := range unwrap.Kinds {
		if kind.Wraps(text, p) {
			bits |= 1 << i
		}
	}
	return bits
}

// wrapperKind returns the name of the kind whose wrappers the tree has most of, or "".
func (t *tree) wrapperKind() (name string) {
	// One object with a key of one letter may well be chance.
	const convincing = 2
	best := convincing - 1
	for i, kind := range unwrap.Kinds {
		evidence := 0
		inPairs := false
		t.root.walk(func(n *node) {
			if n.wraps&(1<<i) != 0 && n.parent.mostlyWraps(1<<i) {
				evidence += n.wrapperEvidence()
				inPairs = inPairs || valueWords.end(n.parent.step.Key)
			}
		})
		// Of two kinds that share their keys, the later has them in key/value lists.
		if evidence > best || evidence == best && name != "" && inPairs {
			name = kind.Name
			best = evidence
		}
	}
	return name
}

// mostlyWraps reports whether most members of n were first seen in a wrapper of a kind.
func (n *node) mostlyWraps(kind uint8) bool {
	count := 0
	for _, m := range n.members {
		if m.wraps&kind != 0 {
			count++
		}
	}
	return 2*count > len(n.members)
}

// wrapperEvidence weighs a member of a wrapper as a sign.
func (n *node) wrapperEvidence() int {
	if len(n.step.Key) > 1 || n.item != nil && n.item.objects > 0 {
		return 2
	}
	return 1
}

// unwrapped adds to n the text of the value in the wrapper from p to end.
func (w *walker) unwrapped(n *node, text []byte, p, end int) int {
	if w.plain == nil {
		w.plain = &walker{tree: w.tree, nesting: w.nesting}
	}
	w.plain.text = scan.Scanner{Text: scan.Of(text), Marks: true}
	w.plain.depth = w.depth
	n.unwrapped = true
	if w.plain.value(n, 0) == scan.Refused {
		return w.fail(p, w.plain.fault)
	}
	return end
}
