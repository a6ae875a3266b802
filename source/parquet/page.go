package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// maxPageSize is far above what writers make, and keeps a corrupt size from
// taking all memory.
const maxPageSize = 1 << 30

// storedPages holds buffers for pages as they stand in the file.
var storedPages = sync.Pool{New: func() any { return new([]byte) }}

// pages reads the chunks of one column, a page at a time.
type pages struct {
	*leaf
	file  *io.SectionReader
	codec format.CompressionCodec
	// offset is where the next page starts, and unread counts the levels from there
	// to the end of the chunk.
	offset, unread int64

	dictionary *dictionary
	stowage    *stowage
	stowed     stowed

	// The current page has left more levels, in reps and defs. Its form says whether
	// their values are in plain or in runs.
	left       int
	reps, defs hybrid
	form       form
	plain      []byte
	runs       hybrid
	// page is the memory of the inflated page, and decoded that of values which
	// were stored in another encoding than PLAIN.
	page, decoded []byte
}

// form says where the values of a page are.
type form uint8

const (
	plainValues   form = iota // in plain
	indexValues               // in the dictionary, by the indexes in runs
	booleanValues             // in runs
)

// start moves to a chunk, once the one before has been read to its end.
func (p *pages) start(chunk *format.ColumnChunk) error {
	meta := &chunk.MetaData
	switch {
	case chunk.CryptoMetadata.Value != nil:
		return errEncrypted
	case chunk.FilePath != "":
		return fmt.Errorf("its data is in another file, %q", chunk.FilePath)
	case meta.Type != p.physical:
		return errors.New("its type differs from that in the schema")
	}
	p.codec, p.dictionary = meta.Codec, nil
	p.offset, p.unread = meta.DataPageOffset, meta.NumValues
	// A dictionary comes first. Writers give a chunk without one the offset 0.
	if meta.DictionaryPageOffset > 0 {
		p.offset = min(p.offset, meta.DictionaryPageOffset)
	}
	return nil
}

// advance reports whether the current page has levels left, after moving to the
// next one if need be.
func (p *pages) advance() (bool, error) {
	for p.left == 0 && p.unread > 0 {
		if err := p.readPage(); err != nil {
			return false, err
		}
	}
	return p.left > 0, nil
}

// readPage reads a dictionary or a page of data, or passes over any other page.
func (p *pages) readPage() error {
	buffer := storedPages.Get().(*[]byte)
	defer func() {
		if cap(*buffer) <= pageBudget { // That of a large record is not kept.
			storedPages.Put(buffer)
		}
	}()
	header, err := p.readHeader(buffer)
	if err != nil {
		return err
	}
	size, storedSize := int(header.UncompressedPageSize), int(header.CompressedPageSize)
	if size < 0 || size > maxPageSize || storedSize < 0 || int64(storedSize) > p.file.Size()-p.offset {
		return fmt.Errorf("a page says it has %d bytes, stored in %d", size, storedSize)
	}
	stored, err := p.read(buffer, storedSize)
	if err != nil {
		return err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(stored) {
		return errors.New("a page does not match its checksum")
	}
	p.offset += int64(len(stored))
	switch header.Type {
	case format.DictionaryPage:
		plain, err := inflate(nil, stored, p.codec, size)
		if err != nil {
			return err
		}
		p.dictionary, err = newDictionary(p.leaf, plain, int(header.DictionaryPageHeader.V.NumValues), p.unread)
		return err
	case format.DataPage:
		return p.withinBudget(size, func() error { return p.loadV1(&header.DataPageHeader.V, stored, size) })
	case format.DataPageV2:
		return p.withinBudget(size, func() error { return p.loadV2(&header.DataPageHeaderV2.V, stored, size) })
	}
	return nil
}

// read returns size bytes from the offset on, in the memory of buffer.
func (p *pages) read(buffer *[]byte, size int) ([]byte, error) {
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	n, err := p.file.ReadAt(*buffer, p.offset)
	if n < size {
		return nil, fmt.Errorf("cannot read a page: %w", err)
	}
	return *buffer, nil
}

// readHeader tries ever more bytes, as a header does not state its own length.
func (p *pages) readHeader(buffer *[]byte) (*format.PageHeader, error) {
	// Some writers put the least and the greatest value into a header, however long those are.
	const usualLimit = 16 << 20
	rest := p.file.Size() - p.offset
	if p.offset < 0 || rest <= 0 {
		return nil, errors.New("a page lies outside the file")
	}
	for size := int64(256); ; size *= 4 {
		text, err := p.read(buffer, int(min(size, rest)))
		if err != nil {
			return nil, err
		}
		header := new(format.PageHeader)
		r := protocol.NewReaderFromBytes(text)
		err = thrift.NewDecoder(r).Decode(header)
		if err == nil {
			p.offset += int64(r.BytesRead())
			return header, nil
		}
		mayGoOn := size < usualLimit || errors.Is(err, io.ErrUnexpectedEOF)
		if !mayGoOn || size >= min(rest, maxPageSize) {
			return nil, fmt.Errorf("corrupt page header: %w", err)
		}
	}
}

// loadV1 starts a page of version 1, which compresses its levels with its values.
func (p *pages) loadV1(h *format.DataPageHeader, stored []byte, size int) (err error) {
	p.page, err = inflate(p.page, stored, p.codec, size)
	if err != nil {
		return err
	}
	rest := p.page
	p.reps, rest, err = cutRuns(rest, p.maxRepetition, h.RepetitionLevelEncoding)
	if err != nil {
		return err
	}
	p.defs, rest, err = cutRuns(rest, p.maxDefinition, h.DefinitionLevelEncoding)
	if err != nil {
		return err
	}
	return p.loadValues(rest, h.Encoding, h.NumValues)
}

// cutRuns takes runs of values up to highest, after their length, from page.
func cutRuns(page []byte, highest uint8, id format.Encoding) (runs hybrid, rest []byte, err error) {
	switch {
	case highest == 0:
		return hybrid{}, page, nil
	case id != format.RLE:
		return hybrid{}, nil, fmt.Errorf("levels in the encoding %s are not supported", id)
	case len(page) < lengthSize || int(littleEndian.Uint32(page)) > len(page)-lengthSize:
		return hybrid{}, nil, errShortPage
	}
	end := lengthSize + int(littleEndian.Uint32(page))
	return newRuns(page[lengthSize:end], highest), page[end:], nil
}

func newRuns(src []byte, highest uint8) hybrid {
	return hybrid{src: src, width: uint(bits.Len8(highest))}
}

// loadV2 starts a page of version 2, whose levels come first and are not compressed.
func (p *pages) loadV2(h *format.DataPageHeaderV2, stored []byte, size int) error {
	reps, defs := int(h.RepetitionLevelsByteLength), int(h.DefinitionLevelsByteLength)
	levels := reps + defs
	if reps < 0 || defs < 0 || levels > min(len(stored), size) {
		return errShortPage
	}
	codec := p.codec
	if h.IsCompressed.Valid && !h.IsCompressed.V {
		codec = format.Uncompressed
	}
	values, err := inflate(slices.Grow(p.page[:0], size+padding), stored[levels:], codec, size-levels)
	if err != nil {
		return err
	}
	// The levels are copied behind the values, since stored goes back to its pool.
	p.page = append(values, stored[:levels]...) //nolint:gocritic // One buffer holds both.
	copied := p.page[len(values):]
	p.reps = newRuns(copied[:reps], p.maxRepetition)
	p.defs = newRuns(copied[reps:], p.maxDefinition)
	return p.loadValues(p.page[:len(values)], h.Encoding, h.NumValues)
}

// loadValues takes the values of a page that has so many levels.
func (p *pages) loadValues(src []byte, id format.Encoding, levels int32) (err error) {
	if levels < 0 || int64(levels) > p.unread {
		return errors.New("its pages hold more values than it says")
	}
	p.left = int(levels)
	p.unread -= int64(levels)
	p.form, p.plain, p.runs = plainValues, src, hybrid{}
	switch {
	case len(src) == 0: // The page has only nulls.
	case id == format.PlainDictionary || id == format.RLEDictionary: //nolint:staticcheck // Old files have it.
		if p.dictionary == nil {
			return errors.New("its dictionary is missing")
		}
		p.form = indexValues
		p.runs = hybrid{width: uint(src[0]), src: src[1:]}
	case p.physical == format.Boolean && id == format.Plain:
		// PLAIN booleans are one packed run without a header.
		p.form = booleanValues
		p.runs = hybrid{width: 1, left: 8 * len(src), isPacked: true, packed: src}
	case p.physical == format.Boolean:
		p.form = booleanValues
		p.runs, _, err = cutRuns(src, 1, id)
	case id != format.Plain:
		p.decoded, err = p.toPlain(p.decoded, src, id)
		p.plain = p.decoded
	}
	return err
}
