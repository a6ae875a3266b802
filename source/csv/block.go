package csv

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
)

// column is one cell of the header.
type column struct {
	// lookKey is its key in [untyped.Looks].
	lookKey string
	// key is the name as it stands before a value in JSON: "name":
	key []byte
	// repeated is set if another column has this name. Such columns are told apart
	// by their order, so their nulls cannot be left out.
	repeated bool
	// notDates is [untyped.Look.NotDates] of the blocks so far, which spares the next ones those formats.
	notDates *atomic.Uint64
}

// block is a stretch of whole rows.
type block struct {
	// file is shared with other goroutines. A block uses only the fields that are
	// fixed once the header has been read.
	file *reader
	// header is set in the first block of a file.
	header *origin
	// text starts in the given line.
	text []byte
	line int64
	// looks has an entry for each column once the block is rendered.
	looks []untyped.Look
	// sought is where Origin stopped last, since it is mostly asked in order.
	sought position
}

// position is the start of a row, counted from the start of its block.
type position struct {
	row, offset int
	lines       int64
}

func (b *block) Render(out *source.Records) error {
	out.Untyped = true
	if b.header != nil {
		out.Text = appendTemplate(out.Text, b.file.columns)
	}
	s := splitter{dialect: b.file.dialect, text: b.text}
	b.looks = make([]untyped.Look, len(b.file.columns))
	for i, c := range b.file.columns {
		b.looks[i].NotDates = c.notDates.Load()
	}
	for b.nextRow(&s) {
		start := s.at
		out.Text = b.file.appendRow(out.Text, &s, b.looks)
		// An unclosed quote takes the rest of the file. If that has more lines,
		// rejecting it as one row would take good rows with it.
		if s.err != nil && errors.Is(s.err, errUnclosed) && s.countLines(bytes.TrimSpace(b.text[start:])) > 0 {
			return b.file.errorAt(b.line+s.countLines(b.text[:start]), b.text[start:], errUnclosed)
		}
	}
	for i, c := range b.file.columns {
		c.notDates.Or(b.looks[i].NotDates)
	}
	return nil
}

// appendTemplate renders the header, so that columns keep their order and exist
// even if they stay empty.
func appendTemplate(dst []byte, columns []column) []byte {
	dst = append(mark.AppendTemplate(dst), '{')
	for _, c := range columns {
		dst = append(dst, c.key...)
		dst = append(dst, "null,"...)
	}
	return endRecord(dst)
}

// endRecord replaces the comma after the last member with the end of the record.
func endRecord(dst []byte) []byte { return append(dst[:len(dst)-1], "}\n"...) }

// appendRow renders the next row as one line: a record, a bad record, or null for
// a row without content.
func (r *reader) appendRow(dst []byte, s *splitter, looks []untyped.Look) []byte {
	columns := r.columns
	lineStart := len(dst)
	rowStart := s.at
	s.err = nil
	dst = append(dst, '{')
	cells := 0
	filled := false
	for more := true; more; cells++ {
		var cell []byte
		cell, more = s.cell()
		filled = filled || len(cell) > 0
		switch {
		case cells >= len(columns): // It is only counted, for the message below.
		case len(cell) > 0:
			dst = value.Append(dst, columns[cells].key)
			dst = appendCell(dst, cell, &looks[cells])
			dst = append(dst, ',')
		case columns[cells].repeated:
			dst = append(dst, columns[cells].key...)
			dst = append(dst, "null,"...)
		}
	}
	onlySpaces := cells == 1 && len(columns) > 1 && len(bytes.TrimSpace(s.text[rowStart:s.at])) == 0
	switch {
	case s.err != nil:
		return mark.AppendBad(dst[:lineStart], s.err.Error())
	case !filled || onlySpaces:
		return append(dst[:lineStart], "null\n"...)
	case cells > len(columns):
		return mark.AppendBad(dst[:lineStart], r.tooManyCells(cells))
	}
	return endRecord(dst)
}

// tooManyCells says what is wrong with a row that has more cells than the file has columns.
func (r *reader) tooManyCells(cells int) string {
	first := "the header"
	if r.headerless {
		first = "the first row"
	}
	return fmt.Sprintf("the row has %d cells and %s %d; quote a cell that holds %q, or pass option `skip_lines` if a title stands above %[2]s",
		cells, first, len(r.columns), r.delimiter)
}

// appendCell appends a cell that is not empty as the JSON value that it looks like.
func appendCell(dst, cell []byte, look *untyped.Look) []byte {
	switch first := cell[0]; {
	case scan.StartsNumber(first):
		// The copy is checked and not the cell, because only it can be terminated.
		out := scan.Terminate(value.Append(dst, cell))
		if look.SeeNumber(out[len(dst):]) {
			return out
		}
		dst = out[:len(dst)] // This keeps the room that it has gained.
	case first == 't' || first == 'f':
		if untyped.IsBare(cell) {
			return value.Append(dst, cell)
		}
	case scan.OpensContainer(first) || first <= ' ':
		if isContainer(cell) {
			return untyped.AppendOneLine(dst, cell)
		}
	}
	look.SeeText(cell)
	return scan.AppendQuoted(dst, cell)
}

// isContainer reports whether cell is a JSON object or list.
func isContainer(cell []byte) bool {
	for _, c := range cell {
		if !scan.IsSpace(c) {
			return scan.OpensContainer(c) && scan.Valid(cell)
		}
	}
	return false
}

// Looks implements [untyped.Block].
func (b *block) Looks() untyped.Looks {
	looks := untyped.Looks{}
	for i, look := range b.looks {
		if look != (untyped.Look{}) {
			look.Semicolons = b.file.delimiter == ';'
			looks.Add(untyped.Looks{b.file.columns[i].lookKey: look})
		}
	}
	return looks
}

// nextRow moves to the next row, and reports whether there is one. In a file of
// one column a blank line is a row, since that is how a null is written there.
func (b *block) nextRow(s *splitter) bool {
	if len(b.file.columns) == 1 {
		return s.at < len(s.text)
	}
	return s.skipBlankLines()
}

// Origin splits the block again up to the row that gave record i.
func (b *block) Origin(i int) (line int64, text []byte) {
	if b.header != nil {
		if i == 0 {
			return b.header.line, b.header.text
		}
		i--
	}
	at := &b.sought
	if i < at.row {
		*at = position{}
	}
	s := splitter{dialect: b.file.dialect, text: b.text, at: at.offset}
	for ; b.nextRow(&s); at.row++ {
		start := s.at
		for more := true; more; {
			_, more = s.cell()
		}
		if at.row >= i {
			at.lines += s.countLines(b.text[at.offset:start])
			at.offset = start
			return b.line + at.lines, bytes.TrimRight(b.text[start:s.at], "\r\n")
		}
	}
	return b.line + at.lines, nil
}

// Release gives up the block's buffer. One of a usual size is used again.
func (b *block) Release() {
	buffer := b.text[:0]
	if cap(buffer) > 2*firstBlockSize && cap(buffer) <= 2*renderedSize {
		buffers.Put(&buffer)
	}
	b.text = nil
}
