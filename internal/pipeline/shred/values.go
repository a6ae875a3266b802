package shred

import (
	"errors"
	"fmt"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// valueWriter takes the values that the fast paths leave. It converts each to
// the declared type of its node, notes what it tells of that node, and makes its
// cell. The positions that its methods take only say where a fault is.
type valueWriter struct {
	transaction
	plan    *plan.Plan
	profile *profile.Profile
	nodes   *nodeTree
	// times is the classes of text that count as dates and times.
	times literal.Class
	// template is set while a record only declares columns.
	template bool
	// untypedSource is set for a source that has only text, and inFolder while
	// the name of a partition folder is parsed.
	untypedSource, inFolder bool
	// converted is a buffer for the text of a converted value.
	converted []byte
}

func (w *valueWriter) start(t *Task) {
	w.untypedSource = t.Untyped
	w.rows.checker.needsKey = t.NeedsKey
	w.times = w.plan.Times
	if t.Typed {
		w.times = 0
	}
}

func ofClass(class literal.Class) profile.Values { return profile.Values{Classes: class} }

// put makes a cell with a copy of text.
func (w *valueWriter) put(n *node, tag table.Tag, text []byte, v profile.Values, pos int) bool {
	return w.close(n, w.cells.beginWith(text), tag, v, pos)
}

// close ends an open cell of n, whose value v sums up.
func (w *valueWriter) close(n *node, cell []byte, tag table.Tag, v profile.Values, pos int) bool {
	if !n.hasHad(v.Classes, v.Digits, v.Scale) {
		if w.ignores(n) {
			return true
		}
		if n.site.Chosen != nil && !w.template {
			return w.closeChosen(n, cell, tag, v, pos)
		}
		if d := n.site.Declared; d != nil && v.Classes&d.Passes == 0 && !w.template {
			return w.convert(n, cell, tag, v.Classes, pos)
		}
		if n.guard != nil && !w.passesGuard(n, table.Cell{Tag: tag, Text: w.cells.textOf(cell)}, v.Classes, pos) {
			return false
		}
		if !w.observe(n, v, 0, pos) {
			return false
		}
	}
	w.cells.seal(cell, n.slotBits, tag)
	return true
}

// convert ends an open cell whose value is not yet of the declared type.
func (w *valueWriter) convert(n *node, cell []byte, tag table.Tag, class literal.Class, pos int) bool {
	d := n.site.Declared
	if d.Spelled && w.isUntyped(n) && tag != table.TagJSON {
		tag = table.TagText // It was text at the source.
	}
	tag, err := w.convertValue(n.site, table.Cell{Tag: tag, Text: w.cells.textOf(cell)})
	if err != nil {
		w.fail(n, pos, fmt.Errorf("column %s: %w", d.Name, err))
		return false
	}
	if tag == table.TagNull {
		w.counts.BlankTexts++
		return w.null(n, pos)
	}
	// The type is given, so the profile need only know that there are values.
	if n.state.Classes == 0 && !w.observe(n, ofClass(class), 0, pos) {
		return false
	}
	w.cells.seal(append(cell[:w.cells.end+row.Head], w.converted...), n.slotBits, tag)
	return true
}

// convertValue puts the text of v in the declared type of its site into w.converted.
func (w *valueWriter) convertValue(site *plan.Site, v table.Cell) (tag table.Tag, err error) {
	if len(site.RoundedBy) == 0 {
		w.converted, tag, err = site.Declared.Convert(w.converted[:0], v)
		return tag, err
	}
	var rounded bool
	w.converted, tag, rounded, err = site.Declared.Round(w.converted[:0], v)
	if rounded {
		w.counts.Rounded++
	}
	return tag, err
}

// closeText ends an open cell of text, which may be a date or stand for null.
func (w *valueWriter) closeText(n *node, cell []byte, tag table.Tag, pos int) bool {
	text := w.cells.textOf(cell)
	if len(text) == 0 && w.plan.NullEmptyTexts {
		w.counts.EmptyTexts++
		return w.null(n, pos)
	}
	if w.isUntyped(n) {
		if value, ok := untyped.Bool(text); ok {
			return w.closeBool(n, cell, value, pos)
		}
	}
	times := w.times
	if n.site.Declared != nil {
		times = n.site.Declared.Passes & literal.Times
	}
	// Once a path has had plain text, its column is text whatever else it gets.
	class := literal.Text
	if n.passes&literal.Text == 0 && times != 0 {
		if found := literal.ClassifyText(text); found&times != 0 {
			class = found
		} else if times&literal.OffsetTime != 0 {
			class = classOfLooseTime(text)
		}
	}
	return w.close(n, cell, tag, ofClass(class), pos)
}

// classOfLooseTime returns the class of a text that is not in the form of RFC 3339.
// It may still be an instant, as one that ends in -0800 is.
func classOfLooseTime(text []byte) literal.Class {
	if _, ok := conform.Instant(text); ok {
		return literal.OffsetTime
	}
	return literal.Text
}

// closeVerbatim ends an open cell that is text whatever it looks like, as a key is.
func (w *valueWriter) closeVerbatim(n *node, cell []byte, pos int) bool {
	return w.close(n, cell, table.TagText, ofClass(literal.Text), pos)
}

// null takes a null, which has a cell only where it must differ from a missing value.
func (w *valueWriter) null(n *node, pos int) bool {
	if !w.markSeen(n, pos) {
		return false
	}
	if !w.plan.Unfilled {
		return true
	}
	if n.slotBits == 0 && !w.takeSlot(n) {
		return false
	}
	w.cells.seal(w.cells.begin(), n.slotBits, table.TagNull)
	return true
}

// empty takes an empty object or list, as its opener says.
func (w *valueWriter) empty(n *node, opener byte, pos int) bool {
	site := n.site
	isObject := opener == '{'
	switch {
	case site.IsRow() || w.ignores(n):
		return true
	case n.place.OnTheWay():
		w.counts.Dropped++
		return true
	case isObject && w.plan.NullEmptyObjects:
		w.counts.EmptyObjects++
		return w.null(n, pos)
	}
	text, flag, class := "[]", profile.EmptyList, literal.List
	if isObject {
		text, flag, class = "{}", profile.EmptyObject, literal.Object
	}
	if d := site.Declared; d != nil {
		wantsJSON := d.Type.Kind == table.JSON && site.List != rule.ExplodedRows
		opens := site.Around || isObject && site.OpenObject
		if wantsJSON || !opens {
			return w.put(n, table.TagJSON, []byte(text), ofClass(class), pos)
		}
	}
	if n.guard != nil && !w.emptyPassesGuard(n, text, class, pos) {
		return false
	}
	// It goes to a slot of its own, since only the whole of the data can tell
	// whether the path has a column.
	if n.state.Flags&flag == 0 && !w.observe(n, profile.Values{}, flag, pos) {
		return false
	}
	if n.emptySlotBits == 0 && !w.takeEmptySlot(n) {
		return false
	}
	w.cells.seal(append(w.cells.begin(), text...), n.emptySlotBits, table.TagJSON)
	return true
}

// markSeen notes that the data has the path of n, even if only with a null.
func (w *valueWriter) markSeen(n *node, pos int) bool {
	return n.state.Flags != 0 || w.observe(n, profile.Values{}, 0, pos)
}

// markOpened notes that n has had an object or a list whose entries went below it.
func (w *valueWriter) markOpened(n *node) {
	if n.state.Flags&profile.Opened == 0 {
		w.learn(n, profile.Values{}, profile.Opened)
	}
}

var errUndeclared = errors.New("the schema has no such column, and conform is strict")

// observe notes something new of n, unless the schema forbids it.
func (w *valueWriter) observe(n *node, v profile.Values, flags profile.Flags, pos int) bool {
	if w.ignores(n) {
		return true
	}
	site := n.site
	hasValue := v.Classes != 0
	if site.Table.Conform == spec.ConformStrict && !w.template {
		allowed := site.Declared != nil || site.Fixed || site.IsRow() || site.Around && !hasValue
		if !allowed {
			w.fail(n, pos, fmt.Errorf("column %s: %w", site.Name, errUndeclared))
			return false
		}
	}
	if hasValue && n.slotBits == 0 && !w.takeSlot(n) {
		return false
	}
	w.learn(n, v, flags)
	return true
}

// learn adds to the state of n.
func (w *valueWriter) learn(n *node, v profile.Values, flags profile.Flags) {
	state := profile.State{Values: v, Flags: flags | profile.Seen}
	if w.template {
		state = profile.State{Template: v, Flags: flags&profile.Opened | profile.Seen | profile.InTemplate}
	}
	if w.isUntyped(n) {
		state.Flags |= profile.Untyped
	}
	state.Merge(n.state)
	w.journal.set(n, state)
}

// takeSlot gives n the slot for its values.
func (w *valueWriter) takeSlot(n *node) bool {
	slot, ok := w.askForSlot(n, false)
	if ok {
		n.slotBits = slot << row.SlotShift
		n.table.checks.addPath(slot, n.site)
	}
	return ok
}

// takeEmptySlot gives n the slot for its empty objects and lists.
func (w *valueWriter) takeEmptySlot(n *node) bool {
	slot, ok := w.askForSlot(n, true)
	n.emptySlotBits = slot << row.SlotShift
	return ok
}

func (w *valueWriter) askForSlot(n *node, empty bool) (slot uint32, ok bool) {
	w.profile.Lock()
	defer w.profile.Unlock()
	slot, err := w.profile.Slot(n.shared, empty)
	if err != nil {
		w.stop(err)
		return 0, false
	}
	return slot, true
}
