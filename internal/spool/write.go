package spool

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/unnest/unnest/internal/plumbing/backoff"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// Write adds the records of frames, and clears those. They then outlast a kill,
// and after the next Sync a power cut too. While the disk is full it waits, until
// ctx ends. It does not heed the limit; [Spool.AwaitRoom] does.
func (s *Spool) Write(ctx context.Context, frames *Frames) error {
	if frames.count == 0 {
		return nil
	}
	defer frames.clear()
	frames.fillInChecksums(s.seed)
	err := s.write(frames)
	if tempfile.IsDiskFull(err) {
		s.tell("waiting", "the disk of the spool %s is full, so the feed takes no more until there is room", s.store)
	}
	var pauses backoff.Pauses
	for tempfile.IsDiskFull(err) && ctx.Err() == nil {
		signal(s.urgent)
		select {
		case <-time.After(pauses.Next()):
		case <-ctx.Done():
		}
		err = s.write(frames)
	}
	if err != nil {
		return fmt.Errorf("write to the spool: %w", err)
	}
	return nil
}

func (s *Spool) write(frames *Frames) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.openSegment()
	if err := s.store.write(last.name, frames.data, last.size); err != nil {
		return err
	}
	size := int64(len(frames.data))
	last.size += size
	last.count += frames.count
	last.unsynced = true
	last.sealed = last.weight() >= largestSegment || last.size >= s.limit/fewestSegments
	s.size += size
	s.count += frames.count
	s.signalIfUrgent()
	return nil
}

// openSegment returns the segment that takes the next write.
func (s *Spool) openSegment() *segment {
	count := len(s.segments)
	if count > 0 && !s.segments[count-1].sealed {
		return s.segments[count-1]
	}
	s.sequence++
	next := &segment{name: fmt.Sprintf("%012d-%s", s.sequence, rand.Text()[:8])}
	s.segments = append(s.segments, next)
	s.namesChanged = true
	return next
}

// Full reports whether the spool has reached its limit.
func (s *Spool) Full() bool {
	size, _ := s.Size()
	return size >= s.limit
}

// AwaitRoom waits until the spool is below its limit, or ctx ends.
func (s *Spool) AwaitRoom(ctx context.Context) error {
	// A small spool is full for a moment at every tick, which is no news.
	const patience = time.Second
	for s.Full() {
		select {
		case <-s.released:
		case <-time.After(patience):
			s.tellFull()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}

func (s *Spool) tellFull() {
	s.mu.Lock()
	told := s.toldFull
	s.toldFull = true
	s.mu.Unlock()
	if !told {
		limit := humanize.IBytes(uint64(s.limit))
		s.tell("waiting", "the spool is full at %s (option `max_spool`), so the feed takes no more until rows are written", limit)
	}
}

// Sync waits until the disk holds all that has been written. One call serves any
// number of writes, which may go on meanwhile.
func (s *Spool) Sync() error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if s.syncErr != nil {
		return s.syncErr
	}
	if err := s.syncSegments(); err != nil {
		s.syncErr = fmt.Errorf("sync the spool: %w", err)
	}
	return s.syncErr
}

func (s *Spool) syncSegments() error {
	var names []string
	s.mu.Lock()
	for _, segment := range s.segments {
		if segment.unsynced {
			names = append(names, segment.name)
			segment.unsynced = false
		}
	}
	namesChanged := s.namesChanged
	s.namesChanged = false
	s.mu.Unlock()

	for _, name := range names {
		if err := s.store.sync(name); err != nil {
			return err
		}
	}
	if namesChanged {
		return s.store.syncNames()
	}
	return nil
}

// End says why no more will be written. The reader gets that after the last record.
// Only the first call counts.
func (s *Spool) End(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.end == nil {
		s.end = reason
	}
	signal(s.urgent)
}
