package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/table"
)

// begin announces the tables of l to the sink. Where that refuses to change a
// stored column, begin replaces l by a layout that leaves the column alone.
func (d *Dataset) begin(ctx context.Context, l *layout.Layout, sink table.Sink) error {
	if d.stream.hasBegun() {
		return nil
	}
	for {
		err := sink.Begin(ctx, l.Tables)
		refused, ok := errors.AsType[*table.RefusedError](err)
		if !ok {
			return err
		}
		known := d.stored
		if len(known) == 0 {
			// A run that replaces the rows knows no stored tables. It goes on as if its
			// own were stored, so that only the refused columns differ.
			known = l.Tables
		}
		stored, isNews := withRefusal(known, refused)
		if !isNews {
			return err // The layout knew, and had no other way.
		}
		next, err := d.LayOut(ctx, sink.Limits(), stored)
		if err != nil {
			return err
		}
		*l = *next
	}
}

// withRefusal returns a copy of the stored tables in which the refused column is
// Fixed or Needed. It reports whether that was not so before.
func withRefusal(stored []table.Table, refused *table.RefusedError) (_ []table.Table, isNews bool) {
	stored = slices.Clone(stored)
	i := slices.IndexFunc(stored, func(t table.Table) bool { return t.Name == refused.Table })
	if i < 0 {
		return nil, false
	}
	columns := slices.Clone(stored[i].Columns)
	stored[i].Columns = columns
	j := slices.IndexFunc(columns, func(c table.Column) bool { return c.Name == refused.Column })
	if j < 0 {
		return nil, false
	}
	if refused.Stored.Type.Kind != 0 {
		columns[j].Type = refused.Stored.Type
		columns[j].Held = refused.Stored.Held
	}
	fact := &columns[j].Fixed
	if refused.Kind == table.DropColumn {
		fact = &columns[j].Needed
	}
	isNews = !*fact
	*fact = true
	return stored, isNews
}
