package onlynew

import (
	"context"
	"fmt"
	"net/url"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// A table that keeps a log is known by its version and not by its files, since a
// compaction moves rows that were taken into files that are new.

const (
	// tablePrefix and the place of its folder are the key of such a table.
	tablePrefix = "table:"
	// tableEntry is a stored format: the version that was taken, and the table's ID.
	tableEntry = "%d %s"
)

// takeTables returns the inputs that are no part of such a table, and those that have
// the tables' new rows.
func (s *Selection) takeTables(ctx context.Context, inputs []source.Input) (others, grown []source.Input, err error) {
	var tables []*source.LoggedTable
	files := map[*source.LoggedTable][]source.Input{}
	for _, in := range inputs {
		logged := in.File.Object().Logged
		if logged == nil {
			others = append(others, in)
			continue
		}
		s.notes = table.AddNotes(s.notes, in.Notes...)
		in.Notes = nil
		if files[logged.Table] == nil {
			tables = append(tables, logged.Table)
		}
		files[logged.Table] = append(files[logged.Table], in)
	}

	seen := map[string]bool{}
	for _, t := range tables {
		key := tablePrefix + t.Name
		if !isRemote(t.Name) {
			key = tablePrefix + resolve(t.Name)
		}
		if seen[key] {
			continue
		}
		seen[key] = true
		inputs, err := s.newInTable(ctx, key, t, files[t])
		if err != nil {
			return nil, nil, err
		}
		grown = append(grown, inputs...)
	}
	return others, grown, nil
}

// newInTable returns the inputs with the new rows of a table. all has all its rows.
func (s *Selection) newInTable(ctx context.Context, key string, t *source.LoggedTable, all []source.Input) ([]source.Input, error) {
	id := url.QueryEscape(t.ID)
	stored, isKnown := s.entries[key]
	current := fmt.Sprintf(tableEntry, t.Version, id)
	if stored == current {
		return nil, nil
	}
	s.change.Set[key] = current
	if !isKnown {
		return all, nil
	}
	var takenVersion int64
	var takenID string
	if _, err := fmt.Sscanf(stored, tableEntry, &takenVersion, &takenID); err != nil {
		return nil, errDamaged(t.Name, err)
	}
	if takenID != id {
		s.note("changed_tables", "tables that have been made anew, and were read again", t.Name)
		return all, nil
	}

	growth, err := t.Since(ctx, takenVersion)
	if err != nil {
		return nil, err
	}
	if growth.Repeats != "" && !s.options.Merges {
		return nil, fmt.Errorf("%s: %s, so appending would repeat rows; set option `if_exists` to merge, with a key, or to replace", t.Name, growth.Repeats)
	}
	if growth.Removes {
		s.note("removed_rows", "tables that may have lost rows, which stay loaded", t.Name)
	}
	inputs := make([]source.Input, len(growth.Files))
	for i, object := range growth.Files {
		inputs[i], err = all[0].File.Sibling(object)
		if err != nil {
			return nil, err
		}
	}
	return inputs, nil
}
