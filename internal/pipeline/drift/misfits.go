package drift

import (
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// Sieve offers a column the values of a run, and counts those that its text
// column gets.
type Sieve struct {
	Column
	// Slots are those that the column's cells were kept under.
	Slots []uint32

	// Taken sums up the values that the column has taken.
	Taken profile.Values
	// Misfits counts the values for the text column, and Classes sums them up.
	Misfits int64
	Classes literal.Class
	// First is the first of them, spelled for a message. FirstRefused is the first
	// of which the column got nothing.
	First, FirstRefused string

	// Offered, if set, gathers all that the sieve is offered.
	Offered *Sample
}

// Sample is the values of some rows that follow each other, without repetition.
// Samples can be taken on all cores, and are then offered in the input's order.
type Sample struct {
	// groups is in the order in which their first cells came.
	groups  []Group
	indexes map[Value]int
	buffer  [64]byte
}

// Group is the cells that ask the same of a column.
type Group struct {
	Value Value
	Count int64
	// First is the first of them, spelled for a message.
	First string
}

// Groups returns what the sample holds.
func (s *Sample) Groups() []Group { return s.groups }

// AddGroups adds the groups of a sample of later rows.
func (s *Sample) AddGroups(groups []Group) {
	for _, g := range groups {
		i := s.groupOf(g.Value, table.Cell{})
		if s.groups[i].Count == 0 {
			s.groups[i].First = g.First
		}
		s.groups[i].Count += g.Count
	}
}

// Add adds a cell that is not null.
func (s *Sample) Add(reading *Reading, cell table.Cell) {
	value, _ := reading.Measure(s.buffer[:0], cell)
	s.groups[s.groupOf(value, cell)].Count++
}

// groupOf returns the index of the group of a value, which starts with cell if it is new.
func (s *Sample) groupOf(value Value, cell table.Cell) int {
	// Most columns have only a few groups, which are faster to look through than the map.
	const few = 8
	for i := range min(few, len(s.groups)) {
		if s.groups[i].Value == value {
			return i
		}
	}
	if i, ok := s.indexes[value]; ok {
		return i
	}
	if s.indexes == nil {
		s.indexes = map[Value]int{}
	}
	s.indexes[value] = len(s.groups)
	s.groups = append(s.groups, Group{Value: value, First: Spell(cell)})
	return len(s.groups) - 1
}

// Offer offers the column the values of a sample, and empties that.
func (s *Sieve) Offer(sample *Sample) {
	if s.Offered != nil {
		s.Offered.AddGroups(sample.groups)
	}
	for _, g := range sample.groups {
		taken := s.Take(g.Value.Values)
		if taken {
			s.Taken = s.Taken.With(g.Value.Values)
		} else if s.FirstRefused == "" {
			s.FirstRefused = g.First
		}
		if taken && !g.Value.Lossy {
			continue
		}
		if s.Misfits == 0 {
			s.First = g.First
		}
		s.Misfits += g.Count
		s.Classes |= g.Value.Classes
	}
	sample.groups = sample.groups[:0]
	clear(sample.indexes)
}

// Spell returns a value as a message shows it: short, safe to print, and with
// quotes if it is text.
func Spell(cell table.Cell) string {
	const longest = 80
	text := scan.Printable(cell.Text, longest)
	if isText(cell) {
		return `"` + text + `"`
	}
	return text
}

func isText(cell table.Cell) bool { return cell.Tag == table.TagPlain || cell.Tag == table.TagText }
