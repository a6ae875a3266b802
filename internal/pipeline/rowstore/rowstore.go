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
// so disk space comes free while the output grows.
package rowstore

import (
	"fmt"
	"sync"

	"github.com/unnest/unnest/internal/plumbing/hugepage"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// Shelves grow with the total, so that small runs stay small and files stay few.
const (
	smallestBlock = 4 << 10
	largestBlock  = 8 << 20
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

// Store is safe for concurrent use, but every Put must come before the first Release.
// [Store.Recycle] starts that anew.
type Store struct {
	mu  sync.Mutex
	dir string
	// budget is the memory that is left for new blocks.
	budget int64
	// total counts the bytes that have been put.
	total   int64
	shelves []*shelf
	// idle lists the shelves that may have room and that no one is writing to.
	idle []*shelf
	// writers counts the calls of Put that are under way.
	writers int64
}

// shelf is a block of memory or a file.
type shelf struct {
	index  int32
	memory []byte
	file   *tempfile.File

	capacity int64
	// used counts the bytes that were written, and live those not yet released.
	used, live int64
	// reusable is set where the shelf takes new bytes once its old ones are released.
	reusable bool
}

// Reset empties the store, and sets its budget and the folder for its files.
func (s *Store) Reset(budget int64, dir string) {
	for _, shelf := range s.shelves {
		shelf.close()
	}
	s.budget = budget
	s.dir = dir
	s.total = 0
	if len(s.shelves) == 0 || len(s.shelves[0].memory) != smallestBlock {
		s.shelves, s.idle = nil, nil
		return
	}
	// The first block stays, which spares the next small run an allocation.
	first := s.shelves[0]
	first.used, first.live = 0, 0
	first.reusable = false
	clear(s.shelves)
	clear(s.idle[:cap(s.idle)])
	s.shelves = append(s.shelves[:0], first)
	s.idle = append(s.idle[:0], first)
}

// Put stores a copy of data.
func (s *Store) Put(data []byte) (Ref, error) {
	size := int64(len(data))
	shelf, err := s.take(size)
	if err != nil {
		return Ref{}, err
	}
	defer s.giveBack(shelf, size)
	ref := Ref{offset: shelf.used, shelf: shelf.index, Size: uint32(size)}
	return ref, shelf.write(data, ref.offset)
}

// take returns a shelf with room for size bytes, for the caller alone.
func (s *Store) take(size int64) (*shelf, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total += size
	s.writers++
	// A shelf that lacks the room counts as full, and does not become idle again.
	for len(s.idle) > 0 {
		last := len(s.idle) - 1
		shelf := s.idle[last]
		s.idle = s.idle[:last]
		if shelf.capacity-shelf.used >= size {
			return shelf, nil
		}
	}
	return s.addShelf(size)
}

// giveBack makes a shelf idle again after size bytes were written to it.
func (s *Store) giveBack(shelf *shelf, size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf.used += size
	shelf.live += size
	s.idle = append(s.idle, shelf)
	s.writers--
}

// addShelf makes a shelf for at least size bytes, in memory if the budget allows.
func (s *Store) addShelf(size int64) (*shelf, error) {
	added := &shelf{index: int32(len(s.shelves))}
	storedBefore := s.total - size
	blockSize := max(size, smallestBlock, min(2*storedBefore, largestBlock))
	if blockSize <= min(s.budget, largestBlock) {
		added.capacity = blockSize
		added.memory = hugepage.Bytes(int(blockSize))
		s.budget -= blockSize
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

// Recycle lets new bytes be put while those that are stored now are released, and
// gives them their room. Writing over a file also costs much less than growing one.
func (s *Store) Recycle() {
	s.idle = nil
	for _, shelf := range s.shelves {
		shelf.reusable = true
	}
}

// Read copies the bytes at ref to dst, which must have their size.
func (s *Store) Read(dst []byte, ref Ref) error {
	s.mu.Lock()
	shelf := s.shelves[ref.shelf]
	s.mu.Unlock()
	return shelf.read(dst, ref.offset)
}

// Release says that the bytes at ref will not be read again.
func (s *Store) Release(ref Ref) {
	s.mu.Lock()
	shelf := s.shelves[ref.shelf]
	shelf.live -= int64(ref.Size)
	unused := shelf.live == 0
	reused := unused && shelf.reusable
	if reused {
		shelf.reusable = false
		shelf.used = 0
		s.idle = append(s.idle, shelf)
	}
	s.mu.Unlock()
	if unused && !reused {
		shelf.close()
	}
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
