//go:build unix

package cli

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/table"
)

func addToLog(t *testing.T, name, text string) { writeTo(t, name, text, os.O_APPEND) }

// awaitColumn waits until a column of t has those values, in their order.
func awaitColumn(t *testing.T, column, want string) {
	t.Helper()
	look := func() string { return strings.Join(sqliteRows(t, "select "+column+" from t order by rowid"), " ") }
	for deadline := time.Now().Add(30 * time.Second); look() != want && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	equal(t, look(), want)
}

func (f *liveProcess) terminate(status int, says ...string) string {
	f.t.Helper()
	equal(f.t, f.cmd.Process.Signal(syscall.SIGTERM), nil)
	return f.wait(status, says...)
}

func TestFollowAndOnlyNewGoOnFromEachOther(t *testing.T) {
	enter(t)
	const args = "logs/*.ndjson -o x.sqlite --table t"
	f := startFeed(t, "--follow "+args)
	f.awaitMessage("waiting for files: logs/*.ndjson")
	equal(t, os.Mkdir("logs", 0o700), nil)
	addToLog(t, "logs/a.ndjson", `{"n":1}`+"\n"+`{"n":`)
	awaitColumn(t, "n", "1")
	addToLog(t, "logs/b.ndjson", `{"n":2}`+"\n")
	awaitColumn(t, "n", "1 2")
	addToLog(t, "logs/a.ndjson", "3}\n"+`{"n":4}`)
	awaitColumn(t, "n", "1 2 3")
	f.terminate(0, "unfinished last lines", "waiting for files")

	run(t, "--only-new "+args, 0)
	awaitColumn(t, "n", "1 2 3 4")
	addToLog(t, "logs/a.ndjson", "\n"+`{"n":5}`+"\n")
	f = startFeed(t, "--follow --every 1h "+args)
	awaitColumn(t, "n", "1 2 3 4 5")
	addToLog(t, "logs/a.ndjson", `{"n":6}`+"\n")
	f.terminate(0)
	awaitColumn(t, "n", "1 2 3 4 5 6")
}

func TestFollowFindsWhatWasRotatedWhileItWasDown(t *testing.T) {
	for _, names := range [][2]string{{"a.csv.2", "a.csv.1"}, {"a.csv-20310301", "a.csv-20310302"}, {"a-2031-03-01.csv", "a-2031-03-02.csv"}} {
		enter(t, texts{"a.csv": "n\n1\n", "a.csv.9": "n\nold\n"})
		const args = "--follow a.csv -o x.sqlite --table t"
		f := startFeed(t, args)
		awaitColumn(t, "n", "1")
		f.terminate(0)

		equal(t, os.Remove("a.csv"), nil)
		for i, file := range [][2]string{{names[0] + ".gz", gzipped("n\n1\n2\n")}, {names[1], "n\n3"}} {
			addToLog(t, file[0], file[1])
			later := time.Now().Add(time.Duration(i+1) * time.Hour)
			equal(t, os.Chtimes(file[0], later, later), nil)
		}
		f = startFeed(t, args)
		awaitColumn(t, "n", "1 2 3")
		addToLog(t, "a.csv", "n\n4\n")
		awaitColumn(t, "n", "1 2 3 4")
		f.terminate(0)
	}
}

func TestFollowTakesDocumentsWholeAndSetsBrokenOnesAsideOnce(t *testing.T) {
	enter(t, texts{"in/a.ndjson": `{"n":1}` + "\n", "in/b.parquet": "no parquet", "in/c.json.gz": gzipped("[]")[:10] + "garbage that is no deflate"})
	const args = "--follow in -o x.sqlite --table t --rejects bad"
	f := startFeed(t, args)
	document, err := os.Create("in/d.json")
	equal(t, err, nil)
	_, err = document.WriteString("[\n" + `{"n":3},` + "\n")
	equal(t, err, nil)
	addToLog(t, "in/a.ndjson", "oops\n"+`{"n":2}`+"\n")
	awaitColumn(t, "n", "1 2")
	_, err = document.WriteString(`{"n":4}]`)
	equal(t, errors.Join(err, document.Close()), nil)
	awaitColumn(t, "n", "1 2 3 4")
	f.terminate(0)

	addToLog(t, "in/a.ndjson", `{"n":5}`+"\n")
	f = startFeed(t, args)
	awaitColumn(t, "n", "1 2 3 4 5")
	f.terminate(0)
	equal(t, strings.Count(read(t, "bad"), "\n"), 3)
}

func TestFollowEndsAtABadLineAndCanGoOnFromThere(t *testing.T) {
	enter(t, texts{"a.ndjson": `{"n":1}` + "\n"})
	const args = "--follow a.ndjson -o x.sqlite --table t"
	f := startFeed(t, args)
	awaitColumn(t, "n", "1")
	addToLog(t, "a.ndjson", `{"n":2}`+"\n"+`{"n":oops}`+"\n"+`{"n":3}`+"\n")
	f.wait(1, "a.ndjson:3:6", "--rejects")
	f = startFeed(t, args+" --rejects bad --report r.json")
	awaitColumn(t, "n", "1 2 3")
	f.terminate(0)
	equal(t, readJSON[table.Report](t, "r.json").Rejected, int64(1))
}

func TestFollowSetsAsideRowsThatAreTooLargeForPostgreSQL(t *testing.T) {
	var members, key []string
	for i := range 1100 {
		members = append(members, fmt.Sprintf(`"m%d":0`, i))
		key = append(key, fmt.Sprintf("%x", sha256.Sum256([]byte{byte(i), byte(i >> 8)})))
	}
	longKey := strings.Join(key[:200], "")
	wide := "{" + strings.Join(members, ",") + "}"
	for name, c := range map[string]struct{ file, text, flags, cause, record string }{
		"wide":     {"a.ndjson", lines(`{"n":1}`, `{"n":2}`, wide, `{"n":3}`, wide, `{"n":4}`), "", "row is too big", wide},
		"auto":     {"a.ndjson", lines(`{"n":1}`, `{"n":2}`, wide, `{"n":3}`, wide, `{"n":4}`), " --auto", "row is too big", wide},
		"document": {"a.json", lines(`[{"n":1},`, `{"n":2},`, wide+",", `{"n":3},`, wide+",", `{"n":4}]`), "", "row is too big", wide},
		"long key": {
			"a.csv", lines("k,n", "a,1", longKey+",0", "b,2", longKey+"x,0", "c,3", "d,4"),
			" --key k --if-exists merge", "index row", longKey + ",0",
		},
		"long key with auto": {
			"a.csv", lines("k,n", "a,1", longKey+",0", "b,2", longKey+"x,0", "c,3", "d,4"),
			" --key k --if-exists merge --auto", "index row", longKey + ",0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			enter(t, texts{c.file: c.text})
			url := testenv.Postgres(t)
			args := "--follow " + c.file + " --table t -o " + url + c.flags
			startFeed(t, args).wait(1, c.file+":3", c.cause, "--rejects")

			f := startFeed(t, args+" --rejects bad")
			numbers := func() string {
				out, _ := exec.CommandContext(t.Context(), testenv.Tool(t, "psql"), url, "-Atc", "select n from t order by n").Output()
				return strings.Join(strings.Fields(string(out)), " ") // The table may not be there yet.
			}
			f.brings("", numbers, "1 2 3 4")
			f.terminate(0, "set aside to bad: 2")
			rejects := readRejects(t, "bad")
			equal(t, []any{rejects[0].Line, rejects[0].Record, rejects[1].Line}, []any{3, c.record, 5})
		})
	}
}

type reject struct {
	Line   int
	Record string
}

func readRejects(t *testing.T, name string) (rejects []reject) {
	t.Helper()
	for line := range strings.Lines(read(t, name)) {
		var r reject
		equal(t, json.Unmarshal([]byte(line), &r), nil)
		rejects = append(rejects, r)
	}
	return rejects
}

func TestFollowSetsAsideARecordWithTooManyColumns(t *testing.T) {
	enter(t, texts{"a.ndjson": lines(`{"n":1}`, `{"n":2,"b":0,"c":0}`, `{"n":3}`)})
	f := startFeed(t, "--follow a.ndjson -o x.sqlite --table t --max-columns 2 --rejects bad")
	awaitColumn(t, "n", "1 3")
	f.terminate(0)
	equal(t, readRejects(t, "bad"), []reject{{2, `{"n":2,"b":0,"c":0}`}})
}

func TestFeedsSetAsideALineThatIsLargerThanTheLimit(t *testing.T) {
	for _, size := range []int{70 << 10, 600 << 10, 3 << 20} {
		// The end of this line is a record by itself.
		long := `{"n":0,"s":"` + strings.Repeat("x", size) + `"} {"n":9}`
		whole := `{"n":0,"s":"` + strings.Repeat("y", size) + `"}`
		tokens := `{n:0,s:[` + strings.Repeat("'z',", size/4) + `]}`
		for flags, c := range map[string]struct{ sound, bad string }{
			"":                              {`{"n":%d}`, whole},
			" --lenient":                    {`{n:%d,}`, tokens},
			" --line-prefix from":           {`web | {"n":%d}`, "web | " + whole},
			" --line-prefix from --lenient": {`web | {n:%d}`, "web | " + tokens},
		} {
			text := lines(fmt.Sprintf(c.sound, 1), long, fmt.Sprintf(c.sound, 2), whole, c.bad, fmt.Sprintf(c.sound, 3))
			flags += " -o x.sqlite --table t --max-record-size 64KiB --rejects bad"
			for _, input := range []string{"--follow a.ndjson", "--spool spool"} {
				t.Run(fmt.Sprint(input, size, flags), func(t *testing.T) {
					enter(t, texts{"a.ndjson": text})
					f := startFeed(t, input+flags)
					if input == "--spool spool" {
						f.send(text)
					}
					awaitColumn(t, "n", "1 2 3")
					f.terminate(0)
					joined := map[int]string{}
					for _, r := range readRejects(t, "bad") {
						joined[r.Line] += r.Record
					}
					equal(t, maps.Equal(joined, map[int]string{2: long, 4: whole, 5: c.bad}), true)
				})
			}
		}
	}
}

func TestFollowToStandardOutput(t *testing.T) {
	enter(t, texts{"a.log": `{"n":1}` + "\n"})
	f := startFeed(t, "--follow a.log")
	f.answers("", `{"n":1}`)
	equal(t, os.WriteFile("a.log", []byte(`{"n":22}`+"\n"), 0o600), nil)
	f.answers("", `{"n":22}`)
	equal(t, f.terminate(0), "")
}

func TestFollowChoosesOnceWithAuto(t *testing.T) {
	enter(t, texts{"a.ndjson": `{"body":"{\"n\":1}"}` + "\n" + `{"body":"{\"n\":2}"}` + "\n" + `{"bo`})
	const args = "--follow a.ndjson -o x.sqlite --table t --auto"
	f := startFeed(t, args)
	awaitColumn(t, "body_n", "1 2")
	f.terminate(0, "--parse body")
	f = startFeed(t, args)
	f.awaitMessage("--parse body")
	addToLog(t, "a.ndjson", `dy":"{\"n\":3}"}`+"\n")
	awaitColumn(t, "body_n", "1 2 3")
	f.terminate(0)
}

func TestFollowInS3(t *testing.T) {
	bucket := testenv.S3(t)
	client := testenv.S3Client(t)
	put := func(key, text string) {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(text)})
		equal(t, err, nil)
	}
	enter(t, texts{"p.json": ns(3)})
	f := startFeed(t, "--follow s3://"+bucket+"/in/ -o x.sqlite --table t --every 50ms")
	f.awaitMessage("waiting for files")
	put("in/a.ndjson", `{"n":1}`)
	put("in/b.csv", "n\n2")
	awaitColumn(t, "n", "1 2")
	run(t, "p.json -o s3://"+bucket+"/in/p.parquet", 0)
	awaitColumn(t, "n", "1 2 3")
	put("in/a.ndjson", ns(1, 4))
	awaitColumn(t, "n", "1 2 3 4")
	f.terminate(0)
}

func TestFollowRefusals(t *testing.T) {
	enter(t, texts{"logs/a.ndjson": "{}\n", "a.zip": "PK"})
	for args, words := range map[string]string{
		"":                                      "needs files",
		"logs -o x.sqlite":                      "needs --table",
		"logs -o x.csv":                         "--follow cannot add",
		"logs --spool s":                        "no spool",
		"a.zip":                                 "archive a.zip",
		"logs -o logs/x.sqlite --table t":       "among the inputs",
		"logs/*.ndjson --rejects logs/b.ndjson": "among the inputs",
		"**/*.ndjson -o out/ --to ndjson --table t": "among the inputs",
		"out/t/*.csv -o out/ --table t":             "among the inputs",
	} {
		run(t, "--follow "+args, 2, words)
	}
}

// chaosLog is a log that is rotated as logrotate does it: by renaming it or by copying
// and truncating it, and with the older files packed.
type chaosLog struct {
	t      *testing.T
	name   string
	header string
	// rotations counts the rotated files.
	rotations int
}

func (l *chaosLog) check(err error) {
	if err != nil {
		l.t.Error(err)
	}
}

// send writes in two parts, so that a tick may see half a line.
func (l *chaosLog) send(records []string) {
	text := lines(records...)
	if l.header != "" {
		text = strings.NewReplacer(`{"n":`, "", `"machine":{"state":`, "", "}}", "").Replace(text)
	}
	if info, err := os.Stat(l.name); err != nil || info.Size() == 0 {
		text = l.header + text
	}
	file, err := os.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	l.check(err)
	half := rand.N(len(text))
	_, firstErr := file.WriteString(text[:half])
	time.Sleep(rand.N(3 * time.Millisecond))
	_, err = file.WriteString(text[half:])
	l.check(errors.Join(firstErr, err, file.Close()))
}

func (l *chaosLog) rotate() {
	text, err := os.ReadFile(l.name)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	numbered := func(n int) string { return l.name + "." + strconv.Itoa(n) }
	for n := l.rotations; n > 1; n-- {
		l.check(os.Rename(numbered(n)+".gz", numbered(n+1)+".gz"))
	}
	if l.rotations > 0 {
		l.check(os.Rename(numbered(1), numbered(2)))
		older, err := os.ReadFile(numbered(2))
		l.check(err)
		l.writeSlowly(numbered(2)+".gz", gzipped(string(older)))
		l.check(os.Remove(numbered(2)))
	}
	l.rotations++
	if rand.N(2) == 0 {
		l.check(os.Rename(l.name, numbered(1)))
		return
	}
	l.writeSlowly(numbered(1), string(text))
	l.check(os.Truncate(l.name, 0))
}

func (l *chaosLog) writeSlowly(name, text string) {
	half := rand.N(len(text) + 1)
	for _, part := range []string{text[:half], text[half:]} {
		addToLog(l.t, name, part)
		time.Sleep(rand.N(15 * time.Millisecond))
	}
}

func TestChaosFollow(t *testing.T) {
	for _, c := range []struct{ destination, name, header, input string }{
		{"sqlite", "app.ndjson", "", "logs/app.ndjson"},
		{"postgres", "app.csv", "n,state\n", "logs/*.csv"},
		{"delta", "app.log", "", "logs"},
	} {
		t.Run(c.destination, func(t *testing.T) {
			runChaos(t, c.destination, func(t *testing.T) chaosSource {
				equal(t, os.Mkdir("logs", 0o700), nil)
				log := &chaosLog{t: t, name: "logs/" + c.name, header: c.header}
				// Files that are rotated before the first commit count as old, unless they are named.
				return chaosSource{args: "--follow " + c.input, send: log.send, upset: log.rotate, prime: c.input != "logs"}
			})
		})
	}
}
