package rule

import (
	"errors"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/plumbing/tree"
)

// Pivot reads a list of keys and values as an object: with the key k and the
// value v, {"a":[{"k":"x","v":5}]} gives a_x = 5. Without a value, the rest
// of each item takes its place, which gives a_x_v = 5.
const Pivot Action = "pivot"

const pivotArgument = "PATH=KEY[:VALUE]"

var pivotKind = Kind{
	Name:     Pivot,
	Help:     "Make a column for each key in a list of key/value items",
	Argument: pivotArgument,
	FromFlag: func(text, options *tree.Node) {
		key, value, found := strings.Cut(text.Text(), ":")
		if key == "" || found && value == "" {
			text.Failf("expected %s, found %q", pivotArgument, text.Value)
		}
		options.Set("key", text.Derive(key))
		if found {
			options.Set("value", text.Derive(value))
		}
	},
	Options: []string{"key", "value", "sum"},
	Read: func(r *Rule, options *tree.Node) {
		r.Key = options.Required("key").Text()
		if value := optionalText(options, "value"); value != nil {
			r.Value = *value
		}
		r.Sum = options.Optional("sum").BoolOr(false)
	},
	Write: func(r Rule, options *tree.Node) {
		options.Set("key", tree.Text(r.Key))
		if r.Value != "" {
			options.Set("value", tree.Text(r.Value))
		}
		if r.Sum {
			options.Set("sum", tree.Boolean(true))
		}
	},
	Compile: func(r Rule, path jq.Path) (Effect, error) {
		if r.Key == "" || r.Key == r.Value {
			return Effect{}, errors.New("needs a key, and any value must be another member of the items")
		}
		p := &pivot{key: r.Key, value: r.Value, sum: r.Sum}
		effect := Effect{Path: path, List: Members, OnList: p.work, Expects: []Expected{pivotKey: {"pivot key", r.Key}}}
		if r.Value != "" {
			effect.ValueInItem = jq.Path{{Key: r.Value}}
			effect.Expects = append(effect.Expects, Expected{"pivot value", r.Value})
		}
		return effect, nil
	},
}

// The indexes of the names that a pivot expects.
const (
	pivotKey = iota
	pivotValue
)

// absent is the position of a member that an item lacks.
const absent = -1

// nullKey is the key of an item that names none.
var nullKey = scan.Terminate([]byte("null"))

type pivot struct {
	key, value string
	sum        bool
}

func (p *pivot) work(list Value) int {
	if list.Template {
		// The keys of a template are made up, and must not become columns.
		return list.EachPosition(list.Skip)
	}
	var sums totals
	end := list.Each(func(item scan.Entry) int {
		if p.value == "" && list.In.At(item.Value) == '{' {
			return p.takeOtherMembers(&list, item, &sums)
		}
		key, value, end := p.readItem(&list, item)
		if end == scan.Refused || list.In.At(item.Value) == 'n' {
			return end
		}
		if !p.sum {
			return endIf(putValue(list.Node.NextMember(key), item, value), end)
		}
		return endIf(sums.add(&list, list.Node.Member(key), item, value), end)
	})
	return endIf(end != scan.Refused && sums.put(list.Start), end)
}

// readItem returns an item's key, the start of its value and its own end. An
// item that is no object is a value without a key.
func (p *pivot) readItem(list *Value, item scan.Entry) (key []byte, value, end int) {
	in := list.In
	if in.At(item.Value) != '{' {
		return nullKey, item.Value, list.Skip(item)
	}
	keyStart, keyEnd := absent, absent
	value = absent
	end = in.Each(item.Value, func(member scan.Entry) int {
		name := in.KeyOf(member)
		isKey := keyStart == absent && string(name) == p.key
		isValue := value == absent && string(name) == p.value
		memberEnd := in.Value(member.Value, list.Depth+1)
		switch {
		case isKey:
			keyStart, keyEnd = member.Value, memberEnd
			list.Node.Found(pivotKey)
		case isValue:
			value = member.Value
			list.Node.Found(pivotValue)
		default:
			list.Node.CountUnpivoted()
		}
		return memberEnd
	})
	if end == scan.Refused || keyStart == absent {
		return nullKey, value, end
	}
	key, _ = list.Node.Text(keyStart, keyEnd)
	return key, value, end
}

// takeOtherMembers makes all of an object but its key the value of that key.
func (p *pivot) takeOtherMembers(list *Value, item scan.Entry, sums *totals) int {
	in := list.In
	end := list.Skip(item)
	if end == scan.Refused {
		return end
	}
	key := nullKey
	keyStart := findMember(in, item.Value, p.key)
	if keyStart != absent {
		list.Node.Found(pivotKey)
		key, _ = list.Node.Text(keyStart, in.Value(keyStart, 0))
	}
	if p.sum {
		return endIf(sums.addMembers(list, list.Node.Member(key), item, keyStart), end)
	}
	node := list.Node.NextMember(key)
	if node == nil {
		return scan.Refused
	}

	// The rest goes on as an object, so that the rules for the key's path act on it.
	rest := append(list.Node.Scratch(), '{')
	in.Each(item.Value, func(member scan.Entry) int {
		memberEnd := in.Value(member.Value, 0)
		if member.Value == keyStart {
			return memberEnd
		}
		if len(rest) > len("{") {
			rest = append(rest, ',')
		}
		rest = append(rest, in.Slice(member.Key, memberEnd)...)
		return memberEnd
	})
	return endIf(node.ParseJSON(append(rest, '}'), item.Value), end)
}

// findMember returns the start of the first member with a key in the valid value
// at pos, or [absent].
func findMember(in *scan.Scanner, pos int, key string) int {
	found := absent
	if in.At(pos) != '{' {
		return found
	}
	in.Each(pos, func(member scan.Entry) int {
		if string(in.KeyOf(member)) == key {
			found = member.Value
			return scan.Refused // There is no need to look further.
		}
		return in.Value(member.Value, 0)
	})
	return found
}

// putValue gives a member an item's value, which is null if the item has none.
func putValue(member Node, item scan.Entry, value int) bool {
	switch {
	case member == nil:
		return false
	case value == absent:
		return member.Dropped() || member.Null(item.Value)
	default:
		return member.Parse(value) != scan.Refused
	}
}
