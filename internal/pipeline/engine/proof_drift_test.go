package engine_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/command/live"
	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/testkit/oracle"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

var divisions = flag.Int("divisions", 40, "the most cases of divided runs for each database; -rapid.checks must allow them")

// However records are divided into runs or ticks, a database ends up with the
// tables and values of one run, which other tests hold against the oracle. Only
// names, and the types of columns that one run makes string or json, may differ.
func TestDividedRunsGiveTheTablesOfOne(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		passed := 0
		check(t, func(t *rapid.T, c chooser) {
			if passed < *divisions {
				compareDivided(t, c, db)
				passed++
			}
		})
	})
}

// driftingRecords returns records whose members now and then change their kind of
// value for good, as well as for a single record.
func (c chooser) driftingRecords() (all []*oracle.Value) {
	record := c.objectMaker(3)
	drifting := c.maker(1)
	for range 2 + c(7) {
		if c.oneIn(3) {
			drifting = c.maker(c(3))
		}
		r := record()
		r.Keys = append(r.Keys, "d")
		r.Items = append(r.Items, drifting())
		all = append(all, r)
	}
	return all
}

func compareDivided(t *rapid.T, c chooser, db database) {
	records := c.driftingRecords()
	s := c.rules(records)
	s.DropNAColumns = false // It needs all the data.
	s.OnDrift = oneOf(c, spec.DriftWiden, spec.DriftWiden, spec.DriftAside)
	if c.oneIn(4) {
		s.Key = []string{"." + c.pathTo(records, outsideLists).path.String()}
	}
	p, err := plan.Compile(s, plan.Hooks{})
	if err != nil {
		t.Skip("the rules contradict each other")
	}

	var parts []string
	for i, r := range records {
		if i == 0 || c.oneIn(2) {
			parts = append(parts, "")
		}
		// PostgreSQL's text cannot hold a zero byte.
		parts[len(parts)-1] += strings.ReplaceAll(style{comma: ",", colon: ":"}.write(r, 0), "u0000", "u0001") + "\n"
	}
	whole, err := runEngine(s, settings{lines: true}, parts...)
	if err != nil {
		t.Skip("one run fails too")
	}

	if err := db.empty(); err != nil {
		t.Fatal(err)
	}
	how := c.settings()
	how.lines = true
	how.Table = rootName
	if c.oneIn(3) {
		err = loadInTicks(p, parts, db.appender())
	} else {
		err = loadInRuns(p, parts, how, db)
	}
	if err != nil && s.Key != nil && strings.HasPrefix(strings.TrimPrefix(err.Error(), "feed:1: "), "key ") {
		t.Skip("a part lacks the key")
	}
	if err == nil {
		err = sameAsWhole(db, whole, s)
	}
	if err != nil {
		t.Fatalf("%v\nparts: %#q\nspec: %s", err, parts, changes(s))
	}
}

func loadInRuns(p *plan.Plan, parts []string, how settings, db database) error {
	for _, part := range parts {
		if _, err := engine.Run(context.Background(), engine.NewDataset(p), how.inputs([]string{part}), db.appender(), how.Options); err != nil {
			return err
		}
	}
	return nil
}

func loadInTicks(p *plan.Plan, parts []string, to table.Sink) error {
	options := live.Options{RunOptions: table.RunOptions{Table: rootName}, Plan: p, Sink: to, Every: time.Millisecond}
	_, err := live.Run(context.Background(), &ticks{parts}, options)
	return err
}

// ticks is a feed that gives one part at each tick.
type ticks struct{ parts []string }

func (*ticks) Start(context.Context, func(table.Note)) error { return nil }
func (*ticks) Resume(context.Context, table.Stored) error    { return nil }
func (*ticks) Urgent() <-chan struct{}                       { return nil }
func (*ticks) Stop()                                         {}
func (*ticks) Status() feed.Status                           { return feed.Status{} }
func (*ticks) Close() error                                  { return nil }

func (f *ticks) Take(context.Context) (feed.Batch, error) {
	if len(f.parts) == 0 {
		return feed.Batch{}, io.EOF
	}
	part := f.parts[0]
	f.parts = f.parts[1:]
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(part)), nil }
	input := source.Input{Name: "feed", Framing: framing.Lines, Text: open}
	return feed.Batch{Stretches: []feed.Stretch{{Input: input}}}, nil
}

func storedTables(db database) (_ []table.Table, err error) {
	to := db.appender()
	defer func() { err = errors.Join(err, to.Close()) }()
	if err := to.Open(context.Background(), rootName); err != nil {
		return nil, err
	}
	stored, err := to.Stored(context.Background())
	return stored.Tables, err
}

// sameAsWhole returns how the database differs from one run, or nil.
func sameAsWhole(db database, whole *outcome, s spec.Spec) error {
	stored, err := storedTables(db)
	if err != nil {
		return err
	}
	for i, want := range whole.layout {
		at := slices.IndexFunc(stored, func(t table.Table) bool { return t.Path == want.Path })
		if at < 0 && want.Rows == 0 {
			continue // A tick without rows makes no table.
		}
		if at < 0 {
			return fmt.Errorf("table %s is missing", want.Name)
		}
		got := &stored[at]
		rows, err := db.rows(got)
		if err != nil {
			return err
		}
		if err := errors.Join(sameColumns(got, &want, s), sameRows(got, rows, &want, whole.Tables[i].Rows)); err != nil {
			return fmt.Errorf("table %s: %w", want.Name, err)
		}
	}
	return nil
}

// continues reports whether two columns hold the values of one place.
func continues(a, b table.Column) bool {
	if a.Paths == nil || b.Paths == nil {
		// The tests name no more than one key, so there is only one copy.
		bothGenerated := a.Paths == nil && b.Paths == nil && a.TextOf == "" && b.TextOf == ""
		return bothGenerated && (a.Name == b.Name || a.CopyOf != "" && b.CopyOf != "")
	}
	return slices.ContainsFunc(a.Paths, func(path string) bool { return slices.Contains(b.Paths, path) })
}

// mayHaveShared reports whether spellings of a path of c could have shared a column
// in some runs, and overlapped in a later one. Their earlier values stay where they are.
func mayHaveShared(c table.Column, t *table.Table) bool {
	return slices.ContainsFunc(t.Columns, func(other table.Column) bool { return other.Name != c.Name && areKin(c, other) })
}

// areKin reports whether two columns could have had one name.
func areKin(a, b table.Column) bool {
	if a.Paths == nil || b.Paths == nil {
		return continues(a, b)
	}
	stem := func(name string) string { return strings.TrimRight(name, "_0123456789") }
	return continues(a, b) || stem(a.Name) == stem(b.Name)
}

func sameColumns(got, want *table.Table, s spec.Spec) error {
	hasText := map[string]bool{}
	for _, c := range got.Columns {
		hasText[c.TextOf] = true
	}
	for _, c := range got.Columns {
		at := slices.IndexFunc(want.Columns, func(w table.Column) bool { return continues(c, w) })
		switch {
		case c.TextOf != "" || mayHaveShared(c, got):
		case at < 0 && (hasText[c.Name] || slices.Contains(got.Key, c.Name) || c.CopyOf != ""):
			// It was only null or empty, but cannot go.
		case at < 0:
			return fmt.Errorf("one run has no column %+v", c)
		case s.OnDrift == spec.DriftAside || want.Columns[at].Type.Kind == table.String || want.Columns[at].Type.Kind == table.JSON:
		case heldEmpties(c):
			// Its {} or [] came before its path was opened.
		case c.Type != want.Columns[at].Type:
			return fmt.Errorf("column %s is %s, and in one run %s", c.Name, c.Type, want.Columns[at].Type)
		}
	}
	for _, w := range want.Columns {
		if !slices.ContainsFunc(got.Columns, func(c table.Column) bool { return continues(c, w) }) {
			return fmt.Errorf("column %s is missing", w.Name)
		}
	}
	return nil
}

func heldEmpties(c table.Column) bool { return profile.ValuesOf(c.Held).Classes&literal.Closed != 0 }

// sameRows finds a stored row for each row of one run. A database keeps them in no order.
func sameRows(got *table.Table, rows [][]*string, want *table.Table, wantRows [][]string) error {
	if len(rows) != len(wantRows) {
		return fmt.Errorf("%d rows, and %d in one run", len(rows), len(wantRows))
	}
	for _, wantRow := range wantRows {
		at := slices.IndexFunc(rows, func(row []*string) bool { return sameRow(storedValues(got, row), want, wantRow) })
		if at < 0 {
			var left []string
			for _, row := range rows {
				left = append(left, fmt.Sprint(storedValues(got, row)))
			}
			return fmt.Errorf("the row %q is not among\n%s", wantRow, strings.Join(left, "\n"))
		}
		rows = slices.Delete(rows, at, at+1)
	}
	return nil
}

// storedValue is one value of a row, from a column and its text column together.
type storedValue struct {
	column table.Column
	isKey  bool
	// own and text are nil where they are null.
	own, text *string
}

func (v storedValue) String() string {
	return fmt.Sprintf("%s=%q", v.column.Name, *cmp.Or(v.text, v.own))
}

func storedValues(t *table.Table, row []*string) []storedValue {
	var values []storedValue
	for i, c := range t.Columns {
		value := storedValue{column: c, own: row[i], isKey: c.CopyOf != "" || slices.Contains(t.Key, c.Name)}
		if at := slices.IndexFunc(t.Columns, func(other table.Column) bool { return other.TextOf == c.Name }); at >= 0 {
			value.text = row[at]
		}
		if c.TextOf == "" && (value.own != nil || value.text != nil) {
			values = append(values, value)
		}
	}
	return values
}

// sameRow reports whether a stored row has each value of a row of one run, and no other.
// Whether {} and [] at an opened path get a cell depends on what came before them.
func sameRow(values []storedValue, want *table.Table, wantRow []string) bool {
	for i, cell := range wantRow {
		if cell == "" || cell == "null" {
			continue
		}
		value := oracle.ParseOne(cell)
		at := slices.IndexFunc(values, func(v storedValue) bool { return areKin(v.column, want.Columns[i]) && v.is(value) })
		if at >= 0 {
			values = slices.Delete(values, at, at+1)
		} else if !isEmpty(cell) {
			return false
		}
	}
	return !slices.ContainsFunc(values, func(v storedValue) bool { return !isEmpty(*cmp.Or(v.text, v.own)) })
}

func isEmpty(text string) bool { return text == "{}" || text == "[]" }

// is reports whether v is the given value.
func (v storedValue) is(value *oracle.Value) bool {
	spelled := value.Text
	if value.Kind >= oracle.Object {
		spelled = value.String()
	}
	kind := v.column.Type.Kind
	switch {
	case v.text != nil && v.own != nil:
		return sameInstant(*v.own, spelled) && sameText(*v.text, spelled, value)
	case v.text != nil:
		return sameText(*v.text, spelled, value)
	case kind == table.JSON:
		stored := oracle.ParseOne(*v.own)
		return stored.String() == value.String() || sameInstant(stored.Text, spelled)
	case kind == table.String && v.isKey:
		// Its earlier values were stored as numbers or times, and lost their spelling.
		return sameText(*v.own, spelled, value) || sameFloat(*v.own, spelled) || sameInstant(*v.own, spelled)
	case kind == table.String:
		return sameText(*v.own, spelled, value)
	case kind == table.Float64:
		return sameFloat(*v.own, spelled)
	case kind == table.Int64 || kind == table.Decimal:
		stored, _ := new(big.Rat).SetString(*v.own)
		given, isNumber := new(big.Rat).SetString(spelled)
		return isNumber && stored.Cmp(given) == 0
	default:
		return *v.own == spelled || sameInstant(*v.own, spelled)
	}
}

// sameText allows for another spelling only where one run has changed it: in the
// escapes inside JSON, and in a time that it has turned into UTC.
func sameText(text, spelled string, value *oracle.Value) bool {
	if value.Kind >= oracle.Object {
		stored := oracle.ParseOne(text)
		return stored != nil && stored.String() == spelled
	}
	return text == spelled || strings.HasSuffix(spelled, "Z") && sameInstant(text, spelled)
}

func sameFloat(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return errA == nil && errB == nil && cmp.Compare(x, y) == 0 // That takes NaN for itself.
}

// sameInstant compares dates and times to the microsecond.
func sameInstant(a, b string) bool {
	parse := func(text string) (time.Time, bool) {
		for _, form := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999", time.DateOnly} {
			if moment, err := time.Parse(form, strings.Replace(text, " ", "T", 1)); err == nil {
				return moment.Truncate(time.Microsecond), true
			}
		}
		return time.Time{}, false
	}
	x, okA := parse(a)
	y, okB := parse(b)
	return okA && okB && x.Equal(y)
}
