package cut

import (
	"bytes"

	"github.com/unnest/unnest/internal/data/framing"
)

// A line of NDJSON that is larger than the limit cannot be held in memory, but its end is
// certain. So a feed can get past it, by setting it aside in parts.

// hasLines reports whether each line of a text is a record, as far as is known by now.
func (o *Options) hasLines(kind framing.Kind) bool {
	isCalledSo := o.Lines || Clues{}.With(o.Plan).Prefixed
	return kind == framing.Lines || kind == framing.Unknown && isCalledSo
}

// passesOnLongLines reports whether the unfinished text is such a line.
func (c *Cutter) passesOnLongLines() bool {
	o := &c.options
	return c.atTopLevel() && o.hasLines(c.framing) && o.Rejects && o.RejectsLarge
}

// beginOverlong has the rest of that line read as it is.
func (c *Cutter) beginOverlong() {
	c.framing = framing.Lines
	c.overlong = true
	if c.input.mender != nil {
		c.input.mender.PassLine()
	}
}

// takeOverlong makes a span of what the chunk has of that line.
func (c *Cutter) takeOverlong() {
	part, _, endsLine := bytes.Cut(c.chunk.Data, []byte{'\n'})
	c.framing = framing.Lines
	c.overlong = false
	if !endsLine && !c.input.ended {
		c.beginOverlong()
	}
	if len(part) > 0 {
		c.chunk.Spans = append(c.chunk.Spans, Span{End: len(part), Framing: framing.Overlong})
	}
	c.consume(len(part))
	c.largeSize = 0
}

// passesOnLongLines reports whether the unfinished text would be such a line.
func (g *Growing) passesOnLongLines() bool {
	return g.options.hasLines(g.framing) && g.options.Rejects
}

// beginOverlong has the rest of that line taken as it is.
func (g *Growing) beginOverlong() {
	g.overlong = true
	if g.mender != nil {
		g.mender.PassLine()
	}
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
