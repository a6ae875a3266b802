package spool

import (
	"fmt"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/table"
)

// key returns the key under which a checkpoint has this spool's position.
func (s *Spool) key() string { return "spool:" + s.id }

// Track ties a batch of the spool's records to the spool: its position commits with
// the rows, and then releases the records. after returns the position after the
// first count messages or stretches.
func (s *Spool) Track(batch *feed.Batch, after func(count int) Position) {
	batch.Ack = func(count int) error { return s.release(after(count)) }
	if s.folder == nil {
		return // No later run could use a position in memory.
	}
	batch.Position = func(count int, change *table.CheckpointChange) error {
		change.Set[s.key()] = after(count).String()
		return nil
	}
	batch.WayOn = fmt.Sprintf("it and what came after it wait in the spool: run again with option `rejects` FILE to set it aside, "+
		"or with options that suit it, or remove %s to drop them all", s.store)
}

// Resume has the next read start at the position in a checkpoint, and releases all
// before it. If that has none, or one whose segment is gone, the next read starts
// after the last release.
func (s *Spool) Resume(stored table.Checkpoint) error {
	var p Position
	if text, ok := stored.Entries[s.key()]; ok {
		_, err := fmt.Sscanf(text, "%s %d %d", &p.segment, &p.offset, &p.Within)
		if err != nil || p.offset < 0 || p.Within < 0 {
			return fmt.Errorf("the destination has %q as its position in the spool %s, which is none", text, s.store)
		}
	}
	err := s.release(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read = 0
	s.signalIfUrgent()
	return err
}

func (s *Spool) tell(kind, format string, args ...any) {
	s.notify(table.Note{Kind: kind, Count: 1, Message: fmt.Sprintf(format, args...)})
}
