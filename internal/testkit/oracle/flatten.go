package oracle

import (
	"slices"
	"strconv"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/spec"
)

// cursor is where a value goes.
type cursor struct {
	row   *row
	place *place
	// path is what rules are matched against.
	path jq.Path
	// turn is the one in which the value's parent was opened; see nextTurn.
	turn int
	// prefix is the name that the value's members start with.
	prefix []part
	// outer is the length of the name without the value's own key.
	outer int
	// bare hoists the members of an exploded item whose prefix is empty.
	bare bool
	// items says that the value's members are what a pivot has left of its items.
	items bool
}

// put makes cells, rows and tables of one value.
func (n *normalizer) put(c cursor, v *Value) {
	r := n.ruleAt(c.path)
	v = n.parsed(c.path, c.turn, n.unlessNullWord(v))
	turn := nextTurn(c.turn, v)
	c.prefix = c.place.name
	switch {
	case n.dropped(c.path):
	case r.As == spec.Zip && v.Kind != Null:
		n.postponeZipped(c, r, v)
	case r.As == spec.Chop && v.Kind != Null:
		n.chop(c, v)
	case r.As == spec.Tree && !v.scalar():
		n.see(c.place).opened = true
		c.row.holder().subtrees = append(c.row.holder().subtrees, waiting{c, r, v})
	case r.As != "" && r.As != spec.Tree && r.As != spec.Keep && r.As != spec.Hoist && v.Kind != Null:
		n.list(c, r, v)
	default:
		n.putAsItIs(c, r, turn, v)
	}
}

// chop puts a value as the members 1, 2 and so on, each with a piece of its text.
func (n *normalizer) chop(c cursor, v *Value) {
	const pieceSize = 32_000
	pieces := []string{""}
	for _, character := range n.textOf(v) {
		if len(pieces[len(pieces)-1]+string(character)) > pieceSize {
			pieces = append(pieces, "")
		}
		pieces[len(pieces)-1] += string(character)
	}
	members := &Value{Kind: Object}
	for i, piece := range pieces {
		members.Keys = append(members.Keys, strconv.Itoa(i+1))
		members.Items = append(members.Items, &Value{Kind: String, Text: piece, made: true})
	}
	n.object(c, members)
}

// unlessNullWord returns null for a text of the input that stands for it, and else v.
func (n *normalizer) unlessNullWord(v *Value) *Value {
	if v.Kind == String && !v.made && slices.Contains(n.Null, v.Text) {
		return new(Value)
	}
	return v
}

// putAsItIs puts a value that no rule takes for a list.
func (n *normalizer) putAsItIs(c cursor, r rule, turn int, v *Value) {
	switch {
	case !n.wants(c.path, v):
	case r.As == spec.Keep:
		n.cell(c, v)
	case v.Kind == Object && (n.withinLevels(turn) || r.As == spec.Hoist || n.mustOpen(c.path)):
		if c.turn = max(turn, 0); r.As == spec.Hoist || c.bare {
			c.prefix = c.prefix[:c.outer]
		}
		n.object(c, v)
	case v.Kind == List && n.Arrays == spec.ArraysTables:
		n.list(c, rule{Rule: spec.Rule{As: spec.Child}}, v)
	case v.Kind == List && n.Arrays == spec.ArraysIndex && n.withinLevels(turn):
		n.list(c, rule{Rule: spec.Rule{As: spec.Index}}, v)
	default:
		n.cell(c, v)
	}
}

func (n *normalizer) cell(c cursor, v *Value) {
	if v = n.pruned(c.path, v); v.empty() && n.onTheWay(c.path) {
		return
	}
	if n.ReplaceEmptyStrings && v.Kind == String && v.Text == "" || n.ReplaceEmptyDicts && v.Kind == Object && v.empty() {
		v = &Value{}
	}
	c.row.cells[n.see(c.place)] = v
}

// open notes that v is opened here, and reports whether it has anything to give.
func (n *normalizer) open(c cursor, v *Value) bool {
	if v.empty() {
		n.cell(c, v)
		return false
	}
	n.see(c.place).opened = true
	return true
}

func (n *normalizer) object(c cursor, v *Value) {
	if n.open(c, v) {
		n.members(c, v)
	}
}

func (n *normalizer) members(c cursor, v *Value) {
	earlier := map[string]int{}
	for i, key := range v.Keys {
		path := extend(c.path, jq.Step{Key: key})
		name := append(slices.Clip(c.prefix), part{text: key})
		p := n.below(c.place, step{kind: member, key: key, n: earlier[key]}, name)
		inner := cursor{row: c.row, place: p, path: path, turn: c.turn, outer: len(c.prefix)}
		if c.items && v.Items[i].Kind == Object {
			inner.turn = -2 // like any other item, it costs no level
		}
		n.put(inner, v.Items[i])
		earlier[key]++
	}
}

// list applies a list rule to v, which counts as a list of one if it is none.
func (n *normalizer) list(c cursor, r rule, v *Value) {
	if v.Kind != List && (v.Kind != Object || !r.members) {
		v = &Value{Kind: List, Items: []*Value{v}}
	}
	if r.inItem != nil {
		n.joinMembers(c, v)
		return
	}
	if r.As == spec.Join {
		n.cell(c, n.join(n.pruned(c.path, v), r.Separator))
		return
	}
	if r.As == spec.Explode && v.empty() && !n.onTheWay(c.path) {
		// Its row has no value here, not even [].
		if n.see(c.place); n.ReplaceEmptyDicts && v.Kind == Object {
			n.cell(c, v)
		}
		return
	}
	if !n.open(c, v) {
		return
	}
	if r.As == spec.Pivot {
		c.turn = nextTurn(c.turn, &Value{Kind: Object})
		c.items = r.Value == ""
		n.members(c, n.pivot(v, r.Rule))
		return
	}
	for i, item := range v.Items {
		path, index := extend(c.path, v.step(i)), &Value{Kind: Number, Text: strconv.Itoa(i)}
		if n.dropped(path) {
			continue
		}
		if r.members {
			path, index = extend(c.path, jq.Step{Kind: jq.AnyKey}), &Value{Kind: String, Text: index.Text, made: true}
			if v.Kind == Object {
				index.Text = v.Keys[i]
			}
		}
		switch {
		case r.As == spec.Index:
			n.indexItem(c, r, i, path, item)
		case n.childless(path, func(n *normalizer, c cursor) { n.item(c, item) }):
		case r.As == spec.Explode:
			n.explodeItem(c, r, index, path, item)
		default:
			n.childItem(c, r, index, path, item)
		}
	}
}

func (n *normalizer) indexItem(c cursor, r rule, i int, path jq.Path, item *Value) {
	last := part{strconv.Itoa(i), true}
	if i < len(r.Names) {
		last = part{text: r.Names[i]}
	}
	c.place = n.below(c.place, step{kind: position, n: i}, append(slices.Clip(c.prefix), last))
	c.path, c.turn, c.bare = path, nextTurn(c.turn, &Value{Kind: List}), false
	n.put(c, item)
}

func (n *normalizer) explodeItem(c cursor, r rule, key *Value, path jq.Path, item *Value) {
	name, prefix := c.prefix, c.prefix
	if c.bare = r.Prefix != nil && *r.Prefix == ""; c.bare {
		prefix, c.outer = nil, 0 // an item that is no object still needs a name
	} else if r.Prefix != nil {
		name, c.outer = []part{{text: *r.Prefix}}, 0
		prefix = name
	}
	copied := c.row.copy()
	c.row, c.place, c.path = copied, n.below(c.place, step{kind: explodedItem}, name), path
	if r.members {
		copied.cells[n.see(n.below(c.place, step{kind: itemKey}, append(slices.Clip(prefix), part{text: "key"})))] = key
	}
	n.item(c, item)
	n.zip(c)
}

// item puts the item of an exploded or child list, where levels count afresh.
func (n *normalizer) item(c cursor, v *Value) {
	if c.turn = 0; v.Kind == Object {
		c.turn = -2 // opening the item itself costs no level, as with a record
	}
	n.put(c, v)
}

// childless reports whether keep_empty: false leaves out the record or item at
// path. It tries put on a table of its own, so that no trace is left.
func (n *normalizer) childless(path jq.Path, put func(*normalizer, cursor)) bool {
	if !n.needsItems(path) {
		return false
	}
	scratch := *n
	scratch.tables = nil
	c := scratch.newTable(new(table)).newRow(nil, nil)
	c.path = path
	put(&scratch, c)
	return len(c.row.exploded) == 0
}

func (n *normalizer) childItem(c cursor, r rule, index *Value, path jq.Path, item *Value) {
	if c.place.child == nil {
		c.place.child = n.newTable(n.markTree(&table{name: n.standardName(c.place.name), parent: c.place.table, keyed: r.members}, path))
	}
	n.grow(c.place.child.newRow(c.row, index), item, func(c cursor, item *Value) { n.fillChild(c, path, item) })
}

// fillChild puts an item into its row.
func (n *normalizer) fillChild(c cursor, path jq.Path, item *Value) {
	if c.path = path; n.parsed(path, 0, item).Kind == Object {
		item = n.parsed(path, 0, item)
	}
	if as := n.ruleAt(path).As; item.Kind == Object && (as == "" || as == spec.Hoist) {
		n.members(c, item)
	} else if item.Kind != Null {
		// The item now has two paths, with and without value.
		if n.namesBelow(path, func(next jq.Step) bool { return next.Key == "value" }) {
			n.fail(ErrUnspecified)
		}
		c.place = n.below(c.place, step{kind: member, key: "value"}, []part{{text: "value"}})
		n.put(c, item)
	}
}
