package filemerge

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/unnest/unnest/internal/plumbing/disksort"
	"github.com/unnest/unnest/table"
)

const (
	// sortMemory is what each sorter of a merge holds.
	sortMemory = 16 << 20
	// filterWords is the size of a contest's filter. With ten million records, it still
	// keeps out nine of ten stored rows that have another key.
	filterWords = 1 << 20
)

// contest sorts records and their stored rivals, so that those with one key stand
// together and the winner comes first. An entry of its sorter has these parts:
//
//	the hash of the identity, which makes the sorting fast
//	the identity, behind its length
//	the version's [table.Merge.Rank], highest first
//	the number of the record, latest first; what is stored has 0
//	the other fields of the contender
type contest struct {
	merge  *table.Merge
	sorter *disksort.Sorter
	// filter is a Bloom filter of the records' identities.
	filter      []uint64
	entry, rank []byte
}

// contender is a record, or something stored that has the same key.
type contender struct {
	kind contenderKind
	// number counts the records from 1.
	number int64
	// id is the _id of a stored row, or 0 if it has none.
	id int64
	// position is that of a record's first row, or else a [removal.position].
	position int64
	rows     int64
	// data has the version of a new deletion, or the user's values in a stored row.
	data []byte

	// These two are set only on the way out.
	identity []byte
	isFirst  bool
}

type contenderKind byte

const (
	newRecord contenderKind = iota
	// versionedDeletion is a new record without rows that must be remembered if it wins.
	versionedDeletion
	storedRow
	storedDeletion
)

func (c *contender) isRecord() bool { return c.number > 0 }

func newContest(m *table.Merge) *contest {
	return &contest{merge: m, sorter: disksort.New(m.TempDir, sortMemory), filter: make([]uint64, filterWords)}
}

func (c *contest) close() error {
	c.filter = nil
	return c.sorter.Close()
}

// filterBits returns the word of the filter for a hash, and the bits in it.
func filterBits(hash uint64) (word, bits uint64) {
	return (hash >> 18) % filterWords, 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

// mayHaveRecord reports false only if no record with that identity has entered.
func (c *contest) mayHaveRecord(identity []byte) bool {
	word, bits := filterBits(xxh3.Hash(identity))
	return c.filter[word]&bits == bits
}

func (c *contest) enter(identity []byte, version table.Cell, who *contender) error {
	hash := xxh3.Hash(identity)
	if who.isRecord() {
		word, bits := filterBits(hash)
		c.filter[word] |= bits
	}
	e := binary.BigEndian.AppendUint64(c.entry[:0], hash)
	e = binary.AppendUvarint(e, uint64(len(identity)))
	e = append(e, identity...)
	c.rank = c.merge.Rank(c.rank[:0], version)
	e = appendFalling(e, c.rank)
	e = binary.BigEndian.AppendUint64(e, ^uint64(who.number))
	e = append(e, byte(who.kind))
	// Stored rows of one version come in the order of their ids.
	e = binary.BigEndian.AppendUint64(e, uint64(who.id))
	e = binary.AppendUvarint(e, uint64(who.position))
	e = binary.AppendUvarint(e, uint64(who.rows))
	e = append(e, who.data...)
	c.entry = e
	return c.sorter.Add(c.entry)
}

// fallingEnd ends what appendFalling writes. It is above all that can stand in its
// place, so a rank comes after the longer ones that start with it.
var fallingEnd = []byte{0xff, 0xff}

// appendFalling appends bytes that sort the other way than rank does.
func appendFalling(dst, rank []byte) []byte {
	for _, b := range rank {
		dst = append(dst, ^b)
		if b == 0 {
			dst = append(dst, 0) // This tells it from the end.
		}
	}
	return append(dst, fallingEnd...)
}

// standings yields all contenders, key by key. Each is valid until the next.
func (c *contest) standings() iter.Seq2[*contender, error] {
	return func(yield func(*contender, error) bool) {
		var who contender
		// The key is the hash and the identity, so it is never empty.
		var lastKey []byte
		for entry, err := range c.sorter.Sorted() {
			if err != nil {
				yield(nil, err)
				return
			}
			key := who.decode(entry)
			who.isFirst = !bytes.Equal(key, lastKey)
			lastKey = append(lastKey[:0], key...)
			if !yield(&who, nil) {
				return
			}
		}
	}
}

// decode reads an entry, and returns the part of it that stands for the key.
func (c *contender) decode(entry []byte) (key []byte) {
	const word = 8
	size, rest := cutNumber(entry[word:])
	c.identity, rest = rest[:size], rest[size:]
	key = entry[:len(entry)-len(rest)]
	_, rest, _ = bytes.Cut(rest, fallingEnd)
	c.number = int64(^binary.BigEndian.Uint64(rest))
	c.kind = contenderKind(rest[word])
	c.id = int64(binary.BigEndian.Uint64(rest[word+1:]))
	c.position, rest = cutNumber(rest[2*word+1:])
	c.rows, c.data = cutNumber(rest)
	return key
}

func cutNumber(data []byte) (n int64, rest []byte) {
	value, size := binary.Uvarint(data)
	return int64(value), data[size:]
}
