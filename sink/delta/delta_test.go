package delta

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/internal/datafile"
	"github.com/unnest/unnest/table"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onDisk(t *testing.T) sink.Store { return sink.Local(filepath.Join(t.TempDir(), "lake")) }

func inS3(t *testing.T) sink.Store {
	url := "s3://" + testenv.S3(t) + "/lake/"
	store, err := s3.New().Prefix(url)
	must(t, err)
	return store
}

// inBothStores runs a test on a disk and in a bucket.
func inBothStores(t *testing.T, test func(*testing.T, sink.Store)) {
	t.Run("disk", func(t *testing.T) { test(t, onDisk(t)) })
	t.Run("S3", func(t *testing.T) { test(t, inS3(t)) })
}

func snapshotOf(t testing.TB, store sink.Store, name string) *deltalog.Snapshot {
	t.Helper()
	s, err := deltalog.Log{Store: store, Folder: name}.Read(t.Context())
	must(t, err)
	return s
}

// rowsOf returns some columns of a table, with "," between the cells of a row. Shorter
// rows come first, so that whole numbers are in order.
func rowsOf(t testing.TB, store sink.Store, name string, columnNames ...string) []string {
	t.Helper()
	s := snapshotOf(t, store, name)
	var columns []table.Column
	for _, name := range columnNames {
		c := table.Column{Name: name, Type: table.Type{Kind: table.String}}
		if field := s.Schema.Field(name); field != nil {
			c.Type, _ = field.TableType()
		}
		columns = append(columns, c)
	}
	var rows []string
	for _, add := range s.Files() {
		file, _ := add.Name()
		open := func(ctx context.Context, offset int64) (io.ReadCloser, error) {
			return store.OpenAt(ctx, name+"/"+file, offset)
		}
		for cells, err := range (datafile.File{Name: file, Size: add.Size, Open: open}).Rows(t.Context(), columns) {
			must(t, err)
			var texts []string
			for _, cell := range cells {
				texts = append(texts, string(cell.Text))
			}
			rows = append(rows, strings.Join(texts, ","))
		}
	}
	slices.SortFunc(rows, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return rows
}

func TestContract(t *testing.T) {
	for name, newStore := range map[string]func(*testing.T) sink.Store{"disk": onDisk, "S3": inS3} {
		t.Run(name, func(t *testing.T) {
			sinktest.Contract(t, func(t *testing.T) sinktest.Destination {
				store := newStore(t)
				return sinktest.Destination{
					Replacing: func() table.Sink { return New(store, sink.Replace, Options{}) },
					Appending: func() table.Sink { return New(store, sink.Append, Options{}) },
					Show: func() string {
						return strings.Join(append(rowsOf(t, store, "t", "_id", "word"), rowsOf(t, store, "t__more", "_id", "word")...), " ")
					},
				}
			})
		})
	}
}
