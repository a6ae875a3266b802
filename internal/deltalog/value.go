package deltalog

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/table"
)

// This file reads the values that a log holds: those of partitions, and bounds.

// ValueType is like [Field.TableType], but gives a narrower number the type that holds
// it. It reports false for the nested types.
func (f *Field) ValueType() (table.Type, bool) {
	switch f.TypeName() {
	case "byte", "short", "integer":
		return table.Type{Kind: table.Int64}, true
	case "float":
		return table.Type{Kind: table.Float64}, true
	default:
		return f.TableType()
	}
}

// PartitionValue reads one of the PartitionValues of an [Add] as a value of the column c.
func PartitionValue(c table.Column, text *string) (table.Cell, error) {
	if text == nil {
		return table.Cell{}, nil
	}
	cell := table.Cell{Tag: table.TagText, Text: []byte(*text)}
	switch {
	case c.Type.Kind == table.String:
		return cell, nil
	case *text == "":
		return table.Cell{}, nil
	case c.Type.Kind == table.Bytes:
		return table.Cell{Tag: table.TagPlain, Text: base64.StdEncoding.AppendEncode(nil, partitionBytes(*text))}, nil
	}
	// A time without an offset is in its writer's zone, which the log does not name.
	converter, err := conform.New(conform.Column{Name: c.Name, Type: c.Type, DecimalSeparator: separatorOf(c.Type)}, conform.Options{Zone: time.UTC})
	if err == nil {
		cell.Text, cell.Tag, err = converter.Convert(nil, cell)
	}
	if err != nil {
		return table.Cell{}, fmt.Errorf("the log has %q as a value of the partition column %q, which is no %s", *text, c.Name, c.Type)
	}
	return cell, nil
}

// separatorOf keeps 1.200 from being in doubt.
func separatorOf(t table.Type) string {
	if t.Kind == table.Decimal || t.Kind == table.Float64 {
		return "."
	}
	return ""
}

// partitionBytes takes the bytes of a text as they are, as Spark does. deltalake spells
// each as \u00XX instead.
func partitionBytes(text string) []byte {
	var decoded []byte
	for rest := text; rest != ""; rest = rest[len(`\u00XX`):] {
		digits, isEscape := strings.CutPrefix(rest, `\u00`)
		if !isEscape || len(digits) < 2 {
			return []byte(text)
		}
		value, err := strconv.ParseUint(digits[:2], 16, 8)
		if err != nil {
			return []byte(text)
		}
		decoded = append(decoded, byte(value))
	}
	return decoded
}

// Bounds returns cells that no value of a column is below or above, whoever has written
// the statistics. Either is null where it is not known. The upper bound of a string need
// not be UTF-8.
func (s Stats) Bounds(c table.Column) (low, high table.Cell) {
	return parseBound(c.Type.Kind, s.MinValues[c.Name], false), parseBound(c.Type.Kind, s.MaxValues[c.Name], true)
}

// parseBound takes no floats, whose bounds may pass over NaN, and no decimals, whose
// bounds some writers round to floats.
func parseBound(kind table.Kind, value jsontext.Value, isUpper bool) table.Cell {
	if kind == table.Int64 {
		if _, err := strconv.ParseInt(string(value), 10, 64); err != nil {
			return table.Cell{}
		}
		return table.Cell{Tag: table.TagNumber, Text: value}
	}
	var text string
	if value.Kind() != '"' || json.Unmarshal(value, &text) != nil {
		return table.Cell{}
	}
	cell := table.Cell{Tag: table.TagText, Text: []byte(text)}
	switch kind {
	case table.String:
		return textBound(text, isUpper)
	case table.Date, table.Timestamp, table.TimestampTZ:
		if literal.ClassifyText(cell.Text) == literal.Text {
			return table.Cell{}
		}
		if isUpper && kind != table.Date {
			cell.Text = literal.AppendTime(nil, cell.Time().Add(time.Millisecond), literal.UTCTime)
		}
		return cell
	default:
		return table.Cell{}
	}
}

// textBound allows for an upper bound that is only the start of the highest text. Spark
// has added U+FFFD to those, which may be below the character that it replaces.
func textBound(text string, isUpper bool) table.Cell {
	if isUpper {
		text = strings.TrimSuffix(text, "\uFFFD") + "\xff"
	}
	return table.Cell{Tag: table.TagText, Text: []byte(text)}
}
