package arrow

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/unnest/unnest/internal/data/arrowbatch"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/table"
)

// ReadBack lets a directory rewrite its parts when a column changes.
func (f Format) ReadBack() retype.Reader {
	return retype.Reader{Columns: f.readColumns, Rows: f.readRows}
}

// read calls use with a reader of the record batches in a file.
func (f Format) read(ctx context.Context, file retype.File, use func(*ipc.Reader) error) error {
	// The file form is the stream form between a mark and a footer.
	start := int64(len("ARROW1\x00\x00"))
	if f.Stream {
		start = 0
	}
	content, err := file.Open(ctx, start)
	if err != nil {
		return err
	}
	defer content.Close()
	r, err := ipc.NewReader(bufio.NewReader(content))
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	defer r.Release()
	if err := use(r); err != nil {
		return err
	}
	if err := r.Err(); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return nil
}

func (f Format) readColumns(ctx context.Context, file retype.File) (columns []table.Column, err error) {
	err = f.read(ctx, file, func(r *ipc.Reader) error {
		for _, field := range r.Schema().Fields() {
			stored, known := arrowbatch.TypeOf(field.Type)
			if !known {
				return fmt.Errorf("%s has column %q as %s, which unnest did not write", file.Name, field.Name, field.Type)
			}
			columns = append(columns, table.Column{Name: field.Name, Type: stored})
		}
		return nil
	})
	return columns, err
}

func (f Format) readRows(ctx context.Context, file retype.File, columns []table.Column, take func([]table.Cell) error) error {
	cells := make([]table.Cell, len(columns))
	return f.read(ctx, file, func(r *ipc.Reader) error {
		for ctx.Err() == nil && r.Next() {
			record := r.RecordBatch()
			arrays := make([]arrow.Array, len(columns))
			for i, c := range columns {
				for _, index := range record.Schema().FieldIndices(c.Name) {
					arrays[i] = record.Column(index)
				}
			}
			for row := range int(record.NumRows()) {
				for i, values := range arrays {
					cells[i] = cellAt(cells[i].Text[:0], values, row, columns[i].Type.Kind)
				}
				if err := take(cells); err != nil {
					return err
				}
			}
		}
		return context.Cause(ctx)
	})
}

// cellAt returns one value of an array, which is nil where the file lacks the column.
// It appends the text to buffer.
func cellAt(buffer []byte, values arrow.Array, row int, kind table.Kind) table.Cell {
	if values == nil || values.IsNull(row) {
		return table.Cell{Text: buffer}
	}
	switch values := values.(type) {
	case *array.Boolean:
		return table.Cell{Tag: table.TagBool, Text: strconv.AppendBool(buffer, values.Value(row))}
	case *array.Int64:
		return table.Cell{Tag: table.TagNumber, Text: strconv.AppendInt(buffer, values.Value(row), 10)}
	case *array.Float64:
		return floatCell(buffer, values.Value(row))
	case *array.Decimal128:
		scale := values.DataType().(*arrow.Decimal128Type).Scale
		scaled := fmt.Appendf(nil, "%de-%d", values.Value(row).BigInt(), scale)
		return table.Cell{Tag: table.TagNumber, Text: literal.ParseNumber(scaled).AppendFixed(buffer, int(scale))}
	case *array.Date32:
		return table.Cell{Tag: table.TagPlain, Text: literal.AppendTime(buffer, values.Value(row).ToTime(), literal.Date)}
	case *array.Timestamp:
		class := literal.LocalTime
		if kind == table.TimestampTZ {
			class = literal.UTCTime
		}
		moment := time.UnixMicro(int64(values.Value(row))).UTC()
		return table.Cell{Tag: table.TagPlain, Text: literal.AppendTime(buffer, moment, class)}
	case *array.Binary:
		return table.Cell{Tag: table.TagPlain, Text: base64.StdEncoding.AppendEncode(buffer, values.Value(row))}
	}
	buffer = append(buffer, values.ValueStr(row)...)
	if kind == table.JSON {
		return table.Cell{Tag: table.TagJSON, Text: buffer}
	}
	return table.Cell{Tag: table.TagText, Text: buffer}
}

func floatCell(buffer []byte, value float64) table.Cell {
	switch {
	case math.IsNaN(value):
		return table.Cell{Tag: table.TagNonFinite, Text: append(buffer, "NaN"...)}
	case math.IsInf(value, 1):
		return table.Cell{Tag: table.TagNonFinite, Text: append(buffer, "Infinity"...)}
	case math.IsInf(value, -1):
		return table.Cell{Tag: table.TagNonFinite, Text: append(buffer, "-Infinity"...)}
	}
	return table.Cell{Tag: table.TagNumber, Text: strconv.AppendFloat(buffer, value, 'g', -1, 64)}
}
