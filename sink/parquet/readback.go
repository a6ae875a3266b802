package parquet

import (
	"context"
	"fmt"
	"reflect"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/sink/internal/datafile"
	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/table"
)

// ReadBack lets a directory rewrite its parts when a column changes.
func (Format) ReadBack() retype.Reader { return retype.Reader{Columns: readColumns, Rows: readRows} }

func dataFile(f retype.File) datafile.File {
	return datafile.File{Name: f.Name, Size: f.Size, Open: f.Open}
}

func readColumns(ctx context.Context, f retype.File) ([]table.Column, error) {
	schema, err := dataFile(f).Schema(ctx)
	if err != nil {
		return nil, err
	}
	var columns []table.Column
	for i, element := range schema {
		switch {
		case i == 0: // The root is no column.
		case element.NumChildren.V > 0:
			return nil, fmt.Errorf("%s has the nested column %q, which unnest did not write", f.Name, element.Name)
		default:
			columns = append(columns, table.Column{Name: element.Name, Type: typeOf(element)})
		}
	}
	return columns, nil
}

// typeOf is the inverse of schemaElement.
func typeOf(element format.SchemaElement) table.Type {
	for kind := table.Bool; kind <= table.Bytes; kind++ {
		candidate := table.Type{Kind: kind}
		if kind == table.Decimal {
			candidate.Precision = int(element.Precision.V)
			candidate.Scale = int(element.Scale.V)
		}
		written := schemaElement(table.Column{Type: candidate})
		if written.Type == element.Type && reflect.DeepEqual(written.LogicalType.Value, element.LogicalType.Value) {
			return candidate
		}
	}
	return table.Type{}
}

func readRows(ctx context.Context, f retype.File, columns []table.Column, take func([]table.Cell) error) error {
	for cells, err := range dataFile(f).Rows(ctx, columns) {
		if err != nil {
			return err
		}
		if err := take(cells); err != nil {
			return err
		}
	}
	return nil
}
