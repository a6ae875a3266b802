package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// page is a full page that is not yet encoded.
type page struct {
	column *column
	// number is its place among the data pages of its chunk, or dictionaryPage.
	number   int
	encoding format.Encoding
	// count is the number of rows, or that of the entries of a dictionary.
	count int
	// levels tells which rows are null. It is nil where none can be.
	levels []byte
	// values has the form of the values of a [column], and tail continues it. In a
	// queued page, tail is either empty or a huge last text that is still in its batch.
	values, tail []byte
}

// dictionaryPage is the number of the page that holds a dictionary.
const dictionaryPage = -1

// pageBuilder encodes and compresses pages on one goroutine. While its encoder has
// the turn at a stripe, pages are only queued. They are built afterwards, when no
// other encoder waits for that.
type pageBuilder struct {
	sizes      *sizes
	compressor compressor
	// spool takes the finished pages, and thrift writes their headers to it.
	spool  spool
	thrift *thrift.Encoder

	// queued holds the pages to build, and arena their bytes.
	queued []page
	arena  []byte

	// These are scratch space, which is kept to save allocations.
	header  pageHeader
	indexes []int32
	encoded []byte
}

// pageHeader is format.PageHeader without the statistics of a page. That type would
// always write them, with a wrong count of nulls.
type pageHeader struct {
	Type             format.PageType                          `thrift:"1,required"`
	UncompressedSize int32                                    `thrift:"2,required"`
	CompressedSize   int32                                    `thrift:"3,required"`
	Data             thrift.Null[dataPageHeader]              `thrift:"5,optional"`
	Dictionary       thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
}

type dataPageHeader struct {
	NumValues        int32           `thrift:"1,required"`
	Encoding         format.Encoding `thrift:"2,required"`
	DefinitionLevels format.Encoding `thrift:"3,required"`
	RepetitionLevels format.Encoding `thrift:"4,required"`
}

func newPageBuilder(codec format.CompressionCodec, s *sizes, pool *slabPool) *pageBuilder {
	b := &pageBuilder{sizes: s, compressor: compressor{codec: codec}, spool: spool{pool: pool}}
	b.thrift = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&b.spool))
	return b
}

// alloc returns an empty slice of the arena with capacity for n bytes. It is aligned
// for words, and has room for one more, so that a word can be loaded at any byte.
func (b *pageBuilder) alloc(n int) []byte {
	words := (n+wordSize-1)/wordSize + 1
	size := words * wordSize
	if cap(b.arena)-len(b.arena) < size {
		// Earlier slices keep the old arena alive, so nothing needs to be copied.
		b.arena = make([]byte, 0, max(size, 2*cap(b.arena)))
	}
	start := len(b.arena)
	b.arena = b.arena[:start+size]
	return b.arena[start : start : start+size]
}

// queue copies a data page out of its column, which can then go on with the next.
func (b *pageBuilder) queue(p page) {
	if p.levels != nil {
		// In the file, the levels stand behind their length.
		levels := b.alloc(lengthSize + len(p.levels))
		levels = binary.LittleEndian.AppendUint32(levels, uint32(len(p.levels)))
		levels = append(levels, p.levels...)
		p.levels = levels
	}
	// A huge text is compressed straight from its batch. Any other tail joins the values.
	isHugeText := len(p.tail) >= pieceSize && p.column.physical == format.ByteArray && p.encoding == format.Plain
	var tail []byte
	if !isHugeText {
		tail = p.tail
		p.tail = nil
	}
	values := b.alloc(len(p.values) + len(tail))
	values = append(values, p.values...)
	values = append(values, tail...)
	p.values = values
	b.queued = append(b.queued, p)
}

// queueDictionary queues a copy of a column's dictionary, unless that is empty.
func (b *pageBuilder) queueDictionary(c *column) {
	entries, size := c.dictionary.size()
	if entries == 0 {
		return
	}
	values := c.dictionary.appendTo(b.alloc(size))
	b.queued = append(b.queued, page{column: c, number: dictionaryPage, encoding: format.Plain, count: entries, values: values})
}

// buildQueued builds the queued pages and gives them to their chunks.
func (b *pageBuilder) buildQueued() error {
	for i := range b.queued {
		if err := b.build(&b.queued[i]); err != nil {
			return err
		}
	}
	clear(b.queued)
	b.queued = b.queued[:0]
	b.arena = b.arena[:0]
	return nil
}

func (b *pageBuilder) build(p *page) error {
	c := p.column
	// A page of indexes adds nothing to the bounds: its values are in the dictionary's page.
	if p.encoding != format.RLEDictionary {
		c.chunk.widenBounds(c.physical, boundsOf(c.physical, p.values, p.tail))
	}
	content := parts{p.levels, b.encode(p), p.tail}
	holdsIntegers := c.physical == format.Int64 && p.encoding == format.Plain
	if err := b.compressor.compress(&b.spool, content, holdsIntegers); err != nil {
		return err
	}
	// The header holds the size of the body. So it is spooled after the body, and
	// then listed before it. Most pages have these two parts and no more.
	built := make(parts, 0, 2)
	built = b.spool.takeParts(built)
	if err := b.spoolHeader(p, content.size(), built.size()); err != nil {
		return err
	}
	var headerParts [2][]byte
	header := b.spool.takeParts(headerParts[:0])
	built = slices.Insert(built, 0, header...)
	c.chunk.add(p, built, header.size()+content.size())
	return nil
}

func (b *pageBuilder) spoolHeader(p *page, uncompressedSize, compressedSize int) error {
	b.header = pageHeader{UncompressedSize: int32(uncompressedSize), CompressedSize: int32(compressedSize)}
	if p.number == dictionaryPage {
		b.header.Type = format.DictionaryPage
		b.header.Dictionary = thrift.New(format.DictionaryPageHeader{NumValues: int32(p.count), Encoding: p.encoding})
	} else {
		b.header.Type = format.DataPage
		b.header.Data = thrift.New(dataPageHeader{
			NumValues:        int32(p.count),
			Encoding:         p.encoding,
			DefinitionLevels: format.RLE,
			RepetitionLevels: format.RLE,
		})
	}
	return b.thrift.Encode(&b.header)
}

// encode returns the values of a page in its encoding. It may overwrite them.
func (b *pageBuilder) encode(p *page) []byte {
	if p.encoding == format.RLEDictionary {
		b.encoded = appendIndexes(b.encoded[:0], unsafecast.Slice[int32](p.values))
		return b.encoded
	}
	return encodePlain(p.column.physical, p.values)
}
