package sink_test

import (
	"crypto/rand"
	"flag"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/table"
)

var allFaults = flag.Bool("faults", false, "meet every kind of fault in every kind of directory")

func lakeIn(newStore func(*testing.T) sink.Store) sinktest.Lake {
	return sinktest.Lake{
		NewStore:  newStore,
		Appending: func(store sink.Store) table.Sink { return sink.Dir(store, parquet.Format{}, sink.Append) },
		Files:     sinktest.Globbed,
		Tidy: func(t *testing.T, store sink.Store) {
			for object, err := range store.List(t.Context(), "", "") {
				check(t, err)
				isKept := object.Name == "_unnest.json" || strings.HasPrefix(object.Name, "_unnest.checkpoint.") || strings.Contains(object.Name, "/part-")
				if !isKept || strings.Contains(object.Name, ".staged.") {
					t.Errorf("%s is left behind", object.Name)
				}
			}
		},
	}
}

func newFolder(t *testing.T) sink.Store { return sink.Local(t.TempDir() + "/lake") }

// newPrefixes returns a way to make stores that share one bucket.
func newPrefixes(t *testing.T) func(*testing.T) sink.Store {
	bucket, client := testenv.S3(t), s3.New()
	return func(t *testing.T) sink.Store {
		store, err := client.Prefix("s3://" + bucket + "/" + rand.Text())
		check(t, err)
		return store
	}
}

func afterBatchRun(lake sinktest.Lake) sinktest.Lake {
	lake.Starting = func(store sink.Store) table.Sink { return sink.Dir(store, parquet.Format{}, sink.Fail) }
	return lake
}

func inPartitions(lake sinktest.Lake) sinktest.Lake {
	lake.Flags = []config.Setting{{Flag: "partition-by", Value: "site"}}
	return lake
}

func TestFaultsOnDisk(t *testing.T) {
	lake := lakeIn(newFolder)
	t.Run("parts", func(t *testing.T) { lake.Faults(t, sinktest.Kill, sinktest.FullDisk, sinktest.LostAnswer) })
	t.Run("after a batch run", func(t *testing.T) { afterBatchRun(lake).Faults(t, usualFaults()...) })
	t.Run("partitions", func(t *testing.T) { inPartitions(lake).Faults(t, usualFaults()...) })
}

func TestFaultsInS3(t *testing.T) {
	lake := lakeIn(newPrefixes(t))
	t.Run("after a batch run", func(t *testing.T) { afterBatchRun(lake).Faults(t, usualFaults()...) })
	if *allFaults {
		t.Run("partitions", func(t *testing.T) { inPartitions(lake).Faults(t, usualFaults()...) })
	}
}

func usualFaults() []sinktest.Fault {
	if *allFaults {
		return []sinktest.Fault{sinktest.Kill, sinktest.FullDisk, sinktest.LostAnswer}
	}
	return []sinktest.Fault{sinktest.Kill}
}

func TestSixWriters(t *testing.T) {
	t.Run("on disk", func(t *testing.T) { lakeIn(newFolder).Writers(t) })
	t.Run("in S3", func(t *testing.T) { lakeIn(newPrefixes(t)).Writers(t) })
}
