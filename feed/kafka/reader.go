package kafka

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/unnest/unnest/internal/plumbing/backoff"
	"github.com/unnest/unnest/table"
)

// reader reads the topics from their stored positions on, a page at a time.
//
// Its state belongs to the goroutine that calls next. Each request runs on a
// goroutine of its own, so that a broker which is slow or away holds up no other,
// and sends back an answer for next to take in.
type reader struct {
	*settings
	// bounded is set where each partition ends at the offset that it had when it was found.
	bounded bool
	outage  *outage
	// stored has the checkpoint's entries for the topics, but for what messages have changed.
	stored map[string]string

	client       *kgo.Client
	decompressor kgo.Decompressor
	ctx          context.Context
	cancel       context.CancelFunc
	requests     sync.WaitGroup
	answers      chan answer

	// known has the topics that the cluster has told of, and cursors their partitions.
	known   map[string]*topic
	cursors []*cursor
	// asking has the brokers whose answers are awaited. anyBroker is asked for metadata.
	asking map[int32]bool
	// fetched has the record batches that are not yet decoded.
	fetched []*fetched
	// page is what next will return.
	page page

	// refreshAt is when to ask for metadata again, and clusterErr what was wrong with the last.
	refreshAt  time.Time
	clusterErr error
	pauses     backoff.Pauses
	// retrying is set while refreshAt follows a pause.
	retrying bool
	// advancedAt is when the last page was returned.
	advancedAt time.Time
	// lag counts the offsets that the partitions have beyond what has been returned.
	lag atomic.Int64
}

// answer takes in what a request has brought. An error ends the reading.
type answer func() error

const anyBroker = -1

const (
	// refreshEvery is how soon a new partition is found.
	refreshEvery = 3 * time.Second
	// A bounded run gives up on a cluster that it has never reached much sooner
	// than on one that it has lost.
	patienceAtFirst = 3 * time.Second
	patience        = 30 * time.Second
)

// newReader returns a reader whose requests end with ctx.
func newReader(ctx context.Context, s *settings, stored table.Stored, o *outage) *reader {
	r := &reader{
		settings:     s,
		outage:       o,
		stored:       storedEntries(stored, s.topics),
		decompressor: kgo.DefaultDecompressor(),
		answers:      make(chan answer),
		known:        map[string]*topic{},
		asking:       map[int32]bool{},
		advancedAt:   time.Now(),
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	if len(stored.Tables) == 0 && len(stored.Dropped) > 0 && len(r.stored) > 0 {
		r.forget(func(string) bool { return true })
		note := table.Note{Kind: "tables_gone", Count: 1, Message: "the tables have been dropped, so the topics are read again"}
		r.page.notes = append(r.page.notes, note)
	}
	return r
}

func (r *reader) close() {
	r.cancel()
	r.requests.Wait()
	if r.client != nil {
		r.client.Close()
	}
}

// next waits for the next page, which may have no messages. A bounded reader
// returns io.EOF at its end. Any error is the last thing that it returns.
func (r *reader) next() (page, error) {
	for {
		if err := r.decode(); err != nil && r.page.isEmpty() {
			return page{}, r.named(err)
		}
		r.lag.Store(r.offsetsBehind())
		if !r.page.isEmpty() {
			next := r.page
			r.page = page{}
			r.advancedAt = time.Time{}
			return next, nil
		}
		if r.bounded && r.isFinished() {
			return page{}, io.EOF
		}
		if err := r.advance(); err != nil {
			return page{}, r.named(err)
		}
	}
}

func (r *reader) named(err error) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	return fmt.Errorf("%s: %w", r.name, err)
}

// advance sends the requests that are due, and waits for one answer.
func (r *reader) advance() error {
	if r.advancedAt.IsZero() {
		r.advancedAt = time.Now() // The time that the caller took does not count.
	}
	if err := r.watch(); err != nil {
		return err
	}
	if r.client == nil {
		return r.connectOrPause()
	}

	var refresh <-chan time.Time
	if !r.asking[anyBroker] {
		refresh = time.After(time.Until(r.refreshAt))
	}
	r.askLeaders()
	select {
	case <-r.ctx.Done():
		return r.ctx.Err()
	case <-refresh:
		r.refresh()
		return nil
	case takeIn := <-r.answers:
		return takeIn()
	}
}

func (r *reader) connectOrPause() error {
	client, err := r.connect(r.ctx)
	r.client = client
	r.clusterErr = err
	if err == nil || lasts(err) {
		return err
	}
	select {
	case <-r.ctx.Done():
		return r.ctx.Err()
	case <-time.After(r.pauses.Next()):
		return nil
	}
}

// ask runs a request to a broker in the background.
func (r *reader) ask(broker int32, request func() answer) {
	r.asking[broker] = true
	r.requests.Go(func() {
		takeIn := request()
		done := func() error {
			delete(r.asking, broker)
			return takeIn()
		}
		select {
		case r.answers <- done:
		case <-r.ctx.Done():
		}
	})
}

// watch deals with whatever keeps the reader from a partition. Most such things
// mend with new metadata, and the others with time.
func (r *reader) watch() error {
	trouble := r.trouble()
	if trouble != nil || len(r.known) == len(r.topics) {
		r.outage.observe(trouble) // Until the topics are known, no news is not good news.
	}
	switch {
	case trouble == nil:
		r.pauses = backoff.Pauses{}
	case !r.retrying && r.client != nil:
		r.retrying = true
		r.refreshAt = time.Now().Add(r.pauses.Next())
	}

	limit := patience
	if r.client == nil {
		limit = patienceAtFirst
	}
	switch stalled := r.bounded && time.Since(r.advancedAt) > limit; {
	case stalled && trouble == nil:
		return fmt.Errorf("the broker has sent nothing for %v, though it has more", limit)
	case stalled:
		return fmt.Errorf("gave up after %v: %w", limit, trouble)
	default:
		return nil
	}
}

// trouble returns why some partition cannot be read now, or nil.
func (r *reader) trouble() error {
	if r.clusterErr != nil {
		return r.clusterErr
	}
	for _, c := range r.cursors {
		if c.err != nil && !r.hasEnded(c) {
			return fmt.Errorf("%s: %w", c, c.err)
		}
	}
	return nil
}

func (r *reader) hasEnded(c *cursor) bool { return r.bounded && c.isChecked && c.offset >= c.stop }

func (r *reader) isFinished() bool {
	isOpen := func(c *cursor) bool { return !r.hasEnded(c) }
	return len(r.known) == len(r.topics) && !slices.ContainsFunc(r.cursors, isOpen)
}

func (r *reader) offsetsBehind() int64 {
	var behind int64
	for _, c := range r.cursors {
		if c.offset != oldest {
			behind += max(0, c.end-c.offset)
		}
	}
	return behind
}
