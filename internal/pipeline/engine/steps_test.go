package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// newDataset returns a dataset for a spec, which is given as the inside of a YAML map.
func newDataset(t *testing.T, specText string) *engine.Dataset {
	t.Helper()
	s, err := spec.Read("spec", []byte("{"+specText+"}"), "")
	noError(t, err)
	p, err := plan.Compile(s, plan.Hooks{})
	noError(t, err)
	d := engine.NewDataset(p)
	t.Cleanup(d.Close)
	return d
}

// readLines reads texts of NDJSON in tiny tasks, on several threads.
func readLines(t *testing.T, d *engine.Dataset, o table.RunOptions, texts ...string) error {
	o.Threads = 4
	return d.Read(t.Context(), settings{lines: true}.inputs(texts), engine.Options{RunOptions: o, ChunkSize: 16})
}

func layOutFor(t *testing.T, d *engine.Dataset, stored []table.Table) *layout.Layout {
	t.Helper()
	l, err := d.LayOut(t.Context(), table.Limits{ManyTables: true}, stored)
	noError(t, err)
	return l
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startsWith(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.HasPrefix(fmt.Sprint(got), want) {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func TestReadAndCheck(t *testing.T) {
	const good, bad, fine = "{\"a\":1}\n", "oops\n", "<nil>"
	many := strings.Repeat(good, 50)
	rejecting := table.RunOptions{Rejects: io.Discard, MaxRejects: 2}
	for name, c := range map[string]struct {
		spec        string
		options     table.RunOptions
		texts       []string
		read, check string
	}{
		"nothing":                 {texts: []string{""}, read: fine, check: fine},
		"the earliest fault wins": {texts: []string{many + bad + many + bad, bad}, read: "in0:51:"},
		"rejects up to the limit": {options: rejecting, texts: []string{good + bad + bad}, read: fine, check: fine},
		"one reject too many":     {options: rejecting, texts: []string{good + bad + bad + bad}, read: "more than 2 bad records"},
		"a negative limit":        {options: table.RunOptions{MaxRejects: -1}, read: "threads, memory and the limit on rejects"},
		"every record is bad": {
			options: rejecting, texts: []string{"null\n" + bad, bad},
			read: fine, check: "every record is bad (2 in all), so nothing was written; the first is in0:2:",
		},
		"no records path": {spec: "records: rows", texts: []string{good}, read: fine, check: "records rows: no document has that path"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDataset(t, c.spec)
			err := readLines(t, d, c.options, c.texts...)
			startsWith(t, err, c.read)
			if err == nil {
				startsWith(t, d.Check(table.Limits{}), c.check)
			}
		})
	}
}

func TestReadReplacesWhatADatasetHeld(t *testing.T) {
	d := newDataset(t, "")
	for _, c := range []struct {
		table, text, want string
		small             bool
	}{
		{"t", `{"a":1}`, `[{t [{a int64}] [[1]]}]`, true},
		{"t", `{"b":true}`, `[{t [{b bool}] [[true]]}]`, true},
		{"u", `{"b":2}`, `[{u [{b int64}] [[2]]}]`, true},
		{"u", strings.Repeat("{\"c\":3}\n", 20), `[{u [{c int64}] [[3] [3] `, false},
	} {
		noError(t, readLines(t, d, table.RunOptions{Table: c.table}, c.text))
		out := new(capture)
		_, err := d.Write(t.Context(), layOutFor(t, d, nil), out, nil)
		noError(t, err)
		d.Close()
		startsWith(t, out.Tables, c.want)
		startsWith(t, d.Small(), fmt.Sprint(c.small))
	}
}

func TestLayOutJoinsSpellingsUnlessTheyOverlap(t *testing.T) {
	for name, c := range map[string]struct {
		spec, text string
		columns    int
	}{
		"in two rows":      {"", "{\"userId\":1}\n{\"user_id\":2}", 1},
		"beside a null":    {"fill_missing: false", "{\"userId\":1,\"user_id\":null}\n{\"user_id\":2}", 1},
		"in one row":       {"", "{\"userId\":1}\n{\"userId\":1,\"user_id\":2}", 2},
		"in two children":  {"arrays: tables", `{"c":[{"userId":1},{"user_id":2}]}`, 1},
		"in one child row": {"arrays: tables", `{"c":[{"userId":1,"user_id":2}]}`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDataset(t, c.spec)
			noError(t, readLines(t, d, table.RunOptions{}, c.text))
			tables := layOutFor(t, d, nil).Tables
			columns := 0
			for _, column := range tables[len(tables)-1].Columns {
				if strings.HasPrefix(column.Name, "user_id") {
					columns++
				}
			}
			if columns != c.columns {
				t.Errorf("got %d columns, want %d", columns, c.columns)
			}
		})
	}
}

func TestWriteGoesOnFromStoredIDs(t *testing.T) {
	d := newDataset(t, "arrays: tables")
	noError(t, readLines(t, d, table.RunOptions{}, `{"c":[7]}`))
	stored := layOutFor(t, d, nil).Tables
	stored[0].LastID, stored[1].LastID = 100, 500

	d = newDataset(t, "arrays: tables")
	noError(t, readLines(t, d, table.RunOptions{}, "{\"c\":[1,2]}\n{\"c\":[]}\n{\"c\":[3]}\n"))
	out := new(capture)
	_, err := d.Write(t.Context(), layOutFor(t, d, stored), out, nil)
	noError(t, err)
	startsWith(t, out.Tables[0].Rows, "[[101] [102] [103]]")
	startsWith(t, out.Tables[1].Rows, "[[501 101 0 1] [502 101 1 2] [503 103 0 3]]")
}

// recorder is a sink and a writer of rejects that lists its calls, and fails in one.
type recorder struct {
	capture
	failIn string
	calls  []string
}

var errRefused = errors.New("refused")

func (r *recorder) call(name string) error {
	r.calls = append(r.calls, name)
	if name == r.failIn {
		return errRefused
	}
	return nil
}

func (r *recorder) Advance(_ context.Context, change table.CheckpointChange) error {
	return r.call("advance:" + change.To)
}

func (r *recorder) Begin(ctx context.Context, tables []table.Table) error {
	return errors.Join(r.call("begin"), r.capture.Begin(ctx, tables))
}

func (r *recorder) Commit(context.Context) error { return r.call("commit") }

type rejectsRecorder struct{ *recorder }

func (r rejectsRecorder) Write(p []byte) (int, error) { return len(p), r.call("rejects") }

func TestWriteCommitsLast(t *testing.T) {
	change := &table.CheckpointChange{To: "2"}
	for _, c := range []struct {
		checkpoint   *table.CheckpointChange
		failIn, want string
	}{
		{nil, "", "[begin rejects commit]"},
		{change, "", "[advance:2 begin rejects commit]"},
		{change, "advance:2", "[advance:2]"},
		{nil, "rejects", "[begin rejects]"},
		{nil, "commit", "[begin rejects commit]"},
	} {
		out := &recorder{failIn: c.failIn}
		d := newDataset(t, "")
		noError(t, readLines(t, d, table.RunOptions{Rejects: rejectsRecorder{out}}, "{\"a\":1}\noops\n"))
		_, err := d.Write(t.Context(), layOutFor(t, d, nil), out, c.checkpoint)
		startsWith(t, out.calls, c.want)
		if errors.Is(err, errRefused) != (c.failIn != "") {
			t.Errorf("failing in %q gives the error %v", c.failIn, err)
		}
	}
}

// stalling is a sink whose first batch waits for the end of the writer's
// context, and whose second batch fails.
type stalling struct{ capture }

func (*stalling) Limits() table.Limits { return table.Limits{BatchBytes: 1} }

func (*stalling) Write(ctx context.Context, _ *table.Table) (table.Writer, error) {
	return stallingWriter{ctx.Done()}, nil
}

type stallingWriter struct{ done <-chan struct{} }

func (w stallingWriter) Encoder() table.Encoder     { return w }
func (stallingWriter) Close() ([]table.Note, error) { return nil, nil }
func (stallingWriter) Flush() error                 { return nil }

func (w stallingWriter) Encode(b *table.Batch) error {
	if b.Seq == 1 {
		return errRefused
	}
	<-w.done
	return context.Canceled
}

func TestAFailedBatchWakesTheOthersAndIsTheError(t *testing.T) {
	d := newDataset(t, "")
	noError(t, readLines(t, d, table.RunOptions{}, `{"a":1}`, `{"a":2}`, `{"a":3}`))
	_, err := d.Write(t.Context(), layOutFor(t, d, nil), new(stalling), nil)
	startsWith(t, err, "refused")
}
