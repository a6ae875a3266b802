package shred

import (
	"encoding/binary"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// openRows holds the rows of the open record until it commits.
//
// The cells of the row being parsed are at the end of the cell writer. When the
// row ends they move to held, as a fragment. An exploded item is a fragment too,
// whose parent is the fragment around it, and an item with no exploded items of
// its own is a leaf. A row is a leaf with all its parents, so what explode repeats
// is copied only on commit. With a and its b exploded, the record
//
//	{"id":1,"a":[{"x":2,"b":[3,4]},{"x":5}]}
//
// gives these fragments, of which 3, 4 and 5 are the leaves:
//
//	1 ─┬─ 2 ─┬─ 3
//	   │     └─ 4
//	   └─ 5
type openRows struct {
	cells *cellWriter
	// open is the innermost row or exploded item that is being parsed. Whoever
	// begins one inside it puts it back afterwards.
	open openRow
	// leaves lists those of the rows that have not ended.
	leaves    []fragmentID
	fragments []fragment
	held      []byte
	staged    []stagedRow
	checker   rowChecker
	summaries summaries
	// touched lists the tables that have had a row in this task.
	touched []*tableRows
	// large has the fragments that are too large to copy; see largerow.go.
	large [][]byte
	// around has the cells around the items that a trial has thrown away; see manyitems.go.
	around map[place][]byte
}

type openRow struct {
	table *tableRows
	// start is where the cells of fragment start in the cell writer.
	start    int
	fragment fragmentID
	// firstLeaf is where the row's leaves start in [openRows.leaves].
	firstLeaf int
	// number is that of the row which a child that starts now belongs to, and
	// root is that of its root.
	number, root uint32
	// parent is the number of the row that this one belongs to, if it is a child.
	parent uint32
	// heldBefore is the length of [openRows.held] when fragment began.
	heldBefore int
}

// fragment is a stretch of cells in [openRows.held].
type fragment struct {
	// A negative start is the complement of an index in [openRows.large].
	start, end int
	parent     fragmentID
	// number is [openRow.number], in the fragment of a row or an item.
	number uint32
}

// fragmentID is an index in [openRows.fragments].
type fragmentID int32

const noFragment fragmentID = -1

// stagedRow is a row that waits for its record to commit. With more than four fields, the
// compiler would build each on the stack, and copying it from there stalls the processor.
type stagedRow struct {
	table *tableRows
	leaf  fragmentID
	// keys holds a child's copies of its root's keys.
	keys  fragmentID
	links links
}

// links is the [Links] of a child.
type links struct{ parent, root uint32 }

// word returns the parent and then the root, as 32 bits each.
func (l links) word() uint64 { return uint64(l.root)<<32 | uint64(l.parent) }

// tableRows is a builder's part of one table.
type tableRows struct {
	// metadata holds the nodes for the metadata of messages, in a root table.
	metadata []*node

	shared *profile.Table
	// hasLinks is set where rows start with [Links], and keyed where their index is a key.
	hasLinks, keyed bool
	// rows counts the task's rows, with those that are staged.
	rows    uint32
	touched bool
	// thrownAway counts those of them that the open trial has not kept.
	thrownAway uint32
	// data holds the committed rows that are not yet handed over, and unflushed counts them.
	data      []byte
	unflushed int
	checks    tableChecks
	// keys has a fragment for each root row of the open record, with its key.
	keys []fragmentID
	// summaries takes those of a root's records in a merge.
	summaries *tableRows
}

// newTableRows must be called with the profile locked.
func newTableRows(shared *profile.Table, p *plan.Plan) *tableRows {
	return &tableRows{shared: shared, hasLinks: shared.HasLinks(), keyed: shared.Index == table.Key, checks: newTableChecks(shared, p)}
}

func (t *tableRows) isChild() bool { return t.shared.Parent != nil }

func (r *openRows) newFragment(parent fragmentID) fragmentID {
	r.fragments = append(r.fragments, fragment{parent: parent})
	return fragmentID(len(r.fragments) - 1)
}

// hold makes a copy of cells the content of a fragment.
func (r *openRows) hold(id fragmentID, cells []byte) {
	f := &r.fragments[id]
	f.start = len(r.held)
	r.held = append(r.held, cells...)
	f.end = len(r.held)
}

// begin opens a row of t.
func (r *openRows) begin(t *tableRows) {
	open := &r.open
	open.table = t
	open.firstLeaf = len(r.leaves)
	open.parent = open.number
	r.beginFragment(noFragment)
	if !t.isChild() {
		open.root = t.rows
	}
	r.touch(t)
}

func (r *openRows) touch(t *tableRows) {
	if !t.touched {
		t.touched = true
		r.touched = append(r.touched, t)
	}
}

// beginItem opens an exploded item of the open row.
func (r *openRows) beginItem() {
	open := &r.open
	r.beginFragment(open.fragment)
	if !open.table.isChild() {
		open.root = open.number
	}
}

func (r *openRows) beginFragment(parent fragmentID) {
	open := &r.open
	open.start = r.cells.end
	open.heldBefore = len(r.held)
	open.number = r.nextNumber()
	open.fragment = fragmentID(len(r.fragments))
	r.fragments = append(r.fragments, fragment{parent: parent, number: open.number})
}

// nextNumber returns that of the row which the next leaf of the open row will give.
func (r *openRows) nextNumber() uint32 {
	return r.open.table.rows + uint32(len(r.leaves)-r.open.firstLeaf)
}

// hasLeaves reports whether the open row or item has had an exploded item.
func (r *openRows) hasLeaves() bool { return r.nextNumber() > r.open.number }

// endFragment moves the cells of the open row or item out of the cell writer.
// It is a leaf if it has had none.
func (r *openRows) endFragment() {
	if r.cells.end-r.open.start > largeFragment {
		r.holdLarge()
	} else {
		r.hold(r.open.fragment, r.cells.since(r.open.start))
	}
	r.cells.end = r.open.start
	if r.hasLeaves() {
		r.keepAround()
	} else {
		r.leaves = append(r.leaves, r.open.fragment)
	}
}

// end ends the open row. parent is the number of the row that a child belongs to.
func (r *openRows) end(parent uint32, check bool) error {
	r.endFragment()
	return r.stageLeaves(parent, check)
}

// stageLeaves stages a row for each leaf of the open row.
func (r *openRows) stageLeaves(parent uint32, check bool) error {
	t := r.open.table
	if r.checker.deleting && t.isChild() {
		check = false
	}
	for _, leaf := range r.leaves[r.open.firstLeaf:] {
		if t.checks.wanted && check {
			var err error
			leaf, err = r.checkLeaf(t, leaf)
			if err != nil {
				return err
			}
		}
		r.staged = append(r.staged, stagedRow{table: t, leaf: leaf, keys: noFragment, links: links{parent, r.open.root}})
		t.rows++
	}
	r.leaves = r.leaves[:r.open.firstLeaf]
	return nil
}

// checkLeaf checks the row of a leaf. If the row needs defaults, it returns a
// new leaf that holds them.
func (r *openRows) checkLeaf(t *tableRows, leaf fragmentID) (fragmentID, error) {
	r.checker.begin()
	for id := leaf; id != noFragment; id = r.fragments[id].parent {
		if err := r.checker.add(&t.checks, r.cellsOf(id)); err != nil {
			return noFragment, err
		}
		// The innermost item with a part of the key comes first.
		if r.checker.keyOwner == noFragment && r.checker.keysFound != 0 {
			r.checker.keyOwner = id
		}
	}
	start := r.cells.end
	if err := r.finishCheck(t); err != nil {
		return noFragment, err
	}
	if r.cells.end > start {
		leaf = r.newFragment(leaf)
		r.hold(leaf, r.cells.since(start))
		r.cells.end = start
	}
	return leaf, nil
}

// checkInPlace checks a row whose cells are all in the cell writer, from start on.
func (r *openRows) checkInPlace(t *tableRows, start int) error {
	r.checker.begin()
	if err := r.checker.add(&t.checks, r.cells.since(start)); err != nil {
		return err
	}
	return r.finishCheck(t)
}

// finishCheck writes the row's defaults, and keeps a root's key for its children.
func (r *openRows) finishCheck(t *tableRows) error {
	if err := r.checker.finish(&t.checks, r.cells); err != nil {
		return err
	}
	if t.checks.keyed {
		id := r.newFragment(noFragment)
		r.hold(id, r.checker.keyCells)
		t.keys = append(t.keys, id)
		if r.checker.needsKey {
			r.summaries.addRow(&r.checker)
		}
	}
	return nil
}

// firstRows says where the rows of a record start: in [openRows.staged], and
// among those of its root table.
type firstRows struct {
	staged int
	root   uint32
}

// shareKeys gives the children of a record the keys of their roots.
func (r *openRows) shareKeys(root *tableRows, first firstRows) {
	for i := first.staged; i < len(r.staged); i++ {
		if child := &r.staged[i]; child.table != root {
			child.keys = root.keys[child.links.root-first.root]
		}
	}
}

// write appends a staged row to its table's data, and returns its size.
func (r *openRows) write(staged *stagedRow) int {
	t := staged.table
	start := len(t.data)
	data := row.Begin(t.data)
	if t.hasLinks {
		data = binary.LittleEndian.AppendUint64(data, staged.links.word())
	}
	data = r.appendFragments(data, staged.leaf)
	data = r.appendFragments(data, staged.keys)
	row.End(data, start)
	t.data = data
	t.unflushed++
	return len(data) - start
}

// appendFragments appends the cells of a fragment and of its parents.
func (r *openRows) appendFragments(dst []byte, id fragmentID) []byte {
	for id != noFragment {
		f := &r.fragments[id]
		dst = append(dst, r.held[f.start:f.end]...)
		id = f.parent
	}
	return dst
}

// areMany reports whether the rows that are held are worth a commit of their own.
func (r *openRows) areMany() bool {
	const manyFragments = 1 << 12
	return len(r.fragments) > manyFragments || len(r.held) > flushAt
}

// clear drops the rows once they are written.
func (r *openRows) clear() {
	r.fragments = r.fragments[:0]
	r.held = r.held[:0]
	r.staged = r.staged[:0]
	r.dropLarge(0)
}

// rowsSavepoint holds the lengths of the lists of [openRows].
type rowsSavepoint struct{ leaves, fragments, held, staged, large int }

func (r *openRows) save() rowsSavepoint {
	return rowsSavepoint{leaves: len(r.leaves), fragments: len(r.fragments), held: len(r.held), staged: len(r.staged), large: len(r.large)}
}

func (r *openRows) rollBack(to rowsSavepoint) {
	for _, staged := range r.staged[to.staged:] {
		staged.table.rows--
	}
	r.leaves = r.leaves[:to.leaves]
	r.fragments = r.fragments[:to.fragments]
	r.held = r.held[:to.held]
	r.staged = r.staged[:to.staged]
	r.dropLarge(to.large)
}
