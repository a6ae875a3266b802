package profile

import (
	"cmp"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// Node is one path of the data, with what it has held.
type Node struct {
	State
	// First is where the path was first seen.
	First Order
	// Overlaps is set where a row has values both here and in another spelling of
	// the path.
	Overlaps bool

	// ID numbers the nodes of a profile in the order in which they were made.
	ID int
	// Step leads here from Parent, which is nil for the node of a root table.
	Step   plan.Step
	Parent *Node
	// Site is what the plan has decided for the path.
	Site *plan.Site
	// Table is the table that its values go to, or that they are the rows of.
	Table *Table
	// Slot and EmptySlot are 0 until [Profile.Slot] gives them out.
	Slot, EmptySlot uint32

	children map[plan.Step]*Node
}

// Sighting is what one builder has seen of a path, and the slots that it keeps the cells under.
// Unlike the node, it does not change while other builders go on.
type Sighting struct {
	Node *Node
	State
	Slot, EmptySlot uint32
}

// Order is a place in the input.
type Order struct {
	// Chunk has the input's number in its high half and the chunk's in its low.
	Chunk uint64
	// N counts up within the chunk.
	N int
}

// inputShift is where the input's number starts in [Order.Chunk].
const inputShift = 32

// Compare orders places as the input does.
func (o Order) Compare(other Order) int {
	return cmp.Or(cmp.Compare(o.Chunk, other.Chunk), cmp.Compare(o.N, other.N))
}

// isSeen reports whether a committed record has reached n.
func (n *Node) isSeen() bool { return n.Flags != 0 }

func (n *Node) root() *Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// Children returns the nodes below n that a committed record has reached, in
// the order of their columns.
func (n *Node) Children() []*Node {
	var seen []*Node
	for _, child := range n.children {
		if child.isSeen() {
			seen = append(seen, child)
		}
	}
	slices.SortFunc(seen, func(a, b *Node) int {
		return cmp.Or(cmp.Compare(fixedPlace(a.Step), fixedPlace(b.Step)), a.First.Compare(b.First))
	})
	return seen
}

// HasChildren reports whether [Node.Children] returns any.
func (n *Node) HasChildren() bool {
	for _, child := range n.children {
		if child.isSeen() {
			return true
		}
	}
	return false
}

// fixedPlace orders what does not stand as it was first seen. The record's own
// parts all have 0. Metadata and keys go before them, and the other additions after.
func fixedPlace(step plan.Step) int {
	switch step.Kind {
	case plan.OuterKey, plan.ItemKey:
		return step.N - jq.MaxSteps // There are fewer keys than a path has steps.
	case plan.Metadata:
		return -2 * jq.MaxSteps
	case plan.ZipKey:
		return -1
	case plan.Carried, plan.Constant:
		return 1 + step.N
	default:
		return 0
	}
}

// Walk calls visit for n and for the seen nodes below it in the same table, in
// the order of their columns.
func (n *Node) Walk(visit func(*Node)) {
	children := n.Children()
	// The key of an exploded member is a child of its value, but stands before it.
	if len(children) > 0 && children[0].Step.Kind == plan.ItemKey {
		visit(children[0])
		children = children[1:]
	}
	visit(n)
	for _, child := range children {
		if child.Table == n.Table {
			child.Walk(visit)
		}
	}
}
