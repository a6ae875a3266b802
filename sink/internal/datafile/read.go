package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/parquet"
	"github.com/unnest/unnest/table"
)

// reading is one pass over the rows of a file.
type reading struct {
	file File
	// inputs has the file's columns that are needed, by name.
	inputs map[string]*input
	plan   *retype.Plan
	// ordered has them in the order of the plan's inputs, and cells is their row.
	ordered []*input
	cells   []table.Cell
	room    columnar.Room
}

// eachRow calls yield with each row, until that returns false.
func (f File) eachRow(ctx context.Context, columns []table.Column, yield func([]table.Cell) bool) error {
	plan, err := retype.NewPlan(f.Changes, columns)
	if err != nil {
		return err
	}
	r := &reading{file: f, inputs: map[string]*input{}, plan: plan, cells: make([]table.Cell, len(plan.Inputs))}
	for _, c := range plan.Inputs {
		in := &input{name: c.Name, stored: c.Type, widening: retype.Widening{To: c.Type}}
		r.inputs[c.Name] = in
		r.ordered = append(r.ordered, in)
	}
	content, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	var names []string
	for name := range r.inputs {
		names = append(names, name)
	}
	blocks, err := parquet.ReadMembers(f.Name, io.NewSectionReader(content, 0, f.Size), parquet.Selection{Members: names, TempDir: f.TempDir})
	if err != nil {
		return err
	}
	defer blocks.Close()

	for ctx.Err() == nil {
		block, err := blocks.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		goOn, err := r.readBlock(block, yield)
		if err != nil || !goOn {
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *reading) readBlock(block source.Block, yield func([]table.Cell) bool) (goOn bool, err error) {
	withColumns, ok := block.(columnar.Block)
	if !ok {
		return true, nil // The first block has no rows.
	}
	if pooled, ok := block.(interface{ Release() }); ok {
		defer pooled.Release()
	}
	rows, columns := withColumns.Columns()
	if err := r.load(columns); err != nil {
		return false, err
	}
	for i := range rows {
		cells, err := r.makeRow(i)
		if err != nil {
			return false, err
		}
		if !yield(cells) {
			return false, nil
		}
	}
	return true, nil
}

// load gives each input its values in a block.
func (r *reading) load(columns []columnar.Column) (err error) {
	r.room.Empty()
	for _, c := range columns {
		in := r.inputs[c.Path[0]]
		if len(c.Path) > 1 {
			return fmt.Errorf("%s: column %q holds objects, but the table has it as %s", r.file.Name, in.name, in.stored)
		}
		in.next = 0
		in.values, err = c.Load(&r.room)
		if err != nil {
			return err
		}
	}
	return nil
}

// makeRow returns the row with that index in the block.
func (r *reading) makeRow(index int) ([]table.Cell, error) {
	for i, in := range r.ordered {
		cell, err := in.cell(index)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.file.Name, err)
		}
		r.cells[i] = cell
	}
	cells, err := r.plan.Apply(r.cells)
	if _, isRefusal := errors.AsType[*table.RefusedError](err); err != nil && !isRefusal {
		return nil, fmt.Errorf("%s: %w", r.file.Name, err)
	}
	return cells, err
}
