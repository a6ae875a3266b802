package datafile_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/sink/internal/datafile"
	"github.com/unnest/unnest/sink/internal/sample"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/table"
)

// remote returns a file that can only be read as a stream, and counts the bytes that are taken.
func remote(data []byte, taken *int) datafile.File {
	open := func(_ context.Context, offset int64) (io.ReadCloser, error) {
		return io.NopCloser(io.TeeReader(bytes.NewReader(data[offset:]), counter{taken})), nil
	}
	return datafile.File{Name: "part.parquet", Size: int64(len(data)), Open: open}
}

type counter struct{ n *int }

func (c counter) Write(p []byte) (int, error) {
	*c.n += len(p)
	return len(p), nil
}

func local(t *testing.T, path string) datafile.File {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	open := func(context.Context, int64) (io.ReadCloser, error) { return os.Open(path) }
	return datafile.File{Name: path, Size: info.Size(), Open: open}
}

func encode(t *testing.T, d sample.Data) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := parquet.Format{}.NewWriter(t.Context(), &out, d.Table)
	if err == nil {
		err = sample.Write(t.Context(), w, d.Batches(500), 1)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// columns reads declarations such as "a:int64".
func columns(t *testing.T, declarations string) (list []table.Column) {
	t.Helper()
	for declaration := range strings.FieldsSeq(declarations) {
		name, typeName, _ := strings.Cut(declaration, ":")
		typ, err := table.ParseType(typeName)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, table.Column{Name: name, Type: typ})
	}
	return list
}

// fileOf writes rows whose cells are parted by "|", with "-" for null.
func fileOf(t *testing.T, declarations string, rows ...string) datafile.File {
	t.Helper()
	d := sample.Data{Table: &table.Table{Columns: columns(t, declarations)}}
	for _, line := range rows {
		var cells []table.Cell
		for text := range strings.SplitSeq(line, "|") {
			cell := table.Cell{Tag: table.TagText, Text: []byte(text)}
			if text == "-" {
				cell = table.Cell{}
			}
			cells = append(cells, cell)
		}
		d.Rows = append(d.Rows, cells)
	}
	return remote(encode(t, d), new(int))
}

// read returns the rows as fileOf takes them.
func read(t *testing.T, f datafile.File, declarations string) (rows []string, err error) {
	t.Helper()
	for cells, err := range f.Rows(t.Context(), columns(t, declarations)) {
		if err != nil {
			return rows, err
		}
		var texts []string
		for _, cell := range cells {
			text := string(cell.Text)
			if cell.IsNull() {
				text = "-"
			}
			texts = append(texts, text)
		}
		rows = append(rows, strings.Join(texts, "|"))
	}
	return rows, nil
}

func checkRows(t *testing.T, f datafile.File, declarations string, want ...string) {
	t.Helper()
	got, err := read(t, f, declarations)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func rewrite(t *testing.T, target *table.Table, keep func([]table.Cell) bool, files ...datafile.File) ([]byte, error) {
	t.Helper()
	var out bytes.Buffer
	w, err := parquet.Format{}.NewWriter(t.Context(), &out, target)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := datafile.Rewrite(t.Context(), w, target, files, keep); err != nil {
		return nil, err
	}
	_, err = w.Close()
	return out.Bytes(), err
}

func TestRewritingKeepsEveryValue(t *testing.T) {
	d := sample.Random(1, 52, 3000)
	first := sample.Data{Table: d.Table, Rows: d.Rows[:1000]}
	second := sample.Data{Table: d.Table, Rows: d.Rows[1000:]}
	joined, err := rewrite(t, d.Table, nil, remote(encode(t, first), new(int)), remote(encode(t, second), new(int)))
	if err != nil {
		t.Fatal(err)
	}
	d.Check(t, joined, "import pyarrow.parquet\nsame('pyarrow', pyarrow.parquet.read_table(path))", "pyarrow")
}

func TestFilesOfAnotherWriterAreRead(t *testing.T) {
	const script = `
import sys, datetime as dt, decimal, pyarrow as pa, pyarrow.parquet as pq
at = dt.datetime(1969, 12, 31, 23, 59, 58, 250000)
t = pa.table({
    "extra": [[1], None],
    "text": pa.array(["é\n", None], pa.large_string()),
    "price": pa.array([decimal.Decimal("-1.5"), None], pa.decimal128(5, 1)),
    "instant": pa.array([at, None], pa.timestamp("ms", "UTC")),
    "local": pa.array([at, None], pa.timestamp("ns")),
    "n": pa.array([-7, 8], pa.int32()),
    "f": [0.1, float("-inf")],
})
pq.write_table(t, sys.argv[1] + "/int96", compression="zstd", use_deprecated_int96_timestamps=True, row_group_size=1)
pq.write_table(t, sys.argv[1] + "/encoded", compression="gzip", use_dictionary=False, data_page_version="2.0",
    column_encoding={"n": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY", "f": "BYTE_STREAM_SPLIT"})
`
	dir := t.TempDir()
	testenv.Output(t, testenv.Python(t, "pyarrow"), "-c", script, dir)
	for _, name := range []string{"int96", "encoded"} {
		checkRows(t, local(t, filepath.Join(dir, name)),
			"n:int64 missing:bool f:float64 local:timestamp instant:timestamptz price:decimal(18,2) text:string",
			"-7|-|0.1|1969-12-31T23:59:58.25|1969-12-31T23:59:58.25Z|-1.50|é\n",
			"8|-|-Infinity|-|-|-|-")
	}
	_, err := read(t, local(t, filepath.Join(dir, "int96")), "extra:string")
	if err == nil || !strings.Contains(err.Error(), `column "extra": it holds "[1]", which is no string`) {
		t.Errorf("a list was read as text: %v", err)
	}
}

func TestChangesAreCarriedOut(t *testing.T) {
	f := fileOf(t, "n:int64 day:date v:int64 v__text:string gone:string again:string",
		"1|2031-03-01|5|-|x|old", "-|-|-|six|y|old", "3|-|-|-|-|-")
	types := columns(t, "i:int64 d:decimal(5,2) day:date at:timestamp s:string")
	shout := func(cell table.Cell) (table.Cell, error) {
		return table.Cell{Tag: table.TagText, Text: append(bytes.ToUpper(cell.Text), '!')}, nil
	}
	f.Changes = []table.Change{
		{Kind: table.ChangeType, Column: "n", From: types[0].Type, To: types[1].Type},
		{Kind: table.ChangeType, Column: "day", From: types[2].Type, To: types[3].Type},
		{Kind: table.ChangeType, Column: "v", From: types[0].Type, To: types[4].Type, Convert: shout, Fold: "v__text"},
		{Kind: table.DropColumn, Column: "gone"},
		{Kind: table.AddColumn, Column: "again", To: types[0].Type},
	}
	checkRows(t, f, "n:decimal(5,2) day:timestamp v:string v__text:string again:int64",
		"1.00|2031-03-01T00:00:00|5!|-|-", "-|-|SIX!|-|-", "3.00|-|-|-|-")
	if got, want := datafile.Changed(f.Changes), []string{"n", "day", "v", "v__text", "gone"}; !slices.Equal(got, want) {
		t.Errorf("the changed columns are %q, want %q", got, want)
	}
}

func TestWideningThatAltersAValueIsRefused(t *testing.T) {
	f := fileOf(t, "n:int64", "1", "9007199254740993")
	target := &table.Table{Name: "t", Columns: columns(t, "n:float64")}
	f.Changes = []table.Change{{Kind: table.ChangeType, Column: "n", From: table.Type{Kind: table.Int64}, To: target.Columns[0].Type}}
	_, err := rewrite(t, target, nil, f)
	refused, ok := errors.AsType[*table.RefusedError](err)
	if !ok || refused.Table != "t" || refused.Column != "n" || !strings.Contains(err.Error(), "9007199254740993") {
		t.Errorf("got %v", err)
	}
}

func TestRowsAreFilteredAndNullsChecked(t *testing.T) {
	f := fileOf(t, "n:int64 s:string", "1|a", "-|b", "3|")
	target := &table.Table{Columns: columns(t, "s:string n:int64")}
	target.Columns[1].NotNull = true
	if _, err := rewrite(t, target, nil, f); err == nil || !strings.Contains(err.Error(), `column "n" holds a null`) {
		t.Errorf("got %v", err)
	}
	data, err := rewrite(t, target, func(cells []table.Cell) bool { return !cells[1].IsNull() }, f)
	if err != nil {
		t.Fatal(err)
	}
	checkRows(t, remote(data, new(int)), "n:int64 s:string", "1|a", "3|")
	checkRows(t, f, "other:int64", "-", "-", "-")
}

func TestOnlyTheWantedColumnsAreFetched(t *testing.T) {
	d := sample.Data{Table: &table.Table{Columns: columns(t, "key:int64 noise:string")}}
	random := rand.NewChaCha8([32]byte{})
	for i := range 2000 {
		noise := make([]byte, 10_000)
		_, _ = random.Read(noise)
		d.Rows = append(d.Rows, []table.Cell{{Tag: table.TagNumber, Text: []byte(strconv.Itoa(i))}, {Tag: table.TagText, Text: noise}})
	}
	data, taken := encode(t, d), 0
	rows, err := read(t, remote(data, &taken), "key:int64")
	if err != nil || len(rows) != 2000 || rows[1999] != "1999" || taken > len(data)/2 {
		t.Errorf("%d rows took %d of %d bytes: %v", len(rows), taken, len(data), err)
	}

	cut := remote(data[:len(data)-1], &taken)
	cut.Size++
	if _, err := cut.Columns(t.Context()); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("a file that is cut off gave %v", err)
	}
}
