package main

import "time"

// lake holds an append to Delta, whole and in the days of a year, against one Parquet file.
func lake() []workload {
	whole := job{input: input{"narrow", "year.ndjson", large}, flags: []string{"--to", "delta", "--if-exists", "append"}, to: "dir"}
	byDay := whole
	byDay.spec = `partition_by: ["day=created_at:day"]`
	byDay.rule = "days"
	oneFile := []contender{unnestWith("one Parquet file", func(j *job) { *j = toParquet("narrow", "year.ndjson", j.input.size) })}
	const care = 8 * time.Second
	return []workload{
		{name: "lake: append to Delta", job: whole, peers: oneFile, goal: goal{ratio: 0.85, memory: budget}, care: care},
		{name: "lake: 365 partitions", job: byDay, peers: oneFile, goal: goal{ratio: 0.6, memory: budget}, care: care},
		{name: "lake: 365 partitions, beside DuckDB", job: byDay, peers: []contender{duckDBSampled}, goal: goal{ratio: 2, memory: budget}, care: care},
	}
}
