package sink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/table"
)

// lockName is the object that marks a directory as taken, in a store that has
// no locks of its own.
const lockName = manifest.Prefix + ".lock"

// leaseTime is how long a lock lasts without a sign of life from its run. Tests shorten it.
var leaseTime = 30 * time.Second

// appendPatience is how long a run that appends waits for its turn. Any other run
// has nothing to gain, as it must fail once the holder has committed.
const appendPatience = 10 * time.Minute

// lock keeps other runs from changing a directory.
type lock interface {
	// confirm fails if another run has taken the lock over.
	confirm(ctx context.Context) error
	release(ctx context.Context)
}

// lockStore takes the lock of a store, and waits at most a lease time for it. Where the
// store can offer none, a run still notices a manifest that changed before its commit began.
func lockStore(ctx context.Context, store Store) (lock, error) {
	if folder, ok := store.(local); ok {
		held, err := folder.lock(ctx)
		if !errors.Is(err, errors.ErrUnsupported) {
			return held, err
		}
	}
	held, err := takeLease(ctx, store)
	if errors.Is(err, errors.ErrUnsupported) {
		return noLock{}, nil
	}
	return held, err
}

type noLock struct{}

func (noLock) confirm(context.Context) error { return nil }
func (noLock) release(context.Context)       {}

func errBusy(store Store) error {
	return &table.ConflictError{Err: fmt.Errorf("another run is writing to %s, so this one has written nothing", store.Locate(""))}
}

// pause waits before the next look at a lock that is taken.
func pause(ctx context.Context) error {
	select {
	case <-time.After(leaseTime / 150):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// lease is a lock made of objects. A run takes it by creating _unnest.lock, and
// shows that it lives by writing new text there every few seconds. A run that
// sees the same text for a whole lease time takes the holder for dead. So the
// clocks of the machines need not agree.
//
// The dead run's object cannot simply be removed: of two runs that wait, the
// slower would remove the new lock of the quicker. It stays, and the runs
// compete for the next level, _unnest.lock.1, and so on. The winner removes all
// levels when it is done.
type lease struct {
	store Store
	// dead holds the last text of each level below this run's own.
	dead []string
	// owner starts each text that this run writes.
	owner string

	stopRenewing context.CancelFunc
	renewing     sync.WaitGroup

	mu sync.Mutex
	// renewed is a time of the wall clock, which runs on while a machine sleeps.
	renewed time.Time
	lost    bool
}

func levelName(level int) string {
	if level == 0 {
		return lockName
	}
	return lockName + "." + strconv.Itoa(level)
}

// name returns the object that this run holds, or competes for.
func (l *lease) name() string { return levelName(len(l.dead)) }

func takeLease(ctx context.Context, store Store) (lock, error) {
	l := &lease{store: store, owner: rand.Text()}
	for {
		taken, err := l.try(ctx)
		if err != nil {
			return nil, err
		}
		if taken {
			break
		}
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stopRenewing = stop
	l.renewing.Go(func() { l.keepAlive(background) })
	return l, nil
}

// try competes for the current level. If it loses, it finds out which level to try next.
func (l *lease) try(ctx context.Context) (taken bool, err error) {
	// A lock that was created must be known of, or it would not be removed.
	steady := context.WithoutCancel(ctx)
	l.renewed = wallClock()
	err = l.store.CreateNew(steady, l.name(), []byte(strconv.Quote(l.owner)+"\n"))
	if errors.Is(err, fs.ErrExist) {
		return false, l.watchHolder(ctx)
	}
	if err != nil {
		return false, err
	}

	// A holder may have come back to life meanwhile, or another run may have
	// cleared the levels away and a third have started at the bottom.
	for level, last := range l.dead {
		text, found, err := l.read(steady, levelName(level))
		if err != nil || !found || text != last {
			err = errors.Join(err, l.store.Remove(steady, l.name()))
			l.dead = nil
			return false, err
		}
	}
	return true, nil
}

// watchHolder waits until the holder of the current level lets go, shows that it
// lives, or counts as dead.
func (l *lease) watchHolder(ctx context.Context) error {
	first, found, err := l.read(ctx, l.name())
	deadline := time.Now().Add(leaseTime)
	for err == nil && found {
		expired := time.Now().After(deadline)
		if err := pause(ctx); err != nil {
			return err
		}
		var text string
		text, found, err = l.read(ctx, l.name())
		switch {
		case err != nil || !found:
		case text != first:
			return errBusy(l.store)
		case expired:
			l.dead = append(l.dead, text)
			return nil
		}
	}
	l.dead = nil
	return err
}

func (l *lease) read(ctx context.Context, name string) (text string, found bool, err error) {
	content, found, err := readObject(ctx, l.store, name)
	return string(content), found, err
}

func wallClock() time.Time { return time.Now().Round(0) }

func renewalTime() time.Duration { return leaseTime / 6 }

func (l *lease) keepAlive(ctx context.Context) {
	for pause(ctx) == nil {
		// A renewal that is cut off could still arrive after the lock is
		// removed. One that fails is tried again, here and before the next change.
		_ = l.confirm(context.WithoutCancel(ctx))
	}
}

// confirm renews the lease if that is due.
func (l *lease) confirm(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	age := wallClock().Sub(l.renewed)
	if !l.lost && (age < 0 || age >= renewalTime()) {
		if err := l.renew(ctx); err != nil {
			return err
		}
	}
	if l.lost {
		return fmt.Errorf("another run took over %s while this one gave no sign of life for %v", l.store.Locate(""), leaseTime)
	}
	return nil
}

// renew writes a new text, or sets l.lost.
func (l *lease) renew(ctx context.Context) error {
	start := wallClock()
	text, _, err := l.read(ctx, l.name())
	if err != nil {
		return err
	}
	if !strings.Contains(text, l.owner) {
		l.lost = true
		return nil
	}
	if err := putJSON(ctx, l.store, l.name(), l.owner+" "+rand.Text()); err != nil {
		return err
	}
	// A rival creates the next level and then reads this one, and this run does
	// the two the other way round. So at least one of them sees the other.
	l.lost, err = l.store.Exists(ctx, levelName(len(l.dead)+1))
	if err != nil {
		return err
	}
	l.renewed = start
	return nil
}

// release reports no error, because a lock that stays behind only makes the next run wait.
func (l *lease) release(ctx context.Context) {
	l.stopRenewing()
	l.renewing.Wait()
	if l.confirm(ctx) != nil {
		return
	}
	// The bottom goes first, so that a run which waits for a higher level starts over.
	for level := range len(l.dead) + 1 {
		if l.store.Remove(ctx, levelName(level)) != nil {
			return
		}
	}
}
