package cut

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/table"
)

// Two kinds of addition come from around the records: the key of an object on
// the path, and a carried value. The walk keeps the current value of each, and
// copies it into the chunk, so that the parser needs nothing from other chunks.

// addition is the current value of one of the plan's additions.
type addition struct {
	text []byte
	// inContext is set once the chunk's context has the text, at place.
	inContext bool
	place     Range
}

func (a *addition) set(text []byte) {
	a.text = append(a.text[:0], text...)
	a.inContext = false
}

// planAdditions lists the values that records need from around them.
func (c *Cutter) planAdditions() {
	p := c.options.Plan
	if p.Wrapped || p.Header != nil {
		c.planned = p.Additions
	}
	if p.Header != nil {
		c.planned = append(slices.Clip(c.planned), p.Header.Source)
	}
	c.additions = make([]addition, len(c.planned))
	if c.options.Header != nil {
		c.header().set(c.options.Header)
		c.unwrapAddition(c.header())
	}
}

// unwrapAddition takes the plan's wrappers off a value, once for all its records.
func (c *Cutter) unwrapAddition(a *addition) {
	if c.options.Plan.Unwrap != nil && len(a.text) > 0 {
		a.set(c.unwrap(a.text))
	}
}

// unwrap returns a value from around the records without the plan's wrappers.
// One that is not valid stays as it is, and the parser refuses it in its place.
func (c *Cutter) unwrap(value []byte) []byte {
	u := unwrap.Unwrapper{Kind: c.options.Plan.Unwrap}
	in := &scan.Scanner{Text: scan.Of(scan.Terminate(value)), Marks: c.options.Marks}
	plain, end := u.Value(in, 0)
	if end == scan.Refused {
		return value
	}
	c.unwrapped.Add(u.Counts)
	return plain
}

// shareAdditions gives the next span the current additions.
func (w *walk) shareAdditions() {
	chunk := w.chunk
	for i := range w.additions {
		a := &w.additions[i]
		if !a.inContext {
			a.inContext = true
			a.place = Range{Start: len(chunk.Context), End: len(chunk.Context) + len(a.text)}
			chunk.Context = append(chunk.Context, a.text...)
			chunk.Context = scan.Terminate(append(chunk.Context, 0))
		}
		chunk.Additions = append(chunk.Additions, a.place)
	}
}

// setOuterKey keeps the key that the step of the path at depth has matched.
func (c *Cutter) setOuterKey(depth int, quoted []byte) {
	for i, a := range c.planned {
		if a.Kind == plan.OuterKey && a.Depth == depth {
			c.additions[i].set(quoted)
		}
	}
}

// isCarried reports whether all of the value at that place is carried.
func (c *Cutter) isCarried(at place) bool {
	return slices.ContainsFunc(c.planned, func(a plan.Addition) bool {
		fromParent := a.Kind == plan.Carried && a.Depth == at.depth-1
		return fromParent && len(a.Rest) == 1 && a.Rest[0] == at.step
	})
}

// carry finds the values that are carried from the object or list at p, before
// the walk goes into it. Some of them may stand after the records.
func (c *Cutter) carry(depth, p int) error {
	var missing []int
	for i, a := range c.planned {
		if a.Kind != plan.Carried || a.Depth != depth {
			continue
		}
		c.additions[i].set(nil)
		if !c.additions[i].find(&c.text, p, a.Rest) {
			missing = append(missing, i)
		}
	}
	if len(missing) > 0 && !c.input.ended {
		if p > len(c.text.data)/2 {
			return errMore // The value at p may well fit into the next chunk.
		}
		if err := c.lookAhead(depth, p, missing); err != nil {
			return err
		}
	}
	for i, a := range c.planned {
		if a.Kind == plan.Carried && a.Depth == depth {
			c.unwrapAddition(&c.additions[i])
		}
	}
	return nil
}

// find sets the addition to what lies at path in the value at p. It reports
// whether t holds enough to know that value, or that there is none.
func (a *addition) find(t *text, p int, path jq.Path) bool {
	whole := true
	_, settled := t.Find(p, path, func(start, end int) bool {
		// A number near the end of the text may go on, as 1 does in 1e+5.
		whole = t.ended || end+len("e+") < len(t.data)
		if whole {
			a.set(t.Slice(start, end))
		}
		return true
	}, nil)
	return settled && whole
}

// search is the task of a second cutter, which looks ahead through one object
// or list for carried values.
type search struct {
	// planned and values are the additions of the main walk.
	planned []plan.Addition
	values  []addition
	// missing has the indexes of those that are still looked for.
	missing []int
}

// lookAhead reads the object or list at p to its end, or until it has given the
// missing additions. Faults are left for the main walk, which knows their place.
func (c *Cutter) lookAhead(depth, p int, missing []int) error {
	r, err := c.input.ahead(c.options.TempDir)
	if err != nil {
		return err
	}
	o := c.options
	o.Plan = &plan.Plan{Wrapped: true, Records: o.Plan.Records[depth : depth+1]}
	o.Framing = framing.Values
	o.Rejects = false
	o.Header = nil
	ahead := New(r, o)
	if c.input.mender != nil {
		ahead.input.mender = c.input.mender.Clone()
	}
	ahead.rest = slices.Clone(c.text.data[p:])
	ahead.search = &search{planned: c.planned, values: c.additions, missing: missing}

	var chunk Chunk
	for len(ahead.search.missing) > 0 && err == nil {
		err = ahead.Next(&chunk, nil)
	}
	if err == nil || errors.Is(err, io.EOF) || c.searchErr != nil {
		return nil
	}
	if placed, ok := errors.AsType[*table.RecordError](err); ok {
		err = placed.Err // Its place is not counted from the start of the input.
	}
	c.searchErr = fmt.Errorf("looking ahead for a carried value: %w", err)
	return nil
}

// searchEntry takes an entry of the value that is being searched. Only one that
// may hold a missing addition needs to be whole.
func (c *Cutter) searchEntry(at place, p int) (int, error) {
	s := c.search
	startsHere := func(i int) bool { return s.planned[i].Rest[0] == at.step }
	if !slices.ContainsFunc(s.missing, startsHere) {
		return c.leave(at, p)
	}
	next, err := c.add(Span{Start: p, End: c.text.valueEnd(p), Framing: framing.Values})
	if err != nil {
		return 0, err
	}
	entry := c.text
	entry.ended = true // No number in a whole entry goes on.
	var still []int
	for _, i := range s.missing {
		if startsHere(i) {
			s.values[i].find(&entry, p, s.planned[i].Rest[1:])
		}
		if len(s.values[i].text) == 0 {
			still = append(still, i)
		}
	}
	s.missing = still
	return next, nil
}
