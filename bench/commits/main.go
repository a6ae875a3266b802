// Command commits times small appends to a young table and to an old one, in Delta and
// in a plain directory. The goal is at most twice as long. Run it in the folder bench:
//
//	go run ./commits [-to delta|parquet] [-old N] [-keep DIR]
//
// Making the old table takes minutes. With -keep it is made once, and used again.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/delta"
	"github.com/unnest/unnest/sink/parquet"
)

const (
	young = 100
	// timed is enough commits to include their share of checkpoints and of joined files.
	timed = 100
)

// formats has the sink that appends to a folder, for each value of -to.
var formats = map[string]func(folder string) unnest.Sink{
	"delta":   func(folder string) unnest.Sink { return delta.New(sink.Local(folder), sink.Append, delta.Options{}) },
	"parquet": func(folder string) unnest.Sink { return sink.Dir(sink.Local(folder), parquet.Format{}, sink.Append) },
}

func main() {
	log.SetFlags(0)
	to := flag.String("to", "delta", "append in `FORMAT`, delta or parquet")
	old := flag.Int("old", 100_000, "give the old table `N` commits")
	keep := flag.String("keep", "", "keep the old table in `DIR`")
	flag.Parse()
	if err := compare(context.Background(), *to, *old, *keep); err != nil {
		log.Fatal("commits: ", err)
	}
}

// appender makes commits of ten records.
type appender struct {
	open       func(folder string) unnest.Sink
	normalizer *unnest.Normalizer
	records    int
}

func compare(ctx context.Context, to string, old int, keep string) error {
	if formats[to] == nil {
		return fmt.Errorf("-to takes delta or parquet, and not %q", to)
	}
	normalizer, err := unnest.New()
	if err != nil {
		return err
	}
	a := &appender{open: formats[to], normalizer: normalizer}
	scratch, err := os.MkdirTemp(keep, "unnest-commits")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if keep == "" {
		keep = scratch
	}
	oldFolder := filepath.Join(keep, fmt.Sprint(to, "-", old))
	if err := a.age(ctx, oldFolder, old); err != nil {
		return err
	}

	for i, how := range []string{"a feed's tick", "a run of its own"} {
		youngFolder := filepath.Join(scratch, fmt.Sprint("young-", i))
		if err := a.age(ctx, youngFolder, young); err != nil {
			return err
		}
		took, err := a.inTurns(ctx, [2]string{youngFolder, oldFolder}, i == 1)
		if err != nil {
			return err
		}
		show := func(measure string, of func([]time.Duration) float64) {
			fmt.Printf("%s, %s, %s: %.2f ms after %d commits, %.2f ms after %d (%.2f×)\n",
				to, how, measure, of(took[0]), young, of(took[1]), old, of(took[1])/of(took[0]))
		}
		show("mean", mean)
		show("median", median)
		show("slowest", slowest)
	}
	return nil
}

// age makes a table with so many commits, unless its folder is there.
func (a *appender) age(ctx context.Context, folder string, commits int) error {
	if _, err := os.Stat(folder); err == nil {
		return nil
	}
	unfinished := folder + ".unfinished"
	if err := os.RemoveAll(unfinished); err != nil {
		return err
	}
	to := a.open(unfinished)
	for range commits {
		if _, err := a.commit(ctx, to); err != nil {
			return err
		}
	}
	return os.Rename(unfinished, folder)
}

// inTurns appends to two tables by turns, so that the machine's load falls on both
// alike. A sink that is fresh must read the log first, as each run of the command does.
func (a *appender) inTurns(ctx context.Context, folders [2]string, fresh bool) (took [2][]time.Duration, err error) {
	var sinks [2]unnest.Sink
	for turn := range 1 + timed {
		for i, folder := range folders {
			if fresh || turn == 0 {
				sinks[i] = a.open(folder)
			}
			one, commitErr := a.commit(ctx, sinks[i])
			err = errors.Join(err, commitErr)
			if turn > 0 {
				took[i] = append(took[i], one)
			}
		}
	}
	return took, err
}

func (a *appender) commit(ctx context.Context, to unnest.Sink) (time.Duration, error) {
	var records strings.Builder
	for range 10 {
		a.records++
		fmt.Fprintf(&records, `{"n":%d,"sensor":"s%d","at":"2031-03-01T10:00:00Z","level":%d.5}`+"\n", a.records, a.records%7, a.records%90)
	}
	start := time.Now()
	_, err := a.normalizer.Run(ctx, strings.NewReader(records.String()), to, unnest.RunOptions{Table: "readings"})
	return time.Since(start), err
}

// mean, median and slowest are in milliseconds.
func mean(times []time.Duration) float64 {
	var sum time.Duration
	for _, t := range times {
		sum += t
	}
	return sum.Seconds() * 1000 / float64(len(times))
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

func slowest(times []time.Duration) float64 { return slices.Max(times).Seconds() * 1000 }
