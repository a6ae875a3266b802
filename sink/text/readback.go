package text

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/table"
)

// ReadBack lets a directory rewrite its parts when a column changes.
func (NDJSON) ReadBack() retype.Reader { return retype.Reader{Rows: readingWith(readObjects)} }

// ReadBack lets a directory rewrite its parts when a column changes.
func (JSON) ReadBack() retype.Reader { return retype.Reader{Rows: readingWith(readObjects)} }

// rowParser returns a function that sets cells to the next row of in, or gives [io.EOF].
// places has the index in cells of each wanted column.
type rowParser func(in *bufio.Reader, places map[string]int, columns []table.Column) func(cells []table.Cell) error

// readingWith returns the Rows of a [retype.Reader].
func readingWith(parser rowParser) func(context.Context, retype.File, []table.Column, func([]table.Cell) error) error {
	return func(ctx context.Context, f retype.File, columns []table.Column, take func([]table.Cell) error) error {
		content, err := f.Open(ctx, 0)
		if err != nil {
			return err
		}
		defer content.Close()
		places := make(map[string]int, len(columns))
		for i, c := range columns {
			places[c.Name] = i
		}
		next := parser(bufio.NewReader(content), places, columns)
		cells := make([]table.Cell, len(columns))
		for row := 1; ctx.Err() == nil; row++ {
			clear(cells)
			err := next(cells)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return fmt.Errorf("%s: row %d: %w", f.Name, row, err)
			}
			if err := take(cells); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	}
}

// readObjects is the rowParser of objects, which follow each other or form a list.
func readObjects(in *bufio.Reader, places map[string]int, columns []table.Column) func([]table.Cell) error {
	// The value of a json column may repeat a name, as its record did.
	decoder := jsontext.NewDecoder(in, jsontext.AllowDuplicateNames(true))
	return func(cells []table.Cell) error {
		if err := enterObject(decoder); err != nil {
			return err
		}
		for {
			name, err := decoder.ReadToken()
			if err != nil || name.Kind() == '}' {
				return err
			}
			place, isWanted := places[name.String()]
			value, err := decoder.ReadValue()
			if err != nil {
				return err
			}
			if isWanted {
				cells[place] = cellOfValue(value.Clone(), columns[place].Type.Kind)
			}
		}
	}
}

// enterObject reads up to the brace that starts the next row.
func enterObject(decoder *jsontext.Decoder) error {
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		switch token.Kind() {
		case '{':
			return nil
		case '[', ']':
		default:
			return errors.New("it is no object")
		}
	}
}

// cellOfValue returns the cell that was written as a valid JSON value.
func cellOfValue(value jsontext.Value, kind table.Kind) table.Cell {
	switch {
	case value.Kind() == 'n':
		return table.Cell{Tag: table.TagNull}
	case kind == table.JSON || value.Kind() == '{' || value.Kind() == '[':
		return table.Cell{Tag: table.TagJSON, Text: value}
	case value.Kind() == '0':
		return table.Cell{Tag: table.TagNumber, Text: value}
	case value.Kind() != '"':
		return table.Cell{Tag: table.TagBool, Text: value}
	}
	text, _ := jsontext.AppendUnquote(nil, value) // The decoder has checked it.
	return cellOfText(text, kind)
}

// cellOfText returns the cell that a column of that kind has written as text.
func cellOfText(text []byte, kind table.Kind) table.Cell {
	isNumeric := kind == table.Int64 || kind == table.Float64 || kind == table.Decimal
	tag := table.TagText
	switch word := string(text); {
	case kind == table.JSON:
		tag = table.TagJSON
	case kind == table.Bool && (word == "true" || word == "false"):
		tag = table.TagBool
	case kind == table.Float64 && (word == "NaN" || word == "Infinity" || word == "-Infinity"):
		tag = table.TagNonFinite
	case isNumeric && literal.IsNumber(text):
		tag = table.TagNumber
	}
	return table.Cell{Tag: tag, Text: text}
}
