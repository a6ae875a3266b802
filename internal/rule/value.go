package rule

import (
	"github.com/unnest/unnest/internal/data/scan"
)

// Work is what a rule does with one value of a record. It returns the position
// after the value, or [scan.Refused] to refuse the record. It is called on many
// goroutines, so it keeps nothing from one call to the next.
type Work func(Value) int

// Value is a value at a rule's path. Its text is not yet known to be valid.
type Value struct {
	// In is the text of the record, in which the value begins at Start.
	In    *scan.Scanner
	Start int
	// Node takes what the rule makes of the value.
	Node Node
	// Depth counts the objects and lists that are open around an item.
	Depth int
	// Lone is set for a value that is no list, and so is its own only item.
	Lone bool
	// Filtered is set where other rules may leave some items out.
	Filtered bool
	// Template is set in a record that only declares columns, whose values are made up.
	Template bool
}

// Each calls visit for each item that no rule drops, and returns the end of the
// value. visit returns the end of the item, or [scan.Refused] to stop.
func (v *Value) Each(visit func(item scan.Entry) int) int {
	if !v.Filtered {
		return v.EachPosition(visit)
	}
	return v.EachPosition(func(item scan.Entry) int {
		if end, dropped := v.Node.DropItem(item); dropped {
			return end
		}
		return visit(item)
	})
}

// EachPosition is like Each, but also visits the items that rules drop.
func (v *Value) EachPosition(visit func(item scan.Entry) int) int {
	if v.Lone {
		return visit(scan.Entry{Value: v.Start})
	}
	return v.In.Each(v.Start, visit)
}

// Skip checks an item without using it, and returns its end.
func (v *Value) Skip(item scan.Entry) int { return v.In.Value(item.Value, v.Depth) }

// Node is one path of the open record, as a rule's work sees it. Package shred
// implements it. A position is one in [Value.In], and says where a fault is
// reported. A method that returns [scan.Refused], false or a nil node has
// refused the record, which the work must then refuse too.
type Node interface {
	Cells
	Rows

	// Member returns the node for a key, which must be followed by padding as
	// the results of Text and [scan.Terminate] are.
	Member(key []byte) Node
	// NextMember is like Member, but gives a key that the value has had before a
	// node of its own, as in an object that repeats a key.
	NextMember(key []byte) Node
	// Dropped reports whether rules leave this node's values out.
	Dropped() bool
	// DropItem passes over an item if rules leave it out.
	DropItem(item scan.Entry) (end int, dropped bool)

	// Text returns a valid value as text: a string without its quotes, and any
	// other value as it stands. The text is good until the next call of a method.
	Text(start, end int) (text []byte, null bool)
	// TakeNullWord reports whether the value at pos is a text that stands for null,
	// and counts it if it is.
	TakeNullWord(pos int) bool
	// Found notes that the data has the name at that index of [Effect.Expects].
	Found(expected int)
	// CountUnpivoted and CountUnjoined count a part of an item that the rule drops.
	CountUnpivoted()
	CountUnjoined()
	// Scratch returns an empty buffer, which is good until a cell is made.
	Scratch() []byte
	// Fail refuses the record for a reason, and returns [scan.Refused].
	Fail(pos int, err error) int
}

// Cells are the ways to give a node a value.
type Cells interface {
	// Parse takes the value at pos, under the node's own rules, and returns its end.
	Parse(pos int) int
	// ParseJSON is like Parse for one valid value that the rule has made.
	ParseJSON(json []byte, pos int) bool
	// Null takes a null.
	Null(pos int) bool

	// BeginText starts a cell. The work appends the text to the result, and
	// passes that to EndText before it makes any other cell.
	BeginText() []byte
	EndText(cell []byte, pos int) bool
	// AppendItem appends the valid item that ends at end as text: nothing for a
	// null, and for an object or a list its JSON without the parts that are dropped.
	AppendItem(cell []byte, item scan.Entry, end int) []byte
	// AppendValue is like AppendItem for a valid value at the node's own path.
	AppendValue(cell []byte, start, end int) []byte
}

// Rows are the ways to parse an item of a node's list below that node. Each
// belongs to one value of [Items], and returns the end of the item.
type Rows interface {
	AddPosition(item scan.Entry) int
	AddExplodedRow(item scan.Entry) int
	AddChildRow(item scan.Entry) int

	// These two take the whole value, whatever it is, and return its end. Its
	// items are parsed once the row around it is whole.
	AddZippedList(start int) int
	AddSubtrees(start int) int
}

// endIf returns end if the record has not been refused.
func endIf(ok bool, end int) int {
	if ok {
		return end
	}
	return scan.Refused
}
