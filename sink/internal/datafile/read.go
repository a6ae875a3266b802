package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/parquet"
	"github.com/unnest/unnest/table"
)

// stretch is how many rows are taken from each column at once.
const stretch = 128

// reading is one pass over the rows of a file.
type reading struct {
	file File
	// inputs has the file's columns that are needed, by name.
	inputs map[string]*input
	// outputs has an entry for each column that was asked for, and cells is their row.
	outputs []output
	cells   []table.Cell
}

// eachRow calls yield with each row, until that returns false.
func (f File) eachRow(ctx context.Context, columns []table.Column, yield func([]table.Cell) bool) error {
	r := &reading{file: f, inputs: map[string]*input{}, cells: make([]table.Cell, len(columns))}
	if err := r.planOutputs(columns); err != nil {
		return err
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
	blocks, err := parquet.ReadMembers(f.Name, io.NewSectionReader(content, 0, f.Size), f.TempDir, names)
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
	for done := 0; done < rows; done += stretch {
		count := min(stretch, rows-done)
		if err := r.take(columns, count); err != nil {
			return false, err
		}
		for i := range count {
			if err := r.makeRow(i); err != nil {
				return false, err
			}
			if !yield(r.cells) {
				return false, nil
			}
		}
	}
	return true, nil
}

// take gives each input its next values.
func (r *reading) take(columns []columnar.Column, count int) error {
	for _, c := range columns {
		in := r.inputs[c.Path[0]]
		if len(c.Path) > 1 {
			return fmt.Errorf("%s: column %q holds objects, but the table has it as %s", r.file.Name, in.name, in.stored)
		}
		in.isText = c.Text
		if err := c.Next(in.values[:count]); err != nil {
			return err
		}
	}
	return nil
}

// makeRow sets the cells to the row with that index in the stretch.
func (r *reading) makeRow(index int) error {
	for i := range r.outputs {
		cell, err := r.outputs[i].cell(index)
		if refused, ok := errors.AsType[*table.RefusedError](err); ok {
			return refused
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.file.Name, err)
		}
		r.cells[i] = cell
	}
	return nil
}
