package parquet

import (
	"cmp"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/unnest/unnest/internal/data/row"
)

// openGroup counts what the open row group has taken in.
type openGroup struct {
	rows  int
	input int // the bytes of its batches
	// nextReview is the input at which its memory is reviewed next.
	nextReview int
	// drafted is set while the group is one of a draft, and so ends where that does.
	drafted *row.Drafted
	// draftedSlots leads each column of that draft to the one that takes its chunk.
	draftedSlots []int32
}

// admit gives a batch its place in the open row group.
func (w *groups) admit(b *row.Batch) (place placement, reviewIsDue bool) {
	g := &w.open
	place = placement{firstRow: g.rows, columns: len(w.columns), inTrial: g.input < w.sizes.trial, smallRows: w.smallRows}
	g.rows += b.Rows
	g.input += b.Weight()
	return place, g.input >= g.nextReview || w.hasAllRows()
}

func (w *groups) hasAllRows() bool {
	if w.open.drafted != nil {
		return w.open.drafted.EndsGroup
	}
	return w.open.rows >= w.sizes.groupRows
}

// review keeps the open row group within its memory, and ends it when it is full.
// All earlier batches are done and no later one is admitted, so the sizes that it
// sees are the same for any number of encoders.
func (w *groups) review(b *pageBuilder) error {
	dictionaries, err := w.limitDictionaries(b)
	if err != nil {
		return err
	}
	room := w.sizes.group - dictionaries
	for i := range w.columns {
		room -= w.columns[i].pageMemory()
	}
	g := &w.open
	// The last bit of room is not worth another review, which stalls all encoders.
	leastRoom := w.sizes.review / 4
	if room <= leastRoom && g.drafted == nil || w.hasAllRows() {
		g.nextReview = w.sizes.review / 2
		return w.endGroup()
	}
	// Input can take several times its size in dictionaries. So the next review
	// comes before they would pass their limit by half, at their pace so far.
	headroom := 3*w.sizes.dictionaries/2 - dictionaries
	safeInput := g.input * headroom / max(1, dictionaries)
	g.nextReview = g.input + min(max(room, leastRoom), safeInput, w.sizes.review)
	return nil
}

// limitDictionaries drops the largest dictionaries until the others fit their
// limit, and returns the memory of those.
func (w *groups) limitDictionaries(b *pageBuilder) (memory int, err error) {
	var owners []*column
	for i := range w.columns {
		c := &w.columns[i]
		if c.dictionary != nil {
			owners = append(owners, c)
			memory += c.dictionary.memory()
		}
	}
	if memory <= w.sizes.dictionaries {
		return memory, nil
	}
	slices.SortStableFunc(owners, func(x, y *column) int {
		return cmp.Compare(y.dictionary.memory(), x.dictionary.memory())
	})
	for _, c := range owners {
		if memory <= w.sizes.dictionaries {
			break
		}
		memory -= c.dictionary.memory()
		c.dropDictionary(b)
		if err := b.buildQueued(); err != nil {
			return 0, err
		}
	}
	return memory, nil
}

// endGroup hands the open row group to the backlog and begins the next. No other
// batch may be at work.
func (w *groups) endGroup() error {
	if w.open.rows == 0 {
		return nil
	}
	w.mu.Lock()
	builders := w.builders
	w.mu.Unlock()

	// The other encoders are idle, so their builders can share the work, unless
	// there is too little to be worth a slab for each.
	workers := min(len(builders), 1+w.open.input/w.sizes.slab)
	if err := w.endChunks(builders[:workers]); err != nil {
		return err
	}
	if err := w.takeDraftedChunks(); err != nil {
		return err
	}
	pieces, err := w.place(builders[0], w.open.rows)
	if err != nil {
		return err
	}
	var slabs [][]byte
	for _, b := range builders {
		slabs = append(slabs, b.spool.takeSlabs()...)
	}
	w.backlog.add(pieces, slabs)
	for i := range w.columns {
		w.columns[i].addChunkToTotals()
		w.columns[i].beginGroup()
	}
	w.open = openGroup{nextReview: w.open.nextReview}
	return nil
}

// endChunks builds the last pages of every column, on a goroutine for each builder.
func (w *groups) endChunks(builders []*pageBuilder) error {
	var claimed atomic.Int64
	work := func(b *pageBuilder) error {
		for {
			i := int(claimed.Add(1)) - 1
			if i >= len(w.columns) {
				return nil
			}
			w.columns[i].endGroup(b, w.open.rows)
			if err := b.buildQueued(); err != nil {
				return err
			}
		}
	}
	var others errgroup.Group
	for _, b := range builders[1:] {
		others.Go(func() error { return work(b) })
	}
	err := work(builders[0])
	return cmp.Or(err, others.Wait())
}
