package main

import (
	"slices"

	"github.com/unnest/unnest/bench/shape"
)

// choosing holds --auto against the run with the flags that it chooses.
func choosing() (all []workload) {
	kinds := []struct {
		name, shape, form string
		flags             []string
	}{
		{"plain records", "narrow", "ndjson", nil},
		{"a wrapped response", "narrow", "wrapped.json", []string{"--records", "data", "--carry", "source"}},
		{"type wrappers", "dynamodb", "ndjson", []string{"--unwrap", "dynamodb"}},
		{"CSV with JSON cells", "narrow", "csv", nil},
		{"Parquet", "narrow", "parquet", nil},
	}
	for _, kind := range kinds {
		given := unnestWith("flags given", func(j *job) { j.flags = slices.Clone(kind.flags) })
		add := func(sizeName string, size shape.Size) {
			j := toParquet(kind.shape, kind.form, size)
			j.flags = []string{"--auto"}
			name := "auto: " + kind.name + ", " + sizeName
			all = append(all, workload{name: name, job: j, peers: []contender{given}, goal: goal{ratio: 0.5, memory: budget}})
		}
		add("small", tiny)
		add("large", shape.Size{Bytes: 100 * mib})
	}
	return all
}
