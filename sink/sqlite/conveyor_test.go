package sqlite

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/table"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sampleRows returns rows with every class of value, of which a few are too large for a page.
func sampleRows(columns, count int) (*table.Table, [][]table.Cell) {
	kinds := []table.Kind{table.String, table.Int64, table.Float64, table.Bytes, table.Bool}
	t := &table.Table{Name: "t"}
	for i := range columns {
		t.Columns = append(t.Columns, table.Column{Name: fmt.Sprint("x", i), Type: table.Type{Kind: kinds[i%len(kinds)]}})
	}
	r := rand.New(rand.NewPCG(1, 2))
	rows := make([][]table.Cell, count)
	for i := range rows {
		for _, c := range t.Columns {
			text := strings.Repeat("é\x00'", r.IntN(3)*r.IntN(20))
			cell := map[table.Kind]table.Cell{
				table.String:  {Tag: table.TagText, Text: []byte(text)},
				table.Int64:   {Tag: table.TagNumber, Text: fmt.Append(nil, int64(r.Uint64())>>r.IntN(64))},
				table.Float64: {Tag: table.TagNumber, Text: fmt.Append(nil, r.NormFloat64())},
				table.Bytes:   {Tag: table.TagPlain, Text: base64.StdEncoding.AppendEncode([]byte{}, []byte(text))},
				table.Bool:    {Tag: table.TagBool, Text: fmt.Append(nil, r.IntN(2) == 0)},
			}[c.Type.Kind]
			if r.IntN(4) == 0 {
				cell = table.Cell{}
			}
			rows[i] = append(rows[i], cell)
		}
		if i%(count/10) == 1 {
			rows[i][0] = table.Cell{Tag: table.TagPlain, Text: []byte(strings.Repeat("x", largestRecord-400+r.IntN(800)))}
		}
	}
	return t, rows
}

// loadAndDump loads rows in batches of so many, with the leaves numbered from firstLeaf on.
// It returns what the table then holds, and whether the conveyor has brought any of that.
func loadAndDump(t *testing.T, encoding string, shape *table.Table, rows [][]table.Cell, batchRows int, firstLeaf int64) ([][]string, bool) {
	ctx := t.Context()
	d := &database{path: filepath.Join(t.TempDir(), "db")}
	check(t, d.connect(ctx))
	defer func() { check(t, d.Close()) }()
	var definitions, shown []string
	for _, c := range shape.Columns {
		definitions = append(definitions, c.Name+" "+d.Type(c.Type))
		shown = append(shown, fmt.Sprintf("typeof(%s) || iif(typeof(%[1]s) = 'text', hex(%[1]s), quote(%[1]s))", c.Name))
	}
	check(t, d.conn.Exec("PRAGMA encoding = '"+encoding+"'; BEGIN; CREATE TABLE t ("+strings.Join(definitions, ",")+")"))

	w, err := d.Load(ctx, "main.t", shape, true)
	check(t, err)
	if d.conveyor != nil {
		d.conveyor.leaves.Store(firstLeaf)
	}
	e := w.Encoder()
	for batch := range slices.Chunk(rows, batchRows) {
		check(t, e.Encode(table.NewBatch(batch)))
		check(t, e.Flush())
	}
	_, err = w.Close()
	check(t, err)
	check(t, d.Commit(ctx))
	dump, err := d.query(ctx, "SELECT "+strings.Join(shown, ",")+" FROM t ORDER BY rowid")
	check(t, err)
	return dump, d.conveyor != nil && d.conveyor.name != ""
}

func TestPackedRowsArriveAsBoundOnesDo(t *testing.T) {
	for _, c := range []struct {
		name, encoding string
		columns, rows  int
		firstLeaf      int64
	}{
		{"one column", "UTF-8", 1, 4000, 0},
		{"across two branches", "UTF-8", 7, 2000, fanOut - 5},
		{"up to the last leaf", "UTF-8", 7, 2000, mostLeaves - 5},
		{"headers of about 127 bytes", "UTF-8", 115, 200, 0},
		{"the most columns", "UTF-8", maxColumns, 20, 0},
		{"another encoding", "UTF-16le", 7, 400, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			shape, rows := sampleRows(c.columns, c.rows)
			want, isPacked := loadAndDump(t, c.encoding, shape, rows, 1, 0)
			if isPacked || len(want) != len(rows) {
				t.Fatalf("single rows were packed, or %d of %d have arrived", len(want), len(rows))
			}
			got, isPacked := loadAndDump(t, c.encoding, shape, rows, len(rows)/2+3, c.firstLeaf)
			if isPacked != (c.encoding == "UTF-8") {
				t.Errorf("packed is %t", isPacked)
			}
			if !reflect.DeepEqual(got, want) {
				t.Error("the rows differ")
			}
		})
	}
}
