// Package retype carries out a table's changes on the rows of a stored file,
// whatever its format is. A format that can read its own files back does so as a
// [Format], and a [Plan] turns each stored row into one of the changed table.
package retype

import (
	"fmt"

	"github.com/unnest/unnest/table"
)

// none is the index of a column that is not read.
const none = -1

// Plan is the way from stored rows to rows with some wanted columns. It serves one goroutine.
type Plan struct {
	// Inputs lists the stored columns that are needed, with the types that they had.
	Inputs []table.Column

	indexes map[string]int
	outputs []output
	cells   []table.Cell
}

// output is the way to one wanted column.
type output struct {
	// from is its index in Inputs, and fold is that of the text column that it takes back.
	from, fold int
	// change is nil unless its type changes.
	change   *table.Change
	widening Widening
}

// NewPlan returns the plan for columns, which have the types that the changes lead to.
func NewPlan(changes []table.Change, columns []table.Column) (*Plan, error) {
	retyped := map[string]*table.Change{}
	// A file may still have a column by the name of an emptied one.
	emptied := map[string]bool{}
	for i := range changes {
		change := &changes[i]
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
			return nil, fmt.Errorf("column %q: unknown kind of change %d", change.Column, change.Kind)
		}
	}

	p := &Plan{indexes: map[string]int{}, cells: make([]table.Cell, len(columns))}
	for _, c := range columns {
		o := output{from: none, fold: none, change: retyped[c.Name], widening: Widening{To: c.Type}}
		switch {
		case emptied[c.Name]:
		case o.change == nil:
			o.from = p.input(c.Name, c.Type)
		default:
			o.from = p.input(c.Name, o.change.From)
			if o.change.Fold != "" {
				o.fold = p.input(o.change.Fold, table.Type{Kind: table.String})
			}
		}
		p.outputs = append(p.outputs, o)
	}
	return p, nil
}

// input returns the index of a stored column, which it adds to those that are needed.
func (p *Plan) input(name string, stored table.Type) int {
	index, known := p.indexes[name]
	if !known {
		index = len(p.Inputs)
		p.indexes[name] = index
		p.Inputs = append(p.Inputs, table.Column{Name: name, Type: stored})
	}
	return index
}

// Apply takes a cell for each of Inputs, and returns one for each wanted column.
// They are valid until the next call. The error is a [*table.RefusedError], without
// a Table, where a plain widening would alter a value.
func (p *Plan) Apply(stored []table.Cell) ([]table.Cell, error) {
	for i := range p.outputs {
		cell, err := p.outputs[i].cell(stored)
		if err != nil {
			return nil, err
		}
		p.cells[i] = cell
	}
	return p.cells, nil
}

func (o *output) cell(stored []table.Cell) (table.Cell, error) {
	if o.from == none {
		return table.Cell{}, nil
	}
	cell := stored[o.from]
	if o.fold != none && !stored[o.fold].IsNull() {
		cell = stored[o.fold]
	}
	c := o.change
	if c == nil || cell.IsNull() {
		return cell, nil
	}
	if c.Convert == nil {
		cell, err := o.widening.Widen(cell, c.From)
		if err != nil {
			return cell, &table.RefusedError{Column: c.Column, Kind: table.ChangeType, Err: err}
		}
		return cell, nil
	}
	cell, err := c.Convert(cell)
	if err != nil {
		return cell, fmt.Errorf("a stored value of column %q cannot become %s: %w", c.Column, c.To, err)
	}
	return cell, nil
}
