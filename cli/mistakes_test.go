package cli

import (
	"os"
	"testing"
)

func TestMistakesAreNamed(t *testing.T) {
	check(t, []example{
		{name: "a group that runs into text", args: "--name-replace (a)=$1_x", status: 2, says: []string{"$1_x names no group"}},
		{name: "a group as Python writes it", args: `--name-replace (a)=\1`, status: 2, says: []string{"write ${1}"}},
		{name: "a fence of Markdown", in: "```json\n[{\"a\":1}]\n```\n", status: 1, says: []string{"in.json:1:1: this is a code fence"}},
		{name: "a fence around lenient text", in: "```json\n{a:1}\n```\n", args: "--lenient", status: 1, says: []string{"this is a code fence"}},
		{name: "a fence is no prefix of a log", in: "```json\n{\"a\":1}\n{\"a\":2}\n```\n", args: "--auto", status: 1, says: []string{"this is a code fence"}},
		{name: "groups and a dollar", in: `{"ab":1}`, args: "--keep-names --name-replace (a)(?P<n>b)=$n${1}_$$x", out: "ba_$x\n1\n"},
		{name: "no limit on levels", in: `{"a":{"b":{"c":1}}}`, args: "--preset interloper --no-flatten-max-level", out: "a_b_c\n1\n"},
		{
			name: "a bare path in a YAML list", files: texts{"s.yaml": "select: [items[].sku]"},
			args: "--spec s.yaml", status: 2, says: []string{"put quotes around"},
		},
		{
			name: "a split by nothing", in: `{"type":"a"}`, args: "--split-by typ",
			tables: texts{"in__null": "type\na\n"}, says: []string{"matched nothing: split_by typ"},
		},
		{
			name: "a misspelt table", in: `{"items":[1]}`, files: texts{"s.yaml": "tables: {in__itemz: {columns: [{name: value, type: string}]}}"},
			args:   "--arrays tables --schema s.yaml",
			tables: texts{"in": "_id\n1\n", "in__items": "_id,_parent_id,_index,value\n1,1,0,1\n"}, says: []string{"tables that the data lacks: in__itemz"},
		},
		{
			name: "one path for two columns", files: texts{"s.yaml": "[{name: a, type: int64, paths: [x]}, {name: b, type: int64, paths: [.x]}]"},
			args: "--schema s.yaml", status: 2, says: []string{"a and b both take the path x"},
		},
		{
			name: "a declared path as jq writes it", in: `{"x":{"y":1}}`, files: texts{"s.yaml": `[{name: a, type: int64, paths: ['.x."y"']}]`},
			args: "--schema s.yaml", out: "a\n1\n",
		},
		{
			name: "a dropped column is no extra one", in: `{"id":1,"gone":null}`, files: texts{"s.yaml": "[{name: id, type: int64}]"},
			args: "--drop-na-columns --schema s.yaml --conform strict", out: "id\n1\n", says: []string{"always null: gone"},
		},
		{
			name: "an empty list is no extra column", in: `{"id":1,"items":[]}`, files: texts{"s.yaml": "columns: [{name: id, type: int64}]"},
			args:   "--arrays tables --schema s.yaml --conform strict",
			tables: texts{"in": "_id,id\n1,1\n"}, says: []string{"empty objects and lists at opened paths"},
		},
	})
}

func TestSchemaTellsCollidingTablesApart(t *testing.T) {
	enter(t, texts{"a__b.json": `{"t":"A","x":1} {"t":"a","y":2,"l":{"m":[3]},"l_m":["z"]}`})
	const flags = "a__b.json --split-by t --arrays tables --to table"
	schema := run(t, "schema a__b.json --split-by t --arrays tables", 0)
	equal(t, os.WriteFile("s.yaml", []byte(schema), 0o600), nil)
	equal(t, run(t, flags+" --schema s.yaml --conform strict", 0), run(t, flags, 0))
}

func TestNullParentIsNoExtraColumn(t *testing.T) {
	enter(t, texts{"s.yaml": "[{name: bid_amount, type: int64}]"})
	_, messages, _ := capture(t, `{"bid":null}`, "--schema", "s.yaml")
	equal(t, messages, "note: declared columns that the data lacks: bid_amount\n")
}
