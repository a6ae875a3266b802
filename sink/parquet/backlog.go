package parquet

import (
	"io"
	"slices"
	"sync"
)

// backlog holds finished row groups. It writes them a little at a time, so that no
// encoder has to wait for a whole one.
type backlog struct {
	mu     sync.Mutex
	groups []*unwritten
}

// unwritten is what remains to be written of a row group, and the slabs that hold it.
type unwritten struct {
	pieces []piece
	slabs  [][]byte
}

// piece is some bytes and where they go. They lie in memory, or else in the file of a draft.
type piece struct {
	to      io.Writer
	data    []byte
	drafted *io.SectionReader
}

func (p piece) write() (int, error) {
	if p.drafted == nil {
		return p.to.Write(p.data)
	}
	written, err := io.Copy(p.to, p.drafted)
	if err == nil && written < p.drafted.Size() {
		err = io.ErrUnexpectedEOF
	}
	return int(written), err
}

func (b *backlog) add(pieces []piece, slabs [][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.groups = append(b.groups, &unwritten{pieces, slabs})
}

// write writes about limit bytes, and releases the slabs of each row group that it
// completes. It may run at the same time as add.
func (b *backlog) write(limit int, release func(slabs [][]byte)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.groups) > 0 {
		group := b.groups[0]
		for len(group.pieces) > 0 {
			if limit <= 0 {
				return nil
			}
			written, err := group.pieces[0].write()
			if err != nil {
				return err
			}
			limit -= written
			group.pieces = group.pieces[1:]
		}
		release(group.slabs)
		b.groups = slices.Delete(b.groups, 0, 1)
	}
	return nil
}
