package mqtt

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/unnest/unnest/internal/plumbing/backoff"
	"github.com/unnest/unnest/internal/spool"
	"github.com/unnest/unnest/table"
)

// memoryName is the file in the spool that has the [memory].
const memoryName = "mqtt.json"

// memory is what the next run must know of the broker's session.
type memory struct {
	ClientID string `json:"client_id"`
	// Subscriptions are all that the session may have. A broker does not tell.
	Subscriptions []string `json:"subscriptions"`
	// Confirmed is set once the broker has confirmed that it has just those.
	Confirmed bool `json:"confirmed"`
	// Filters are those of the runs whose messages may be in the spool, the latest first.
	Filters []string `json:"filters"`
}

// session is the feed's session at the broker, over one connection after another.
type session struct {
	address  address
	identity *identity
	tls      *tls.Config
	filters  []filter
	// subscriptions are those that the filters need, and covered has their patterns.
	subscriptions []string
	covered       []pattern

	spool  *spool.Spool
	notify func(table.Note)
	memory memory
	// count numbers the messages of this run.
	count int64
	// told has the kinds of note that are told only once.
	told map[string]bool

	// These are about the present connection. requested are the subscriptions that it
	// has asked for, and dropped those of an earlier run that it is taking back.
	requested []string
	dropped   []pattern
	// unanswered counts its requests that the broker has yet to confirm.
	unanswered int

	away atomic.Bool
	// leftovers counts the messages that came only for the filters of an earlier run.
	leftovers atomic.Int64
}

// recall reads the memory of earlier runs, and adds this run's filters to it.
func (s *session) recall(filters []string) error {
	if err := s.spool.Load(memoryName, &s.memory); err != nil {
		return err
	}
	earlier := slices.DeleteFunc(s.memory.Filters, func(f string) bool { return slices.Contains(filters, f) })
	if size, _ := s.spool.Size(); size == 0 {
		earlier = nil
	}
	s.memory.Filters = slices.Concat(filters, earlier)
	return nil
}

// run stays connected until ctx ends, and then returns io.EOF, or until the broker
// refuses the feed.
func (s *session) run(ctx context.Context) error {
	var pauses backoff.Pauses
	var since time.Time
	for {
		c, err := s.connect(ctx)
		if err == nil {
			connected := time.Now()
			if s.away.Swap(false) {
				s.tell("waiting", "the broker is back after %s", connected.Sub(since).Round(100*time.Millisecond))
			}
			err = c.serve(ctx)
			// A broker that accepts and hangs up at once must not be hurried.
			if time.Since(connected) > time.Second {
				pauses = backoff.Pauses{}
			}
		}
		if isRefusal(err) {
			return fmt.Errorf("%s: %w", s.address.name, err)
		}
		if ctx.Err() != nil {
			return io.EOF
		}

		if !s.away.Swap(true) {
			since = time.Now()
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				err = errors.New("it has closed the connection")
			}
			s.tell("waiting", "waiting for the broker, and trying again: %v", err)
		}
		select {
		case <-ctx.Done():
			return io.EOF
		case <-time.After(pauses.Next()):
		}
	}
}

func (s *session) tell(kind, format string, args ...any) {
	s.notify(table.Note{Kind: kind, Count: 1, Message: s.address.name + ": " + fmt.Sprintf(format, args...)})
}

func (s *session) tellOnce(kind, format string, args ...any) {
	if !s.told[kind] {
		s.told[kind] = true
		s.tell(kind, format, args...)
	}
}

// subscribe brings the session of a new connection in line with the filters. The
// answers come among the messages.
func (s *session) subscribe(c *connection) error {
	s.tellLimits(c.welcome)
	var had []string
	if c.welcome.hasSession {
		had = s.memory.Subscriptions
	}
	dropped := without(had, s.subscriptions)
	s.dropped = patternsOf(dropped)
	s.requested = s.subscriptions
	if s.memory.Confirmed && !c.protocol.canRenew() {
		s.requested = without(s.subscriptions, had)
	}

	// A kill must not leave the session with a subscription that no run knows of.
	if !slices.Equal(had, s.subscriptions) {
		if err := s.remember(slices.Concat(s.subscriptions, dropped), false); err != nil {
			return err
		}
	}

	// The new ones come first, so that there is no gap where they replace old ones.
	var requests bytes.Buffer
	var subscribeErr, unsubscribeErr error
	s.unanswered = 0
	if len(s.requested) > 0 {
		s.unanswered++
		subscribeErr = c.protocol.subscribe(&requests, s.requested)
	}
	if len(dropped) > 0 {
		s.unanswered++
		unsubscribeErr = c.protocol.unsubscribe(&requests, dropped)
	}
	if err := cmp.Or(subscribeErr, unsubscribeErr); err != nil {
		return refusal{err}
	}
	return c.send(requests.Bytes())
}

// tellLimits tells where the broker keeps less than the feed relies on.
func (s *session) tellLimits(w welcome) {
	if !w.hasSession && s.memory.Confirmed {
		s.tell("session_lost", "the broker has not kept the session, so what was published meanwhile is missing")
	}
	if w.expiry != nil {
		s.tellOnce("session_expires", "the broker keeps messages for only %s while the feed is away", *w.expiry)
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}

// subscribed reads the broker's answer to the subscriptions.
func (s *session) subscribed(p protocol, answer []byte) error {
	codes, err := p.granted(answer)
	if err != nil || len(codes) != len(s.requested) {
		return errMalformed
	}
	for i, code := range codes {
		if code >= firstFailure {
			return refusal{fmt.Errorf("the broker refused the subscription to %s (code %#02x); check what its rules let this user read", s.requested[i], code)}
		}
		if code < atLeastOnce {
			s.tellOnce("qos_0", "the broker grants only QoS 0 for %s, so messages are lost whenever the feed is away", s.requested[i])
		}
	}
	return s.answered()
}

// answered follows the broker's answer to a request.
func (s *session) answered() error {
	s.unanswered--
	if s.unanswered > 0 || s.memory.Confirmed {
		return nil
	}
	return s.remember(s.subscriptions, true)
}

func (s *session) remember(subscriptions []string, confirmed bool) error {
	next := s.memory
	next.Subscriptions = subscriptions
	next.Confirmed = confirmed
	err := s.spool.Save(memoryName, next)
	if err != nil {
		return refusalUnlessFull(err)
	}
	s.memory = next
	return nil
}

// wants reports whether a message is to be stored.
func (s *session) wants(m publication) bool {
	wasDropped := anyMatches(s.dropped, m.topic)
	switch {
	case firstMatch(s.filters, m.topic) != nil:
		// A subscription that replaces another brings the retained messages of that again.
		return !wasDropped || !m.retained || m.redelivered
	case wasDropped:
		s.leftovers.Add(1)
		return false
	case anyMatches(s.covered, m.topic):
		return false
	}
	// Some brokers rewrite topics, or strip a prefix of their own from a filter. The
	// message will be acknowledged, so to pass it over would be to lose it.
	s.tellOnce("unasked_topic", "the broker sends topics that match no filter, such as %q; they go to the root table", m.topic)
	return true
}
