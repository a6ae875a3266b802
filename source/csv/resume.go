package csv

import (
	"bytes"
	"unicode/utf8"

	"github.com/unnest/unnest/source"
)

// This file reads a file that grows, from a bookmark on. The header and the
// dialect come from the start of the file, as they always do.

// skipSize is how much is read at a time on the way to the bookmark.
const skipSize = 256 << 10

// pass tells the bookmark, if there is one, that the reader has moved past text.
func (r *reader) pass(text []byte) {
	if r.mark == nil {
		return
	}
	r.mark.Pass(text)
	r.offset += int64(len(text))
}

// headerMayGrow reports whether the file ends inside its header, whose last name
// may then be cut off.
func (r *reader) headerMayGrow(header sampled) bool {
	return r.mark != nil && !r.headerless && r.lastRowEnd(r.text[:header.end]) < header.end
}

// skipLoaded moves past the rows before the bookmark.
func (r *reader) skipLoaded() error {
	if lines, ok := r.mark.Leap(); ok {
		r.text = nil
		r.ended = false
		r.offset = r.mark.Start()
		r.line = lines + 1
		return nil
	}
	// Two bytes beyond the bookmark show whether a line ends there.
	for !r.ended && r.offset+int64(len(r.text)) < r.mark.Start()+2 {
		r.advance(r.lastRowEnd(r.text))
		if err := r.fill(len(r.text) + skipSize); err != nil {
			return err
		}
	}
	loaded := int(min(r.mark.Start()-r.offset, int64(len(r.text))))
	if loaded <= 0 {
		return nil
	}
	rowStart := r.lastRowEnd(r.text[:loaded])
	if rowStart == loaded {
		r.advance(loaded)
		return nil
	}

	// The last row was loaded without its line end.
	restOfRow, nextRows := cutLine(r.text[loaded:])
	if len(restOfRow) == 0 {
		r.advance(len(r.text) - len(nextRows))
		return nil
	}
	r.advance(rowStart)
	r.mark.Repeats(r.line)
	return nil
}

// holdLastRow takes a row without a line end off the text, unless the bookmark
// wants it. It does its work once, when the file has ended.
func (r *reader) holdLastRow() {
	if r.mark == nil || !r.ended || r.lastRowSettled {
		return
	}
	r.lastRowSettled = true
	start := r.lastRowEnd(r.text)
	text := r.text[start:]
	if len(bytes.TrimSpace(text)) == 0 {
		r.text = r.text[:start] // Spaces may be the start of a cell.
		return
	}
	s := splitter{dialect: r.dialect, text: text}
	cells := s.row()
	// A writer may also have stopped inside a character.
	lastRune, size := utf8.DecodeLastRune(text)
	endsInCharacter := lastRune == utf8.RuneError && size == 1
	last := source.LastRow{
		Line:     r.line + r.countLines(r.text[:start]),
		Complete: s.err == nil && len(cells) >= len(r.columns) && !endsInCharacter,
	}
	if !r.mark.Takes(last) {
		r.text = r.text[:start]
	}
}
