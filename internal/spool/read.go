package spool

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unnest/unnest/feed"
)

// Position is a place between two records of a spool, or inside one.
type Position struct {
	segment string
	offset  int64
	// Within counts the bytes of the next record that lie before the place. Only
	// the spool's user knows what they are counted from.
	Within int
}

// String returns the position as a checkpoint has it.
func (p Position) String() string { return fmt.Sprintf("%s %d %d", p.segment, p.offset, p.Within) }

// Record is a record that has been read.
type Record struct {
	Data       []byte
	Start, End Position
}

// Urgent has a signal when a read should not wait: a whole batch is there, the
// spool is full, or it has ended.
func (s *Spool) Urgent() <-chan struct{} { return s.urgent }

// nextBatch returns the segments that the next read takes, and their weight.
func (s *Spool) nextBatch() (segments []*segment, weight int64) {
	end := s.read
	for end < len(s.segments) && weight < feed.BatchBytes {
		weight += s.segments[end].weight()
		end++
	}
	return s.segments[s.read:end], weight
}

func (s *Spool) signalIfUrgent() {
	_, unread := s.nextBatch()
	isFull := s.size >= s.limit
	if s.end != nil || unread >= feed.BatchBytes || isFull && unread > 0 {
		signal(s.urgent)
	}
}

// Read returns the next batch of records, which last until the next read. Along with
// the last of them it returns the reason that [Spool.End] was given. The batch before
// must have been released, unless [Spool.Resume] has been called since.
func (s *Spool) Read() ([]Record, error) {
	records := s.records[:0]
	segments, from, end := s.takeSegments()
	if len(segments) == 0 {
		return records, end
	}
	// A position must not be stored before the disk has the name of its segment, and
	// has lost those that were released. They would be read again after a power cut.
	if err := s.store.syncNames(); err != nil {
		return records, fmt.Errorf("sync the spool: %w", err)
	}

	var size int64
	for _, segment := range segments {
		size += segment.size
	}
	tooLarge := int64(cap(s.buffer)) > 2*max(size, feed.BatchBytes)
	if int64(cap(s.buffer)) < size || tooLarge {
		s.buffer = make([]byte, size+min(size/4, feed.BatchBytes))
	}
	free := s.buffer
	for _, segment := range segments {
		data := free[:segment.size]
		free = free[segment.size:]
		if err := s.store.read(segment.name, data); err != nil {
			return records, fmt.Errorf("read the spool: %w", err)
		}
		records = s.appendRecords(records, segment, data, from)
	}
	if len(records) == 0 {
		// It was all damage, which no commit will release.
		last := segments[len(segments)-1]
		return nil, cmp.Or(s.release(Position{segment: last.name, offset: last.size}), end)
	}
	s.records = records
	return records, end
}

// DropData frees the data of the records that were read last. They keep their positions.
func (s *Spool) DropData() {
	s.buffer = nil
	all := s.records[:cap(s.records)]
	for i := range all {
		all[i].Data = nil
	}
}

// takeSegments seals the segments of the next batch, and counts them as read.
func (s *Spool) takeSegments() (segments []*segment, from Position, end error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch, _ := s.nextBatch()
	s.read += len(batch)
	for _, next := range batch {
		next.sealed = true
		if next.size > 0 {
			segments = append(segments, next)
		}
	}
	select {
	case <-s.urgent: // This read answers it.
	default:
	}
	if s.read == len(s.segments) {
		return segments, s.done, s.end
	}
	signal(s.urgent)
	return segments, s.done, nil
}

// appendRecords appends those records of a segment that do not lie before from.
func (s *Spool) appendRecords(records []Record, segment *segment, data []byte, from Position) []Record {
	start := Position{segment: segment.name}
	if from.segment == segment.name {
		start = from
	}
	first := start.offset
	before := len(records)
	damaged := eachRecord(data[min(first, segment.size):], s.seed, func(record []byte, end int) {
		next := Position{segment: segment.name, offset: first + int64(end)}
		records = append(records, Record{Data: record, Start: start, End: next})
		start = next
	})
	if len(records) > before {
		records[len(records)-1].End.offset = segment.size // A torn end goes with the last record.
	}
	if damaged > 0 && !segment.damageTold {
		segment.damageTold = true
		s.tell("spool_damaged",
			"the spool %s has %d bytes in %s that are no whole record, as a crash leaves them; they are passed over", s.store, damaged, segment.name)
	}
	return records
}

// release gives up the records before a position, and removes the segments that
// have no others.
func (s *Spool) release(p Position) error {
	defer signal(s.released)
	for _, segment := range s.dropBefore(p) {
		if err := s.store.remove(segment.name); err != nil {
			return fmt.Errorf("empty the spool: %w", err)
		}
	}
	return nil
}

func (s *Spool) dropBefore(p Position) (dropped []*segment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := slices.IndexFunc(s.segments, func(segment *segment) bool { return segment.name == p.segment })
	goesBack := p.segment == s.done.segment && cmp.Or(cmp.Compare(p.offset, s.done.offset), cmp.Compare(p.Within, s.done.Within)) < 0
	if count < 0 || goesBack {
		return nil
	}
	if p.offset >= s.segments[count].size {
		count++
	}
	s.done = p
	dropped = slices.Clone(s.segments[:count])
	s.segments = slices.Delete(s.segments, 0, count)
	s.read = max(0, s.read-count)
	for _, segment := range dropped {
		s.size -= segment.size
		s.count -= segment.count
	}
	s.toldFull = s.toldFull && s.size > s.limit/2
	return dropped
}
