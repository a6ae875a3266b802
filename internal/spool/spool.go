// Package spool is a queue of records on disk, for what a feed cannot read again.
// One goroutine writes, one reads, and any may sync.
//
// The records lie in small files, called segments, which are written once and
// removed whole:
//
//	spool.json              the spool's id and the kind of its records
//	000000000041-KQ3ZP7WA   sealed, and handed to the reader
//	000000000042-XC5T2MNB   being written
//
// The reader takes whole segments, and seals the last one to get at it. A process
// never adds to a segment of an earlier one, so a torn end needs no repair.
//
// The spool does not store how far it has been read. That is a [Position] in the
// destination's checkpoint, which commits with the rows. Names of segments are never used
// twice, so a position cannot come to mean other records than it did.
package spool

import (
	"crypto/rand"
	"hash/crc32"
	"sync"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/table"
)

// defaultLimit is the size at which a spool takes no more, unless it is given another.
const defaultLimit = 1 << 30

const (
	largestSegment = 1 << 20
	// fewestSegments make up a full spool, so that it regains room bit by bit.
	fewestSegments = 8
	// A record takes about this much of the reader's memory, however small it is.
	leastWeight = 160
)

// Spool is an open spool.
type Spool struct {
	limit int64
	// notify is told when the spool or its disk is full, and of damage.
	notify func(table.Note)
	store  store
	// folder is the store if that is on disk, and otherwise nil.
	folder *folder
	id     string
	// seed starts each checksum.
	seed uint32
	// urgent and released each hold at most one signal.
	urgent, released chan struct{}
	// records are those of the last read, and buffer has their data.
	records []Record
	buffer  []byte

	// syncing is held through a sync, so that a second one cannot return before it.
	syncing sync.Mutex
	// syncErr stays once it is set, because the system reports a lost write only once.
	syncErr error

	mu       sync.Mutex
	segments []*segment
	// sequence is the highest number that a segment has had.
	sequence int64
	// size and count add up the segments.
	size, count int64
	// read counts the segments that the reader has had.
	read int
	// done is the last position that was released.
	done Position
	// namesChanged is set once a segment has come or gone, until the folder is synced.
	namesChanged bool
	// toldFull is set from the note that the spool is full until it is half empty.
	toldFull bool
	// end is why no more will be written.
	end error
}

type segment struct {
	name        string
	size, count int64
	// sealed is set once nothing more is written to it.
	sealed bool
	// unsynced is set while the disk may lack some of it.
	unsynced bool
	// damageTold is set once a note has told of damage in it.
	damageTold bool
}

// weight is what a segment counts for in a batch.
func (s *segment) weight() int64 { return max(s.size, s.count*leastWeight) }

// InMemory returns a spool that holds two batches, and nothing beyond its process.
func InMemory() *Spool {
	quiet := func(table.Note) {} // It is small, and so it is full all the time.
	return newSpool(&memory{segments: map[string][]byte{}}, rand.Text(), 2*feed.BatchBytes, quiet)
}

func newSpool(to store, id string, limit int64, notify func(table.Note)) *Spool {
	return &Spool{
		store:    to,
		id:       id,
		limit:    limit,
		notify:   notify,
		seed:     crc32.Checksum([]byte(id), castagnoli),
		urgent:   make(chan struct{}, 1),
		released: make(chan struct{}, 1),
	}
}

// Size returns the bytes and the number of records that the spool holds.
func (s *Spool) Size() (bytes, records int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size, s.count
}

// Close syncs the spool and unlocks it. Nothing may be written from then on.
func (s *Spool) Close() error {
	err := s.Sync()
	s.store.close()
	return err
}

// signal leaves a signal in c, unless it has one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
