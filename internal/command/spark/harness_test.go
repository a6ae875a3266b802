package spark

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/csv"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// direct is a cluster that serves its tasks in this process, in a shuffled
// order, and some of them twice.
type direct struct {
	setup Setup
	slots int
	// before, if set, is called before each pass.
	before func(pass)
	tasks  map[pass]int
}

func (c *direct) Start(context.Context) (int, error) { return c.slots, nil }
func (c *direct) Stop()                              {}

func (c *direct) Run(ctx context.Context, name string, shared []byte, requests [][]byte, answer func([]byte) error) error {
	if c.tasks[pass(name)] = len(requests); c.before != nil {
		c.before(pass(name))
	}
	order := rand.New(rand.NewPCG(1, uint64(len(requests)))).Perm(len(requests))
	for _, i := range slices.Insert(order, len(order)/2, order[0]) {
		open, closer := io.Pipe()
		in := io.MultiReader(strings.NewReader(string(shared)+"\n"+string(requests[i])+"\n"), open)
		var out bytes.Buffer
		err := Serve(ctx, in, &out, func([]byte) (Setup, error) { return c.setup, nil })
		if err = errors.Join(err, closer.Close()); err == nil {
			err = answer(bytes.TrimSpace(out.Bytes()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// trial is a run to do both on one machine and in splits.
type trial struct {
	spec string
	// files has a name and a text for each input in turn.
	files      []string
	rejects    bool
	maxRejects int64
	slots      int
	splitSize  int64
	format     table.Format
	ifExists   sink.IfExists
	before     func(pass)
}

// outcome is all that a user sees of a run.
type outcome struct {
	Err, Rejects string
	Report       table.Report
	// Tables holds the manifest's tables, and Rows their text.
	Tables []table.Table
	Rows   map[string]string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		a, b, same := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want), 0
		for same < min(len(a), len(b)) && a[same] == b[same] {
			same++
		}
		t.Fatalf("got  %.400s\nwant %.400s", a[max(0, same-200):], b[max(0, same-200):])
	}
}

func write(t testing.TB, name, text string) {
	t.Helper()
	equal(t, os.WriteFile(name, []byte(text), 0o600), nil)
}

// enter writes the inputs into a new working folder.
func (tr trial) enter(t *testing.T) {
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(tr.files, 2) {
		write(t, file[0], file[1])
	}
}

func compile(text string) *plan.Plan {
	return must(plan.Compile(must(spec.Read("spec", []byte("{"+text+"}"), "")), plan.Hooks{}))
}

func (tr trial) fileFormat() table.Format { return cmp.Or[table.Format](tr.format, text.NDJSON{}) }

func (tr trial) job(t *testing.T, dir string, rejects io.Writer) Job {
	noSettings := func(context.Context) ([]byte, error) { return []byte("{}"), nil }
	job := Job{Settings: noSettings, SplitSize: tr.splitSize, Setup: Setup{
		Plan: compile(tr.spec), Source: source.Options{Formats: must(csv.Formats(csv.Options{}))},
		Output: parts.Of(sink.Parts(sink.Local(dir), tr.fileFormat(), tr.ifExists)),
	}}
	for file := range slices.Chunk(tr.files, 2) {
		job.Objects = append(job.Objects, must(job.Source.List(t.Context(), file[0]))...)
	}
	job.Options = engine.Options{ChunkSize: 200, RunOptions: table.RunOptions{CountNulls: true, MaxRejects: tr.maxRejects, Now: time.Unix(1e9, 0)}}
	if tr.rejects {
		job.Options.Rejects, job.Options.RejectsName = rejects, "bad"
	}
	return job
}

func (tr trial) alone(t *testing.T) outcome {
	var rejects strings.Builder
	job := tr.job(t, "alone", &rejects)
	var inputs []source.Input
	for _, o := range job.Objects {
		inputs = append(inputs, must(job.Source.Input(o)))
	}
	report, err := engine.Run(t.Context(), engine.NewDataset(job.Plan), inputs, sink.Dir(sink.Local("alone"), tr.fileFormat(), tr.ifExists), job.Options)
	return collect(t, "alone", report, rejects.String(), err)
}

// split also returns the number of tasks in each pass.
func (tr trial) split(t *testing.T) (outcome, map[pass]int) {
	var rejects strings.Builder
	job := tr.job(t, "split", &rejects)
	cluster := &direct{setup: job.Setup, slots: max(tr.slots, 1), before: tr.before, tasks: map[pass]int{}}
	report, err := Run(t.Context(), cluster, job)
	return collect(t, "split", report, rejects.String(), err), cluster.tasks
}

// compare checks that splits change nothing.
func (tr trial) compare(t *testing.T) (outcome, map[pass]int) {
	t.Helper()
	tr.enter(t)
	got, tasks := tr.split(t)
	equal(t, got, tr.alone(t))
	return got, tasks
}

func collect(t *testing.T, dir string, report *table.Report, rejects string, err error) outcome {
	if err != nil {
		return outcome{Err: err.Error()}
	}
	var manifest struct {
		Tables []struct {
			table.Table
			Files []string `json:"files"`
		} `json:"tables"`
	}
	equal(t, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "_unnest.json"))), &manifest), nil)
	o := outcome{Report: *report, Rejects: rejects, Rows: map[string]string{}}
	for _, entry := range manifest.Tables {
		o.Tables = append(o.Tables, entry.Table)
		if entry.Files == nil {
			entry.Files = must(fs.Glob(os.DirFS(dir), entry.Name+strings.Repeat("/*", len(entry.PartitionBy))+"/part-*"))
		}
		for _, name := range entry.Files {
			place := entry.Name
			if entry.PartitionBy != nil {
				place = filepath.Dir(name)
			}
			o.Rows[place] += string(must(os.ReadFile(filepath.Join(dir, name))))
		}
	}
	return o
}

func (o outcome) columns() string {
	var names []string
	for _, c := range o.Tables[0].Columns {
		names = append(names, c.Name+":"+c.Type.String())
	}
	return strings.Join(names, " ")
}

func says(t *testing.T, message, words string) {
	t.Helper()
	if !strings.Contains(message, words) {
		t.Fatalf("%q is not in %q", words, message)
	}
}
