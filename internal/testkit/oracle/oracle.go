// Package oracle is a second normalizer, for tests to hold the engine against.
// It works on whole trees, shares no logic with the engine but the syntax of
// paths and globs, and gives up all speed for being easy to check by eye.
//
// It knows every option but schemas, added columns, custom code and the limits
// of destinations. For those that only rewrite a record, or take it from outside
// the records, tests give it the plain record instead.
package oracle

import (
	"errors"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/spec"
)

// Result is what a run gives.
type Result struct {
	Records, Filtered, NullRecords int64
	Tables                         []Table
}

// Table is one table of a [Result].
type Table struct {
	Name    string
	Columns []Column
	// Rows has a cell for each column: the [Value.String] of its value, or ""
	// where a table that is not filled lacks one.
	Rows [][]string
}

// Column is one column of a [Table].
type Column struct{ Name, Type string }

// File is one input of JSON text.
type File struct{ Name, Text string }

// Normalize turns files into tables whose names start with root. lines says that
// the files are NDJSON. The spec must be valid.
func Normalize(s spec.Spec, root string, files []File, lines bool) (*Result, error) {
	n := &normalizer{Spec: s, root: root, err: new(error)}
	for _, r := range s.Paths {
		if r.As == spec.Base64 {
			n.encoded = append(n.encoded, n.pathOf(r.Path))
			continue
		}
		n.rules = append(n.rules, n.newRule(r))
		n.ids = n.ids || r.As == spec.Child || r.As == spec.Tree
	}
	n.ids = n.ids || s.Arrays == spec.ArraysTables
	n.findJoinedMembers()
	if n.ambiguous() {
		return nil, ErrUnspecified
	}
	records, err := n.records(files, lines)
	if err != nil {
		return nil, err
	}
	result := &Result{Records: int64(len(records))}
	for _, r := range records {
		switch {
		case r.value.Kind == Null:
			result.NullRecords++
		case !n.wanted(r) || n.childless(nil, func(n *normalizer, c cursor) { n.fill(c, r) }):
			result.Filtered++
		default:
			n.add(r)
		}
	}
	result.Tables = n.layOut()
	return result, *n.err
}

type normalizer struct {
	spec.Spec
	root  string
	rules []rule
	// encoded has the paths of the texts in base64.
	encoded []jq.Path
	// ids says that tables have generated ids.
	ids    bool
	tables []*table
	// places counts the places seen so far.
	places int
	err    *error
}

// ErrUnspecified stands for a result that the manual leaves open.
var ErrUnspecified = errors.New("unspecified")

func (n *normalizer) fail(err error) { *n.err = errors.Join(*n.err, err) }

// textOf returns a scalar as rules see it. An object or list would have the
// spelling that it came with, which a tree does not keep.
func (n *normalizer) textOf(v *Value) string {
	if !v.scalar() {
		n.fail(ErrUnspecified)
	}
	if v.Kind == Null {
		return "null"
	}
	return v.Text
}

func mustParse(text string) jq.Path {
	path, err := jq.Parse(text)
	if err != nil {
		panic(err)
	}
	return path
}

// pathOf parses the path of a rule or a condition, which may lead to a carried value.
func (n *normalizer) pathOf(text string) jq.Path {
	for i, carried := range n.Carry {
		if rest, ok := strings.CutPrefix(text, "$."+carried); ok {
			return append(carriedPath(i), mustParse("carried" + rest)[1:]...)
		}
	}
	return mustParse(text)
}

func carriedPath(index int) jq.Path { return jq.Path{{Kind: jq.Carried, Index: index}} }

func extend(path jq.Path, step jq.Step) jq.Path { return append(slices.Clip(path), step) }

// starts reports whether a pattern and a path agree as far as both go.
func starts(pattern, path jq.Path) bool {
	for i := range min(len(pattern), len(path)) {
		if !pattern[i].Covers(path[i]) {
			return false
		}
	}
	return true
}

func matches(pattern, path jq.Path) bool { return len(pattern) == len(path) && starts(pattern, path) }

// step returns the step from an object or list to its i-th item.
func (v *Value) step(i int) jq.Step {
	if v.Kind == Object {
		return jq.Step{Key: v.Keys[i]}
	}
	return jq.Step{Kind: jq.Index, Index: i}
}

// find returns the values that a pattern matches, if intoText also in text that holds JSON.
func (v *Value) find(pattern jq.Path, intoText bool) (found []*Value) {
	if len(pattern) == 0 {
		return []*Value{v}
	}
	if inner := ParseOne(v.Text); intoText && v.Kind == String && inner != nil {
		return inner.find(pattern, true)
	}
	for i, item := range v.Items {
		if pattern[0].Covers(v.step(i)) {
			found = append(found, item.find(pattern[1:], intoText)...)
		}
	}
	return found
}
