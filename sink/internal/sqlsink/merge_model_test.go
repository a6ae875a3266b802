package sqlsink_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

var mergeSeeds = flag.Int("merge.seeds", 8, "how many random histories the merges are held against their model")

// order is a record of the random histories. Its items are exploded or a list, and
// each of its boxes is a child row with children of its own.
type order struct {
	key, version int
	gone         bool
	note         string // is left out if empty
	items        []int
	boxes        [][]int
}

// orderShape is the options of a history.
type orderShape struct{ explodes, hasChildren, versioned bool }

// tableOptions returns the options that any run can take, and options those of a merge.
func (s orderShape) tableOptions() []unnest.Option {
	options := []unnest.Option{key("k")}
	if s.explodes {
		options = append(options, explode("items"))
	}
	if s.hasChildren {
		options = append(options, child("boxes"), child("boxes[].parts"))
	}
	return options
}

func (s orderShape) options() []unnest.Option {
	options := append(s.tableOptions(), deleteWhen("gone", "true"))
	if s.versioned {
		options = append(options, newest("ver"))
	}
	return options
}

func randomInts(random *rand.Rand, most int) []int {
	ints := []int{}
	for range random.IntN(most + 1) {
		ints = append(ints, random.IntN(4))
	}
	return ints
}

// randomOrders returns orders with few keys, and versions that are all different.
func randomOrders(random *rand.Rand, count int) (orders []order) {
	for _, version := range random.Perm(count) {
		o := order{key: random.IntN(6), version: version - 5, gone: random.IntN(4) == 0, items: randomInts(random, 4)}
		o.note = strings.Repeat("x", random.IntN(3))
		for range random.IntN(3) {
			o.boxes = append(o.boxes, randomInts(random, 2))
		}
		orders = append(orders, o)
	}
	return orders
}

func jsonList(ints []int) string { return strings.ReplaceAll(fmt.Sprint(ints), " ", ",") }

func (o order) json() string {
	var boxes []string
	for _, parts := range o.boxes {
		boxes = append(boxes, fmt.Sprintf(`{"size":%d,"parts":%s}`, len(parts), jsonList(parts)))
	}
	text := fmt.Sprintf(`{"k":%d,"boxes":[%s],"items":%s,"ver":%d`, o.key, strings.Join(boxes, ","), jsonList(o.items), o.version)
	if o.note != "" {
		text += `,"note":"` + o.note + `"`
	}
	if o.gone {
		text += `,"gone":true`
	}
	return text + "}\n"
}

// mergeModel holds the record that has won for each key, even if it is a deletion.
type mergeModel struct {
	orderShape
	winners map[int]order
}

// merge takes the orders of one run, and returns what its report must count.
func (m *mergeModel) merge(orders []order) table.Merged {
	before := maps.Clone(m.winners)
	changed := map[int]bool{}
	for _, o := range orders {
		rival, known := m.winners[o.key]
		if !m.versioned || !known || o.version >= rival.version {
			m.winners[o.key] = o
			changed[o.key] = true
		}
	}
	counts := table.Merged{Stale: int64(len(orders) - len(changed))}
	for k := range changed {
		stored, known := before[k]
		switch {
		case m.winners[k].gone:
			counts.Deleted++
		case known && !stored.gone:
			counts.Updated++
		default:
			counts.Inserted++
		}
	}
	return counts
}

// rows returns a line for each row of the three tables, sorted.
func (m *mergeModel) rows() (rows []string) {
	for _, o := range m.winners {
		if o.gone {
			continue
		}
		cells := []string{jsonList(o.items)}
		if m.explodes {
			cells = strings.Split(strings.Trim(jsonList(o.items), "[]"), ",")
		}
		for _, cell := range cells {
			rows = append(rows, fmt.Sprintf("root|%d|%d|%s|%s", o.key, o.version, o.note, cell))
		}
		if !m.hasChildren {
			continue
		}
		for i, parts := range o.boxes {
			rows = append(rows, fmt.Sprintf("box|%d|%d|%d", o.key, i, len(parts)))
			for j, part := range parts {
				rows = append(rows, fmt.Sprintf("part|%d|%d|%d|%d", o.key, i, j, part))
			}
		}
	}
	slices.Sort(rows)
	return rows
}

// expectModel holds the tables against the model. A row whose links are wrong shows with nulls.
func (db database) expectModel(m *mergeModel) {
	db.Helper()
	query := "SELECT 'root', k, ver, coalesce(note, ''), coalesce(CAST(items AS TEXT), '') FROM t;"
	if m.hasChildren {
		query += `SELECT 'box', k, _index, size FROM t__boxes b LEFT JOIN t ON t._id = b._parent_id AND k = _root_k;
			SELECT 'part', k, b._index, p._index, value FROM t__boxes__parts p
			LEFT JOIN t__boxes b ON b._id = p._parent_id LEFT JOIN t ON t._id = p._root_id AND t._id = b._parent_id`
	}
	got := strings.Fields(db.sql(query))
	slices.Sort(got)
	if want := m.rows(); !slices.Equal(got, want) {
		db.Fatalf("the tables differ from the model\n got: %q\nwant: %q", got, want)
	}
}

// deliver merges orders in runs of random sizes, and checks the tables after each.
func (db database) deliver(random *rand.Rand, shape orderShape, orders []order) *mergeModel {
	db.Helper()
	model := &mergeModel{orderShape: shape, winners: map[int]order{}}
	// This one makes all tables and columns, so that they can be asked for.
	first := order{key: -1, note: "x", items: []int{1}, boxes: [][]int{{1}}}
	db.load(sink.Replace, first.json(), shape.tableOptions()...)
	model.merge([]order{first})

	var input string
	for len(orders) > 0 {
		run := orders[:1+random.IntN(min(len(orders), 12))]
		orders = orders[len(run):]
		input = ""
		for _, o := range run {
			input += o.json()
		}
		report := db.load(sink.Merge, input, shape.options()...)
		if want := model.merge(run); *report.Merged != want {
			db.Fatalf("the report counts %+v, want %+v, for\n%s", *report.Merged, want, input)
		}
		db.expectModel(model)
	}
	// Running the last merge again changes nothing. The order of a dump is not certain.
	sorted := func() []string { return slices.Sorted(strings.Lines(db.dump() + "\n")) }
	before := sorted()
	db.load(sink.Merge, input, shape.options()...)
	if after := sorted(); !slices.Equal(before, after) {
		db.Fatalf("the same merge has changed the tables\n now: %q\nwere: %q", after, before)
	}
	return model
}

func TestMergesAgreeWithAModel(t *testing.T) {
	onAll(t, func(db database) {
		for seed := range *mergeSeeds {
			db.Logf("seed %d", seed)
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			shape := orderShape{explodes: seed&1 != 0, hasChildren: seed&2 != 0, versioned: seed&4 != 0}
			orders := randomOrders(random, 24)
			inOrder := db.deliver(random, shape, orders)
			if !shape.versioned {
				continue
			}
			// Some records come twice, and all in another order.
			orders = slices.Concat(orders, orders[:6])
			random.Shuffle(len(orders), func(i, j int) { orders[i], orders[j] = orders[j], orders[i] })
			db.deliver(random, shape, orders)
			db.expectModel(inOrder)
		}
	})
}
