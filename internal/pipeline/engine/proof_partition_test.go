package engine_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/testkit/oracle"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// partitionCapture is a sink that keeps the rows of each partition apart.
type partitionCapture struct {
	capture
	// files has the rows by the table's name and the partition's values.
	files map[string]map[string]*oracle.Table
}

func (*partitionCapture) Limits() table.Limits {
	return table.Limits{ManyTables: true, Partitions: true}
}

func (c *partitionCapture) Write(_ context.Context, t *table.Table) (table.Writer, error) {
	var values []string
	for _, cell := range t.Partition.Values {
		values = append(values, valueText(string(cell.AppendJSON(nil))))
	}
	key := strings.Join(values, " / ")
	if c.files[t.Name] == nil {
		c.files[t.Name] = map[string]*oracle.Table{}
	}
	if c.files[t.Name][key] != nil {
		return nil, fmt.Errorf("partition %s of %s comes twice", key, t.Name)
	}
	c.files[t.Name][key] = &oracle.Table{Rows: make([][]string, 0, t.Rows)}
	return &captureEncoder{table: t, into: c.files[t.Name][key]}, nil
}

func runPartitioned(s spec.Spec, how settings, texts ...string) (*partitionCapture, error) {
	p, err := plan.Compile(s, plan.Hooks{})
	if err != nil {
		return nil, err
	}
	sink := &partitionCapture{files: map[string]map[string]*oracle.Table{}}
	how.Table = rootName
	_, err = engine.Run(context.Background(), engine.NewDataset(p), how.inputs(texts), sink, how.Options)
	return sink, err
}

// valueText spells a captured cell as a partition does, which knows only its text.
func valueText(cell string) string {
	if cell == "" || cell == "null" {
		return "null"
	}
	if v := oracle.ParseOne(cell); v.Kind == oracle.String {
		return "=" + v.Text
	}
	return "=" + cell
}

// timeText cuts a captured cell to a unit, with package time as the authority.
func timeText(cell, unit string) string {
	text := strings.Replace(strings.TrimPrefix(valueText(cell), "="), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		moment, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if unit == "year" {
			return fmt.Sprint("=", moment.UTC().Year())
		}
		return "=" + moment.UTC().Format(map[string]string{"month": "2006-01", "day": time.DateOnly, "hour": "2006-01-02T15"}[unit])
	}
	return "null"
}

func columnIndex(t *table.Table, name string) int {
	return slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Name == name })
}

// partitionOfRow returns the partition that a row of a plain run belongs in, where
// root is the partitioned table. That has the columns of the plain one first.
func partitionOfRow(root *table.Table, row []string) string {
	var values []string
	for _, by := range root.PartitionBy {
		cell := ""
		source := by.Name
		if by.Unit != "" {
			source = by.Of
		}
		i := columnIndex(root, source)
		if 0 <= i && i < len(row) {
			cell = row[i]
		}
		switch {
		case by.Unit != "":
			values = append(values, timeText(cell, by.Unit))
		case cell == "-0" && root.Columns[i].Type.Kind == table.Int64:
			values = append(values, "=0")
		default:
			values = append(values, valueText(cell))
		}
	}
	return strings.Join(values, " / ")
}

// expectedFiles divides the rows of a plain run among the partitions of those tables.
func expectedFiles(plain *outcome, tables []table.Table) map[string]map[string]*oracle.Table {
	files := map[string]map[string]*oracle.Table{}
	partitionOfID := map[string]string{}
	for i := range tables {
		t := &tables[i]
		for _, row := range plain.Tables[i].Rows {
			var key string
			if t.Parent == "" {
				key = partitionOfRow(t, row)
				if id := columnIndex(t, table.ID); id == 0 && len(row) > 0 {
					partitionOfID[t.Name+row[id]] = key
				}
			} else {
				link := columnIndex(t, table.RootID)
				if link < 0 {
					link = columnIndex(t, table.ParentID)
				}
				key = partitionOfID[t.Root+row[link]]
			}
			if files[t.Name] == nil {
				files[t.Name] = map[string]*oracle.Table{}
			}
			if files[t.Name][key] == nil {
				files[t.Name][key] = &oracle.Table{}
			}
			var inFile []string
			for j, cell := range row {
				if !t.IsPartitionColumn(t.Columns[j].Name) {
					inFile = append(inFile, cell)
				}
			}
			files[t.Name][key].Rows = append(files[t.Name][key].Rows, inFile)
		}
	}
	return files
}

// describeFiles prints the files of those tables, without their text columns, which stand last.
func describeFiles(files map[string]map[string]*oracle.Table, tables []table.Table) string {
	var b strings.Builder
	for _, t := range tables {
		width := len(t.InFiles().Columns)
		for _, by := range t.PartitionBy {
			if by.Text != "" {
				width--
			}
		}
		for _, key := range slices.Sorted(maps.Keys(files[t.Name])) {
			fmt.Fprintf(&b, "%s %q\n", t.Name, key)
			for _, row := range files[t.Name][key].Rows {
				fmt.Fprintf(&b, "  %s\n", strings.Join(row[:width], " | "))
			}
		}
	}
	return b.String()
}

// partitionBy picks entries among the columns of the data in a root.
func (c chooser) partitionBy(root table.Table) (entries []string) {
	var names, times []string
	for _, column := range root.Columns {
		if column.Paths == nil || strings.ContainsAny(column.Name, "=:") {
			continue
		}
		names = append(names, column.Name)
		if kind := column.Type.Kind; kind == table.Date || kind == table.Timestamp || kind == table.TimestampTZ || kind == table.String {
			times = append(times, column.Name)
		}
	}
	if len(times) > 0 && c.oneIn(2) {
		entries = append(entries, "when="+oneOf(c, times...)+":"+oneOf(c, "day", "year", "month", "hour"))
	}
	for i := len(entries); i < 1+c(2) && len(names) > 0; i++ {
		entries = append(entries, oneOf(c, names...))
	}
	return slices.Compact(entries)
}

func TestPartitionsHoldTheRowsOfAPlainRun(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := c.records()
		s := c.rules(records)
		// A partition keeps a time as it was spelled, where a column would have it in UTC.
		s.InferDates = oneOf(c, spec.DatesExact, spec.DatesNone)
		texts, lines := c.layOut(records, true)
		how := c.settings()
		how.lines = lines
		plain, err := runEngine(s, how, texts...)
		if err != nil {
			t.Skip(err)
		}
		s.PartitionBy = c.partitionBy(plain.layout[0])
		if len(s.PartitionBy) == 0 {
			t.Skip("there is no column")
		}
		ran, err := runPartitioned(s, how, texts...)
		if err != nil && (strings.Contains(err.Error(), "holds no times") || strings.Contains(err.Error(), "partition_by "+s.PartitionBy[len(s.PartitionBy)-1])) {
			t.Skip(err)
		}
		if err != nil {
			t.Fatalf("input: %#q\nspec: %s\n%v", texts, changes(s), err)
		}
		want := describeFiles(expectedFiles(plain, ran.layout), ran.layout)
		if got := describeFiles(ran.files, ran.layout); got != want {
			t.Fatalf("input: %#q\nspec: %s\nsettings: %s\nwant:\n%s\ngot:\n%s", texts, changes(s), how, want, got)
		}
		for _, announced := range ran.layout {
			var rows int64
			for _, p := range announced.Partitions {
				rows += p.Rows
			}
			if rows != announced.Rows || len(announced.Partitions) != len(ran.files[announced.Name]) {
				t.Fatalf("%s has %d rows, and was announced with %v", announced.Name, announced.Rows, announced.Partitions)
			}
		}
	})
}

// One partition is too large to be written beside others, and the rows do not fit in memory.
func TestLargeAndSmallPartitions(t *testing.T) {
	var text strings.Builder
	padding := strings.Repeat("x", 4000)
	for i := range 3000 {
		fmt.Fprintf(&text, `{"k":%d,"n":%d,"pad":%q,"l":[%[2]d]}`+"\n", max(0, i%800-700), i, padding)
	}
	s := spec.Default()
	s.Arrays = spec.ArraysTables
	var how settings
	how.Memory = 4 << 20
	plain, err := runEngine(s, how, text.String())
	if err != nil {
		t.Fatal(err)
	}
	s.PartitionBy = []string{"k"}
	ran, err := runPartitioned(s, how, text.String())
	if err != nil {
		t.Fatal(err)
	}
	if describeFiles(ran.files, ran.layout) != describeFiles(expectedFiles(plain, ran.layout), ran.layout) {
		t.Error("the partitions do not hold the rows of the plain run")
	}
}

func TestTooManyPartitionsFailBeforeTheEndOfTheInput(t *testing.T) {
	var text strings.Builder
	for i := range partition.Most {
		fmt.Fprintf(&text, "{\"k\":%d}\n", i)
	}
	s := spec.Default()
	s.PartitionBy = []string{"k"}
	var how settings
	how.ChunkSize = 4 << 10
	how.Threads = 1
	if ran, err := runPartitioned(s, how, text.String()); err != nil || len(ran.files[rootName]) != partition.Most {
		t.Fatalf("the limit itself: %v", err)
	}
	// The fault in the second input would come first if all were read.
	_, err := runPartitioned(s, how, text.String()+`{"k":-1}`, "{oops")
	if !errors.Is(err, partition.ErrTooMany) {
		t.Errorf("got %v", err)
	}
}
