package parquet

import (
	"bufio"
	"io"
	"slices"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// draftFile holds chunks of a draft. It is either scratch space, or the start of what
// may become the table's file.
type draftFile struct {
	w       *bufio.Writer
	content io.ReaderAt
	closer  io.Closer
	// size counts the bytes that have a place, written or not.
	size int64

	// output is set for as long as a writer could adopt the file.
	output *tempfile.Output
	groups []*draftGroup
}

func newScratchFile(dir string) (*draftFile, error) {
	file, err := tempfile.Scratch(dir)
	if err != nil {
		return nil, err
	}
	return &draftFile{w: bufio.NewWriterSize(file, bufferSize), content: file, closer: file}, nil
}

// create starts the file, if the sink has a place for it, and returns its first bytes.
func (f *draftFile) create(create func() (*tempfile.Output, error)) ([]piece, error) {
	if create == nil {
		return nil, nil
	}
	output, err := create()
	if err != nil {
		return nil, err
	}
	f.output = output
	f.w = bufio.NewWriterSize(output, bufferSize)
	f.content = output.Content()
	f.closer = output
	f.size = int64(len(magic))
	return []piece{{to: f.w, data: []byte(magic)}}, nil
}

// enter adds a row group. It gives that the order of the forecast, unless the file
// can no longer become the table's, because the number of columns has changed.
func (f *draftFile) enter(g *draftGroup, forecast []int32) {
	if len(f.groups) > 0 {
		first := f.groups[0].order
		if len(forecast) != len(first) {
			f.output = nil
		} else if slices.Equal(forecast, first) {
			forecast = first // This saves memory.
		}
	}
	if f.output != nil {
		g.order = forecast
	}
	f.groups = append(f.groups, g)
}

func (f *draftFile) flush() error {
	if f == nil || f.w == nil {
		return nil
	}
	if err := f.w.Flush(); err != nil {
		return err
	}
	if output, ok := f.closer.(*tempfile.Output); ok {
		return output.Flush()
	}
	return nil
}

func (f *draftFile) close() {
	if f != nil && f.closer != nil {
		_ = f.closer.Close() // Nothing in it is needed any more.
	}
}

func (c *draftChunk) section() *io.SectionReader {
	return io.NewSectionReader(c.file.content, c.offset, int64(c.compressedSize))
}
