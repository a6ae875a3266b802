// Command merge times a merge of 10,000 records with children into a small table
// and into a large one. The goal is at most twice as long. Run it in the folder bench:
//
//	go run ./merge [-to sqlite|postgres] [-large N] [-runs N]
//
// For PostgreSQL, UNNEST_TEST_POSTGRES names the server. It uses the schema
// bench_merge there, which it makes and drops with psql. For comparison, psql or
// sqlite3 makes the same changes in plain SQL.
package main

import (
	"bufio"
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/postgres"
	"github.com/unnest/unnest/sink/sqlite"
)

const (
	merged = 10_000
	small  = 100_000
)

func main() {
	log.SetFlags(0)
	to := flag.String("to", "sqlite", "merge into `DATABASE`, sqlite or postgres")
	large := flag.Int("large", 10_000_000, "give the large table `N` records")
	runs := flag.Int("runs", 3, "take the best of `N` runs")
	flag.Parse()
	if err := compare(context.Background(), *to, *large, *runs); err != nil {
		log.Fatal("merge: ", err)
	}
}

// database is where the merges go.
type database struct {
	open   func(sink.IfExists) unnest.Sink
	remove func()
	// client is a command that runs SQL from its standard input. settings and analyze
	// are the statements that have it use its indexes and its cache as a merge does.
	client            []string
	settings, analyze string
}

// times has the best of each kind of run.
type times struct{ recent, spread, plain time.Duration }

func compare(ctx context.Context, to string, large, runs int) error {
	d, err := makeDatabase(ctx, to)
	if err != nil {
		return err
	}
	defer d.remove()
	inSmall, err := d.measure(ctx, small, runs)
	if err != nil {
		return err
	}
	inLarge, err := d.measure(ctx, large, runs)
	if err != nil {
		return err
	}
	show := func(keys string, intoSmall, intoLarge time.Duration) {
		fmt.Printf("%s, %s: %.3f s into %d, %.3f s into %d (%.2f×)\n",
			to, keys, intoSmall.Seconds(), small, intoLarge.Seconds(), large, intoLarge.Seconds()/intoSmall.Seconds())
	}
	show("keys among the latest 100,000", inSmall.recent, inLarge.recent)
	show("keys from all over the table", inSmall.spread, inLarge.spread)
	show("the same in plain SQL", inSmall.plain, inLarge.plain)
	return nil
}

func makeDatabase(ctx context.Context, to string) (*database, error) {
	if to == "sqlite" {
		folder, err := os.MkdirTemp("", "unnest-merge")
		path := filepath.Join(folder, "merge.sqlite")
		return &database{
			open:     func(mode sink.IfExists) unnest.Sink { return sqlite.New(path, mode) },
			remove:   func() { _ = os.RemoveAll(folder) },
			client:   []string{"sqlite3", "-bail", path},
			settings: "PRAGMA cache_size = -32768; PRAGMA synchronous = EXTRA;",
		}, err
	}
	server := os.Getenv("UNNEST_TEST_POSTGRES")
	if to != "postgres" || server == "" {
		return nil, fmt.Errorf("-to takes sqlite, or postgres with UNNEST_TEST_POSTGRES, and not %q alone", to)
	}
	psql := func(sql string) error { return exec.CommandContext(ctx, "psql", server, "-c", sql).Run() }
	return &database{
		open:     func(mode sink.IfExists) unnest.Sink { return postgres.New(server, mode) },
		remove:   func() { _ = psql("DROP SCHEMA bench_merge CASCADE") },
		client:   []string{"psql", server, "-v", "ON_ERROR_STOP=1"},
		settings: "SET jit = off; SET enable_hashjoin = off; SET enable_mergejoin = off;",
		analyze:  "ANALYZE found;",
	}, cmp.Or(psql("CREATE SCHEMA bench_merge"), os.Setenv("PGOPTIONS", "-c search_path=bench_merge"))
}

// measure loads so many records, and returns the best times of merges into them.
func (d *database) measure(ctx context.Context, stored, runs int) (times, error) {
	n, err := unnest.New(unnest.ChildTables(), unnest.Edit(func(s *unnest.Spec) { s.Key = []string{"id"} }))
	if err != nil {
		return times{}, err
	}
	options := unnest.RunOptions{Table: fmt.Sprint("orders_", stored)}
	version := 0
	load := func(mode sink.IfExists, count int, key func(i int) int) (time.Duration, error) {
		version++
		start := time.Now()
		_, err := n.Run(ctx, orders(count, version, key), d.open(mode), options)
		return time.Since(start), err
	}
	if _, err := load(sink.Fail, stored, func(i int) int { return i }); err != nil {
		return times{}, err
	}

	// The first merge also makes the indexes, so there is one more than the runs.
	best := times{time.Hour, time.Hour, time.Hour}
	for range runs + 1 {
		recent, recentErr := load(sink.Merge, merged, func(int) int { return stored - 1 - rand.IntN(small) })
		spread, spreadErr := load(sink.Merge, merged, func(int) int { return rand.IntN(stored) })
		plain, plainErr := d.timePlainSQL(ctx, options.Table, stored)
		if err := cmp.Or(recentErr, spreadErr, plainErr); err != nil {
			return times{}, err
		}
		best = times{min(best.recent, recent), min(best.spread, spread), min(best.plain, plain)}
	}
	return best, nil
}

// orders returns so many records as NDJSON, each with two children.
func orders(count, version int, key func(i int) int) io.Reader {
	const format = `{"id":%d,"version":%d,"state":"open","lines":[{"sku":"a","count":1},{"sku":"b","count":2}]}` + "\n"
	reader, writer := io.Pipe()
	go func() {
		buffered := bufio.NewWriter(writer)
		for i := range count {
			fmt.Fprintf(buffered, format, key(i), version)
		}
		writer.CloseWithError(buffered.Flush())
	}()
	return reader
}
