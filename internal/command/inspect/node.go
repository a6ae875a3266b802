package inspect

import (
	"maps"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
)

// inText is the kind of the step from a string to the JSON in it. No other step
// of the tree has this kind, and a path leaves it out.
const inText = jq.Index

// node sums up the values at one path.
type node struct {
	parent *node
	step   jq.Step
	tally

	// members stand in the order first seen. Once they are folded, any stands for them all.
	members []*node
	byKey   map[string]*node
	any     *node
	item    *node
	// inner sums up the JSON inside the node's strings.
	inner *node

	// keys counts the keys that any stands for, as far as known, and someKey is the first.
	keys    int
	someKey string
	// crowded asks for the node to be folded once the walk is back at it.
	crowded bool

	// Objects tend to repeat their keys in order. firstMember is the member that
	// came first last time, and nextMember the one that followed this one.
	firstMember, nextMember *node
	// spelling is the text that last stood between the value and the comma or brace before it.
	spelling scan.Prediction
	// isWords is set once the strings are known to be plain text, of which nothing is kept.
	isWords bool
	// lastObject is the number of the parent's object in which this member last stood.
	lastObject int64
	// told is how much of the root or one of its members [tree.newContents] has told of.
	told int64
	// labels is kept for a member that may be the key of a key/value list. It maps
	// each string to the number of the list that it last stood in.
	labels map[string]*int64
	// mayBeHeader is set for a member whose key is that of a list of names.
	mayBeHeader bool
	// hashes is kept for a member that mayBeKey. It has one for each of its first scalars.
	mayBeKey bool
	hashes   []uint64

	// closed is set by the adviser once a rule has taken care of all below the node.
	closed bool
	// exploded is set by the adviser for a list whose items will be rows of the records' table.
	exploded bool
}

// markPresent notes that the member n stands in its parent's current object.
func (n *node) markPresent() {
	if n.lastObject == n.parent.objects && n != n.parent.any {
		n.repeated = true
	}
	n.lastObject = n.parent.objects
}

func (n *node) labelsInOrder() []string { return slices.Sorted(maps.Keys(n.labels)) }

// children returns the nodes right below n, apart from inner.
func (n *node) children() []*node {
	children := slices.Clip(n.members)
	if n.any != nil {
		children = append(children, n.any)
	}
	if n.item != nil {
		children = append(children, n.item)
	}
	return children
}

// walk visits the nodes below n, each before those below it.
func (n *node) walk(visit func(*node)) {
	for _, child := range n.children() {
		visit(child)
		child.walk(visit)
	}
}

// path returns the steps from root to n. A nil root is that of the tree.
func (n *node) path(root *node) jq.Path {
	switch {
	case n == root || n.parent == nil:
		return nil
	case n.step.Kind == inText:
		return n.parent.path(root)
	default:
		return append(n.parent.path(root), n.step)
	}
}

// name returns the nearest key on the path of n.
func (n *node) name() string {
	for n.step.Kind != jq.Key && n.parent != nil {
		n = n.parent
	}
	return n.step.Key
}

// at returns the node that keys lead to from n, or nil.
func (n *node) at(keys jq.Path) *node {
	for _, step := range keys {
		if n = n.byKey[step.Key]; n == nil {
			break
		}
	}
	return n
}

func (n *node) root() *node {
	for n.parent != nil {
		n = n.parent
	}
	return n
}

// liesIn reports whether n is at or below another node.
func (n *node) liesIn(above *node) bool { return n != nil && (n == above || n.parent.liesIn(above)) }

func (n *node) commonAncestor(other *node) *node {
	for !other.liesIn(n) {
		n = n.parent
	}
	return n
}

// insideText reports whether the way to n leads through JSON inside a string.
func (n *node) insideText() bool {
	return n != nil && (n.parsed || n.parent.insideText())
}

// width counts the columns that n gives if its objects are opened.
func (n *node) width() int {
	sum := 0
	for _, member := range n.members {
		sum += member.width()
	}
	return max(sum, 1)
}

// values counts the values at and below n.
func (n *node) values() int64 {
	sum := n.seen
	n.walk(func(below *node) { sum += below.seen })
	return sum
}

// weight stands for the memory of a node. It is 1, or more for a long key or many labels.
func (n *node) weight() int {
	const bytesPerNode, labelsPerNode = 256, 4
	return 1 + len(n.step.Key)/bytesPerNode + len(n.labels)/labelsPerNode
}

// totalWeight is the weight of n and all below it.
func (n *node) totalWeight() int {
	sum := n.weight()
	for _, child := range n.children() {
		sum += child.totalWeight()
	}
	if n.inner != nil {
		sum += n.inner.totalWeight()
	}
	return sum
}
