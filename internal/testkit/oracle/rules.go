package oracle

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/spec"
)

type rule struct {
	spec.Rule
	path jq.Path
	// members is set for PATH.*, whose path is that of the object.
	members bool
	// list and inItem are the two parts of the path of a join that takes one member of all items.
	list, inItem jq.Path
}

func (r rule) makesRows() bool {
	return r.As == spec.Explode || r.As == spec.Child || r.As == spec.Zip || r.As == spec.Tree
}

func (r rule) zipsAny() bool { return r.As == spec.Zip && r.path[len(r.path)-1].Kind == jq.AnyKey }

func (n *normalizer) newRule(given spec.Rule) rule {
	r := rule{Rule: given, path: n.pathOf(given.Path)}
	if last := len(r.path) - 1; r.makesRows() && r.As != spec.Zip && r.path[last].Kind == jq.AnyKey {
		r.path, r.members = r.path[:last], true
	}
	return r
}

// ruleAt returns the rule named for a path. A list around an exploded or child
// list takes the same rule, unless it has its own.
func (n *normalizer) ruleAt(path jq.Path) rule {
	for _, r := range n.rules {
		if matches(r.path, path) && !r.zipsAny() {
			return r
		}
	}
	for _, r := range n.rules {
		if matches(r.path, path) {
			return r
		}
	}
	for _, r := range n.rules {
		if r.makesRows() && len(r.path) > len(path) && starts(r.path, path) && r.path[len(path)].Kind == jq.Item {
			around := map[spec.Action]spec.Action{spec.Zip: spec.Explode, spec.Tree: spec.Child}
			return rule{Rule: spec.Rule{As: cmp.Or(around[r.As], r.As)}}
		}
	}
	for _, r := range n.rules {
		if r.inItem != nil && matches(r.list, path) {
			return r
		}
	}
	return rule{}
}

// findJoinedMembers marks the joins whose paths lead into a closed list.
func (n *normalizer) findJoinedMembers() {
	for i, r := range n.rules {
		for depth, step := range r.path {
			if r.As != spec.Join || step.Kind != jq.Item || n.Arrays != spec.ArraysKeep {
				continue
			}
			if around := n.ruleAt(r.path[:depth]); around.As != "" && around.inItem == nil {
				continue
			}
			n.rules[i].list, n.rules[i].inItem = r.path[:depth], r.path[depth+1:]
			break
		}
	}
}

// mustOpen reports whether a rule needs the object at path opened, whatever its level.
func (n *normalizer) mustOpen(path jq.Path) bool {
	below := func(pattern jq.Path) bool {
		return len(pattern) > len(path) && starts(pattern, path) && !pattern[len(path)].InList()
	}
	return slices.ContainsFunc(n.rules, func(r rule) bool { return r.As != spec.Keep && r.As != spec.Drop && below(r.path) }) ||
		slices.ContainsFunc(n.ParseJSONString.Paths, func(text string) bool { return below(n.pathOf(text)) }) || slices.ContainsFunc(n.encoded, below)
}

// selects reports whether a selected path that agrees with path passes a test.
func (n *normalizer) selects(path jq.Path, test func(rest jq.Path) bool) bool {
	carried := path[0].Kind == jq.Carried
	return carried || len(n.Select) == 0 || slices.ContainsFunc(n.Select, func(text string) bool {
		pattern := mustParse(text)
		return starts(pattern, path) && (len(path) >= len(pattern) || test(pattern[len(path):]))
	})
}

// dropped reports whether any value at path is left out.
func (n *normalizer) dropped(path jq.Path) bool {
	return n.ruleAt(path).As == spec.Drop || !n.selects(path, func(jq.Path) bool { return true })
}

// wants reports whether v, at path, is selected or could hold something that is.
func (n *normalizer) wants(path jq.Path, v *Value) bool {
	return !n.dropped(path) && n.selects(path, func(rest jq.Path) bool { return !v.scalar() && rest[0].InList() == (v.Kind == List) })
}

// onTheWay reports whether path is wanted only for selected paths below it.
func (n *normalizer) onTheWay(path jq.Path) bool { return !n.wants(path, new(Value)) }

// needsItems reports whether keep_empty: false holds for a list that multiplies
// the record or item at path.
func (n *normalizer) needsItems(path jq.Path) bool {
	return slices.ContainsFunc(n.rules, func(r rule) bool {
		if !r.DropEmpty || len(r.path) < len(path) || !starts(r.path, path) {
			return false
		}
		for i := len(path); i < len(r.path); i++ {
			around := n.ruleAt(r.path[:i])
			skipsItems := around.As == spec.Explode && !around.members && r.path[i].Kind == jq.Key
			if i > len(path) && (around.As == spec.Child || skipsItems) {
				return false // The rule is for another table, or matches nothing.
			}
			if r.path[i].Kind != jq.Key && r.path[i].Kind != jq.Carried && (around.As != spec.Explode && around.As != spec.Zip || around.members) {
				return false
			}
		}
		return true
	})
}

// namesBelow reports whether the spec names a path below prefix, whose next step passes a test.
func (n *normalizer) namesBelow(prefix jq.Path, test func(jq.Step) bool) bool {
	named := slices.Concat(n.Select, n.ParseJSONString.Paths)
	for _, r := range n.Paths {
		named = append(named, r.Path)
	}
	return slices.ContainsFunc(named, func(text string) bool {
		path := n.pathOf(text)
		return len(path) > len(prefix) && (starts(path, prefix) || starts(prefix, path)) && test(path[len(prefix)])
	})
}

// ambiguous reports whether the spec names a path that another of its rules has
// made vague: below a pivoted or joined list, or by one key of a PATH.*.
func (n *normalizer) ambiguous() bool {
	return slices.ContainsFunc(n.rules, func(r rule) bool {
		isOtherRule := func(other rule) bool {
			return other.inItem == nil && len(other.path) > len(r.list) && starts(other.path, r.list)
		}
		if r.inItem != nil && (n.Select != nil || slices.ContainsFunc(n.rules, isOtherRule)) {
			return true
		}
		// The oracle knows no trees beside select, and no zips beside keep_empty: false.
		if r.As == spec.Tree && n.Select != nil || r.As == spec.Zip && slices.ContainsFunc(n.rules, func(o rule) bool { return o.DropEmpty }) {
			return true
		}
		return n.namesBelow(r.path, func(next jq.Step) bool {
			return r.As == spec.Pivot || r.As == spec.Join || r.As == spec.Chop || r.As == spec.Zip && !next.InList() || r.members && next.Kind != jq.AnyKey
		})
	})
}

// pruned returns a value that stays closed without the parts that are left out.
func (n *normalizer) pruned(path jq.Path, v *Value) *Value {
	kept := &Value{Kind: v.Kind, Text: v.Text, made: v.made}
	for i, item := range v.Items {
		if inner := extend(path, v.step(i)); n.wants(inner, item) {
			kept.Items = append(kept.Items, n.pruned(inner, item))
			if v.Kind == Object {
				kept.Keys = append(kept.Keys, v.Keys[i])
			}
		}
	}
	return kept
}

// A level has two turns, one for objects and then one for lists. nextTurn
// returns the first turn after last in which v may be opened.
func nextTurn(last int, v *Value) int {
	turn := last + 1
	if objectsTurn := turn%2 == 1; objectsTurn != (v.Kind == Object) {
		turn++
	}
	return turn
}

func (n *normalizer) withinLevels(turn int) bool {
	return n.FlattenMaxLevel == spec.NoLimit || turn <= 2*n.FlattenMaxLevel
}

// parsed returns the object or list in a text that is to be opened, or else v.
func (n *normalizer) parsed(path jq.Path, lastTurn int, v *Value) *Value {
	if v.Kind != String {
		return v
	}
	parse := n.ParseJSONString
	named := slices.ContainsFunc(parse.Paths, func(text string) bool { return matches(n.pathOf(text), path) })
	inner := ParseOne(v.Text)
	encoded := slices.ContainsFunc(n.encoded, func(pattern jq.Path) bool { return matches(pattern, path) })
	if encoded && (named || parse.All) {
		n.fail(ErrUnspecified)
	}
	if encoded {
		inner = fromBase64(v.Text)
	}
	for (named || encoded) && inner != nil && inner.Kind == String {
		inner = ParseOne(inner.Text)
	}
	if inner == nil || inner.scalar() {
		return v
	}
	turn := nextTurn(lastTurn, inner)
	if named || encoded || n.withinLevels(turn) && (parse.All || slices.Contains(parse.Levels, (turn+1)/2)) {
		return inner
	}
	return v
}

// fromBase64 returns the JSON that a text holds in base64, or nil.
func fromBase64(text string) *Value {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding} {
		if decoded, err := encoding.DecodeString(text); err == nil {
			return ParseOne(string(decoded))
		}
	}
	return nil
}
