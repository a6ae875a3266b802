package delta

import (
	"context"
	"iter"
	"slices"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/sink/internal/filemerge"
	"github.com/unnest/unnest/table"
)

// merging is the merge of the root whose rows are being written.
type merging struct {
	root    string
	outcome *filemerge.Outcome
}

// Merge takes the replaced rows out of the stored files. The lock keeps every other
// run from adding a key meanwhile.
func (l *lake) Merge(ctx context.Context, m *table.Merge) (table.Merged, []table.Note, error) {
	if err := l.endMerge(); err != nil {
		return table.Merged{}, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	deleted := l.newDeletions(ctx, m.Path)
	d := filemerge.Destination{Deleted: deleted, Remember: deleted.add}
	root := l.rootAt(m.Path)
	if root != nil {
		d.Root = root.forMerge()
		d.Own = l.ownColumns(root)
		for _, tx := range l.transactions {
			if tx.Table.Root == root.Table.Name {
				d.Descendants = append(d.Descendants, tx.forMerge())
			}
		}
	}

	outcome, err := filemerge.Run(ctx, m, d)
	if err != nil {
		return table.Merged{}, nil, err
	}
	l.merging = merging{outcome: outcome}
	if root != nil {
		l.merging.root = root.Table.Name
		// The user's values were copied as they are now. Were the ids to let the commit
		// build on another writer's, it could undo an update of them.
		root.DropsOthers = root.DropsOthers || len(d.Own) > 0 && root.dropsRows()
	}
	return outcome.Merged, outcome.Notes, deleted.finish()
}

// endMerge frees what the last merge holds.
func (l *lake) endMerge() error {
	outcome := l.merging.outcome
	l.merging = merging{}
	if outcome == nil {
		return nil
	}
	return outcome.Close()
}

// edit returns w, or a writer that leaves out the rows of the records that have lost.
func (m merging) edit(w table.Writer, t *table.Table) table.Writer {
	if m.outcome == nil || t.Name != m.root && t.Root != m.root {
		return w
	}
	return m.outcome.Edit(w, t)
}

// rootAt returns the transaction of the root table with that path, or nil.
func (l *lake) rootAt(path string) *transaction {
	for _, tx := range l.transactions {
		if tx.Table.Parent == "" && tx.Table.Path == path {
			return tx
		}
	}
	return nil
}

// ownColumns returns the columns that another program has made, and that no record has filled.
func (l *lake) ownColumns(tx *transaction) []table.Column {
	stored := l.storedTable(tx.Table.Name)
	if stored == nil {
		return nil
	}
	var own []table.Column
	for _, c := range tx.Table.InFiles().Columns {
		if slices.Contains(stored.adopted, c.Name) && len(c.Paths) == 0 && !isID(c) {
			own = append(own, c)
		}
	}
	return own
}

// dataFiles is the [filemerge.Files] of a table.
type dataFiles struct {
	tx    *transaction
	files []*deltalog.Add
}

func (tx *transaction) forMerge() filemerge.Stored {
	return filemerge.Stored{Table: &tx.Table, Files: dataFiles{tx: tx, files: tx.files()}}
}

func (d dataFiles) Len() int { return len(d.files) }

func (d dataFiles) Bounds(file int, c table.Column) (low, high table.Cell) {
	if d.tx.Table.IsPartitionColumn(c.Name) {
		value, _ := d.partitionValue(file, c) // Rows tells of a value that cannot be read.
		return value, value
	}
	return deltalog.ParseStats(d.files[file].Stats).Bounds(c)
}

func (d dataFiles) partitionValue(file int, c table.Column) (table.Cell, error) {
	return deltalog.PartitionValue(c, d.files[file].PartitionValues[c.Name])
}

func (d dataFiles) Rows(ctx context.Context, file int, columns []table.Column) iter.Seq2[[]table.Cell, error] {
	return func(yield func([]table.Cell, error) bool) {
		partition := map[int]table.Cell{}
		for i, c := range columns {
			if !d.tx.Table.IsPartitionColumn(c.Name) {
				continue
			}
			value, err := d.partitionValue(file, c)
			if err != nil {
				yield(nil, inTable(d.tx.snapshot, err))
				return
			}
			partition[i] = value
		}
		for cells, err := range d.tx.open(d.files[file]).Rows(ctx, columns) {
			if err != nil {
				yield(nil, err)
				return
			}
			for i, value := range partition {
				cells[i] = value
			}
			if !yield(cells, nil) {
				return
			}
		}
	}
}

func (d dataFiles) Remove(ctx context.Context, file int, goes func(row int64) bool) error {
	return d.tx.dropRows(ctx, d.files[file], keepUnless(goes))
}

// keepUnless returns the filter for the rows of one file that goes tells by their indexes.
func keepUnless(goes func(row int64) bool) func([]table.Cell) bool {
	next := int64(0)
	return func([]table.Cell) bool {
		row := next
		next++
		return !goes(row)
	}
}
