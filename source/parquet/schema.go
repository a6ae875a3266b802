package parquet

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/source/internal/value"
)

// kind is what a [node] is rendered as.
type kind uint8

const (
	leafKind kind = iota
	structKind
	listKind    // its one child is the item
	mapKind     // its one child is a struct of key and value
	variantKind // its children are metadata, and value or typed_value or both
)

// node is a value in a record.
type node struct {
	kind kind
	name string
	// key is the name as it stands before the value in JSON.
	key      []byte
	children []*node
	// leaf is set for [leafKind].
	leaf *leaf
	// Its columns are those from first up to end.
	first, end int
	// defined is the lowest definition level at which it is not null. A list or
	// map has items from the next level on.
	defined uint8
	// repeats is the repetition level at which a list or map goes on.
	repeats uint8
	// bare marks the list that a repeated field is by itself.
	bare bool
	// isSplit marks a struct whose members are columns of their own: one that has only such
	// structs around it, and no two members of one name.
	isSplit bool
}

func (n *node) child(name string) *node {
	for _, child := range n.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

// schema is the tree of a record, and its columns in the order of the file.
type schema struct {
	root   *node
	leaves []*leaf
	// unread is the rest of the footer's list, which has the tree depth first.
	unread []format.SchemaElement
}

// place is where in the schema a field stands.
type place struct {
	path []string
	// These are the highest levels of the fields on the path.
	definition, repetition uint8
}

var errSchema = errors.New("corrupt Parquet schema")

func readSchema(elements []format.SchemaElement) (*schema, error) {
	if len(elements) == 0 {
		return nil, errSchema
	}
	s := &schema{root: &node{kind: structKind}, unread: elements[1:]}
	if err := s.readChildren(s.root, elements[0], place{}); err != nil {
		return nil, err
	}
	if len(s.unread) > 0 {
		return nil, errSchema
	}
	return s, nil
}

func (s *schema) readChildren(n *node, e format.SchemaElement, at place) error {
	for range e.NumChildren.V {
		child, err := s.readField(at)
		if err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	n.end = len(s.leaves)
	return nil
}

// readField reads the next field, and all that lies below it.
func (s *schema) readField(outside place) (*node, error) {
	if len(s.unread) == 0 {
		return nil, errSchema
	}
	if len(outside.path) == math.MaxUint8 { // Levels are held in one byte.
		return nil, fmt.Errorf("the Parquet schema goes past the limit of %d levels", math.MaxUint8)
	}
	e := s.unread[0]
	s.unread = s.unread[1:]
	at := outside.enter(e)
	n := &node{name: e.Name, key: value.Key(e.Name), first: len(s.leaves), defined: at.definition}
	switch {
	case e.NumChildren.V > 0:
		n.kind = structKind
		if err := s.readChildren(n, e, at); err != nil {
			return nil, err
		}
		n.annotate(e)
	case e.Type.Valid:
		l, err := newLeaf(e, at)
		if err != nil {
			return nil, err
		}
		s.leaves = append(s.leaves, l)
		n.leaf, n.end = l, len(s.leaves)
	default:
		return nil, fmt.Errorf("%w: the group %q is empty", errSchema, strings.Join(at.path, "."))
	}
	if e.RepetitionType.V != format.Repeated {
		return n, nil
	}
	return &node{
		kind: listKind, name: n.name, key: n.key, children: []*node{n},
		first: n.first, end: n.end, defined: outside.definition, repeats: at.repetition, bare: true,
	}, nil
}

// enter returns the place of the field e inside p.
func (p place) enter(e format.SchemaElement) place {
	p.path = append(p.path, e.Name)
	if e.RepetitionType.V != format.Required {
		p.definition++
	}
	if e.RepetitionType.V == format.Repeated {
		p.repetition++
	}
	return p
}

// annotate turns a group into the list, map or variant that it stands for.
func (n *node) annotate(e format.SchemaElement) {
	switch logicalType(e).(type) {
	case *format.ListType:
		n.becomeList(false)
	case *format.MapType:
		n.becomeList(true)
	case *format.VariantType:
		n.becomeVariant()
	}
}

// becomeList turns a group into a list or a map, if it holds one repeated field.
// Today's writers wrap each item of a list in a group of its own, and old ones
// did not; the format's rules for backward compatibility tell the two apart.
func (n *node) becomeList(isMap bool) {
	repeated := n.children[0]
	if len(n.children) > 1 || !repeated.bare {
		return
	}
	n.kind, n.repeats, n.children = listKind, repeated.repeats, repeated.children
	group := repeated.children[0]
	if group.kind != structKind {
		return
	}
	if isMap && len(group.children) == 2 && group.children[0].kind == leafKind {
		n.kind = mapKind
		return
	}
	hasOldName := !isMap && (group.name == "array" || group.name == n.name+"_tuple")
	isWrapper := len(group.children) == 1 && !group.children[0].bare && !hasOldName
	if isWrapper {
		n.children = group.children
	}
}

// logicalType gives old annotations their newer form, where they have one.
func logicalType(e format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return &format.StringType{}
	case deprecated.Json:
		return &format.JsonType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Map:
		return &format.MapType{}
	case deprecated.MapKeyValue:
		// This belongs on the repeated entry of a map, but some writers put it on the map.
		if e.RepetitionType.V != format.Repeated {
			return &format.MapType{}
		}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	}
	return nil
}

// appendSample appends a value that has the type of n, or null where only the
// data can tell.
func (n *node) appendSample(dst []byte) []byte {
	switch {
	case n.kind == structKind:
		dst = append(dst, '{')
		for _, member := range n.children {
			dst = append(dst, member.key...)
			dst = append(member.appendSample(dst), ',')
		}
		return value.End(dst, '}')
	case n.kind == listKind:
		dst = append(dst, '[')
		return append(n.children[0].appendSample(dst), ']')
	case n.kind == leafKind && !n.leaf.untyped:
		return n.leaf.appendSample(dst)
	}
	return append(dst, "null"...)
}
