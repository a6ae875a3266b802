// Package mqtt is the feed of an MQTT broker, in version 5 or else 3.1.1.
//
// It keeps a persistent session at QoS 1. A broker sends only so many messages ahead
// of their acknowledgements, so those cannot wait for a tick. Each message goes to a
// spool on disk instead, and is acknowledged once it is synced there:
//
//	broker ─▶ connection ─▶ spool ─▶ Take
//
// From the spool, each message reaches the destination exactly once. It is doubled
// only if the broker sends it again, because it has missed the acknowledgement.
//
// The feed uses the packets of Eclipse Paho, and not its clients. Those acknowledge
// on a timer or one message at a time, and cannot stop reading while a spool is full.
package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/spool"
	"github.com/unnest/unnest/table"
)

// Options are the settings of a feed.
type Options struct {
	// Topics are the filters, each as [TABLE=]FILTER. A level {NAME} is +, and gives
	// the column NAME. A message is stored by the first filter that it matches.
	Topics []string
	// Spool must name a folder. It also keeps the client id.
	Spool feed.Spool
	// TLS is for mqtts://. nil trusts the system's authorities.
	TLS *tls.Config
}

// grace is how long a feed that was told to stop waits for what is on its way.
const grace = 200 * time.Millisecond

// subscriber implements [feed.Feed].
type subscriber struct {
	options Options
	session *session
	// started is set once the session has its spool.
	started atomic.Bool
	// cancel ends the session, and done is closed once it has ended.
	cancel context.CancelFunc
	done   chan struct{}

	// filters are the session's, and then those that earlier runs have spooled for.
	filters []filter
	// messages and fields are the buffers of the last batch.
	messages []feed.Message
	fields   []feed.Field
}

// New returns the feed of the broker at a URL of this form, and does not connect yet:
//
//	mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT][?client_id=ID][&version=5|3.1.1]
//
// A user or a password that the URL lacks comes from MQTT_USERNAME or MQTT_PASSWORD.
// No error or note shows the password.
func New(url string, o Options) (feed.Feed, error) {
	address, err := parseAddress(url)
	switch {
	case err != nil:
		return nil, err
	case len(o.Topics) == 0:
		return nil, table.Usagef("say what to take from the broker with option `topic`; '#' is everything")
	case o.Spool.Dir == "" || o.Spool.Max < 0:
		return nil, table.Usagef("a feed from MQTT needs a folder for its spool, and a size that is not negative")
	case o.TLS != nil && !address.secure:
		return nil, table.Usagef("mqtt:// is not encrypted; certificates need mqtts://")
	}
	filters, err := parseFilters(o.Topics)
	if err != nil {
		return nil, err
	}
	subscriptions, err := subscriptionsFor(filters)
	if err != nil {
		return nil, err
	}
	s := &session{
		address:       address,
		identity:      newIdentity(address, subscriptions),
		tls:           o.TLS,
		filters:       filters,
		subscriptions: subscriptions,
		covered:       patternsOf(subscriptions),
		told:          map[string]bool{},
	}
	return &subscriber{options: o, session: s, done: make(chan struct{})}, nil
}

func (f *subscriber) Start(ctx context.Context, notify func(table.Note)) (err error) {
	s := f.session
	s.notify = notify
	s.spool, err = spool.Open(f.options.Spool, "mqtt", notify)
	if err != nil {
		return err
	}
	err = s.recall(f.options.Topics)
	if err == nil {
		f.filters, err = parseFilters(s.memory.Filters)
	}
	if err != nil {
		_ = s.spool.Close() // Nothing was written to it.
		return err
	}

	f.started.Store(true)
	ctx, f.cancel = context.WithCancel(ctx)
	isNew := s.memory.ClientID == ""
	go func() {
		defer close(f.done)
		if err := s.awaitID(ctx, isNew); err != nil || ctx.Err() != nil {
			s.spool.End(cmp.Or(err, io.EOF))
			return
		}
		s.spool.End(s.run(ctx))
	}()
	return nil
}

func (f *subscriber) Resume(_ context.Context, stored table.Stored) error {
	if err := f.session.checkID(stored.Checkpoint); err != nil {
		return err
	}
	return f.session.spool.Resume(stored.Checkpoint)
}

func (f *subscriber) Urgent() <-chan struct{} { return f.session.spool.Urgent() }

func (f *subscriber) Take(context.Context) (feed.Batch, error) {
	records, end := f.session.spool.Read()
	f.messages = f.messages[:0]
	f.fields = f.fields[:0]
	for _, spooled := range records {
		r, ok := parseRecord(spooled.Data)
		if !ok {
			return feed.Batch{}, fmt.Errorf("the spool has a record at %s that is no message of MQTT", spooled.Start)
		}
		f.messages = append(f.messages, f.message(r))
	}

	batch := feed.Batch{Messages: f.messages}
	if len(records) > 0 {
		f.session.spool.Track(&batch, func(count int) spool.Position { return records[count-1].End })
		batch.Position = f.session.rememberID(batch.Position)
	}
	if count := f.session.leftovers.Swap(0); count > 0 {
		const what = "messages that the broker had kept for the filters of an earlier run, and that were passed over"
		batch.Notes = append(batch.Notes, table.Counted("earlier_filters", what, count))
	}
	return batch, end
}

func (f *subscriber) message(r record) feed.Message {
	m := feed.Message{Payload: r.payload, Origin: r.topic, Number: r.number}
	start := len(f.fields)
	f.fields = append(f.fields, feed.Text(topicColumn, r.topic), feed.Time(receivedColumn, r.received))
	if match := firstMatch(f.filters, r.topic); match != nil {
		m.Table = match.table
		f.fields = match.appendColumns(f.fields, r.topic)
	}
	m.Metadata = f.fields[start:]
	return m
}

func (f *subscriber) Stop() {
	time.AfterFunc(grace, f.cancel)
	<-f.done
}

func (f *subscriber) Status() feed.Status {
	if !f.started.Load() {
		return feed.Status{}
	}
	size, count := f.session.spool.Size()
	return feed.Status{Lag: count, LagBytes: size, SpoolBytes: size, Away: f.session.away.Load()}
}

func (f *subscriber) Close() error {
	f.cancel()
	<-f.done
	return f.session.spool.Close()
}
