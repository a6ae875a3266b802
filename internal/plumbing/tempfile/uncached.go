package tempfile

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/plumbing/hugepage"
)

// A disk takes blocks whose place and size are multiples of its own, which these are.
const (
	blockSize     = 2 << 20
	blocksPerFile = 4
	// uncachedFrom is how much of each file goes through the cache. Small files would gain nothing.
	uncachedFrom = 2 * blockSize
)

// uncachedTurn is held by the one file that is written so, which limits the memory of the blocks.
var uncachedTurn sync.Mutex

// blockMemory hands the blocks on to the next file. Go starts such a large buffer
// at a page, as the disk needs it.
var blockMemory = sync.Pool{New: func() any { return new(hugepage.Bytes(blocksPerFile * blockSize)) }}

// uncached sends the rest of a large file straight to the disk, in the background. The file must
// reach the disk anyway, and a copy in the system's cache would cost as much as making the text.
type uncached struct {
	// file is the output, and straight is the same file, opened to pass the cache.
	file, straight *os.File
	memory         *[]byte
	// open is the block that is being filled.
	open block
	// Blocks go to the goroutine that writes them when they are full, and come back as written.
	full, written chan block
	// err is the first failure.
	err error
}

type block struct {
	data   []byte
	offset int64
	err    error
}

// newUncached goes on with a file of so many bytes. It returns nil where the file
// must stay with the cache.
func newUncached(file *os.File, size int64) *uncached {
	if !uncachedTurn.TryLock() {
		return nil
	}
	straight, err := openUncached(file)
	if err != nil {
		uncachedTurn.Unlock()
		return nil
	}
	u := &uncached{file: file, straight: straight}
	u.full = make(chan block, blocksPerFile)
	u.written = make(chan block, blocksPerFile)
	u.memory = blockMemory.Get().(*[]byte)
	for data := range slices.Chunk(*u.memory, blockSize) {
		u.written <- block{data: data}
	}
	u.openBlock(size)
	go u.writeBlocks()
	return u
}

func (u *uncached) write(p []byte) error {
	for len(p) > 0 && u.err == nil {
		fits := min(len(p), blockSize-len(u.open.data))
		u.open.data = append(u.open.data, p[:fits]...)
		p = p[fits:]
		if len(u.open.data) == blockSize {
			u.full <- u.open
			u.openBlock(u.open.offset + blockSize)
		}
	}
	return u.err
}

// openBlock waits until a block is free.
func (u *uncached) openBlock(offset int64) {
	free := <-u.written
	u.err = free.err
	u.open = block{data: free.data[:0], offset: offset}
}

func (u *uncached) writeBlocks() {
	defer close(u.written)
	for b := range u.full {
		if _, err := u.straight.WriteAt(b.data, b.offset); err != nil {
			// The ordinary way either works, or fails with the real cause.
			_, b.err = u.file.WriteAt(b.data, b.offset)
		}
		u.written <- b
	}
}

// close returns once the file has all bytes.
func (u *uncached) close() error {
	defer uncachedTurn.Unlock()
	defer blockMemory.Put(u.memory)
	close(u.full)
	for b := range u.written {
		u.err = cmp.Or(u.err, b.err)
	}
	_ = u.straight.Close() // The sync of the file tells of any failure.
	if u.err != nil {
		return u.err
	}
	_, err := u.file.WriteAt(u.open.data, u.open.offset)
	return err
}
