package csv

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/source/internal/value"
)

// mostCells is far more than a table can have, as rules may drop most columns.
const mostCells = 1_000_000

var errTooWide = fmt.Errorf("the header goes past the limit of %d columns; is this a file without line ends?", mostCells)

// readHeader reads up to the first row, and settles the dialect.
func (r *reader) readHeader(skip int) error {
	if err := r.skipPreamble(skip); err != nil {
		return err
	}
	delimiterGiven := r.delimiter != 0
	for {
		r.newline = findNewline(r.text)
		if !delimiterGiven {
			r.delimiter = r.findDelimiter()
		}
		if rows := r.sample(r.delimiter, 1); len(rows) > 0 && !r.headerMayGrow(rows[0]) {
			return r.takeHeader(rows[0], delimiterGiven)
		}
		if r.ended {
			r.text = nil // The file has no row with content.
			return nil
		}
		if err := r.grow(); err != nil {
			return err
		}
	}
}

// skipPreamble passes over so many lines, and over the sep= line of Excel.
func (r *reader) skipPreamble(skip int) error {
	for {
		if len(r.text) < firstBlockSize/2 {
			if err := r.fill(firstBlockSize); err != nil {
				return err
			}
		}
		line, rest := cutLine(r.text)
		declared := declaredDelimiter(line)
		if len(r.text) == 0 || skip <= 0 && declared == 0 {
			return nil
		}
		if len(rest) == 0 && !r.ended { // The line may go on.
			if err := r.grow(); err != nil {
				return err
			}
			continue
		}
		if r.delimiter == 0 {
			r.delimiter = declared
		}
		r.pass(r.text[:len(r.text)-len(rest)])
		r.text = rest
		r.line++
		skip--
	}
}

// declaredDelimiter returns the delimiter that a line such as sep=; names, or 0.
func declaredDelimiter(line []byte) byte {
	rest, ok := bytes.CutPrefix(bytes.Trim(line, `"`), []byte("sep="))
	if !ok || len(rest) != 1 || !canDelimit(rest[0]) {
		return 0
	}
	return rest[0]
}

// cutLine cuts text at a line end of any kind.
func cutLine(text []byte) (line, rest []byte) {
	i := bytes.IndexAny(text, "\r\n")
	if i < 0 {
		return text, nil
	}
	if rest, ok := bytes.CutPrefix(bytes.TrimLeft(text[i:], "\r"), []byte("\n")); ok {
		return text[:i], rest
	}
	return text[:i], text[i+1:]
}

// takeHeader checks the header, makes the columns from it and moves past it.
// In a file without one, the first row stands in for it, and stays to be read.
func (r *reader) takeHeader(header sampled, delimiterGiven bool) error {
	text := bytes.TrimRight(r.text[header.start:header.end], "\r\n")
	line := r.line + r.countLines(r.text[:header.start])
	var err error
	switch {
	case r.headerless && len(header.cells) > 1 && len(header.cells) <= mostCells:
		// Whatever is wrong with this row makes it a bad record, like any other.
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		err = errors.New("the header is not UTF-8 text; name its encoding with option `encoding`, such as windows-1252 or utf-16le")
	case scan.StartsFence(text):
		err = scan.ErrFence
	case header.err != nil:
		err = header.err
	default:
		err = r.checkHeader(header, delimiterGiven)
	}
	if err != nil {
		return r.errorAt(line, text, err)
	}

	r.header = &origin{line: line, text: text}
	if r.headerless {
		r.makeColumns(numberedNames(len(header.cells)))
		return nil
	}
	r.makeColumns(header.cells)
	r.advance(header.end)
	return nil
}

func (r *reader) makeColumns(names []string) {
	uses := make(map[string]int, len(names))
	for _, name := range names {
		key := value.Key(name)
		r.columns = append(r.columns, column{lookKey: untyped.Key(name, uses[name]), key: key, notDates: new(atomic.Uint64)})
		r.keyBytes += len(key)
		uses[name]++
	}
	for i, name := range names {
		r.columns[i].repeated = uses[name] > 1
	}
}

// numberedNames returns the names of the columns of a file without a header.
func numberedNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = "column_" + strconv.Itoa(i+1)
	}
	return names
}
