package source

import (
	"context"
	"io"
	"os"
	"time"
)

const (
	// pause is how long a pipe is silent before its reader is told so. The gaps of one
	// that trickles add up, unless they are too short to be more than the system's own.
	pause       = 200 * time.Millisecond
	shortestGap = 5 * time.Millisecond
	// pipeBufferSize is the most that one read takes from a pipe.
	pipeBufferSize = 256 << 10
)

// pipe reads a stream that may fall silent. A wait ends with its context, and
// the start of a long one shows as a read of no bytes, so that what came before
// can be dealt with meanwhile.
type pipe struct {
	ctx  context.Context //nolint:containedctx // Read takes none.
	from io.Reader
	// buffer takes the bytes first, as a read that was given up may still fill it.
	buffer []byte
	// pending gives the result of the read that is under way.
	pending chan received
	// silent adds up the gaps since the reader was last told of silence.
	silent time.Duration
	// received is what is left of the last result.
	received
}

// received is the result of one read.
type received struct {
	data []byte
	err  error
}

func (r *pipe) Read(p []byte) (int, error) {
	if len(r.data) == 0 && r.err == nil {
		r.wait()
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	if len(r.data) > 0 {
		return n, nil
	}
	return n, r.err
}

// wait returns once a read has ended, the context has ended, or the pipe has
// been silent for a [pause].
func (r *pipe) wait() {
	r.err = r.ctx.Err()
	if r.err != nil {
		return
	}
	// The channel stays nil, and so never fires, if this silence was told already.
	var silence <-chan time.Time
	if r.pending == nil {
		r.startRead()
		silence = time.After(pause - r.silent)
	}
	start := time.Now()
	select {
	case r.received = <-r.pending:
		r.pending = nil
		gap := time.Since(start)
		if silence != nil && gap > shortestGap {
			r.silent += gap
		}
	case <-silence:
		r.silent = 0
	case <-r.ctx.Done():
		r.err = r.ctx.Err()
	}
}

func (r *pipe) startRead() {
	if r.buffer == nil {
		r.buffer = make([]byte, pipeBufferSize)
	}
	result := make(chan received, 1)
	r.pending = result
	go func() {
		n, err := r.from.Read(r.buffer)
		result <- received{r.buffer[:n], err}
	}()
}

// streamObject describes a reader that is read once and left open.
func streamObject(name string, r io.Reader) Object {
	open := func(context.Context, int64) (io.ReadCloser, error) { return io.NopCloser(r), nil }
	return Object{Name: name, Open: open}
}

// stdinObject describes standard input.
func stdinObject(r io.Reader) Object {
	const name = "standard input"
	r, isFile := watchIfFile(name, r)
	object := streamObject(name, r)
	object.table = "data"
	if isFile {
		return object
	}
	if f, ok := r.(*os.File); ok {
		widen(f)
	}
	object.waits = true
	object.Open = func(ctx context.Context, _ int64) (io.ReadCloser, error) {
		return io.NopCloser(&pipe{ctx: ctx, from: r}), nil
	}
	return object
}

// pipeObject describes a pipe or device that has a name.
func pipeObject(name string) Object {
	open := func(ctx context.Context, _ int64) (io.ReadCloser, error) {
		// Even opening a named pipe waits, for a writer, so a goroutine does that too.
		out, in := io.Pipe()
		go func() { in.CloseWithError(pathError(copyFile(in, name))) }()
		return stream{&pipe{ctx: ctx, from: out}, out}, nil
	}
	return Object{Name: name, waits: true, Open: open}
}

func copyFile(dst io.Writer, name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	// The wrapper hides the file's WriteTo, which would use a small buffer of its own.
	_, err = io.CopyBuffer(dst, struct{ io.Reader }{f}, make([]byte, pipeBufferSize))
	return err
}
