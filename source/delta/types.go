package delta

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
	"github.com/unnest/unnest/table"
)

// template is the block that states the columns of a table, so that they have their
// order and their types even where no file has them.
type template []byte

func templateOf(schema deltalog.Schema) template {
	return append(appendSamples(mark.AppendTemplate(nil), schema), '\n')
}

func (t template) Render(out *source.Records) error {
	out.Text = append(out.Text, t...)
	out.Typed = true
	return nil
}

func (template) Origin(int) (int64, []byte) { return 0, nil }

// appendSamples appends an object with a value of each field's type.
func appendSamples(dst []byte, fields deltalog.Schema) []byte {
	dst = append(dst, '{')
	for _, field := range fields {
		dst = append(dst, value.Key(field.Name)...)
		dst = append(appendSample(dst, &field), ',')
	}
	return value.End(dst, '}')
}

// appendSample appends null where only the data can tell, as for the keys of a map.
func appendSample(dst []byte, field *deltalog.Field) []byte {
	if t, ok := field.ValueType(); ok {
		return appendCell(dst, t, zeroOf(t.Kind))
	}
	var nested struct {
		Fields      deltalog.Schema `json:"fields"`
		ElementType jsontext.Value  `json:"elementType"`
	}
	_ = json.Unmarshal(field.Type, &nested) // Any other type leaves it empty.
	switch {
	case nested.Fields != nil:
		return appendSamples(dst, nested.Fields)
	case nested.ElementType != nil:
		dst = appendSample(append(dst, '['), &deltalog.Field{Type: nested.ElementType})
		return append(dst, ']')
	default:
		return append(dst, "null"...)
	}
}

func zeroOf(kind table.Kind) table.Cell {
	switch kind {
	case table.Bool:
		return table.Cell{Tag: table.TagBool, Text: []byte("false")}
	case table.String, table.Bytes:
		return table.Cell{Tag: table.TagPlain}
	case table.Date, table.Timestamp, table.TimestampTZ:
		return table.Cell{Tag: table.TagPlain, Text: []byte(time.DateOnly)}
	default:
		return table.Cell{Tag: table.TagNumber, Text: []byte("0")}
	}
}

// renderPartition returns a partition's value as the same value in a file would be
// rendered, or nil for null.
func renderPartition(field *deltalog.Field, text *string) ([]byte, error) {
	t, ok := field.ValueType()
	if !ok {
		return nil, fmt.Errorf("the partition column %q has the type %s, which unnest cannot read from a log", field.Name, field.TypeName())
	}
	cell, err := deltalog.PartitionValue(table.Column{Name: field.Name, Type: t}, text)
	if err != nil || cell.IsNull() {
		return nil, err
	}
	return appendCell(nil, t, cell), nil
}

// appendCell appends a value with the mark that keeps its type.
func appendCell(dst []byte, t table.Type, cell table.Cell) []byte {
	switch t.Kind {
	case table.Float64:
		return mark.AppendFloat(dst, cell.Float64(), 64)
	case table.Decimal:
		return cell.AppendDecimal(mark.AppendDecimal(dst, t.Precision, t.Scale), t.Scale)
	case table.Date:
		return mark.AppendDate(dst, cell.Time())
	case table.Timestamp:
		return mark.AppendTimestamp(dst, cell.Time())
	case table.TimestampTZ:
		return mark.AppendInstant(dst, cell.Time())
	case table.Bytes:
		return mark.AppendBytes(dst, cell.AppendBytes(nil))
	default:
		return cell.AppendJSON(dst)
	}
}
