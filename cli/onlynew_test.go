package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/text/encoding/unicode"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/table"
)

// loader runs --only-new into the table t, in a folder of its own.
type loader struct {
	t    *testing.T
	db   testDatabase
	args string
}

func newLoader(t *testing.T, db testDatabase, args string) *loader {
	enter(t)
	return &loader{t: t, db: db, args: args}
}

func (l *loader) command() string { return l.args + " --only-new --table t -o " + l.db.place }

// load runs the command. The column n must then hold want, and the notes be of those kinds.
func (l *loader) load(want string, kinds ...string) table.Report {
	l.t.Helper()
	name := filepath.Join(l.t.TempDir(), "report.json")
	run(l.t, l.command()+" --report "+name, 0)
	report := readJSON[table.Report](l.t, name)
	var noted []string
	for _, note := range report.Notes {
		if !note.Hint {
			noted = append(noted, note.Kind)
		}
	}
	slices.Sort(noted)
	equal(l.t, noted, kinds)
	equal(l.t, l.db.askText(l.t, "select n from t order by n"), want)
	return report
}

// write replaces a file, and add appends to it.
func (l *loader) write(name, text string) { writeTo(l.t, name, text, os.O_TRUNC) }
func (l *loader) add(name, text string)   { writeTo(l.t, name, text, os.O_APPEND) }

func (l *loader) rename(from, to string) { equal(l.t, os.Rename(from, to), nil) }
func (l *loader) remove(name string)     { equal(l.t, os.Remove(name), nil) }

// age makes a file look as if it was last written an hour ago.
func (l *loader) age(name string) {
	then := time.Now().Add(-time.Hour)
	equal(l.t, os.Chtimes(name, then, then), nil)
}

func writeTo(t *testing.T, name, text string, how int) {
	t.Helper()
	equal(t, os.MkdirAll(filepath.Dir(name), 0o700), nil)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|how, 0o600)
	equal(t, err, nil)
	_, err = file.WriteString(text)
	equal(t, errors.Join(err, file.Close()), nil)
}

// ns returns a line of NDJSON for each value of n.
func ns(values ...int) string {
	var text strings.Builder
	for _, n := range values {
		fmt.Fprintf(&text, "{\"n\":%d}\n", n)
	}
	return text.String()
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // Memory does not fail.
	_ = w.Close()
	return packed.String()
}

const (
	nothingNew = "nothing_new"
	unfinished = "unfinished_lines"
	moved      = "moved_inputs"
	changed    = "changed_inputs"
)

func TestOnlyNewKnowsAFileByAnyName(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d/a.ndjson")
	l.write("d/a.ndjson", ns(1))
	l.load("1")
	absolute, err := filepath.Abs("d")
	equal(t, errors.Join(err, os.Symlink("d", "folder"), os.Symlink("a.ndjson", "d/current.ndjson")), nil)
	before := read(t, l.db.place)
	for _, l.args = range []string{absolute, "./d/../d/a.ndjson", "folder/a.ndjson", "d/current.ndjson", "d/*.ndjson"} {
		l.load("1", nothingNew)
	}
	equal(t, read(t, l.db.place) == before, true)

	l.add("d/a.ndjson", ns(2))
	t.Chdir("d")
	l.args = "a.ndjson . current.ndjson"
	l.load("1 2")
}

func TestOnlyNewDoesNotOpenAKnownFile(t *testing.T) {
	l := newLoader(t, newSQLite(t), "a.ndjson")
	l.write("a.ndjson", ns(1))
	l.load("1")
	info, err := os.Stat("a.ndjson")
	l.write("a.ndjson", "garbage\n")
	equal(t, errors.Join(err, os.Chtimes("a.ndjson", info.ModTime(), info.ModTime())), nil)
	l.load("1", nothingNew)
}

func TestOnlyNewJudgesByContent(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db testDatabase) {
		l := newLoader(t, db, "d")
		l.write("d/a.ndjson", ns(1, 2))
		l.write("p.json", ns(3))
		run(t, "p.json -o d/p.parquet", 0)
		l.load("1 2 3")

		l.age("d/a.ndjson")
		l.age("d/p.parquet")
		l.load("1 2 3", nothingNew)
		l.remove("d/a.ndjson")
		l.load("1 2 3", nothingNew)
		l.write("d/a.ndjson", ns(1, 2))
		l.load("1 2 3", nothingNew)

		l.write("d/a.ndjson", ns(4, 2, 5))
		l.load("1 2 2 3 4 5", changed)
		l.write("p.json", ns(3, 6))
		run(t, "p.json -o d/p.parquet", 0)
		l.load("1 2 2 3 3 4 5 6", changed)
		l.rename("d", "e")
		l.args = "e"
		l.load("1 2 2 3 3 4 5 6", moved, nothingNew)
	})
}

func TestOnlyNewLoadsEqualFilesOfDifferentDays(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d")
	l.write("d/day1.ndjson", ns(1))
	l.load("1")
	l.write("d/day2.ndjson", ns(1))
	l.load("1 1")
	l.remove("d/day1.ndjson")
	l.write("d/day10.ndjson", ns(1))
	l.load("1 1 1")
	l.remove("d/day2.ndjson")
	l.remove("d/day10.ndjson")
	l.load("1 1 1", nothingNew)
}

func TestOnlyNewFollowsRotation(t *testing.T) {
	l := newLoader(t, newSQLite(t), "app.log*")
	l.write("app.log", ns(1))
	l.load("1")

	l.add("app.log", ns(2))
	l.rename("app.log", "app.log.1")
	l.write("app.log", ns(3))
	l.load("1 2 3", moved)

	// The oldest is compressed, and the newest copied and truncated.
	l.add("app.log", ns(4))
	l.write("app.log.2.gz", gzipped(read(t, "app.log.1")))
	l.write("app.log.1", read(t, "app.log"))
	l.write("app.log", "")
	l.load("1 2 3 4", moved)
	l.add("app.log", ns(5))
	l.load("1 2 3 4 5")

	// The rotated file is named only by a later run.
	l.add("app.log", ns(6))
	l.rename("app.log", "app.log-later")
	l.write("app.log", ns(7))
	l.args = "app.log"
	l.load("1 2 3 4 5 7", changed)
	l.args = "app.log*"
	l.load("1 2 3 4 5 6 7", moved)

	// The new log is named only by a later run.
	l.write("app.log-copy", read(t, "app.log")+ns(8))
	l.write("app.log", ns(9, 10))
	l.args = "app.log-copy"
	l.load("1 2 3 4 5 6 7 8", moved)
	l.args = "app.log*"
	l.load("1 2 3 4 5 6 7 8 9 10")
}

func TestOnlyNewFindsRotatedFilesThatWereNotNamed(t *testing.T) {
	l := newLoader(t, newSQLite(t), "app.log")
	l.write("app.log.9", ns(99))
	equal(t, os.Chtimes("app.log.9", time.Time{}, time.Now().Add(-time.Hour)), nil)
	l.write("app.log", ns(1))
	l.load("1")

	// Two rotations lie between the runs.
	l.write("app.log.2.gz", gzipped(ns(1, 2)))
	l.write("app.log.1", ns(3))
	l.write("app.log", ns(4))
	l.load("1 2 3 4", moved)
	l.load("1 2 3 4", nothingNew)

	// The new log is still empty at a run, and has been rotated by the next.
	l.rename("app.log", "app.log-20310301")
	l.write("app.log", "")
	l.load("1 2 3 4", moved, nothingNew)
	l.add("app.log", ns(5))
	l.rename("app.log", "app.log-20310302")
	l.write("app.log", ns(6))
	l.load("1 2 3 4 5 6")
}

func TestOnlyNewReadsARotatedFileInTheFormatOfItsLog(t *testing.T) {
	l := newLoader(t, newSQLite(t), "*.csv")
	l.write("a.csv", lines("n", "1"))
	l.load("1")
	l.add("a.csv", lines("2"))
	l.rename("a.csv", "a.csv.1")
	l.write("a.csv", lines("n", "3"))
	l.load("1 2 3", moved)
}

func TestOnlyNewLeavesOutAFileThatOnlyLooksRotated(t *testing.T) {
	l := newLoader(t, newSQLite(t), "report.ndjson")
	l.write("report.ndjson", ns(1))
	l.load("1")
	l.write("report.1.ndjson", ns(99))
	l.write("report.ndjson", ns(2, 3))
	l.load("1 2 3", changed)

	l.write("report.ndjson", "")
	l.load("1 2 3", changed, nothingNew)
	l.write("report.ndjson", ns(4))
	l.write("report.ndjson.1", ns(4))
	l.load("1 2 3 4")
}

func TestOnlyNewWaitsForAFileThatIsBeingCompressed(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d")
	l.write("d/a.ndjson", ns(1, 2))
	l.load("1 2")
	packed := gzipped(ns(1, 2))
	l.write("d/a.ndjson.gz", packed[:len(packed)-1])
	l.load("1 2", nothingNew, "unfinished_files")
	l.write("d/a.ndjson.gz", packed)
	l.remove("d/a.ndjson")
	l.load("1 2", moved, nothingNew)

	packed = gzipped(ns(1, 2, 3))
	l.write("d/a.ndjson.gz", packed[:15])
	l.load("1 2", nothingNew, "unfinished_files")
	l.write("d/a.ndjson.gz", packed)
	l.load("1 2 3")
}

func TestOnlyNewKnowsAFileWhoseOldNameIsBeingCompressedTo(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d")
	l.write("d/a.log.1.gz", gzipped(ns(1, 2)))
	l.load("1 2")
	l.rename("d/a.log.1.gz", "d/a.log.2.gz")
	l.write("d/a.log.1", ns(3))
	l.write("d/a.log.1.gz", gzipped(ns(3))[:12])
	l.load("1 2 3", moved, "unfinished_files")
}

// TestOnlyNewTakesEachRecordOnce cuts files at every byte, as a writer might.
func TestOnlyNewTakesEachRecordOnce(t *testing.T) {
	inUTF16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("n,s\n1,é\n22,b\n")
	equal(t, err, nil)
	const ndjson = "{\"n\":1,\"s\":\"é\"}\r\n\n{\"n\":22,\"s\":\"}\"}\n"
	for _, c := range []struct{ name, args, text, want string }{
		{"a.ndjson", "", "\ufeff" + ndjson, "1,é 22,}"},
		{"b.ndjson", "--rejects bad", ndjson, "1,é 22,}"},
		{"a.log", "--rejects bad", ndjson, "1,é 22,}"},
		{"a.ndjson.gz", "", gzipped(ndjson[:9]) + gzipped(ndjson[9:]), "1,é 22,}"},
		{"pages.ndjson", "--records d --carry s", `{"d":[{"n":1},{"n":2}],"s":"a"}` + "\n" + `{"d":[{"n":3}],"s":"b"}` + "\n", "1,a 2,a 3,b"},
		{"a.csv", "", "\ufeffn;s\r\n1;\"a\"\"\nb\"\r\n22;cd\r\n", "1,a\"\nb 22,cd"},
		{"b.csv", "--skip-lines 1", "Title\nn,s\n1,ab\n22,cd\n", "1,ab 22,cd"},
		{"d.csv", "--headerless --rename column_1=n --rename column_2=s", "1,ab\n22,cd\n", "1,ab 22,cd"},
		{"rows.ndjson", "--header-row", lines(`["n","s"]`, `[1,"a"]`, `[22,"b"]`), "1,a 22,b"},
		{"rows.json", "--header-row --rejects bad", lines(`["n","s"]`, `[1,"a"]`, `[22,"b"]`), "1,a 22,b"},
		{"b.log", "--line-prefix s", lines(`[1] {"n":1}`, `"b" {"n":22}`), `1,[1] 22,"b"`},
		{"c.csv", "", inUTF16, "1,é 22,b"},
		{"a.csv.gz", "", gzipped("n,s\n1,ab\n22,cd\n"), "1,ab 22,cd"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := newLoader(t, newSQLite(t), c.name+" "+c.args)
			for i := range len(c.text) {
				l.add(c.name, c.text[i:i+1])
				if strings.Contains(c.args, "--headerless") && !strings.Contains(c.text[:i+1], "\n") {
					continue // The first row is what says how many cells a complete one has.
				}
				if !strings.HasSuffix(c.name, ".csv") || !inLastCell(c.text, i+1) {
					run(t, l.command(), 0)
				}
			}
			equal(t, l.db.askText(t, "select n, s from t order by n"), c.want)
			equal(t, l.db.askText(t, "select count(*) from pragma_table_info('t')"), "2")
			if strings.Contains(c.args, "--rejects") {
				equal(t, read(t, "bad"), "")
			}
		})
	}
}

func TestOnlyNewLastLineOfJSON(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d")
	l.write("d/a.ndjson", ns(1)+`{"n":2}`)
	l.load("1 2")
	l.add("d/a.ndjson", "\n"+`{"n":3`)
	report := l.load("1 2", nothingNew, unfinished)
	equal(t, report.Notes[0].First, filepath.Join("d", "a.ndjson:3"))
	l.load("1 2", nothingNew, unfinished)

	// A writer that has crashed may take its unfinished line back.
	l.write("d/a.ndjson", ns(1, 2, 4))
	l.load("1 2 4")
	l.write("d/b.json", "[\n"+`{"n":5},`+"\n"+`{"n":6}]`)
	l.write("d/c.json", "{\n"+`"n":7`+"\n}")
	l.load("1 2 4 5 6 7")
	l.add("d/c.json", "\n{\n"+`"n":8`+"\n}")
	l.load("1 2 4 5 6 7 8")
	l.add("d/a.ndjson", "{oops}\n")
	run(t, l.command(), 1, "a.ndjson:4:2")
}

// inLastCell reports whether text of two columns, cut after so many bytes, ends in
// its second one. No run can tell such a row from one without a line break.
func inLastCell(text string, cut int) bool {
	return strings.LastIndexAny(text[:cut], ",;") > strings.LastIndex(strings.Replace(text[:cut], "\"\"\n", "...", 1), "\n")
}

func TestOnlyNewLastRowOfCSV(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d")
	l.write("d/a.csv", "s,n\na,1\nb,2")
	l.load("1 2")
	l.load("1 2", nothingNew)
	l.add("d/a.csv", "\r\nc,3\nd")
	l.age("d/a.csv")
	l.load("1 2 3", unfinished)
	l.add("d/a.csv", ",4")
	l.age("d/a.csv")
	l.load("1 2 3 4")
	l.add("d/a.csv", "0\n")
	l.load("1 2 3 4 40", "repeated_rows")
	l.add("d/a.csv", `e,"5"`)
	l.age("d/a.csv")
	l.load("1 2 3 4 5 40")
	l.add("d/a.csv", `"`)
	l.load("1 2 3 4 5 40", nothingNew, unfinished)
	l.add("d/a.csv", "\",too many\n")
	run(t, l.command(), 1, "a.csv:6")
}

func TestOnlyNewLargeFiles(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d")
	l.write("d/a.csv", "n,s\n")
	long := strings.Repeat("x", 5<<20)
	for range 3 {
		l.add("d/a.csv", strings.Repeat("1,\"a\nb\"\n", 50000))
		l.add("d/a.ndjson", strings.Repeat(ns(1), 50000)+`{"n":1,"s":"`+long)
		run(t, l.command(), 0, "a.ndjson:")
		l.add("d/a.ndjson", "\"}\n")
	}
	l.write("d/one-line.json", `[{"n":1,"s":"`+long+`"},{"n":1}]`)
	run(t, l.command(), 0)
	equal(t, l.db.askText(t, "select count(*) from t"), "300005")
	l.add("d/a.csv", "1,2,3\n")
	run(t, l.command(), 1, "a.csv:300002")
}

func TestOnlyNewRejectsEachRecordOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db testDatabase) {
		l := newLoader(t, db, "a.ndjson --rejects bad")
		l.write("a.ndjson", "oops\n")
		run(t, l.command(), 0)
		l.add("a.ndjson", ns(1))
		l.load("1")
		l.add("a.ndjson", "worse\n")
		l.load("1", "rejected")
		l.load("1", nothingNew)
		rejects := read(t, "bad")
		equal(t, []any{strings.Count(rejects, "\n"), strings.Contains(rejects, `"line":3`)}, []any{2, true})
	})
}

func TestOnlyNewWithAWrongRecordsPathTakesNothing(t *testing.T) {
	l := newLoader(t, newSQLite(t), "d --records data")
	l.write("d/1.json", `{"data":[{"n":1}]}`)
	l.load("1")
	l.write("d/2.json", `{"data":[{"n":2}]}`)
	run(t, l.command()+" --records date", 1, "no document has that path")
	l.load("1 2")
	l.write("d/3.json", `{"data":[]}`)
	l.load("1 2", nothingNew)
}

func TestOnlyNewAndTheStoredTables(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db testDatabase) {
		l := newLoader(t, db, "d")
		l.write("d/a.ndjson", ns(1))
		run(t, l.command()+" --if-exists fail", 0)
		l.load("1", nothingNew)
		run(t, l.command()+" --if-exists fail", 1, "already exists")

		l.write("d/b.ndjson", ns(2))
		run(t, l.command()+" --if-exists replace", 0)
		l.load("1 2", nothingNew)
		db.ask(t, "delete from t where n = 1")
		l.load("2", nothingNew)
		db.ask(t, "drop table t")
		l.load("1 2", "tables_gone")

		// Other runs that start the tables anew also clear what is known.
		l.write("other.json", ns(9))
		run(t, "other.json --table t --if-exists replace -o "+db.place, 0)
		l.load("1 2 9")
		db.ask(t, "drop table t")
		run(t, "other.json --table t --if-exists append -o "+db.place, 0)
		l.load("1 2 9")
	})
}

func TestOnlyNewAfterSomeTablesWereDropped(t *testing.T) {
	l := newLoader(t, newSQLite(t), "a.ndjson --arrays tables")
	l.write("a.ndjson", `{"n":1,"l":[1]}`)
	l.load("1")
	l.db.ask(t, "drop table t")
	run(t, l.command(), 0, "dropped", "drop the other tables too")
	run(t, l.command()+" --if-exists replace", 0)
	l.load("1", nothingNew)
	l.db.ask(t, "drop table t__l")
	l.load("1", nothingNew, "tables_dropped")
}

func TestOnlyNewInAJob(t *testing.T) {
	db := newSQLite(t)
	enter(t, texts{"job/a.ndjson": ns(1), "job/job.yaml": "streams: {a: {input: a.ndjson, table: t, only_new: true, output: '" + db.place + "'}}"})
	run(t, "run job/job.yaml", 0)
	run(t, "run job/job.yaml", 0, "a: nothing new")
	equal(t, db.askText(t, "select n from t"), "1")
}

func TestOnlyNewIsRefused(t *testing.T) {
	enter(t, texts{"a.json": ns(1)})
	for args, says := range map[string]string{
		"--table t -o t.db":               "standard input",
		os.DevNull + " --table t -o t.db": "is a stream",
		"a.json -o t.db":                  "needs --table",
		"a.json --table t -o t.csv":       "remembers",
		"a.json --table t -o t.db --live": "--live",
		"spark a.json -o out/":            "Spark",
	} {
		run(t, args+" --only-new", 2, says)
	}
	equal(t, folder(t), "a.json")
}

func TestOnlyNewInS3(t *testing.T) {
	bucket := testenv.S3(t)
	client := testenv.S3Client(t)
	put := func(key, text string) {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(text)})
		equal(t, err, nil)
	}
	l := newLoader(t, newSQLite(t), "s3://"+bucket+"/in/")
	l.write("p.json", ns(3))
	run(t, "p.json -o s3://"+bucket+"/in/p.parquet", 0)
	put("in/a.ndjson", ns(1))
	put("in/b.csv", "n\n2")
	l.load("1 2 3")
	put("in/a.ndjson", ns(1))
	l.load("1 2 3", nothingNew)
	put("in/a.ndjson", ns(1, 4))
	put("in/b.csv", "n\n2\n5")
	put("in/c.ndjson", ns(1))
	l.load("1 1 2 3 4 5")
	put("in/c.ndjson", ns(6))
	l.load("1 1 2 3 4 5 6", changed)
}
