package arrow

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/unnest/unnest/source/internal/value"
)

// renderer appends value i of the array that it was made for.
type renderer func(dst []byte, i int) []byte

func appendNull(dst []byte, _ int) []byte { return append(dst, "null"...) }

// hasNulls reports whether a has a bitmap of nulls, which may still mark none.
func hasNulls(a arrow.Array) bool { return len(a.NullBitmapBytes()) > 0 }

func membersOf(a *array.Struct) []arrow.Field { return a.DataType().(*arrow.StructType).Fields() }

// render returns the renderer for a, which holds the values of field.
func render(field arrow.Field, a arrow.Array) (renderer, error) {
	valid, err := renderValid(field, a)
	if err != nil || !hasNulls(a) {
		return valid, err
	}
	return func(dst []byte, i int) []byte {
		if a.IsNull(i) {
			return appendNull(dst, i)
		}
		return valid(dst, i)
	}, nil
}

// renderValid is [render] for a caller that has dealt with the nulls of a.
func renderValid(field arrow.Field, a arrow.Array) (renderer, error) {
	switch a := a.(type) {
	case array.ExtensionArray:
		return renderValid(field, a.Storage())
	case *array.Struct:
		members := make([]arrow.Array, a.NumField())
		for i := range members {
			members[i] = a.Field(i)
		}
		return renderStruct(membersOf(a), members)
	case *array.Map:
		t := a.DataType().(*arrow.MapType)
		if arrow.IsNested(t.KeyType().ID()) {
			return renderList(a) // Such a key cannot be the name of a member.
		}
		return renderMap(t, a)
	case array.ListLike:
		return renderList(a)
	case *array.Dictionary:
		entry, err := render(field, a.Dictionary())
		return func(dst []byte, i int) []byte { return entry(dst, a.GetValueIndex(i)) }, err
	case *array.RunEndEncoded:
		run, err := render(field, a.Values())
		return func(dst []byte, i int) []byte { return run(dst, a.GetPhysicalIndex(i)) }, err
	case array.Union:
		return renderUnion(a)
	}
	return renderScalar(field, a)
}

// member is a field of a struct or of a record.
type member struct {
	key    []byte
	render renderer
}

// appendTo appends the member of row i, with a comma after it.
func (m *member) appendTo(dst []byte, i int) []byte {
	return append(m.render(value.Append(dst, m.key), i), ',')
}

func renderMembers(fields []arrow.Field, arrays []arrow.Array) (_ []member, err error) {
	members := make([]member, len(fields))
	for i, field := range fields {
		members[i].key = value.Key(field.Name)
		members[i].render, err = render(field, arrays[i])
		if err != nil {
			return nil, err
		}
	}
	return members, nil
}

func renderStruct(fields []arrow.Field, arrays []arrow.Array) (renderer, error) {
	members, err := renderMembers(fields, arrays)
	return func(dst []byte, i int) []byte {
		dst = append(dst, '{')
		for j := range members {
			dst = members[j].appendTo(dst, i)
		}
		return value.End(dst, '}')
	}, err
}

func renderList(a array.ListLike) (renderer, error) {
	item, err := render(a.DataType().(arrow.ListLikeType).ElemField(), a.ListValues())
	return func(dst []byte, i int) []byte {
		dst = append(dst, '[')
		start, end := itemRange(a, i)
		for at := start; at < end; at++ {
			dst = append(item(dst, at), ',')
		}
		return value.End(dst, ']')
	}, err
}

// itemRange checks what a list claims, as items that are all null have no
// buffer to run out of.
func itemRange(a array.ListLike, i int) (start, end int) {
	from, to := a.ValueOffsets(i)
	if from < 0 || to < from || to > int64(a.ListValues().Len()) {
		panic(fmt.Sprintf("a list has the items %d to %d of %d", from, to, a.ListValues().Len()))
	}
	return int(from), int(to)
}

func renderMap(t *arrow.MapType, a *array.Map) (renderer, error) {
	key, err := render(t.KeyField(), a.Keys())
	if err != nil {
		return nil, err
	}
	item, err := render(t.ItemField(), a.Items())
	return func(dst []byte, i int) []byte {
		dst = append(dst, '{')
		start, end := itemRange(a, i)
		for at := start; at < end; at++ {
			keyStart := len(dst)
			dst = value.EndKey(key(dst, at), keyStart)
			dst = append(item(dst, at), ',')
		}
		return value.End(dst, '}')
	}, err
}

func renderUnion(a array.Union) (renderer, error) {
	choices := make([]renderer, a.NumFields())
	for i, field := range a.UnionType().Fields() {
		choice, err := render(field, a.Field(i))
		if err != nil {
			return nil, err
		}
		choices[i] = choice
	}
	// The children of a sparse union have a place for every row, and those of a dense one do not.
	if dense, ok := a.(*array.DenseUnion); ok {
		return func(dst []byte, i int) []byte { return choices[a.ChildID(i)](dst, int(dense.ValueOffset(i))) }, nil
	}
	return func(dst []byte, i int) []byte { return choices[a.ChildID(i)](dst, i) }, nil
}

// appendSample appends a value that has the type of field, or null where only
// the data can tell.
func appendSample(dst []byte, field arrow.Field) (_ []byte, err error) {
	if extensionOf(field).IsJSON() {
		return appendNull(dst, 0), nil
	}
	storage := field.Type
	if t, ok := storage.(arrow.ExtensionType); ok {
		storage = t.StorageType()
	}
	switch t := storage.(type) {
	case *arrow.StructType:
		dst = append(dst, '{')
		for _, member := range t.Fields() {
			dst = append(dst, value.Key(member.Name)...)
			dst, err = appendSample(dst, member)
			if err != nil {
				return nil, err
			}
			dst = append(dst, ',')
		}
		return value.End(dst, '}'), nil
	case *arrow.MapType, arrow.UnionType, *arrow.NullType:
		return appendNull(dst, 0), nil
	case arrow.ListLikeType:
		dst, err = appendSample(append(dst, '['), t.ElemField())
		return append(dst, ']'), err
	case *arrow.DictionaryType:
		field.Type = t.ValueType
		return appendSample(dst, field)
	case *arrow.RunEndEncodedType:
		field.Type = t.Encoded()
		return appendSample(dst, field)
	}
	// A scalar's sample is its zero, rendered as any other value is.
	builder := array.NewBuilder(memory.DefaultAllocator, storage)
	builder.AppendEmptyValue()
	zero, err := renderScalar(field, builder.NewArray())
	if err != nil {
		return nil, err
	}
	return zero(dst, 0), nil
}
