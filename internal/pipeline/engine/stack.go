package engine

import (
	"encoding/binary"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/internal/pipeline/rowstore"
)

// stack is some rows in the row store, sorted by the keys of their partitions. Its
// pieces are taken off in that order.
//
// The list of the pieces lies in the store too. A large input in many partitions has
// millions of them.
type stack struct {
	// rows and list are what has not been taken yet.
	rows, list rowstore.Ref
	// listed is the start of the list, which has been loaded and is no longer part of list.
	listed []byte
}

// piece is the rows that a stack has of one partition.
type piece struct {
	number      partition.Number
	rows, bytes uint32
}

// pieceSize is the size of a piece in a list.
const pieceSize = 2 + 4 + 4

func (p piece) appendTo(list []byte) []byte {
	list = binary.LittleEndian.AppendUint16(list, uint16(p.number))
	list = binary.LittleEndian.AppendUint32(list, p.rows)
	return binary.LittleEndian.AppendUint32(list, p.bytes)
}

func readPiece(list []byte) piece {
	return piece{
		number: partition.Number(binary.LittleEndian.Uint16(list)),
		rows:   binary.LittleEndian.Uint32(list[2:]),
		bytes:  binary.LittleEndian.Uint32(list[6:]),
	}
}

// take takes the next piece off, if that belongs to the partition. Otherwise the
// segment that it returns has no rows.
func (s *stack) take(store *rowstore.Store, number partition.Number) (segment, error) {
	if s.rows.Size == 0 {
		return segment{}, nil
	}
	if len(s.listed) == 0 {
		const piecesAtOnce = 64
		var ref rowstore.Ref
		ref, s.list = s.list.Cut(min(s.list.Size, piecesAtOnce*pieceSize))
		s.listed = make([]byte, ref.Size)
		if err := store.Read(s.listed, ref); err != nil {
			return segment{}, err
		}
		store.Release(ref)
	}
	p := readPiece(s.listed)
	if p.number != number {
		return segment{}, nil
	}
	s.listed = s.listed[pieceSize:]
	taken := segment{rows: int(p.rows)}
	taken.Ref, s.rows = s.rows.Cut(p.bytes)
	return taken, nil
}

// sorter makes stacks, and reuses its memory from one to the next.
type sorter struct {
	// entries has one for each row of the next stack.
	entries []entry
	// pieces are those of the last stack, in its order.
	pieces []piece

	// byNumber has a piece for each partition of the run, and places says where its next row goes.
	byNumber []piece
	places   []uint32
	sorted   []byte
}

// entry is the partition and the size of a row.
type entry struct {
	number partition.Number
	bytes  uint32
}

// add tells of the next row.
func (s *sorter) add(number partition.Number, bytes int) {
	s.entries = append(s.entries, entry{number, uint32(bytes)})
}

// stack sorts the rows that were added into a stack. keys has the key of each number.
func (s *sorter) stack(store *rowstore.Store, rows []byte, keys []partition.Key) (_ stack, err error) {
	s.measure(keys)
	if len(s.pieces) > 1 {
		rows = s.sort(rows)
	}
	s.entries = s.entries[:0]
	list := make([]byte, 0, len(s.pieces)*pieceSize)
	for _, p := range s.pieces {
		list = p.appendTo(list)
	}
	var made stack
	made.rows, err = store.Put(rows)
	if err != nil {
		return stack{}, err
	}
	made.list, err = store.Put(list)
	return made, err
}

// measure sets the pieces.
func (s *sorter) measure(keys []partition.Key) {
	s.byNumber = slices.Grow(s.byNumber[:0], len(keys))[:len(keys)]
	clear(s.byNumber)
	var present []partition.Number
	for _, e := range s.entries {
		p := &s.byNumber[e.number]
		if p.rows == 0 {
			p.number = e.number
			present = append(present, e.number)
		}
		p.rows++
		p.bytes += e.bytes
	}
	sortByKey(present, keys)
	s.pieces = s.pieces[:0]
	for _, number := range present {
		s.pieces = append(s.pieces, s.byNumber[number])
	}
}

// sort returns the rows in the order of the pieces. Those of one piece keep theirs.
func (s *sorter) sort(rows []byte) []byte {
	s.places = slices.Grow(s.places[:0], len(s.byNumber))[:len(s.byNumber)]
	var place uint32
	for _, p := range s.pieces {
		s.places[p.number] = place
		place += p.bytes
	}
	sorted := slices.Grow(s.sorted[:0], len(rows))[:len(rows)]
	// Not every goroutine may keep room for the largest record.
	if len(sorted) <= 2*largeRecord {
		s.sorted = sorted
	}
	for _, e := range s.entries {
		copy(sorted[s.places[e.number]:], rows[:e.bytes])
		s.places[e.number] += e.bytes
		rows = rows[e.bytes:]
	}
	return sorted
}
