package draft

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// wantBack loads a row for each cell into a column of that kind, and restores them.
func wantBack(t *testing.T, kind table.Kind, cells []table.Cell) {
	t.Helper()
	var rows [][]table.Cell
	for _, cell := range cells {
		rows = append(rows, []table.Cell{cell})
	}
	batch := table.NewBatch(rows)
	columns := new(Columns).With([]Column{{Slot: 0, EmptySlot: NoSlot, Type: table.Type{Kind: kind}, Spelled: true}})
	var loader Loader
	noted, err := loader.Load(nil, batch, columns)
	if err != nil {
		t.Fatal(err)
	}

	restorer := Restorer{Vectors: []vector.Vector{loader.Vectors.Vector(batch, 0)}}
	data := restorer.Rows(nil, len(cells), columns.List, []int{0}, noted, nil)
	restored := table.Batch(row.NewBatch(0, len(cells), data, columns.OfSlot))
	left := cells
	for got := range restored.All(1) {
		if got[0].Tag != left[0].Tag || string(got[0].Text) != string(left[0].Text) {
			t.Fatalf("%s with the tag %d came back as %s with %d", left[0].Text, left[0].Tag, got[0].Text, got[0].Tag)
		}
		left = left[1:]
	}
	if len(left) > 0 {
		t.Fatalf("%d rows did not come back", len(left))
	}
}

func cellsOf(tag table.Tag, texts ...string) []table.Cell {
	var cells []table.Cell
	for _, text := range texts {
		cells = append(cells, table.Cell{Tag: tag, Text: []byte(text)})
	}
	return cells
}

func fitsFloat(text string) bool {
	class := literal.ParseNumber([]byte(text)).Classify([]byte(text))
	return class == literal.Int || class == literal.Fraction
}

func TestFloatsComeBackAsSpelled(t *testing.T) {
	texts := []string{
		"0", "-0", "-0.0", "1.50", "1e3", "1E+03", "0.000", "9007199254740992", "-9007199254740992", "0.99999999999999999", "9.9999999999999999",
		"-0.30000000000000004", "0.00000000000000000000012345678901234567", "1.1000000000000000000000", "0." + strings.Repeat("0", 300) + "1",
	}
	random := rand.New(rand.NewPCG(1, 2))
	digits := func(count int) (text string) {
		for range count {
			// Runs of zeros and nines are where a carry goes wrong.
			text += string("0099123456789"[random.IntN([]int{4, 13}[len(texts)%2])])
		}
		return text
	}
	for range 50_000 {
		whole := "0"
		if count := random.IntN(17); count > 0 {
			whole = strconv.Itoa(1+random.IntN(9)) + digits(count-1)
		}
		sign := []string{"", "-"}[random.IntN(2)]
		texts = append(texts, sign+whole+"."+digits(1+random.IntN(20)))
		texts = append(texts, strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(24)-12), 'f', -1, 64))
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return !fitsFloat(text) })
	if len(texts) < 50_000 {
		t.Fatalf("only %d numbers fit a float", len(texts))
	}
	wantBack(t, table.Float64, append(cellsOf(table.TagNumber, texts...), cellsOf(table.TagNonFinite, "NaN", "-Infinity")...))
	wantBack(t, table.Float64, cellsOf(table.TagNumber, "1.50", "2.25"))
	wantBack(t, table.Float64, cellsOf(table.TagNumber, "1e3", "2e3"))
}

func TestTimesComeBackAsSpelled(t *testing.T) {
	for _, zone := range zones {
		var texts []string
		for _, day := range []string{"0001-01-01", "1969-12-31", "9999-12-31"} {
			for _, fraction := range []string{"", ".0", ".5", ".500", ".000001", ".123456000", "." + strings.Repeat("0", 300)} {
				for _, separator := range separators {
					texts = append(texts, fmt.Sprintf("%s%c23:59:59%s%s", day, separator, fraction, zone))
				}
			}
		}
		kind := table.TimestampTZ
		if zone == "" {
			kind = table.Timestamp
		}
		wantBack(t, kind, cellsOf(table.TagPlain, texts...))
		wantBack(t, kind, cellsOf(table.TagPlain, texts[0]))
	}
	wantBack(t, table.Date, cellsOf(table.TagPlain, "0001-01-01", time.DateOnly, "9999-12-31"))
}

func TestOtherValuesComeBackAsSpelled(t *testing.T) {
	wantBack(t, table.Int64, cellsOf(table.TagNumber, "0", "-0", "-9223372036854775808", "7"))
	wantBack(t, table.Bool, cellsOf(table.TagBool, "true", "false"))
	wantBack(t, table.String, slices.Concat(
		cellsOf(table.TagText, "", "7", strings.Repeat("long", row.Long)),
		cellsOf(table.TagNumber, "7"), cellsOf(table.TagBool, "true"), cellsOf(table.TagJSON, `"7"`, "[]"),
	))
}

func TestAValueWithoutAColumnIsAnError(t *testing.T) {
	columns := new(Columns).With([]Column{{Slot: 1, EmptySlot: NoSlot, Type: table.Type{Kind: table.String}}})
	batch := table.NewBatch([][]table.Cell{cellsOf(table.TagText, "lost", "kept")})
	withSlots := table.Batch(row.NewBatch(0, 1, (*row.Batch)(batch).Data(), columns.OfSlot))
	if _, err := new(Loader).Load(nil, &withSlots, columns); err == nil {
		t.Error("the value was dropped in silence")
	}
}
