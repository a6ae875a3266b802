package onlynew

import (
	"io"
	"math"
)

// shortcut is how far a bookmark has got. With it, the next need not pass the same text again.
type shortcut struct {
	passed digest
	lines  int64
	guard  guard
}

// nextShortcut returns the shortcut to the end of what was read, or nil if there is no use for one.
func (b *bookmark) nextShortcut() *shortcut {
	// A small file is summed up in no time, and there may be very many of them.
	const worthwhile = 256 << 10
	if b.random == nil || b.file.snapshot == nil || !b.endsLine || b.passed.size < worthwhile {
		return nil
	}
	return &shortcut{passed: b.passed, lines: b.lines, guard: b.file.snapshot.guard}
}

// Leap implements [source.Bookmark].
func (b *bookmark) Leap() (lines int64, ok bool) {
	if b.file.followed == nil || b.file.shortcut == nil || b.random == nil {
		return 0, false
	}
	b.passed = b.file.shortcut.passed
	b.lines = b.file.shortcut.lines
	b.endsLine = true
	b.text = b.textFrom(b.start.size)
	return b.lines, true
}

// textFrom returns the text from an offset up to the limit.
func (b *bookmark) textFrom(offset int64) io.Reader {
	end := int64(math.MaxInt64)
	if b.cutShort {
		end = b.limit
	}
	return io.NewSectionReader(b.random, offset, end-offset)
}

// findShortcut gives a file the shortcut from the last tick that read it, if it has only grown.
func (t *Tick) findShortcut(f *file) error {
	known := t.follower.shortcuts[f.key]
	if known == nil {
		return nil
	}
	own, err := parseEntry(f.key, t.entries[f.key])
	if err != nil || own.taken != known.passed.part() || own.identity != f.entry.identity {
		return nil //nolint:nilerr // The file is then checked in full, and its entry with it.
	}
	hasGrown, err := known.guard.holdsIn(f.snapshot)
	if hasGrown {
		f.shortcut = known
		f.matches = []match{{key: f.key, entry: own}}
	}
	return err
}
