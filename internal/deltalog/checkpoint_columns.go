package deltalog

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// This file turns actions into the columns of a checkpoint. Those are nested, which
// the Parquet writer of tables has no use for.

// node is a field of a checkpoint. Every field may be null, but for a map's key.
type node struct {
	name string
	kind nodeKind
	// fields are those of a struct, whose value is a []any in the same order.
	fields []node
}

type nodeKind uint8

const (
	textKind   nodeKind = iota // string
	intKind                    // int
	longKind                   // int64
	boolKind                   // bool
	listKind                   // []string
	mapKind                    // map[string]*string
	structKind                 // []any
)

func structOf(name string, fields ...node) node {
	return node{name: name, kind: structKind, fields: fields}
}

func field(name string, kind nodeKind) node { return node{name: name, kind: kind} }

// checkpointFields has the form of what rowOf returns.
var checkpointFields = []node{
	structOf("protocol",
		field("minReaderVersion", intKind), field("minWriterVersion", intKind),
		field("readerFeatures", listKind), field("writerFeatures", listKind)),
	structOf("metaData",
		field("id", textKind), field("name", textKind), field("description", textKind),
		structOf("format", field("provider", textKind), field("options", mapKind)),
		field("schemaString", textKind), field("partitionColumns", listKind),
		field("createdTime", longKind), field("configuration", mapKind)),
	structOf("txn", field("appId", textKind), field("version", longKind), field("lastUpdated", longKind)),
	structOf("add",
		field("path", textKind), field("partitionValues", mapKind), field("size", longKind),
		field("modificationTime", longKind), field("dataChange", boolKind), field("stats", textKind), field("tags", mapKind)),
	structOf("remove", field("path", textKind), field("deletionTimestamp", longKind), field("dataChange", boolKind)),
}

// rowOf returns a value for each of checkpointFields, with nil for null. A checkpoint
// changes no data, whatever the commits of its files did.
func rowOf(a Action) [5]any {
	var protocol, metadata, txn, add, remove any
	if p := a.Protocol; p != nil {
		protocol = []any{p.MinReaderVersion, p.MinWriterVersion, listOrNull(p.ReaderFeatures), listOrNull(p.WriterFeatures)}
	}
	if m := a.Metadata; m != nil {
		metadata = []any{
			m.ID, orNull(m.Name), orNull(m.Description), []any{m.Format.Provider, nullable(m.Format.Options)},
			m.SchemaString, m.PartitionColumns, orNull(m.CreatedTime), nullable(m.Configuration),
		}
	}
	if t := a.Txn; t != nil {
		txn = []any{t.AppID, t.Version, orNull(t.LastUpdated)}
	}
	if f := a.Add; f != nil {
		var stats, tags any
		if f.Stats != "" {
			stats = f.Stats
		}
		if len(f.Tags) > 0 {
			tags = f.Tags
		}
		add = []any{f.Path, f.PartitionValues, f.Size, f.ModificationTime, false, stats, tags}
	}
	if r := a.Remove; r != nil {
		remove = []any{r.Path, r.DeletionTimestamp, false}
	}
	return [...]any{protocol, metadata, txn, add, remove}
}

func orNull[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func listOrNull(list []string) any {
	if list == nil {
		return nil
	}
	return list
}

func nullable(entries map[string]string) map[string]*string {
	result := make(map[string]*string, len(entries))
	for key, value := range entries {
		result[key] = &value
	}
	return result
}

// checkpointSchema returns the schema as a footer has it, depth first.
func checkpointSchema() []format.SchemaElement {
	schema := structOf("checkpoint", checkpointFields...).elements()
	schema[0].RepetitionType = thrift.Null[format.FieldRepetitionType]{}
	return schema
}

var physicalTypes = []format.Type{textKind: format.ByteArray, intKind: format.Int32, longKind: format.Int64, boolKind: format.Boolean}

func (n node) elements() []format.SchemaElement {
	e := format.SchemaElement{Name: n.name, RepetitionType: thrift.New(format.Optional)}
	repeated := func(name string, children int32) format.SchemaElement {
		return format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Repeated), NumChildren: thrift.New(children)}
	}
	switch n.kind {
	case structKind:
		e.NumChildren = thrift.New(int32(len(n.fields)))
		elements := []format.SchemaElement{e}
		for _, f := range n.fields {
			elements = append(elements, f.elements()...)
		}
		return elements
	case listKind:
		e.NumChildren = thrift.New[int32](1)
		e.ConvertedType = thrift.New(deprecated.List)
		return []format.SchemaElement{e, repeated("list", 1), field("element", textKind).elements()[0]}
	case mapKind:
		e.NumChildren = thrift.New[int32](1)
		e.ConvertedType = thrift.New(deprecated.Map)
		key := field("key", textKind).elements()[0]
		key.RepetitionType = thrift.New(format.Required)
		return []format.SchemaElement{e, repeated("key_value", 2), key, field("value", textKind).elements()[0]}
	case textKind:
		e.ConvertedType = thrift.New(deprecated.UTF8)
	}
	e.Type = thrift.New(physicalTypes[n.kind])
	return []format.SchemaElement{e}
}

// leaf collects one column. For each value or null it has two levels: how many of the
// fields around it are there, and whether it continues a list.
type leaf struct {
	path       []string
	kind       nodeKind
	inList     bool
	defs, reps []byte
	// values is in the PLAIN encoding, and count is their number.
	values []byte
	count  int
}

// leaves returns the columns of n, which lies below a path.
func (n node) leaves(above []string) []*leaf {
	path := append(slices.Clip(above), n.name)
	inList := func(names ...string) *leaf { return &leaf{path: slices.Concat(path, names), inList: true} }
	switch n.kind {
	case structKind:
		var leaves []*leaf
		for _, f := range n.fields {
			leaves = append(leaves, f.leaves(path)...)
		}
		return leaves
	case listKind:
		return []*leaf{inList("list", "element")}
	case mapKind:
		return []*leaf{inList("key_value", "key"), inList("key_value", "value")}
	default:
		return []*leaf{{path: path, kind: n.kind}}
	}
}

// put adds a value of n to the first of some leaves, and returns the others. depth
// counts the fields above n that are not null.
func (n node) put(leaves []*leaf, value any, depth byte) []*leaf {
	if value != nil {
		depth++
	}
	switch n.kind {
	case structKind:
		members, _ := value.([]any)
		for i, f := range n.fields {
			var member any
			if value != nil {
				member = members[i]
			}
			leaves = f.put(leaves, member, depth)
		}
		return leaves
	case listKind:
		items, _ := value.([]string)
		putList(leaves[0], items, depth)
		return leaves[1:]
	case mapKind:
		entries, _ := value.(map[string]*string)
		putMap(leaves[0], leaves[1], entries, depth)
		return leaves[2:]
	default:
		leaves[0].put(value, depth, false)
		return leaves[1:]
	}
}

func putList(elements *leaf, items []string, depth byte) {
	if len(items) == 0 {
		elements.put(nil, depth, false)
	}
	for i, item := range items {
		elements.put(item, depth+2, i > 0)
	}
}

func putMap(keys, values *leaf, entries map[string]*string, depth byte) {
	if len(entries) == 0 {
		keys.put(nil, depth, false)
		values.put(nil, depth, false)
		return
	}
	for i, key := range slices.Sorted(maps.Keys(entries)) {
		keys.put(key, depth+1, i > 0)
		if value := entries[key]; value != nil {
			values.put(*value, depth+2, i > 0)
		} else {
			values.put(nil, depth+1, i > 0)
		}
	}
}

func (l *leaf) put(value any, depth byte, continues bool) {
	l.defs = append(l.defs, depth)
	if l.inList {
		l.reps = append(l.reps, bit(continues))
	}
	switch v := value.(type) {
	case nil:
		return
	case string:
		l.values = binary.LittleEndian.AppendUint32(l.values, uint32(len(v)))
		l.values = append(l.values, v...)
	case int:
		l.values = binary.LittleEndian.AppendUint32(l.values, uint32(v))
	case int64:
		l.values = binary.LittleEndian.AppendUint64(l.values, uint64(v))
	case bool:
		if l.count%8 == 0 {
			l.values = append(l.values, 0)
		}
		l.values[l.count/8] |= bit(v) << (l.count % 8)
	}
	l.count++
}

func bit(isSet bool) byte {
	if isSet {
		return 1
	}
	return 0
}

// encodeGroup returns the row group of some actions, with one page for each column.
func encodeGroup(actions []Action) rowGroup {
	var leaves []*leaf
	for _, f := range checkpointFields {
		leaves = append(leaves, f.leaves(nil)...)
	}
	for _, action := range actions {
		rest := leaves
		for i, value := range rowOf(action) {
			rest = checkpointFields[i].put(rest, value, 0)
		}
	}
	group := rowGroup{rows: int64(len(actions))}
	for _, l := range leaves {
		group.chunks = append(group.chunks, l.encode())
	}
	return group
}

func (l *leaf) encode() chunk {
	var page []byte
	if l.inList {
		page = appendLevels(page, l.reps)
	}
	page = appendLevels(page, l.defs)
	page = append(page, l.values...)
	compressed := snappy.Encode(nil, page)

	// A header has only fields that Thrift can encode.
	header, _ := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type:                 format.DataPage,
		UncompressedPageSize: int32(len(page)),
		CompressedPageSize:   int32(len(compressed)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues:               int32(len(l.defs)),
			Encoding:                format.Plain,
			DefinitionLevelEncoding: format.RLE,
			RepetitionLevelEncoding: format.RLE,
		}),
	})
	return chunk{
		data: slices.Concat(header, compressed),
		meta: format.ColumnMetaData{
			Type:                  physicalTypes[l.kind],
			Encoding:              []format.Encoding{format.Plain, format.RLE},
			PathInSchema:          l.path,
			Codec:                 format.Snappy,
			NumValues:             int64(len(l.defs)),
			TotalUncompressedSize: int64(len(header) + len(page)),
			TotalCompressedSize:   int64(len(header) + len(compressed)),
		},
	}
}

// appendLevels appends the length of some levels, and then each run of equal ones.
func appendLevels(page, levels []byte) []byte {
	var runs []byte
	for len(levels) > 0 {
		length := 1
		for length < len(levels) && levels[length] == levels[0] {
			length++
		}
		runs = binary.AppendUvarint(runs, uint64(length)<<1)
		runs = append(runs, levels[0])
		levels = levels[length:]
	}
	page = binary.LittleEndian.AppendUint32(page, uint32(len(runs)))
	return append(page, runs...)
}
