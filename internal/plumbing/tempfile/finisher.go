package tempfile

import (
	"cmp"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Finisher finishes many outputs in the background, a batch at a time. It sends all files of a
// batch to the disk before it syncs any. The first sync then empties the disk's cache, and the
// others find little left to do.
//
// It is safe for concurrent use, and its zero value is ready.
type Finisher struct {
	mu sync.Mutex
	// next is the batch that has yet to start.
	next    []unfinished
	running errgroup.Group
	limit   sync.Once
}

type unfinished struct {
	*Output
	then func() error
}

// Add has o finished, and then calls a function, also if that has failed. The caller must
// leave o alone until [Finisher.Wait] has returned.
func (f *Finisher) Add(o *Output, then func() error) {
	const batchSize = 32
	f.mu.Lock()
	defer f.mu.Unlock()
	f.next = append(f.next, unfinished{o, then})
	if len(f.next) == batchSize {
		f.start()
	}
}

// Wait returns once all outputs are finished. From the first error on, it always returns that.
func (f *Finisher) Wait() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.next) > 0 {
		f.start()
	}
	return f.running.Wait()
}

func (f *Finisher) start() {
	// This limits the files that stay open.
	const batchesAtOnce = 4
	f.limit.Do(func() { f.running.SetLimit(batchesAtOnce) })
	batch := f.next
	f.next = nil
	f.running.Go(func() error { return finishTogether(batch) })
}

func finishTogether(batch []unfinished) (err error) {
	for _, o := range batch {
		startWriting(o.file)
	}
	for _, o := range batch {
		err = cmp.Or(err, o.Finish())
	}
	// A name that was given between those syncs would have each write the same folders again.
	for _, o := range batch {
		err = cmp.Or(err, o.then())
	}
	return err
}
