package kafka

import (
	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/table"
)

// page is messages in the order in which they are written, with the way that their
// partitions have gone.
type page struct {
	messages []feed.Message
	steps    []step
	notes    []table.Note
	// size is about the memory that the messages take.
	size int
}

func (p *page) isEmpty() bool { return len(p.steps) == 0 && len(p.notes) == 0 }

// note adds a step that has no messages.
func (p *page) note(s step) {
	s.first = len(p.messages)
	s.end = s.first
	p.steps = append(p.steps, s)
}

// add appends a later page.
func (p *page) add(later page) {
	for _, s := range later.steps {
		s.first += len(p.messages)
		s.end += len(p.messages)
		p.steps = append(p.steps, s)
	}
	p.messages = append(p.messages, later.messages...)
	p.notes = table.AddNotes(p.notes, later.notes...)
	p.size += later.size
}

// progress returns the entries that change once the first count messages are written.
func (p *page) progress(count int) progress {
	last := map[string]step{}
	for _, s := range p.steps {
		if s.end > count {
			if s.first < count {
				s.to.offset = p.messages[count-1].Number + 1
				last[s.key] = s
			}
			break
		}
		last[s.key] = s
	}
	entries := progress{}
	for key, s := range last {
		entries[key] = ""
		if !s.removes {
			entries[key] = s.to.String()
		}
	}
	return entries
}
