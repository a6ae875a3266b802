package shred

import (
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
)

// node is a builder's own copy of a node of the profile, which it can use
// without a lock. What the parser needs for every value comes first.
type node struct {
	// predicted is the text that last stood between this member's value and the comma or
	// brace before it: its key and colon, with any white space.
	predicted scan.Prediction
	// next is the member that followed this one last time.
	next *node
	// stamp is the serial of the object that last had this member.
	stamp uint64
	// slotBits is the slot, shifted into its place in a head. It is 0 until there is one.
	slotBits uint32
	// A value of a class in passes, with no more digits than these, tells nothing
	// new and needs no converting.
	passes        literal.Class
	digits, scale int32
	// usualTails is passes and scale as the loop in assembly reads them. It has a bit for each
	// length that a number's text may have from its point on, which is 0 for an integer.
	usualTails uint32
	// ruled is set where a rule must see a value before the usual code does. That is any
	// value if seesAll is set, and otherwise only a text that starts as [parser.ruledStarts] says.
	ruled, seesAll bool
	// dropped is set where every value is left out.
	dropped bool
	// known is set while the journal lists the node.
	known bool
	// isSeen is set once the path has had anything, and isOpen once it has had an object that was opened.
	isSeen, isOpen bool
	// rest counts down while the member is left out of usual runs.
	rest uint8
	// first is the member that this object started with last time.
	first *node

	state profile.State
	key   string
	// emptySlotBits is like slotBits, for empty objects and lists.
	emptySlotBits uint32
	// needsItems is [plan.Site.NeedsItems].
	needsItems bool

	// The nodes below this one are each made when the data first needs them.
	members memberTable
	// numbered holds the positions of an indexed list, or the additions of a root.
	numbered []*node
	// items is for all items of a list that makes rows.
	items *node
	// itemKey is for the key of an exploded member.
	itemKey *node
	// zipKey is for the key by which the objects in a row or an exploded item are zipped.
	zipKey *node
	// rowValue is the member that a row which is not opened is read as.
	rowValue *node
	// otherDropped stands for dropped members once there are too many to remember.
	otherDropped *node
	repeats      repeats

	// guard is set where a value that the stored column cannot take makes a bad record.
	guard *drift.Guard

	// forRules is the node as rules see it, once one has.
	forRules *ruleNode
	// filter is nil until [node.partsFilter] is called.
	filter *filter

	// A dropped member has a place, but no site, shared node or table.
	place  plan.Place
	site   *plan.Site
	shared *profile.Node
	table  *tableRows
}

// repeats holds the nodes for a key that an object has more than once.
type repeats struct {
	nodes []*node
	// used of them are taken in the object with this serial.
	serial uint64
	used   int
}

func (n *node) setState(s profile.State) {
	n.state = s
	n.passes = s.Classes
	n.digits = s.Digits
	n.scale = s.Scale
	n.isSeen = s.Flags != 0
	n.isOpen = s.Flags&profile.Opened != 0 && n.site != nil && n.site.OpenObject
	if n.site != nil && n.site.Declared != nil {
		n.passes &= n.site.Declared.Passes
	}
	if n.site != nil && n.site.Chosen != nil {
		n.passes = 0 // Each value has to be read as that type.
	}
	if n.guard != nil {
		n.passes &^= literal.Text // One text that the guard takes says nothing of the next.
	}
	n.usualTails = tailsOf(n.passes, n.scale)
}

func tailsOf(classes literal.Class, scale int32) (tails uint32) {
	const ofInteger, ofOneDecimal uint32 = 1, 1 << len(".5")
	if classes&literal.Int != 0 {
		tails |= ofInteger
	}
	if classes&literal.Fraction != 0 {
		tails |= ofOneDecimal<<scale - ofOneDecimal
	}
	return tails
}

// hasHad reports whether such a value tells nothing new and needs no converting.
func (n *node) hasHad(class literal.Class, digits, scale int32) bool {
	return n.passes&class != 0 && digits <= n.digits && scale <= n.scale
}

// nodeTree makes and finds a builder's nodes. Its methods return nil if a new
// node is refused.
type nodeTree struct {
	profile *profile.Profile
	// root is the node of the root table or, in a split, that of the records
	// without a value. splits holds the others by their values.
	root   *node
	splits map[string]*node
	// topic is the table that the open message names, which root and splits belong
	// to. topics holds those of the other tables.
	topic  string
	topics map[string]topicRoots
	// outside is the node of the table for what lies outside the records.
	outside *node
	// unknown is what a node predicts until it knows better. It matches no key.
	unknown node

	// guards is nil unless any path may have a guard.
	guards Guards
	// mayGrow reports whether the text at hand may add a path.
	mayGrow func() bool
	// stop ends the run at a path that goes past a limit.
	stop func(error)
	// matched is the parser's list of the patterns that have matched.
	matched []bool
	// These are set once any node has needsItems, or a list that is parsed later.
	anyNeedsItems, anyPostpones bool
}

func (t *nodeTree) rootNode() *node {
	if t.root == nil {
		t.root = t.newRoot()
	}
	return t.root
}

func (t *nodeTree) newRoot() *node {
	step := plan.Step{Kind: plan.Split, Topic: t.topic}
	if t.profile.Plan.SplitBy != nil {
		step.N = 1 // This stands for null.
	}
	return t.newNode(nil, step)
}

func (t *nodeTree) splitNode(value []byte) *node {
	if n := t.splits[string(value)]; n != nil {
		return n
	}
	n := t.newNode(nil, plan.Step{Kind: plan.Split, Key: string(value), Topic: t.topic})
	if n != nil {
		t.splits[string(value)] = n
	}
	return n
}

// member returns the node for a key of the object at n. Padding must follow the key.
func (t *nodeTree) member(n *node, key []byte) *node {
	if member := n.members.find(key); member != nil {
		return member
	}
	return t.newMember(n, string(key))
}

func (t *nodeTree) newMember(n *node, key string) *node {
	place, dropped := n.site.Drops(key)
	if dropped {
		return t.newDroppedMember(n, key, place)
	}
	member := t.newNode(n, plan.Step{Kind: plan.Member, Key: key})
	if member != nil {
		member.key = key
		n.members.add(member)
	}
	return member
}

func (t *nodeTree) newDroppedMember(n *node, key string, place plan.Place) *node {
	member := t.blank()
	member.key = key
	member.place = place
	member.ruled, member.seesAll = true, true
	member.dropped = true
	// Dropped keys make no columns, so the limit on those does not bound them.
	const mostRemembered = 1 << 12
	if n.members.count < mostRemembered {
		n.members.add(member)
		return member
	}
	place.Match(t.matched, false)
	if n.otherDropped == nil {
		n.otherDropped = member
	}
	return n.otherDropped
}

// repeat returns the node for a member that the object at n, which has that
// serial, has had before.
func (t *nodeTree) repeat(n, member *node, serial uint64) *node {
	if member.dropped {
		return member
	}
	r := &member.repeats
	if r.serial != serial {
		r.serial = serial
		r.used = 0
	}
	r.used++
	if r.used > len(r.nodes) {
		again := t.newNode(n, plan.Step{Kind: plan.Member, Key: member.key, N: r.used})
		if again == nil {
			return nil
		}
		r.nodes = append(r.nodes, again)
	}
	return r.nodes[r.used-1]
}

// below returns *link, which it first makes from n by step if it is nil.
func (t *nodeTree) below(n *node, link **node, step plan.Step) *node {
	if *link == nil {
		*link = t.newNode(n, step)
	}
	return *link
}

// numbered returns the node for a position or an addition.
func (t *nodeTree) numbered(n *node, kind plan.StepKind, index int) *node {
	for len(n.numbered) <= index {
		n.numbered = append(n.numbered, nil)
	}
	return t.below(n, &n.numbered[index], plan.Step{Kind: kind, N: index})
}

func (t *nodeTree) blank() *node {
	return &node{predicted: scan.NoPrediction, next: &t.unknown, first: &t.unknown}
}

// newNode makes the node that step leads to from parent, or from the top if that is nil.
func (t *nodeTree) newNode(parent *node, step plan.Step) *node {
	if !t.mayGrow() {
		return nil
	}
	n := t.blank()
	var sharedParent *profile.Node
	if parent != nil {
		sharedParent = parent.shared
		n.table = parent.table
	}
	t.profile.Lock()
	defer t.profile.Unlock()
	shared, err := t.profile.Child(sharedParent, step)
	if err != nil {
		t.stop(err)
		return nil
	}
	p, site := t.profile.Plan, shared.Site
	n.shared = shared
	n.site = site
	n.place = site.Place
	n.dropped = site.Drop
	n.seesAll = ruleSeesAll(p, site)
	n.ruled = n.seesAll || ruleSeesTexts(p, site)
	if t.guards != nil {
		n.guard = t.guards.At(shared)
	}
	if site.IsRow() {
		n.table = newTableRows(shared.Table, p)
	}
	if p.Explodes && (site.IsRow() || step.Kind == plan.Exploded) {
		n.needsItems = site.NeedsItems()
	}
	t.anyNeedsItems = t.anyNeedsItems || n.needsItems
	t.anyPostpones = t.anyPostpones || site.Postpones
	return n
}

// ruleSeesAll reports whether [parser.ruledValue] may have something to do for any value at a site.
func ruleSeesAll(p *plan.Plan, site *plan.Site) bool {
	mayDrop := site.Drop || site.Place.OnTheWay()
	opensText := site.ExpectsJSON || site.Decode != nil
	readsSeparator := site.Cell && p.DecimalSeparator != 0
	readsWords := site.Cell && p.NullWords != nil && p.NullWords.AnyIsBare
	return mayDrop || opensText || readsWords || readsSeparator || site.Lone
}

// ruleSeesTexts reports whether a rule at a site looks for texts that hold JSON or stand for null.
func ruleSeesTexts(p *plan.Plan, site *plan.Site) bool {
	mendsCell := site.Cell && p.Mend.Lenient
	return site.ParseObject || site.ParseList || mendsCell || p.NullWords != nil && !site.IsRow()
}
