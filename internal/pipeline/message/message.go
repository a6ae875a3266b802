// Package message makes the messages of a broker an input of the engine.
//
// A million small messages cannot each be an input, or even a task. So they travel
// in blocks, and one core parses a block from its start to its end. Each payload is
// still a text of its own: a [Judge] first finds its [Form], and only one that is
// sound JSON is cut into records. Any other is replaced by a [StandIn].
package message

import (
	"context"
	"io"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/source"
)

// Block is a run of messages for one core. The engine knows the type, and parses
// each message by itself.
type Block []feed.Message

// Render gives other readers, such as inspect, the records of the payloads that are
// objects and lists. It leaves out the other payloads, and all metadata.
func (b Block) Render(out *source.Records) error {
	var text []byte
	for i := range b {
		text = scan.Terminate(append(text[:0], WithoutByteOrderMark(b[i].Payload)...))
		form := strictForm(text)
		if b[i].Tombstone || form != Object && form != Document {
			continue
		}
		in := scan.Scanner{Text: scan.Of(text)}
		addLine := func(record scan.Entry) int {
			end := in.Value(record.Value, 0)
			out.Text, _ = in.AppendCompact(out.Text, record.Value, end)
			out.Text = append(out.Text, '\n')
			return end
		}
		for pos := in.Space(0); pos < len(text); pos = in.Space(pos) {
			if in.At(pos) == '[' {
				pos = in.Each(pos, addLine)
			} else {
				pos = addLine(scan.Entry{Value: pos})
			}
		}
	}
	return nil
}

// Origin implements [source.Block]. It knows only the number of a rendered line.
func (b Block) Origin(i int) (line int64, text []byte) { return int64(i) + 1, nil }

// HasManyTables reports whether the messages go to more than one root table.
func (b Block) HasManyTables() bool {
	for i := range b {
		if b[i].Table != b[0].Table {
			return true
		}
	}
	return false
}

const (
	// blockSize is about the size of the rows of a block.
	blockSize = 512 << 10
	// metadataSize is about what the metadata of a message adds to its row.
	metadataSize = 64
)

// Cut returns the block that the messages start with, and the messages after it.
func Cut(messages []feed.Message) (first Block, rest []feed.Message) {
	count, size := 0, 0
	for count < len(messages) && size < blockSize {
		size += len(messages[count].Payload) + metadataSize
		count++
	}
	return messages[:count], messages[count:]
}

// Input returns messages that are all at hand as one input, which can be read many times.
func Input(messages []feed.Message) source.Input {
	in := source.Input{Name: "messages"}
	if len(messages) > 0 {
		in.Name = messages[0].Origin
	}
	in.Blocks = func(context.Context) (source.Blocks, error) { return &blocks{messages}, nil }
	return in
}

type blocks struct{ rest []feed.Message }

func (b *blocks) Next() (source.Block, error) {
	if len(b.rest) == 0 {
		return nil, io.EOF
	}
	var first Block
	first, b.rest = Cut(b.rest)
	return first, nil
}

func (b *blocks) Close() error { return nil }
