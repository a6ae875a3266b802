package engine

import (
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/internal/plumbing/hugepage"
)

const (
	// largeRecord is the size beyond which records take turns, in reading and in
	// writing, so that memory holds a few of them and not one for each core.
	largeRecord = 8 << 20
	// hugeRecord is the size beyond which a buffer is worth a collection of its own.
	hugeRecord = 4 * largeRecord
)

// workspace is the buffers that a record needs, whatever its size.
type workspace struct {
	text    []byte
	builder *shred.Builder
}

// sharedWorkspace is one that workers borrow for large records.
type sharedWorkspace struct {
	// workspace is empty while it is borrowed.
	workspace
	// size is that of the largest text that it has been allowed.
	size   int
	isIdle bool
}

// oversize has the shared workspaces. The largest may have any size, and the others
// must fit into the memory. So whoever has the largest never waits.
type oversize struct {
	mu sync.Mutex
	// returned is signalled when one becomes idle.
	returned sync.Cond
	all      []*sharedWorkspace
}

// discard drops the workspaces, and returns the size of the largest.
func (o *oversize) discard() (largest int) {
	for _, s := range o.all {
		largest = max(largest, s.size)
	}
	o.all = nil
	return largest
}

// reserve waits until a workspace may have that size, where those beside the largest have so
// much room. If the caller has none yet, it gets an idle one or a new one.
func (o *oversize) reserve(own *sharedWorkspace, size int, room int64) *sharedWorkspace {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.returned.L = &o.mu
	for {
		idle := slices.IndexFunc(o.all, func(s *sharedWorkspace) bool { return s.isIdle })
		switch {
		case own == nil && idle >= 0:
			own = o.all[idle]
			own.isIdle = false
		case o.fits(own, size, room):
			if own == nil {
				own = new(sharedWorkspace)
				o.all = append(o.all, own)
			}
			own.size = max(own.size, size)
			return own
		case idle >= 0:
			o.all = slices.Delete(o.all, idle, idle+1)
		default:
			o.returned.Wait()
		}
	}
}

// fits reports whether own, which is nil for a new workspace, may have that size.
func (o *oversize) fits(own *sharedWorkspace, size int, room int64) bool {
	others, largestOther := 0, 0
	for _, s := range o.all {
		if s != own {
			others += s.size
			largestOther = max(largestOther, s.size)
		}
	}
	addsNothing := own != nil && (size <= own.size || own.size >= largestOther)
	besideLargest := others + size - max(size, largestOther)
	return addsNothing || others == 0 || largeRecordMemory(besideLargest) <= room
}

func (o *oversize) giveBack(s *sharedWorkspace, buffers workspace) {
	o.mu.Lock()
	defer o.mu.Unlock()
	s.workspace = buffers
	s.isIdle = true
	o.returned.Broadcast()
}

// grow is the worker's [cut.Grower]: it returns text with at least that capacity.
func (w *worker) grow(text []byte, capacity int) []byte {
	if capacity > largeRecord {
		text = w.borrow(text, capacity)
	}
	if capacity <= cap(text) {
		return text
	}
	w.chunk.Data = text
	hugepage.Grow(&w.chunk.Data, capacity)
	return w.chunk.Data
}

// borrow waits for a shared workspace that may have that capacity, and moves text into it.
func (w *worker) borrow(text []byte, capacity int) []byte {
	r := w.reader
	var room int64
	if r.ordered != nil {
		room = r.ordered.roomForLargeRecords(&r.options)
	}
	hadOne := w.borrowed != nil
	w.borrowed = r.oversize.reserve(w.borrowed, capacity, room)
	if hadOne {
		return text
	}
	shared := w.borrowed.workspace
	w.borrowed.workspace = workspace{}
	if shared.builder == nil {
		shared.builder = shred.New(r.profile)
	}
	w.setAside = workspace{text, w.builder}
	w.builder = shared.builder
	shared.text = append(shared.text[:0], text...)
	w.chunk.Data = shared.text
	return shared.text
}

// giveBack returns the shared workspace, if the worker has one.
func (w *worker) giveBack() {
	if w.borrowed == nil {
		return
	}
	w.reader.oversize.giveBack(w.borrowed, workspace{w.chunk.Data, w.builder})
	w.chunk.Data = w.setAside.text
	w.builder = w.setAside.builder
	w.borrowed, w.setAside = nil, workspace{}
}
