package onlynew

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
)

// longestHeldLine is how much of a line is held back in text that is not NDJSON,
// where a line may be a document of any size. One that is cut off after more
// than this fails the run, as it would any other.
const longestHeldLine = 4 << 20

// lines reads JSON text from a bookmark on, and holds back a last line that is
// not finished.
type lines struct {
	io.ReadCloser
	mark    *bookmark
	options Options
	// text has been read, and its first ready bytes may be handed on.
	text  []byte
	ready int
	// buffer is what text lies in.
	buffer []byte
	ended  bool
	// inLongLine is set once a line has proved too long to be held back.
	inLongLine bool
}

func openLines(ctx context.Context, b *bookmark, o Options) (io.ReadCloser, error) {
	text, err := b.Open(ctx)
	if err != nil {
		return nil, err
	}
	l := &lines{ReadCloser: text, mark: b, options: o, buffer: make([]byte, bufferSizeFor(b.file.File))}
	if err := l.skipLoaded(ctx); err != nil {
		return nil, errors.Join(err, text.Close())
	}
	return l, nil
}

// skipLoaded moves past the text before the bookmark.
func (l *lines) skipLoaded(ctx context.Context) error {
	if _, ok := l.mark.Leap(); ok {
		return nil
	}
	loaded := io.LimitReader(cancellable{ctx, l.ReadCloser}, l.mark.Start())
	for {
		n, err := loaded.Read(l.buffer)
		l.mark.Pass(l.buffer[:n])
		if errors.Is(err, io.EOF) {
			return l.mark.err
		}
		if err != nil {
			return err
		}
	}
}

func (l *lines) Read(p []byte) (int, error) {
	for l.ready == 0 {
		if l.ended {
			return 0, io.EOF
		}
		if err := l.readMore(); err != nil {
			return 0, err
		}
	}
	n := copy(p, l.text[:l.ready])
	l.mark.Pass(p[:n])
	l.text = l.text[n:]
	l.ready -= n
	return n, nil
}

// readMore adds to the text, none of which is ready, and sees what is ready then.
func (l *lines) readMore() error {
	// The buffer doubles for a long line, so that looking at it again stays cheap.
	held := len(l.text)
	l.buffer = slices.Grow(append(l.buffer[:0], l.text...), held+1)
	l.buffer = l.buffer[:cap(l.buffer)]
	n, err := io.ReadFull(l.ReadCloser, l.buffer[held:])
	l.text = l.buffer[:held+n]
	l.ended = errors.Is(err, io.EOF) || err == io.ErrUnexpectedEOF // A wrapped one is a fault of the input.
	if err != nil && !l.ended {
		return err
	}

	if l.mark.framing == framing.Unknown {
		l.text = scan.Terminate(l.text)
		clues := cut.Clues{Lines: l.mark.file.Lines, Rejects: l.options.Rejects, Ended: l.ended, InParts: true}
		l.mark.framing = cut.Decide(asJSON(l.options, l.text, l.ended), clues.With(l.options.Plan))
		if l.mark.framing == framing.Unknown && !l.ended {
			return nil
		}
	}
	l.ready = l.readySize()
	return nil
}

// framingOf returns the framing that the start of a text shows, if more may follow.
func framingOf(ctx context.Context, f *file, o Options) (framing.Kind, error) {
	text, err := f.File.Text(ctx)
	if err != nil {
		return framing.Unknown, err
	}
	defer text.Close()
	// As under rejects, only a first line that is a whole record shows a text of lines.
	clues := cut.Clues{Lines: f.Lines, Rejects: o.Rejects || !f.Lines, InParts: true}.With(o.Plan)
	var start bytes.Buffer
	for size := int64(4 << 10); ; size *= 2 {
		_, err := io.CopyN(&start, text, size)
		kind := cut.Decide(asJSON(o, scan.Terminate(slices.Clip(start.Bytes())), false), clues)
		if kind != framing.Unknown || errors.Is(err, io.EOF) {
			return kind, nil
		}
		if err != nil {
			return kind, err
		}
	}
}

// asJSON returns lenient text as the cutter will see it, and any other as it is.
func asJSON(o Options, text []byte, ended bool) []byte {
	if !o.Plan.Mend.Lenient {
		return text
	}
	mender := mend.New(o.Plan.Mend)
	mender.Add(text)
	mended, _ := mender.Mend(nil, nil, ended)
	return scan.Terminate(mended)
}

// readySize returns the length of the text without a last line that must be held back.
func (l *lines) readySize() int {
	start := bytes.LastIndexByte(l.text, '\n') + 1
	last := l.text[start:]
	longest := int64(longestHeldLine)
	if l.mark.framing == framing.Lines {
		longest = l.options.MaxRecordSize
	}
	goesOn := l.inLongLine && start == 0
	l.inLongLine = goesOn || int64(len(last)) > longest
	switch {
	case l.inLongLine:
		return len(l.text)
	case !l.ended:
		return start
	case len(last) == 0 || !l.mark.mayGoOn() && l.isFinished(last):
		return len(l.text)
	}
	if l.mark.waiting.reason == nothingWaits {
		line := l.mark.lines + int64(bytes.Count(l.text, []byte{'\n'})) + 1
		l.mark.waiting = waiting{line: line, reason: unfinished}
		if l.mark.mayGoOn() {
			l.mark.waiting.reason = stillOpen
		}
	}
	return start
}

// isFinished reports whether a line without a line break ends where a record
// does, so that nothing which is added later can be part of that record.
func (l *lines) isFinished(line []byte) bool {
	line = bytes.TrimSpace(asJSON(l.options, line, l.ended))
	if len(line) == 0 {
		return true
	}
	if l.options.Plan.Mend.LinePrefix != "" {
		return false // In a log, any text may be the start of a longer line.
	}
	standsAlone := l.options.Rejects && l.mark.framing == framing.Lines
	lastEnd, strayCloser := scan.Of(scan.Terminate(slices.Clone(line))).Brackets(0, len(line))
	switch last := line[len(line)-1]; {
	case strayCloser >= 0:
		// It ends a value of several lines, if those are allowed.
		return !standsAlone
	case last == '}':
		return lastEnd == len(line)
	case '0' <= last && last <= '9':
		return false // A number may have more digits to come.
	default:
		return scan.Valid(line)
	}
}
