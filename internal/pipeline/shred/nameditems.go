package shred

import "github.com/unnest/unnest/internal/data/scan"

// This file parses a list under a header in its place, which saves the copy with
// keys that rewrite.go would make. That serves wherever nothing else needs one.

// mayNameItems reports whether the record at pos can be parsed so.
func (r *recordParser) mayNameItems(pos int) bool {
	isList := r.parser.in.At(pos) == '['
	if !isList || r.plan.Unwrap != nil || r.rewriter.headerErr != nil {
		return false
	}
	if looksIntoRecords(r.plan) || len(r.additions.folders) > 0 || r.message.Message != nil {
		return false
	}
	root := r.parser.nodes.root
	return root != nil && root.site.OpenObject && !root.site.Members
}

func (r *recordParser) withNamedItems(pos int) int {
	r.rewriter.inPlace = true
	end := r.standard(pos)
	r.rewriter.inPlace = false
	return end
}

// namedItems is [parser.object] for the list at start, whose keys the header has.
func (r *recordParser) namedItems(root *node, start int) int {
	p, w := r.parser, &r.rewriter
	in := p.in.Text
	p.out.markOpened(root)
	if first := in.Space(start + 1); in.At(first) == ']' {
		return first + 1
	}
	p.in.enter()
	serial := p.nextSerial()
	pos := start
	for i := 0; i == 0 || in.At(pos) == ','; i++ {
		if i == len(w.header.Names) {
			return p.out.fail(nil, start, w.header.Misfit(&p.in.Scanner, start, nil))
		}
		member := r.namedMember(root, i, serial)
		if member == nil {
			return scan.Refused
		}
		pos = p.value(member, in.Space(pos+1))
		if pos == scan.Refused {
			return pos
		}
		pos = in.Space(pos)
	}
	p.in.leave()
	return endIf(in.At(pos) == ']', pos+1)
}

// namedMember returns the node for the item with that index, in the list that has
// that serial.
func (r *recordParser) namedMember(root *node, index int, serial uint64) *node {
	nodes, w := &r.parser.nodes, &r.rewriter
	if index == len(w.members) {
		member := nodes.member(root, w.header.Names[index])
		if member == nil {
			return nil
		}
		w.members = append(w.members, member)
	}
	member := w.members[index]
	if member.stamp == serial {
		member = nodes.repeat(root, member, serial)
	}
	if member != nil {
		member.stamp = serial
	}
	return member
}
