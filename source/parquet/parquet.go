// Package parquet reads Parquet files, with their nesting and their types.
//
// A file holds row groups, a row group holds a chunk of each column, and a chunk
// holds pages. A page has values, and two levels for each value or null. The
// definition level says how many of the optional fields around it are there, and
// the repetition level says in which of the lists around it a new item starts.
//
// The reader takes the same rows from the pages of every column, a strip of each,
// and hands them out as a block. Blocks are rendered side by side: an assembler
// walks the tree of the schema and lets the levels tell it where nulls stand and
// lists end. Values are kept in the PLAIN encoding until then.
//
// The package works on pages itself, so that no value passes through an interface.
// It takes from parquet-go only the metadata, the codecs and the encodings.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/plumbing/budget"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
)

const (
	formatName     = "Parquet"
	magic          = "PAR1"
	encryptedMagic = "PARE"
)

var (
	protocol     thrift.CompactProtocol
	errEncrypted = errors.New("the Parquet file is encrypted, which is not supported")
)

// Format returns the format parquet.
func Format() source.Format {
	return source.Format{Name: "parquet", Extensions: []string{".parquet", ".parq", ".pq"}, Open: open}
}

func open(ctx context.Context, f *source.File) (source.Blocks, error) {
	content, err := f.Bytes(ctx)
	if err != nil {
		return nil, err
	}
	file, closer, err := f.Random(ctx, content, nil)
	if err != nil {
		return nil, err
	}
	r := &reader{name: f.Name(), file: file, closer: closer, threads: budget.OfReader(ctx), stowage: stowage{dir: f.TempDir(), free: pageBudget}}
	if err := r.start(); err != nil {
		return nil, errors.Join(err, closer.Close())
	}
	return r, nil
}

// start reads the footer, which holds the schema and the places of all chunks.
func (r *reader) start() (err error) {
	defer value.Recover(&err, r.name, formatName)
	if r.file.Size() == 0 {
		return nil // A file of no bytes has no records, in any format.
	}
	footer, err := readFooter(r.file)
	if err == nil {
		r.schema, err = readSchema(footer.Schema)
	}
	if err == nil {
		err = r.schema.applyFooter(footer.KeyValueMetadata)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	r.schema.setFloors()
	r.groups = footer.RowGroups
	r.columns = make([]column, len(r.schema.leaves))
	for i, l := range r.schema.leaves {
		r.columns[i].pages = pages{leaf: l, file: r.file, stowage: &r.stowage}
	}
	return nil
}

// readFooter reads the end of a file: the footer, its length and the magic number.
func readFooter(file *io.SectionReader) (*format.FileMetaData, error) {
	var head [len(magic)]byte
	var tail [lengthSize + len(magic)]byte
	end := file.Size() - int64(len(tail))
	if end >= int64(len(head)) {
		if _, err := file.ReadAt(head[:], 0); err != nil {
			return nil, err
		}
		if _, err := file.ReadAt(tail[:], end); err != nil {
			return nil, err
		}
	}
	size := int64(littleEndian.Uint32(tail[:]))
	switch {
	case string(head[:]) == encryptedMagic:
		return nil, errEncrypted
	case string(head[:]) != magic:
		return nil, errors.New("not a Parquet file")
	case string(tail[lengthSize:]) != magic || size > end:
		return nil, errors.New("the Parquet file is cut off: its footer is missing")
	}
	text := make([]byte, size)
	if _, err := file.ReadAt(text, end-size); err != nil {
		return nil, err
	}
	footer := new(format.FileMetaData)
	if err := thrift.NewDecoder(protocol.NewReaderFromBytes(text)).Decode(footer); err != nil {
		// The error is not wrapped, since it may be an EOF that is no clean end.
		return nil, fmt.Errorf("corrupt Parquet footer: %s", err.Error())
	}
	return footer, nil
}
