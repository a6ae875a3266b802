package cut

import (
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
)

// These moves follow the plan's records path through a document, one entry at a
// time, until they reach the records or find that the path breaks off.

// place is where a value lies in its document.
type place struct {
	// depth counts the steps from the document to the value.
	depth int
	// step is the last of those, if there are any.
	step jq.Step
}

// aboveDocuments is the depth of a list whose items are the documents.
const aboveDocuments = -1

// followLine takes a document whose line stands alone. A bad one must not
// mislead the walk, so it is handed to the parser as a whole, to be rejected.
func (c *Cutter) followLine(p int) (int, error) {
	t := &c.text
	end := t.lineEnd(p)
	if end == notWhole {
		return 0, errMore
	}
	marked := t.At(p) == mark.Byte
	switch {
	case marked && t.Marks && t.At(p+1) == mark.Template:
		return end, nil // It declares the columns of the documents, not of the records.
	case marked || !t.isOneValue(p, end) || !utf8.Valid(t.data[p:end]):
		return c.add(Span{Start: p, End: end, Framing: framing.Lines, Outside: true})
	default:
		return c.followDocument(p)
	}
}

// followDocument takes the value at p, which is at the top level.
func (c *Cutter) followDocument(p int) (int, error) {
	path := c.options.Plan.Records
	startsWithKey := len(path) > 0 && !path[0].InList()
	if startsWithKey && c.text.At(p) == '[' {
		return c.push(frame{role: onPath, place: place{depth: aboveDocuments}}, p)
	}
	return c.follow(place{}, p)
}

// followEntry takes an entry of the innermost frame, which is on the path.
func (c *Cutter) followEntry(entry scan.Entry) (int, error) {
	depth := c.innermost().depth
	if depth == aboveDocuments {
		return c.follow(place{}, entry.Value)
	}
	at := place{depth: depth + 1, step: c.text.StepOf(entry)}
	if c.search != nil {
		return c.searchEntry(at, entry.Value)
	}
	wanted := c.options.Plan.Records[depth]
	if !wanted.Covers(at.step) {
		return c.leave(at, entry.Value)
	}
	if wanted.Kind == jq.AnyKey {
		c.setOuterKey(depth, c.text.Slice(entry.Key, entry.KeyEnd))
	}
	return c.follow(at, entry.Value)
}

// follow takes the value at p, which the path leads to or through.
func (c *Cutter) follow(at place, p int) (next int, err error) {
	rest := c.options.Plan.Records[at.depth:]
	first := c.text.At(p)
	level := len(c.stack) - 1
	found := len(rest) == 0
	lacking := false
	switch {
	case found && first == '[':
		next, err = c.push(frame{role: records, place: at}, p)
	case found:
		lacking = first == 'n' // null is no record.
		next, err = c.add(Span{Start: p, End: c.text.valueEnd(p), Framing: framing.Values, Outside: lacking})
	case first != openerFor(rest[0]):
		lacking = true
		next, err = c.leave(at, p)
	default:
		// Where the last step takes all entries, many can be cut at a time.
		found = len(rest) == 1 && takesAll(rest[0]) && c.search == nil
		next, err = c.enter(at, p, found)
	}
	if err != nil {
		return 0, err
	}

	c.stack[level].ledOn = true
	if lacking {
		c.countLacking(p, 0)
	}
	if found {
		c.Outside.Found++
	}
	if found && lacking {
		c.Outside.Null++
	}
	if at.depth == 0 {
		c.Outside.Documents++
	}
	return next, nil
}

// enter goes into the object or list at p, which the path leads through.
func (c *Cutter) enter(at place, p int, holdsRecords bool) (int, error) {
	if err := c.carry(at.depth, p); err != nil {
		return 0, err
	}
	if holdsRecords {
		return c.push(frame{role: records, place: at}, p)
	}
	return c.push(frame{role: onPath, place: at}, p)
}

// openerFor returns the bracket that starts a value in which step can be taken.
func openerFor(step jq.Step) byte {
	if step.InList() {
		return '['
	}
	return '{'
}

// takesAll reports whether step covers every entry of its object or list.
func takesAll(step jq.Step) bool { return step.Kind == jq.Item || step.Kind == jq.AnyKey }

// currentPath returns the path of the innermost frame.
func (w *walk) currentPath() jq.Path {
	var path jq.Path
	for _, f := range w.stack {
		if f.depth > 0 {
			path = append(path, f.step)
		}
	}
	return path
}
