package inspect

import (
	"slices"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// This file adds the records of Parquet or Arrow a column at a time, which spares
// rendering them. It gives the tree that their text would.

// columns adds the records of a block to an empty tree. It reports false where they
// need to be rendered, as for a fault, and the tree is then of no use.
func (w *walker) columns(block columnar.Block, room *columnar.Room) bool {
	rows, columns := block.Columns()
	if len(columns) == 0 || w.unwrapper.Kind != nil || slices.ContainsFunc(columns, needsText) {
		return false
	}
	w.typed = true
	w.tree.root.seen = int64(rows)
	w.tree.root.objects = int64(rows)
	for _, column := range columns {
		n, isFolded := w.nodeOf(column)
		if isFolded {
			return false
		}
		if n == nil {
			continue
		}
		room.Empty()
		values, err := column.Load(room)
		w.depth = len(column.Path)
		if err != nil || !w.values(n, &values) {
			return false
		}
	}
	return true
}

// needsText reports whether a column may be part of a wrapper, or has a key that is not valid.
func needsText(column columnar.Column) bool {
	return slices.ContainsFunc(column.Path, func(key string) bool {
		return !utf8.ValidString(key) || slices.ContainsFunc(unwrap.Kinds, func(k *unwrap.Kind) bool { return k.HasKey(key) })
	})
}

// nodeOf returns the node of a column, in which all values count as null so far, or nil
// if no record has it. It also counts the objects that start with that column.
// Members that are folded into one node cannot be counted so.
func (w *walker) nodeOf(column columnar.Column) (n *node, isFolded bool) {
	n = w.tree.root
	for depth, key := range column.Path {
		// below counts the keys that follow this one. Each object starts with one column.
		below := len(column.Path) - 1 - depth
		if below > len(column.Objects) {
			n = n.byKey[key]
			if n == nil {
				return nil, false
			}
			continue
		}
		seen := n.objects
		if depth == 0 {
			seen = int64(len(column.MemberRows))
		}
		if seen == 0 {
			return nil, false
		}
		n = w.tree.member(n, []byte(key))
		if n == n.parent.any {
			return nil, true
		}
		n.seen = seen
		if below > 0 {
			n.objects = int64(column.Objects[below-1]())
		}
		n.nulls = n.seen - n.objects
	}
	return n, false
}

// values puts the values of a column in the place of as many nulls.
func (w *walker) values(n *node, v *columnar.Values) bool {
	n.nulls -= int64(len(v.Values))
	n.seen = n.nulls
	if v.Type.Kind == table.String {
		return w.texts(n, v)
	}
	// After the first few, most values tell nothing new, which is quick to see of several.
	const several = 32
	some := columnar.Values{Type: v.Type}
	some.Data = v.Data
	for some.Values = range slices.Chunk(v.Values, several) {
		if !n.takesAsKnown(&some) && !w.rendered(n, &some) {
			return false
		}
	}
	return true
}

func (w *walker) texts(n *node, v *columnar.Values) bool {
	n.seen += int64(len(v.Values))
	for i := range v.Values {
		if text := v.Text(i); !n.takesAsPlain(text) && !w.addText(n, text, literal.Text) {
			return false
		}
	}
	return true
}

// takesAsKnown adds values of which only the count is news, and reports whether they were such.
func (n *node) takesAsKnown(v *columnar.Values) bool {
	// The width of each number matters for as long as they may be epoch times.
	mayBeEpochs := n.numbers.classes != 0 && !n.numbers.timeless
	known := profile.Values{Classes: n.scalars, Digits: int32(n.numbers.digits), Scale: int32(n.numbers.decimals)}
	if n.mayBeKey || mayBeEpochs || !known.CoversWords(v) {
		return false
	}
	count := int64(len(v.Values))
	n.seen += count
	if n.scalars&literal.Times != 0 {
		n.texts += count
		n.figures += count
	}
	return true
}

// rendered adds values by their JSON.
func (w *walker) rendered(n *node, v *columnar.Values) bool {
	for i := range v.Values {
		w.json = scan.Terminate(v.AppendJSON(w.json[:0], i))
		w.text.Text = scan.Of(w.json)
		w.text.Marks = true
		if v.Type.Kind == table.JSON && !utf8.Valid(w.json) || w.value(n, 0) != len(w.json) {
			return false
		}
	}
	return true
}
