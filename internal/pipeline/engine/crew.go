package engine

import "sync"

// crew decides how many workers a [Reader] has: one for each thread, as far as their share
// of the memory goes. What a worker needs shows only as it works, since it depends on the
// size of the records and the number of paths. So workers are hired one by one, and some
// leave again when the input gets heavier.
type crew struct {
	mu      sync.Mutex
	threads int
	workers int
	// room is the memory that the workers have left.
	room int64
}

func (c *crew) start(o *Options, first *worker) {
	c.threads = o.Threads
	c.workers = 1
	c.room = o.share(goroutinesShare)
	first.charged = 0
}

// charge notes that w has come to need so much memory. Its buffers never shrink.
func (c *crew) charge(w *worker, memory int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.room -= max(0, memory-w.charged)
	w.charged = max(w.charged, memory)
}

// hire reports whether there is a place for one more worker who needs so much memory,
// and takes it. Where that is not known yet, it is 0.
func (c *crew) hire(memory int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	isAffordable := c.workers < fewestGoroutines || 0 < memory && memory <= c.room
	if c.workers == c.threads || !isAffordable {
		return false
	}
	c.workers++
	c.room -= memory
	return true
}

// dismiss reports whether w must leave, as the workers take more than their share.
func (c *crew) dismiss(w *worker) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.room >= 0 || c.workers <= fewestGoroutines {
		return false
	}
	c.workers--
	c.room += w.charged
	return true
}

func (c *crew) size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.workers
}
