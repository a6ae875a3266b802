package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/testkit/oracle"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// chooser returns a number below n. Zero is always the simplest choice, so
// that both rapid and the fuzzer can shrink a failure.
type chooser func(n int) int

func (c chooser) oneIn(n int) bool { return c(n) == n-1 }

func oneOf[T any](c chooser, choices ...T) T { return choices[c(len(choices))] }

// check runs a property with a fixed seed. For a longer or another search, pass
// -rapid.checks and -rapid.seed.
func check(t *testing.T, property func(*rapid.T, chooser)) {
	t.Helper()
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if !given[name] {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		property(t, func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "") })
	})
}

// fromBytes makes choices from a fuzzer's bytes, and then the simplest.
func fromBytes(choices []byte) chooser {
	return func(n int) (choice int) {
		if len(choices) > 0 {
			choice, choices = int(choices[0])%n, choices[1:]
		}
		return choice
	}
}

// settings is all that must make no difference to a result.
type settings struct {
	engine.Options
	// reader is 0 for a file, 1 for a stream and 2 for a trickle.
	reader int
	lines  bool
	// names has those of the first inputs. The others are numbered.
	names []string
}

func (c chooser) settings() settings {
	var s settings
	s.Threads = 1 + c(4)
	s.ChunkSize = oneOf(c, 0, 1, 7, 64, 300)
	s.Memory = int64(c(2))
	s.reader = c(3)
	return s
}

func (s settings) String() string {
	return fmt.Sprintf("threads %d, chunk %d, memory %d, reader %d, lines %v", s.Threads, s.ChunkSize, s.Memory, s.reader, s.lines)
}

type textFile struct {
	*strings.Reader
	io.Closer
}

func (s settings) files(texts ...string) (files []oracle.File) {
	for i, text := range texts {
		file := oracle.File{Name: fmt.Sprint("in", i), Text: text}
		if i < len(s.names) {
			file.Name = s.names[i]
		}
		files = append(files, file)
	}
	return files
}

func (s settings) inputs(texts []string) (inputs []source.Input) {
	for _, file := range s.files(texts...) {
		in := source.Input{Name: file.Name, Lines: s.lines, Text: func(context.Context) (io.ReadCloser, error) {
			r := strings.NewReader(file.Text)
			return []io.ReadCloser{textFile{r, io.NopCloser(nil)}, io.NopCloser(r), io.NopCloser(iotest.OneByteReader(r))}[s.reader], nil
		}}
		if s.reader == 0 {
			in.Size = int64(len(file.Text))
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// outcome is a run of the engine in the oracle's terms.
type outcome struct {
	oracle.Result
	report *table.Report
	layout []table.Table
}

const rootName = "t"

func runEngine(s spec.Spec, how settings, texts ...string) (*outcome, error) {
	p, err := plan.Compile(s, plan.Hooks{})
	if err != nil {
		return nil, err
	}
	return runOn(engine.NewDataset(p), how, texts...)
}

func runOn(d *engine.Dataset, how settings, texts ...string) (*outcome, error) {
	sink := new(capture)
	how.Table = rootName
	report, err := engine.Run(context.Background(), d, how.inputs(texts), sink, how.Options)
	if err != nil {
		return nil, err
	}
	sink.Records, sink.Filtered, sink.NullRecords, sink.report = report.Records, report.Filtered, report.NullRecords, report
	for i, t := range sink.Tables {
		if rows := int64(len(t.Rows)); rows != sink.layout[i].Rows || rows != report.Tables[i].Rows {
			return nil, fmt.Errorf("%s has %d rows, its layout %d and its report %d", t.Name, rows, sink.layout[i].Rows, report.Tables[i].Rows)
		}
	}
	return &sink.outcome, nil
}

// capture is a sink that keeps every cell, and holds the engine to what package
// table promises of cells.
type capture struct {
	table.Stateless
	outcome
}

func (*capture) Limits() table.Limits               { return table.Limits{ManyTables: true} }
func (*capture) Open(context.Context, string) error { return nil }
func (*capture) Commit(context.Context) error       { return nil }
func (*capture) Close() error                       { return nil }

func (c *capture) Begin(_ context.Context, tables []table.Table) error {
	c.layout = slices.Clone(tables)
	for _, t := range tables {
		kept := oracle.Table{Name: t.Name}
		for _, column := range t.Columns {
			kept.Columns = append(kept.Columns, oracle.Column{Name: column.Name, Type: column.Type.String()})
		}
		c.Tables = append(c.Tables, kept)
	}
	return nil
}

func (c *capture) Write(_ context.Context, t *table.Table) (table.Writer, error) {
	i := slices.IndexFunc(c.Tables, func(kept oracle.Table) bool { return kept.Name == t.Name })
	return &captureEncoder{table: t, into: &c.Tables[i]}, nil
}

type captureEncoder struct {
	table *table.Table
	into  *oracle.Table
	rows  [][]string
}

func (e *captureEncoder) Encoder() table.Encoder {
	return &captureEncoder{table: e.table, into: e.into}
}
func (e *captureEncoder) Close() ([]table.Note, error) { return nil, nil }

func (e *captureEncoder) Flush() error {
	e.into.Rows, e.rows = append(e.into.Rows, e.rows...), nil
	return nil
}

func (e *captureEncoder) Encode(batch *table.Batch) error {
	b := (*row.Batch)(batch)
	for at := 0; at < len(b.Data()); {
		texts := slices.Repeat([]string{map[bool]string{false: "null", true: ""}[e.table.Unfilled]}, len(e.table.Columns))
		var end int
		for at, end = b.Row(at); at < end; {
			column, tag, start, next := b.Cell(at)
			cell := table.Cell{Tag: table.Tag(tag), Text: b.Data()[start:next]}
			if at = next; column < 0 || cell.Tag == table.TagAbsent {
				continue
			}
			filled := texts[column] != "" && texts[column] != "null"
			if filled && cell.IsNull() {
				continue
			}
			text, err := canonical(cell, e.table.Columns[column].Type)
			if filled {
				err = errors.New("the row has two values")
			}
			if err != nil {
				return fmt.Errorf("column %s, cell %q with tag %d: %w", e.table.Columns[column].Name, cell.Text, tag, err)
			}
			texts[column] = text
		}
		e.rows = append(e.rows, texts)
	}
	if len(e.rows) != b.Rows {
		return fmt.Errorf("a batch of %d rows says it has %d", len(e.rows), b.Rows)
	}
	return nil
}

// canonical spells a cell as the oracle does.
func canonical(cell table.Cell, t table.Type) (string, error) {
	text := cell.AppendJSON(nil)
	strict := jsontext.Value(slices.Clone(text))
	err := strict.Compact(jsontext.AllowInvalidUTF8(false))
	v := oracle.ParseOne(string(text))
	switch {
	case err != nil || v == nil || string(strict) != string(text):
		return "", errors.Join(errors.New("not compact, standard JSON"), err)
	case !cell.IsNull() && (t.Kind == table.JSON) != (cell.Tag == table.TagJSON):
		return "", fmt.Errorf("the tag does not suit %s", t)
	case (cell.Tag == table.TagPlain || cell.Tag == table.TagText) && v.Text != string(cell.Text):
		return "", errors.New("the text does not suit its tag")
	}
	return v.String(), nil
}

// describe prints a result, a line for each row, with the tables sorted by name.
func describe(r *oracle.Result) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d records, %d filtered, %d null\n", r.Records, r.Filtered, r.NullRecords)
	for _, t := range slices.SortedFunc(slices.Values(r.Tables), func(a, b oracle.Table) int { return strings.Compare(a.Name, b.Name) }) {
		fmt.Fprintf(&b, "%s %q\n", t.Name, t.Columns)
		for _, row := range t.Rows {
			fmt.Fprintf(&b, "  %s\n", strings.Join(row, " | "))
		}
	}
	return b.String()
}
