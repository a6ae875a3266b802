package sink

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/sink/internal/rowwise"
	"github.com/unnest/unnest/table"
)

// rewrite writes the rows of a file as rows of next. found has the file's own types, if it has any.
func (u *update) rewrite(ctx context.Context, w io.Writer, file retype.File, found map[string]table.Type, next *table.Table) error {
	// A writer that fails is freed by the end of its context.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	toNext, err := retype.NewPlan(u.next.Changes, next.Columns)
	if err != nil {
		return err
	}
	toOld, err := planCatchingUp(found, toNext.Inputs)
	if err != nil {
		return err
	}
	writer, err := u.format.NewWriter(ctx, w, next)
	if err != nil {
		return err
	}
	out := rowwise.NewWriter(writer.Encoder(), len(next.Columns))
	err = u.reader.Rows(ctx, file, toOld.Inputs, func(cells []table.Cell) error {
		cells, err := toOld.Apply(cells)
		if err == nil {
			cells, err = toNext.Apply(cells)
		}
		if refused, ok := errors.AsType[*table.RefusedError](err); ok {
			refused.Table = next.Name
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		out.Add(cells...)
		return out.EndRow()
	})
	if err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err = writer.Close() // The run that wrote these values has given their notes.
	return err
}

// planCatchingUp returns the way from the types that were found in a file to those of
// the stored columns. They differ in a part of a release that did not rewrite any.
func planCatchingUp(found map[string]table.Type, stored []table.Column) (*retype.Plan, error) {
	var changes []table.Change
	for _, c := range stored {
		from := found[c.Name]
		if from.Kind == 0 || from == typeInFile(c.Type) {
			continue
		}
		change := table.Change{Kind: table.ChangeType, Column: c.Name, From: from, To: c.Type}
		if from.Kind != table.Date || !retype.IsTime(c.Type.Kind) {
			converter, err := conform.New(conform.Column{Name: c.Name, Type: c.Type}, conform.Options{})
			if err != nil {
				return nil, err
			}
			change.Convert = catchUp(converter)
		}
		changes = append(changes, change)
	}
	return retype.NewPlan(changes, stored)
}

// catchUp converts as a declaration does. An {} or [] that it cannot take is from
// before its path was opened, and means null.
func catchUp(converter *conform.Converter) drift.Conversion {
	return func(cell table.Cell) (table.Cell, error) {
		text, tag, err := converter.Convert(nil, cell)
		if err == nil {
			return table.Cell{Tag: tag, Text: text}, nil
		}
		if null, notEmpty := drift.EmptiesToNull(cell); notEmpty == nil {
			return null, nil
		}
		return table.Cell{}, err
	}
}
