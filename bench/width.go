package main

import (
	"cmp"
	"slices"

	"github.com/unnest/unnest/bench/shape"
)

const (
	selectThree = "select: [billing.status, survey.amount, audit.owner]"
	lateCarry   = "records: data, carry: [source]"
)

var narrowSchema = "schema: {columns: [" + narrowAs("{name: %[1]s, type: %[2]s}") + "]}"

// feature is a source, rule or sink. Fields that are not set mean narrow NDJSON
// to Parquet, against the usual peers.
type feature struct {
	name, shape, form, via, spec, rule, to string
	peers                                  []contender
	reshapes                               bool
	// ratio is the goal at 400 MiB; 2 if not set.
	ratio float64
	// headline says that the headline has it at 400 MiB.
	headline bool
}

var (
	duckDBOnly  = []contender{duckDBSampled}
	bothEngines = []contender{duckDBSampled, polarsSampled}
	arrowPeers  = []contender{pyArrow, polarsSampled}
	textPeers   = append(slices.Clip(usualPeers), miller)
)

var features = []feature{
	{name: "source: one list", form: "list.json", peers: bothEngines},
	{name: "source: standard input", via: "stdin"}, // peers get the file itself
	{name: "source: gzip", form: "ndjson.gz", peers: []contender{pyArrow, duckDBSampled, polarsSampled}},
	{name: "source: zstd", form: "ndjson.zst", peers: []contender{pyArrow, duckDBSampled, polarsSampled}},
	{name: "source: CSV with JSON cells", form: "csv", peers: duckDBOnly},
	{name: "source: TSV with JSON cells", form: "tsv", peers: duckDBOnly},
	{name: "source: nested Parquet", form: "parquet"},
	{name: "source: nested Arrow", form: "arrow", peers: arrowPeers},
	{name: "source: S3", via: "s3", peers: []contender{pyArrow}},

	{name: "rule: keep", spec: "paths: {user: keep, device: keep}", rule: "keep", peers: duckDBOnly},
	{name: "rule: drop", spec: "paths: {user: drop, device: drop}", rule: "drop", peers: bothEngines},
	{name: "rule: select", shape: "hundred", spec: selectThree, rule: "select", peers: duckDBOnly},
	{name: "rule: hoist", spec: "paths: {device: hoist}", rule: "hoist", peers: bothEngines},
	{name: "rule: index", shape: "tagged", spec: "paths: {tags: index, point: {as: index, names: [lon, lat]}}", rule: "index", peers: duckDBOnly},
	{name: "rule: join", shape: "tagged", spec: `paths: {tags: {as: join, separator: "|"}}`, rule: "join", peers: bothEngines},
	{name: "rule: pivot", shape: "tagged", spec: "paths: {actions: {as: pivot, key: type, value: count}}", rule: "pivot", peers: duckDBOnly},
	{name: "rule: explode", shape: "orders", spec: `paths: {items: explode, "items[].discounts": explode}`, rule: "explode", peers: bothEngines, reshapes: true},
	{name: "rule: child tables", shape: "orders", spec: "arrays: tables", rule: "child", to: "dir", peers: bothEngines, reshapes: true},
	{name: "rule: JSON in text", shape: "envelope", spec: "parse_json_string: true", rule: "parse", peers: duckDBOnly},
	{name: "rule: records and carry", form: "wrapped.json", spec: lateCarry, rule: "records", peers: duckDBOnly},
	{name: "rule: where", spec: `where: ["event=click"]`, rule: "where", peers: bothEngines, reshapes: true},
	{name: "rule: split_by", spec: "split_by: event", rule: "split", to: "dir", peers: duckDBOnly},
	{name: "rule: add", spec: "add: {batch: nightly}", rule: "add", peers: bothEngines},
	{name: "rule: schema", spec: narrowSchema},

	{name: "sink: Parquet", headline: true},
	{name: "sink: CSV", to: "csv", peers: textPeers, headline: true},
	{name: "sink: TSV", to: "tsv", peers: textPeers},
	{name: "sink: CSV with gzip", to: "csv.gz", peers: duckDBOnly},
	{name: "sink: NDJSON", to: "ndjson", peers: []contender{duckDBSampled, polarsSampled, miller}},
	{name: "sink: JSON", to: "json", peers: []contender{duckDBSampled, polarsSampled, miller}},
	{name: "sink: columns", to: "columns", peers: []contender{polarsSampled}},
	{name: "sink: Arrow", to: "arrow", peers: arrowPeers},
	{name: "sink: Excel", shape: "numeric", to: "xlsx", peers: []contender{pandas}}, // narrow has more rows than a sheet
	{name: "sink: terminal", to: "table", peers: duckDBOnly},
	{name: "sink: directory", to: "dir"},
	{name: "sink: S3", to: "s3", peers: []contender{pyArrow}},
	{name: "sink: SQLite", to: "sqlite", peers: []contender{sqlite}, ratio: 1},
	{name: "sink: PostgreSQL", to: "postgres", peers: []contender{psql}, ratio: 0.8},
}

// width times every feature at three sizes, through the command and the library.
func width() (all []workload) {
	for _, at := range []struct {
		name string
		size shape.Size
	}{{"400 MiB", large}, {"4 MiB", small}, {"20 records", tiny}} {
		for _, f := range features {
			if f.headline && at.size == large {
				continue
			}
			w := workload{
				name: f.name + ", " + at.name,
				job: job{
					input: input{cmp.Or(f.shape, "narrow"), cmp.Or(f.form, "ndjson"), at.size},
					via:   f.via, spec: f.spec, rule: f.rule, to: cmp.Or(f.to, "parquet"),
				},
				peers: f.peers, reshapes: f.reshapes, alsoLibrary: true,
				goal: goal{ratio: cmp.Or(f.ratio, 2), memory: budget},
			}
			if w.peers == nil {
				w.peers = usualPeers
			}
			if at.size == large {
				// Miller is there for its start-up; it is no match at this size.
				w.peers = slices.DeleteFunc(slices.Clone(w.peers), func(c contender) bool { return c.name == miller.name })
			} else {
				w.goal.ratio, w.care = min(w.goal.ratio, 1), quick
			}
			all = append(all, w)
		}
	}
	return all
}
