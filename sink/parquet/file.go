package parquet

import (
	"bufio"
	"bytes"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// magic stands at both ends of a Parquet file.
const magic = "PAR1"

// file gives finished row groups their place in the file. It writes them a little
// at a time, so that no encoder has to wait for a whole one.
type file struct {
	w      *bufio.Writer
	codec  format.CompressionCodec
	schema []format.SchemaElement
	// groupEntries holds the footer's entry for each row group. They are kept
	// encoded, which takes a fraction of the memory.
	groupEntries parts
	// rows and size count all row groups so far, written or not.
	rows, size int64

	mu      sync.Mutex
	backlog []*unwritten
}

// unwritten is what remains to be written of a row group, and the slabs that hold it.
type unwritten struct {
	parts parts
	slabs [][]byte
}

// rowGroup is format.RowGroup without the ordinal, whose 16 bits could overflow.
type rowGroup struct {
	Columns        []format.ColumnChunk `thrift:"1,required"`
	TotalByteSize  int64                `thrift:"2,required"`
	NumRows        int64                `thrift:"3,required"`
	FileOffset     int64                `thrift:"5,optional"`
	CompressedSize int64                `thrift:"6,optional"`
}

func newFile(w *bufio.Writer, codec format.CompressionCodec, schema []format.SchemaElement) *file {
	return &file{
		w:       w,
		codec:   codec,
		schema:  schema,
		size:    int64(len(magic)),
		backlog: []*unwritten{{parts: parts{[]byte(magic)}}},
	}
}

// addGroup takes over the complete chunks of columns, and the slabs that hold them.
func (f *file) addGroup(columns []column, rows int, slabs [][]byte) error {
	group := rowGroup{Columns: make([]format.ColumnChunk, len(columns)), NumRows: int64(rows), FileOffset: f.size}
	var content parts
	for i := range columns {
		metadata := columns[i].metadata(f.codec, rows, f.size)
		group.Columns[i].MetaData = metadata
		group.TotalByteSize += metadata.TotalUncompressedSize
		f.size += metadata.TotalCompressedSize
		content = columns[i].chunk.appendTo(content)
	}
	group.CompressedSize = f.size - group.FileOffset
	entry, err := thrift.Marshal(new(thrift.CompactProtocol), &group)
	if err != nil {
		return err
	}
	// The copy sheds the spare capacity of the encoder's buffer.
	f.groupEntries = append(f.groupEntries, bytes.Clone(entry))
	f.rows += group.NumRows

	f.mu.Lock()
	defer f.mu.Unlock()
	f.backlog = append(f.backlog, &unwritten{parts: content, slabs: slabs})
	return nil
}

// writeBacklog writes about limit bytes of the backlog, and releases the slabs of
// each row group that it completes. It may run at the same time as addGroup.
func (f *file) writeBacklog(limit int, release func(slabs [][]byte)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.backlog) > 0 {
		group := f.backlog[0]
		for len(group.parts) > 0 {
			if limit <= 0 {
				return nil
			}
			written, err := f.w.Write(group.parts[0])
			if err != nil {
				return err
			}
			limit -= written
			group.parts = group.parts[1:]
		}
		release(group.slabs)
		f.backlog = slices.Delete(f.backlog, 0, 1)
	}
	return nil
}

// finish writes the footer. The backlog must be empty.
func (f *file) finish() error {
	footer, err := encodeFooter(f.schema, f.rows, f.groupEntries)
	if err != nil {
		return err
	}
	if err := footer.writeTo(f.w); err != nil {
		return err
	}
	return f.w.Flush()
}
