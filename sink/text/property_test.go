package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// formula is the rule of isFormula, written another way.
var formula = func() *regexp.Regexp {
	const (
		blank     = `[\x00-\x20\x{85}\pZ\x{200b}\x{feff}]`
		name      = `\pL[0-9._０-９．＿]*`
		notRemark = `( *[)）]|[\pL ]*([^\pL )）]|$))`
		call      = name + `(\(|(` + blank + `|[)）])*[(（]` + notRemark + `)`
		outside   = `[|｜].*[!！]|'!`
	)
	return regexp.MustCompile(`(?s)^` + blank + `*([=＝]|[-+@－＋＠].*(` + call + `|` + outside + `))`)
}()

// plain writes each format in the most obvious way.
func plain(format table.Format, d sinktest.Data) []byte {
	var names cells
	for _, c := range d.Columns {
		names = append(names, sinktest.Cell(table.TagText, c.Name))
	}
	rows := func(yield func(cells) bool) {
		for _, b := range d.Batches {
			b.All(len(names))(yield)
		}
	}
	switch f := format.(type) {
	case CSV:
		out := plainLine(nil, f, names)
		for r := range rows {
			out = plainLine(out, f, r)
		}
		return out
	case Columns:
		lists := make([][]byte, len(names))
		for r := range rows {
			for i, c := range r {
				lists[i] = append(c.AppendJSON(lists[i]), ',')
			}
		}
		for i, list := range lists {
			lists[i] = fmt.Appendf(nil, "%s:[%s]", names[i].AppendJSON(nil), bytes.TrimSuffix(list, []byte(",")))
		}
		return fmt.Appendf(nil, "{%s}\n", bytes.Join(lists, []byte(",")))
	}
	var objects [][]byte
	for r := range rows {
		object := []byte("{")
		for i, c := range r {
			if !d.Unfilled || c.Tag != table.TagAbsent {
				object = append(c.AppendJSON(append(names[i].AppendJSON(object), ':')), ',')
			}
		}
		objects = append(objects, append(bytes.TrimSuffix(object, []byte(",")), '}'))
	}
	if format == (JSON{}) {
		return fmt.Appendf(nil, "[\n%s\n]\n", bytes.Join(objects, []byte(",\n")))
	}
	return append(bytes.Join(objects, []byte("\n")), '\n')
}

func plainLine(out []byte, f CSV, r cells) []byte {
	delimiter := ","
	if f.Tabs {
		delimiter = "\t"
	}
	for _, c := range r {
		if text := string(c.Text); !c.IsNull() {
			if !f.BareFormulas && formula.MatchString(text) {
				text = "'" + text
			}
			if text == "" || strings.ContainsAny(text, delimiter+"\"\r\n") {
				text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			}
			out = append(out, text...)
		}
		out = append(out, delimiter...)
	}
	return append(out[:len(out)-1], '\n')
}

func randomCell(r *rand.Rand) table.Cell {
	switch r.IntN(8) {
	case 0:
		return table.Cell{Tag: table.TagNull}
	case 1, 2:
		return num("-1" + strings.Repeat("7", r.IntN(70)))
	}
	special := strings.Split(`"|""|,|=|+|-|@|(| (|!|\|é|1`+"|\t|\n|\r|\x00", "|")
	special = append(special, "|")
	var text strings.Builder
	rarity := 1 << r.IntN(9)
	for i := range r.IntN([]int{3, 12, 40, 130, 130, 130, 130, 5000}[r.IntN(8)]) {
		if r.IntN(rarity) == 0 || i == 0 && r.IntN(3) == 0 {
			text.WriteString(special[r.IntN(len(special))])
		} else {
			text.WriteByte('a')
		}
	}
	return str(text.String())
}

// randomTable has what the engine's batches have: cells in any order, slots
// that are no column, and nulls beside the value of a column.
func randomTable(r *rand.Rand) sinktest.Data {
	columns := make([]string, 1+r.IntN([]int{3, 34, 130}[r.IntN(3)]))
	for i := range columns {
		columns[i] = string(randomCell(r).Text)
	}
	d := sinktest.New("t", columns, 1)
	d.Unfilled = r.IntN(2) == 0
	n := len(columns)
	slots := make([]int32, 2*n+1)
	for i := range slots {
		slots[i] = int32(i % n)
	}
	slots[2*n] = -1
	for seq := range 1 + r.IntN(3) {
		var data []byte
		rows := 1 + r.IntN(6)
		// The assembly has a loop for as long as cells are in order, with few empty ones between them.
		orderedRows := r.IntN(rows + 1)
		for i := range rows {
			order, at := r.Perm(len(slots))[:r.IntN(len(slots)+1)], len(data)
			if i < orderedRows {
				slices.Sort(order)
			}
			data = row.Begin(data)
			for _, slot := range order {
				c := table.Cell{Tag: table.TagNull}
				if slot < n || slot == 2*n {
					c = randomCell(r)
				}
				data = row.AppendCell(data, uint32(slot), uint8(c.Tag), c.Text)
			}
			row.End(data, at)
		}
		data = append(data, bytes.Repeat([]byte(`",(|`), row.Pad/4)...)[:len(data)]
		batch := table.Batch(row.NewBatch(seq, rows, data, slots))
		d.Batches = append(d.Batches, &batch)
	}
	return d
}

// Batches without padding take the portable path on every processor.
func TestAgainstPlainEncoders(t *testing.T) {
	for seed := range uint64(200) {
		d := randomTable(rand.New(rand.NewPCG(seed, 1)))
		for _, path := range []string{"padded", "bare"} {
			for _, format := range formats {
				var out bytes.Buffer
				if _, err := sinktest.Run(t.Context(), sink.Stream(&out, format), d); err != nil {
					t.Fatal(err)
				}
				if want := plain(format, d); !bytes.Equal(out.Bytes(), want) {
					got := out.Bytes()
					for len(got) > 0 && len(want) > 0 && got[0] == want[0] {
						got, want = got[1:], want[1:]
					}
					t.Fatalf("seed %d, %s, %#v, from the first difference:\n got %.80q\nwant %.80q", seed, path, format, got, want)
				}
			}
			for _, b := range d.Batches {
				packed := (*row.Batch)(b)
				*packed = row.NewBatch(b.Seq, b.Rows, slices.Clip(packed.Data()), packed.Slots())
			}
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	short := func(i int) table.Cell {
		if i%2 == 0 {
			return num(fmt.Sprint(r.IntN(1e6)))
		}
		return str(strings.Repeat("w", 3+r.IntN(20)))
	}
	long := func(i int) table.Cell {
		if i%8 > 0 {
			return short(i)
		}
		return str(strings.Repeat("some words of a \"long\" text,\nwhich goes on and on and on, and on and on "[r.IntN(9):], 1+r.IntN(9)))
	}
	for _, shape := range []struct {
		name                string
		rows, columns, fill int
		cell                func(int) table.Cell
	}{{"short", 4000, 16, 1, short}, {"long", 600, 131, 4, long}, {"sparse", 2000, 5000, 200, short}} {
		rows, filled := make([]cells, shape.rows), 0
		for i := range rows {
			rows[i] = make(cells, shape.columns)
			for j := range rows[i] {
				if r.IntN(shape.fill) == 0 {
					rows[i][j] = shape.cell(j)
					filled++
				}
			}
		}
		d := sinktest.New("t", slices.Repeat([]string{"column"}, shape.columns), len(rows), rows...)
		for _, format := range []table.Format{CSV{}, NDJSON{}} {
			b.Run(shape.name+format.Extension(), func(b *testing.B) {
				w, err := format.NewWriter(b.Context(), io.Discard, &d.Table)
				e := w.Encoder()
				b.SetBytes(int64(len((*row.Batch)(d.Batches[0]).Data())))
				for b.Loop() {
					err = errors.Join(err, e.Encode(d.Batches[0]), e.Flush())
				}
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*filled), "ns/cell")
			})
		}
	}
}

func TestEmptyFieldsBetweenCells(t *testing.T) {
	// The assembly writes the delimiters of up to 32 at once.
	const columns = 68
	names := slices.Repeat([]string{"c"}, columns)
	for first := range columns {
		for second := first; second < columns; second++ {
			r := make(cells, columns)
			r[first], r[second] = num("1"), str("a")
			d := sinktest.New("t", names, 2, r, r)
			var out bytes.Buffer
			if _, err := sinktest.Run(t.Context(), sink.Stream(&out, CSV{}), d); err != nil {
				t.Fatal(err)
			}
			if want := plain(CSV{}, d); !bytes.Equal(out.Bytes(), want) {
				t.Fatalf("with cells at %d and %d:\n got %s\nwant %s", first, second, out.Bytes(), want)
			}
		}
	}
}
