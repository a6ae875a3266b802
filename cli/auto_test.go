package cli

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/table"
)

func TestAuto(t *testing.T) {
	const page = `{"next":"b","data":[{"id":1,"l":[{"a":2}]}],"included":[{"b":3}]}`
	check(t, []example{
		{
			name: "one table carries the scalars and names the rest", in: page, args: "--auto",
			out: lines("id,l,next", `1,"[{""a"":2}]",b`), says: []string{"--auto chose: --records data --carry next\n", "included"},
		},
		{
			name: "several tables leave nothing out", in: page, args: "--auto",
			tables: texts{
				"in":                    lines("_id,id", "1,1"),
				"in__l":                 lines("_id,_parent_id,_index,a", "1,1,0,2"),
				"in__outside":           lines("_id,next", "1,b"),
				"in__outside__included": lines("_id,_parent_id,_index,b", "1,1,0,3"),
			},
		},
		{
			name: "a default that the user spells out wins", in: page, args: "--auto --arrays keep --no-keep-outside",
			tables: texts{"in": lines("id,l,next", `1,"[{""a"":2}]",b`)},
		},
		{
			name: "a spec's list is not replaced", in: `{"a":"{\"x\":1}","b":"{\"y\":2}"}`, files: texts{"s.yaml": "parse_json_string: [a]"},
			args: "--auto --spec s.yaml", out: lines("a_x,b_y", "1,2"),
		},
		{
			name: "rejects", file: "in.ndjson", in: lines(`{"cost":"1.5"}`, `{"cost":`, `{"cost":"2"}`), args: "--auto --rejects bad.ndjson",
			out: lines("cost", "1.500000", "2.000000"),
		},
		{
			name: "a table for each kind of file", in: `{"id":1}`, input: "*.json", args: "--auto --table chat",
			files: texts{"2031-01-01.json": `[{"text":"a"}]`, "2031-01-02.json": `[{"text":"b"}]`},
			tables: texts{
				"chat__in":       lines("id,source_file", "1,in.json"),
				"chat__numbered": lines("text,source_file", "a,2031-01-01.json", "b,2031-01-02.json"),
			},
		},
		{
			name: "a data frame", in: `{"fields":[{"name":"day"},{"name":"a, \"b\""}],"values":[[1,2,3],[4,5,6]]}`, args: "--auto --drop fields",
			out: lines("values_day,values_a_b", "1,4", "2,5", "3,6"),
		},
		{name: "JSONP", in: `take({"data":[{"a":1},{"a":2}]});`, args: "--auto", out: lines("a", "1", "2")},
		{name: "one broken line is no log", in: lines(`{"a":1}`, `{"a":2}`, `{"a":3}`, `{"a":4}`, `oops`), args: "--auto", status: 1, says: []string{"in.json:5:"}},
		{name: "another encoding is not mended", in: "{a:\"caf\xe9\"}", args: "--auto", status: 1},
		{name: "no header", file: "in.csv", in: lines("x,2.5", "y,3"), args: "--auto", out: lines("column_1,column_2", "x,2.5", "y,3")},
		{name: "years as a header", file: "in.csv", in: lines("town,2031", "y,3"), args: "--auto", says: []string{"no flag"}},
		{name: "null words and decimal commas", file: "in.csv", in: lines("a;kg", "1;3,5", "NULL;2"), args: "--auto", out: lines("a,kg", "1,3.5", ",2")},
		{name: "a word that is a value too", file: "in.csv", in: lines("land,n", "NA,NA", "FR,2"), args: "--auto", says: []string{"no flag"}},
		{name: "Python in cells", file: "in.csv", in: lines("id,geo", `1,"{'lat': 3}"`), args: "--auto", out: lines("id,geo_lat", "1,3")},
		{name: "no end to look at", in: `{}`, args: "--auto --live", status: 2, says: []string{"sample"}},
		{
			name: "a job", in: `{}`, input: "job.yaml", args: "run", out: lines("a", "1", "2"),
			files: texts{"job.yaml": "streams: {s: {input: page.json, auto: true}}", "page.json": `{"data":[{"a":1},{"a":2}]}`},
		},
		{
			name: "chop cuts between characters", in: `{"t":"x` + strings.Repeat("é", 16_000) + `"} {"t":""}`, args: "--chop t",
			rows: []map[string]any{{"t_1": "x" + strings.Repeat("é", 15_999), "t_2": "é"}, {"t_1": "", "t_2": nil}},
		},
	})
}

func TestAutoReadsAPipe(t *testing.T) {
	// The wrappers and the missing quotes each take one more reading.
	out, messages, status := capture(t, `{data: [{n: {$numberLong: "7"}}]}`, "--auto")
	equal(t, []any{out, status}, []any{lines("n", "7"), 0})
	equal(t, strings.Contains(messages, "--lenient --unwrap mongo --records data"), true)
}

func TestAutoKeepsItsChoice(t *testing.T) {
	enter(t, texts{
		"1.json": `{"data":[{"id":1,"spend":"12","note":"x"}]}`,
		// By itself this would have other records, another type and a parsed note.
		"2.json": `{"data":[{"id":2,"spend":"0.1234","note":"[1]","at":1700000000,"l":[5]}],"rows":[{"z":1},{"z":2},{"z":3},{"z":4}]}`,
	})
	const first = "--records data --keep-outside --arrays tables --type '.spend=decimal(38,6)'"
	const second = first + " --type .at=timestamptz:epoch_s\n"
	for _, to := range []string{"-o a.db --if-exists append", "-o b.db --only-new"} {
		run(t, "--auto --table t 1.json "+to, 0, first+"\n")
		run(t, "--auto --table t 2.json "+to, 0, second)
		run(t, "--auto --table t 1.json "+to, 0, second)
	}
	run(t, "inspect 1.json --table t -o a.db --if-exists append", 0)
	run(t, "--auto --table t 1.json -o a.db --if-exists replace", 0, "chose: --records data --type")
}

func TestAFeedKeepsTheStoredChoice(t *testing.T) {
	enter(t, texts{"sample.json": `{"cost":"12","l":[1]}`, "feed.ndjson": lines(`{"cost":"1.5","l":[2,3]}`, `{"cost":"n/a"}`)})
	const feed = "feed.ndjson --auto --live --table t -o a.db"
	run(t, feed, 2, "unnest inspect SAMPLE")
	run(t, "sample.json --auto --table t -o a.db", 0)
	_, messages, status := capture(t, read(t, "feed.ndjson"), strings.Fields(feed)[1:]...)
	equal(t, []any{status, strings.Contains(messages, "--auto chose: --type '.cost=decimal(38,6)' --arrays tables")}, []any{0, true})
	got := testenv.Output(t, testenv.Tool(t, "sqlite3"), "a.db", "select sum(cost), max(cost__text), (select count(*) from t__l) from t")
	equal(t, got, "13.5|n/a|3\n")
}

func TestAutoLooksOnlyAtWhatIsNew(t *testing.T) {
	// The last line is still being written, which would fail a look at all of the file.
	enter(t, texts{"logs/1.ndjson": lines(`{"cost":"1.5","fee":"2"}`, `{"cost":"2"}`) + `{"cost":`})
	const load = "logs/*.ndjson --auto --only-new --table t -o a.db --drop fee"
	run(t, load, 0, "--type '.cost=decimal(38,6)'")
	run(t, load, 0, "nothing new")

	// The known lines have a fee, which would get a type now that it is not dropped.
	grown := read(t, "logs/1.ndjson") + lines(`"3","at":1700000000}`)
	equal(t, os.WriteFile("logs/1.ndjson", []byte(grown), 0o600), nil)
	run(t, strings.TrimSuffix(load, " --drop fee"), 0, "--arrays tables --type '.cost=decimal(38,6)' --type .at=timestamptz:epoch_s\n")
	got := testenv.Output(t, testenv.Tool(t, "sqlite3"), "a.db", "select count(*), sum(cost), count(at) from t")
	equal(t, got, "3|6.5|1\n")
}

func TestAutoTypesDrift(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db testDatabase) {
		enter(t, texts{
			"1.json": `{"id":1,"cost":"12","views":"7","at":1700000000,"d":"/Date(0)/"}`,
			"2.json": lines(
				`{"id":2,"cost":"123456789012345678901.5","views":"7.5","at":"2031-03-31T09:00:00+01:00","d":"/Date(5+0100)/"}`,
				`{"id":3,"cost":"0.123456789","views":"007","at":1700000001}`,
				`{"id":4,"cost":"n/a","at":"never"}`,
			),
			"3.json": `{"id":5,"cost":"1.25"}`,
		})
		load := "--auto --table t --if-exists append --report r.json -o " + db.place + " "
		columns := func() map[string]string {
			types := map[string]string{}
			for _, c := range readJSON[table.Report](t, "r.json").Tables[0].Columns {
				types[c.Name] = c.Type.String()
			}
			return types
		}
		run(t, load+"1.json", 0)
		equal(t, columns()["cost"], "decimal(38,6)")
		run(t, load+"2.json --on-drift fail", 1, "2.json:1:", "7.5")
		run(t, load+"2.json", 0, `kept in cost__text: 1 (the first is "n/a")`)
		equal(t, []string{columns()["cost"], columns()["views"], columns()["at"]}, []string{"decimal(38,9)", "float64", "timestamptz"})
		equal(t, db.askText(t, "select id, cost__text, views__text, at__text, d__text from t where id > 1 order by id"),
			"2,<null>,<null>,2031-03-31T09:00:00+01:00,/Date(5+0100)/ 3,<null>,007,<null>,<null> 4,n/a,<null>,never,<null>")
		equal(t, db.askText(t, "select count(cost), count(views), count(at) from t"), "3,2,3")
		equal(t, db.askText(t, "select cost from t where id = 3"), "0.123456789")

		// A declaration folds the text back, and holds in the runs after it.
		run(t, load+"3.json --type cost=int64", 1)
		run(t, load+"3.json --type cost=string", 0)
		run(t, load+"3.json", 0)
		equal(t, []string{columns()["cost"], columns()["cost__text"]}, []string{"string", ""})
		equal(t, db.askText(t, "select cost from t where id > 2 order by id"), "0.123456789 n/a 1.25 1.25")
	})
}

func TestAChosenTypeMayBeRounded(t *testing.T) {
	enter(t, texts{"1.json": `{"cost":"12"}`, "2.json": `{"cost":"0.12345678"}`})
	const load = "--auto --round cost --table t -o a.db --if-exists append "
	run(t, load+"1.json", 0)
	run(t, load+"2.json", 0)
	equal(t, testenv.Output(t, testenv.Tool(t, "sqlite3"), "a.db", "select min(cost) from t"), "0.123457\n")
}

func TestAutoMergesByTheRecordsOwnID(t *testing.T) {
	enter(t, texts{"own.json": `{"n":2,"data":[{"id":1},{"id":2}]}`, "other.json": `{"user_id":1} {"user_id":2}`})
	run(t, "own.json --auto -o a.db --table t --if-exists merge", 0, "--carry n", "--key id")
	run(t, "own.json --auto -o a.db --table first", 0, "--keep-outside")
	run(t, "own.json --auto -o a.db --table first --if-exists merge", 0, "--key id")
	run(t, "other.json --auto -o a.db --table u --if-exists merge", 2, "needs a key")
}

// sheetRows counts the rows below the header in the first sheet of a workbook.
func sheetRows(t *testing.T, name string) string {
	book, err := zip.OpenReader(name)
	equal(t, err, nil)
	defer book.Close()
	sheet, err := fs.ReadFile(book, "xl/worksheets/sheet1.xml")
	equal(t, err, nil)
	return strconv.Itoa(bytes.Count(sheet, []byte("<row ")) - 1)
}

func TestAutoOnRealData(t *testing.T) {
	sources := testenv.Data(t, "SOURCES.tsv")
	for _, line := range strings.Split(strings.TrimSpace(read(t, sources)), "\n")[1:] {
		cells := strings.Split(line, "\t")
		file, records := cells[0], cells[7]
		t.Run(file, func(t *testing.T) {
			enter(t)
			run(t, "--auto -o out.xlsx --report report.json "+filepath.Join(filepath.Dir(sources), file), 0)
			equal(t, sheetRows(t, "out.xlsx"), records)
			equal(t, strconv.FormatInt(readJSON[table.Report](t, "report.json").Records, 10), records)
		})
	}
}
