package inspect

import (
	"cmp"
	"hash/maphash"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
)

// MostKeys is the most keys that an object has before it is folded into *.
const MostKeys = 1000

const (
	// Beyond a tree of this weight, objects with fewer keys are folded too.
	roomyWeight = 50_000
	// Beyond this one, the input is refused.
	mostWeight = 150_000
	// mostLabels is the most labels that a node keeps.
	mostLabels = 200
)

// keySeed is the same for all trees, so that their hashes can be merged.
var keySeed = maphash.MakeSeed()

// tree makes and merges nodes, and keeps their memory bounded.
type tree struct {
	// root is the node of the input's own records.
	root   *node
	weight int
	// rootKeys has a hash for each key of the records, up to one more than a table
	// has room for. It still counts them once they are folded.
	rootKeys map[uint64]bool
	// bareRecords counts the records that were no objects, and were read as
	// {"value": ...}. firstBare counts the records before the first of them.
	bareRecords, firstBare int64
	// rejected counts the lines and inputs that a run would set aside.
	rejected int64
	// listed is set where the records were the items of a list.
	listed bool
	// wantsKey makes the nodes of ids keep hashes, which hashes counts.
	wantsKey bool
	hashes   int
}

func newTree(wantsKey bool) *tree {
	return &tree{root: &node{}, rootKeys: map[uint64]bool{}, wantsKey: wantsKey}
}

// recordNode returns the node for a record that starts with the byte first.
func (t *tree) recordNode(first byte) *node {
	if first == '{' || first == 'n' {
		return t.root
	}
	if t.bareRecords == 0 {
		t.firstBare = t.root.seen
	}
	t.bareRecords++
	t.root.seen++
	t.root.objects++
	return t.member(t.root, []byte(plan.ValueKey))
}

func (t *tree) itemOf(n *node) *node {
	if n.item == nil {
		n.item = t.newNode(n, jq.Step{Kind: jq.Item})
	}
	return n.item
}

func (t *tree) innerOf(n *node) *node {
	if n.inner == nil {
		n.inner = t.newNode(n, jq.Step{Kind: inText})
	}
	return n.inner
}

// member returns the node for a key of n, and folds n if it has too many.
func (t *tree) member(n *node, key []byte) *node {
	member := n.byKey[string(key)]
	if member == nil && n == t.root {
		t.addRootKey(maphash.Bytes(keySeed, key))
	}
	if member == nil && len(n.members) == MostKeys {
		t.fold(n)
		n.keys++
	} else if n.crowded {
		t.fold(n)
	}
	if n.any != nil {
		return n.any
	}
	if member != nil {
		return member
	}

	member = t.newNode(n, jq.Step{Key: string(key)})
	if n.step.Kind == jq.Item && labelWords.end(member.step.Key) {
		member.labels = map[string]*int64{}
	}
	member.mayBeHeader = headerWords.occurIn(member.step.Key)
	member.mayBeKey = t.wantsKey && idWords.end(member.step.Key)
	if n.byKey == nil {
		n.byKey = map[string]*node{}
	}
	n.byKey[member.step.Key] = member
	n.members = append(n.members, member)
	return member
}

func (t *tree) addRootKey(hash uint64) {
	if len(t.rootKeys) <= profile.DefaultMaxColumns {
		t.rootKeys[hash] = true
	}
}

func (t *tree) newNode(parent *node, step jq.Step) *node {
	const lookEvery = 64 // Looking for what to fold takes time.
	n := &node{parent: parent, step: step, spelling: scan.NoPrediction}
	t.weight += n.weight()
	if t.weight > roomyWeight && t.weight%lookEvery == 0 {
		crowd(parent)
	}
	return n
}

// crowd marks the object at or above n whose folding is likely to free the most.
func crowd(n *node) {
	const manyKeys = 32
	var best *node
	most := MostKeys
	for ; n != nil; n = n.parent {
		if len(n.members) < manyKeys {
			continue
		}
		// One member stands for all. The last may be the one that is still being read.
		nodes := 1
		n.members[len(n.members)-2].walk(func(*node) { nodes++ })
		nodes *= len(n.members)
		if nodes > most {
			best = n
			most = nodes
		}
	}
	if best != nil {
		best.crowded = true
	}
}

// fold makes one node of the members of n.
func (t *tree) fold(n *node) {
	members := n.members
	n.members = nil
	n.byKey = nil
	n.firstMember = nil
	n.crowded = false
	n.keys = max(n.keys, len(members))
	if n.someKey == "" && len(members) > 0 {
		n.someKey = members[0].step.Key
	}
	if n.any == nil {
		n.any = t.newNode(n, jq.Step{Kind: jq.AnyKey})
	}
	for _, member := range members {
		t.weight -= member.totalWeight()
	}
	for _, member := range members {
		t.merge(n.any, member)
	}
}

// absorb adds the records of another tree, which came later in the input and is not used again.
func (t *tree) absorb(later *tree) {
	if t.isEmpty() {
		*t = *later
		return
	}
	if t.bareRecords == 0 {
		t.firstBare = t.root.seen + later.firstBare
	}
	t.bareRecords += later.bareRecords
	t.rejected += later.rejected
	t.listed = t.listed || later.listed
	t.merge(t.root, later.root)
	t.addRootKeys(later)
}

func (t *tree) isEmpty() bool {
	return t.root.seen == 0 && t.weight == 0 && t.rejected == 0 && !t.listed
}

func (t *tree) addRootKeys(other *tree) {
	for hash := range other.rootKeys {
		t.addRootKey(hash)
	}
}

// merge adds to n the values at and below from, which is not part of the tree.
func (t *tree) merge(n, from *node) {
	n.add(from.tally)
	t.addHashes(n, from.hashes...)
	for _, label := range from.labelsInOrder() {
		t.addLabel(n, []byte(label), 0)
	}
	if from.any != nil {
		t.fold(n)
		n.keys = max(n.keys, from.keys)
		n.someKey = cmp.Or(n.someKey, from.someKey)
		t.merge(n.any, from.any)
	}
	for _, member := range from.members {
		t.merge(t.member(n, []byte(member.step.Key)), member)
	}
	if from.item != nil {
		t.merge(t.itemOf(n), from.item)
	}
	if from.inner != nil {
		t.merge(t.innerOf(n), from.inner)
	}
}

// addLabel notes a string of n. list is the number of the list that it stands in,
// or 0 where that is not known.
func (t *tree) addLabel(n *node, label []byte, list int64) {
	if last := n.labels[string(label)]; last != nil {
		n.repeatedLabel = n.repeatedLabel || list > 0 && list == *last
		*last = max(*last, list)
		return
	}
	hasRoom := len(n.labels) < mostLabels && len(label) <= exampleBytes && t.weight <= roomyWeight
	if n.labels == nil || !hasRoom {
		n.manyLabels = true
		return
	}
	t.weight -= n.weight()
	n.labels[string(label)] = new(list)
	t.weight += n.weight()
}
