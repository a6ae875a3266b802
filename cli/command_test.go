package cli

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/table"
)

const (
	twoRecords = `{"id":1,"Tags":["a"],"at":{"x":"=1"}}` + "\n" + `{"id":2}` + "\n"
	twoRows    = "id,tags,at_x\n1,\"[\"\"a\"\"]\",'=1\n2,,\n"
)

func TestOutputsAreReadBack(t *testing.T) {
	enter(t, texts{"in.json": `{"id":1,"at":{"x":"a"}} {"id":2}`})
	for args, name := range map[string]string{
		"-o a.CSV": "a.CSV", "-o a.tsv.gz": "a.tsv.gz", "-o a.jsonl.zst": "a.jsonl.zst", "-o a.json": "a.json", "-o a.arrow": "a.arrow",
		"-o a.parquet --compression zstd": "a.parquet", "-o a.txt --to ndjson": "a.txt", "-o dir/": "dir/in.parquet",
		"-o text/ --to csv --compression gzip": "text/in.csv.gz", "-o b.csv --to parquet": "b.csv",
	} {
		run(t, "in.json "+args, 0)
		equal(t, run(t, name, 0), "id,at_x\n1,a\n2,\n")
	}
	run(t, "in.json -o c.json --to columns", 0)
	equal(t, compact(read(t, "c.json")), `{"id":[1,2],"at_x":["a",null]}`+"\n")
}

func TestStandardInput(t *testing.T) {
	out, messages, status := capture(t, twoRecords)
	equal(t, []any{out, status}, []any{twoRows, 0})
	equal(t, strings.Contains(messages, "note:") && !strings.Contains(messages, "hint:") && !strings.Contains(messages, "\x1b"), true)
	out, messages, _ = capture(t, "a;b\n=1;2\n", "--from", "csv", "--no-escape-formulas", "-")
	equal(t, out+messages, "a,b\n=1,2\n")
	_, messages, _ = capture(t, twoRecords, "--quiet")
	equal(t, messages, "")
}

func TestUsageErrorsLeaveNothing(t *testing.T) {
	enter(t, texts{"in.json": twoRecords, "s.json": "{}", "d/in.json": twoRecords})
	for args, says := range map[string]string{
		"--flaten-max-level 1": "--flatten-max-level?", "--threads 0": "from 1 on", "--memory lots": "64MiB", "--to parqet": `"parquet"?`,
		"-o out": "--to", "--to sqlite": "-o NAME.sqlite", "-o a.parquet.gz": "text formats", "-o a.csv --compression gzip": ".gz",
		"-o a.csv --if-exists append": "database", "-o a.sqlite --if-exists append": "--table", "--max-rejects 3": "--rejects",
		"--from xml": "xml", "-o ftp://x/a.csv": "ftp://", "--to table -o a.txt": "standard output", "--steps nothing": "nothing",
		"-o in.json": "also an input", "-o ./d/../in.json": "also an input", "--rejects in.json": "also an input", "--report in.json": "also an input",
		"--spec s.json -o s.json": "also an input", "d -o d/ --if-exists replace": "holds the input", "-o a.json --report a.json": "two outputs",
		"--keep id --drop id": "id", "run": "argument",
	} {
		if args != "run" {
			args += " in.json"
		}
		equal(t, run(t, args, 2, says), "")
	}
	equal(t, folder(t)+" "+read(t, "in.json"), "d in.json s.json "+twoRecords)
}

func TestFailedRunKeepsOldFiles(t *testing.T) {
	enter(t, texts{"in.ndjson": "{\"a\":1}\nx\ny\n", "out.csv": "old", "bad": "old", "report": "old"})
	const args = "in.ndjson -o out.csv --rejects bad --report report --max-rejects "
	run(t, args+"0", 1, "in.ndjson:2")
	run(t, args+"1", 1)
	run(t, args+"2 --if-exists fail", 1, "exists")
	equal(t, read(t, "out.csv")+read(t, "bad")+folder(t), "oldoldbad in.ndjson out.csv report")
	equal(t, readJSON[failedReport](t, "report").Error, "out.csv exists, and --if-exists is fail")
	run(t, args+"2", 0, "bad")
	report := readJSON[table.Report](t, "report")
	equal(t, []any{read(t, "out.csv"), strings.Count(read(t, "bad"), "\n"), report.Records, report.Rejected}, []any{"a\n1\n", 2, int64(3), int64(2)})
}

func TestDatabase(t *testing.T) {
	enter(t, texts{"in.json": twoRecords})
	run(t, "in.json -o shop.db --arrays tables", 0)
	run(t, "in.json -o shop.db --arrays tables", 1, "--if-exists")
	run(t, "in.json -o shop.db --arrays tables --table in --if-exists append", 0)
}

func TestPostgreSQL(t *testing.T) {
	url := testenv.Postgres(t)
	enter(t, texts{"in.json": twoRecords})
	run(t, "in.json -o "+url, 0)
	run(t, "in.json -o "+url, 1, "--if-exists")
	run(t, "in.json --if-exists replace -o "+url, 0)
}

func TestS3(t *testing.T) {
	bucket := "s3://" + testenv.S3(t)
	enter(t, texts{"in.json": `{"a":{"b":1}}`})
	run(t, "in.json -o "+bucket+"/one.csv.gz", 0)
	run(t, bucket+"/one.csv.gz -o "+bucket+"/dir/", 0)
	equal(t, run(t, bucket+"/dir/", 0), "a_b\n1\n")
	run(t, "in.json --if-exists fail -o "+bucket+"/one.csv.gz", 1, "exists")
	run(t, bucket+"/one.csv.gz -o "+bucket+"/one.csv.gz", 2, "also an input")
}

func TestMessagesAreSafe(t *testing.T) {
	enter(t, texts{"in.json": twoRecords})
	const url = "postgres://ann:hunter2@127.0.0.1/db"
	for _, args := range [][]string{
		{url}, {"--threads", url}, {"--spec", url}, {"run", url}, {"--from", url}, {"-o", "mysql" + url[len("postgres"):]},
		{"-o", "host=127.0.0.1 password=hunter2"}, {"--to", url, "-o", "a.csv"}, {"hunter\x1b[2J\n\u202e.json"},
	} {
		_, messages, status := capture(t, "", args...)
		if status == 0 || strings.Contains(messages, "hunter2") || strings.ContainsAny(strings.TrimSuffix(messages, "\n"), "\x1b\n\u202e") {
			t.Errorf("%q: status %d, %q", args, status, messages)
		}
	}
}

func TestPrintedSchemaGivesTheSameTables(t *testing.T) {
	enter(t, texts{"in.json": lines(
		`{"userId":1,"n":1.5,"day":"03/02/2026","a.b":1,"a":{"b":"x"},"k":1,"k":2,"xy":[1,2],"m":{"u":1},"lines":[{"big":17000000000000000001}]}`,
		`{"User ID":2,"n":2,"at":"2031-04-09T07:15:00Z","none":null,"kind":"b","lines":[],"acts":[{"k":"a","v":1}]}`,
	)})
	for _, flags := range []string{
		"", "--explode lines", "--explode m.*", "--arrays index", "--arrays tables --key user_id", "--add src={file}", "--split-by kind",
		"--pivot acts=k:v --hoist a", "--flatten-max-level 0", "--keep-names",
	} {
		const typed = " --rename day=day --type day=date:%d/%m/%Y"
		run(t, "schema in.json -o s.yaml "+flags+typed, 0)
		run(t, "in.json -o a/ --to csv --report a.json "+flags+typed, 0)
		run(t, "in.json -o b/ --to csv --report b.json --schema s.yaml "+flags, 0)
		want := readJSON[table.Report](t, "a.json").Tables
		equal(t, readJSON[table.Report](t, "b.json").Tables, want)
		for _, table := range want {
			equal(t, read(t, "b/"+table.Name+".csv"), read(t, "a/"+table.Name+".csv"))
		}
		equal(t, errors.Join(os.RemoveAll("a"), os.RemoveAll("b")), nil)
	}
}

func TestJobGoesOnAfterAFailedStream(t *testing.T) {
	t.Setenv("NAME", "last")
	enter(t, texts{"job/in.json": `{"sales7d":1}`, "job/bad.json": "{", "job/job.yaml": lines(
		"normalizer: {snake_case_digits: true}",
		"streams:",
		"  a:first: {input: in.json, output: out/first.csv}",
		"  a:broken: {input: bad.json, output: out/broken.csv}",
		"  a:last: {input: [in.json], output: 'out/${NAME}.csv', normalizer: {}}",
	)})
	run(t, "run job/job.yaml --report job/in.json", 2, "also an input")
	run(t, "run job/job.yaml --report report.json", 1, "a:broken: ", "1 of 3 streams failed")
	equal(t, read(t, "job/out/first.csv")+read(t, "job/out/last.csv"), "sales_7d\n1\nsales7d\n1\n")
	streams := readJSON[jobReport](t, "report.json").Streams
	equal(t, []any{streams[0].Records, streams[1].Error != ""}, []any{int64(1), true})
}

func TestWrongJobDoesNoWork(t *testing.T) {
	for second, says := range map[string]string{"b.csv, if_exists: add": "stream b", "a.csv": "two outputs", "in.json": "also an input"} {
		enter(t, texts{"in.json": "{}", "job.yaml": "streams: {a: {input: in.json, output: a.csv}, b: {input: in.json, output: " + second + "}}"})
		run(t, "run job.yaml", 2, says)
		equal(t, folder(t), "in.json job.yaml")
	}
}

func TestHelpAndCompletion(t *testing.T) {
	help := run(t, "--help", 0)
	equal(t, strings.Index(help, "unnest orders.json") < strings.Index(help, "Usage:"), true)
	for args, want := range map[string]string{
		"--version": "unnest version", "completion zsh": "#compdef unnest", "__complete --arrays t": "tables", "help run": "nightly.yaml",
	} {
		if out := run(t, args, 0); !strings.Contains(out, want) {
			t.Errorf("unnest %s: %q is not in %q", args, want, out)
		}
	}
}

func TestTerminalGetsHintsTotalsAndColor(t *testing.T) {
	var out strings.Builder
	c := newConsole(&out)
	c.terminal = true
	c.notes(table.Note{Message: "try --explode", Hint: true})
	c.totals(&table.Report{Records: 1200, Rejected: 2, Tables: []table.TableReport{{Rows: 1198}, {Rows: 1}}}, time.Second)
	c.color = true
	c.fail(errors.New("no"))
	equal(t, out.String(), lines("hint: try --explode", "done: 1,200 records read, 1,199 rows in 2 tables written, 2 rejected (1s)", "\x1b[1;31munnest:\x1b[0m no"))
}

func TestProgressLine(t *testing.T) {
	start, p := time.Unix(0, 0), &progress{}
	p.bytes.Store(50 << 20)
	equal(t, p.line(start, start.Add(2*time.Second)), "reading  50 MiB  25 MiB/s")
	p.totalBytes = 200 << 20
	equal(t, p.line(start, start.Add(2*time.Second)), "reading █████░░░░░░░░░░░░░░░  25%  50 MiB  25 MiB/s  6s left")
}

func TestStreamsMayShareADatabase(t *testing.T) {
	enter(t, texts{"in.json": `{"a":1}`, "job.yaml": lines(
		"streams:",
		"  one: {input: in.json, output: shop.db, table: one}",
		"  two: {input: in.json, output: shop.db, table: two}",
	)})
	run(t, "run job.yaml", 0)
	run(t, "in.json -o shop.db --table one", 1, "--if-exists")
	run(t, "in.json -o shop.db --table two", 1, "--if-exists")
}
