package python

import (
	"bufio"
	"context"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/govalue"
	"github.com/unnest/unnest/table"
)

// Verb says what a call is for.
type Verb string

// The verbs.
const (
	// Tables normalizes and sends the tables back.
	Tables Verb = "tables"
	// Write normalizes into the destination that the keywords name.
	Write Verb = "write"
	// Rows is the call of Interloper's class. It sends one table back as dicts, and
	// the values that JSON lacks pass through it untouched.
	Rows Verb = "rows"
	// Dicts turns a table that was sent earlier into dicts.
	Dicts Verb = "dicts"
)

// Request starts a call.
type Request struct {
	Verb Verb `json:"verb"`
	// Options is an object with the keyword arguments.
	Options jsontext.Value `json:"options"`
	// Inputs names files and URLs. Without any, the input is the call's data.
	Inputs []string `json:"inputs"`
	// Name is that of the open file that the data comes from, if it has one.
	Name string `json:"name"`
	// Pickled says that the data is records, and not the bytes of a file. Typed
	// says that they come from a frame, whose texts are never dates.
	Pickled bool `json:"pickled"`
	Typed   bool `json:"typed"`
	// Namer says that the caller names the columns.
	Namer bool `json:"namer"`
	// Table is the one that Dicts is for.
	Table description `json:"table"`
}

// Keywords returns the options in the order of the call.
func (r *Request) Keywords() ([]config.Keyword, error) {
	var keywords []config.Keyword
	parts, err := govalue.Split(nil, r.Options)
	for _, part := range parts {
		keywords = append(keywords, config.Keyword{Name: string(govalue.Unquote(part.Key)), JSON: part.Value})
	}
	return keywords, err
}

// Call is one call from Python.
type Call struct {
	Request
	out *sender
	// request is the text of Request.
	request []byte
	// data and names each take one frame, since the next is not asked for before.
	data, names chan frame
	// naming lets one question be open at a time.
	naming sync.Mutex
}

// Handler does the work of a call. Its result is sent to Python as JSON.
type Handler func(ctx context.Context, call *Call) (result any)

// Serve answers calls until in or ctx ends. fail makes the result for an error.
func Serve(ctx context.Context, in io.Reader, out io.Writer, handle Handler, fail func(error) any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sender := &sender{to: bufio.NewWriterSize(out, bufferSize)}
	calls := make(chan *Call, 1)
	go func() {
		defer cancel()
		receive(bufio.NewReaderSize(in, bufferSize), sender, calls)
	}()

	for {
		var call *Call
		select {
		case call = <-calls:
		case <-ctx.Done():
			return nil
		}
		var result any
		if json.Unmarshal(call.request, &call.Request) != nil {
			// The decoder's own message would quote the text, which may be a password.
			result = fail(table.Usagef("an argument has text that is not Unicode, a repeated key, or a NaN"))
		} else {
			result = handle(ctx, call)
		}
		if ctx.Err() != nil {
			return nil
		}
		text, err := json.Marshal(result, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		if err := sender.send(frameFinish, text); err != nil {
			return err
		}
	}
}

// receive hands each frame to the call that it belongs to, until in ends.
func receive(in io.Reader, out *sender, calls chan<- *Call) {
	var call *Call
	for {
		f, err := readFrame(in)
		switch {
		case err != nil:
			return
		case f.letter() == frameRequest:
			call = &Call{out: out, request: f.payload(), data: make(chan frame, 1), names: make(chan frame, 1)}
			calls <- call
		case call == nil:
			return
		case f.letter() == frameName:
			call.names <- f
		default:
			call.data <- f
		}
	}
}

// AskName returns what the caller calls a column, or nothing once ctx has ended.
func (c *Call) AskName(ctx context.Context, raw string) string {
	c.naming.Lock()
	defer c.naming.Unlock()
	if c.out.send(frameName, []byte(raw)) != nil {
		return ""
	}
	select {
	case f := <-c.names:
		return string(f.payload())
	case <-ctx.Done():
		return ""
	}
}

// dataReader reads the data of a call, as one stream.
type dataReader struct {
	ctx  context.Context
	call *Call
	// keepsHeads makes it a stream of frames, for data whose parts must stay apart.
	keepsHeads bool
	rest       []byte
	ended      bool
}

func (r *dataReader) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.ended {
			return 0, io.EOF
		}
		if err := r.takeFrame(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (r *dataReader) takeFrame() error {
	var f frame
	select {
	case f = <-r.call.data:
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
	r.rest = f.payload()
	if r.keepsHeads {
		r.rest = f
	}
	r.ended = f.letter() == frameLastData
	if r.ended {
		return nil
	}
	return r.call.out.send(frameMore, nil)
}
