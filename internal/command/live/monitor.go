package live

import (
	"sync"

	"github.com/unnest/unnest/feed"
)

// Monitor tells how one run is doing. Its zero value is ready, and it is safe for concurrent use.
type Monitor struct {
	mu       sync.Mutex
	progress feed.Progress
	// feed is nil unless it is running. last is its status from when it ended.
	feed feed.Feed
	last feed.Status
}

// Read returns what the run has committed, and how far its feed is behind. It does not wait.
func (m *Monitor) Read() (feed.Progress, feed.Status) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.feed == nil {
		return m.progress, m.last
	}
	return m.progress, m.feed.Status()
}

// watch has the monitor ask a feed that has started, until stop is called.
func (m *Monitor) watch(f feed.Feed) (stop func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.feed = f
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.last = f.Status()
		m.feed = nil
	}
}

func (m *Monitor) set(progress feed.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.progress = progress
}
