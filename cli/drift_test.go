package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/table"
)

// driftCase is some appends, with what a query must then give.
type driftCase struct {
	name, args string
	steps      []driftStep
	// ask must give rows, as askText spells them but with ~ for null.
	ask, rows string
	// columns, if set, lists the columns of the root after the last run.
	columns string
}

type driftStep struct {
	// file is the name that in has; in.ndjson by default.
	file, in, args string
	status         int
	says           []string
}

// days returns a step for each input.
func days(inputs ...string) (steps []driftStep) {
	for _, in := range inputs {
		steps = append(steps, driftStep{in: in})
	}
	return steps
}

// valuesOfV returns a line for each value, with a number n that counts up from first.
func valuesOfV(first int, values ...string) string {
	var text strings.Builder
	for i, value := range values {
		fmt.Fprintf(&text, `{"n":%d,"v":%s}`+"\n", first+i, value)
	}
	return text.String()
}

func checkDrift(t *testing.T, cases []driftCase) {
	onDatabasesAndDelta(t, func(t *testing.T, db testDatabase) {
		for i, c := range cases {
			t.Run(c.name, func(t *testing.T) { c.check(t, db, fmt.Sprint("t", i)) })
		}
	})
}

func (c driftCase) check(t *testing.T, db testDatabase, root string) {
	enter(t)
	for _, step := range c.steps {
		file := cmp.Or(step.file, "in.ndjson")
		equal(t, os.WriteFile(file, []byte(step.in), 0o600), nil)
		args := fmt.Sprint(file, " --if-exists append --report report.json --table ", root, " -o ", db.place, " ", c.args, " ", step.args)
		run(t, args, step.status, step.says...)
	}
	rows := db.askText(t, strings.ReplaceAll(c.ask, "from t", "from "+root))
	equal(t, strings.ReplaceAll(rows, nullCell, "~"), c.rows)
	if c.columns != "" {
		var columns []string
		for _, column := range readJSON[table.Report](t, "report.json").Tables[0].Columns {
			columns = append(columns, column.Name+" "+column.Type.String())
		}
		equal(t, strings.Join(columns, ", "), c.columns)
	}
}

const (
	askTexts = "select v__text from t order by n"
	askBoth  = "select v, v__text from t order by n"
	askWhere = "select case when v is null then 0 else 1 end, v__text from t order by n"
)

func TestDriftIsDecidedForEachValue(t *testing.T) {
	nines := strings.Repeat("9", 30)
	checkDrift(t, []driftCase{
		{
			name: "one widens and another goes aside",
			steps: []driftStep{
				{in: valuesOfV(1, "5")},
				{in: valuesOfV(2, `"n/a"`, "2.5", "true", "[]", `[{"a": 1}]`, "null"), says: []string{`v__text: 4 (the first is "n/a")`}},
			},
			ask: askWhere, rows: `1,~ 0,n/a 1,~ 0,true 0,[] 0,[{"a":1}] 0,~`, columns: "n int64, v float64, v__text string",
		},
		{
			name:  "dates after text",
			steps: days(valuesOfV(1, `"2031-01-01"`), valuesOfV(2, `"?"`, `"2031-01-02"`, `"2031-01-03T00:00:00Z"`)),
			ask:   askBoth, rows: "2031-01-01,~ ~,? 2031-01-02,~ ~,2031-01-03T00:00:00Z",
		},
		{
			name:  "a date widens to a timestamp, and stays welcome",
			steps: days(valuesOfV(1, `"2031-01-01"`), valuesOfV(2, `"2031-01-01T00:00:00.0000009"`), valuesOfV(3, `"2031-01-01"`)),
			ask:   "select count(v), count(distinct v), max(v__text) from t", rows: "3,1,2031-01-01T00:00:00.0000009",
			columns: "n int64, v timestamp, v__text string",
		},
		{
			name: "every spelling of an instant",
			steps: days(valuesOfV(1, `"2031-01-01T08:00:00Z"`),
				valuesOfV(2, `"2031-01-01T09:00:00+01:00"`, `"2031-01-01T09:00:00+0100"`, `"2031-01-01T09:00:00.000000999+01:00"`, `"2031-01-01T08:00:00"`)),
			ask: "select count(v), count(distinct v), count(v__text) from t", rows: "4,1,4",
		},
		{
			name:  "offsets that the user gives up",
			args:  "--infer-dates all",
			steps: days(valuesOfV(1, `"2031-01-01T08:00:00Z"`), valuesOfV(2, `""`, `"2031-01-01T09:00:00+01:00"`)),
			ask:   askWhere, rows: "1,~ 0, 1,~",
		},
		{
			name:  "a long integer keeps its digits",
			steps: days(valuesOfV(1, "9007199254740993"), valuesOfV(2, "NaN", "0.5")),
			ask:   "select count(*), max(v__text) from t where v = 9007199254740993 or v = 0.5 or v is null", rows: "3,NaN",
			columns: "n int64, v decimal(17,1), v__text string",
		},
		{
			name:  "of two that exclude each other, the earlier widens",
			steps: days(valuesOfV(1, "1"), valuesOfV(2, "1e300", "9007199254740993")),
			ask:   askTexts, rows: "~ ~ 9007199254740993", columns: "n int64, v float64, v__text string",
		},
		{
			name:  "a decimal ends at 38 digits",
			steps: days(valuesOfV(1, nines), valuesOfV(2, "0.123456789", "0.12345678")),
			ask:   askTexts, rows: "~ 0.123456789 ~", columns: "n int64, v decimal(38,8), v__text string",
		},
		{
			name:  "string takes anything",
			steps: days(valuesOfV(1, `"a"`), valuesOfV(2, "1.50", "[1]")),
			ask:   "select v from t order by n", rows: "a 1.50 [1]", columns: "n int64, v string",
		},
		{
			name: "cells of CSV",
			args: "--decimal-separator ,",
			steps: []driftStep{
				{in: `{"n":1,"v":1,"b":true}`},
				{file: "in.csv", in: lines("n,v,b", "2,n/a,maybe", `3,"2,5",TRUE`, `4,"[1, 2]",false`)},
			},
			ask: "select v__text, b__text from t where b or v is null order by n", rows: "~,~ n/a,maybe ~,~ [1, 2],~",
			columns: "n int64, v float64, b bool, v__text string, b__text string",
		},
		{
			name:  "aside changes no type",
			args:  "--on-drift aside",
			steps: days(`{"n":1,"v":1,"w":null}`, `{"n":2,"v":2.5,"w":4} {"n":3,"v":3}`),
			ask:   "select v, v__text, w, w__text from t order by n", rows: "1,~,~,~ ~,2.5,~,4 3,~,~,~",
		},
	})
}

func TestNamesOfTextColumns(t *testing.T) {
	long := strings.Repeat("v", 70)
	checkDrift(t, []driftCase{
		{
			name:  "the user's key came first",
			args:  "--keep-names",
			steps: days(`{"n":1,"v":1}`, `{"n":2,"v":"a","v__text":"b"}`, `{"n":3,"v":"c"}`),
			ask:   "select v__text, v__text_2 from t order by n", rows: "~,~ b,a ~,c",
		},
		{
			name:  "the user's key comes later",
			args:  "--keep-names",
			steps: days(`{"n":1,"v":1}`, `{"n":2,"v":"a"}`, `{"n":3,"v__text":"b"}`),
			ask:   "select v__text, v__text_2 from t order by n", rows: "~,~ a,~ ~,b",
		},
		{
			name:  "a long name",
			steps: []driftStep{{in: `{"` + long + `":1}`}, {in: `{"` + long + `":"a"}`, says: []string{"__text: 1"}}, {in: `{"` + long + `":"b"}`}},
			ask:   "select * from t order by 1 nulls last, 2", rows: "1,~ ~,a ~,b",
		},
		{
			name:  "a new spelling joins its own kind",
			steps: days(`{"user":{"id":1}}`, `{"userId":2}`, `{"user_id":3}`),
			ask:   "select sum(user_id), sum(user_id_2) from t", rows: "1,5",
		},
	})
}

func TestKeysNeverSplit(t *testing.T) {
	checkDrift(t, []driftCase{
		{
			name: "a key becomes string, also in a child without new rows",
			args: "--key k --arrays tables",
			steps: []driftStep{
				{in: `{"k":1,"l":[1]}`},
				{in: `{"k":9007199254740993} {"k":0.5}`},
				{in: `{"k":"a"}`, says: []string{`now string: k (for "a")`}},
				{in: `{"k":2,"m":[1]}`},
			},
			ask:  "select k from t where k in (select _root_k from t__l union select _root_k from t__m) or k = 'a' order by k",
			rows: "1 2 a", columns: "_id int64, k string",
		},
		{
			name:  "a run that does not name the key",
			args:  "--arrays tables",
			steps: []driftStep{{in: `{"k":1,"l":[1]}`, args: "--key k"}, {in: `{"k":"a","l":[2]}`}},
			ask:   "select k from t where k in (select _root_k from t__l)", rows: "1", columns: "_id int64, k string",
		},
		{
			name:  "a column that has split is made the key",
			steps: []driftStep{{in: `{"v":1}`}, {in: `{"v":"a"}`}, {in: `{"v":2}`, args: "--key v"}},
			ask:   "select * from t order by v", rows: "1 2 a",
		},
		{
			name:  "a new child copies a key that has a suffix",
			args:  "--arrays tables --keep-names --key _id",
			steps: days(`{"_id":"a"}`, `{"_id":"b","l":[1]}`, `{"l":[2]}`),
			ask:   "select _root__id_2 from t__l order by value", rows: "b ~",
		},
	})
}

func TestDeclarationsOfStoredColumns(t *testing.T) {
	drifted := days(valuesOfV(1, "5"), valuesOfV(2, `"n/a"`, "[1]"))
	then := func(more ...driftStep) []driftStep { return slices.Concat(drifted, more) }
	checkDrift(t, []driftCase{
		{
			name:  "as json",
			steps: then(driftStep{in: valuesOfV(4, "true"), args: "--type v=json"}),
			ask:   "select * from t order by n", rows: `1,5 2,"n/a" 3,[1] 4,true`,
		},
		{
			name:  "a value that does not convert changes nothing",
			steps: then(driftStep{in: valuesOfV(4, "6"), args: "--type v=int64", status: 1, says: []string{"cannot become int64"}}),
			ask:   askBoth, rows: "5,~ ~,n/a ~,[1]",
		},
		{
			name:  "with a format",
			steps: []driftStep{{in: valuesOfV(1, `"31.1.2031"`)}, {in: valuesOfV(2, `"1.2.2031"`), args: "--type v=date:%d.%m.%Y"}},
			ask:   "select v from t order by n", rows: "2031-01-31 2031-02-01",
		},
		{
			name:  "text that looks like a number stays text in json",
			steps: []driftStep{{in: valuesOfV(1, "5")}, {in: valuesOfV(2, `"6"`)}, {in: valuesOfV(3, "7"), args: "--type v=json"}},
			ask:   "select v from t order by n", rows: `5 "6" 7`,
		},
		{
			name: "stored values are rounded where the user allows it",
			steps: []driftStep{
				{in: valuesOfV(1, "2.5", "4")},
				{in: valuesOfV(3, "1"), args: "--type v=int64", status: 1},
				{in: valuesOfV(3, "1"), args: "--type v=int64 --round v", says: []string{"lost digits to fit their type: 1"}},
			},
			ask: "select v from t order by n", rows: "2 4 1",
		},
		{
			name:  "a type that was declared stays",
			steps: []driftStep{{in: valuesOfV(1, `"5"`), args: "--type v=int64"}, {in: valuesOfV(2, "2.5", "6")}},
			ask:   askBoth, rows: "5,~ ~,2.5 6,~",
		},
	})
}

func TestColumnsOfOpenedPaths(t *testing.T) {
	checkDrift(t, []driftCase{
		{
			name:  "null and {} leave nothing",
			steps: days(`{"a":null,"b":{}}`, `{"a":{"x":1},"b":{"x":2}}`, `{"a":null,"b":{}}`),
			ask:   "select sum(a_x), sum(b_x) from t", rows: "1,2", columns: "a_x int64, b_x int64",
		},
		{
			name:  "a path whose members are all dropped",
			args:  "--drop a.secret",
			steps: days(`{"n":1,"a":{"secret":1}}`, `{"n":2,"a":null}`),
			ask:   "select * from t order by n", rows: "1 2",
		},
		{
			name:  "{} gives way to a number",
			steps: days(valuesOfV(1, "{}"), valuesOfV(2, `{"x":1}`, "7")),
			ask:   "select v, v_x from t order by n", rows: "~,~ ~,1 7,~", columns: "n int64, v int64, v_x int64",
		},
		{
			name:  "a scalar stays, with a note",
			steps: []driftStep{{in: valuesOfV(1, "7")}, {in: valuesOfV(2, `{"x":1}`), says: []string{"opened in others have columns for both: v"}}},
			ask:   "select v, v_x from t order by n", rows: "7,~ ~,1",
		},
	})
}

func TestDriftAsABadRecord(t *testing.T) {
	const first = `{"n":1,"v":5,"w":null,"at":"2031-01-01T00:00:00Z","l":[1]}`
	checkDrift(t, []driftCase{
		{
			name:  "it has its place",
			args:  "--on-drift fail",
			steps: []driftStep{{in: first}, {in: valuesOfV(2, "6", "6.5"), status: 1, says: []string{"in.ndjson:2:12: at v: column v is int64"}}},
			ask:   "select count(*) from t", rows: "1",
		},
		{
			name: "it leaves no trace",
			args: "--on-drift fail --rejects bad.ndjson --arrays tables",
			steps: []driftStep{{in: first}, {says: []string{"bad.ndjson: 5"}, in: lines(
				`{"n":2,"new":1,"l":[2],"v":"n/a"}`, `{"n":3,"l":[3,"x"]}`, `{"n":4,"V":true}`, `{"n":5,"v":{}}`,
				`{"n":6,"at":"2031-01-01T00:00:00+01:00"}`, `{"n":7,"v":123456,"w":true,"l":[7]}`)}},
			ask: "select (select sum(n) from t), (select sum(value) from t__l)", rows: "8,8",
			columns: "_id int64, n int64, v int64, w bool, at timestamptz",
		},
		{
			name: "a version that its column cannot hold",
			args: "--if-exists merge --key n --newest v --rejects bad.ndjson",
			steps: []driftStep{
				{in: valuesOfV(1, `"2031-01-01T08:00:00Z"`, `"2031-01-01T08:00:00Z"`, `"2031-01-01T08:00:00Z"`)},
				{in: valuesOfV(1, `"2031-01-01T08:30:00+0100"`, `"2031-01-01T09:30:00.123456789+01:00"`, `"soon"`), says: []string{"bad.ndjson: 1"}},
			},
			ask: askWhere, rows: "1,~ 1,2031-01-01T09:30:00.123456789+01:00 1,~",
		},
		{
			name: "versions that each fit, but not together",
			args: "--if-exists merge --key n --newest v",
			steps: []driftStep{
				{in: valuesOfV(1, "1")},
				{in: valuesOfV(2, "NaN", "9007199254740993"), status: 1, says: []string{"at v: ", "cannot hold 9007199254740993", "beside the run's other values"}},
			},
			ask: "select n, v from t", rows: "1,1",
		},
	})
}

func TestVersionsInQuotesGetANote(t *testing.T) {
	enter(t, texts{"in.ndjson": lines(`{"id":1,"v":"9"}`, `{"id":1,"v":"10"}`)})
	const merge = "in.ndjson --if-exists merge --key id --newest v --table t "
	run(t, merge+"-o text.sqlite", 0, `numbers in the string column v`, `: 2 (the first is "9")`, "--type")

	db := newSQLite(t)
	_, messages, status := capture(t, "", strings.Fields(merge+"--type v=int64 -o "+db.place)...)
	equal(t, status, 0)
	equal(t, strings.Contains(messages, "compare as text"), false)
	equal(t, db.askText(t, "select v from t"), "10")
}

func TestDriftOfTypedCells(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db testDatabase) {
		enter(t, texts{"1.json": `{"n":1,"b":"AQ==","v":"1.50"}`, "2.json": `{"n":2,"b":"Ag==","v":2.125}`, "3.json": `{"n":3,"b":"Aw==","v":"AQ=="}`})
		run(t, "1.json -o 1.parquet --type b=bytes --type v=decimal(4,2)", 0)
		run(t, "3.json -o 3.parquet --type b=bytes --type v=bytes", 0)
		for _, file := range []string{"1.parquet", "2.json", "3.parquet"} {
			run(t, file+" --table t --if-exists append -o "+db.place, 0)
		}
		rows := db.askText(t, "select length(b), b__text, cast(v * 1000 as integer), v__text from t order by n")
		equal(t, strings.ReplaceAll(rows, nullCell, "~"), "1,~,1500,~ ~,Ag==,2125,~ 1,~,~,AQ==")
	})
}

func TestDriftBesideWhatTheUserHasDone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db testDatabase) {
		load := func(in string) {
			equal(t, os.WriteFile("in.json", []byte(in), 0o600), nil)
			run(t, "in.json --table t --if-exists append -o "+db.place, 0)
		}
		enter(t)
		load(`{"n":1,"viewed":null,"filled":null,"typed":null,"v":9.9999999999999999}`)
		db.ask(t, "create view w as select viewed from t; update t set filled = 'mine', typed = 'too'")
		// The float is stored as 10, for which the next decimal would have no room.
		load(`{"n":2,"viewed":{"x":1},"filled":{"x":1},"typed":4,"v":0.1234567890123456789}`)
		equal(t, db.askText(t, "select count(viewed), max(filled), max(typed), max(typed__text), max(v__text) from t"), "0,mine,too,4,0.1234567890123456789")
	})
}
