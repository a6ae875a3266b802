package arrowbatch

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/unnest/unnest/table"
)

// Schema returns the Arrow schema of a table. A json column is plain text.
func Schema(t *table.Table) *arrow.Schema {
	fields := make([]arrow.Field, len(t.Columns))
	for i, c := range t.Columns {
		fields[i] = arrow.Field{Name: c.Name, Type: dataType(c.Type), Nullable: !c.NotNull}
		if c.Description != "" {
			fields[i].Metadata = arrow.NewMetadata([]string{"description"}, []string{c.Description})
		}
	}
	return arrow.NewSchema(fields, nil)
}

// TypeOf returns the type of the columns that [Schema] gives an Arrow type, if any.
func TypeOf(stored arrow.DataType) (_ table.Type, known bool) {
	if decimal, ok := stored.(*arrow.Decimal128Type); ok {
		return table.Type{Kind: table.Decimal, Precision: int(decimal.Precision), Scale: int(decimal.Scale)}, true
	}
	for kind := table.Bool; kind <= table.Bytes; kind++ {
		candidate := table.Type{Kind: kind}
		if arrow.TypeEqual(dataType(candidate), stored) {
			return candidate, true
		}
	}
	return table.Type{}, false
}

func dataType(t table.Type) arrow.DataType {
	switch t.Kind {
	case table.Bool:
		return arrow.FixedWidthTypes.Boolean
	case table.Int64:
		return arrow.PrimitiveTypes.Int64
	case table.Float64:
		return arrow.PrimitiveTypes.Float64
	case table.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case table.Date:
		return arrow.FixedWidthTypes.Date32
	case table.Timestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case table.TimestampTZ:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	case table.Bytes:
		return arrow.BinaryTypes.Binary
	default:
		return arrow.BinaryTypes.String
	}
}
