package cut

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// walk is how far a cutter has come in the structure of its input.
//
// The walk goes on in moves. A move takes the position of the next token, and
// returns the position after what it took. One that runs out of text returns
// errMore and changes nothing, so that it can be made again with more.
type walk struct {
	chunk   *Chunk
	text    text
	framing framing.Kind
	// stack has the top level, and then each object or list that the walk is in.
	// It starts out in shallowStack, so that a small input allocates none.
	stack        []frame
	shallowStack [2]frame
	// planned has the plan's additions and then its header, and additions has the
	// current value of each.
	planned   []plan.Addition
	additions []addition
	// unwrapped counts the wrappers around those values.
	unwrapped unwrap.Counts
	// faultAt is the position in the chunk of the last fault.
	faultAt   int
	remainder remainder
	// search is set if this is not the main walk, but a look ahead.
	search *search
	// searchErr is why a look ahead failed. It fails the input if nothing else does.
	searchErr error
}

var errMore = errors.New("more text is needed")

// role is what the entries of an open object or list are.
type role uint8

const (
	onPath  role = iota // One or more of them may lead to the records.
	records             // They are the records.
	outside             // They hold no records.
	inside              // They are parts of a record that is too large.
)

// frame is an open object or list, or the top level.
type frame struct {
	// closer is the bracket that will end it, or 0 for the top level.
	closer byte
	role   role
	// taken counts the moves that have taken entries. On the path, where each move
	// takes one, it is the index of the next.
	taken int
	// extends is set while the chunk's last span holds entries of this frame, so
	// that the next ones can join it.
	extends bool
	// recordDepth is the [Span.Depth] of its entries.
	recordDepth int

	// place is where it lies on the way to the records, unless it is in one.
	place
	// ledOn is set once one of its entries has been on the path to the records.
	ledOn bool
	// start is its position in the chunk where it opened. line is its line, once
	// the walk has gone on to a later chunk.
	start int
	line  int64
}

// framing returns how the entries of f are set apart.
func (f *frame) framing() framing.Kind {
	switch f.closer {
	case ']':
		return framing.Items
	case '}':
		return framing.Members
	default:
		return framing.Values
	}
}

func (w *walk) innermost() *frame { return &w.stack[len(w.stack)-1] }

func (w *walk) atTopLevel() bool { return len(w.stack) == 1 }

// walkChunk cuts off as much of the chunk as it can, and returns how much that is.
func (c *Cutter) walkChunk() (int, error) {
	c.text.Text = scan.Of(c.chunk.Data)
	c.text.Marks = c.options.Marks
	c.text.data = c.chunk.Data
	c.text.ended = c.input.ended
	for i := range c.stack {
		c.stack[i].extends = false
	}
	for i := range c.additions {
		c.additions[i].inContext = false
	}

	used := 0
	for {
		used = c.text.Space(used)
		next, err := c.move(used)
		if err == nil {
			used = next
			continue
		}
		c.chunk.NDJSON = c.framing == framing.Lines
		if errors.Is(err, errMore) {
			return used, nil
		}
		c.advise(used, err)
		return used, err
	}
}

// move takes the next closer, entry or stretch of entries.
func (c *Cutter) move(p int) (int, error) {
	searched := c.search != nil && c.Outside.Documents > 0 // A look ahead reads one value.
	f := c.innermost()
	switch {
	case c.atTopLevel() && (searched || c.text.endsAt(p)):
		return 0, cmp.Or(c.searchErr, io.EOF)
	case p == len(c.text.data):
		return 0, errMore
	case c.atTopLevel():
		return c.takeTopLevel(p)
	case c.text.At(p) == f.closer:
		return c.pop(p), nil
	}

	entry, err := c.readEntry(p)
	if err != nil {
		return 0, err
	}
	level := len(c.stack) - 1
	var next int
	switch {
	case f.role == onPath:
		next, err = c.followEntry(entry)
	case f.role == records && f.taken == 0 && c.options.Plan.HasHeaderRow():
		next, err = c.takeHeaderRow(entry.Value)
	default:
		next, err = c.takeEntries(entry)
	}
	if err != nil {
		return 0, err
	}
	c.stack[level].taken++ // The stack may have grown and moved since f was taken.
	return next, nil
}

// takeTopLevel takes a document, or as many records as stand there by themselves.
func (c *Cutter) takeTopLevel(p int) (int, error) {
	o := &c.options
	if c.framing == framing.Unknown {
		clues := Clues{Lines: o.Lines, Rejects: o.Rejects, Ended: c.input.ended, InParts: o.Plan.Wrapped || o.Descend}
		clues.OnlyForErrors = !o.Rejects
		c.framing = Decide(c.text.data, clues.With(o.Plan))
	}
	first := c.text.At(p)
	alone := c.linesStandAlone()
	switch {
	case c.framing == framing.Unknown:
		return 0, errMore
	case alone && o.Plan.Wrapped:
		return c.followLine(p)
	case c.lacksTopHeader():
		return c.takeHeaderRow(p)
	case alone:
		return c.extend(Span{Start: p, End: c.text.linesEnd(p), Framing: framing.Lines})
	case scan.Prefixes(scan.LastOnLine(c.text.data[:p], c.before), first):
		return 0, c.fault(p, scan.ErrPrefix)
	case o.Plan.Wrapped:
		return c.followDocument(p)
	case c.framing == framing.Items && first == '[':
		return c.push(frame{role: records}, p)
	default:
		return c.takeValues(p)
	}
}

// linesStandAlone reports whether a fault in one line leaves the others sound.
func (c *Cutter) linesStandAlone() bool {
	return c.options.Marks || c.options.Rejects && c.framing == framing.Lines
}

// takeValues takes the whole records that stand at the top level from p on.
func (c *Cutter) takeValues(p int) (int, error) {
	span := Span{Start: p, Framing: framing.Values}
	switch {
	case c.framing == framing.Items:
		span.End = c.text.valueEnd(p) // The next value may be a list of records again.
	case c.innermost().extends && !c.input.ended:
		return 0, errMore // What follows the last cut waits for the next chunk.
	default:
		span.End = c.text.valuesEnd(p)
	}
	if span.End == notWhole && c.shouldDescend(p) {
		return c.descend(span, p)
	}
	return c.extend(span)
}

// readEntry reads the comma and the key before the next value of the innermost frame.
func (c *Cutter) readEntry(p int) (scan.Entry, error) {
	f, t := c.innermost(), &c.text
	if f.taken > 0 {
		if t.At(p) != ',' {
			return scan.Entry{}, c.unexpected(p, fmt.Sprintf("',' or '%c'", f.closer))
		}
		p = t.Space(p + 1)
	}
	entry := scan.Entry{Key: p, Value: p, Index: f.taken}
	if f.closer == '}' {
		entry.KeyEnd, entry.Value = t.Key(p)
		if entry.Value == scan.Refused {
			return entry, c.refusedKey(p)
		}
		if !utf8.Valid(t.Slice(p, entry.KeyEnd)) {
			return entry, c.fault(p, scan.ErrEncoding)
		}
	}
	first := t.At(entry.Value)
	if first == ',' || scan.ClosesContainer(first) || entry.Value == len(t.data) {
		return entry, c.unexpected(entry.Value, "a value")
	}
	return entry, nil
}

// takeEntries takes as many entries of the innermost frame as are whole.
func (c *Cutter) takeEntries(first scan.Entry) (int, error) {
	f := c.innermost()
	span := Span{Start: first.Key, Framing: f.framing(), Outside: f.role == outside, Depth: f.recordDepth}
	if !scan.OpensContainer(c.text.At(first.Value)) {
		span.End = c.text.tokenEnd(first.Value)
		return c.extend(span)
	}
	span.End, _ = c.text.Brackets(first.Value, len(c.text.data))
	switch {
	case span.End >= 0:
		return c.extend(span)
	case span.Outside && len(c.chunk.Spans) == 0:
		// What lies outside the records may be of any size, so go into it.
		return c.push(frame{role: outside}, first.Value)
	case c.shouldDescend(first.Value):
		return c.descend(span, first.Value)
	default:
		return 0, errMore
	}
}

// shouldDescend reports whether to go into the value at p, which is not whole.
// One that has taken less than half of a chunk may well fit into the next.
func (c *Cutter) shouldDescend(p int) bool {
	large := len(c.text.data)-p >= c.options.Size/2
	return c.options.Descend && large && scan.OpensContainer(c.text.At(p))
}

// descend goes into the object or list at p, whose entry starts where span does.
func (c *Cutter) descend(span Span, p int) (int, error) {
	next, err := c.push(frame{role: inside, recordDepth: span.Depth + 1}, p)
	if err != nil {
		return 0, err
	}
	span.End = next
	span.Edge = Opens
	return c.add(span)
}

// extend adds a span of the innermost frame's entries, or joins it to the one before.
func (c *Cutter) extend(span Span) (int, error) {
	if span.End == notWhole {
		return 0, errMore
	}
	f := c.innermost()
	if f.extends {
		c.chunk.Spans[len(c.chunk.Spans)-1].End = span.End
		return span.End, nil
	}
	f.extends = true
	return c.add(span)
}

// add adds a span to the chunk.
func (c *Cutter) add(span Span) (int, error) {
	if span.End == notWhole {
		return 0, errMore
	}
	span.Additions = len(c.chunk.Additions)
	if !span.Outside {
		c.shareAdditions()
	}
	c.chunk.Spans = append(c.chunk.Spans, span)
	return span.End, nil
}

// push goes into the object or list at p.
func (c *Cutter) push(f frame, p int) (int, error) {
	depth := len(c.stack)
	if f.role == inside {
		depth = f.recordDepth // A list around the records does not count against them.
	}
	if depth > scan.MaxDepth {
		return 0, c.fault(p, scan.ErrTooDeep)
	}
	f.closer = scan.Closer(c.text.At(p))
	f.start = p
	c.innermost().extends = false
	c.stack = append(c.stack, f)
	if f.role == records && c.options.Plan.Header != nil && !c.options.Plan.Header.IsRow {
		c.announceHeader(p)
	}
	return p + 1, nil
}

// pop leaves the innermost frame, whose closer is at p.
func (c *Cutter) pop(p int) int {
	f := c.innermost()
	switch f.role {
	case onPath:
		c.checkLedOn(f)
		c.closeRemainder(p)
	case inside:
		c.chunk.Spans = append(c.chunk.Spans, Span{Start: p, End: p + 1, Depth: f.recordDepth - 1, Edge: Closes})
	default:
	}
	c.stack = c.stack[:len(c.stack)-1]
	return p + 1
}
