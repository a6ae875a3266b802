package datafile

import (
	"context"
	"fmt"
	"io"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// pieceSize is how much of a remote file is fetched at once. Pages are far smaller,
// and a request for each would spend all its time waiting.
const pieceSize = 4 << 20

// content is the bytes of an open file.
type content interface {
	io.ReaderAt
	io.Closer
}

func (f File) open(ctx context.Context) (content, error) {
	stream, err := f.Open(ctx, 0)
	if err != nil {
		return nil, err
	}
	if local, ok := stream.(content); ok {
		return local, nil
	}
	defer stream.Close()
	scratch, err := tempfile.Scratch(f.TempDir)
	if err != nil {
		return nil, err
	}
	c := &localCopy{ctx: ctx, file: f, scratch: scratch, has: map[int64]bool{}}
	if err := c.store(0, stream); err != nil {
		_ = scratch.Close() // The first error is the one to tell.
		return nil, err
	}
	return c, nil
}

// localCopy fetches each piece of a file when it is first read.
type localCopy struct {
	ctx     context.Context
	file    File
	scratch *tempfile.File
	// has holds the offsets of the pieces that have been fetched.
	has map[int64]bool
}

func (c *localCopy) ReadAt(p []byte, offset int64) (int, error) {
	end := min(offset+int64(len(p)), c.file.Size)
	for start := offset - offset%pieceSize; start < end; start += pieceSize {
		if err := c.fetch(start); err != nil {
			return 0, err
		}
	}
	return c.scratch.ReadAt(p, offset)
}

func (c *localCopy) fetch(start int64) error {
	if c.has[start] {
		return nil
	}
	stream, err := c.file.Open(c.ctx, start)
	if err != nil {
		return err
	}
	defer stream.Close()
	return c.store(start, stream)
}

// store copies one piece from a stream that stands at its start.
func (c *localCopy) store(start int64, stream io.Reader) error {
	size := min(pieceSize, c.file.Size-start)
	if _, err := io.CopyN(io.NewOffsetWriter(c.scratch, start), stream, size); err != nil {
		// The error is not wrapped, since it may be an EOF that is no clean end.
		return fmt.Errorf("%s: cannot read its %d bytes: %s", c.file.Name, c.file.Size, err.Error())
	}
	c.has[start] = true
	return nil
}

func (c *localCopy) Close() error { return c.scratch.Close() }
