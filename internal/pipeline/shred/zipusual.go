package shred

// Most zipped rows have only usual items. Such a row has no rows inside it and nothing to
// undo, so it need not be opened, and the cells of many can be held in one go.

// takesUsualRows reports whether the next rows are worth a try.
func (z *zipper) takesUsualRows() bool {
	return z.sideBySide && !z.keyed && !z.needsItems && z.rows >= z.restsUntil
}

// addUsualRows makes rows until a list ends, one is not usual, or they are due for a commit.
func (z *zipper) addUsualRows() bool {
	const mostBytes, rest = 16 << 10, 16
	p := z.parser
	cells, rows := &p.out.cells, &p.out.rows
	first := cells.end
	for !z.anyEnded && cells.end-first < mostBytes && !rows.areMany() {
		start := cells.end
		if p.usualItems(z.cursors, z.from) < len(z.cursors) {
			cells.end = start
			z.restsUntil = z.rows + 1 + min(z.rows, rest)
			break
		}
		for i := range z.cursors {
			if c := &z.cursors[i]; !c.passesComma(p.in.Text) && !z.advance(c) {
				return false
			}
		}
		rows.addLeaf(start-first, cells.end-first)
		z.rows++
	}
	rows.held = append(rows.held, cells.since(first)...)
	cells.end = first
	return true
}

// addLeaf adds an item of the open row that has none of its own. Its cells lie from start
// to end of those that will be held next.
func (r *openRows) addLeaf(start, end int) {
	held, id := len(r.held), fragmentID(len(r.fragments))
	r.fragments = append(r.fragments, fragment{start: held + start, end: held + end, parent: r.open.fragment, number: r.nextNumber()})
	r.leaves = append(r.leaves, id)
}
