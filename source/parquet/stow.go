package parquet

import (
	"fmt"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

const (
	// pageBudget is the memory for the current pages of all columns.
	pageBudget = 32 << 20
	// windowSize is how much of a stowed page is read back at once.
	windowSize = 32 << 10
)

// stowage keeps on disk the values of pages that are over the budget. Every
// column needs a page at once, and some writers put a whole chunk in one.
type stowage struct {
	dir string
	// mu is for the first pages of a row group, which are loaded side by side.
	mu sync.Mutex
	// free is what is left of the budget. It is negative once that is overdrawn.
	free int
	// file is made when the first page is stowed, and end is its first free byte.
	file *tempfile.File
	end  int64
	// The pages of all columns pass through these buffers on their way to the file.
	page, decoded []byte
}

// stowed is a column's place in the stowage.
type stowed struct {
	// The column has size bytes of the file from start on.
	start, size int64
	// The values from next up to end are not read back yet.
	next, end int64
	// window is the memory of the values that are.
	window []byte
}

func (s *stowage) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

// withinBudget calls load for a page of size bytes, and stows it if need be.
func (p *pages) withinBudget(size int, load func() error) error {
	p.stowed.next, p.stowed.end = 0, 0
	before := p.memory()
	claimed := max(0, size-cap(p.page))
	isSmall := size <= 2*windowSize // Stowing it would save no memory.
	if !p.stowage.claim(claimed, isSmall) {
		return p.loadAndStow(load)
	}
	err := load()
	p.stowage.claim(p.memory()-before-claimed, true)
	return err
}

// claim takes bytes from the budget if it has them or they must be had, and reports whether it did.
func (s *stowage) claim(bytes int, must bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !must && bytes > max(s.free, 0) {
		return false
	}
	s.free -= bytes
	return true
}

func (p *pages) memory() int { return cap(p.page) + cap(p.decoded) }

// loadAndStow loads a page into the buffers of the stowage. Its runs are small
// and stay in memory, and its plain values go to the file.
func (p *pages) loadAndStow(load func() error) error {
	p.stowage.mu.Lock()
	defer p.stowage.mu.Unlock()
	p.swapBuffers()
	err := load()
	p.swapBuffers()
	if err != nil {
		return err
	}
	for _, h := range []*hybrid{&p.reps, &p.defs, &p.runs} {
		h.src, h.packed = slices.Clone(h.src), slices.Clone(h.packed)
	}
	plain := p.plain
	p.plain = nil
	if cap(p.stowage.page)+cap(p.stowage.decoded) > pageBudget {
		p.stowage.page, p.stowage.decoded = nil, nil // These may have held a large record.
	}
	if p.form != plainValues {
		return nil
	}
	return p.stowage.put(&p.stowed, plain)
}

func (p *pages) swapBuffers() {
	p.page, p.stowage.page = p.stowage.page, p.page
	p.decoded, p.stowage.decoded = p.stowage.decoded, p.decoded
}

// put writes the values of a page over those of the column's last one.
func (s *stowage) put(place *stowed, plain []byte) (err error) {
	if s.file == nil {
		s.file, err = tempfile.Scratch(s.dir)
		if err != nil {
			return err
		}
	}
	size := int64(len(plain))
	if size > place.size {
		// The new place has room to spare, so that a column seldom moves.
		place.start, place.size = s.end, 2*size
		s.end += place.size
	}
	place.next, place.end = place.start, place.start+size
	_, err = s.file.WriteAt(plain, place.start)
	return err
}

// appendPlain appends the next n PLAIN values of the current page.
func (p *pages) appendPlain(dst []byte, n int) (_ []byte, err error) {
	for {
		count, size := p.whole(p.plain, n)
		dst = append(dst, p.plain[:size]...)
		p.plain = p.plain[size:]
		n -= count
		if n == 0 {
			return dst, nil
		}
		// A long value is read straight to its place, and the window stays small.
		lacking := p.sizeOfFirst(p.plain) - len(p.plain)
		if lacking > windowSize && int64(lacking) <= p.stowed.end-p.stowed.next {
			const spare = 1 << 16 // The values after it must not make it move.
			dst = append(slices.Grow(dst, len(p.plain)+lacking+spare), p.plain...)
			p.plain = nil
			n--
			dst, err = p.readBack(dst, lacking)
		} else {
			p.stowed.window, err = p.readBack(append(p.stowed.window[:0], p.plain...), windowSize)
			p.plain = p.stowed.window
		}
		if err != nil {
			return nil, err
		}
	}
}

// readBack appends so many bytes of the stowed values, or all that are left.
func (p *pages) readBack(dst []byte, size int) ([]byte, error) {
	place, start := &p.stowed, len(dst)
	size = int(min(int64(size), place.end-place.next))
	if size == 0 {
		return nil, errShortPage
	}
	dst = slices.Grow(dst, size)[:start+size]
	if _, err := p.stowage.file.ReadAt(dst[start:], place.next); err != nil {
		return nil, fmt.Errorf("cannot read a page back: %w", err)
	}
	place.next += int64(size)
	return dst, nil
}
