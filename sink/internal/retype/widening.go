package retype

import (
	"fmt"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/table"
)

// Widening converts values to a type that holds them unchanged.
type Widening struct {
	To table.Type
	// converter is made for the first number.
	converter *conform.Converter
	buffer    []byte
}

// Widen returns a cell that lasts until the next call.
func (w *Widening) Widen(cell table.Cell, from table.Type) (table.Cell, error) {
	switch {
	case from == w.To:
		return cell, nil
	case from.Kind == table.Date && IsTime(w.To.Kind):
		return w.AsTime(cell), nil
	case isNumber(from.Kind) && isNumber(w.To.Kind):
		return w.widenNumber(cell)
	default:
		return table.Cell{}, fmt.Errorf("it holds %.80q, which is no %s", cell.Text, w.To)
	}
}

// AsTime spells a date or a time as the new type does.
func (w *Widening) AsTime(cell table.Cell) table.Cell {
	class := literal.LocalTime
	if w.To.Kind == table.TimestampTZ {
		class = literal.UTCTime
	}
	w.buffer = literal.AppendTime(w.buffer[:0], cell.Time(), class)
	return table.Cell{Tag: table.TagPlain, Text: w.buffer}
}

func (w *Widening) widenNumber(cell table.Cell) (_ table.Cell, err error) {
	if w.converter == nil {
		w.converter, err = conform.New(conform.Column{Type: w.To}, conform.Options{})
		if err != nil {
			return table.Cell{}, err
		}
	}
	text, tag, err := w.converter.Convert(w.buffer[:0], cell)
	if err != nil {
		return table.Cell{}, fmt.Errorf("it holds %s, which %s cannot hold exactly", cell.Text, w.To)
	}
	w.buffer = text
	return table.Cell{Tag: tag, Text: text}, nil
}

func isNumber(k table.Kind) bool { return k == table.Int64 || k == table.Float64 || k == table.Decimal }

// IsTime reports whether a column of that kind holds times of day.
func IsTime(k table.Kind) bool { return k == table.Timestamp || k == table.TimestampTZ }
