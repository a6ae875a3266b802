package deltalog

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/table"
)

// Stats sums up the rows of a data file, so that readers can skip it. Each entry may
// be missing. Other writers cut long texts and the microseconds of times off a bound,
// also off an upper one, and may pass over NaN.
type Stats struct {
	NumRecords *int64                    `json:"numRecords,omitzero"`
	MinValues  map[string]jsontext.Value `json:"minValues,omitzero"`
	MaxValues  map[string]jsontext.Value `json:"maxValues,omitzero"`
	NullCount  map[string]jsontext.Value `json:"nullCount"`
}

// ParseStats reads the Stats of an [Add]. Where it cannot, nothing is known.
func ParseStats(text string) Stats {
	var stats Stats
	if json.Unmarshal([]byte(text), &stats, lenient) != nil {
		return Stats{}
	}
	return stats
}

// NewStats returns the statistics of a file with so many rows, and no columns yet.
func NewStats(rows int64) Stats {
	return Stats{
		NumRecords: &rows,
		MinValues:  map[string]jsontext.Value{},
		MaxValues:  map[string]jsontext.Value{},
		NullCount:  map[string]jsontext.Value{},
	}
}

// Encode returns the Stats of an [Add].
func (s Stats) Encode() (string, error) {
	text, err := json.Marshal(s, lenient, json.Deterministic(true))
	return string(text), err
}

// IntRange returns the bounds of a column of whole numbers, if they are known.
func (s Stats) IntRange(column string) (least, greatest int64, known bool) {
	least, minErr := strconv.ParseInt(string(s.MinValues[column]), 10, 64)
	greatest, maxErr := strconv.ParseInt(string(s.MaxValues[column]), 10, 64)
	return least, greatest, minErr == nil && maxErr == nil
}

// Set adds what a file's writer has found in a column. Where that has values but no
// bounds, as with a NaN, the file gets no bounds at all. The Python package deltalake
// takes a single missing bound to mean that no row can match.
func (s *Stats) Set(c table.Column, found table.ColumnStatistics) {
	s.NullCount[c.Name] = strconv.AppendInt(nil, found.Nulls, 10)
	if s.MinValues == nil || found.Nulls == *s.NumRecords || c.Type.Kind == table.Bytes {
		return
	}
	least := bound(c.Type, found.Min, false)
	greatest := bound(c.Type, found.Max, true)
	if least == nil || greatest == nil {
		s.MinValues, s.MaxValues = nil, nil
		return
	}
	s.MinValues[c.Name] = least
	s.MaxValues[c.Name] = greatest
}

// bound spells a bound as readers expect it, or returns nil. That of a json column
// is one of its text.
func bound(t table.Type, cell table.Cell, isUpper bool) jsontext.Value {
	if cell.IsNull() || cell.Tag == table.TagNonFinite {
		return nil
	}
	switch t.Kind {
	case table.Timestamp:
		return timeBound(cell.Time(), isUpper, "2006-01-02T15:04:05.000")
	case table.TimestampTZ:
		return timeBound(cell.Time(), isUpper, "2006-01-02T15:04:05.000Z")
	default:
		return cell.AppendJSON(nil)
	}
}

// timeBound rounds outwards to the milliseconds that the log has. The protocol would
// round an upper bound down too, but not every reader allows for that.
func timeBound(exact time.Time, isUpper bool, layout string) jsontext.Value {
	rounded := exact.Truncate(time.Millisecond)
	if isUpper && rounded.Before(exact) {
		rounded = rounded.Add(time.Millisecond)
	}
	// Those that do allow for it add a millisecond, which must give a valid time too.
	if rounded.Add(time.Millisecond).Year() > 9999 {
		return nil
	}
	return jsontext.Value(`"` + rounded.Format(layout) + `"`)
}

// Rows returns the number of rows in the file, or 0 where the log does not tell.
func (a *Add) Rows() int64 {
	var stats struct {
		NumRecords int64 `json:"numRecords"`
	}
	_ = json.Unmarshal([]byte(a.Stats), &stats, lenient) // Statistics are optional.
	return stats.NumRecords
}
