package source

import (
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
)

// The methods of compression that zip has beside storing and Deflate, and that are read.
const (
	zipBzip2 = 12
	zipZstd  = zstd.ZipMethodWinZip
)

var errOfficeDocument = errors.New("this is an office document, which unnest does not read; save a workbook's sheet as CSV")

// listZip reads the directory at the end of a zip. Members are decompressed only
// when they are opened.
func (a *archive) listZip() error {
	r, err := zip.NewReader(a.stored, a.stored.size)
	// No name is used as a path, so none is insecure.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("it is cut off, or is no zip archive: %w", err)
	}
	r.RegisterDecompressor(zipBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	r.RegisterDecompressor(zipZstd, zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(maxWindow)))

	a.members = make([]Object, 0, min(len(r.File), maxMembers))
	for _, file := range r.File {
		name, err := a.admit(file.Name, file.UncompressedSize64)
		switch {
		case err != nil:
			return err
		case file.Name == "[Content_Types].xml" || file.Name == "META-INF/manifest.xml":
			return errOfficeDocument
		case file.Mode().IsDir() || strings.HasSuffix(file.Name, `\`):
		case !file.Mode().IsRegular() && file.Mode()&fs.ModeNamedPipe == 0: // What was zipped from a pipe has content.
			a.noteSpecial(name)
		default:
			member := &zipMember{name: name, file: file, stored: a.stored}
			a.members = append(a.members, Object{Name: name, Size: int64(file.UncompressedSize64), Open: member.open})
		}
	}
	return nil
}

// zipMember is a file in a zip.
type zipMember struct {
	name   string
	file   *zip.File
	stored *storage
}

func (m *zipMember) open(ctx context.Context, offset int64) (io.ReadCloser, error) {
	const encrypted = 1 // a bit of the flags
	if m.file.Flags&encrypted != 0 {
		return nil, fmt.Errorf("%s: it is encrypted; unpack the archive first", m.name)
	}
	if err := m.stored.acquire(ctx); err != nil {
		return nil, err
	}
	content, err := m.file.Open()
	if err != nil {
		m.stored.release()
		return nil, m.explain(err)
	}
	r := &zipContent{member: m, content: content, lease: lease{from: m.stored}}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (m *zipMember) explain(err error) error {
	switch {
	case errors.Is(err, zip.ErrAlgorithm):
		return fmt.Errorf("%s: its method of compression, number %d, is not supported; unpack the archive first", m.name, m.file.Method)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		// The error is not wrapped, since callers would take it for the end.
		return fmt.Errorf("%s: the zip data ends too early", m.name)
	default:
		return fmt.Errorf("%s: cannot read the zip data: %w", m.name, err)
	}
}

// zipContent reads an open member. The library holds it to its size and checksum.
type zipContent struct {
	member  *zipMember
	content io.ReadCloser
	lease   lease
}

func (r *zipContent) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.member.explain(err)
	}
	return n, err
}

func (r *zipContent) Close() error {
	_ = r.content.Close() // It would only repeat the error of a read.
	return r.lease.Close()
}
