package cli

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/table"
)

func zipped(t *testing.T, files texts) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, err := w.Create(name)
		equal(t, err, nil)
		_, err = io.WriteString(member, files[name])
		equal(t, err, nil)
	}
	equal(t, w.Close(), nil)
	return out.String()
}

// cutGzip returns the first half of a compressed text.
func cutGzip(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	equal(t, errors.Join(err, w.Close()), nil)
	return out.String()[:out.Len()/2]
}

func TestArchives(t *testing.T) {
	enter(t, texts{"p.json": `{"id":3}`})
	run(t, "p.json -o p.parquet", 0)
	export := zipped(t, texts{"posts/1.json": `{"id":1}`, "posts/2.csv": "id\n2\n", "posts/3.parquet": read(t, "p.parquet")})
	bad := zipped(t, texts{"posts/1.json": "{}\n{}\n{\"a\":}\n"})
	check(t, []example{
		{name: "of every format", file: "export.zip", in: export, tables: texts{"export": lines("id", "1", "2", "3")}},
		{name: "the place of a fault", file: "export.zip", in: bad, status: 1, says: []string{"export.zip/posts/1.json:3:"}},
		{name: "as the output too", file: "export.zip", in: export, args: "--to csv -o export.zip", status: 2, says: []string{"also an input"}},
	})
	out, _, _ := capture(t, export)
	equal(t, out, lines("id", "1", "2", "3"))
}

func TestOnlyNewFollowsTheMembersOfArchives(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d")
	l.write("d/monday.zip", zipped(t, texts{"a.ndjson": ns(1), "b.ndjson": ns(1), "c.csv": "n\n2"}))
	l.load("1 1 2")
	l.load("1 1 2", nothingNew)
	l.write("d/monday.zip", zipped(t, texts{"0.ndjson": ns(3), "a.ndjson": ns(1, 4), "b.ndjson": ns(1), "c.csv": "n\n2"}))
	l.age("d/monday.zip")
	l.load("1 1 2 3 4")
	l.load("1 1 2 3 4", nothingNew)
	l.rename("d/monday.zip", "d/done.zip")
	l.load("1 1 2 3 4", moved, nothingNew)
	l.remove("d/done.zip")
	l.write("d/tuesday.zip", zipped(t, texts{"0.ndjson": ns(3)}))
	l.load("1 1 2 3 3 4")
}

func TestArchiveOnS3(t *testing.T) {
	bucket := "s3://" + testenv.S3(t)
	store, err := s3.New().Prefix(bucket + "/")
	equal(t, err, nil)
	export := zipped(t, texts{"a.json": `{"id":1}`, "b/c.json": `{"id":2}`})
	equal(t, store.CreateNew(t.Context(), "e.zip", []byte(export)), nil)
	equal(t, run(t, bucket+"/e.zip", 0), lines("id", "1", "2"))
	equal(t, run(t, bucket+"/*.zip/b/*.json", 0), lines("id", "2"))
}

func TestBrokenFilesAreSetAside(t *testing.T) {
	// Each has far more than a chunk of good records before its fault.
	const record = `{"n":"text","extra":1,"l":[1,2]}`
	enter(t, texts{"p.ndjson": strings.Repeat(record+"\n", 100)})
	run(t, "p.ndjson -o p.parquet", 0)
	parquet := read(t, "p.parquet")
	for name, content := range (texts{
		"b.json":      "[" + strings.Repeat(record+",\n", 50_000) + `{"n"`,
		"b.ndjson.gz": cutGzip(t, strings.Repeat(record+"\nbad\n", 50_000)),
		"b.csv":       "n,extra\nx,1\n\"open,2\ny,3\n",
		"b.parquet":   parquet[:len(parquet)-9],
		"b.page.pq":   parquet[:4] + strings.Repeat("\xff", 16) + parquet[20:],
		"b.zip":       zipped(t, texts{"a.json": record})[:40],
	}) {
		for _, threads := range []string{"1", "4"} {
			example{
				file: "d/" + name, in: content, input: "d", files: texts{"d/a.json": `{"n":1,"l":[7]}`, "d/c.ndjson": "{\"n\":2,\"l\":[8]}\n{\n"},
				args:   "--child l --rejects bad --threads " + threads,
				tables: texts{"d": lines("_id,n", "1,1", "2,2"), "d__l": lines("_id,_parent_id,_index,value", "1,1,0,7", "2,2,0,8")},
				says:   []string{"set aside to bad: 2", "with all their records: 1"},
			}.check(t)
			first, _, _ := strings.Cut(read(t, "bad"), "\n")
			if !strings.Contains(first, name+`","line":`) || !strings.Contains(first, "the whole file is set aside") {
				t.Errorf("%s: the rejects start with %s", name, first)
			}
		}
	}
}

func TestWhatIsNotSetAside(t *testing.T) {
	good := texts{"d/a.json": `{"n":1}`}
	check(t, []example{
		{name: "without rejects", file: "d/b.json", in: `[1,`, files: good, input: "d", status: 1, says: []string{"b.json:1:"}},
		{name: "too many", file: "d/b.json", in: `[1,`, files: good, input: "d d", args: "--rejects bad --max-rejects 1", status: 1, says: []string{"--max-rejects"}},
		{name: "every file", file: "d/b.json", in: `[1,`, input: "d d", args: "--rejects bad", status: 1, says: []string{"every record is bad"}},
		{name: "beside a stream", file: "d/b.json", in: `[1,`, input: "d -", args: "--rejects bad", status: 1, says: []string{"a second time"}},
		{
			name: "a limit", file: "d/b.json", in: `[{"a":"` + strings.Repeat("x", 2000) + `"}]`, files: good, input: "d",
			args: "--rejects bad --max-record-size 1KiB", status: 1, says: []string{"--max-record-size"},
		},
	})
}

func TestBrokenFileIsNotTakenAsLoaded(t *testing.T) {
	const load = "d --only-new --table t --rejects bad -o x.sqlite --report report.json"
	loaded := func() int64 { return readJSON[table.Report](t, "report.json").Tables[0].Rows }
	enter(t, texts{"d/a.json": `[{"n":1}]`, "d/b.json": `[{"n":2},{"n":3}}]`})
	run(t, load, 0, "with all their records: 1")
	equal(t, loaded(), int64(1))
	run(t, load, 0, "with all their records: 1")
	equal(t, os.WriteFile("d/b.json", []byte(`[{"n":2},{"n":3}]`), 0o600), nil)
	run(t, load, 0)
	equal(t, loaded(), int64(2))
}
