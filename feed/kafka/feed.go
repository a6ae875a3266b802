package kafka

import (
	"context"
	"io"
	"sync"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/table"
)

// New returns a feed that follows the topics, from their stored offsets or else from
// their oldest records. It waits for a cluster that is away and for a topic that does
// not exist yet. It ends where it is refused, and at a gap that the URL does not allow.
func New(o Options) (feed.Feed, error) {
	s, err := o.check()
	if err != nil {
		return nil, err
	}
	f := &follower{settings: s, urgent: make(chan struct{}, 1)}
	f.hasRoom = sync.NewCond(&f.mu)
	return f, nil
}

// follower is a feed. It gathers the next batch while the run writes the last.
type follower struct {
	*settings
	ctx    context.Context
	outage outage
	urgent chan struct{}
	// gathering is the goroutine that reads.
	gathering sync.WaitGroup

	mu      sync.Mutex
	hasRoom *sync.Cond
	reader  *reader
	// waiting is the next batch, and end is why there will be no more after it.
	waiting page
	end     error
	// unwritten counts the messages of the last batch that are not yet committed.
	unwritten int
	stopped   bool
}

// fullSize is the memory at which a batch is written ahead of its tick. Small
// messages take more of it for their metadata than for their payloads.
const fullSize = 2 * feed.BatchBytes

func (f *follower) Start(ctx context.Context, notify func(table.Note)) error {
	f.ctx = ctx
	f.outage.name = f.name
	f.outage.notify = notify
	return nil
}

func (f *follower) Resume(_ context.Context, stored table.Stored) error {
	f.stopReading()

	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting = page{}
	f.unwritten = 0
	f.end = nil
	if !f.stopped {
		r := newReader(f.ctx, f.settings, stored, &f.outage)
		f.reader = r
		f.gathering.Go(func() { f.gather(r) })
	}
	return nil
}

// gather adds the pages of r to the batch that waits, until r fails or is cancelled.
func (f *follower) gather(r *reader) {
	defer r.close()
	for {
		next, err := r.next()
		if !f.keep(r, next, err) {
			return
		}
	}
}

// keep adds a page or an error, and waits until there is room for another page. It
// reports whether to read on.
func (f *follower) keep(r *reader, next page, err error) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reader != r {
		return false
	}
	f.waiting.add(next)
	f.end = err
	if err != nil || f.waiting.size >= fullSize {
		select {
		case f.urgent <- struct{}{}:
		default:
		}
	}
	for f.reader == r && err == nil && f.waiting.size >= fullSize {
		f.hasRoom.Wait()
	}
	return f.reader == r && err == nil
}

func (f *follower) stopReading() {
	f.mu.Lock()
	if f.reader != nil {
		f.reader.cancel()
		f.reader = nil
	}
	f.hasRoom.Broadcast()
	f.mu.Unlock()
	f.gathering.Wait()
}

func (f *follower) Urgent() <-chan struct{} { return f.urgent }

func (f *follower) Take(context.Context) (feed.Batch, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken := f.waiting
	f.waiting = page{messages: make([]feed.Message, 0, len(taken.messages))}
	f.unwritten = len(taken.messages)
	f.hasRoom.Broadcast()
	end := f.end
	if end == nil && f.stopped {
		end = io.EOF
	}

	batch := feed.Batch{Messages: taken.messages, Notes: taken.notes}
	batch.WayOn = "option `rejects` sets it aside and goes on"
	batch.Position = func(count int, change *table.CheckpointChange) error {
		taken.progress(count).addTo(change)
		return nil
	}
	batch.Ack = func(count int) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.unwritten = len(taken.messages) - count
		return nil
	}
	return batch, end
}

func (f *follower) Stop() {
	f.stopReading()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = true
}

func (f *follower) Status() feed.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	lag := int64(f.unwritten + len(f.waiting.messages))
	if f.reader != nil {
		lag += f.reader.lag.Load()
	}
	return feed.Status{Lag: lag, Away: f.outage.told.Load()}
}

func (f *follower) Close() error {
	f.stopReading()
	return nil
}
