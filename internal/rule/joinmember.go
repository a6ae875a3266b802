package rule

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
)

// A join whose path leads into a list that nothing else opens takes one member
// of all the items. With the path a[].b, {"a":[{"b":1,"c":2},{"b":3}]} gives
// a_b = 1,3. A list may have several such joins, which together are its rule.

// MemberJoin is one of those joins, with the path from an item to its member.
type MemberJoin struct {
	Rule
	InItem jq.Path
}

// JoinMembers returns the effect of all the joins that lead into one list.
func JoinMembers(list jq.Path, joins []MemberJoin) (Effect, error) {
	effect := Effect{Path: list, List: OneText}
	var j memberJoiner
	for _, given := range joins {
		member := joinedMember{path: given.InItem, separator: given.separator()}
		earlier := slices.IndexFunc(j.members, func(m joinedMember) bool { return slices.Equal(m.path, member.path) })
		if earlier >= 0 && j.members[earlier].separator != member.separator {
			return Effect{}, fmt.Errorf("join %s: it is given twice, with different separators", given.Path)
		}
		if earlier >= 0 {
			continue // A second cell would give its column two values.
		}
		for _, step := range given.InItem {
			switch step.Kind {
			case jq.Key:
				member.keys = append(member.keys, scan.Terminate([]byte(step.Key)))
			case jq.AnyKey, jq.Index:
				return Effect{}, fmt.Errorf("join %s: after %s[] the path may have only keys and []", given.Path, list)
			}
		}
		j.members = append(j.members, member)
		j.used.add(given.InItem)
		effect.Expects = append(effect.Expects, Expected{string(Join), given.Path})
	}
	effect.OnList = j.work
	return effect, nil
}

type memberJoiner struct {
	members []joinedMember
	used    usedParts
}

type joinedMember struct {
	path jq.Path
	// keys are those of the path, terminated. They lead to the member's column.
	keys      [][]byte
	separator string
}

// work first checks the list, and counts what no join takes. Then it makes a cell at a time.
func (j *memberJoiner) work(list Value) int {
	end := list.EachPosition(func(item scan.Entry) int {
		if list.Template {
			return list.Skip(item)
		}
		return j.used.countOthers(&list, item.Value, list.Depth)
	})
	if end == scan.Refused {
		return end
	}
	for i := range j.members {
		if !j.members[i].put(&list, i) {
			return scan.Refused
		}
	}
	return end
}

// put makes the member's cell from a valid list. expected is its index in [Effect.Expects].
func (m *joinedMember) put(list *Value, expected int) bool {
	node := list.Node
	for _, key := range m.keys {
		node = node.Member(key)
		if node == nil {
			return false
		}
		if node.Dropped() {
			return node.Parse(list.Start) != scan.Refused // This counts it.
		}
	}
	cell := node.BeginText()
	first := true
	appendPart := func(start, end int) {
		if !first {
			cell = append(cell, m.separator...)
		}
		first = false
		if start != absent {
			list.Node.Found(expected)
			cell = node.AppendValue(cell, start, end)
		}
	}
	list.Each(func(item scan.Entry) int { return eachAt(list.In, item.Value, m.path, appendPart) })
	return node.EndText(cell, list.Start)
}

// eachAt calls visit with the span of each value at path in the valid value at pos,
// and returns the end of that. A value that is missing keeps its place as [absent],
// so that the texts of two members have their parts in step.
func eachAt(in *scan.Scanner, pos int, path jq.Path, visit func(start, end int)) (end int) {
	switch {
	case len(path) == 0:
		end = in.Value(pos, 0)
		visit(pos, end)
		return end
	case path[0].Kind == jq.Item && in.At(pos) == '[':
		return in.Each(pos, func(item scan.Entry) int { return eachAt(in, item.Value, path[1:], visit) })
	case path[0].Kind == jq.Item:
		return eachAt(in, pos, path[1:], visit) // It counts as a list of one.
	case in.At(pos) != '{':
		visit(absent, absent)
		return in.Value(pos, 0)
	}
	isFound := false
	end = in.Each(pos, func(member scan.Entry) int {
		if isFound || string(in.KeyOf(member)) != path[0].Key {
			return in.Value(member.Value, 0)
		}
		isFound = true
		return eachAt(in, member.Value, path[1:], visit)
	})
	if !isFound {
		visit(absent, absent)
	}
	return end
}

// usedParts is the tree of the keys that the joins of a list take from an item.
type usedParts struct {
	// whole is set where a join takes all of the value.
	whole bool
	// inItems is set where a join goes on into the items of a list.
	inItems bool
	keys    []string
	below   []*usedParts
}

func (u *usedParts) add(path jq.Path) {
	for _, step := range path {
		if step.Kind == jq.Item {
			u.inItems = true
			continue
		}
		i := slices.Index(u.keys, step.Key)
		if i < 0 {
			i = len(u.keys)
			u.keys = append(u.keys, step.Key)
			u.below = append(u.below, &usedParts{})
		}
		u = u.below[i]
	}
	u.whole = true
}

// countOthers counts the parts of the value at pos that no join takes, and returns its end.
// depth objects and lists are open around it.
func (u *usedParts) countOthers(list *Value, pos, depth int) int {
	in := list.In
	switch c := in.At(pos); {
	case u.whole || c == 'n' || depth >= scan.MaxDepth:
	case c == '[' && u.inItems:
		return in.Each(pos, func(item scan.Entry) int { return u.countOthers(list, item.Value, depth+1) })
	case c == '{':
		return u.countOtherMembers(list, pos, depth+1)
	default:
		list.Node.CountUnjoined()
	}
	return in.Value(pos, depth)
}

func (u *usedParts) countOtherMembers(list *Value, pos, depth int) int {
	// Of a key that the object repeats, only the first is taken.
	var room [8]int
	taken := room[:0]
	return list.In.Each(pos, func(member scan.Entry) int {
		key := list.In.KeyOf(member)
		i := slices.IndexFunc(u.keys, func(used string) bool { return used == string(key) })
		if i < 0 || slices.Contains(taken, i) {
			list.Node.CountUnjoined()
			return list.In.Value(member.Value, depth)
		}
		taken = append(taken, i)
		return u.below[i].countOthers(list, member.Value, depth)
	})
}
