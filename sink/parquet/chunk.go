package parquet

import (
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"
)

// chunk gathers the finished pages of one column in one row group. They arrive
// in any order, from any goroutine.
type chunk struct {
	mu         sync.Mutex
	dictionary parts
	pages      []parts
	// drafted is set, in place of those, where the chunk is taken from a draft.
	drafted *io.SectionReader
	chunkSummary
}

// chunkSummary is what the footer tells of a chunk.
type chunkSummary struct {
	// pagesByEncoding counts the data pages of each encoding.
	pagesByEncoding [format.RLEDictionary + 1]int32
	// These sizes include the headers of the pages.
	dictionarySize, compressedSize, uncompressedSize int
	bounds                                           bounds
}

// widenBounds makes the bounds of the chunk include those of a page.
func (c *chunk) widenBounds(physical format.Type, page bounds) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bounds.merge(physical, page)
}

// add takes the bytes that p was built into.
func (c *chunk) add(p *page, built parts, uncompressedSize int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.compressedSize += built.size()
	c.uncompressedSize += uncompressedSize
	if p.number == dictionaryPage {
		c.dictionary = built
		c.dictionarySize = built.size()
		return
	}
	for len(c.pages) <= p.number {
		c.pages = append(c.pages, nil)
	}
	c.pages[p.number] = built
	c.pagesByEncoding[p.encoding]++
}

// appendTo appends the bytes of the chunk, in the order of the file, as pieces for w.
func (c *chunk) appendTo(dst []piece, w io.Writer) []piece {
	if c.drafted != nil {
		return append(dst, piece{to: w, drafted: c.drafted})
	}
	for _, data := range c.dictionary {
		dst = append(dst, piece{to: w, data: data})
	}
	for _, page := range c.pages {
		for _, data := range page {
			dst = append(dst, piece{to: w, data: data})
		}
	}
	return dst
}

// memory returns the bytes that the pages take.
func (c *chunk) memory() int {
	const pageOverhead = 96 // This is about what the list of a page's parts takes.
	return c.compressedSize + pageOverhead*len(c.pages)
}

// metadata returns the footer's entry for the column's complete chunk, which
// starts at the given offset of the file.
func (c *column) metadata(codec format.CompressionCodec, rows int, offset int64) format.ColumnMetaData {
	chunk := &c.chunk
	m := format.ColumnMetaData{
		Type:                  c.physical,
		Encoding:              []format.Encoding{format.RLE}, // that of the levels
		PathInSchema:          []string{c.name},
		Codec:                 codec,
		NumValues:             int64(rows),
		TotalUncompressedSize: int64(chunk.uncompressedSize),
		TotalCompressedSize:   int64(chunk.compressedSize),
		DataPageOffset:        offset + int64(chunk.dictionarySize),
		Statistics:            c.chunkStatistics(rows),
	}
	listPages := func(kind format.PageType, encoding format.Encoding, count int32) {
		m.EncodingStats = append(m.EncodingStats, format.PageEncodingStats{PageType: kind, Encoding: encoding, Count: count})
		if !slices.Contains(m.Encoding, encoding) {
			m.Encoding = append(m.Encoding, encoding)
		}
	}
	if chunk.dictionarySize > 0 {
		m.DictionaryPageOffset = offset
		listPages(format.DictionaryPage, format.Plain, 1)
	}
	for encoding, count := range chunk.pagesByEncoding {
		if count > 0 {
			listPages(format.DataPage, format.Encoding(encoding), count)
		}
	}
	return m
}
