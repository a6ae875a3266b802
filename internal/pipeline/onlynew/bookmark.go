package onlynew

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/source"
)

// read adds an input for what f has after the part that its start has taken.
func (s *Selection) read(f *file) {
	in := f.Input
	start := f.start
	if f.isText() {
		f.reading = &bookmark{file: f, start: start.taken}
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
// has that part, even if a log is rotated in the middle of a run. Only a [shortcut]
// spares it that.
type bookmark struct {
	file  *file
	start part
	// limit, unless it is 0, is the offset at which a text that can be read at any offset ends.
	limit int64
	reading
}

// reading is how far a bookmark has got since it was last opened.
type reading struct {
	text io.Reader
	// random is nil unless the text can be read at any offset.
	random io.ReaderAt
	// cutShort says that the text ends at the limit, and broken that it was set aside.
	cutShort, broken bool
	// passed sums up the text that has been dealt with. endsLine tells of its last byte.
	passed   digest
	endsLine bool
	// err is set once the text has turned out not to begin with start.
	err error

	lines   int64
	framing framing.Kind
	waiting waiting
	// repeatedLine is the line of a row that was read for the second time.
	repeatedLine int64
}

func (b *bookmark) Open(ctx context.Context) (io.ReadCloser, error) {
	b.reading = reading{}
	// The start of a first line may have looked like something else.
	if b.start.size > 0 {
		b.framing = b.file.start.framing
	}
	text, err := b.file.File.Text(ctx)
	if errors.Is(err, source.ErrCutOff) {
		b.waiting = waiting{reason: packedCutOff}
		return io.NopCloser(bytes.NewReader(nil)), nil
	}
	if err != nil {
		return nil, err
	}
	b.text = text
	if random, ok := text.(io.ReaderAt); ok {
		b.random = random
		b.cutShort = b.limit > 0
		b.text = b.textFrom(0)
	}
	return markedText{text, b}, nil
}

func (b *bookmark) Start() int64 { return b.start.size }

func (b *bookmark) Pass(text []byte) {
	if len(text) == 0 {
		return
	}
	b.lines += int64(bytes.Count(text, []byte{'\n'}))
	b.endsLine = text[len(text)-1] == '\n'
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
	case b.mayGoOn():
		b.waiting = waiting{line: row.Line, reason: stillOpen}
	case !row.Complete || !staysQuiet(place, b.file.File.Object()):
		b.waiting = waiting{line: row.Line, reason: unfinished}
	case hasWriter(place):
		b.waiting = waiting{line: row.Line, reason: stillOpen}
	default:
		return true
	}
	return false
}

// mayGoOn reports whether a follower expects more of the text, so that any last line
// without its end must wait.
func (b *bookmark) mayGoOn() bool { return b.file.followed != nil && (b.cutShort || !b.file.isOver) }

// markedText is the text of a bookmark. It ends where compressed data breaks off,
// since a writer may be at work there.
type markedText struct {
	io.Closer
	mark *bookmark
}

func (t markedText) Read(p []byte) (int, error) {
	if t.mark.err != nil {
		return 0, t.mark.err
	}
	n, err := t.mark.text.Read(p)
	if errors.Is(err, source.ErrCutOff) {
		t.mark.waiting = waiting{reason: packedCutOff}
		return n, io.EOF
	}
	return n, err
}
