package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/table"
)

var errCutOff = errors.New("the file ends inside a row")

// ReadBack lets a directory rewrite its parts when a column changes. Without a
// header, nothing tells which columns a part has.
func (f CSV) ReadBack() retype.Reader {
	if f.NoHeader {
		return retype.Reader{}
	}
	return retype.Reader{Rows: readingWith(f.readLines)}
}

// readLines is the rowParser of CSV. Package encoding/csv would not do, as it takes
// null for empty text, passes over the rows of one null, and changes line breaks.
func (f CSV) readLines(in *bufio.Reader, places map[string]int, columns []table.Column) func([]table.Cell) error {
	header, headerErr := f.readFields(in)
	return func(cells []table.Cell) error {
		if headerErr != nil {
			return headerErr
		}
		fields, err := f.readFields(in)
		if err != nil {
			return err
		}
		if len(fields) != len(header) {
			return fmt.Errorf("it has %d fields, and the header has %d", len(fields), len(header))
		}
		for i, field := range fields {
			if place, ok := places[string(header[i])]; ok && field != nil {
				cells[place] = cellOfText(field, columns[place].Type.Kind)
			}
		}
		return nil
	}
}

// readFields returns the fields of the next row, with nil for null.
func (f CSV) readFields(in *bufio.Reader) (fields [][]byte, err error) {
	var field []byte
	var previous byte
	inQuotes := false
	for {
		c, err := in.ReadByte()
		if errors.Is(err, io.EOF) && (fields != nil || field != nil) {
			return nil, errCutOff
		}
		if err != nil {
			return nil, err
		}
		switch {
		case c == '"' && field == nil:
			field = []byte{}
			inQuotes = true
		case c == '"':
			// Of two quotes in a row, the first seemed to end the text, and the second is part of it.
			if !inQuotes && previous == '"' {
				field = append(field, c)
			}
			inQuotes = !inQuotes
		case inQuotes || c != f.delimiter() && c != '\n':
			field = append(field, c)
		default:
			fields = append(fields, f.unescape(field))
			if c == '\n' {
				return fields, nil
			}
			field = nil
		}
		previous = c
	}
}

// unescape takes the ' off a formula, which gets it again when it is written.
func (f CSV) unescape(field []byte) []byte {
	isEscaped := !f.BareFormulas && len(field) > 1 && field[0] == '\'' && formulaStarts[field[1]] && isFormula(field[1:])
	if isEscaped {
		return field[1:]
	}
	return field
}
