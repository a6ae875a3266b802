package cli

import (
	"strings"
	"testing"
)

func TestCellsOfCSV(t *testing.T) {
	csv := func(name, in, args string, e example) example {
		e.name, e.file, e.in, e.args = name, "in.csv", in, args
		return e
	}
	check(t, []example{
		csv("a list among texts is text, as it was spelled", "n,remark\n1,fine\n2,\"[1, 2]\"\n3,\" [3,\r\n4] \"\n4,[]\n", "", example{
			out: "n,remark\n1,fine\n2,\"[1, 2]\"\n3,\" [3,\r\n4] \"\n4,[]\n", types: texts{"remark": "string"},
		}),
		csv("a column of lists is compact json", "tags\n\"[1, 2]\"\n\"[\n3\n]\"\n[ ]\n", "", example{
			out: "tags\n\"[1,2]\"\n[3]\n[]\n", types: texts{"tags": "json"},
		}),
		csv("booleans in any of their spellings", "a,b\nTRUE,True\nfalse,maybe\nFalse,FALSE\n", "", example{
			out: "a,b\ntrue,True\nfalse,maybe\nfalse,FALSE\n", types: texts{"a": "bool", "b": "string"},
		}),
		csv("a strict schema takes them too", "a\nTRUE\n", "--type a=bool --conform strict", example{out: "a\ntrue\n"}),
		csv("text inside a JSON cell is no boolean", "a\n\"{\"\"b\"\":\"\"TRUE\"\"}\"\n", "", example{out: "a_b\nTRUE\n"}),
		csv("a point may group thousands beside decimal commas", "boxes,price,lat\n4.000,\"0,75\",48.137\n12,\"3,10\",48.2\n", "--to ndjson", example{
			out:  `{"boxes":"4.000","price":"0,75","lat":48.137} {"boxes":"12","price":"3,10","lat":48.2}`,
			says: []string{"such as 1.200", ": boxes", "price (--decimal-separator ,)"},
		}),
		csv("and between semicolons", "boxes;town\n4.000;Ulm\n", "", example{types: texts{"boxes": "string"}}),
		csv("but not beside a decimal point", "boxes;kg\n4.000;0.5\n", "", example{types: texts{"boxes": "float64"}}),
		csv("a declared column does not guess either", "boxes;kg\n4.000;0,5\n", "--type boxes=float64", example{
			status: 1, says: []string{"boxes", "--decimal-separator"},
		}),
		csv("the separator reads numbers and leaves codes", "boxes;kg;zip;mix\n4.000;-1.000,50;01067;1.25\n7;0,5;80331;2,5\n", "--decimal-separator ,", example{
			out:   "boxes,kg,zip,mix\n4000,-1000.50,01067,1.25\n7,0.5,80331,\"2,5\"\n",
			types: texts{"boxes": "int64", "kg": "float64", "zip": "string", "mix": "string"},
		}),
		csv("it holds for declared columns", "kg\n\"1,5\"\n", "--decimal-separator , --type kg=decimal(4,2)", example{out: "kg\n1.50\n"}),
		csv("grouped thousands name their flag", "usd\n\"1,204.50\"\n9.5\n", "", example{says: []string{"usd (--decimal-separator .)"}}),
		csv("dates name theirs", "day,due\n28/02/2031,03/04/2031\n", "", example{
			says: []string{"day (--type day=date:%d/%m/%Y)", "due (--type due=date:%d/%m/%Y or --type due=date:%m/%d/%Y)"},
		}),
		csv("a row of totals is shown", "id,kg\n1,2\n2,3\nTotal,5\n", "", example{says: []string{`mostly numbers`, `id (such as "Total")`}}),
		csv("and so is a number that no flag reads", "kg\n2\n(7)\n3\n4\nn/a\n", "", example{says: []string{`kg (such as "(7)")`}}),
		csv("a space before an ISO date needs no format", "id, day\n1, 2031-03-01\n", "", example{says: []string{"day (--type day=date)"}}),
		csv("a fence of Markdown is named", "```csv\na,b\n1,2\n```\n", "", example{status: 1, says: []string{"in.csv:1: this is a code fence"}}),
		csv("blank lines in one column are counted", "n\r\n1\r\n\r\n\r\n2\r\n", "", example{out: "n\n1\n2\n", says: []string{"null records, which give no row: 2"}}),
		csv("and keep the lines of later rows right", "n\n\n1\n\nx\n", "--type n=int64", example{status: 1, says: []string{"in.csv:5:"}}),
		csv("a type leaves repeated names apart", "v,v\n1,2\n,3\n", "--type *=string --to ndjson", example{out: `{"v":"1","v_2":"2"} {"v":null,"v_2":"3"}`}),
	})
}

func TestCodesAndProseGetNoAdvice(t *testing.T) {
	enter(t, texts{"in.csv": "zip,phone,host,note,at\n01067,+4915112345678,10.0.0.1,5 boxes,2031-01-01T10:00:00+02:00\n80331\n50667\n"})
	_, messages, status := capture(t, "", "in.csv")
	equal(t, status, 0)
	equal(t, messages, "")
}

func TestALateDecimalCommaCounts(t *testing.T) {
	enter(t, texts{"in.csv": "boxes,kg\n" + strings.Repeat("1.200,3\n", 200_000) + "1.300,\"3,5\"\n"})
	out := run(t, "in.csv --to ndjson", 0, "such as 1.200")
	equal(t, strings.HasPrefix(out, `{"boxes":"1.200","kg":"3"}`), true)
}
