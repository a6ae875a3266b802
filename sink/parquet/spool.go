package parquet

import (
	"io"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/plumbing/hugepage"
)

// parts is a run of bytes that lies in several places, so that it need not be copied.
type parts [][]byte

func (p parts) size() int {
	size := 0
	for _, part := range p {
		size += len(part)
	}
	return size
}

func (p parts) writeTo(w io.Writer) error {
	for _, part := range p {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// slabPool recycles slabs, the buffers of one size in which finished pages wait
// until their row group is written.
type slabPool struct {
	slabSize int

	mu   sync.Mutex
	free [][]byte
	made int // the number of slabs allocated so far
}

// get returns an empty slab.
func (p *slabPool) get() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) == 0 {
		p.allocate()
	}
	last := len(p.free) - 1
	slab := p.free[last]
	p.free = p.free[:last]
	return slab[:0]
}

// allocate fills the empty pool. It doubles the number of slabs each time, so that
// a small file takes little memory and a large one gets huge pages from the system.
func (p *slabPool) allocate() {
	const maxAllocation = 4 << 20
	count := max(1, min(p.made, maxAllocation/p.slabSize))
	memory := hugepage.Bytes(count * p.slabSize)
	p.free = slices.Collect(slices.Chunk(memory, p.slabSize))
	p.made += count
}

// put takes slabs back, as long as the pool holds no more than limit bytes.
func (p *slabPool) put(slabs [][]byte, limit int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	room := max(0, limit/p.slabSize-len(p.free))
	p.free = append(p.free, slabs[:min(room, len(slabs))]...)
}

// spool is a writer into slabs. It holds the pages that one goroutine has built for
// the open row group.
type spool struct {
	pool *slabPool
	// slabs are all full but for the last.
	slabs [][]byte
	// written lists the bytes written since the last takeParts.
	written parts
}

func (s *spool) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		slab := s.openSlab()
		start := len(*slab)
		n := copy((*slab)[start:cap(*slab)], rest)
		*slab = (*slab)[:start+n]
		rest = rest[n:]

		if len(s.written) > 0 && start > 0 {
			// These bytes follow the last part in its slab, so they lengthen it.
			last := &s.written[len(s.written)-1]
			*last = (*last)[:len(*last)+n]
		} else {
			s.written = append(s.written, (*slab)[start:])
		}
	}
	return len(p), nil
}

// openSlab returns the last slab, after adding one if that has no room.
func (s *spool) openSlab() *[]byte {
	if len(s.slabs) == 0 || len(s.slabs[len(s.slabs)-1]) == cap(s.slabs[len(s.slabs)-1]) {
		s.slabs = append(s.slabs, s.pool.get())
	}
	return &s.slabs[len(s.slabs)-1]
}

// takeParts appends to dst the bytes that were written since the last call.
func (s *spool) takeParts(dst parts) parts {
	dst = append(dst, s.written...)
	s.written = s.written[:0]
	return dst
}

// takeSlabs gives up all slabs, at the end of a row group.
func (s *spool) takeSlabs() [][]byte {
	slabs := s.slabs
	s.slabs = nil
	return slabs
}
