package parquet

import (
	"errors"
	"math"

	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

var _ table.StatisticsWriter = (*writer)(nil)

// totals sums up the finished chunks of one column.
type totals struct {
	values int64 // those that are not null
	bounds bounds
}

// addChunkToTotals counts the column's complete chunk. It takes what the footer
// needs anyway, so the statistics of the file cost nothing for each row.
func (c *column) addChunkToTotals() {
	c.totals.values += int64(c.valueCount)
	c.totals.bounds.merge(c.physical, c.chunk.bounds)
}

// Statistics implements [table.StatisticsWriter].
func (w *writer) Statistics() (table.Statistics, error) {
	if !w.complete {
		return table.Statistics{}, errors.New("a Parquet file has no statistics until it is complete")
	}
	s := table.Statistics{Rows: w.file.rows, Columns: make([]table.ColumnStatistics, len(w.columns))}
	for i := range w.columns {
		totals, column := &w.columns[i].totals, &s.Columns[i]
		column.Nulls = s.Rows - totals.values
		column.Min, column.Max = totals.bounds.cells(w.table.Columns[i].Type)
	}
	return s, nil
}

// cells returns the bounds as cells of type t. One that is not known is null.
func (b *bounds) cells(t table.Type) (least, greatest table.Cell) {
	switch {
	case !b.usable(), t.Kind == table.JSON:
		// JSON values have no order, and a shortened one would not be JSON.
		return table.Cell{}, table.Cell{}
	case t.Kind == table.Float64:
		low, high := b.floats()
		return vector.WordCell(nil, t, math.Float64bits(low)), vector.WordCell(nil, t, math.Float64bits(high))
	case vector.UsesSpans(t):
		isUTF8 := t.Kind == table.String
		least = vector.SpanCell(nil, t, lowerBound(b.minText, isUTF8))
		upper := upperBound(b.maxText, isUTF8)
		if upper == nil {
			return least, table.Cell{}
		}
		return least, vector.SpanCell(nil, t, upper)
	default:
		return vector.WordCell(nil, t, uint64(b.minInt)), vector.WordCell(nil, t, uint64(b.maxInt))
	}
}
