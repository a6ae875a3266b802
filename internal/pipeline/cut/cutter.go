package cut

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/report"
)

// Options says how to cut one input.
type Options struct {
	// Plan gives the path to the records, the additions that they need, and how to
	// mend their text.
	Plan *plan.Plan
	// Name is how errors call the input.
	Name string
	// Lines, Framing, LinesBefore and Header are those of a source's input.
	Lines       bool
	Framing     framing.Kind
	LinesBefore int64
	Header      []byte
	// Marks says that the input is a rendered block, whose lines may hold marks.
	Marks bool
	// Rejects makes each line of NDJSON stand alone.
	Rejects bool
	// RejectsLarge has such a line passed on in parts if it is larger than MaxRecord.
	RejectsLarge bool
	// Descend keeps memory bounded whatever the size of a record. The cutter goes
	// down into an object or list that is too large, and hands over its entries
	// between two spans that have an [Edge]. It is for a plan without a records
	// path, and MaxRecord then limits only a single string or number.
	Descend bool
	// Size is the size of a chunk, which grows where one record needs more.
	Size      int
	MaxRecord int64
	// TempDir takes the rest of a stream where a carried value must be looked for.
	TempDir string
}

// Grower returns a buffer with the bytes of data and at least that capacity.
type Grower func(data []byte, capacity int) []byte

// Cutter cuts one input into chunks.
type Cutter struct {
	// Outside tells what lay around the records so far.
	Outside report.Outside

	options Options
	input   input
	// err is what Next returns once the chunks before it have been handed over.
	err error

	// rest was read but not yet cut, and starts at position.
	rest      []byte
	restEdits mend.Edits
	position  Position
	// before is what [scan.LastOnLine] gives for the text before rest.
	before byte
	// largeSize is the room that the last large record needed. The next one is
	// likely to be alike, and so is spared the small steps up to it.
	largeSize int
	// overlong is set inside a line that is being passed on in parts.
	overlong bool

	walk
}

// New returns a cutter for r.
func New(r io.Reader, o Options) *Cutter {
	c := &Cutter{options: o, input: newInput(r), position: Position{Line: o.LinesBefore}}
	c.stack = append(c.shallowStack[:0], frame{})
	c.framing = o.Framing
	if o.Marks {
		c.framing = framing.Lines
	} else {
		c.input.mender = mend.New(o.Plan.Mend)
	}
	if o.Framing == framing.Overlong {
		c.beginOverlong()
	}
	c.planAdditions()
	return c
}

// Restart makes c cut another text, of that size, from its start. It keeps its
// buffers, and what it has counted.
func (c *Cutter) Restart(r io.Reader, size int) {
	mender := mend.New(c.options.Plan.Mend)
	if mender != nil {
		mender.Counts = c.input.mender.Counts
	}
	c.input = newInput(r)
	c.input.mender = mender
	// With one byte more, the first read already finds the end.
	c.options.Size = size + 1
	c.err = nil
	c.rest = c.rest[:0]
	c.restEdits = c.restEdits[:0]
	c.position = Position{}
	c.before = 0
	c.largeSize = 0
	c.overlong = false
	c.framing = framing.Unknown
	c.stack = append(c.stack[:0], frame{})
	c.remainder = remainder{text: c.remainder.text[:0]}
	for i := range c.additions {
		c.additions[i].set(nil)
	}
}

// Close frees what the cutter made. It does not close the reader.
func (c *Cutter) Close() error { return c.input.close() }

// Counts tells what the cutter has mended and unwrapped so far.
func (c *Cutter) Counts() report.Counts {
	counts := report.Counts{Unwrapped: c.unwrapped}
	if c.input.mender != nil {
		counts.Mended = c.input.mender.Counts
	}
	return counts
}

// Done reports whether Next has nothing more to give.
func (c *Cutter) Done() bool { return errors.Is(c.err, io.EOF) }

// Next fills chunk with at least one span, or returns [io.EOF]. A fault that the
// cutter finds comes after the chunk with the records before it. grow may be nil.
func (c *Cutter) Next(chunk *Chunk, grow Grower) error {
	chunk.Spans = chunk.Spans[:0]
	chunk.Additions = chunk.Additions[:0]
	chunk.Context = chunk.Context[:0]
	c.chunk = chunk
	for len(chunk.Spans) == 0 && c.err == nil {
		c.err = c.cut(grow)
	}
	if len(chunk.Spans) > 0 {
		return nil
	}
	return c.err
}

// suspectSize is the length at which an unfinished record is checked, since a
// fault such as a lost quote can make one look endless.
const suspectSize = 4 << 20

// cut reads into the chunk, and makes it larger, until the walk gets on.
func (c *Cutter) cut(grow Grower) error {
	chunk := c.chunk
	size := max(c.options.Size, len(c.rest)+len(c.rest)/8)
	chunk.Data = append(reserve(chunk.Data[:0], size, grow), c.rest...)
	chunk.Edits = append(chunk.Edits[:0], c.restEdits...)
	chunk.Start = c.position
	checked := false
	for {
		readErr := c.fill(size)
		size = max(size, len(chunk.Data)) // Mending may have made the text longer.
		if c.overlong {
			c.takeOverlong()
			return readErr
		}
		used, walkErr := c.walkChunk()
		limit := c.sizeLimit()
		switch {
		case used > 0 || walkErr != nil:
			c.consume(used)
			return cmp.Or(walkErr, readErr)
		case readErr != nil:
			return readErr
		case c.input.ended:
			return c.cutOff()
		case c.menderHoldsTooMuch() && c.passesOnLongLines():
			c.beginOverlong()
			continue
		case c.menderHoldsTooMuch():
			return c.fault(len(chunk.Data), TooLarge(c.options.MaxRecord))
		case c.input.silent:
			// All that is whole has been cut, and a fault in the rest should not wait either.
			c.input.silent = false
			if bytes.HasSuffix(chunk.Data, []byte{'\n'}) && c.unfinishedIsFaulty() {
				return c.cutOff()
			}
			continue
		case int64(len(chunk.Data)) > limit && c.passesOnLongLines():
			c.takeOverlong()
			return nil
		case int64(len(chunk.Data)) > limit:
			if c.unfinishedIsFaulty() {
				return c.cutOff()
			}
			return c.fault(0, TooLarge(c.options.MaxRecord))
		case len(chunk.Data) >= suspectSize && !checked:
			checked = true
			if c.unfinishedIsFaulty() {
				return c.cutOff()
			}
		}
		size = max(nextSize(size), c.largeSize)
		if int64(size+size/8) > limit {
			size = int(limit + row.Pad) // A last small step would hold two buffers of nearly that size.
		}
		c.text = text{} // It would keep the outgrown buffer in memory.
		chunk.Data = reserve(chunk.Data, size, grow)
	}
}

// nextSize returns the size to try for a record that is larger than size. What is read beyond
// the record's end is held twice, so the steps get smaller where that is much.
func nextSize(size int) int {
	const much = 64 << 20
	if size > much {
		return size + size/4
	}
	return size + size/2 + 1
}

// sizeLimit returns how long a chunk may get without a whole record in it. It
// leaves room for the few bytes that show a record to have ended.
func (c *Cutter) sizeLimit() int64 {
	limit := c.options.MaxRecord
	if c.framing == framing.Unknown {
		// The first line may be long for holding many small records.
		limit = max(limit, longestFirstLine)
	}
	return limit + row.Pad
}

// reserve gives data room for size bytes, and for terminating them.
func reserve(data []byte, size int, grow Grower) []byte {
	capacity := size + 1 + row.Pad
	if grow != nil {
		return grow(data, capacity)
	}
	return slices.Grow(data, capacity-len(data))
}

// consume moves past the bytes that the walk has used, and keeps the others for
// the next chunk.
func (c *Cutter) consume(used int) {
	data := c.chunk.Data
	c.keepLines()
	c.before = scan.LastOnLine(data[:used], c.before)
	c.rest = append(c.rest[:0], data[used:]...)
	c.restEdits = c.chunk.Edits.AppendFrom(c.restEdits[:0], used)
	if c.search == nil { // Only the main walk reports places.
		c.position = c.chunk.PositionOf(used)
	}
	if used > c.options.Size {
		c.largeSize = used + used/16
	}
}
