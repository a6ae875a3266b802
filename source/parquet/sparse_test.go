package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/sourcetest"
	"github.com/unnest/unnest/source/internal/value"
)

type visit struct {
	ID    *int64 `parquet:"id"`
	Place *venue `parquet:"place"`
}

type venue struct {
	Floor *int64  `parquet:"floor,dict"`
	Rooms []int64 `parquet:"rooms,list"`
	Name  *string `parquet:"name"`
}

// visits returns a file whose members are null for runs of rows of all lengths, and its lines.
func visits(t *testing.T, options ...pq.WriterOption) (file []byte, lines []string) {
	r := rand.New(rand.NewPCG(3, 4))
	rows := make([]visit, 20_000)
	var has [4]bool
	for i := range rows {
		if r.IntN(1<<(i/2500)) == 0 {
			flipped := r.IntN(len(has))
			has[flipped] = !has[flipped]
		}
		var members []string
		if has[0] {
			rows[i].ID = new(int64(i))
			members = append(members, fmt.Sprintf(`"id":%d`, i))
		}
		if has[1] {
			p, floor, name := &venue{Rooms: []int64{1, int64(i)}}, "null", "null"
			if has[2] {
				p.Floor, floor = new(int64(i%5)), fmt.Sprint(i%5)
			}
			if has[3] {
				p.Name, name = new(fmt.Sprint(i)), fmt.Sprintf(`"%d"`, i)
			}
			rows[i].Place = p
			members = append(members, fmt.Sprintf(`"place":{"floor":%s,"rooms":[1,%d],"name":%s}`, floor, i, name))
		}
		lines = append(lines, "{"+strings.Join(members, ",")+"}\n")
	}
	var buffer bytes.Buffer
	if err := pq.Write(&buffer, rows, options...); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes(), lines
}

func TestRunsOfNulls(t *testing.T) {
	const shape = `^s{"id":0,"place":{"floor":0,"rooms":[0],"name":""}}` + "\n"
	for _, pageSize := range []int{200, 1 << 20} {
		file, lines := visits(t, pq.PageBufferSize(pageSize), pq.MaxRowsPerRowGroup(19_000))
		sourcetest.Expect(t, sourcetest.Piped(t, "a.parquet", file, Format()), shape+strings.Join(lines, ""))
	}
}

// A block must hold many rows although they have many nulls, and still be rendered in small parts.
func TestWideSparseObjectsGiveFewBlocksInSmallParts(t *testing.T) {
	const columns, rows = 300, 2000
	members := pq.Group{}
	for i := range columns {
		members[fmt.Sprintf("member%04d", i)] = pq.Optional(pq.Int(64))
	}
	var file bytes.Buffer
	w := pq.NewWriter(&file, pq.NewSchema("", pq.Group{"wide": members}))
	for i := range rows {
		row := make(pq.Row, columns)
		for column := range row {
			row[column] = pq.NullValue().Level(0, 0, column)
		}
		row[i%columns] = pq.Int64Value(int64(i)).Level(0, 1, i%columns)
		if _, err := w.WriteRows([]pq.Row{row}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}

	var blocks, parts int
	err := sourcetest.Each(sourcetest.Piped(t, "a.parquet", file.Bytes(), Format()), func(b source.Block, whole *source.Records) {
		if _, ok := b.(columnar.Block); !ok {
			return
		}
		blocks++
		const skipped = 7
		left := slices.Collect(bytes.Lines(whole.Text))[skipped:]
		err := columnar.InParts(b, skipped, func() (int, error) {
			var part source.Records
			err := b.Render(&part)
			lines := bytes.Count(part.Text, []byte("\n"))
			first, _ := b.Origin(0)
			if int(first) != rows-len(left)+1 || len(part.Text) > 3*value.RenderedSize || !bytes.Equal(part.Text, bytes.Join(left[:lines], nil)) {
				t.Errorf("part %d starts at row %d, and has %d bytes: %.80s", parts, first, len(part.Text), part.Text)
			}
			left = left[lines:]
			parts++
			return lines, err
		})
		if err != nil || len(left) > 0 {
			t.Errorf("%d rows were left: %v", len(left), err)
		}
	})
	if err != nil || blocks != 1 || parts < 2 {
		t.Errorf("got %d blocks in %d parts: %v", blocks, parts, err)
	}
}
