package datafile

import (
	"fmt"

	"github.com/unnest/unnest/table"
)

// output is the way from the file's columns to one that was asked for.
type output struct {
	// from is nil for a column that has no stored values.
	from *input
	// change is nil unless the column's type changes, and fold is the text column of that.
	change *table.Change
	fold   *input
	// widening is set for a change without a Convert.
	widening *widening
}

// planOutputs finds out where the values of each column come from.
func (r *reading) planOutputs(columns []table.Column) error {
	retyped := map[string]*table.Change{}
	// A file may still have a column by the name of an emptied one.
	emptied := map[string]bool{}
	for i := range r.file.Changes {
		change := &r.file.Changes[i]
		switch change.Kind {
		case table.ChangeType:
			retyped[change.Column] = change
			if change.Fold != "" {
				emptied[change.Fold] = true
			}
		case table.AddColumn, table.DropColumn:
			emptied[change.Column] = true
		case table.AllowNulls, table.ForbidNulls, table.Describe:
		default:
			return fmt.Errorf("column %q: unknown kind of change %d", change.Column, change.Kind)
		}
	}

	r.outputs = make([]output, len(columns))
	for i, c := range columns {
		change := retyped[c.Name]
		switch {
		case emptied[c.Name]:
		case change == nil:
			r.outputs[i].from = r.input(c.Name, c.Type)
		default:
			r.outputs[i] = r.changedOutput(change)
		}
	}
	return nil
}

func (r *reading) changedOutput(change *table.Change) output {
	o := output{from: r.input(change.Column, change.From), change: change}
	if change.Fold != "" {
		o.fold = r.input(change.Fold, table.Type{Kind: table.String})
	}
	if change.Convert == nil {
		o.widening = &widening{to: change.To}
	}
	return o
}

// input returns the file's column with that name, which it adds to those that are read.
func (r *reading) input(name string, stored table.Type) *input {
	if r.inputs[name] == nil {
		r.inputs[name] = &input{name: name, stored: stored, widening: widening{to: stored}}
	}
	return r.inputs[name]
}

// cell returns the value in the row with that index in the stretch.
func (o *output) cell(index int) (table.Cell, error) {
	if o.from == nil {
		return table.Cell{}, nil
	}
	from := o.from
	if o.fold != nil && o.fold.values[index] != nil {
		from = o.fold
	}
	cell, err := from.cell(index)
	if err != nil || o.change == nil || cell.IsNull() {
		return cell, err
	}

	c := o.change
	if c.Convert == nil {
		cell, err = o.widening.widen(cell, from.stored)
		if err != nil {
			return cell, &table.RefusedError{Column: c.Column, Kind: table.ChangeType, Err: err}
		}
		return cell, nil
	}
	cell, err = c.Convert(cell)
	if err != nil {
		return cell, fmt.Errorf("a stored value of column %q cannot become %s: %w", c.Column, c.To, err)
	}
	return cell, nil
}
