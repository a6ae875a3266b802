package parquet

import (
	"cmp"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// openGroup counts what the open row group has taken in.
type openGroup struct {
	rows  int
	input int // the bytes of its batches
	// nextReview is the input at which its memory is reviewed next.
	nextReview int
}

// admit gives a batch its place in the open row group.
func (w *writer) admit(b *table.Batch) (place placement, reviewIsDue bool) {
	g := &w.group
	place = placement{firstRow: g.rows, columns: len(w.columns), inTrial: g.input < w.sizes.trial}
	if w.spare != nil {
		place.smallRows = int(w.table.Rows)
	}
	g.rows += b.Rows
	g.input += len((*row.Batch)(b).Data())
	return place, g.input >= g.nextReview || g.rows >= w.sizes.groupRows
}

// review keeps the open row group within its memory, and ends it when it is full.
// All earlier batches are done and no later one is admitted, so the sizes that it
// sees are the same for any number of encoders.
func (w *writer) review(b *pageBuilder) error {
	dictionaries, err := w.limitDictionaries(b)
	if err != nil {
		return err
	}
	room := w.sizes.group - dictionaries
	for i := range w.columns {
		room -= w.columns[i].pageMemory()
	}
	g := &w.group
	// The last bit of room is not worth another review, which stalls all encoders.
	if room <= w.sizes.review/4 || g.rows >= w.sizes.groupRows {
		g.nextReview = w.sizes.review / 2
		return w.endGroup()
	}
	// Input can take several times its size in dictionaries. So the next review
	// comes before they would pass their limit by half, at their pace so far.
	headroom := 3*w.sizes.dictionaries/2 - dictionaries
	safeInput := g.input * headroom / max(1, dictionaries)
	g.nextReview = g.input + min(room, safeInput, w.sizes.review)
	return nil
}

// limitDictionaries drops the largest dictionaries until the others fit their
// limit, and returns the memory of those.
func (w *writer) limitDictionaries(b *pageBuilder) (memory int, err error) {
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

// endGroup hands the open row group to the file and begins the next. No other
// batch may be at work.
func (w *writer) endGroup() error {
	if w.group.rows == 0 {
		return nil
	}
	w.mu.Lock()
	builders := w.builders
	w.mu.Unlock()

	// The other encoders are idle, so their builders can share the work, unless
	// there is too little to be worth a slab for each.
	workers := min(len(builders), 1+w.group.input/w.sizes.slab)
	if err := w.endChunks(builders[:workers]); err != nil {
		return err
	}
	var slabs [][]byte
	for _, b := range builders {
		slabs = append(slabs, b.spool.takeSlabs()...)
	}
	err := w.file.addGroup(w.columns, w.group.rows, slabs)
	for i := range w.columns {
		w.columns[i].addChunkToTotals()
		w.columns[i].beginGroup()
	}
	w.group.rows = 0
	w.group.input = 0
	return err
}

// endChunks builds the last pages of every column, on a goroutine for each builder.
func (w *writer) endChunks(builders []*pageBuilder) error {
	var claimed atomic.Int64
	work := func(b *pageBuilder) error {
		for {
			i := int(claimed.Add(1)) - 1
			if i >= len(w.columns) {
				return nil
			}
			w.columns[i].endGroup(b, w.group.rows)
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
