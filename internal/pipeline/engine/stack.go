package engine

import (
	"encoding/binary"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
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
	// pieces are those of the last stack, in its order.
	pieces []piece

	// byNumber has a piece for each partition of the run, and places says where its next row goes.
	byNumber []piece
	places   []uint32
	sorted   []byte
}

// stack sorts rows into a stack. numbers has the partition of each, and keys the key of each number.
func (s *sorter) stack(store *rowstore.Store, rows []byte, numbers []partition.Number, keys []partition.Key) (_ stack, err error) {
	s.measure(rows, numbers, keys)
	if len(s.pieces) > 1 {
		rows = s.sort(rows, numbers)
	}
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
	if len(s.sorted) > 2*largeRecord {
		s.sorted = nil // Not every goroutine may keep room for the largest record.
	}
	return made, err
}

// measure sets the pieces.
func (s *sorter) measure(rows []byte, numbers []partition.Number, keys []partition.Key) {
	s.byNumber = slices.Grow(s.byNumber[:0], len(keys))[:len(keys)]
	clear(s.byNumber)
	var present []partition.Number
	at := 0
	for _, number := range numbers {
		_, end := row.Next(rows, at)
		p := &s.byNumber[number]
		if p.rows == 0 {
			p.number = number
			present = append(present, number)
		}
		p.rows++
		p.bytes += uint32(end - at)
		at = end
	}
	sortByKey(present, keys)
	s.pieces = s.pieces[:0]
	for _, number := range present {
		s.pieces = append(s.pieces, s.byNumber[number])
	}
}

// sort returns the rows in the order of the pieces. Those of one piece keep theirs.
func (s *sorter) sort(rows []byte, numbers []partition.Number) []byte {
	s.places = slices.Grow(s.places[:0], len(s.byNumber))[:len(s.byNumber)]
	var place uint32
	for _, p := range s.pieces {
		s.places[p.number] = place
		place += p.bytes
	}
	s.sorted = slices.Grow(s.sorted[:0], len(rows))[:len(rows)]
	at := 0
	for _, number := range numbers {
		_, end := row.Next(rows, at)
		copy(s.sorted[s.places[number]:], rows[at:end])
		s.places[number] += uint32(end - at)
		at = end
	}
	return s.sorted
}
