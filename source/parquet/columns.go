package parquet

import (
	"math"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/source/internal/value"
	"github.com/unnest/unnest/table"
)

// splits reports whether each member of n can be a column of its own.
func (n *node) splits() bool {
	return n.kind == structKind && len(n.children) > 0 && value.Distinct(n.children, func(n *node) string { return n.name })
}

// setFloors decides which levels of each column are kept. A row in which a member is null
// needs none in its columns, so a sparse file costs what it holds. Only the first member
// of a split struct keeps lower levels, which tell whether the struct is there.
func (s *schema) setFloors() {
	uses := map[string]int{}
	for _, member := range s.root.children {
		uses[member.name]++
	}
	for _, member := range s.root.children {
		// Members that share a name are told apart by their order, so their nulls must stay.
		if uses[member.name] == 1 {
			s.setFloor(member, member.defined)
		}
	}
}

func (s *schema) setFloor(n *node, floor uint8) {
	n.isSplit = n.splits()
	if n.isSplit {
		s.setFloor(n.children[0], floor)
		for _, member := range n.children[1:] {
			s.setFloor(member, member.defined)
		}
		return
	}
	for _, l := range s.leaves[n.first:n.end] {
		l.floor, l.standsAlone = floor, n.kind == leafKind
	}
}

// givesWords reports whether the values are handed over without being rendered.
func (l *leaf) givesWords() bool { return l.standsAlone && l.word.Type.Kind != 0 }

// Columns implements [columnar.Block].
func (b *block) Columns() (rows int, columns []columnar.Column) {
	if !b.root.splits() {
		return b.rows, nil
	}
	b.records = nil
	a := b.assembler()
	columns = make([]columnar.Column, 0, len(a.strips))
	for _, member := range b.root.children {
		first := len(columns)
		columns = b.appendColumns(columns, a, member, nil)
		columns[first].MemberRows = a.strips[member.first].rows
	}
	return b.rows, columns
}

// appendColumns appends the column of n, or those of a struct's members.
func (b *block) appendColumns(columns []columnar.Column, a *assembler, n *node, parentPath []string) []columnar.Column {
	path := append(slices.Clip(parentPath), n.name)
	if !n.isSplit {
		load := func(room *columnar.Room) (columnar.Values, error) { return b.load(a, n, room) }
		return append(columns, columnar.Column{Path: path, Load: load})
	}
	first := len(columns)
	for _, member := range n.children {
		columns = b.appendColumns(columns, a, member, path)
	}
	count := func() int { return a.strips[n.first].rowsThatReach(n.defined) }
	columns[first].Objects = append(columns[first].Objects, count)
	return columns
}

// rowsThatReach counts the rows that are defined up to a level, which lies above any list.
func (s *strip) rowsThatReach(level uint8) (count int) {
	for i, defined := range s.defs {
		if defined >= level && (s.maxRepetition == 0 || s.reps[i] == 0) {
			count++
		}
	}
	return count
}

// load renders the values of n, unless they can be had as they are.
func (b *block) load(a *assembler, n *node, room *columnar.Room) (v columnar.Values, err error) {
	defer value.Recover(&err, b.name, formatName)
	s := &a.strips[n.first]
	ok := false
	switch {
	case s.givesWords():
		v.Type, v.Values = s.word.Type, room.Words(s.values)
		ok = s.widen(v.Values) && s.word.Convert(v.Values)
	case s.standsAlone && s.text:
		v, ok = s.texts(room)
	}
	if ok {
		v.Rows = s.rowsWithValues(room)
		return v, nil
	}
	size := 0
	for i := n.first; i < n.end; i++ {
		size += len(a.strips[i].plain)
	}
	room.Text = slices.Grow(room.Text, size+size/16) // A large record must not be copied again and again.
	v = room.Render(s.rows, func(dst []byte, _ int) []byte { return a.appendNullable(dst, n) })
	a.checkEnds(a.strips[n.first:n.end])
	return v, b.corrupt(a.err)
}

// rowsWithValues is for a column without lists.
func (s *strip) rowsWithValues(room *columnar.Room) []uint32 {
	if s.values == len(s.rows) {
		return s.rows
	}
	rows := room.Rows(s.values)[:0]
	for i, level := range s.defs {
		if level == s.maxDefinition {
			rows = append(rows, s.rows[i])
		}
	}
	return rows
}

// widen sets words to the values, and reports whether they all fit.
func (s *strip) widen(words []uint64) bool {
	plain := s.plain
	switch {
	case s.isBytes(): // These are decimals.
		for i := range words {
			var raw []byte
			raw, plain = s.cut(plain)
			n, fits := value.Narrow(raw)
			if !fits {
				return false
			}
			words[i] = uint64(n)
		}
	case s.physical == format.Int96:
		for i := range words {
			t := int96Time(plain[12*i:][:12])
			if t.Nanosecond()%1000 != 0 || t.Year() < 1 || t.Year() > 9999 {
				return false
			}
			words[i] = uint64(t.UnixMicro())
		}
	case s.physical == format.Boolean:
		for i := range words {
			words[i] = uint64(min(plain[i], 1))
		}
	case s.physical == format.Float:
		for i := range words {
			words[i] = math.Float64bits(float64(math.Float32frombits(littleEndian.Uint32(plain[4*i:]))))
		}
	case s.width == 8:
		copy(unsafecast.Slice[byte](words), plain) // See [decodeAs].
	case s.word == value.UnsignedWord:
		for i := range words {
			words[i] = uint64(littleEndian.Uint32(plain[4*i:]))
		}
	default:
		for i := range words {
			words[i] = uint64(int32(littleEndian.Uint32(plain[4*i:])))
		}
	}
	return true
}

// texts returns the strings of a column where they lie, and reports whether they are valid.
func (s *strip) texts(room *columnar.Room) (v columnar.Values, valid bool) {
	v.Type.Kind, v.Values = table.String, room.Words(s.values)
	spans := v.Values
	switch d := s.dictionary; {
	case d == nil:
		v.Data = s.plain
		start := lengthSize
		for i := range spans {
			length := int(littleEndian.Uint32(s.plain[start-lengthSize:]))
			spans[i] = literal.Span(start, length)
			start += length + lengthSize
		}
	case len(s.plain) == 0:
		v.Data = d.entries
		for i, index := range s.indexes {
			start := int(d.ends[index]) + lengthSize
			spans[i] = literal.Span(start, int(d.ends[index+1])-start)
		}
		if d.isValid {
			return v, true
		}
	default:
		// The writer has given up its dictionary within this block.
		for i := range spans {
			text := s.nextText()
			spans[i] = literal.Span(len(room.Text), len(text))
			room.Text = append(room.Text, text...)
		}
		v.Data = room.Text
		s.rewind()
	}
	return v, value.ValidTexts(v.Data, spans)
}
