package sqlsink

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// Write also hands on the notes of Begin, as only a writer returns notes.
func (s *run) Write(ctx context.Context, t *table.Table) (table.Writer, error) {
	if !slices.ContainsFunc(s.announced, func(other table.Table) bool { return other.Name == t.Name }) {
		return nil, fmt.Errorf("table %q was not announced", t.Name)
	}
	w, err := s.writer(ctx, t)
	if err != nil {
		return nil, err
	}
	if len(s.notes) > 0 {
		w = notingWriter{Writer: w, notes: s.notes}
		s.notes = nil
	}
	return w, nil
}

func (s *run) writer(ctx context.Context, t *table.Table) (table.Writer, error) {
	// A replace without rows has made none of the run's tables and columns.
	if !s.appends() && !s.hasRows() {
		return noRows{}, nil
	}
	l := s.loadOf(t)
	switch {
	case !s.appends():
		return s.db.Load(ctx, s.db.Table(l.Name), physical(withTypesOf(&l.Table, t)), l.fresh)
	case s.mode != sink.Merge || t.Rows == 0:
		return s.load(ctx, l)
	case s.merging == nil:
		return nil, fmt.Errorf("the records of table %q were not given to Merge", t.Name)
	default:
		return s.merging.write(ctx, l)
	}
}

// load returns the writer that adds rows to a table as they are.
func (s *run) load(ctx context.Context, l *load) (table.Writer, error) {
	return s.db.Load(ctx, s.db.Table(l.Name), physical(&l.Table), l.fresh)
}

// CanAmend implements [table.Amender]. A merge needs all keys before any row.
func (s *run) CanAmend() bool { return s.mode != sink.Merge }

// Amend implements [table.Amender]. In a replace, the table that stands may have other
// columns than t, and in another order.
func (s *run) Amend(t table.Table) {
	paths := map[string][]string{}
	for _, c := range t.Columns {
		paths[c.Name] = c.Paths
	}
	l := s.loadOf(&t)
	l.Rows = t.Rows
	l.Opened = t.Opened
	for i, c := range l.Columns {
		if final, isInRun := paths[c.Name]; isInRun {
			l.Columns[i].Paths = final
		}
	}
}

func (s *run) loadOf(t *table.Table) *load {
	return s.loads[slices.IndexFunc(s.loads, func(l *load) bool { return l.Name == t.Name })]
}

// withTypesOf returns t with the types that its columns have in standing. The rows
// of a replace have the run's order of columns, but a column may have kept its type.
func withTypesOf(standing, t *table.Table) *table.Table {
	types := map[string]table.Type{}
	for _, c := range standing.Columns {
		types[c.Name] = c.Type
	}
	typed := *t
	typed.Columns = slices.Clone(t.Columns)
	for i, c := range typed.Columns {
		typed.Columns[i].Type = types[c.Name]
	}
	return &typed
}

// notingWriter is a writer that returns some notes before its own.
type notingWriter struct {
	table.Writer
	notes []table.Note
}

func (w notingWriter) Close() ([]table.Note, error) {
	notes, err := w.Writer.Close()
	return append(w.notes, notes...), err
}

// noRows is the writer of a table that was announced without rows.
type noRows struct{}

func (w noRows) Encoder() table.Encoder     { return w }
func (noRows) Flush() error                 { return nil }
func (noRows) Close() ([]table.Note, error) { return nil, nil }

func (noRows) Encode(b *table.Batch) error {
	if b.Rows > 0 {
		return errors.New("rows were written to a table that was announced without any")
	}
	return nil
}
