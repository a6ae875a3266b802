package oracle

import (
	"errors"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/spec"
)

// record is one record with what it takes from its document.
type record struct {
	value *Value
	// key is the record's key in its object, if the records path has a *.
	key *Value
	// carried has a value, or nil, for each carried path.
	carried []*Value
	// file is the name of its input.
	file string
}

func (n *normalizer) records(files []File, lines bool) (records []record, err error) {
	var documents []record
	for _, file := range files {
		values, err := Parse([]byte(file.Text))
		if err != nil {
			return nil, err
		}
		for _, v := range values {
			document := record{value: v, file: file.Name}
			documents = append(documents, document)
			// Lists hold the records in an input that starts with one; in NDJSON, only if it is all there is.
			if values[0].Kind == List && (!lines || len(values) == 1) {
				records = append(records, document.spread()...)
			} else {
				records = append(records, document)
			}
		}
	}
	if n.Records == "" {
		return records, nil
	}
	return n.unwrap(documents)
}

// unwrap returns the records at the records path.
func (n *normalizer) unwrap(documents []record) (records []record, err error) {
	path, matched := mustParse(n.Records), len(documents) == 0
	var descend func(r record, depth int)
	descend = func(r record, depth int) {
		if depth == len(path) {
			// [] and * name the records themselves; a key names their list.
			if matched = true; path[depth-1].Kind == jq.Key {
				records = append(records, r.spread()...)
			} else {
				records = append(records, r)
			}
			return
		}
		r.carried = slices.Clone(r.carried)
		for i, text := range n.Carry {
			carry := mustParse(text)
			if len(carry) > depth && slices.Equal(carry[:depth], path[:depth]) && carry[depth] != path[depth] {
				if found := r.value.find(carry[depth:], false); len(found) > 0 {
					r.carried[i] = found[0]
				}
			}
		}
		if path[depth].Kind != jq.Key && r.value.empty() && path[depth].InList() == (r.value.Kind == List) {
			matched = true
		}
		for i, item := range r.value.Items {
			if inner := r; path[depth].Covers(r.value.step(i)) {
				if inner.value = item; path[depth].Kind == jq.AnyKey {
					inner.key = &Value{Kind: String, Text: r.value.Keys[i], made: true}
				}
				descend(inner, depth+1)
			}
		}
	}
	for _, document := range documents {
		document.carried = make([]*Value, len(n.Carry))
		descend(document, 0)
	}
	if !matched {
		return nil, errors.New("the records path matches in no document")
	}
	return records, nil
}

// spread returns a record for each item of a list, and any other value as it is.
func (r record) spread() (records []record) {
	if r.value.Kind != List {
		return []record{r}
	}
	for _, item := range r.value.Items {
		records = append(records, r.with(item))
	}
	return records
}

// with returns a record of another value from the same place.
func (r record) with(value *Value) record {
	r.value = value
	return r
}

// asObject reads a scalar or a list as {"value": ...}.
func asObject(v *Value) *Value {
	if v.Kind == Object {
		return v
	}
	return &Value{Kind: Object, Keys: []string{"value"}, Items: []*Value{v}}
}

// lookUp returns the values at the path of a condition or a split.
func (n *normalizer) lookUp(r record, text string) []*Value {
	if n.encoded != nil {
		n.fail(ErrUnspecified) // paths may go on into base64 anywhere
	}
	path := n.pathOf(text)
	if path[0].Kind != jq.Carried {
		return asObject(r.value).find(path, true)
	}
	if v := r.carried[path[0].Index]; v != nil {
		return v.find(path[1:], true)
	}
	return nil
}

func (n *normalizer) wanted(r record) bool {
	if r.value.Kind == String && (n.Where != nil || n.SplitBy != "") && ParseOne(r.value.Text) != nil {
		n.fail(ErrUnspecified) // paths may start at the text's JSON, or at value
	}
	fails := func(c spec.Condition) bool {
		return !slices.ContainsFunc(n.lookUp(r, c.Path), func(v *Value) bool {
			return jq.Glob(c.Glob)([]byte(n.textOf(n.unlessNullWord(v))))
		})
	}
	return !slices.ContainsFunc(n.Where, fails)
}

// add makes the rows of one record.
func (n *normalizer) add(r record) {
	var split *Value
	if n.SplitBy == "{kind}" {
		split = &Value{Kind: String, Text: kindOfFile(r.file), made: true}
	} else if n.SplitBy != "" {
		if found := n.lookUp(r, n.SplitBy); len(found) > 0 && n.unlessNullWord(found[0]).Kind != Null {
			split = found[0]
		}
	}
	n.grow(n.rootTable(split).newRow(nil, nil), r.value, func(c cursor, v *Value) { n.fill(c, r.with(v)) })
}

// fill puts a record into its row, with what it takes from its document.
func (n *normalizer) fill(c cursor, r record) {
	if r.key != nil {
		c.row.cells[n.see(n.below(c.place, step{kind: recordKey}, nil))] = r.key
	}
	if r.value.Kind != Null {
		n.members(c, asObject(r.value))
	}
	for i, v := range r.carried {
		if v == nil {
			continue
		}
		var name []part
		for _, s := range mustParse(n.Carry[i]) {
			if s.Kind == jq.Key {
				name = append(name, part{text: s.Key})
			}
		}
		carried := cursor{row: c.row, place: n.below(c.place, step{kind: carriedValue, n: i}, name), path: carriedPath(i), outer: len(name) - 1}
		carried.place.depth, carried.place.spelling = len(name), "carried "+spelling(n.Carry[i])
		n.put(carried, v)
	}
}
