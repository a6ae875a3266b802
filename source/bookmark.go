package source

import (
	"context"
	"errors"
	"io"
)

// ErrCutOff is in the error for compressed data that ends too early, as it does
// while it is being written.
var ErrCutOff = errors.New("cut off")

// Bookmark is a place in the text of a file that grows by rows. A run that loads
// only what is new gives one to [Format.Resume], and learns how far it got.
type Bookmark interface {
	// Open opens the whole text, in place of [File.Text].
	Open(ctx context.Context) (io.ReadCloser, error)
	// Start is the offset in the text up to which rows have been loaded before.
	Start() int64
	// Leap makes the opened text go on at Start, if the bookmark can do without what
	// lies before that. Start is then the end of a row, and of so many lines.
	Leap() (lines int64, ok bool)
	// Pass must be given all the text that the reader moves past, in order, from
	// the first byte on and whether or not it makes records of it.
	Pass(text []byte)
	// Takes reports whether to read a last row that has no line end. If not, the
	// text ends before that row.
	Takes(row LastRow) bool
	// Repeats tells that the row in this line is read again, as it has turned out
	// to go on after Start.
	Repeats(line int64)
}

// LastRow is a row without a line end, which may therefore be cut off.
type LastRow struct {
	Line int64
	// Complete says that it has as many cells as the header, and no open quote.
	Complete bool
}

// Object returns what the file was listed as.
func (f *File) Object() Object { return f.object }

// Lasts reports whether a later run can find the file again, which it cannot in an
// archive that came from a stream.
func (f *File) Lasts() bool { return !f.object.streamed }

// CanResume reports whether the file's format has [Format.Resume].
func (f *File) CanResume() bool { return f.resume != nil }

// Resume reads the rows after a bookmark.
func (f *File) Resume(ctx context.Context, mark Bookmark) (Blocks, error) {
	return f.resume(ctx, f, mark)
}
