package vector

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// placed is a value of a column, and its row.
type placed struct {
	row  uint32
	text string
}

// randomRows returns rows with the cells of some slots, and the values that each column should get.
// They differ from each other in about one cell of so many.
func randomRows(random *rand.Rand, rows int, slots []int32, columns, oneIn int) (data []byte, want [][]placed) {
	want = make([][]placed, columns)
	for r := range rows {
		start := len(data)
		data = row.Begin(data)
		for slot, column := range slots {
			tag, length := table.TagPlain, random.IntN(12)
			switch luck := random.IntN(oneIn); {
			case luck == 0:
				continue
			case luck == 1 || slot%7 == 3:
				tag, length = table.TagNull, 0
			case luck == 2:
				tag = table.TagText
			case luck == 3 || slot == 12:
				length = []int{row.Long / 2, row.Long/2 + 1, row.Long - 1, row.Long, 2 * row.Long}[random.IntN(5)]
			}
			text := strings.Repeat(string(rune('a'+r%26)), length)
			data = row.AppendCell(data, uint32(slot), uint8(tag), []byte(text))
			if column >= 0 && tag != table.TagNull {
				want[column] = append(want[column], placed{uint32(r), text})
			}
		}
		row.End(data, start)
	}
	return slices.Grow(data, row.Pad), want
}

func TestScatterGivesEachColumnItsValuesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var set Set
	for round := range 300 {
		columns := random.IntN(15)
		slots := []int32{-1}
		for column := range columns {
			slots = append(slots, int32(column))
		}
		random.Shuffle(len(slots), func(i, j int) { slots[i], slots[j] = slots[j], slots[i] })
		rows := random.IntN(100)
		data, want := randomRows(random, rows, slots, columns, []int{3, 40, 10_000}[round%3])

		batch := table.Batch(row.NewBatch(0, rows, data, slots))
		set.SetColumns(make([]table.Column, columns))
		if err := set.Scatter(&batch); err != nil {
			t.Fatal(err)
		}
		for column := range columns {
			var got []placed
			v := set.Vector(&batch, column)
			for i, span := range v.Values {
				got = append(got, placed{v.Rows[i], string(literal.SpanText(data, span))})
			}
			if !slices.Equal(got, want[column]) {
				t.Fatalf("round %d: column %d has %d values, which differ from the %d of its rows", round, column, len(got), len(want[column]))
			}
		}
	}
}
