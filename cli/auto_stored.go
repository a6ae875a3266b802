package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/command/live"
	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// A destination that keeps a checkpoint also keeps the flags that --auto chose, so
// that each later run gives the same tables, whatever its own input looks like.

// choiceEntry is the key of those flags in the checkpoint. Its value is a JSON list
// that has a flag's name and its argument for each.
const choiceEntry = "auto"

// storedChoice is what earlier runs with --auto have left at a destination.
type storedChoice struct {
	stored   table.Stored
	settings []config.Setting
	// tables is empty unless they were made with --auto.
	tables []table.Table
}

// storedChoice reads the choice of earlier runs, if this one adds to their tables.
func (r *taskRun) storedChoice(ctx context.Context, inputs []source.Input, limits table.Limits) (_ storedChoice, err error) {
	if !limits.Checkpoints || !r.task.destination.addsRows() {
		return storedChoice{}, nil
	}
	root, err := r.task.rootName(inputs)
	if err != nil {
		return storedChoice{}, err
	}
	out, err := r.app.openSink(r.task.destination)
	if err != nil {
		return storedChoice{}, err
	}
	defer func() { err = cmp.Or(err, out.Close()) }()
	if err := out.Open(ctx, root); err != nil {
		return storedChoice{}, err
	}
	stored, err := out.Stored(ctx)
	if err != nil {
		return storedChoice{}, err
	}
	return choiceIn(stored)
}

func choiceIn(stored table.Stored) (storedChoice, error) {
	choice := storedChoice{stored: stored}
	entry, exists := stored.Checkpoint.Entries[choiceEntry]
	if !exists {
		return choice, nil
	}
	var pairs [][2]string
	if err := json.Unmarshal([]byte(entry), &pairs); err != nil {
		return choice, fmt.Errorf("the flags that --auto has stored at the destination: %w", err)
	}
	for _, pair := range pairs {
		choice.settings = append(choice.settings, config.Setting{Flag: pair[0], Value: pair[1]})
	}
	choice.tables = stored.Tables
	return choice, nil
}

// beside returns the stored flags but for those that the user's own overrule.
func (c storedChoice) beside(own spec.Spec, settled []string) []config.Setting {
	return slices.DeleteFunc(slices.Clone(c.settings), func(setting config.Setting) bool {
		alone, err := spec.Default().With([]config.Setting{setting})
		if err != nil {
			return false // The fault shows when all are applied.
		}
		sameRule := len(alone.Paths) > 0 && slices.ContainsFunc(own.Paths, func(r spec.Rule) bool { return r.Path == alone.Paths[0].Path })
		sameType := len(alone.Types) > 0 && slices.ContainsFunc(own.Types, func(t config.Column) bool { return c.sameColumn(t.Name, alone.Types[0].Name) })
		return sameRule || sameType || slices.Contains(settled, setting.Flag)
	})
}

// concernsOutsideTable returns a test for the flags that make and shape the table
// for what lies outside the records. A merge has to do without them.
func concernsOutsideTable(all []config.Setting) func(config.Setting) bool {
	var carried []string
	for _, setting := range all {
		if setting.Flag == "carry" {
			carried = append(carried, "$."+setting.Value)
		}
	}
	return func(setting config.Setting) bool {
		path, _, _ := strings.Cut(setting.Value, "=")
		return setting.Flag == "keep-outside" || strings.HasPrefix(path, "$.") && !slices.Contains(carried, path)
	}
}

// sameColumn reports whether the user's name for a column means the one at a path such as .a.b.
func (c storedChoice) sameColumn(name, path string) bool {
	matches := jq.Glob(name)
	for _, t := range c.tables {
		for _, column := range t.Columns {
			if matches([]byte(column.Name)) && slices.Contains(column.Paths, path[1:]) {
				return true
			}
		}
	}
	return name == path
}

// storing returns a sink that commits the flags with the rows, unless they are stored already.
func (c storedChoice) storing(out table.Sink, settings []config.Setting) table.Sink {
	pairs := [][2]string{}
	for _, setting := range settings {
		pairs = append(pairs, [2]string{setting.Flag, setting.Value})
	}
	entry, _ := json.Marshal(pairs) // Paths have been checked to be UTF-8.
	from := c.stored.Checkpoint
	return &choiceSink{Sink: out, before: from.Entries[choiceEntry], entry: string(entry), from: from}
}

// choiceSink adds the choice to the run's own change of the checkpoint, or makes one for it.
type choiceSink struct {
	table.Sink
	// before is the entry that the run has built on, and entry the one that it stores.
	before, entry string
	// from is the checkpoint as it was last read.
	from     table.Checkpoint
	advanced bool
}

var errOtherChoice = errors.New("another run with --auto has stored other flags meanwhile; run this one again")

// Stored notices where a run that starts again after a conflict would overwrite the winner's choice.
func (s *choiceSink) Stored(ctx context.Context) (table.Stored, error) {
	stored, err := s.Sink.Stored(ctx)
	now := stored.Checkpoint.Entries[choiceEntry]
	if err == nil && now != s.before && now != s.entry {
		return stored, errOtherChoice
	}
	s.from = stored.Checkpoint
	s.advanced = false
	return stored, err
}

// Lock first reads the checkpoint anew, as other runs may have moved it while the input was read.
func (s *choiceSink) Lock(ctx context.Context) ([]table.Table, error) {
	if _, err := s.Stored(ctx); err != nil {
		return nil, err
	}
	return s.Sink.Lock(ctx)
}

func (s *choiceSink) isStored() bool { return s.from.Entries[choiceEntry] == s.entry }

func (s *choiceSink) Advance(ctx context.Context, change table.CheckpointChange) error {
	s.advanced = true
	if !s.isStored() {
		change.Set = maps.Clone(change.Set)
		change.Set[choiceEntry] = s.entry
	}
	return s.Sink.Advance(ctx, change)
}

// Rehearse lets a feed's first tick find a row that the database refuses only at its commit.
func (s *choiceSink) Rehearse(ctx context.Context) error { return live.Rehearse(ctx, s.Sink) }

// storeAlone stores the choice in a sink that the run has locked by itself.
func (s *choiceSink) storeAlone(ctx context.Context) error {
	if _, err := s.Stored(ctx); err != nil || s.isStored() {
		return err
	}
	return s.Advance(ctx, s.from.Change())
}

func (s *choiceSink) Begin(ctx context.Context, tables []table.Table) error {
	if !s.advanced && !s.isStored() {
		if err := s.Advance(ctx, s.from.Change()); err != nil {
			return err
		}
	}
	return s.Sink.Begin(ctx, tables)
}
