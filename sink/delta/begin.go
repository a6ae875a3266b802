package delta

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// Begin starts a transaction for every table of the root, and rewrites the stored
// files that a change of their columns affects.
func (l *lake) Begin(ctx context.Context, tables []table.Table) error {
	if err := l.start(ctx); err != nil {
		return err
	}
	// After a refusal, what the call before has rewritten is of no use.
	for _, tx := range l.transactions {
		if err := l.files.remove(ctx, tx.newNames()); err != nil {
			return err
		}
	}
	l.transactions = nil

	var listing []listedTable
	for _, t := range l.standing(tables) {
		tx, err := l.begin(ctx, t)
		if err != nil {
			return err
		}
		tx.isAnnounced = slices.ContainsFunc(tables, func(announced table.Table) bool { return announced.Name == t.Name })
		l.transactions = append(l.transactions, tx)
		listing = append(listing, listingOf(&tx.Table))
	}
	for _, tx := range l.transactions {
		if err := tx.convertFiles(ctx); err != nil {
			return err
		}
	}

	if len(l.stored) == 0 && l.next.Revision == l.state.Revision {
		l.next = state{} // The checkpoint tells of rows that are gone.
	}
	l.next.Tables = listing
	l.next.Deleted = l.keptDeletions()
	return nil
}

// standing returns the tables that the root has after the run, parents first.
func (l *lake) standing(announced []table.Table) []table.Table {
	var stored []table.Table
	for _, t := range l.stored {
		stored = append(stored, t.copy())
	}
	if !l.appends() {
		// A table that the run lacks stays, empty, since its earlier versions would go with it.
		needed := map[string]bool{}
		for _, t := range stored {
			needed[t.Name] = true
		}
		replacement := layout.Replacement{Stored: stored, Needed: needed, Fold: strings.ToLower}
		return replacement.Tables(announced)
	}
	for _, t := range announced {
		i := slices.IndexFunc(stored, func(s table.Table) bool { return s.Name == t.Name })
		if i >= 0 {
			stored[i] = t
		} else {
			stored = append(stored, t)
		}
	}
	return stored
}

// begin returns the transaction that leads to t.
func (l *lake) begin(ctx context.Context, t table.Table) (*transaction, error) {
	if l.Limits().Table.Clean(t.Name) != t.Name {
		return nil, fmt.Errorf("the table name %q is not a safe name of a folder", t.Name)
	}
	stored := l.storedTable(t.Name)
	if stored == nil {
		s, err := l.snapshot(ctx, t.Name)
		if err != nil {
			return nil, err
		}
		if s.Exists() {
			return nil, fmt.Errorf("table %s already exists and is not among those of %q; choose another name with option `table`", s.Log.Locate(), l.root)
		}
		stored = &storedTable{Table: table.Table{Name: t.Name}, snapshot: s}
	}
	if !stored.snapshot.Exists() {
		if err := l.checkIsFree(ctx, stored.Name); err != nil {
			return nil, err
		}
	}
	t.Name = stored.Name
	tx := l.newTransaction(stored, t)
	if l.mode == sink.Replace {
		tx.keepSpellings()
	}
	var err error
	_, tx.schema, err = tx.nextMetadata(stored, l.root, l.now())
	return tx, inTable(stored.snapshot, err)
}

// keepSpellings gives the columns of a replace their stored names, where only the
// case differs. Delta takes those for one name.
func (tx *transaction) keepSpellings() {
	tx.Table.Columns = slices.Clone(tx.Table.Columns)
	for i, c := range tx.Table.Columns {
		if field := tx.snapshot.Schema.Field(c.Name); field != nil && !tx.Table.IsPartitionColumn(c.Name) {
			tx.Table.Columns[i].Name = field.Name
		}
	}
}

// transaction returns that of the root's table with that name, or nil.
func (l *lake) transaction(name string) *transaction {
	i := slices.IndexFunc(l.transactions, func(tx *transaction) bool { return strings.EqualFold(tx.Table.Name, name) })
	if i < 0 {
		return nil
	}
	return l.transactions[i]
}

func (l *lake) Write(ctx context.Context, t *table.Table) (table.Writer, error) {
	tx := l.transaction(t.Name)
	if tx == nil {
		return nil, fmt.Errorf("table %q was not announced", t.Name)
	}
	w, err := tx.write(ctx, t)
	if err != nil {
		return nil, err
	}
	return l.merging.edit(w, t), nil
}
