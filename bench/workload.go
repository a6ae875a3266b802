package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unnest/unnest/bench/shape"
)

// workload is one row of the table.
type workload struct {
	name string
	job
	// ours stands in for the command, if set.
	ours        *contender
	alsoLibrary bool
	// peers lists the likely fastest first, since the others stop when they
	// have fallen behind.
	peers []contender
	goal  goal
	// reshapes says that the rows are not one for each record.
	reshapes bool
	// limit is the time that a peer gets. A contender runs again only until it
	// has spent care. Both have defaults.
	limit, care time.Duration
}

// goal is what a workload should reach. Zero values ask nothing.
type goal struct {
	// ratio is the least time of the fastest peer, in times of unnest's.
	ratio float64
	// memory is the most peak memory, and growth the most in times of the peer's.
	memory int64
	growth float64
	// size is the largest output, in times of PyArrow's.
	size float64
}

const (
	budget = 256 * mib
	// quick is the care for small inputs, where Python takes that long to start.
	quick = 150 * time.Millisecond
	// meanGoal is for the geometric mean of the headline ratios.
	meanGoal = 6

	headlinePrefix = "headline: "
	realPrefix     = "real data: "
)

var (
	tiny  = shape.Size{Records: 20}
	small = shape.Size{Bytes: 4 * mib}
	large = shape.Size{Bytes: 400 * mib}
	huge  = shape.Size{Bytes: 4 * gib}
)

func (w workload) contenders() []contender {
	all := []contender{*cmp.Or(w.ours, &unnest)}
	if w.alsoLibrary {
		all = append(all, library("library", "run"))
	}
	return append(all, w.peers...)
}

func (w workload) jobOf(c contender) job {
	j := w.job
	if c.instead != nil {
		c.instead(&j)
	}
	return j
}

func (j job) need() need {
	switch {
	case j.spark:
		return needSpark
	case j.to == "postgres":
		return needPostgres
	case j.to == "s3" || j.via == "s3":
		return needS3
	}
	return ""
}

// workloads declares them all, in the order of the table.
func workloads(data string) ([]workload, error) {
	repeated, err := realData(data)
	return slices.Concat(headline(), scaling(), inMemory(), width(), untuned(), drift(), lake(), rewriting(), choosing(), archives(), lists(), memoryLimits(), repeated), err
}

func toParquet(name, form string, size shape.Size) job {
	return job{input: input{name, form, size}, to: "parquet"}
}

func headline() (all []workload) {
	for _, to := range []struct{ name, format string }{{"Parquet", "parquet"}, {"CSV", "csv"}} {
		for _, name := range []string{"narrow", "numeric", "sparse"} {
			w := workload{
				name:  headlinePrefix + name + " to " + to.name,
				job:   job{input: input{name, "ndjson", large}, to: to.format},
				peers: []contender{duckDBSampled, pyArrow, polarsSampled, duckDB, polars},
				goal:  goal{ratio: 4, memory: budget}, alsoLibrary: true, care: 8 * time.Second,
			}
			if to.format == "parquet" {
				w.goal.size, w.peers[1].whole = 1.15, true
			}
			all = append(all, w)
		}
	}
	return all
}

// scaling holds unnest against itself as layout, size, rules and cores change.
func scaling() []workload {
	narrow := toParquet("narrow", "ndjson", large)
	with := func(j job, spec string, flags ...string) job {
		j.spec, j.flags = spec, flags
		return j
	}
	var (
		atLarge  = []contender{unnestWith("400 MiB", func(j *job) { j.input.size = large })}
		asLines  = []contender{unnestWith("clean NDJSON", func(j *job) { j.input.form, j.flags = "ndjson", nil })}
		noRule   = []contender{unnestWith("no rule", func(j *job) { j.spec = "" })}
		oneCore  = []contender{unnestWith("one thread", func(j *job) { j.flags = []string{"--threads", "1"} })}
		linear   = goal{ratio: 0.8, memory: budget}
		tenfold  = goal{ratio: 10.0 / 11, memory: budget}
		twoCores = goal{ratio: 1.75, memory: budget}
		live     = job{input: input{"narrow", "ndjson", huge}, via: "stdin", flags: []string{"--live"}, to: "dir"}
	)
	all := []workload{
		{name: "cost: one pretty list", job: toParquet("narrow", "pretty.json", large), peers: asLines, goal: goal{ratio: 1 / 1.5, memory: budget}},
		{name: "cost: declared schema", job: with(narrow, narrowSchema), peers: noRule, goal: linear},
		{name: "cost: arrays index", job: with(toParquet("tagged", "ndjson", large), "arrays: index"), peers: noRule, goal: linear},
		{name: "cost: 1% rejects", job: with(toParquet("narrow", "damaged.ndjson", large), "", "--rejects", "$WORK/out/rejects"), peers: asLines, goal: linear},
		{name: "cost: 3 paths of 100", job: with(toParquet("hundred", "ndjson", large), selectThree), peers: noRule, goal: goal{ratio: 2, memory: budget}},
		{name: "cores: NDJSON", job: with(narrow, "", "--threads", "2"), peers: oneCore, goal: twoCores},
		{name: "cores: records, late carry", job: with(toParquet("narrow", "wrapped.json", large), lateCarry, "--threads", "2"), peers: oneCore, goal: twoCores},
	}
	all = append(all, []workload{
		{name: "4 GiB: NDJSON", job: toParquet("narrow", "ndjson", huge), peers: atLarge, goal: tenfold},
		{name: "4 GiB: a list on one line", job: toParquet("narrow", "list.json", huge), peers: atLarge, goal: tenfold},
		{name: "4 GiB: records, late carry", job: with(toParquet("narrow", "wrapped.json", huge), lateCarry), peers: atLarge, goal: tenfold},
		{name: "4 GiB: --live, 12 million records", job: live, peers: atLarge, goal: goal{memory: budget, growth: 1.25}},
		{name: "4 GiB: Spark", job: job{input: live.input, to: "dir", spark: true}, peers: []contender{spark}, goal: goal{ratio: 3}, limit: 10 * time.Minute},
		{name: "start-up: 20 records to CSV", job: job{input: input{"narrow", "ndjson", tiny}, to: "csv"}, peers: []contender{miller}, goal: goal{ratio: 2}},
	}...)
	for i := range all {
		// A first run reads its input from the disk, and pays for fresh memory.
		all[i].care = 25 * time.Second
	}
	return all
}

// inMemory times the library on Go values, on one core.
func inMemory() []workload {
	records := job{input: input{"narrow", "ndjson", shape.Size{Bytes: 40 * mib}}, to: "memory"}
	one := job{input: input{"narrow", "ndjson", shape.Size{Records: 1}}, to: "memory"}
	maps, structs, record := library("unnest, maps", "maps"), library("unnest", "structs"), library("unnest", "record")
	normalize := pandas
	normalize.name, normalize.timesItself = "pandas.json_normalize", true
	return []workload{
		{name: "library: maps to a table", job: records, ours: &maps, peers: []contender{normalize}, goal: goal{ratio: 5}},
		{name: "library: structs to a table", job: records, ours: &structs, peers: []contender{maps}, goal: goal{ratio: 1}},
		{name: "library: one small record", job: one, ours: &record, peers: []contender{library("encoding/json to a map", "decode")}, goal: goal{ratio: 1}},
	}
}

// A sample that is enough is never slower than all rows, so beyond the headline
// the peers that sample stand for those that do not.
var usualPeers = []contender{duckDBSampled, pyArrow, polarsSampled}

func untuned() []workload {
	half, wins := shape.Size{Bytes: 200 * mib}, goal{ratio: 2, memory: budget}
	// A peer holds a slot for each null of this file, which would take gigabytes.
	rare := toParquet("rare", ownParquet, shape.Size{Records: 200_000})
	rareAsLines := []contender{unnestWith("the same records as NDJSON", func(j *job) { j.input.form = "ndjson" })}
	return []workload{
		{name: "shape: keys in random order", job: toParquet("shuffled", "ndjson", half), peers: usualPeers, goal: wins},
		{name: "shape: 5,000 sparse columns", job: toParquet("scattered", "ndjson", shape.Size{Bytes: 40 * mib}), peers: []contender{pyArrow, duckDBSampled, polarsSampled}, goal: wins},
		{name: "shape: Parquet of 9,000 sparse columns", job: rare, peers: rareAsLines, goal: goal{memory: budget}},
		{name: "shape: Parquet of floats with 17 digits", job: toParquet("floats", "parquet", half), peers: usualPeers, goal: wins},
		{name: "shape: floats of 17 digits", job: toParquet("floats", "ndjson", half), peers: usualPeers, goal: wins},
		{name: `shape: \u escapes`, job: toParquet("escaped", "ndjson", half), peers: usualPeers, goal: wins},
		{name: "shape: records of 50 MiB", job: toParquet("giant", "ndjson", half), peers: []contender{pyArrow, duckDB, polars}, goal: goal{ratio: 2}},
		{name: "shape: 20,000 small files", job: toParquet("narrow", manyFiles, shape.Size{Bytes: 100 * mib}), peers: []contender{duckDBSampled, polarsSampled}, goal: wins},
	}
}

// realData repeats each JSON or CSV file of a folder.
func realData(dir string) (all []workload, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		w := workload{
			name:  realPrefix + entry.Name(),
			job:   toParquet(filepath.Join(dir, entry.Name()), "ndjson", shape.Size{Bytes: 100 * mib}),
			peers: append(slices.Clip(usualPeers), duckDB), goal: goal{ratio: 2, memory: budget},
		}
		if strings.HasSuffix(entry.Name(), ".csv") {
			w.input.form, w.peers, w.reshapes = "csv", []contender{duckDBSampled}, true
		} else if !strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".gz"), "json") {
			continue
		}
		all = append(all, w)
	}
	return all, err
}

func (g goal) String() string {
	var parts []string
	if g.ratio > 0 {
		parts = append(parts, fmt.Sprintf("%.3gx", g.ratio))
	}
	if g.memory > 0 {
		parts = append(parts, mebibytes(g.memory))
	}
	if g.growth > 0 {
		parts = append(parts, fmt.Sprintf("memory %gx", g.growth))
	}
	if g.size > 0 {
		parts = append(parts, fmt.Sprintf("size %gx", g.size))
	}
	return strings.Join(parts, ", ")
}
