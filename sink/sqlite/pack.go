package sqlite

import "fmt"

// leastPacked is the size of the smallest batch that is worth attaching the conveyor for.
const leastPacked = 128 << 10

// packer puts the rows of a batch into leaves of the conveyor.
type packer struct {
	recorder
	leaves []packedLeaf
	// pages is the memory of those, and of earlier ones.
	pages [][]byte
}

// packedLeaf has the rows of a batch from one index up to another.
type packedLeaf struct {
	leaf
	from, to int
}

// pack packs the decoded rows, but for those that are too large for a page.
func (e *encoder) pack() {
	p := &e.packer
	var open *packedLeaf
	for i := range e.rowEnds {
		record := p.recordOf(e.values[e.rowStart(i):e.rowEnds[i]], len(e.writer.table.Columns))
		if record == nil {
			open = nil
			continue
		}
		if open == nil || !open.takes(record) {
			open = p.startLeaf(e.writer.conveyor, i)
		}
		if open == nil {
			break
		}
		open.add(record)
		open.to++
	}
	for i := range p.leaves {
		p.leaves[i].add(endRow)
	}
}

// startLeaf returns a leaf for the rows from one on, or nil if there is no room for one.
func (p *packer) startLeaf(c *conveyor, from int) *packedLeaf {
	// Nulls take room in a page and none in a batch, so the rest of a very sparse one is bound.
	const mostPages = 32
	count := len(p.leaves)
	if count == mostPages {
		return nil
	}
	if count == len(p.pages) {
		p.pages = append(p.pages, make([]byte, pageSize))
	}
	l, ok := c.newLeaf(p.pages[count])
	if !ok {
		return nil
	}
	p.leaves = append(p.leaves, packedLeaf{leaf: l, from: from, to: from})
	return &p.leaves[count]
}

// insertLeaf inserts the rows of a leaf.
func (w *writer) insertLeaf(l *leaf) error {
	if w.insertSelected == nil {
		if err := w.prepareSelect(); err != nil {
			return err
		}
	}
	w.conveyor.current = l
	if err := w.insertSelected.BindInt64(1, l.firstKey()); err != nil {
		return err
	}
	if err := w.insertSelected.BindInt64(2, l.lastKey()); err != nil {
		return err
	}
	return w.insertSelected.Exec()
}

func (w *writer) prepareSelect() (err error) {
	if err := w.db.attachConveyor(); err != nil {
		return err
	}
	selection := fmt.Sprintf("SELECT %s FROM %s WHERE rowid >= ? AND rowid < ? ORDER BY rowid", conveyorColumns(len(w.table.Columns)), conveyorTable)
	w.insertSelected, _, err = w.db.conn.Prepare(w.insertInto() + selection)
	return err
}
