//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/table"
)

// liveProcess is a process that follows a pipe.
type liveProcess struct {
	t        *testing.T
	cmd      *exec.Cmd
	in       io.WriteCloser
	out      *bufio.Reader
	messages sharedText
}

// sharedText can be read while it is being written.
type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func startFeed(t *testing.T, args string) *liveProcess {
	t.Helper()
	return startProcess(t, exec.CommandContext(t.Context(), "unnest", strings.Fields("--live --every 10ms "+args)...))
}

func startProcess(t *testing.T, cmd *exec.Cmd) *liveProcess {
	t.Helper()
	f := &liveProcess{t: t, cmd: cmd}
	in, inErr := f.cmd.StdinPipe()
	out, outErr := f.cmd.StdoutPipe()
	f.in, f.out, f.cmd.Stderr = in, bufio.NewReader(out), &f.messages
	equal(t, []error{inErr, outErr, f.cmd.Start()}, []error{nil, nil, nil})
	return f
}

func (f *liveProcess) send(text string) {
	f.t.Helper()
	_, err := io.WriteString(f.in, text)
	equal(f.t, err, nil)
}

// answers sends text and waits for the lines that it must bring.
func (f *liveProcess) answers(text string, want ...string) {
	f.t.Helper()
	f.send(text)
	for _, line := range want {
		got, _ := f.out.ReadString('\n')
		equal(f.t, got, line+"\n")
	}
}

// brings sends text and waits until look gives want.
func (f *liveProcess) brings(text string, look func() string, want string) {
	f.t.Helper()
	f.send(text)
	for deadline := time.Now().Add(time.Minute); look() != want && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	equal(f.t, look(), want)
}

// wait returns the rest of the output once the process has ended with status.
func (f *liveProcess) wait(status int, says ...string) string {
	f.t.Helper()
	rest, _ := io.ReadAll(f.out)
	_ = f.cmd.Wait() // the status is checked next
	if got := f.cmd.ProcessState.ExitCode(); got != status {
		f.t.Fatalf("status %d, want %d\n%s", got, status, &f.messages)
	}
	for _, words := range says {
		if strings.Count(f.messages.String(), words) != 1 {
			f.t.Errorf("%q is not once in %q", words, &f.messages)
		}
	}
	return string(rest)
}

func (f *liveProcess) end(status int, says ...string) string {
	f.t.Helper()
	equal(f.t, f.in.Close(), nil)
	return f.wait(status, says...)
}

func TestLiveNamesKeepTheirMeaning(t *testing.T) {
	enter(t)
	f := startFeed(t, "--report report.json --drop gone --drop never")
	f.answers(`{"a":{"b":1}}`+"\n", `{"a_b":1}`)
	f.answers(`{"a_b":2,"gone":0}`+"\n{\"a_b\"", `{"a_b":null,"a_b_2":2}`)
	f.answers(`:3,"gone":0}`, `{"a_b":null,"a_b_2":3}`)
	equal(t, f.end(0, "names collided", "drop and select: 1", "drop and select: 2", "matched nothing: drop never\n"), "")
	r := readJSON[table.Report](t, "report.json")
	columns := r.Tables[0].Columns
	equal(t, []int64{r.Records, r.NullRecords, r.Tables[0].Rows, columns[0].Nulls, columns[1].Nulls}, []int64{3, 0, 3, 2, 1})
}

func TestLiveCSVHasOneHeader(t *testing.T) {
	enter(t, texts{"s.yaml": "columns: [{name: a, type: int64}, {name: b, type: string}]"})
	f := startFeed(t, "--to csv --schema s.yaml")
	f.answers("{\n  \"a\": \"1\"\n}", "a,b", "1,")
	f.answers(`{"b":"=1","c":2}{"b":"=2"}`, ",'=1", ",'=2")
	f.answers(`{"b":"=3","c":2}`, ",'=3")
	equal(t, f.end(0, "columns that the schema lacks: c", "as a formula: 3"), "")
}

func TestLiveSignalsWriteTheCompleteRecords(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		f := startFeed(t, "--every 1h")
		// More than may wait, so that the feed is running once a row has come.
		f.send(`{"a":"` + strings.Repeat("x", 5<<20) + `"}` + "\n" + strings.Repeat(" ", 4<<20) + "\n{\"a\":\"y\"}\n{\"a\":")
		_, err := f.out.ReadString('\n')
		equal(t, []error{err, f.cmd.Process.Signal(signal)}, []error{nil, nil})
		equal(t, f.wait(0, "inside the record on line 4"), `{"a":"y"}`+"\n")
	}
}

func TestLiveKeepsTheRecordsBeforeABadOne(t *testing.T) {
	good := lines(`{"a":2}`, `{"a":3}`)
	for bad, says := range map[string]string{
		"{\"a\":oops}\n{\"a\":4}\n": ":4:6: at a: invalid character",
		"{\"a\":4,\n{\"a\":5}\n":    ":4:8:",
		"{\"a\":\"text\"}\n":        ":4:6: at a:",
	} {
		f := startFeed(t, "--on-drift fail")
		f.answers(`{"a":1}`+"\n", `{"a":1}`)
		f.send(good + bad)
		equal(t, f.wait(1, says), good) // while the pipe is still open
	}
	f := startFeed(t, "")
	f.send(good + `{"a":`)
	equal(t, f.end(1, ":3:6:", "in the middle"), good)
}

func TestLiveRejects(t *testing.T) {
	enter(t, texts{"bad": "old\n"})
	rejected := func() string { return runScript(t, `grep -o -e old -e '"line":[0-9]*' bad | tr -d '\n'`) }
	f := startFeed(t, "--rejects bad --max-rejects 3 --type a=int64")
	f.brings(lines(`{"a":1}`, `{"a":`), rejected, `old"line":2`)
	f.brings(lines(`{"a":"x"}`, `{"a":2}`), rejected, `old"line":2"line":3`)
	f.send(lines(`nonsense`, `{"a":3}`, `{{`, `{"a":4}`))
	equal(t, f.wait(1, "more than 3 bad records", ":7:2:", "set aside to bad: 3"), lines(`{"a":1}`, `{"a":2}`, `{"a":3}`))
	equal(t, rejected(), `old"line":2"line":3"line":5`)

	f = startFeed(t, "--rejects bad")
	f.send("{\"a\":1}\n{\"a\":")
	equal(t, f.end(0, "set aside to bad: 1"), lines(`{"a":1}`))
}

func TestLiveSetsAsideARowThatIsTooLargeForPostgreSQL(t *testing.T) {
	enter(t)
	url := testenv.Postgres(t)
	var members []string
	for i := range 1100 {
		members = append(members, fmt.Sprintf(`"m%d":0`, i))
	}
	wide := "{" + strings.Join(members, ",") + "}"
	numbers := func() []string { return outputLines(t, "psql", url, "-Atc", "select n from t order by n") }
	args := "--every 1h --spool spool --table t -o " + url

	f := startFeed(t, args)
	f.send(lines(`{"n":1}`, `{"n":2}`, wide, `{"n":4}`, `{"n":5}`))
	f.end(1, "standard input:3", "row is too big", "--rejects FILE")
	equal(t, numbers(), []string{"1", "2"})

	startFeed(t, args+" --rejects bad").end(0, "set aside to bad: 1")
	equal(t, numbers(), []string{"1", "2", "4", "5"})
	reject := readJSON[map[string]any](t, "bad")
	equal(t, reject["line"], 3.0)
	equal(t, reject["record"], wide)
}

func TestLiveSetsAsideARecordWithTooManyColumns(t *testing.T) {
	enter(t)
	f := startFeed(t, "--every 1h --max-columns 2 --rejects bad")
	f.send(lines(`{"a":1}`, `{"a":2,"b":0,"c":0}`, `{"a":3}`))
	equal(t, f.end(0, "set aside to bad: 1"), lines(`{"a":1}`, `{"a":3}`))
	equal(t, readJSON[map[string]any](t, "bad")["record"], `{"a":2,"b":0,"c":0}`)
}

func TestLiveDatabases(t *testing.T) {
	for name, place := range map[string]func(*testing.T) (url string, client []string){
		"sqlite": func(t *testing.T) (string, []string) {
			return "x.sqlite", []string{testenv.Tool(t, "sqlite3"), "-cmd", ".timeout 30000", "x.sqlite"}
		},
		"postgres": func(t *testing.T) (string, []string) {
			url := testenv.Postgres(t)
			return url, []string{testenv.Tool(t, "psql"), url, "-Atc"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			enter(t)
			url, client := place(t)
			query := func(sql string) func() string {
				return func() string {
					out, _ := exec.CommandContext(t.Context(), client[0], append(client[1:], sql)...).Output() // the table may not be there yet
					return strings.Join(strings.Fields(string(out)), " ")
				}
			}
			args := "--table t --arrays tables --key k --where k=? -o " + url
			items := query("select t._id, k, value from t join t__l on _parent_id = t._id order by t__l._id")
			f := startFeed(t, args)
			f.send(`{"k":"filtered"}` + "\n")
			f.brings(`{"k":1,"l":[5]}`+"\n", items, "1|1|5")
			f.brings(`{"k":2,"l":[6,7],"new":"x"}`+"\n", items, "1|1|5 2|2|6 2|2|7")
			f.send(`{"k":3,"l":[8]}` + "\n")
			equal(t, f.cmd.Process.Signal(syscall.SIGTERM), nil)
			f.wait(0)
			equal(t, items(), "1|1|5 2|2|6 2|2|7 3|3|8")

			startFeed(t, args+" --if-exists fail").wait(1, "already exists")
			keys := query("select k, n from t order by k")
			f = startFeed(t, args+" --if-exists replace")
			f.brings(`{"k":4,"n":1}`+"\n", keys, "4|1")
			f.brings(`{"k":5,"n":1}`+"\n", keys, "4|1 5|1")
			f.end(0)
			f = startFeed(t, args+" --if-exists merge")
			f.brings(`{"k":4,"n":2}`+"\n", keys, "4|2 5|1")
			f.brings(`{"k":4,"n":3}`+"\n", keys, "4|3 5|1")
			f.end(0)
		})
	}
}

func TestLiveMergeDeletesAndSumsItsCounts(t *testing.T) {
	enter(t)
	client := testenv.Tool(t, "sqlite3")
	keys := func() string {
		out, _ := exec.CommandContext(t.Context(), client, "-cmd", ".timeout 30000", "x.sqlite", "select k || ':' || v from t order by k").Output()
		return strings.Join(strings.Fields(string(out)), " ")
	}
	f := startFeed(t, "--table t --key k --if-exists merge --newest v --delete-when op=d --report r.json -o x.sqlite")
	f.brings(`{"k":1,"v":1} {"k":2,"v":1}`+"\n", keys, "1:1 2:1")
	f.brings(`{"k":1,"v":3,"op":"d"}`+"\n", keys, "2:1")
	f.brings(`{"k":1,"v":2} {"k":2,"v":2}`+"\n", keys, "2:2")
	f.end(0)
	equal(t, readJSON[table.Merged](t, "r.json"), table.Merged{Inserted: 2, Updated: 1, Stale: 1, Deleted: 1})
}

func TestLiveDirectory(t *testing.T) {
	enter(t)
	parts := func() string { return runScript(t, "cat out/*/*.csv") }
	f := startFeed(t, "-o out/ --to csv --records data --split-by kind")
	f.brings(lines(`{"hello":1}`, `{"data":[{"kind":"a"}]}`), parts, "kind\na\n")
	f.send(lines(`{"ping":1}`, "", ""))
	f.brings(lines(`{"data":[{"kind":"a","n":2}]}`), parts, "kind\na\nkind,n\na,2\n")
	f.end(0, "hello", "ping")
	written, err := filepath.Glob("out/*/*")
	equal(t, []any{written, err}, []any{[]string{"out/data__a/part-00000.csv", "out/data__a/part-00001.csv"}, nil})

	startFeed(t, "-o idle/").end(0)
	_, err = os.Stat("idle")
	equal(t, os.IsNotExist(err), true)
	f = startFeed(t, "-o idle/ --records dta")
	f.send(lines(`{"data":[1]}`))
	f.end(1, "no document has that path")
}

func TestLiveS3(t *testing.T) {
	prefix := "s3://" + testenv.S3(t) + "/feed/"
	rows := func() string { return runScript(t, "unnest "+prefix+"data/ 2>&1") }
	f := startFeed(t, "-o "+prefix)
	f.brings(`{"a":1}`, rows, "a\n1\n")
	f.brings(`{"a":2}`, rows, "a\n1\n2\n")
	f.end(0)
}

func TestLiveRefusals(t *testing.T) {
	enter(t, texts{"in.json": "{}", "in.csv": "a\n1\n"})
	for args, says := range map[string]string{
		"--every 1s": "needs --live", "--live --every 0": "expected a time", "--live --drop-na-columns": "all the data",
		"--live --to csv": "--schema", "--live --to parquet": "directory", "--live --to table": "directory", "--live -o x.ndjson": "cannot add",
		"--live in.csv": "JSON", "--live in.json in.json": "one input", "--live in.json -o x.sqlite": "--table",
		"--live --arrays tables": "several tables", "--live -o x.sqlite --table t --if-exists merge": "--key",
	} {
		run(t, args, 2, says)
	}
	equal(t, folder(t), "in.csv in.json")
}
