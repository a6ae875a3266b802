package spark

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/source"
)

// find returns the object of f, which must be the one that the driver listed.
func (f file) find(ctx context.Context, o source.Options) (source.Object, error) {
	found, err := o.List(ctx, f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return source.Object{}, fmt.Errorf("an executor cannot find %s; every machine must have the input at that path until the run ends", f.Path)
	case err != nil:
		return source.Object{}, err
	case len(found) != 1 || found[0].Size != f.Size || found[0].Version != f.Version:
		return source.Object{}, fmt.Errorf("%s: %w, or is not on storage that all machines share", f.Name, errChanged)
	}
	found[0].Name = f.Name
	found[0].Partition = f.Partition
	found[0].Logged = f.Logged
	return found[0], nil
}

// inputs returns the inputs of s. Reading a range adds its lines to lines.
func (s split) inputs(ctx context.Context, o source.Options, lines *int64) ([]source.Input, error) {
	inputs := make([]source.Input, len(s.Files))
	for i, f := range s.Files {
		object, err := f.find(ctx, o)
		if err == nil && s.To > 0 {
			object, err = narrow(ctx, object, s.From, s.To, lines)
		}
		if err == nil {
			inputs[i], err = o.Input(object)
		}
		if err != nil {
			return nil, err
		}
		if s.To > 0 {
			inputs[i].Framing = framing.Lines // No other file is cut into ranges.
		}
		inputs[i].LinesBefore = s.LinesBefore
	}
	return inputs, nil
}

// checkUnchanged looks at the files again once they are read. A remote store
// needs no such look, as it serves only the version that was asked for.
func (s split) checkUnchanged(ctx context.Context, o source.Options) error {
	for _, f := range s.Files {
		if isURL(f.Path) {
			continue
		}
		if _, err := f.find(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

// narrow returns the part of o from the first seam at or after from up to the
// first at or after to.
func narrow(ctx context.Context, o source.Object, from, to int64, lines *int64) (_ source.Object, err error) {
	start, end := int64(0), o.Size
	if from > 0 {
		start, err = findSeam(ctx, o, from, to)
		if err != nil {
			return o, err
		}
	}
	if start < o.Size && to < o.Size {
		end, err = findSeam(ctx, o, to, o.Size)
		if err != nil {
			return o, err
		}
	}
	open := o.Open
	o.Size = end - start
	o.Open = func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		r, err := open(ctx, start+offset)
		if err != nil {
			return nil, err
		}
		return lineCounter{r: io.LimitReader(r, end-start-offset), Closer: r, lines: lines}, nil
	}
	return o, nil
}

// findSeam returns the start of the line after the first object that closes in
// [from, to) and is followed by a seam, or else the size of o.
func findSeam(ctx context.Context, o source.Object, from, to int64) (int64, error) {
	stored, err := o.Open(ctx, from)
	if err != nil {
		return 0, err
	}
	defer stored.Close()
	offset, err := cut.FindSeam(bufio.NewReaderSize(stored, 64<<10), to-from)
	if errors.Is(err, io.EOF) {
		return o.Size, nil
	}
	return from + offset, err
}

// lineCounter adds the lines that are read through it to lines.
type lineCounter struct {
	r io.Reader
	io.Closer
	lines *int64
}

func (c lineCounter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	*c.lines += int64(bytes.Count(p[:n], []byte{'\n'}))
	return n, err
}
