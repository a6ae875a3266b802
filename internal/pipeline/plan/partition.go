package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
)

// Unit is the span of time that a partition covers.
type Unit string

// The units.
const (
	Year  Unit = "year"
	Month Unit = "month"
	Day   Unit = "day"
	Hour  Unit = "hour"
)

var units = []Unit{Year, Month, Day, Hour}

// maxPartitionColumns keeps the paths of files well within the 1,024 bytes of a key in S3,
// unless their values are long.
const maxPartitionColumns = 8

// Partitioner is one entry of option `partition_by`.
type Partitioner struct {
	// Column names a column of the root, in any way that a key can.
	Column string
	// Name and Unit are set where the partition is not the column's value, but a new
	// column with its year, month, day or hour.
	Name string
	Unit Unit
}

// String returns the entry as a user writes it.
func (by Partitioner) String() string {
	if by.Unit == "" {
		return by.Column
	}
	return fmt.Sprintf("%s=%s:%s", by.Name, by.Column, by.Unit)
}

// Reads reports whether the entry names the column of a site.
func (by Partitioner) Reads(s *Site) bool {
	path, _ := columnAsPath(by.Column)
	return !s.IsRow() && s.isColumn(by.Column, path)
}

func (p *Plan) compilePartitions() error {
	if len(p.spec.PartitionBy) > maxPartitionColumns {
		return fmt.Errorf("partition_by: at most %d columns", maxPartitionColumns)
	}
	var names []string
	for _, text := range p.spec.PartitionBy {
		by, err := parsePartitioner(text)
		if err != nil {
			return fmt.Errorf("partition_by %s: %w", text, err)
		}
		name := by.Name
		if by.Unit == "" {
			name = p.LikelyName(by.Column)
		}
		if slices.Contains(names, name) {
			return fmt.Errorf("partition_by %s: another entry has the name %s", text, name)
		}
		names = append(names, name)
		p.PartitionBy = append(p.PartitionBy, by)
	}
	return nil
}

func parsePartitioner(text string) (Partitioner, error) {
	by := Partitioner{Column: text}
	name, source, hasName := strings.Cut(text, "=")
	// The sign may be part of a quoted key.
	hasName = hasName && !strings.Contains(name, `"`)
	colon := strings.LastIndexByte(text, ':')
	hasUnit := colon >= 0 && slices.Contains(units, Unit(text[colon+1:]))
	if hasName && hasUnit {
		by = Partitioner{Name: name, Unit: Unit(text[colon+1:])}
		by.Column = strings.TrimSuffix(source, text[colon:])
	}
	if hasName != hasUnit || by.Column == "" || hasName && name == "" {
		return by, fmt.Errorf("write COLUMN or NAME=COLUMN:UNIT, where UNIT is one of %v", units)
	}
	if _, ok := columnAsPath(by.Column); !ok {
		return by, fmt.Errorf("%s is no path", by.Column)
	}
	return by, nil
}

// LikelyName returns the name that a column of the root will get once the data has it.
// column is its name, its raw name or its path.
func (p *Plan) LikelyName(column string) string {
	path, err := jq.Parse(column)
	// Names that start with an underscore are unnest's own, and stay as they are.
	if err != nil || len(path) == 0 || strings.HasPrefix(column, "_") {
		return column
	}
	site := p.Root("", Step{})
	for _, step := range path {
		if step.Kind != jq.Key {
			continue
		}
		site, err = site.Child(Step{Kind: Member, Key: step.Key})
		if err != nil {
			return column
		}
	}
	return site.Name
}
