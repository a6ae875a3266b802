package engine_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/source"
	parquetsource "github.com/unnest/unnest/source/parquet"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

type sale struct {
	ID    int64     `parquet:"id"`
	Ratio *float64  `parquet:"ratio"`
	Paid  bool      `parquet:"paid"`
	Price int64     `parquet:"price,decimal(2:12)"`
	Day   int32     `parquet:"day,date"`
	At    time.Time `parquet:"at,timestamp(microsecond)"`
	Shop  string    `parquet:"shop,dict"`
	Note  *string   `parquet:"note"`
	Tags  *tags     `parquet:"tags"`
}

type tags struct {
	IDs []int32 `parquet:"ids,list"`
}

// sales returns a Parquet file of some blocks. One row near its end has that note.
func sales(t *testing.T, note string) []byte {
	r := rand.New(rand.NewPCG(9, 10))
	rows := make([]sale, 24_000)
	for i := range rows {
		rows[i] = sale{
			ID: int64(i - 20_000), Paid: r.IntN(2) == 0, Price: r.Int64N(2000) - 1000, Day: r.Int32N(30_000),
			At: time.UnixMilli(r.Int64N(1e12)), Shop: fmt.Sprint("Größe ", r.IntN(50)),
		}
		if i < len(rows)/2 {
			rows[i].Tags = &tags{make([]int32, r.IntN(2))} // Later rows have only packed columns.
		}
		if r.IntN(4) > 0 {
			rows[i].Ratio = new(float64(r.IntN(999)) / math.Pow10(r.IntN(9)))
			rows[i].Note = new(strings.Repeat("n", r.IntN(200)))
		}
	}
	rows[0].Ratio = new(1e16)
	rows[19_000].Note = &note
	var file bytes.Buffer
	if err := pq.Write(&file, rows); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// The values of typed inputs reach a draft without becoming text.
func TestPackedColumnsChangeNoTable(t *testing.T) {
	const asText = `{"id":"a","ratio":"b","paid":"c","price":"d","day":"e","at":"f"}`
	usual := sales(t, "")
	for name, c := range map[string]struct {
		file          []byte
		before, after string
	}{
		"alone":           {file: usual},
		"text afterwards": {file: usual, after: asText},
		"text before":     {file: usual, before: asText},
		"a bad record":    {file: sales(t, "\xff")},
		"a large record":  {file: sales(t, strings.Repeat("x", 9<<20))},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := plan.Compile(spec.Default(), plan.Hooks{})
			if err != nil {
				t.Fatal(err)
			}
			load := func(threads int, wrap func(table.Sink) table.Sink) (text string, file []byte) {
				o := source.Options{Formats: []source.Format{parquetsource.Format()}}
				in, err := o.Reader("in.parquet", bytes.NewReader(c.file))
				if err != nil {
					t.Fatal(err)
				}
				inputs := append(append(settings{}.inputs([]string{c.before}), in), settings{}.inputs([]string{c.after})...)
				dir := t.TempDir()
				var out bytes.Buffer
				var options engine.Options
				options.Threads, options.Memory, options.Rejects = threads, 32<<20, io.Discard
				if _, err := engine.Run(t.Context(), engine.NewDataset(p), inputs, wrap(sink.Stream(&out, parquet.Format{})), options); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(filepath.Join(dir, "t.parquet"), out.Bytes(), 0o600); err != nil {
					t.Fatal(err)
				}
				text, err = parquetAsText(dir)
				if err != nil {
					t.Fatal(err)
				}
				return text, out.Bytes()
			}
			drafting := func(s table.Sink) table.Sink { return s }
			want, _ := load(1, func(s table.Sink) table.Sink { return waiting{s} })
			got, file := load(1, drafting)
			if got != want || strings.Count(got, "\n") < 24_000 {
				t.Errorf("with drafts: %.300s\nwithout: %.300s", got, want)
			}
			if _, other := load(3, drafting); !bytes.Equal(file, other) {
				t.Error("the file depends on the number of threads")
			}
		})
	}
}
