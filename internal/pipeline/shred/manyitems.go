package shred

// With explode or child tables too, one record may be a whole file of rows. But the row of
// an exploded item is not whole until the objects around it have ended, since their later
// members belong to it. So such a record is always tried out first, as manyrows.go describes.
// The trial throws the rows away and keeps the cells of those objects. The second parse then
// has all that it needs to commit the rows as they come.

// place names an open fragment in a way that is the same in both parses.
type place struct {
	table *tableRows
	// number is that of its first row, and depth counts the fragments around it.
	number uint32
	depth  int
}

func (r *openRows) placeOf(id fragmentID) place {
	at := place{table: r.open.table, number: r.fragments[id].number}
	for ; id != noFragment; id = r.fragments[id].parent {
		at.depth++
	}
	return at
}

// holdsManyItems reports whether what has ended inside the open row or item is worth a
// commit of its own, and the second parse that this takes.
func (r *openRows) holdsManyItems() bool {
	const manyFragments, manyBytes = 1 << 17, 16 << 20
	return len(r.fragments)-int(r.open.fragment) > manyFragments || len(r.held)-r.open.heldBefore > manyBytes
}

// itemsGoInParts reports whether nothing that is still to come can change those rows.
func (r *recordParser) itemsGoInParts() bool {
	p := r.parser
	if !r.commitsInParts() || r.plan.Step != nil || p.attempting || r.chunk.span.Remainder != nil {
		return false
	}
	hasOwnParts := r.plan.HasTrees || p.nodes.anyPostpones
	// A root's key is copied to its children at its end, and a row without items may take them with it.
	childrenWait := r.plan.HasIDs && (len(r.plan.Key) > 0 || p.nodes.anyNeedsItems)
	// The trial cannot check rows that are not whole.
	mayBeRejected := r.builder.task.Rejects && p.out.rows.open.table.checks.wanted && p.out.rows.hasLeaves()
	return !hasOwnParts && !childrenWait && !mayBeRejected
}

// commitItems commits, or on trial throws away, the rows that have ended and the leaves of the open row.
func (r *recordParser) commitItems() bool {
	if !r.itemsGoInParts() {
		return true
	}
	out := &r.parser.out
	if r.trial != passedTrial {
		r.trial = onTrial
		out.rows.throwItemsAway()
		return true
	}
	if !out.rows.fillOpenFragments() {
		return true
	}
	if err := out.rows.stageLeaves(out.rows.open.parent, true); err != nil {
		out.fail(nil, wholeRecord, err)
		return false
	}
	if err := r.builder.writeStaged(); err != nil {
		out.stop(err)
		return false
	}
	out.rows.dropItems()
	return true
}

// throwItemsAway goes on counting the rows, so that they have the numbers of the second parse.
func (r *openRows) throwItemsAway() {
	_ = r.stageLeaves(r.open.parent, false) // Only a check can fail.
	for _, staged := range r.staged {
		staged.table.thrownAway++
	}
	if r.around == nil {
		r.around = map[place][]byte{}
	}
	r.dropItems()
}

// dropItems forgets the staged rows, and the fragments inside the open one.
func (r *openRows) dropItems() {
	r.staged = r.staged[:0]
	r.fragments = r.fragments[:r.open.fragment+1]
	r.held = r.held[:r.open.heldBefore]
	r.open.table.keys = r.open.table.keys[:0]
}

// keepAround keeps the cells of the open fragment, which has ended, if any of its rows are gone.
func (r *openRows) keepAround() {
	id := r.open.fragment
	t := r.open.table
	if t.thrownAway > 0 && t.rows > r.fragments[id].number {
		r.around[r.placeOf(id)] = append([]byte(nil), r.cellsOf(id)...)
	}
}

// fillOpenFragments gives those around the open row's leaves the cells that they had at the
// end of the trial. It reports whether the trial has kept them.
func (r *openRows) fillOpenFragments() bool {
	if len(r.leaves) == r.open.firstLeaf {
		return true
	}
	// The trial has kept the outer ones if it has kept the innermost.
	if _, ok := r.around[r.placeOf(r.open.fragment)]; !ok {
		return false
	}
	for id := r.open.fragment; id != noFragment; id = r.fragments[id].parent {
		r.hold(id, r.around[r.placeOf(id)])
	}
	return true
}

// uncountThrownAway ends a trial.
func (r *openRows) uncountThrownAway() {
	for _, t := range r.touched {
		t.rows -= t.thrownAway
		t.thrownAway = 0
	}
}
