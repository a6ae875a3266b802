package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/source"
	arrowsource "github.com/unnest/unnest/source/arrow"
	parquetsource "github.com/unnest/unnest/source/parquet"
)

type order struct {
	ID        int64     `parquet:"id"`
	CreatedAt int64     `parquet:"created_at"`
	UpdatedAt int64     `parquet:"updated_at"`
	Paid      time.Time `parquet:"paid,timestamp(microsecond)"`
	Amount    *string   `parquet:"amount"`
	Never     *buyer    `parquet:"never"`
	Buyer     *buyer    `parquet:"buyer"`
}

type buyer struct {
	Tags    []string `parquet:"tags,list"`
	Payload *string  `parquet:"payload"`
	Address *address `parquet:"address"`
}

type address struct {
	Height *float64 `parquet:"height"`
	Home   *bool    `parquet:"home"`
}

// sometimes returns nil for one call in three.
func sometimes[T any](random *rand.Rand, value T) *T {
	if random.IntN(3) == 0 {
		return nil
	}
	return &value
}

func randomOrders(count int) []order {
	random := rand.New(rand.NewPCG(1, 2))
	orders := make([]order, count)
	for i := range orders {
		home := address{Height: sometimes(random, float64(random.IntN(9000))/8), Home: sometimes(random, i%2 == 0)}
		who := buyer{Tags: []string{"a", "b"}[:random.IntN(3)], Payload: sometimes(random, fmt.Sprintf(`{"n":%d}`, i)), Address: sometimes(random, home)}
		orders[i] = order{
			ID: int64(900 + i), CreatedAt: int64(1_700_000_000 + i), UpdatedAt: int64(1_700_000_000 + i), Paid: time.Unix(int64(i), 0),
			Amount: sometimes(random, fmt.Sprintf("%d.50", i)), Buyer: sometimes(random, who),
		}
	}
	orders[count-1].UpdatedAt = 17 // So late a value shows that these are no times.
	return orders
}

func asParquet(t *testing.T, orders []order) source.Input {
	t.Helper()
	var file bytes.Buffer
	path := filepath.Join(t.TempDir(), "orders.parquet")
	if err := parquet.Write(&file, orders); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	inputs, err := source.Options{Formats: []source.Format{parquetsource.Format()}}.Inputs(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return inputs[0]
}

func asArrow(t *testing.T, orders []order) source.Input {
	t.Helper()
	field := func(name string, of arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: of, Nullable: true}
	}
	text, whole := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64
	home := arrow.StructOf(field("Height", arrow.PrimitiveTypes.Float64), field("Home", arrow.FixedWidthTypes.Boolean))
	who := arrow.StructOf(field("Tags", arrow.ListOf(text)), field("Payload", text), field("Address", home))
	schema := arrow.NewSchema([]arrow.Field{
		field("ID", whole), field("CreatedAt", whole), field("UpdatedAt", whole), field("Paid", arrow.FixedWidthTypes.Timestamp_us),
		field("Amount", text), field("Never", who), field("Buyer", who),
	}, nil)
	rows, err := json.Marshal(orders)
	if err != nil {
		t.Fatal(err)
	}
	return arrowsource.Batches("orders", schema, func(yield func(arrow.RecordBatch, error) bool) {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewReader(rows))
		yield(batch, err)
	})
}

// limitedBlocks hands out blocks that can only be rendered, or else only be read by columns.
type limitedBlocks struct {
	source.Blocks
	rendersOnly bool
}

type blockWithColumns interface {
	source.Block
	columnar.Block
}

type unrendered struct{ blockWithColumns }

func (unrendered) Render(*source.Records) error { return os.ErrInvalid }

type withoutColumns struct{ blockWithColumns }

func (withoutColumns) Columns() (int, []columnar.Column) { return 0, nil }

func (b limitedBlocks) Next() (source.Block, error) {
	block, err := b.Blocks.Next()
	both, hasColumns := block.(blockWithColumns)
	switch {
	case !hasColumns:
		return block, err
	case b.rendersOnly:
		return withoutColumns{both}, nil
	default:
		return unrendered{both}, nil
	}
}

func TestColumnsTellWhatTheirTextWould(t *testing.T) {
	orders := randomOrders(3000)
	for name, open := range map[string]func(*testing.T, []order) source.Input{"Parquet": asParquet, "Arrow": asArrow} {
		report := func(rendersOnly bool) *Report {
			in := open(t, orders)
			blocks := in.Blocks
			in.Blocks = func(ctx context.Context) (source.Blocks, error) {
				all, err := blocks(ctx)
				return limitedBlocks{all, rendersOnly}, err
			}
			o := defaults()
			o.WantsKey = true
			r, err := Inspect(t.Context(), []source.Input{in}, o)
			if err != nil {
				t.Fatal(name, err)
			}
			return r
		}
		got, want := report(false), report(true)
		if !reflect.DeepEqual(got, want) || got.Records != int64(len(orders)) || got.Key == "" {
			t.Errorf("the columns of %s give\n%+v\nand its text\n%+v", name, got, want)
		}
	}
}
