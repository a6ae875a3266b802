package mend

import (
	"bytes"
	"iter"
	"sort"
)

// Edit says that the mended text from Start to End, which is never empty, stands
// in the place of Original.
type Edit struct {
	Start, End int
	Original   []byte
	// Requoted is set in place of Original where each double quote was a single one,
	// and nothing else has changed. So one edit serves for many texts.
	Requoted bool
}

// Edits lists the changes to a text, in its order.
type Edits []Edit

// after returns the edits that end after p.
func (e Edits) after(p int) Edits {
	return e[sort.Search(len(e), func(i int) bool { return e[i].End > p }):]
}

// Original returns what the user wrote for mended[start:end]. An edit belongs to
// the stretch that it ends in, so a place inside one stands for its start. One that is
// requoted can be parted anywhere.
func (e Edits) Original(mended []byte, start, end int) []byte {
	e = e.after(start)
	if len(e) == 0 || e[0].Start >= end {
		return mended[start:end]
	}
	var text []byte
	for piece, isRequoted := range e.Pieces(mended, start, end) {
		if isRequoted {
			piece = bytes.ReplaceAll(piece, []byte{'"'}, []byte{'\''})
		}
		text = append(text, piece...)
	}
	return text
}

// Pieces yields the result of [Edits.Original] in pieces, and copies nothing. So it
// tells of each whether it still has double quotes in place of single ones.
func (e Edits) Pieces(mended []byte, start, end int) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		at := start
		for _, edit := range e.after(start) {
			if edit.Start >= end {
				break
			}
			first := max(at, edit.Start)
			if !yield(mended[at:first], false) || edit.End > end && !edit.Requoted {
				return
			}
			at = min(end, edit.End)
			piece := edit.Original
			if edit.Requoted {
				piece = mended[first:at]
			}
			if !yield(piece, edit.Requoted) {
				return
			}
		}
		yield(mended[at:end], false)
	}
}

// AppendFrom appends to dst the edits of the text from p on, with their places
// counted from there. dst may be e[:0].
func (e Edits) AppendFrom(dst Edits, p int) Edits {
	for _, edit := range e.after(p) {
		edit.Start -= p
		edit.End -= p
		dst = append(dst, edit)
	}
	return dst
}
