package mqtt

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unnest/unnest/table"
)

// The broker gives each session its own copy of every message. So one table must have
// only one session for the same subscriptions, and the destination remembers its client
// id. A feed with a new spool takes that session over, with all that waits in it.

// patience is how long a feed with a new spool waits to hear from the destination,
// before it starts a session of its own.
const patience = 3 * time.Second

// identity is the choice of a session's client id.
type identity struct {
	// key is that of the checkpoint's entry. It is empty for shared subscriptions, whose
	// sessions get different messages.
	key string
	// isGiven is set where the user has named the id.
	isGiven bool

	once sync.Once
	// chosen is closed once the session has its id, or err is set.
	chosen chan struct{}
	err    error
}

func newIdentity(a address, subscriptions []string) *identity {
	i := &identity{isGiven: a.clientID != "", chosen: make(chan struct{})}
	isShared := func(subscription string) bool { return strings.HasPrefix(subscription, "$share/") }
	if !slices.ContainsFunc(subscriptions, isShared) {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %q", brokerName(a), slices.Sorted(slices.Values(subscriptions))))
		i.key = fmt.Sprintf("mqtt:%x", sum[:8])
	}
	return i
}

// brokerName tells brokers apart. Gateways that feed one table may each have their own on loopback.
func brokerName(a address) string {
	host, _, _ := net.SplitHostPort(a.hostAndPort)
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return a.hostAndPort
	}
	machine, _ := os.Hostname()
	return machine + " " + a.hostAndPort
}

// chooseID gives the session its client id, unless it has one. stored is the destination's, or empty.
func (s *session) chooseID(stored string) error {
	s.identity.once.Do(func() {
		defer close(s.identity.chosen)
		switch {
		case s.identity.isGiven:
			// It may be another session than the last run's.
			s.memory.Confirmed = s.memory.Confirmed && s.memory.ClientID == s.address.clientID
			s.memory.ClientID = s.address.clientID
		case s.memory.ClientID != "":
		case stored != "":
			s.memory.ClientID = stored
			s.memory.Subscriptions = s.subscriptions
			s.memory.Confirmed = true
		default:
			s.memory.ClientID = newClientID(s.spool.Folder())
		}
		s.address.clientID = s.memory.ClientID
		s.identity.err = s.spool.Save(memoryName, s.memory)
	})
	return s.identity.err
}

// awaitID returns once the session has its id. It leaves the choice to the first Resume,
// if that may know better.
func (s *session) awaitID(ctx context.Context, isNew bool) error {
	if isNew && !s.identity.isGiven && s.identity.key != "" {
		select {
		case <-s.identity.chosen:
		case <-time.After(patience):
		case <-ctx.Done():
			return nil // The session ends before it connects.
		}
	}
	return s.chooseID("")
}

// checkID fails if the destination gets the same messages from another session.
func (s *session) checkID(stored table.Checkpoint) error {
	other := stored.Entries[s.identity.key]
	if err := s.chooseID(other); err != nil {
		return err
	}
	own := s.address.clientID
	if other == "" || other == own || s.identity.isGiven {
		return nil
	}
	return fmt.Errorf("%s: the table gets these topics from the session %q, and would get each message again from this one; "+
		"remove the spool %s to take that session over or, if it is no longer used, add ?client_id=%s to the URL",
		s.address.name, other, s.spool.Folder(), own)
}

// rememberID has each commit of a batch store the client id.
func (s *session) rememberID(position func(int, *table.CheckpointChange) error) func(int, *table.CheckpointChange) error {
	return func(count int, change *table.CheckpointChange) error {
		if s.identity.key != "" {
			change.Set[s.identity.key] = s.address.clientID
		}
		return position(count, change)
	}
}

// newClientID returns an id that every broker must take: 23 letters and digits at most.
// It is the same if the spool is removed, so the session is not left behind with it.
func newClientID(folder string) string {
	host, _ := os.Hostname()
	path, _ := filepath.Abs(folder)
	sum := sha256.Sum256([]byte(host + "\x00" + path))
	return fmt.Sprintf("unnest%x", sum[:8])
}
