package parquet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/source/internal/value"
)

// footerKeys holds the pairs of key and value in a footer.
type footerKeys map[string]string

// stated is a field as the writer of a file describes it in the footer. Parquet
// has no type for a duration, for example, so writers store a bare integer and
// say only there what it means.
type stated struct {
	name string
	// children stand as those of a [node] do.
	children []stated

	// At most one of the following is set.

	// integer renders a bare integer.
	integer value.IntRenderer
	// wide renders 16 bare bytes.
	wide      renderer
	isJSON    bool
	isVariant bool
}

// applyFooter changes how columns are read, by what their writer has noted in
// the footer.
func (s *schema) applyFooter(pairs []format.KeyValue) error {
	keys := footerKeys{}
	for _, pair := range pairs {
		keys[pair.Key] = pair.Value
	}
	if encoded, ok := keys[arrowSchemaKey]; ok {
		record, err := readArrowSchema(encoded)
		if err != nil {
			return err
		}
		s.root.apply(record)
	} else {
		s.applyPandas(keys["pandas"])
	}
	s.root.apply(readSparkSchema(keys[sparkSchemaKey]))
	s.applyCalendar(keys)
	return nil
}

// apply gives n and the nodes below it their stated meaning. Programs copy
// footers to files with other columns, so whatever does not fit is passed over.
func (n *node) apply(field stated) {
	switch {
	case n.kind == leafKind:
		n.leaf.apply(field)
	case n.kind == structKind && field.isVariant:
		n.becomeVariant()
	case n.kind == structKind:
		n.applyToMembers(field.children)
	case n.kind == listKind && len(field.children) == 1:
		n.children[0].apply(field.children[0])
	case n.kind == mapKind && len(field.children) == 1 && len(field.children[0].children) == 2:
		// Writers differ in what they call the key and the value.
		for i, part := range n.children[0].children {
			part.apply(field.children[0].children[i])
		}
	}
}

func (n *node) applyToMembers(fields []stated) {
	for i, member := range n.children {
		// The place comes first, since names may be repeated.
		at := i
		if i >= len(fields) || fields[i].name != member.name {
			at = slices.IndexFunc(fields, func(field stated) bool { return field.name == member.name })
		}
		if at >= 0 {
			member.apply(fields[at])
		}
	}
}

func (l *leaf) apply(field stated) {
	switch {
	case field.integer != nil && l.isInteger() && l.isBare():
		l.renderIntegers(field.integer)
	case field.wide != nil && l.width == 16 && l.isBare():
		l.renderAs(field.wide)
	case field.isJSON && l.text:
		l.render, l.text, l.untyped = value.AppendJSON, false, true
	}
}

// isBare reports whether Parquet's own schema gives the values no meaning.
func (l *leaf) isBare() bool {
	switch t := l.logical.(type) {
	case nil:
		return true
	case *format.IntType:
		return t.IsSigned
	}
	return false
}

// applyPandas finds the durations that fastparquet has stored as times of day.
// Its files have pandas' description, but no Arrow schema.
func (s *schema) applyPandas(description string) {
	var frame struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		} `json:"columns"`
	}
	if json.Unmarshal([]byte(description), &frame) != nil {
		return
	}
	for _, column := range frame.Columns {
		if !strings.HasPrefix(column.Type, "timedelta64") {
			continue
		}
		n := s.root.child(column.Name)
		if n == nil || n.kind != leafKind || !n.leaf.isInteger() {
			continue
		}
		if t, ok := n.leaf.logical.(*format.TimeType); ok && t.Unit.Value != nil {
			n.leaf.renderIntegers(value.Durations(t.Unit.Value.Duration()))
		}
	}
}

// refuse ends the run at a value of l that cannot be read right.
func (l *leaf) refuse(reason string) {
	panic(value.Refusal{Reason: fmt.Sprintf("the column %q %s", l.path, reason)})
}
