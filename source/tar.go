package source

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errTarCutOff = fmt.Errorf("the tar data is %w", ErrCutOff)

// listTar reads a tar from its start to its end, since it has no directory. The
// members of a plain one are later read in place. Those of a compressed one are
// copied to the spool on the way, so that it is decompressed only once.
//
// d and pattern say which members may be wanted.
func (a *archive) listTar(ctx context.Context, d directory, pattern string) error {
	content, err := a.openTar(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	l := tarLister{archive: a, content: content, entries: tar.NewReader(content), directory: d, named: a.name + "/" + pattern}
	for ctx.Err() == nil {
		header, err := l.entries.Next()
		switch {
		case err == io.EOF && content.ended, errors.Is(err, io.ErrUnexpectedEOF):
			return errTarCutOff // A whole one has two blocks of zeros before its end.
		case err == io.EOF:
			return content.finish()
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		}
		if err := l.add(ctx, header); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (a *archive) openTar(ctx context.Context) (*tarContent, error) {
	whole := File{object: Object{Name: a.name, Size: a.stored.size, Open: a.stored.section(0, a.stored.size)}}
	r, err := whole.Bytes(ctx)
	if err != nil {
		return nil, err
	}
	// Headers and padding come to less than this for each member.
	const overhead = 2 << 10
	content := &tarContent{ReadCloser: r, archive: a, limit: a.allowance.bytes + overhead*min(maxMembers, a.stored.size)}
	if s, ok := r.(*seekable); ok {
		content.plain = s.content
	}
	return content, nil
}

// tarContent is the bytes of a tar, once any compression is undone.
type tarContent struct {
	io.ReadCloser
	archive *archive
	// plain is the reader's position in a tar that is not compressed, or else nil.
	plain io.Seeker
	// limit is how many more bytes may be read.
	limit int64
	// ended is set once a read has found nothing more.
	ended bool
}

func (c *tarContent) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.ended = n == 0 && err == io.EOF
	c.limit -= int64(n)
	if c.limit < 0 {
		return 0, c.archive.tooLarge()
	}
	return n, err
}

// Seek lets package tar skip the members of a plain tar. If it fails, they are read.
func (c *tarContent) Seek(offset int64, whence int) (int64, error) {
	if c.plain == nil {
		return 0, errors.ErrUnsupported
	}
	return c.plain.Seek(offset, whence)
}

// finish reads what follows the end of the tar. That checks the checksum of its
// compression, and finds a second tar, whose members must not be left out in silence.
func (c *tarContent) finish() error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := c.Read(buffer)
		switch {
		case bytes.Count(buffer[:n], []byte{0}) < n:
			return errors.New("it goes on after its end, as archives that were joined do; unpack it with tar -i first")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// tarLister makes members of the entries of a tar.
type tarLister struct {
	*archive
	content *tarContent
	entries *tar.Reader
	// directory picks the members that are wanted, and named is one that is in any case.
	directory directory
	named     string
	// hasData is set once a member that is data has been found.
	hasData bool
	// byName has the index of each member, for the hard links to it.
	byName map[string]int
}

func (l *tarLister) add(ctx context.Context, header *tar.Header) error {
	name, err := l.admit(header.Name, uint64(header.Size))
	if err != nil {
		return err
	}
	var member Object
	switch header.Typeflag {
	case tar.TypeDir, tar.TypeXGlobalHeader:
		return nil
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		member, err = l.file(ctx, name, header)
	case tar.TypeLink:
		member, err = l.link(header)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errTarCutOff
	}
	if err != nil {
		return err
	}
	if member.Open == nil {
		l.noteSpecial(name)
		return nil
	}
	member.Name = name
	if l.byName == nil {
		l.byName = map[string]int{}
	}
	l.byName[name] = len(l.members)
	l.members = append(l.members, member)
	return nil
}

// link returns the earlier member that a hard link repeats, or the zero Object.
func (l *tarLister) link(header *tar.Header) (Object, error) {
	index, found := l.byName[l.nameOf(header.Linkname)]
	if !found {
		return Object{}, nil
	}
	// Its content is read once more, and so counts again.
	_, err := l.admit(header.Name, uint64(l.members[index].Size))
	return l.members[index], err
}

// file returns the size of the entry at hand, and the way to its content.
func (l *tarLister) file(ctx context.Context, name string, header *tar.Header) (Object, error) {
	if l.content.plain != nil && !isSparse(header) {
		start, err := l.content.Seek(0, io.SeekCurrent)
		return Object{Size: header.Size, Open: l.stored.section(start, header.Size)}, err
	}
	if !l.mayBeRead(Object{Name: name}) {
		// Only a hard link can lead here.
		open := func(context.Context, int64) (io.ReadCloser, error) {
			return nil, fmt.Errorf("it is a link to %s, which was passed over; unpack the archive first", name)
		}
		return Object{Size: header.Size, Open: open}, nil
	}
	return l.spool.add(ctx, l.entries)
}

// mayBeRead reports whether a member is worth a copy. The photos of an export are not.
func (l *tarLister) mayBeRead(member Object) bool {
	switch {
	case member.Name == l.named || strings.Contains(member.Name, "/_committed_"):
		return true
	case !l.directory.reaches(member):
		return false
	case l.directory.isOtherKind(member):
		return !l.hasData
	default:
		l.hasData = true
		return true
	}
}

// isSparse reports whether an entry is stored without its runs of zeros.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}
