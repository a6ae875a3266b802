package main

import (
	"fmt"

	"github.com/unnest/unnest/bench/shape"
)

// hugeSize is that of the one record of the shape "huge".
const hugeSize = 150_000_000

// memoryLimits has the inputs that press hardest on --memory. Their times matter less.
func memoryLimits() []workload {
	onCores := func(cores int) *contender {
		return &contender{name: unnest.name, command: func(t task) command {
			c := unnest.command(t)
			c.Env = append(c.Env, fmt.Sprint("GOMAXPROCS=", cores))
			return c
		}}
	}
	withRecord := func(size int64) goal { return goal{memory: budget + size*5/2} }
	one, usual := shape.Size{Records: 1}, goal{memory: budget}
	wide := toParquet("wide", "ndjson", shape.Size{Bytes: 200 * mib})
	tables := job{input: input{"lists", "ndjson", large}, spec: "arrays: tables", to: "dir"}
	items := job{input: input{"items", "ndjson", one}, spec: "paths: {items: explode}", to: "parquet"}
	hugeRecord := input{"huge", "ndjson", one}

	all := []workload{
		{name: "memory: narrow, 64 threads", job: toParquet("narrow", "ndjson", large), ours: onCores(64), goal: usual},
		{name: "memory: 9,000 text columns, 8 threads", job: wide, ours: onCores(8), goal: usual},
		{name: "memory: 9,000 text columns, 64 threads", job: wide, ours: onCores(64), goal: usual},
		{name: "memory: 990 tables, 64 threads", job: tables, ours: onCores(64), goal: usual, reshapes: true},
		{name: "memory: 20 million exploded items", job: items, goal: withRecord(40_000_000), reshapes: true},
		{name: "memory: a record of 150 MB, --live", job: job{input: hugeRecord, via: "stdin", flags: []string{"--live"}, to: "dir"}, goal: withRecord(hugeSize)},
	}
	// CSV is left out because its rows cannot be counted: DuckDB refuses so long a line.
	for _, to := range []string{"parquet", "arrow", "sqlite", "postgres"} {
		all = append(all, workload{name: "memory: a record of 150 MB to " + to, job: job{input: hugeRecord, to: to}, goal: withRecord(hugeSize)})
	}
	return all
}
