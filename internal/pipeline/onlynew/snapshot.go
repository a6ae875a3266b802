package onlynew

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// ErrReplaced is in the [*table.ConflictError] for a file that was rotated or written
// again while it was read. Another try will see it as it is then.
var ErrReplaced = errors.New("the file was replaced during the run")

func errReplaced(name string) error {
	return &table.ConflictError{Err: fmt.Errorf("%s: %w", name, ErrReplaced)}
}

// snapshot is a local file up to the size that it was listed with. It stays open,
// so it reads the same after the file has grown, or has been renamed or deleted.
// Once the file has been truncated, each read fails with [ErrReplaced].
type snapshot struct {
	file  *os.File
	name  string
	size  int64
	guard guard
}

// guard is the last bytes of a content. A file that still has them in their place
// is taken to have only grown.
type guard struct {
	offset int64
	bytes  []byte
}

const guardSize = 4 << 10

func (g guard) holdsIn(file io.ReaderAt) (bool, error) {
	var buffer [guardSize]byte
	n, err := file.ReadAt(buffer[:len(g.bytes)], g.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	return bytes.Equal(buffer[:n], g.bytes), nil
}

func openSnapshot(listed *source.File) (_ *snapshot, err error) {
	file, err := os.Open(listed.Name())
	// A rotation makes a file first, and then gives it its owner and its permissions.
	isBeingMade := errors.Is(err, fs.ErrPermission) && listed.Object().Size == 0 && ageOf(listed.Object()) < quietTime
	if errors.Is(err, fs.ErrNotExist) || isBeingMade {
		return nil, errReplaced(listed.Name())
	}
	if err != nil {
		return nil, err
	}
	s := &snapshot{file: file, name: listed.Name(), size: listed.Object().Size}
	if err := s.takeGuard(listed); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

func (s *snapshot) takeGuard(listed *source.File) error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	if !listed.MayBe(info) {
		return errReplaced(s.name)
	}
	s.guard.offset = max(0, s.size-guardSize)
	s.guard.bytes = make([]byte, s.size-s.guard.offset)
	_, err = s.file.ReadAt(s.guard.bytes, s.guard.offset)
	if errors.Is(err, io.EOF) {
		return errReplaced(s.name)
	}
	return err
}

// check fails if the file has been truncated or written again.
func (s *snapshot) check() error {
	holds, err := s.guard.holdsIn(s.file)
	if err == nil && !holds {
		return errReplaced(s.name)
	}
	return err
}

// ReadAt checks after the read, so that it gives no byte of a later content.
func (s *snapshot) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	if changed := s.check(); changed != nil {
		return 0, changed
	}
	return n, err
}

// open does the work of [source.Object.Open].
func (s *snapshot) open(_ context.Context, offset int64) (io.ReadCloser, error) {
	return section{io.NewSectionReader(s, offset, s.size-offset)}, nil
}

// section is a reader of a snapshot, which outlasts it.
type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

// isStartOf reports whether the file at a place begins with all of the snapshot.
func (s *snapshot) isStartOf(place string) (bool, error) {
	other, err := os.Open(place)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer other.Close()
	var buffer [guardSize]byte
	for offset := int64(0); offset < s.size; offset += guardSize {
		piece := guard{offset: offset, bytes: buffer[:min(guardSize, s.size-offset)]}
		if _, err := s.file.ReadAt(piece.bytes, offset); errors.Is(err, io.EOF) {
			return false, errReplaced(s.name)
		} else if err != nil {
			return false, err
		}
		holds, err := piece.holdsIn(other)
		if !holds {
			return false, err
		}
	}
	return true, nil
}

// openRemote returns [source.Object.Open] for an object in a store. That is read only
// in the version that was listed, and fails with [ErrReplaced] once this has gone.
func openRemote(object source.Object) func(context.Context, int64) (io.ReadCloser, error) {
	return func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		content, err := object.Open(ctx, offset)
		if err != nil {
			return nil, asReplaced(object.Name, err)
		}
		return remoteContent{content, object.Name}, nil
	}
}

type remoteContent struct {
	io.ReadCloser
	name string
}

func (c remoteContent) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	return n, asReplaced(c.name, err)
}

func asReplaced(name string, err error) error {
	if errors.Is(err, source.ErrChanged) || errors.Is(err, fs.ErrNotExist) {
		return errReplaced(name)
	}
	return err
}
