package filemerge

import (
	"context"
	"iter"
	"sort"
	"strconv"

	"github.com/unnest/unnest/table"
)

// removal gathers the rows that are to be taken out of a table's files. A row's
// position counts the rows that were read before it, in any of them.
type removal struct {
	files Files
	// spans has an entry for each file that was read, and next counts their rows.
	spans []span
	next  int64
	going bitSet
}

// span is the positions of one file.
type span struct {
	file       int
	first, end int64
	// shrinks is set where any of them is taken out.
	shrinks bool
}

// read yields the rows of a file, and gives them their positions.
func (r *removal) read(ctx context.Context, file int, columns []table.Column) iter.Seq2[[]table.Cell, error] {
	return func(yield func([]table.Cell, error) bool) {
		r.spans = append(r.spans, span{file: file, first: r.next, end: r.next})
		s := &r.spans[len(r.spans)-1]
		for cells, err := range r.files.Rows(ctx, file, columns) {
			r.next++
			s.end = r.next
			if !yield(cells, err) {
				return
			}
		}
	}
}

// position returns that of the row which was read last.
func (r *removal) position() int64 { return r.next - 1 }

// add marks a row.
func (r *removal) add(position int64) {
	r.going.add(position)
	i := sort.Search(len(r.spans), func(i int) bool { return r.spans[i].end > position })
	r.spans[i].shrinks = true
}

// carryOut rewrites the files that have marked rows.
func (r *removal) carryOut(ctx context.Context) error {
	for _, s := range r.spans {
		if !s.shrinks {
			continue
		}
		goes := func(row int64) bool { return r.going.has(s.first + row) }
		if err := r.files.Remove(ctx, s.file, goes); err != nil {
			return err
		}
	}
	return nil
}

// removeChildren takes the rows out of a descendant that belong to any of some root rows.
func removeChildren(ctx context.Context, child Stored, rootIDs *bitSet) error {
	rootAt := rootIDAt(child.Table)
	if rootIDs.isEmpty() || rootAt < 0 {
		return nil
	}
	columns := child.Columns[rootAt : rootAt+1]
	s := newSieve(child.Files, columns)
	key := []table.Cell{{Tag: table.TagNumber}}
	for id := range rootIDs.all() {
		key[0].Text = strconv.AppendInt(key[0].Text[:0], id, 10)
		s.add(key)
	}

	r := removal{files: child.Files}
	for _, file := range s.candidates() {
		for cells, err := range r.read(ctx, file, columns) {
			if err != nil {
				return err
			}
			if !cells[0].IsNull() && rootIDs.has(cells[0].Int64()) {
				r.add(r.position())
			}
		}
	}
	return r.carryOut(ctx)
}
