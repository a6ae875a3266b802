package parquet

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/vector"
)

var decompressors = [...]compress.Codec{
	format.Uncompressed: &uncompressed.Codec{},
	format.Snappy:       &snappy.Codec{},
	format.Gzip:         &gzip.Codec{},
	format.Zstd:         &zstd.Codec{},
}

// draftReader decodes one column of a draft. It knows only the pages that this package
// writes, and trusts them.
type draftReader struct {
	head   draftColumn
	column int
	codec  format.CompressionCodec
	// groups has the row groups that have not been begun.
	groups []*draftGroup

	// These count rows from the start of the open row group.
	groupEnd, pageEnd, nextRow int
	// pages has what is left of its chunk. It is nil where that has only nulls.
	pages *bufio.Reader
	// page has the values of the open page, of which so many have been taken.
	page       vector.Vector
	taken      int
	dictionary vector.Vector

	// These are kept to save allocations.
	stored, plain, levels []byte
	indexes               []int32
}

func (r *draftReader) Read(v *vector.Vector, rows int) error {
	*v = vector.Vector{Rows: v.Rows[:0], Values: v.Values[:0], Data: v.Data[:0]}
	if r.nextRow == r.groupEnd {
		r.beginGroup()
	}
	first := r.nextRow
	r.nextRow += rows
	for r.pages != nil {
		r.take(v, first)
		if r.pageEnd >= r.nextRow {
			break
		}
		if err := r.readPage(); err != nil {
			return fmt.Errorf("read encoded rows back: %w", err)
		}
	}
	return nil
}

func (r *draftReader) beginGroup() {
	g := r.groups[0]
	r.groups = r.groups[1:]
	r.groupEnd, r.pageEnd, r.nextRow = g.rows, 0, 0
	r.taken = len(r.page.Values)
	r.pages = nil
	if chunk := g.chunkOf(r.column); chunk != nil {
		const headerSize = 64 // Only headers need the buffer.
		r.pages = bufio.NewReaderSize(chunk.section(), headerSize)
	}
}

// take appends the values that the open page has before nextRow, for a batch that starts at first.
func (r *draftReader) take(v *vector.Vector, first int) {
	for ; r.taken < len(r.page.Values) && int(r.page.Rows[r.taken]) < r.nextRow; r.taken++ {
		value := r.page.Values[r.taken]
		if holdsText(r.head.physical) {
			text := literal.SpanText(r.page.Data, value)
			value = literal.Span(len(v.Data), len(text))
			v.Data = append(v.Data, text...)
		}
		v.Rows = append(v.Rows, r.page.Rows[r.taken]-uint32(first))
		v.Values = append(v.Values, value)
	}
}

// readPage reads the next page, which may be the dictionary.
func (r *draftReader) readPage() (err error) {
	var header pageHeader
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r.pages)).Decode(&header); err != nil {
		return err
	}
	r.stored = slices.Grow(r.stored[:0], int(header.CompressedSize))[:header.CompressedSize]
	if _, err := io.ReadFull(r.pages, r.stored); err != nil {
		return err
	}
	r.plain, err = decompressors[r.codec].Decode(slices.Grow(r.plain[:0], int(header.UncompressedSize)), r.stored)
	if err != nil {
		return err
	}
	if header.Type == format.DictionaryPage {
		r.dictionary.Data = append(r.dictionary.Data[:0], r.plain...)
		r.dictionary.Values = decodePlain(r.dictionary.Values[:0], r.head.physical, r.plain, int(header.Dictionary.V.NumValues))
		return nil
	}
	values, err := r.readLevels(int(header.Data.V.NumValues))
	if err != nil {
		return err
	}
	r.taken = 0
	if header.Data.V.Encoding == format.Plain {
		r.page.Data = values
		r.page.Values = decodePlain(r.page.Values[:0], r.head.physical, values, len(r.page.Rows))
		return nil
	}
	r.indexes, err = new(rle.DictionaryEncoding).DecodeInt32(r.indexes, values)
	if err != nil {
		return err
	}
	r.page.Data = r.dictionary.Data
	r.page.Values = r.page.Values[:0]
	for _, index := range r.indexes[:len(r.page.Rows)] {
		r.page.Values = append(r.page.Values, r.dictionary.Values[index])
	}
	return nil
}

// readLevels lists which of the page's rows have values, and returns the bytes of those.
func (r *draftReader) readLevels(rows int) (values []byte, err error) {
	values = r.plain
	if r.head.optional {
		end := lengthSize + binary.LittleEndian.Uint32(values)
		r.levels, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(r.levels, values[lengthSize:end])
		if err != nil {
			return nil, err
		}
		values = values[end:]
	}
	r.page.Rows = r.page.Rows[:0]
	for i := range rows {
		if !r.head.optional || r.levels[i] == valueLevel {
			r.page.Rows = append(r.page.Rows, uint32(r.pageEnd+i))
		}
	}
	r.pageEnd += rows
	return values, nil
}
