package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/internal/pipeline/rowstore"
	"github.com/unnest/unnest/table"
)

// This file groups the rows of partitioned tables. It loads them a few megabytes at a
// time, gives them their ids and final forms, sorts them by partition and puts them
// back into the row store as a stack. A partition is then one piece of each stack, and
// its rows keep the order of the input.

// stacksInMemory is how many stacks would fill the memory of a run. Larger stacks
// have larger pieces, which are cheaper to read back.
const stacksInMemory = 64

// groups is the rows of one table, grouped by partition.
type groups struct {
	stacks []stack
	// sizes has the size of each partition, and order lists them by their keys.
	sizes map[partition.Number]size
	order []partition.Number
	// counts has what [batchEncoder] counts in a table that is not partitioned.
	counts [][]int64
	found  partition.Found
	// marks is set only in a root.
	marks []marks
}

type size struct{ rows, bytes int64 }

// marks is the partitions of some rows of a root that follow each other, for its children to look up.
type marks struct {
	firstRow int64
	numbers  rowstore.Ref
}

// markSize is the size of a [partition.Number].
const markSize = 2

// Group finds the partitions of the tables in l that have any, and enters them there.
// It gives up the kept rows of those tables, so that d cannot be laid out again, unless
// l has a change that the sink may refuse.
func (d *Dataset) Group(ctx context.Context, l *layout.Layout) error {
	isPartitioned := func(t table.Table) bool { return len(t.PartitionBy) > 0 }
	if !slices.ContainsFunc(l.Tables, isPartitioned) {
		return nil
	}
	d.rowsAreGone = !slices.ContainsFunc(l.Tables, mayBeRefused)
	d.kept.store.Recycle()
	d.groups = make([]*groups, len(l.Tables))
	var set partition.Set
	for index := range l.Tables {
		if !isPartitioned(l.Tables[index]) {
			continue
		}
		if err := d.groupTable(ctx, l, index, &set); err != nil {
			return err
		}
	}
	for _, g := range d.groups {
		for i := 0; g != nil && i < len(g.marks); i++ {
			d.kept.store.Release(g.marks[i].numbers)
		}
	}
	return nil
}

// mayBeRefused reports whether a table has a change that can give a [table.RefusedError].
func mayBeRefused(t table.Table) bool {
	return slices.ContainsFunc(t.Changes, func(c table.Change) bool { return c.Kind == table.ChangeType || c.Kind == table.DropColumn })
}

func (d *Dataset) groupTable(ctx context.Context, l *layout.Layout, index int, set *partition.Set) error {
	mapping := l.Mappings[index]
	g := &groups{sizes: map[partition.Number]size{}}
	g.found.Times = make([]partition.Times, len(l.Tables[index].PartitionBy))
	d.groups[index] = g
	w := &writing{dataset: d, layout: l, numbersRows: d.options.NeedsKey}
	newGrouper := func() batchHandler {
		gr := &grouper{writing: w, index: index, groups: g, set: set, valuesInSlot: w.newCounts(index)}
		if mapping.Partitioning != nil {
			gr.finder = partition.NewFinder(set, mapping.Partitioning.Sources)
		}
		if gr.valuesInSlot != nil {
			g.counts = append(g.counts, gr.valuesInSlot)
		}
		return gr
	}
	stackSize := max(d.options.ChunkSize, int(d.options.Memory/stacksInMemory))
	rows := d.rowsOf(mapping.Source, func(slot int32) bool { return !isID(slot) })
	if err := d.eachBatch(ctx, rows, min(stackSize, largeRecord), newGrouper, nil); err != nil {
		return err
	}

	keys := set.Keys()
	g.order = slices.Collect(maps.Keys(g.sizes))
	sortByKey(g.order, keys)
	for _, number := range g.order {
		g.found.Counts = append(g.found.Counts, partition.Count{Key: keys[number], Rows: g.sizes[number].rows})
	}
	l.SetPartitions(index, g.found)
	return nil
}

// Partitions returns what [Dataset.Group] has found for the table at index, which must be partitioned.
func (d *Dataset) Partitions(index int) partition.Found { return d.groups[index].found }

// sortByKey gives partitions an order that does not depend on which thread met them first.
func sortByKey(numbers []partition.Number, keys []partition.Key) {
	slices.SortFunc(numbers, func(a, b partition.Number) int { return cmp.Compare(keys[a], keys[b]) })
}

// grouper makes a stack of each batch of one goroutine.
type grouper struct {
	writing *writing
	// index is that of the table in the layout.
	index  int
	groups *groups
	set    *partition.Set
	// finder is nil in a child.
	finder       *partition.Finder
	valuesInSlot []int64
	sorter       sorter
	// rootMarks is the marks that a child has loaded last, which start at firstRoot.
	rootMarks []byte
	firstRoot int64

	// These belong to the batch at hand.
	marks []marks
	stack stack
}

func (g *grouper) prepare(b batch) (err error) {
	store := &g.writing.dataset.kept.store
	rows := g.writing.rewrite(g.index, b)
	if g.writing.dataset.rowsAreGone {
		g.writing.dataset.kept.release(b.segments)
	}
	if g.valuesInSlot != nil {
		countValues(g.valuesInSlot, rows)
	}

	if g.finder != nil {
		err = g.findPartitions(b, rows)
	} else {
		err = g.followRoots(b, rows)
	}
	if err != nil {
		return err
	}
	g.stack, err = g.sorter.stack(store, rows, g.set.Keys())
	return err
}

// findPartitions finds the partitions of some rows of a root, and keeps them for its children.
func (g *grouper) findPartitions(b batch, rows []byte) error {
	for next := 0; next < len(rows); {
		start, end := row.Next(rows, next)
		number, err := g.finder.Find(rows[start:end])
		if err != nil {
			return err
		}
		g.sorter.add(number, end-next)
		next = end
	}

	d := g.writing.dataset
	g.marks = g.marks[:0]
	if !d.plan.HasIDs {
		return nil
	}
	entries := g.sorter.entries
	for _, s := range b.segments {
		encoded := make([]byte, 0, s.rows*markSize)
		for _, e := range entries[:s.rows] {
			encoded = binary.LittleEndian.AppendUint16(encoded, uint16(e.number))
		}
		entries = entries[s.rows:]
		ref, err := d.kept.store.Put(encoded)
		if err != nil {
			return err
		}
		g.marks = append(g.marks, marks{firstRow: s.rowsBefore, numbers: ref})
	}
	return nil
}

// followRoots gives each row of a child the partition of its root. Only the rows as
// they were kept have links, and rewritten has the same rows in their final form.
func (g *grouper) followRoots(b batch, rewritten []byte) error {
	w := g.writing
	root := w.layout.Mappings[g.index].Source.RootTable()
	rows := b.buffers.loaded
	next := 0
	for _, s := range b.segments {
		rootsBefore := w.dataset.kept.firstIDOfTask(root, s.order) - 1
		for range s.rows {
			start, end := row.Next(rows, next)
			next = end
			number, err := g.partitionOfRoot(rootsBefore + int64(rootLink(rows[start:end])))
			if err != nil {
				return err
			}
			_, size := row.Next(rewritten, 0)
			rewritten = rewritten[size:]
			g.sorter.add(number, size)
		}
	}
	return nil
}

// partitionOfRoot returns the partition of the root's row at a position.
func (g *grouper) partitionOfRoot(position int64) (partition.Number, error) {
	isLoaded := g.firstRoot <= position && position < g.firstRoot+int64(len(g.rootMarks)/markSize)
	if !isLoaded {
		d := g.writing.dataset
		all := d.groups[g.writing.layout.Mappings[g.index].Root].marks
		after, _ := slices.BinarySearchFunc(all, position+1, func(m marks, row int64) int { return cmp.Compare(m.firstRow, row) })
		m := all[after-1]
		g.firstRoot = m.firstRow
		g.rootMarks = slices.Grow(g.rootMarks[:0], int(m.numbers.Size))[:m.numbers.Size]
		if err := d.kept.store.Read(g.rootMarks, m.numbers); err != nil {
			return 0, err
		}
	}
	return partition.Number(binary.LittleEndian.Uint16(g.rootMarks[(position-g.firstRoot)*markSize:])), nil
}

// finish may change the groups, since batches finish one at a time and in order.
func (g *grouper) finish() error {
	groups := g.groups
	groups.stacks = append(groups.stacks, g.stack)
	groups.marks = append(groups.marks, g.marks...)
	for _, p := range g.sorter.pieces {
		sum := groups.sizes[p.number]
		sum.rows += int64(p.rows)
		sum.bytes += int64(p.bytes)
		groups.sizes[p.number] = sum
	}
	if g.finder != nil {
		for i, times := range g.finder.Times {
			groups.found.Times[i].Add(times)
		}
		clear(g.finder.Times)
	}
	return nil
}
