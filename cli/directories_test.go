package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/arrow"
	"github.com/unnest/unnest/source/csv"
	"github.com/unnest/unnest/source/parquet"
)

// lake is what jobs and people leave in the folders of a data lake.
var lake = texts{
	"events/day=2031-01-01/site=a%2Fb/part-0.json":                       `{"n":1}`,
	"events/day=2031-01-02/site=__HIVE_DEFAULT_PARTITION__/part-0.csv":   "n\n2\n",
	"events/day=2031-01-02/site=__HIVE_DEFAULT_PARTITION__/_started_7":   "",
	"events/day=2031-01-02/site=__HIVE_DEFAULT_PARTITION__/_committed_7": `{"added":["part-0.csv"],"removed":[]}`,
	"events/day=2031-01-02_$folder$":                                     "",
	"events/_late.json":                                                  `{"n":3}`,
	"events/_SUCCESS":                                                    `{"committer":"magic"}`,
	"events/_temporary/0/part-1.json":                                    `{"n":9}`,
	"events/_unnest.pending":                                             `["t/part-00001.csv"]`,
	"events/README.md":                                                   "# Events\n",
	"orders/_delta_log/00000000000000000000.json":                        `{"remove":{"path":"day=1/old.json"}}`,
	"orders/day=1/old.json":                                              `{"n":1}`,
	"notes/a.json":                                                       `{"n":1}`,
	"notes/b.txt":                                                        "Perhaps this is data.\n",
}

// checkLake reads the files of [lake], whose names start with root.
func checkLake(t *testing.T, root string) {
	t.Helper()
	for _, name := range []string{"events", "events/", "events/**"} {
		got := run(t, root+name, 0, "passed over files that are not data", "README.md")
		equal(t, got, lines("n,day,site", "3,,", "1,2031-01-01,a/b", "2,2031-01-02,"))
	}
	equal(t, run(t, root+"events/day=2031-01-01/*/*.json", 0), lines("n,site", "1,a/b"))
	equal(t, run(t, root+"events/_SUCCESS", 0), lines("committer", "magic"))
	for _, name := range []string{"orders/day=1", "orders/*/*.json", "*/day=1"} {
		run(t, root+name, 1, "orders/ is a Delta Lake table", "name that folder", "--where")
	}
	run(t, root+"orders", 1, "the Delta log is damaged")
	run(t, root+"notes", 1, "b.txt:1")
}

func TestLocalDirectories(t *testing.T) {
	enter(t, lake)
	checkLake(t, "")
}

func TestDirectoriesOnS3(t *testing.T) {
	root := "s3://" + testenv.S3(t) + "/"
	store, err := s3.New().Prefix(root)
	equal(t, err, nil)
	for name, content := range lake {
		upload, err := store.Create(t.Context(), name)
		equal(t, err, nil)
		_, err = io.WriteString(upload, content)
		equal(t, err, nil)
		equal(t, upload.Finish(), nil)
		equal(t, upload.Commit(), nil)
		equal(t, upload.Close(), nil)
	}
	checkLake(t, root)
}

func TestFileThatShrinksFailsInEveryFormat(t *testing.T) {
	// The rows compress badly, so that opening a file does not read all of it.
	var rows strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&rows, `{"n":%d,"s":"%s"}`+"\n", i, rand.Text())
	}
	enter(t, texts{"rows.ndjson": rows.String()})
	formats, err := csv.Formats(csv.Options{})
	equal(t, err, nil)
	options := source.Options{Formats: append(formats, parquet.Format(), arrow.Format())}
	normalizer, err := unnest.FromSpec(unnest.Spec{}, unnest.Registry{})
	equal(t, err, nil)
	for _, name := range []string{"a.json", "a.ndjson", "a.csv", "a.csv.gz", "a.ndjson.zst", "a.parquet", "a.arrow", "a.arrows"} {
		run(t, "rows.ndjson -o "+name, 0)
		inputs, err := options.Inputs(t.Context(), name)
		equal(t, err, nil)
		in := halvedOnceOpen(t, inputs[0])
		_, err = normalizer.Run(t.Context(), in, sink.Stream(io.Discard, text.CSV{}), unnest.RunOptions{})
		if err == nil || !strings.Contains(err.Error(), name+": the file shrank") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// halvedOnceOpen returns an input whose file loses its second half as soon as
// its format has opened it.
func halvedOnceOpen(t *testing.T, in source.Input) source.Input {
	halve := func() {
		if err := os.Truncate(in.Name, in.Size/2); err != nil {
			t.Error(err)
		}
	}
	halved := in
	if in.Text != nil {
		halved.Text = func(ctx context.Context) (io.ReadCloser, error) {
			defer halve()
			return in.Text(ctx)
		}
	} else {
		halved.Blocks = func(ctx context.Context) (source.Blocks, error) {
			defer halve()
			return in.Blocks(ctx)
		}
	}
	return halved
}
