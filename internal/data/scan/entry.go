package scan

import (
	"unsafe"

	"github.com/unnest/unnest/internal/data/jq"
)

// Entry is a member of an object or an item of a list.
type Entry struct {
	// Key and KeyEnd span a member's key, with its quotes. For an item, Key is
	// the start of the value and KeyEnd is 0.
	Key, KeyEnd int
	// Value is the start of the value.
	Value int
	// Index counts the entries before this one.
	Index int
}

// Each passes over the object or list at p, and calls visit for each entry.
// visit returns the end of the entry's value, or [Refused] to stop.
func (s *Scanner) Each(p int, visit func(Entry) int) int {
	closer := Closer(s.At(p))
	p = s.Space(p + 1)
	if s.At(p) == closer {
		return p + 1
	}
	for i := 0; ; i++ {
		entry := Entry{Key: p, Value: p, Index: i}
		if closer == '}' {
			entry.KeyEnd, entry.Value = s.Key(p)
			if entry.Value == Refused {
				return Refused
			}
		}
		p = visit(entry)
		if p == Refused {
			return Refused
		}
		p = s.Space(p)
		switch s.At(p) {
		case ',':
			p = s.Space(p + 1)
		case closer:
			return p + 1
		default:
			return s.refuse(p)
		}
	}
}

// KeyOf returns a member's key, which is valid until the next call.
func (s *Scanner) KeyOf(e Entry) []byte {
	// Keys are short, so the inlined loop beats a call to the assembly.
	if start := e.Key + 1; start+plainPortable(unsafe.Add(s.base, start)) == e.KeyEnd-1 {
		return s.Slice(start, e.KeyEnd-1)
	}
	key, _ := s.Unquoted(e.Key, e.KeyEnd, &s.unquoted)
	return key
}

// StepOf returns the step that leads to an entry.
func (s *Scanner) StepOf(e Entry) jq.Step {
	if e.KeyEnd == 0 {
		return jq.Step{Kind: jq.Index, Index: e.Index}
	}
	return jq.Step{Key: string(s.KeyOf(e))}
}
