package layout

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// Incoming is what one run brings to a column.
type Incoming struct {
	// Name is its name at the destination. A stored column of that name is the
	// same column.
	Name string
	// Paths are those that fill it in this run.
	Paths []string

	// Given is set where the column is declared or generated, and Original where it
	// is a child's copy of that key column. Otherwise its type is inferred.
	Given    *Given
	Original *table.Column
	// Chosen is the type that an inferred column starts with, or the zero Type.
	Chosen table.Type
	// TextOf names the column whose misfits it takes.
	TextOf string

	// Values sums up its values in this run, without the misfits.
	Values profile.Values
	// OnlyEmpties is set where those are all {} or [].
	OnlyEmpties bool
	// Template sums up what a source has declared for it. That decides the type
	// of a new column without values.
	Template profile.Values

	// BecomesString is set for a key that has misfits.
	BecomesString bool
	// Opened is set where its paths have been opened, so that {} and [] mean no
	// more than null.
	Opened bool
	// Goes is set for a stored column that is to be dropped.
	Goes bool
}

// Given is the part of a column that does not depend on its values.
type Given struct {
	Type        table.Type
	NotNull     bool
	Description string
	// Declared is set where the user has given the type.
	Declared bool
	// Declaration converts the values of a stored column to a declared type.
	Declaration *drift.Declaration
}

// Evolution is what a table becomes.
type Evolution struct {
	// Table has the changes that lead to it from the stored one.
	Table table.Table
	// Places has the index in Table.Columns of each incoming column, or -1 for one that goes.
	Places []int
}

// Evolve decides what a table becomes when a run adds its rows. stored is the
// table as earlier runs left it, or nil. head is the run's table without its
// columns, which are incoming.
//
// This is the one place that decides so, for every destination. It depends on
// nothing but its arguments, and changes none of them. Its rules are these:
//
//   - Stored columns stay, in their order, and new ones follow.
//   - A given type holds, whatever was stored. The sink converts the stored
//     values and folds the text column back, or fails if one would not survive.
//   - An inferred column takes its chosen type or that of its first values, and then
//     only widens. What it cannot take must come as the values of its text column.
//   - A child's copy of a key has the type of that key.
//   - A column is NOT NULL only if it has been so in every run.
func Evolve(stored *table.Table, head table.Table, incoming []Incoming) (Evolution, error) {
	e := evolver{table: head}
	e.table.Columns = make([]table.Column, 0, len(incoming))
	places := slices.Repeat([]int{noColumn}, len(incoming))

	if stored != nil {
		e.table.LastID = stored.LastID
		e.extendsStored = true
		e.texts = textColumns(stored)
		if err := e.carryOver(stored.Columns, incoming, places); err != nil {
			return Evolution{}, err
		}
	}
	for i := range incoming {
		if places[i] == noColumn && !incoming[i].Goes {
			places[i] = len(e.table.Columns)
			e.add(&incoming[i])
		}
	}
	return Evolution{Table: e.table, Places: places}, nil
}

// evolver builds the next table a column at a time, with the changes that lead to it.
type evolver struct {
	table         table.Table
	extendsStored bool
	// texts has the stored text columns, by the names of the columns that they serve.
	texts map[string]*table.Column
}

func (e *evolver) record(change table.Change) {
	e.table.Changes = append(e.table.Changes, change)
}

// add appends a column that is not stored.
func (e *evolver) add(in *Incoming) {
	c := table.Column{Name: in.Name, Paths: slices.Clip(in.Paths), Held: in.held(), TextOf: in.TextOf}
	switch {
	case in.Given != nil:
		in.Given.applyTo(&c, table.Held{})
	case in.Original != nil:
		copyType(&c, in.Original)
	case in.TextOf != "":
		c.Type = table.Type{Kind: table.String}
		c.Held.Classes = uint32(in.Values.Classes)
	case in.BecomesString:
		c.Type = table.Type{Kind: table.String}
	case in.Chosen.Kind != 0:
		column := drift.StartingAs(in.Chosen)
		column.Take(in.Values) // A sieve has kept the misfits from them.
		c.Type = column.Type
		c.Held = column.Held.Held()
	case in.Values.Classes == 0:
		c.Type = drift.Narrowest(in.Template)
	default:
		c.Type = drift.Narrowest(in.Values)
	}
	if in.Original != nil {
		c.CopyOf = in.Original.Name
	}

	if e.extendsStored {
		c.NotNull = false // The stored rows have no value for it.
		e.record(table.Change{Kind: table.AddColumn, Column: c.Name, To: c.Type})
		if c.Description != "" {
			e.record(table.Change{Kind: table.Describe, Column: c.Name})
		}
	}
	e.table.Columns = append(e.table.Columns, c)
}

// held returns the values of the run as a column stores them.
func (in *Incoming) held() table.Held {
	held := in.Values.Held()
	held.OnlyEmpties = in.OnlyEmpties
	return held
}

// foldsText reports whether the column must take back what its text column holds.
func (in *Incoming) foldsText() bool {
	return in.BecomesString || in.Given != nil && in.Given.Declaration != nil
}

// carryOver appends what each stored column becomes, and sets the places of the
// incoming columns that continue one.
func (e *evolver) carryOver(stored []table.Column, incoming []Incoming, places []int) error {
	indexes := make(map[string]int, len(incoming))
	pathsOfRun := make(map[string]bool, len(incoming))
	for i, in := range incoming {
		indexes[in.Name] = i
		for _, path := range in.Paths {
			pathsOfRun[path] = true
		}
	}

	for _, old := range stored {
		if i, ok := indexes[old.TextOf]; ok && old.TextOf != "" && incoming[i].foldsText() {
			if !old.Needed {
				continue // The change that folds it back also drops it.
			}
			// That change empties it, and it is a text column no longer.
			old.TextOf = ""
			old.Held = table.Held{}
		}
		in := &Incoming{} // A column that this run lacks gets only nulls.
		if i, ok := indexes[old.Name]; ok {
			in = &incoming[i]
			if in.Goes {
				e.record(table.Change{Kind: table.DropColumn, Column: old.Name})
				continue
			}
			places[i] = len(e.table.Columns)
		}
		next, conversion, err := e.continued(old, in)
		if err != nil {
			return err
		}
		next.Paths = mergePaths(old.Paths, in.Paths, pathsOfRun)
		e.recordDifferences(old, next, in, conversion)
		e.table.Columns = append(e.table.Columns, next)
	}
	return nil
}

// continued returns a stored column as it must be to take the incoming values too.
// With it comes the way to convert the stored values, unless a new type is a plain widening.
func (e *evolver) continued(old table.Column, in *Incoming) (table.Column, drift.Conversion, error) {
	next := old
	next.NotNull = false
	next.Fixed = false
	next.Needed = false
	if in.Original != nil {
		next.CopyOf = in.Original.Name
	}
	held := profile.ValuesOf(old.Held)
	text := e.texts[old.Name]
	if text != nil && in.foldsText() {
		held = held.With(profile.ValuesOf(text.Held))
	}

	switch {
	case in.Given != nil:
		in.Given.applyTo(&next, old.Held)
		next.NotNull = next.NotNull && old.NotNull
		return next, in.Given.conversion(&old, text), nil

	case in.Original != nil:
		copyType(&next, in.Original)
		if next.Type.Kind == table.String {
			return next, drift.ToKeyText(held.Classes), nil
		}
		return next, nil, nil

	case in.BecomesString:
		next.Type = table.Type{Kind: table.String}
		next.Held = held.With(in.Values).Held()
		next.Declared = false
		return next, drift.ToKeyText(held.Classes), nil

	case in.TextOf != "":
		// Misfits are told apart one by one, so none of their classes is in doubt.
		next.Held.Classes |= uint32(in.Values.Classes)
		return next, nil, nil

	default:
		conversion, err := e.takeValues(&next, &old, in)
		return next, conversion, err
	}
}

// takeValues gives next, which continues old, the inferred type for the incoming values.
func (e *evolver) takeValues(next, old *table.Column, in *Incoming) (drift.Conversion, error) {
	if in.Values.Classes == 0 {
		return nil, nil
	}
	emptiesGo := old.Held.OnlyEmpties && in.Opened && in.Values.Classes&literal.Closed == 0
	if !old.Fixed && (holdsOnlyNulls(old) || emptiesGo) {
		next.Type = drift.Narrowest(in.Values)
		next.Held = in.held()
		if emptiesGo {
			return drift.EmptiesToNull, nil
		}
		return nil, nil
	}

	column := drift.Of(old)
	if !column.Take(in.Values) {
		return nil, fmt.Errorf("column %s of table %s is %s, and cannot hold the new values", old.Name, e.table.Name, old.Type)
	}
	next.Type = column.Type
	next.Held = column.Held.Held()
	next.Held.OnlyEmpties = old.Held.OnlyEmpties && in.OnlyEmpties
	return nil, nil
}

func holdsOnlyNulls(c *table.Column) bool { return c.Held.Classes == 0 }

// isPlainChange reports whether a database can make a change of type by itself,
// and tell if a value does not survive it.
func isPlainChange(from, to table.Kind) bool {
	gainsTimeOfDay := from == table.Date && to == table.Timestamp
	return gainsTimeOfDay || drift.IsNumber(from) && drift.IsNumber(to)
}

func (e *evolver) recordDifferences(old, next table.Column, in *Incoming, conversion drift.Conversion) {
	change := table.Change{Kind: table.ChangeType, Column: old.Name, From: old.Type, To: next.Type, Convert: conversion}
	if text := e.texts[old.Name]; text != nil && in.foldsText() {
		change.Fold = text.Name
	}
	if change.From != change.To || change.Fold != "" {
		e.record(change)
	}
	if old.NotNull && !next.NotNull {
		e.record(table.Change{Kind: table.AllowNulls, Column: old.Name})
	}
	if next.Description != old.Description {
		e.record(table.Change{Kind: table.Describe, Column: old.Name})
	}
}

// conversion returns the way from a stored column and its text column, which may
// be nil, to the given type. It is nil where the sink knows the way.
func (g *Given) conversion(old, text *table.Column) drift.Conversion {
	d := g.Declaration
	if d == nil || text == nil && d.Rounded == nil && isPlainChange(old.Type.Kind, g.Type.Kind) {
		return nil
	}
	var texts literal.Class
	if old.Type.Kind == table.String {
		texts = profile.ValuesOf(old.Held).Classes
	}
	if text != nil {
		texts |= profile.ValuesOf(text.Held).Classes
	}
	return d.To(g.Type.Kind, texts)
}

// applyTo makes c the given column. earlier is what it has held in earlier runs.
func (g *Given) applyTo(c *table.Column, earlier table.Held) {
	c.Type = g.Type
	c.NotNull = g.NotNull
	c.Description = g.Description
	c.Declared = g.Declared
	// Converted values are not measured, so a later run must reckon with any.
	c.Held = widestValues(g.Type).With(profile.ValuesOf(earlier)).Held()
}

// copyType gives a child's copy of a key the type of the original.
func copyType(c, original *table.Column) {
	c.Type = original.Type
	c.Held = original.Held
	c.Declared = original.Declared
}

// mergePaths returns the stored paths of a column and then its new ones. A stored
// path that now fills another column of the run is left out.
func mergePaths(stored, incoming []string, pathsOfRun map[string]bool) []string {
	var paths []string
	for _, path := range stored {
		moved := pathsOfRun[path] && !slices.Contains(incoming, path)
		if !moved {
			paths = append(paths, path)
		}
	}
	for _, path := range incoming {
		if !slices.Contains(stored, path) {
			paths = append(paths, path)
		}
	}
	return slices.Clip(paths)
}
