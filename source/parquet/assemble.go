package parquet

import (
	"errors"

	"github.com/unnest/unnest/source/internal/value"
)

// assembler puts values together from their columns. The first column below a
// node tells whether it is null and where its items end. Levels that disagree
// make it panic or stop short, which [block.Render] reports.
type assembler struct {
	strips []strip
	err    error
}

// reaches reports whether the next value of n is defined up to level. If not,
// it moves past the one place that it takes in each column.
func (a *assembler) reaches(n *node, level uint8) bool {
	s := &a.strips[n.first]
	if s.defs[s.level] >= level {
		return true
	}
	a.pass(n)
	return false
}

// pass moves past a null or empty n, which takes one level in each of its columns.
func (a *assembler) pass(n *node) {
	for i := n.first; i < n.end; i++ {
		a.strips[i].level++
	}
}

// checkEnds notes an error unless the strips were read to their ends.
func (a *assembler) checkEnds(strips []strip) {
	for i := range strips {
		s := &strips[i]
		if s.level != len(s.defs) || s.index != s.values {
			a.err = errors.New("its columns do not agree")
		}
	}
}

// hasItems reports whether the list or map n, which is not null, has a first
// item. If not, it moves past n.
func (a *assembler) hasItems(n *node) bool { return a.reaches(n, n.defined+1) }

// goesOn reports whether the list or map n has another item.
func (a *assembler) goesOn(n *node) bool {
	s := &a.strips[n.first]
	return s.level < len(s.reps) && s.reps[s.level] == n.repeats
}

func (a *assembler) appendNullable(dst []byte, n *node) []byte {
	if !a.reaches(n, n.defined) {
		return append(dst, "null"...)
	}
	return a.appendValue(dst, n)
}

// appendValue appends the next value of n, which is not null.
func (a *assembler) appendValue(dst []byte, n *node) []byte {
	switch n.kind {
	case leafKind:
		return a.strips[n.first].appendValue(dst)
	case structKind:
		return a.appendStruct(dst, n)
	case listKind:
		dst = append(dst, '[')
		for more := a.hasItems(n); more; more = a.goesOn(n) {
			dst = append(a.appendNullable(dst, n.children[0]), ',')
		}
		return value.End(dst, ']')
	case mapKind:
		dst = append(dst, '{')
		key, item := n.children[0].children[0], n.children[0].children[1]
		for more := a.hasItems(n); more; more = a.goesOn(n) {
			keyStart := len(dst)
			dst = value.EndKey(a.appendNullable(dst, key), keyStart)
			dst = append(a.appendNullable(dst, item), ',')
		}
		return value.End(dst, '}')
	default:
		return a.appendVariant(dst, n)
	}
}

func (a *assembler) appendStruct(dst []byte, n *node) []byte {
	dst = append(dst, '{')
	for _, member := range n.children {
		s := &a.strips[member.first]
		if s.defs[s.level] < member.defined {
			a.pass(member)
			dst = append(dst, member.key...)
			dst = append(dst, "null,"...)
			continue
		}
		dst = value.Append(dst, member.key)
		// The common kinds are called directly, which saves a call for each value.
		switch member.kind {
		case structKind:
			dst = a.appendStruct(dst, member)
		case leafKind:
			dst = s.appendValue(dst)
		default:
			dst = a.appendValue(dst, member)
		}
		dst = append(dst, ',')
	}
	return value.End(dst, '}')
}
