package deltalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/parquet"
)

// This file handles the Parquet file of a checkpoint one row group at a time.

const (
	magic = "PAR1"
	// trailerSize is that of the footer's length and the magic after it.
	trailerSize = 8
	// tailSize is how much of a file's end is fetched at first. That is all of a small one.
	tailSize = 128 << 10
)

// rowGroup is some rows as they are stored, apart from any file.
type rowGroup struct {
	rows   int64
	chunks []chunk
}

// chunk is one column of a row group. The offsets in meta count from the start of data.
type chunk struct {
	meta format.ColumnMetaData
	data []byte
}

// parquetFile is a stored file whose footer has been read.
type parquetFile struct {
	log    Log
	name   string
	size   int64
	footer format.FileMetaData
	// tail holds the last bytes of the file.
	tail []byte
}

func (l Log) openParquet(ctx context.Context, name string) (*parquetFile, error) {
	object, err := l.Store.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	f := &parquetFile{log: l, name: name, size: object.Size}
	f.tail, err = f.read(ctx, max(f.size-tailSize, 0), f.size)
	if err != nil {
		return nil, err
	}
	if len(f.tail) < trailerSize || !bytes.HasSuffix(f.tail, []byte(magic)) {
		return nil, l.errDamaged(name, errors.New("it is not a whole Parquet file"))
	}
	length := int64(binary.LittleEndian.Uint32(f.tail[len(f.tail)-trailerSize:]))
	footer, err := f.read(ctx, f.size-trailerSize-length, f.size-trailerSize)
	if err != nil {
		return nil, err
	}
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), footer, &f.footer); err != nil {
		return nil, l.errDamaged(name, err)
	}
	return f, nil
}

// read returns the bytes from start to end.
func (f *parquetFile) read(ctx context.Context, start, end int64) ([]byte, error) {
	if start < 0 || end < start || end > f.size {
		return nil, f.log.errDamaged(f.name, errors.New("its footer points outside the file"))
	}
	tailStart := f.size - int64(len(f.tail))
	if start >= tailStart {
		return f.tail[start-tailStart : end-tailStart], nil
	}
	r, err := f.log.Store.OpenAt(ctx, f.name, start)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	content := make([]byte, end-start)
	_, err = io.ReadFull(r, content)
	return content, err
}

// value returns an entry of the footer, or "".
func (f *parquetFile) value(key string) string {
	for _, entry := range f.footer.KeyValueMetadata {
		if entry.Key == key {
			return entry.Value
		}
	}
	return ""
}

// span returns where the pages of a column lie in its file.
func span(meta *format.ColumnMetaData) (start, end int64) {
	start = meta.DataPageOffset
	if meta.DictionaryPageOffset > 0 && (start == 0 || meta.DictionaryPageOffset < start) {
		start = meta.DictionaryPageOffset
	}
	return start, start + meta.TotalCompressedSize
}

// readGroup fetches a row group with one request.
func (f *parquetFile) readGroup(ctx context.Context, index int) (rowGroup, error) {
	stored := &f.footer.RowGroups[index]
	first, last := f.size, int64(0)
	for i := range stored.Columns {
		start, end := span(&stored.Columns[i].MetaData)
		if end < start {
			return rowGroup{}, f.log.errDamaged(f.name, errors.New("a column has a negative size"))
		}
		first = min(first, start)
		last = max(last, end)
	}
	content, err := f.read(ctx, first, last)
	if err != nil {
		return rowGroup{}, err
	}
	group := rowGroup{rows: stored.NumRows}
	for _, column := range stored.Columns {
		meta := column.MetaData
		start, end := span(&meta)
		// A reader knows a dictionary by its page's header, and needs no offset for it.
		meta.DataPageOffset = 0
		meta.DictionaryPageOffset = 0
		group.chunks = append(group.chunks, chunk{meta: meta, data: content[start-first : end-first]})
	}
	return group, nil
}

// eachAction passes the rows of a group to use.
func (f *parquetFile) eachAction(ctx context.Context, index int, use func(Action) error) error {
	if f.footer.RowGroups[index].NumRows == 0 {
		return nil
	}
	group, err := f.readGroup(ctx, index)
	if err != nil {
		return err
	}
	blocks, err := f.openGroup(group)
	if err != nil {
		return f.log.errDamaged(f.name, err)
	}
	defer blocks.Close()
	// The first block has only the shape of the rows.
	_, err = blocks.Next()
	for err == nil {
		var actions []Action
		actions, err = nextActions(blocks)
		for _, action := range actions {
			if err := use(action); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return f.log.errDamaged(f.name, err)
}

// openGroup hands a group to the reader of Parquet inputs, as a file of its own.
func (f *parquetFile) openGroup(group rowGroup) (source.Blocks, error) {
	if len(f.footer.Schema) == 0 {
		return nil, errors.New("it has no schema")
	}
	schema, _ := withoutTypedCopies(f.footer.Schema, 0)
	group.chunks = slices.DeleteFunc(group.chunks, func(c chunk) bool {
		return len(c.meta.PathInSchema) > 1 && isTypedCopy(c.meta.PathInSchema[1])
	})
	var file bytes.Buffer
	w := newParquetWriter(&file, schema)
	if err := errors.Join(w.add(group), w.finish("", "")); err != nil {
		return nil, err
	}
	var members []string
	for _, f := range checkpointFields {
		members = append(members, f.name)
	}
	return parquet.ReadMembers("its content", io.NewSectionReader(bytes.NewReader(file.Bytes()), 0, w.size), parquet.Selection{Members: members})
}

// isTypedCopy reports whether a field of an action repeats its statistics or partition
// values in the types of their columns. Such values have no plain form as JSON.
func isTypedCopy(name string) bool { return strings.HasSuffix(name, "_parsed") }

// withoutTypedCopies returns what stays of the first node of a schema, which lies at
// some depth, and the elements that follow the node.
func withoutTypedCopies(schema []format.SchemaElement, depth int) (kept, rest []format.SchemaElement) {
	kept = []format.SchemaElement{schema[0]}
	rest = schema[1:]
	for range schema[0].NumChildren.V {
		if len(rest) == 0 {
			break
		}
		var child []format.SchemaElement
		child, rest = withoutTypedCopies(rest, depth+1)
		if depth == 1 && isTypedCopy(child[0].Name) {
			kept[0].NumChildren.V--
		} else {
			kept = append(kept, child...)
		}
	}
	return kept, rest
}

// nextActions decodes a block. Its rows are rendered as JSON, just as a commit has them.
func nextActions(blocks source.Blocks) ([]Action, error) {
	block, err := blocks.Next()
	if err != nil {
		return nil, err
	}
	var records source.Records
	if err := block.Render(&records); err != nil {
		return nil, err
	}
	return decode(records.Text)
}

// parquetWriter makes a file of row groups.
type parquetWriter struct {
	out    io.Writer
	size   int64
	footer format.FileMetaData
}

func newParquetWriter(out io.Writer, schema []format.SchemaElement) *parquetWriter {
	return &parquetWriter{out: out, footer: format.FileMetaData{Version: 1, Schema: schema, CreatedBy: engine}}
}

func (w *parquetWriter) add(group rowGroup) error {
	var content []byte
	if w.size == 0 {
		content = []byte(magic)
	}
	stored := format.RowGroup{NumRows: group.rows}
	for _, c := range group.chunks {
		c.meta.DataPageOffset = w.size + int64(len(content))
		stored.Columns = append(stored.Columns, format.ColumnChunk{MetaData: c.meta})
		stored.TotalByteSize += c.meta.TotalUncompressedSize
		content = append(content, c.data...)
	}
	w.footer.RowGroups = append(w.footer.RowGroups, stored)
	w.footer.NumRows += group.rows
	return w.write(content)
}

// finish writes the footer, with one entry unless key is empty.
func (w *parquetWriter) finish(key, value string) error {
	if key != "" {
		w.footer.KeyValueMetadata = []format.KeyValue{{Key: key, Value: value}}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	return w.write(append(footer, magic...))
}

func (w *parquetWriter) write(content []byte) error {
	w.size += int64(len(content))
	_, err := w.out.Write(content)
	return err
}
