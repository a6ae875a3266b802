package cut

import (
	"errors"

	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// A plan may have the text mended as it is read; see package mend. The walk and
// the parser then see only JSON, and the chunk's edits lead back to the input.

// fill reads into the chunk until it has size bytes, or the input ends, fails or
// falls silent, or the mender holds too much.
func (c *Cutter) fill(size int) (err error) {
	chunk, in := c.chunk, &c.input
	if in.mender == nil {
		chunk.Data, err = in.fill(chunk.Data, size)
		return err
	}
	for len(chunk.Data) < size && !in.ended && !in.silent && err == nil {
		// An unfinished token is read again from its start, so it doubles until it is too large.
		pending := int64(in.mender.Pending())
		growth := min(pending, c.sizeLimit()+1-pending)
		wanted := max(size-len(chunk.Data), int(growth))
		var text []byte
		text, err = in.fill(in.mender.Room(wanted), wanted)
		in.mender.Add(text)
		chunk.Data, chunk.Edits = in.mender.Mend(chunk.Data, chunk.Edits, in.ended)
		if c.menderHoldsTooMuch() {
			break
		}
	}
	chunk.Data = scan.Terminate(chunk.Data)
	return err
}

// menderHoldsTooMuch reports whether one token, or one line of a log, is larger than a record may be.
func (c *Cutter) menderHoldsTooMuch() bool {
	return c.input.mender != nil && int64(c.input.mender.Pending()) > c.sizeLimit()
}

// advise adds to the error of the move from p if lenient reading would mend it.
func (c *Cutter) advise(p int, err error) {
	placed, ok := errors.AsType[*table.RecordError](err)
	if !ok || c.options.Marks || c.options.Plan.Mend.Lenient {
		return
	}
	// The mender needs to know what may follow here, and a stand-in tells it.
	var context string
	switch f := c.innermost(); {
	case c.atTopLevel():
	case f.taken == 0:
		context = string(f.opener())
	case f.closer == '}':
		context = `{"":""`
	default:
		context = `[""`
	}
	placed.Err = mend.Advise(placed.Err, context, c.text.data[p:], c.faultAt-p)
}
