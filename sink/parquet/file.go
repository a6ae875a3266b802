package parquet

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// magic stands at both ends of a Parquet file.
const magic = "PAR1"

// file gives finished row groups their place in the file, and ends it with the footer.
type file struct {
	w      *bufio.Writer
	codec  format.CompressionCodec
	schema []format.SchemaElement
	// groupEntries holds the footer's entry for each row group. They are kept
	// encoded, which takes a fraction of the memory.
	groupEntries parts
	// rows and size count all row groups so far, written or not.
	rows, size int64
	// adopted is the size of the draft that the file starts with, and that is there already.
	adopted int64
}

// rowGroup is format.RowGroup without the ordinal, whose 16 bits could overflow.
type rowGroup struct {
	Columns        []format.ColumnChunk `thrift:"1,required"`
	TotalByteSize  int64                `thrift:"2,required"`
	NumRows        int64                `thrift:"3,required"`
	FileOffset     int64                `thrift:"5,optional"`
	CompressedSize int64                `thrift:"6,optional"`
}

// place gives the complete chunks of columns their place, and returns what must be written.
func (f *file) place(columns []column, rows int) ([]piece, error) {
	content := f.start()
	group := rowGroup{Columns: make([]format.ColumnChunk, len(columns)), NumRows: int64(rows), FileOffset: f.size}
	for i := range columns {
		metadata := columns[i].metadata(f.codec, rows, f.size)
		group.Columns[i].MetaData = metadata
		group.TotalByteSize += metadata.TotalUncompressedSize
		f.size += metadata.TotalCompressedSize
		content = columns[i].chunk.appendTo(content, f.w)
	}
	group.CompressedSize = f.size - group.FileOffset
	entry, err := thrift.Marshal(new(thrift.CompactProtocol), &group)
	if err != nil {
		return nil, err
	}
	// The copy sheds the spare capacity of the encoder's buffer.
	f.groupEntries = append(f.groupEntries, bytes.Clone(entry))
	f.rows += group.NumRows
	if group.FileOffset >= f.adopted {
		return content, nil
	}
	if f.size > f.adopted {
		return nil, errAdoption
	}
	return nil, nil
}

var errAdoption = errors.New("a Parquet file differs from the draft that it has taken over")

// start returns the magic, unless the file has been started.
func (f *file) start() []piece {
	if f.size > 0 {
		return nil
	}
	f.size = int64(len(magic))
	return []piece{{to: f.w, data: []byte(magic)}}
}

// finish writes the footer. All row groups must have been written.
func (f *file) finish() error {
	if f.size < f.adopted {
		return errAdoption
	}
	footer, err := encodeFooter(f.schema, f.rows, f.groupEntries)
	if err != nil {
		return err
	}
	if err := footer.writeTo(f.w); err != nil {
		return err
	}
	return f.w.Flush()
}
