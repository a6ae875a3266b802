package onlynew

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/source"
)

// read adds an input for what f has after the part that start has taken.
func (s *Selection) read(f *file, start entry) {
	in := f.Input
	if f.isText() {
		f.reading = &bookmark{file: f, start: start.taken, framing: start.framing}
	}
	switch b := f.reading; {
	case in.Text != nil:
		if start.taken.size > 0 {
			in.Framing = start.framing
			in.LinesBefore = start.lines
			in.Header = f.header
		}
		in.Text = func(ctx context.Context) (io.ReadCloser, error) { return openLines(ctx, b, s.options) }
	case b != nil:
		in.Blocks = func(ctx context.Context) (source.Blocks, error) { return f.File.Resume(ctx, b) }
	}
	s.Inputs = append(s.Inputs, in)
}

// bookmark follows the reading of one text. It implements [source.Bookmark].
//
// The text is read from its first byte, and the part before the start is checked
// once more on the way. So what is loaded always comes from the very file that
// has that part, even if a log is rotated in the middle of a run.
type bookmark struct {
	file  *file
	start part
	// passed sums up the text that has been dealt with.
	passed digest
	// err is set once the text has turned out not to begin with start.
	err error

	lines   int64
	framing framing.Kind
	waiting waiting
	// repeatedLine is the line of a row that was read for the second time.
	repeatedLine int64
}

func (b *bookmark) Open(ctx context.Context) (io.ReadCloser, error) {
	text, err := b.file.File.Text(ctx)
	if errors.Is(err, source.ErrCutOff) {
		b.waiting = waiting{reason: packedCutOff}
		return io.NopCloser(bytes.NewReader(nil)), nil
	}
	if err != nil {
		return nil, err
	}
	return markedText{text, b}, nil
}

func (b *bookmark) Start() int64 { return b.start.size }

func (b *bookmark) Pass(text []byte) {
	toStart := b.start.size - b.passed.size
	if toStart > 0 && toStart <= int64(len(text)) {
		_, _ = b.passed.Write(text[:toStart]) // A digest never fails.
		text = text[toStart:]
		if b.passed.part() != b.start {
			b.err = errReplaced(b.file.Name)
		}
	}
	_, _ = b.passed.Write(text)
}

func (b *bookmark) Repeats(line int64) { b.repeatedLine = line }

// Takes cannot tell 12 from the start of 123. Many programs end a CSV file without
// a line break, so a row that looks complete is taken unless a writer is still at work.
func (b *bookmark) Takes(row source.LastRow) bool {
	place := placeOf(b.file.key)
	switch {
	case b.waiting.reason == packedCutOff:
	case !row.Complete || !staysQuiet(place, b.file.File.Object()):
		b.waiting = waiting{line: row.Line, reason: unfinished}
	case hasWriter(place):
		b.waiting = waiting{line: row.Line, reason: stillOpen}
	default:
		return true
	}
	return false
}

// markedText is the text of a bookmark. It ends where compressed data breaks off,
// since a writer may be at work there.
type markedText struct {
	io.ReadCloser
	mark *bookmark
}

func (t markedText) Read(p []byte) (int, error) {
	if t.mark.err != nil {
		return 0, t.mark.err
	}
	n, err := t.ReadCloser.Read(p)
	if errors.Is(err, source.ErrCutOff) {
		t.mark.waiting = waiting{reason: packedCutOff}
		return n, io.EOF
	}
	return n, err
}
