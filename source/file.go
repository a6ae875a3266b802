package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// File is an object as a [Format] sees it. A format opens it once, as bytes or
// as text, and either way its compression is undone.
type File struct {
	object  Object
	charset encoding.Encoding // nil for UTF-8
	tempDir string
	count   *atomic.Int64 // [Options.BytesRead]
	resume  func(context.Context, *File, Bookmark) (Blocks, error)
	// options is set for a file that a log lists.
	options *Options
	// unreadable is set once the storage has failed to give the bytes.
	unreadable atomic.Bool
}

// Name is how messages call the file.
func (f *File) Name() string { return f.object.Name }

// MayBe reports false only if the file was listed as a local one other than that.
func (f *File) MayBe(other fs.FileInfo) bool {
	return f.object.local == nil || os.SameFile(f.object.local, other)
}

// Rotated returns the file for an object that f has been rotated to. It is read with
// the format and the encoding of f.
func (f *File) Rotated(object Object) *File {
	object.Partition = f.object.Partition
	object.Formerly = f.Name()
	return &File{object: object, charset: f.charset, tempDir: f.tempDir, count: f.count, resume: f.resume}
}

// Unreadable reports whether the file's storage has failed. An error from reading
// it then says nothing of its content.
func (f *File) Unreadable() bool { return f.unreadable.Load() }

// TempDir is where scratch files go; empty for the system's folder.
func (f *File) TempDir() string { return f.tempDir }

// Bytes opens the content. The reader is an [io.ReaderAt] too where the file
// is local and not compressed.
func (f *File) Bytes(ctx context.Context) (io.ReadCloser, error) {
	r, _, err := f.open(ctx)
	return r, err
}

// Text opens the content as UTF-8 without a byte-order mark. Bytes that are
// invalid in their encoding are invalid in the result. No read waits for more
// bytes than it takes to return some.
func (f *File) Text(ctx context.Context) (io.ReadCloser, error) {
	r, head, err := f.open(ctx)
	if err != nil {
		return nil, err
	}
	if hasMagic(head, zipMagic) {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.Name(), errUnexpectedZip), r.Close())
	}
	return decode(r, head, f.charset), nil
}

// Random takes over a reader from [File.Bytes], which has given the bytes
// taken so far, for reading in any order. A stream is first copied to disk.
func (f *File) Random(ctx context.Context, content io.ReadCloser, taken []byte) (*io.SectionReader, io.Closer, error) {
	if at, ok := content.(io.ReaderAt); ok {
		return io.NewSectionReader(at, 0, f.object.Size), content, nil
	}
	defer content.Close()
	scratch, err := tempfile.Scratch(f.tempDir)
	if err != nil {
		return nil, nil, err
	}
	size, err := copyAll(ctx, scratch, io.MultiReader(bytes.NewReader(taken), content))
	if err != nil {
		return nil, nil, errors.Join(err, scratch.Close())
	}
	return io.NewSectionReader(scratch, 0, size), scratch, nil
}

// copyAll is [io.Copy] in steps, so that it ends soon after its context.
func copyAll(ctx context.Context, dst io.Writer, src io.Reader) (size int64, err error) {
	const step = 1 << 20
	for {
		n, err := io.CopyN(dst, src, step)
		size += n
		if errors.Is(err, io.EOF) {
			return size, nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return size, err
		}
	}
}

// open returns the content, and a copy of enough of its start to find a
// byte-order mark.
func (f *File) open(ctx context.Context) (r io.ReadCloser, head []byte, err error) {
	stored, err := f.object.Open(ctx, 0)
	if err != nil {
		f.noteRead(0, err)
		return nil, nil, err
	}
	// A file without a size may still have content, as those in /proc do.
	if at, ok := stored.(io.ReaderAt); ok && f.object.Size > 0 {
		// The section has no end, since the file may have grown.
		content := io.NewSectionReader(countedAt{at, f}, 0, math.MaxInt64)
		r = &seekable{content: content, uncounted: at, Closer: stored}
	} else {
		r = stream{counted{stored, f}, stored}
	}
	r, head, err = peek(r)
	if err == nil && isCompressed(head) {
		r, head, err = peek(decompress(r, head, f.object.Name))
	}
	if err != nil {
		return nil, nil, errors.Join(err, r.Close())
	}
	return r, head, nil
}

// stream can only be read from start to end.
type stream struct {
	io.Reader
	io.Closer
}

// seekable can be read at any offset too.
type seekable struct {
	content *io.SectionReader
	// uncounted is for a look at bytes that will be read, and counted, later.
	uncounted io.ReaderAt
	io.Closer
}

func (s *seekable) Read(p []byte) (int, error) { return s.content.Read(p) }

func (s *seekable) ReadAt(p []byte, offset int64) (int, error) { return s.content.ReadAt(p, offset) }

// magicSize is the length of the longest magic number.
const magicSize = 10

// peek returns a reader that stands for r, and its first bytes.
func peek(r io.ReadCloser) (io.ReadCloser, []byte, error) {
	s, ok := r.(*seekable)
	if !ok {
		return peekStream(r)
	}
	head := make([]byte, magicSize)
	n, err := s.uncounted.ReadAt(head, 0)
	if err == io.EOF {
		err = nil
	}
	return r, head[:n], err
}

// peekStream takes only what it needs to tell the magic numbers apart, since a
// live stream may be slow to send more.
func peekStream(r io.ReadCloser) (io.ReadCloser, []byte, error) {
	head := make([]byte, 0, magicSize)
	for startsMagic(head) {
		n, err := r.Read(head[len(head):magicSize])
		head = head[:len(head)+n]
		if err == io.EOF {
			// A terminal that has said EOF would wait again, so r is read no more.
			return stream{bytes.NewReader(head), r}, head, nil
		}
		if err != nil {
			return r, nil, err
		}
	}
	return stream{io.MultiReader(bytes.NewReader(head), r), r}, head, nil
}

// startsMagic reports whether more bytes could make head a magic number.
func startsMagic(head []byte) bool {
	for _, magic := range [...]string{gzipMagic, zstdMagic, zstdSkipMagic, bzip2Magic, xzMagic, zipMagic, utf8Mark, utf16LittleMark, utf16BigMark} {
		if len(head) < len(magic) && magic[:len(head)] == string(head) {
			return true
		}
	}
	return hasMagic(head, bzip2Magic) && len(head) < magicSize
}

func hasMagic(head []byte, magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }

// noteRead counts the bytes of a read from the storage, and remembers its failure.
func (f *File) noteRead(n int, err error) {
	if f.count != nil {
		f.count.Add(int64(n))
	}
	// The storage of a member is the content of its archive.
	if err != nil && !errors.Is(err, io.EOF) && f.object.Archive == "" {
		f.unreadable.Store(true)
	}
}

// counted tells its file of each read.
type counted struct {
	r    io.Reader
	file *File
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.file.noteRead(n, err)
	return n, err
}

// countedAt is [counted] for reads at an offset.
type countedAt struct {
	r    io.ReaderAt
	file *File
}

func (c countedAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.r.ReadAt(p, offset)
	c.file.noteRead(n, err)
	return n, err
}
