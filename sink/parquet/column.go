package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

const (
	// wordSize is the size of a value that is held as a word of a vector.
	wordSize = 8
	// lengthSize is the size of the length that stands before text.
	lengthSize = 4
	// shortText is the most bytes of text that are copied, hashed or compared as
	// one block, which is the size of an AVX2 register.
	shortText = 32
)

// column holds the open page and the dictionary of one column. Only the encoder
// whose turn it is may change them.
//
// A value is either a word or text. In this package text is any value that a
// vector holds as a span, so bytes and wide decimals count as text too.
type column struct {
	name string
	// typ is that of its values, in which json counts as string.
	typ      table.Type
	physical format.Type
	optional bool
	// isUTF8 is set for strings, whose bounds must be cut between characters.
	isUTF8 bool
	// pageSize is the size at which a page is full.
	pageSize int
	// growsSlowly is set in a small file, where the open page may never get full.
	growsSlowly bool

	// encoding is that of the open page: RLEDictionary or Plain.
	encoding format.Encoding
	// values holds the values of the open page, which are not encoded yet. They are
	// 32-bit indexes into the dictionary, or words, or texts behind their lengths.
	values []byte
	levels levels
	// firstRow is the row of the row group at which the open page starts.
	firstRow int

	// valueCount and pageCount count the values that are not null, and the data
	// pages, in the row group.
	valueCount, pageCount int
	chunk                 chunk

	// totals sums up the row groups before this one.
	totals totals

	// dictionary is nil until a value needs it, and after it has been dropped.
	dictionary dictionary
	// dictionaryFailed is set when a dictionary is dropped, until a later one lasts
	// a whole row group. Meanwhile the column's dictionaries get no trial.
	dictionaryFailed bool
}

// holdsText reports whether the values of a physical type are text and not words.
func holdsText(physical format.Type) bool {
	return physical == format.ByteArray || physical == format.FixedLenByteArray
}

func (c *column) beginGroup() {
	c.encoding = format.RLEDictionary
	if c.physical == format.Boolean {
		c.encoding = format.Plain // An index would be no smaller than the value.
	}
	c.firstRow = 0
	c.levels.nextRow = 0
	c.valueCount = 0
	c.pageCount = 0
	c.chunk = chunk{}
}

// endGroup queues the last pages of a row group of so many rows.
func (c *column) endGroup(b *pageBuilder, rows int) {
	c.levels.addRun(nullLevel, rows)
	if c.encoding == format.RLEDictionary && c.valueCount > 0 {
		c.endDictionary(b)
		c.dictionary.reset()
		c.dictionaryFailed = false
		return
	}
	if len(c.values) == 0 {
		// The page has only nulls, for which not every reader takes every encoding.
		c.encoding = format.Plain
	}
	c.endPage(b, nil)
	c.dictionary = nil
}

// add takes the values of a batch, and queues the pages that they fill with b.
func (c *column) add(b *pageBuilder, v vector.Vector, place placement) {
	if place.smallRows > 0 && c.valueCount == 0 {
		c.startSmall(b, v, place)
	}
	if c.encoding == format.RLEDictionary {
		added := c.addIndexes(b, v, place)
		if added == len(v.Values) && c.keepsDictionary(b.sizes, place) {
			return
		}
		c.dropDictionary(b)
		v = v.Slice(added, len(v.Values))
	}
	if !holdsText(c.physical) {
		c.addFixed(b, place.firstRow, v.Rows, unsafecast.Slice[byte](v.Values))
		return
	}
	for len(v.Values) > 0 {
		added := c.addTexts(b, v, place.firstRow)
		v = v.Slice(added, len(v.Values))
	}
}

// addFixed adds words or indexes, which are in the given rows of a batch that
// starts at firstRow. They all go to one page, even if that makes it overfull.
func (c *column) addFixed(b *pageBuilder, firstRow int, rows []uint32, values []byte) {
	if len(rows) == 0 {
		return
	}
	c.addRows(firstRow, rows)
	if len(values) >= c.room() {
		c.endPage(b, values)
		return
	}
	c.reserve(len(values))
	c.values = append(c.values, values...)
}

// addTexts adds values until the page is full, and returns how many it added.
func (c *column) addTexts(b *pageBuilder, v vector.Vector, firstRow int) int {
	count, size := countFitting(v.Values, c.room())
	c.reserve(size + lengthSize + shortText)
	c.values = appendTexts(c.values, v.Data, v.Values[:count])
	if count == len(v.Values) {
		c.addRows(firstRow, v.Rows)
		return count
	}
	// The value that fills the page may be huge, so it is not copied to the page.
	last := literal.SpanText(v.Data, v.Values[count])
	c.values = binary.LittleEndian.AppendUint32(c.values, uint32(len(last)))
	c.addRows(firstRow, v.Rows[:count+1])
	c.endPage(b, last)
	return count + 1
}

// countFitting returns how many of the first spans take less than room bytes along
// with their lengths, and how many bytes they take.
func countFitting(spans []uint64, room int) (count, size int) {
	for i, span := range spans {
		next := size + lengthSize + vector.SpanLength(span)
		if next >= room {
			return i, size
		}
		size = next
	}
	return len(spans), size
}

// appendTexts appends texts behind their lengths. It copies a short text as a whole
// block, so dst must have capacity for them all and shortText bytes more.
func appendTexts(dst, data []byte, spans []uint64) []byte {
	type block [shortText]byte
	at := len(dst)
	dst = dst[:cap(dst)]
	for _, span := range spans {
		start, length := vector.SpanStart(span), vector.SpanLength(span)
		binary.LittleEndian.PutUint32(dst[at:], uint32(length))
		at += lengthSize
		if length <= shortText {
			text := block(data[start : start+shortText])
			*(*block)(dst[at:]) = text
		} else {
			copy(dst[at:], data[start:start+length])
		}
		at += length
	}
	return dst[:at]
}

// addRows notes that the given rows, of a batch that starts at firstRow, have values.
func (c *column) addRows(firstRow int, rows []uint32) {
	c.valueCount += len(rows)
	c.levels.add(firstRow, rows)
}

// room returns the bytes that remain until the open page is full.
func (c *column) room() int { return c.pageSize - len(c.values) - len(c.levels.data) }

// reserve makes room for n more bytes of values. Unlike append, it reaches the size
// of a page in few steps and does not go far beyond it.
func (c *column) reserve(n int) {
	need := len(c.values) + n
	if need > cap(c.values) {
		size := max(need, min(4*need, c.pageSize+2*shortText))
		if c.growsSlowly {
			size = min(size, need+len(c.values))
		}
		c.values = append(make([]byte, 0, size), c.values...)
	}
}

// endPage queues the open page, unless it has no rows, and opens the next. The
// page's values are c.values followed by tail.
func (c *column) endPage(b *pageBuilder, tail []byte) {
	rows := c.levels.nextRow - c.firstRow
	if rows > 0 {
		p := page{column: c, number: c.pageCount, encoding: c.encoding, count: rows, values: c.values, tail: tail}
		if c.optional {
			p.levels = c.levels.data
		}
		b.queue(p)
		c.pageCount++
	}
	c.values = c.values[:0]
	c.levels.data = c.levels.data[:0]
	c.firstRow = c.levels.nextRow
}

// pageMemory returns the memory of the open page and the finished ones.
func (c *column) pageMemory() int { return c.chunk.memory() + cap(c.values) }
