// Package rowstore keeps rows from the time they are read until they are
// written: in memory up to a budget, and beyond it in scratch files.
//
//	var store rowstore.Store
//	store.Reset(64<<20, "")
//	ref, err := store.Put(rows) // while reading, on many goroutines
//	err = store.Read(buffer, ref) // while writing, on many goroutines
//	store.Release(ref)
//	store.Reset(0, "") // closes the files that are left
//
// The bytes lie on shelves, each of which is a block of memory or a file. A
// goroutine has a shelf to itself while it copies to it, so goroutines do not
// wait for each other. A file is closed once all its bytes have been released,
// so disk space comes free while the output grows. A block is then used again.
package rowstore

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/plumbing/hugepage"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// Shelves grow with the total, so that small runs stay small and files stay few.
const (
	smallestBlock = 4 << 10
	largestBlock  = 8 << 20
	briefBlock    = 2 << 20
	smallestFile  = 16 << 20
	// filesPerDoubling is how many files each goroutine fills while the total doubles.
	filesPerDoubling = 8
)

// Ref is the place of some stored bytes.
type Ref struct {
	offset int64
	shelf  int32
	Size   uint32
}

// Cut divides the bytes at r after the first size of them.
func (r Ref) Cut(size uint32) (first, rest Ref) {
	first = Ref{offset: r.offset, shelf: r.shelf, Size: size}
	rest = Ref{offset: r.offset + int64(size), shelf: r.shelf, Size: r.Size - size}
	return first, rest
}

// AppendTo appends r as bytes, so that lists of places can be stored too.
func (r Ref) AppendTo(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(r.offset))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(r.shelf))
	return binary.LittleEndian.AppendUint32(dst, r.Size)
}

// CutRef returns the place that data starts with, and the bytes after it.
func CutRef(data []byte) (r Ref, rest []byte) {
	r.offset = int64(binary.LittleEndian.Uint64(data))
	r.shelf = int32(binary.LittleEndian.Uint32(data[8:]))
	r.Size = binary.LittleEndian.Uint32(data[12:])
	return r, data[16:]
}

// Store is safe for concurrent use.
type Store struct {
	mu  sync.Mutex
	dir string
	// budget is the memory that is left for new blocks, and inMemory what the blocks take.
	budget, inMemory int64
	// total counts the bytes that have been put and not released.
	total   int64
	shelves []*shelf
	// idle lists the shelves that may have room and that no one is writing to, for each stay.
	idle [2][]*shelf
	// writers counts the calls of Put that are under way.
	writers int64
}

// stay is how long bytes are kept. Those of different stays do not share a shelf, since
// one piece that stays for long would keep it from being used again.
type stay int

const (
	long stay = iota
	brief
)

// padding returns the room that stays free after each piece; see [Store.View].
func (s stay) padding() int64 { return int64(s) * row.Pad }

// shelf is a block of memory or a file.
type shelf struct {
	index  int32
	memory []byte
	file   *tempfile.File

	capacity int64
	// used counts the bytes that were written, and live those not yet released.
	used, live int64
	// packed has the size of the bytes that are compressed, by their offset.
	packed map[int64]uint32
	stay   stay
	// reusable is set where a file takes new bytes once its old ones are released.
	reusable bool
	// isBusy is set while someone writes to the shelf, and isIdle while it is listed so.
	isBusy, isIdle bool
}

// Reset empties the store, and sets its budget and the folder for its files.
func (s *Store) Reset(budget int64, dir string) {
	for _, shelf := range s.shelves {
		shelf.close()
	}
	s.budget = budget
	s.inMemory = 0
	s.dir = dir
	s.total = 0
	if len(s.shelves) == 0 || len(s.shelves[0].memory) != smallestBlock {
		s.shelves, s.idle = nil, [2][]*shelf{}
		return
	}
	// The first block stays, which spares the next small run an allocation.
	first := s.shelves[0]
	*first = shelf{memory: first.memory, capacity: first.capacity, isIdle: true}
	idle := s.idle[long]
	clear(s.shelves)
	clear(idle[:cap(idle)])
	s.shelves = append(s.shelves[:0], first)
	s.idle = [2][]*shelf{long: append(idle[:0], first)}
}

// InMemory returns the bytes of memory that the store has taken.
func (s *Store) InMemory() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inMemory
}

// Put stores a copy of data.
func (s *Store) Put(data []byte) (Ref, error) { return s.put(data, long) }

// PutBriefly is [Store.Put] for bytes that will soon be released.
func (s *Store) PutBriefly(data []byte) (Ref, error) { return s.put(data, brief) }

func (s *Store) put(data []byte, stay stay) (Ref, error) {
	size := int64(len(data))
	if size == 0 {
		return Ref{}, nil
	}
	shelf, err := s.take(size, stay)
	if err != nil {
		return Ref{}, err
	}
	defer s.giveBack(shelf, size)
	ref := Ref{offset: shelf.used, shelf: shelf.index, Size: uint32(size)}
	return ref, shelf.write(data, ref.offset)
}

// take returns a shelf with room for size bytes, for the caller alone.
func (s *Store) take(size int64, stay stay) (*shelf, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total += size
	s.writers++
	// A shelf that lacks the room counts as full, and becomes idle again only when it is empty.
	for len(s.idle[stay]) > 0 {
		last := len(s.idle[stay]) - 1
		shelf := s.idle[stay][last]
		s.idle[stay] = s.idle[stay][:last]
		shelf.isIdle = false
		if shelf.capacity-shelf.used >= size+stay.padding() {
			shelf.isBusy = true
			return shelf, nil
		}
	}
	return s.addShelf(size, stay)
}

// giveBack makes a shelf idle again after size bytes were written to it.
func (s *Store) giveBack(shelf *shelf, size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf.used += size + shelf.stay.padding()
	shelf.live += size
	shelf.isBusy = false
	s.makeIdle(shelf)
	s.writers--
}

func (s *Store) makeIdle(shelf *shelf) {
	if !shelf.isIdle {
		shelf.isIdle = true
		s.idle[shelf.stay] = append(s.idle[shelf.stay], shelf)
	}
}

// addShelf makes a shelf for at least size bytes, in memory if the budget allows.
func (s *Store) addShelf(size int64, stay stay) (*shelf, error) {
	added := &shelf{index: int32(len(s.shelves)), stay: stay, reusable: stay == brief, isBusy: true}
	storedBefore := s.total - size
	blockSize := max(size, smallestBlock, min(2*storedBefore, largestBlock))
	if stay == brief {
		blockSize = max(size+stay.padding(), min(briefBlock, s.budget/4))
	}
	if blockSize <= min(s.budget, largestBlock) {
		added.capacity = blockSize
		added.memory = hugepage.Bytes(int(blockSize))
		s.budget -= blockSize
		s.inMemory += blockSize
	} else {
		file, err := tempfile.Scratch(s.dir)
		if err != nil {
			return nil, err
		}
		added.capacity = max(size, smallestFile, s.total/(filesPerDoubling*s.writers))
		added.file = file
		file.Expect(min(added.capacity, 2*s.total))
	}
	s.shelves = append(s.shelves, added)
	return added, nil
}

// Recycle gives new bytes the room of those that are stored now, as those are released.
// Writing over a file costs much less than growing one.
func (s *Store) Recycle() {
	s.idle = [2][]*shelf{}
	for _, shelf := range s.shelves {
		shelf.stay = long
		shelf.reusable = true
		shelf.isIdle = false
	}
}

// Read copies the bytes at ref to dst, which must have their size.
func (s *Store) Read(dst []byte, ref Ref) error {
	if ref.Size == 0 {
		return nil
	}
	s.mu.Lock()
	shelf := s.shelves[ref.shelf]
	packedSize, isPacked := shelf.packed[ref.offset]
	s.mu.Unlock()
	if isPacked {
		return shelf.unpack(dst, ref.offset, packedSize)
	}
	return shelf.read(dst, ref.offset)
}

// View returns the bytes at ref where they lie, if that is in memory and they were put
// briefly, and otherwise nil. They are valid until they are released, and have
// [row.Pad] bytes of capacity behind them that no one writes to.
func (s *Store) View(ref Ref) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf := s.shelves[ref.shelf]
	if shelf.memory == nil || shelf.stay != brief {
		return nil
	}
	return shelf.memory[ref.offset:][: ref.Size : ref.Size+row.Pad]
}

// Release says that the bytes at ref will not be read again.
func (s *Store) Release(ref Ref) {
	if ref.Size == 0 {
		return
	}
	if unused := s.release(ref); unused != nil {
		unused.close()
	}
}

// release returns the shelf if that is a file which is no longer needed.
func (s *Store) release(ref Ref) (unused *shelf) {
	s.mu.Lock()
	defer s.mu.Unlock()
	released := s.shelves[ref.shelf]
	if packedSize, isPacked := released.packed[ref.offset]; isPacked {
		delete(released.packed, ref.offset)
		ref.Size = packedSize
	}
	released.live -= int64(ref.Size)
	s.total -= int64(ref.Size)
	if released.live > 0 || released.isBusy {
		return nil
	}
	if released.file != nil && !released.reusable {
		s.idle[released.stay] = slices.DeleteFunc(s.idle[released.stay], func(other *shelf) bool { return other == released })
		return released
	}
	released.reusable = released.stay == brief
	released.used = 0
	s.makeIdle(released)
	return nil
}

func (s *shelf) write(data []byte, offset int64) error {
	if s.file == nil {
		copy(s.memory[offset:], data)
		return nil
	}
	if _, err := s.file.WriteAt(data, offset); err != nil {
		return fmt.Errorf("keep rows in the temporary folder: %w", err)
	}
	return nil
}

func (s *shelf) read(dst []byte, offset int64) error {
	if s.file == nil {
		copy(dst, s.memory[offset:])
		return nil
	}
	if _, err := s.file.ReadAt(dst, offset); err != nil {
		return fmt.Errorf("read rows back from the temporary folder: %w", err)
	}
	return nil
}

func (s *shelf) close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in a scratch file can be lost.
	}
}
