package sinktest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// Lake is a kind of sink that keeps tables as Parquet files in a store. Its methods
// put it through bad days, with whole runs that load orders and their items.
type Lake struct {
	// NewStore returns an empty store each time.
	NewStore func(*testing.T) sink.Store
	// Appending returns a new sink that appends, or that merges by the column "order".
	Appending func(sink.Store) table.Sink
	// Starting, if set, returns the sink of the first run in place of Appending.
	Starting func(sink.Store) table.Sink
	// Files names the files that a reader takes for a table now, if it has any.
	Files func(t *testing.T, store sink.Store, tableName string) []string
	// Tidy, if set, checks that a store holds nothing that a failed run has left.
	Tidy func(*testing.T, sink.Store)
	// Flags are further flags of each run. Every record has a column "site" to partition by.
	Flags []config.Setting
}

// order returns a record that has two items. One with a fraction widens the column
// "amount" of both tables, and brings a third table.
func order(number int, fraction string) string {
	items := fmt.Sprintf(`[{"order":%d,"amount":1%s},{"order":%[1]d,"amount":2}]`, number, fraction)
	record := fmt.Sprintf(`{"order":%d,"site":"s%d","amount":3%s,"items":%s`, number, number%2, fraction, items)
	if fraction != "" {
		record += fmt.Sprintf(`,"refunds":[{"order":%d}]`, number)
	}
	return record + "}\n"
}

// Faults lets a commit of three tables, which also widens two of them, meet each of
// the faults at each of its steps. No reader may see a row twice, and after the next
// run each row must be there once, with its parent.
func (l Lake) Faults(t *testing.T, faults ...Fault) {
	for _, fault := range faults {
		t.Run(string(fault), func(t *testing.T) {
			for changes := 0; !t.Failed(); changes++ {
				if !l.meetFault(t, fault, changes) {
					t.Logf("the run has %d steps", changes)
					return
				}
			}
		})
	}
}

// meetFault reports whether the run got as far as its fault.
func (l Lake) meetFault(t *testing.T, fault Fault, changes int) (struck bool) {
	store, inputs := l.NewStore(t), t.TempDir()
	load := func(to table.Sink) error { return l.load(t, inputs, to, true) }
	addInput(t, inputs, "1", order(1, "")+order(2, ""))
	if l.Starting != nil {
		must(t, load(l.Starting(store)))
		addInput(t, inputs, "2", order(3, ""))
	} else {
		must(t, load(l.Appending(store)))
		addInput(t, inputs, "2", order(3, ""))
		must(t, load(l.Appending(store)))
	}

	addInput(t, inputs, "3", order(4, ".5"))
	faulty := NewFaulty(store, fault, changes)
	err := load(l.Appending(faulty))
	if !faulty.Struck() {
		must(t, err)
	}
	when := fmt.Sprintf("after %d steps (%v)", changes, err)
	l.read(t, store).checkNoneTwice(t, when)
	if err == nil {
		l.read(t, store).checkWhole(t, when, 4, 1)
	}

	// This run may find nothing new, and must still put things right.
	must(t, load(l.Appending(store)))
	l.read(t, store).checkWhole(t, when+" and the next run", 4, 1)
	if l.Tidy != nil {
		l.Tidy(t, store)
	}
	return faulty.Struck()
}

// Writers starts six writers at once on an empty store, each with two runs. Some of
// those widen the tables under the others. No run may fail.
func (l Lake) Writers(t *testing.T) {
	const writers, runs = 6, 2
	store := l.NewStore(t)
	var group sync.WaitGroup
	for writer := range writers {
		var inputs []string
		for run := range runs {
			fraction := ""
			if run > 0 && writer%2 == 0 {
				fraction = ".5"
			}
			inputs = append(inputs, t.TempDir())
			addInput(t, inputs[run], "in", order(1+writer*runs+run, fraction))
		}
		group.Go(func() {
			for _, input := range inputs {
				if err := l.load(t, input, l.Appending(store), false); err != nil {
					t.Errorf("writer %d: %v", writer, err)
				}
			}
		})
	}
	group.Wait()
	l.read(t, store).checkWhole(t, "after all writers", writers*runs, writers/2)
	if l.Tidy != nil {
		l.Tidy(t, store)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func addInput(t *testing.T, folder, name, records string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(folder, name+".ndjson"), []byte(records), 0o600))
}

// load is one run over the files of a folder.
func (l Lake) load(t *testing.T, folder string, to table.Sink, onlyNew bool) error {
	s, err := spec.Default().With(append([]config.Setting{{Flag: "arrays", Value: "tables"}}, l.Flags...))
	if err != nil {
		return err
	}
	p, err := plan.Compile(s, plan.Hooks{})
	if err != nil {
		return err
	}
	inputs, err := source.Options{}.Inputs(t.Context(), folder)
	if err != nil {
		return err
	}
	options := engine.Options{RunOptions: table.RunOptions{Table: root, OnlyNew: onlyNew, Threads: 1}}
	_, err = engine.Run(t.Context(), engine.NewDataset(p), inputs, to, options)
	return err
}

// lakeRow is a row of any of the tables.
type lakeRow struct {
	id, parent, order int64
	// amount is nil in a refund.
	amount any
}

// lakeRows is what a reader finds, by the names of the tables.
type lakeRows map[string][]lakeRow

const (
	items   = root + "__items"
	refunds = root + "__refunds"
)

func (l Lake) read(t *testing.T, store sink.Store) lakeRows {
	t.Helper()
	found := lakeRows{}
	for _, name := range []string{root, items, refunds} {
		for _, file := range l.Files(t, store, name) {
			for _, values := range ParquetRows(t, store, file) {
				row := lakeRow{amount: values["amount"]}
				row.id, _ = values[table.ID].(int64)
				row.parent, _ = values[table.ParentID].(int64)
				row.order, _ = values["order"].(int64)
				found[name] = append(found[name], row)
			}
		}
	}
	return found
}

// ParquetRows reads a file with a reader that owes nothing to unnest.
func ParquetRows(t *testing.T, store sink.Store, name string) (rows []map[string]any) {
	t.Helper()
	stored, err := store.Open(t.Context(), name)
	must(t, err)
	defer stored.Close()
	content, err := io.ReadAll(stored)
	must(t, err)
	reader := parquet.NewReader(bytes.NewReader(content))
	defer reader.Close()
	for {
		row := map[string]any{}
		err := reader.Read(&row)
		if errors.Is(err, io.EOF) {
			return rows
		}
		must(t, err)
		rows = append(rows, row)
	}
}

func (found lakeRows) checkNoneTwice(t *testing.T, when string) {
	t.Helper()
	for name, rows := range found {
		ids := map[int64]bool{}
		for _, row := range rows {
			if ids[row.id] {
				t.Errorf("%s, table %s has the id %d twice: %v", when, name, row.id, rows)
			}
			ids[row.id] = true
		}
	}
}

// checkWhole looks for the orders from 1 up, of which so many have a fraction.
func (found lakeRows) checkWhole(t *testing.T, when string, orders, fractions int) {
	t.Helper()
	found.checkNoneTwice(t, when)
	orderOfID := map[int64]int64{}
	for _, row := range found[root] {
		orderOfID[row.id] = row.order
	}
	numbers := slices.Compact(slices.Sorted(maps.Values(orderOfID)))
	counts := []int{len(numbers), len(found[root]), len(found[items]), len(found[refunds])}
	if want := []int{orders, orders, 2 * orders, fractions}; !slices.Equal(counts, want) {
		t.Errorf("%s, there are %v orders, rows, items and refunds, want %v: %v", when, counts, want, found)
	}
	for _, child := range slices.Concat(found[items], found[refunds]) {
		if orderOfID[child.parent] != child.order {
			t.Errorf("%s, the child %v lacks its parent: %v", when, child, found[root])
		}
	}
	var sum float64
	for _, row := range slices.Concat(found[root], found[items]) {
		amount, isWidened := row.amount.(float64)
		if !isWidened {
			t.Errorf("%s, the row %v has its amount as %T", when, row, row.amount)
		}
		sum += amount
	}
	if want := float64(6*orders + fractions); sum != want {
		t.Errorf("%s, the amounts add up to %v, want %v", when, sum, want)
	}
}

// Globbed names the files that the glob **/*.parquet finds of a table in a plain directory.
func Globbed(t *testing.T, store sink.Store, tableName string) (names []string) {
	t.Helper()
	for object, err := range store.List(t.Context(), "", "") {
		must(t, err)
		inTable := slices.Contains(strings.Split(strings.TrimSuffix(object.Name, ".parquet"), "/"), tableName)
		if inTable && strings.HasSuffix(object.Name, ".parquet") {
			names = append(names, object.Name)
		}
	}
	return names
}
