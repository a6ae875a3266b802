package python

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/govalue"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// inputName stands in messages where a file's name would.
const inputName = "data"

// Input returns the call's data as an input. With rejecting set, a record with a
// value that has no JSON form is a bad record, and not an error.
func (c *Call) Input(ctx context.Context, o source.Options, rejecting bool) (source.Input, error) {
	if c.Pickled {
		// As a format of a stream, records can be copied and read twice like any other.
		const name = "python"
		open := func(ctx context.Context, f *source.File) (source.Blocks, error) {
			frames, err := f.Bytes(ctx)
			return &blocks{ReadCloser: frames, typed: c.Typed, keeps: c.Verb == Rows, rejecting: rejecting}, err
		}
		o.Formats = []source.Format{{Name: name, Open: open}}
		o.From = name
	}
	return o.Reader(cmp.Or(c.Name, inputName), &dataReader{ctx: ctx, call: c, keepsHeads: c.Pickled})
}

// blocks makes a block of each frame. A frame holds pickled lists of records, and
// ends in the number of those records.
type blocks struct {
	io.ReadCloser
	typed, keeps, rejecting bool
	// records counts those in the blocks so far.
	records int64
}

func (b *blocks) Next() (source.Block, error) {
	const countSize = 4
	f, err := readFrame(b)
	if err != nil {
		return nil, err
	}
	payload := f.payload()
	if len(payload) < countSize {
		return nil, io.EOF
	}
	end := len(payload) - countSize
	next := &block{blocks: b, pickles: payload[:end], before: b.records}
	b.records += int64(binary.LittleEndian.Uint32(payload[end:]))
	return next, nil
}

type block struct {
	blocks  *blocks
	pickles []byte
	// before counts the records of earlier blocks.
	before int64
	// lines is made for the first message that needs one.
	lines [][]byte
}

func (b *block) Render(out *source.Records) error {
	start := len(out.Text)
	text, err := transcode(out.Text, b.pickles, b.blocks.keeps)
	if err != nil {
		return err
	}
	out.Text = text
	out.Typed = b.blocks.typed
	if !bytes.Contains(text[start:], []byte(refusalMark)) {
		return nil
	}

	out.Text = text[:start]
	number := b.before
	for line := range bytes.Lines(slices.Clone(text[start:])) {
		number++
		path, cause := findRefusal(line)
		switch {
		case cause == nil:
			out.Text = append(out.Text, line...)
		case b.blocks.rejecting:
			out.Text = mark.AppendBad(out.Text, fmt.Sprintf("at %s: %v", path, cause))
		default:
			return &table.RecordError{File: inputName, Line: number, Path: path.String(), Err: cause}
		}
	}
	return nil
}

// findRefusal returns the place and the cause of the first refused value in text.
// The cause is nil if there is none.
func findRefusal(text []byte) (path jq.Path, cause error) {
	for bytes.Contains(text, []byte(refusalMark)) {
		parts, err := govalue.Split(nil, text)
		if err != nil {
			return path, err
		}
		if bytes.HasPrefix(text, []byte(refusalStart)) {
			return path, errors.New(string(govalue.Unquote(parts[1].Value)))
		}
		i := slices.IndexFunc(parts, func(p govalue.Part) bool { return bytes.Contains(p.Value, []byte(refusalMark)) })
		step := jq.Step{Kind: jq.Index, Index: i}
		if govalue.KindOf(text) == govalue.Object {
			step = jq.Step{Key: string(govalue.Unquote(parts[i].Key))}
		}
		path = append(path, step)
		text = parts[i].Value
	}
	return nil, nil
}

// Origin renders the records again, since their text was not kept.
func (b *block) Origin(i int) (line int64, text []byte) {
	if b.lines == nil {
		all, _ := transcode(nil, b.pickles, b.blocks.keeps) // Render has had any error.
		b.lines = bytes.Split(govalue.Unmark(all[:0], all), []byte("\n"))
	}
	if i < len(b.lines) {
		text = b.lines[i]
	}
	return b.before + int64(i) + 1, text
}
