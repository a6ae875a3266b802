package parquet

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/plumbing/budget"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/sourcetest"
	"github.com/unnest/unnest/source/internal/value"
)

func TestFilesOfPyArrow(t *testing.T) {
	sourcetest.ExpectFiles(t, sourcetest.Python(t, `
import pyarrow.parquet as pq
t = typed(TYPES)
pq.write_table(t, 'typed.data')
pq.write_table(t, 'typed.plain.data', use_dictionary=False, store_decimal_as_integer=True, data_page_version='2.0')
pq.write_table(t[:0], 'empty.data')

t = nested(12000)
small = dict(data_page_size=300, write_batch_size=7)
pq.write_table(t, 'nested.data', row_group_size=5000)
pq.write_table(t, 'nested.fallback.data', dictionary_pagesize_limit=2000, write_page_checksum=True, compression='none', **small)
pq.write_table(t, 'nested.v2.data', data_page_version='2.0', compression='zstd', use_compliant_nested_type=False, **small)
pq.write_table(t, 'nested.delta.data', use_dictionary=False, compression='gzip', column_encoding={
    'id': 'DELTA_BINARY_PACKED', 'kind': 'DELTA_LENGTH_BYTE_ARRAY', 'text': 'DELTA_BYTE_ARRAY',
    'items.list.element.n': 'BYTE_STREAM_SPLIT', 'items.list.element.on': 'RLE'})
pq.write_table(t, 'nested.lz4.data', compression='lz4')
pq.write_table(t, 'nested.brotli.data', compression='brotli', compression_level=1)

pq.write_table(pa.table({'t': [noon]}), 'int96.data', use_deprecated_int96_timestamps=True)
expect('int96', ['^s{"t":^t"1970-01-01T00:00:00"}', '{"t":^t"2024-02-29T12:00:00.5"}'])
pq.write_table(pa.table([[None, 1], [2, None]], ['a', 'a']), 'twice.data')
expect('twice', ['^s{"a":0,"a":0}', '{"a":null,"a":2}', '{"a":1,"a":null}'])
`), Format())
}

func TestFilesOfDuckDB(t *testing.T) {
	sourcetest.ExpectFiles(t, sourcetest.Python(t, `
import duckdb
t = nested(12000)
for version in 'v1', 'v2':
    duckdb.sql(f"copy t to 'nested.{version}.data' (format parquet, parquet_version {version})")

duckdb.sql("""copy (select interval '14 months 2 days 3.5 seconds' p, 'b'::enum('a', 'b') e, 1.5::decimal(4,2) d, time '24:00:00' t)
    to 'own.data' (format parquet)""")
expect('own', ['^s{"p":"PT0S","e":"","d":^d04020.00,"t":"00:00:00"}', '{"p":"P14M2DT3.5S","e":"b","d":^d04021.50,"t":"24:00:00"}'])

duckdb.sql("""copy (select unnest([{a: [date '2024-01-02', null]}::variant, {c: 1.5}::variant, {a: 2}::variant, true::variant]) v)
    to 'variant.data' (format parquet)""")
expect('variant', ['^s{"v":null}', '{"v":{"a":[^t"2024-01-02",null]}}', '{"v":{"c":^d02011.5}}', '{"v":{"a":2}}', '{"v":true}'])
`, "duckdb"), Format())
}

// The examples of the format's rules for backward compatibility.
func TestOldListsAndMaps(t *testing.T) {
	field := func(repetition format.FieldRepetitionType, name string, children int32, annotation ...deprecated.ConvertedType) format.SchemaElement {
		e := format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(children)}
		if children == 0 {
			e.Type = thrift.New(format.Int32)
		}
		for _, a := range annotation {
			e.ConvertedType = thrift.New(a)
		}
		return e
	}
	list, x := field(format.Optional, "l", 1, deprecated.List), field(format.Required, "x", 0)
	for _, c := range []struct {
		want   string
		fields []format.SchemaElement
	}{
		{`[0]`, []format.SchemaElement{field(format.Repeated, "l", 0)}},
		{`[{"x":0}]`, []format.SchemaElement{field(format.Repeated, "l", 1), x}},
		{`[0]`, []format.SchemaElement{list, field(format.Repeated, "element", 0)}},
		{`[0]`, []format.SchemaElement{list, field(format.Repeated, "bag", 1), x}},
		{`[{"x":0,"x":0}]`, []format.SchemaElement{list, field(format.Repeated, "element", 2), x, x}},
		{`[{"x":0}]`, []format.SchemaElement{list, field(format.Repeated, "array", 1), x}},
		{`[{"x":0}]`, []format.SchemaElement{list, field(format.Repeated, "l_tuple", 1), x}},
		{`[[0]]`, []format.SchemaElement{list, field(format.Repeated, "array", 1, deprecated.List), field(format.Repeated, "array", 0)}},
		{`null`, []format.SchemaElement{field(format.Optional, "l", 1, deprecated.MapKeyValue), field(format.Repeated, "map", 2), x, x}},
		{`[0]`, []format.SchemaElement{field(format.Optional, "l", 1, deprecated.Map), field(format.Repeated, "key_value", 1), x}},
	} {
		s, err := readSchema(append([]format.SchemaElement{field(format.Required, "root", 1)}, c.fields...))
		if err != nil {
			t.Fatal(err)
		}
		if got := string(s.root.children[0].appendSample(nil)); got != c.want {
			t.Errorf("%v: got %s, want %s", c.fields, got, c.want)
		}
	}
}

type order struct {
	ID    int64   `parquet:"id,delta"`
	Note  *string `parquet:"note,dict"`
	Items []item  `parquet:"items"`
}

type item struct {
	Price float64  `parquet:"price"`
	Tags  []string `parquet:"tags,list"`
}

// orders returns a file of one row group, and the lines that it must give.
func orders(t testing.TB, n int, options ...pq.WriterOption) (file []byte, want string) {
	rows, note := make([]order, n), "gift"
	lines := []string{`^s{"id":0,"note":"","items":[{"price":0.0,"tags":[""]}]}`}
	for i := range rows {
		rows[i] = order{ID: int64(i)}
		line := fmt.Sprintf(`{"id":%d,"items":[]}`, i)
		if i%2 == 1 {
			rows[i].Note, rows[i].Items = &note, []item{{1.5, []string{"a", "b"}}, {2, nil}}
			line = fmt.Sprintf(`{"id":%d,"note":"gift","items":[{"price":1.5,"tags":["a","b"]},{"price":2.0,"tags":[]}]}`, i)
		}
		lines = append(lines, line)
	}
	var buffer bytes.Buffer
	if err := pq.Write(&buffer, rows, options...); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes(), strings.Join(lines, "\n") + "\n"
}

func TestLargeRowGroupGivesSmallBlocks(t *testing.T) {
	file, want := orders(t, 100_000)
	sourcetest.Expect(t, sourcetest.Piped(t, "a.parquet", file, Format()), want)
	next := int64(0) // the shape is record 0
	err := sourcetest.Each(sourcetest.Piped(t, "a.parquet", file, Format()), func(b source.Block, records *source.Records) {
		if line, _ := b.Origin(0); line != next || len(records.Text) > 2*value.RenderedSize || !records.Typed {
			t.Errorf("a block of %d bytes starts at %d, want %d", len(records.Text), line, next)
		}
		next += int64(bytes.Count(records.Text, []byte("\n")))
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestPagesOverTheBudget(t *testing.T) {
	for _, version := range []int{1, 2} {
		file, want := orders(t, 100_000, pq.DataPageVersion(version), pq.PageBufferSize(200_000), pq.MaxRowsPerRowGroup(60_000))
		for _, threads := range []int{1, 4} {
			in := sourcetest.Piped(t, "a.parquet", file, Format())
			blocks, err := in.Blocks(budget.ForReader(t.Context(), threads))
			if err != nil {
				t.Fatal(err)
			}
			r := blocks.(*reader)
			r.stowage.free = 0
			in.Blocks = func(context.Context) (source.Blocks, error) { return r, nil }
			sourcetest.Expect(t, in, want)
			if r.stowage.file == nil {
				t.Error("no page was stowed")
			}
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	file, _ := orders(t, 9)
	for size := 1; size < len(file); size += 7 {
		if _, err := sourcetest.Text(sourcetest.Piped(t, "a.parquet", file[:size], Format())); err == nil {
			t.Fatalf("the first %d bytes were read", size)
		}
	}
	for i := range file {
		damaged := slices.Clone(file)
		damaged[i] ^= 1 << (i % 8)
		sourcetest.Survive(t, damaged, Format())
	}
}

func FuzzRead(f *testing.F) {
	for _, version := range []int{1, 2} {
		file, _ := orders(f, 5, pq.DataPageVersion(version))
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) { sourcetest.Survive(t, file, Format()) })
}
