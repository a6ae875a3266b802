package cut

import (
	"bytes"

	"github.com/unnest/unnest/internal/data/framing"
)

// A line of NDJSON that is larger than the limit cannot be held in memory, but its end is
// certain. So a feed can get past it, by setting it aside in parts. Mended text is left
// out, since the mender may be holding any of the line.

// passesOnLongLines reports whether the unfinished text is such a line.
func (c *Cutter) passesOnLongLines() bool {
	o := &c.options
	isLine := c.atTopLevel() && (c.framing == framing.Lines || c.framing == framing.Unknown && o.Lines)
	return isLine && o.Rejects && o.RejectsLarge && c.input.mender == nil
}

// takeOverlong makes a span of what the chunk has of that line.
func (c *Cutter) takeOverlong() {
	part, _, endsLine := bytes.Cut(c.chunk.Data, []byte{'\n'})
	c.framing = framing.Lines
	c.overlong = !endsLine && !c.input.ended
	if len(part) > 0 {
		c.chunk.Spans = append(c.chunk.Spans, Span{End: len(part), Framing: framing.Overlong})
	}
	c.consume(len(part))
	c.largeSize = 0
}

// passesOnLongLines reports whether the unfinished text would be such a line.
func (g *Growing) passesOnLongLines() bool {
	o := &g.options
	isLine := g.framing == framing.Lines || g.framing == framing.Unknown && o.Lines
	return isLine && o.Rejects && g.mender == nil
}

// takeOverlong hands over what has arrived of that line, and the whole lines after it.
func (g *Growing) takeOverlong(ended bool) Piece {
	g.framing = framing.Lines
	arrived := g.data[g.given:]
	size := bytes.LastIndexByte(arrived, '\n') + 1
	g.overlong = size == 0
	if g.overlong && (ended || int64(len(arrived)) > g.options.MaxRecord) {
		size = len(arrived)
	}
	piece := g.take(g.given + size)
	piece.Framing = framing.Overlong
	return piece
}
