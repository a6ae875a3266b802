package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/sink/internal/sample"
	"github.com/unnest/unnest/table"
)

// shape is a column and the text of each of its rows; empty is null.
type shape struct {
	kind table.Kind
	text func(row int) string
}

func tableOf(rows int, shapes ...shape) sample.Data {
	d := sample.Data{Table: &table.Table{}, Rows: make([][]table.Cell, rows)}
	for i, s := range shapes {
		d.Table.Columns = append(d.Table.Columns, table.Column{Name: fmt.Sprint("c", i), Type: table.Type{Kind: s.kind}})
		for row := range d.Rows {
			var c table.Cell
			if text := s.text(row); text != "" {
				c = table.Cell{Tag: table.TagText, Text: []byte(text)}
			}
			d.Rows[row] = append(d.Rows[row], c)
		}
	}
	return d
}

func everydayTable(rows int) sample.Data {
	r := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the of and to in is that for it with as was on be at by this had not are but from or have an they which")
	return tableOf(rows,
		shape{table.Int64, func(row int) string { return fmt.Sprint(1000000 + row) }},
		shape{table.Int64, func(int) string { return fmt.Sprint(r.IntN(100)) }},
		shape{table.Int64, func(row int) string { return fmt.Sprint(row / 21 * 7919 % 100003) }},
		shape{table.Float64, func(int) string { return fmt.Sprintf("%.2f", 100*r.Float64()) }},
		shape{table.Float64, func(int) string { return fmt.Sprint(r.Float64()) }},
		shape{table.Bool, func(int) string { return fmt.Sprint(r.IntN(2) == 0) }},
		shape{table.String, func(int) string { return words[r.IntN(len(words))] }},
		shape{table.String, func(int) string { return fmt.Sprintf("user%d@example.com", r.IntN(5000)) }},
		shape{table.String, func(int) string { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) }},
		shape{table.TimestampTZ, func(int) string { return time.Unix(17e8+r.Int64N(3e7), 0).UTC().Format(time.RFC3339) }},
		shape{table.String, func(int) (text string) {
			for range 60 * (r.IntN(10) / 9) {
				text += words[r.IntN(len(words))] + " "
			}
			return text
		}},
	)
}

func TestEachColumnIsAboutAsSmallAsPyArrows(t *testing.T) {
	d := everydayTable(50000)
	d.Check(t, write(t, Snappy, defaultSizes, d.Table, d.Batches(4000), 2), otherReaders+`
pq.write_table(want, path + ".peer")
ours, theirs = meta.row_group(0), pq.read_metadata(path + ".peer").row_group(0)
for i in range(meta.num_columns):
    a, b = ours.column(i).total_compressed_size, theirs.column(i).total_compressed_size
    assert a <= 1.15 * b, (i, a, b)
`, "pyarrow", "polars", "duckdb")
}

func TestRowGroupsKeepToTheirMemory(t *testing.T) {
	d, s := everydayTable(20000), tinySizes
	s.groupRows = math.MaxInt
	groups := readBack(t, write(t, None, s, d.Table, d.Batches(50), 3), d).Metadata().RowGroups
	for i, g := range groups[:len(groups)-1] {
		if g.TotalCompressedSize > int64(s.group) || g.TotalCompressedSize < int64(s.group/2) {
			t.Errorf("row group %d has %d bytes, with a limit of %d", i, g.TotalCompressedSize, s.group)
		}
	}
	if len(groups) < 5 {
		t.Errorf("got only %d row groups", len(groups))
	}
}

func TestHugeValueIsCopiedOnce(t *testing.T) {
	const size = 20 << 20
	huge := make([]byte, size)
	for i := range huge {
		huge[i] = 'a' + byte(uint64(i)*uint64(i)*2654435761>>20%26)
	}
	d := tableOf(3, shape{table.String, func(row int) string { return []string{"b", string(huge), "c"}[row] }})
	batches := d.Batches(2)
	for _, c := range []Compression{Snappy, Zstd, None} {
		readBack(t, write(t, c, defaultSizes, d.Table, batches, 2), d)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := sample.Write(t.Context(), newWriter(t.Context(), io.Discard, d.Table, format.Snappy, defaultSizes), batches, 2); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if got := after.TotalAlloc - before.TotalAlloc; got > size*3/2 {
		t.Errorf("allocated %d bytes for a value of %d", got, size)
	}
}

func TestNullsTakeNoRoom(t *testing.T) {
	const columns, rows = 5000, 1 << 19
	d := &table.Table{Columns: make([]table.Column, columns)}
	for i := range d.Columns {
		d.Columns[i] = table.Column{Name: fmt.Sprint("c", i), Type: table.Type{Kind: table.Int64}}
	}
	cells := make([][]table.Cell, rows)
	cells[rows/2] = make([]table.Cell, columns)
	for i := range columns {
		cells[rows/2][i] = table.Cell{Tag: table.TagNumber, Text: []byte("7")}
	}
	if size := len(write(t, None, defaultSizes, d, []*table.Batch{table.NewBatch(cells)}, 1)); size > 200*columns {
		t.Errorf("a value in each of %d columns takes %d bytes", columns, size)
	}
}

func TestNoColumns(t *testing.T) {
	for _, rows := range []int{0, 3} {
		d := tableOf(rows)
		d.Check(t, write(t, Snappy, defaultSizes, d.Table, d.Batches(2), 2), fmt.Sprintf(`
import pyarrow.parquet as pq
assert pq.read_table(path).num_columns == 0 and pq.read_metadata(path).num_rows == %d`, rows), "pyarrow")
	}
}

func TestBounds(t *testing.T) {
	float := func(f float64) string {
		return string(plain(table.Type{Kind: table.Float64}, table.Cell{Text: fmt.Append(nil, f)}))
	}
	a63, top := strings.Repeat("a", 63), strings.Repeat("\U0010FFFF", 20)
	for _, test := range []struct {
		kind        table.Kind
		texts       []string
		least, most string
		exact       bool
	}{
		{table.Float64, []string{"0"}, float(math.Copysign(0, -1)), float(0), true},
		{table.Float64, []string{"-0.0"}, float(math.Copysign(0, -1)), float(0), true},
		{table.Float64, []string{"Infinity", "", "-2"}, float(-2), float(math.Inf(1)), true},
		{table.Float64, []string{"1", "NaN"}, "", "", false},
		{table.String, []string{"é", "z", a63 + "a"}, a63 + "a", "é", true},
		{table.String, []string{a63 + "bc"}, a63 + "b", a63 + "c", false},
		{table.String, []string{a63 + "é"}, a63, a63[1:] + "b", false},
		{table.String, []string{"a" + top}, "a" + top[:60], "b", false},
		{table.String, []string{top}, "", "", false},
	} {
		d := tableOf(len(test.texts), shape{test.kind, func(row int) string { return test.texts[row] }})
		s := readBack(t, write(t, Snappy, defaultSizes, d.Table, d.Batches(1), 1), d).Metadata().RowGroups[0].Columns[0].MetaData.Statistics
		if string(s.MinValue) != test.least || string(s.MaxValue) != test.most || s.IsMinValueExact.V != test.exact || s.IsMaxValueExact.V != test.exact {
			t.Errorf("%q: got %q to %q, exact: %v", test.texts, s.MinValue, s.MaxValue, s.IsMaxValueExact.V)
		}
	}
}

func TestCancelFreesWaitingEncoder(t *testing.T) {
	d := everydayTable(2)
	ctx, cancel := context.WithCancel(t.Context())
	w, err := Format{}.NewWriter(ctx, io.Discard, d.Table)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(time.Millisecond, cancel)
	if err := w.Encoder().Encode(d.Batches(1)[1]); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v while the batch before never came", err)
	}
}

func TestFaults(t *testing.T) {
	d := tableOf(1, shape{table.Int64, func(int) string { return "" }})
	run := func(f Format, out io.Writer) error {
		w, err := f.NewWriter(t.Context(), out, d.Table)
		if err != nil {
			return err
		}
		return sample.Write(t.Context(), w, d.Batches(1), 1)
	}
	var usage *table.UsageError
	if err := run(Format{Compression: "lzo"}, io.Discard); !errors.As(err, &usage) {
		t.Errorf("unknown codec: got %v", err)
	}
	r, closed := io.Pipe()
	r.Close()
	if err := run(Format{}, closed); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("closed pipe: got %v", err)
	}
	d.Table.Columns[0].NotNull = true
	if err := run(Format{}, new(bytes.Buffer)); err == nil || !strings.Contains(err.Error(), "not nullable") {
		t.Errorf("null in a required column: got %v", err)
	}
}

func BenchmarkEverydayTable(b *testing.B) {
	d := everydayTable(200000)
	batches := d.Batches(5000)
	for b.Loop() {
		if err := sample.Write(b.Context(), newWriter(b.Context(), io.Discard, d.Table, format.Snappy, defaultSizes), batches, 1); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(d.Rows)*len(d.Table.Columns)), "ns/cell")
}

func TestSmallFilesDoNotDependOnEarlierOnes(t *testing.T) {
	var tables []sample.Data
	for seed := range uint64(12) {
		tables = append(tables, everydayTable(300*int(1+seed%5)), sample.Random(seed, 11, 400))
	}
	writeSmall := func(d sample.Data) []byte {
		d.Table.Partition = &table.Partition{}
		d.Table.Rows = int64(len(d.Rows))
		return write(t, Snappy, defaultSizes, d.Table, d.Batches(len(d.Rows)), 1)
	}
	var files [][]byte
	for _, d := range tables {
		files = append(files, writeSmall(d))
	}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(tables)) {
		readBack(t, files[i], tables[i])
		if !bytes.Equal(writeSmall(tables[i]), files[i]) {
			t.Errorf("file %d has changed with the order", i)
		}
	}
}
