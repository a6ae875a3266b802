package cli

import (
	"strings"
	"testing"

	"github.com/unnest/unnest/table"
)

// TestAppendedColumns appends inputs one by one, and checks the last table of the last run.
func TestAppendedColumns(t *testing.T) {
	type step struct{ in, args string }
	const tables, keyed = "--arrays tables", "--arrays tables --key id --if-exists merge"
	const deep = `{"id":70,"l":[{"m":[1]}]}`
	for _, c := range []struct {
		name           string
		steps          []step
		columns, notes string
	}{
		{"a null where an object was", []step{{in: `{"b":{"x":1}}`}, {in: `{"b":null}`}}, "b_x:int64", ""},
		{"an empty list where a child was", []step{{`{"l":[1]}`, tables}, {`{"l":[]}`, tables}}, "_id:int64", "empty_containers"},
		{"the same in a split table", []step{{`{"t":"a","l":[1]}`, tables + " --split-by t"}, {`{"t":"a","l":[]}`, tables + " --split-by t"}}, "_id:int64 t:string", "empty_containers"},
		{"an empty object beside scalars", []step{{in: `{"a":1} {"a":{"x":2}}`}, {in: `{"a":3} {"a":{}}`}}, "a:int64 a_x:int64", "mixed_shapes empty_containers"},
		{"an empty list among kept ones", []step{{in: `{"a":[1]} {"a":{"x":2}}`}, {in: `{"a":[]}`}}, "a:json a_x:int64", ""},
		{"items after an empty exploded list", []step{{`{"l":[]}`, "--explode l"}, {`{"l":[2]}`, "--explode l"}}, "l:int64", ""},
		{"a new spelling", []step{{in: `{"userId":1}`}, {in: `{"user_id":2}`}}, "user_id:int64", "shared_column"},
		{"a known spelling", []step{{in: `{"userId":1}`}, {in: `{"user_id":2}`}, {in: `{"user_id":3}`}}, "user_id:int64", ""},
		{"a new name", []step{{in: `{"x":1}`}, {`{"x":2}`, "--rename x=y"}, {`{"x":3}`, "--rename x=y"}}, "x:int64 y:int64", ""},
		{"a name that collided", []step{{`{"x":1,"y":1}`, "--rename y=x"}, {`{"y":2}`, "--rename y=x"}}, "x:int64 x_2:int64", ""},
		{"numbers after text", []step{{in: `{"a":"x"}`}, {in: `{"a":1}`}}, "a:string", "mixed_types"},
		{"a key called id", []step{{deep, keyed}, {deep, keyed}}, "_id:int64 _parent_id:int64 _root_id:int64 _index:int64 _root_id_2:int64 value:int64", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			enter(t)
			for _, s := range c.steps {
				if _, messages, status := capture(t, s.in, strings.Fields("-o t.db --table t --if-exists append --report report "+s.args)...); status != 0 {
					t.Fatal(messages)
				}
			}
			report := readJSON[table.Report](t, "report")
			var columns, notes []string
			for _, column := range report.Tables[len(report.Tables)-1].Columns {
				columns = append(columns, column.Name+":"+column.Type.String())
			}
			for _, note := range report.Notes {
				notes = append(notes, note.Kind)
			}
			equal(t, []string{strings.Join(columns, " "), strings.Join(notes, " ")}, []string{c.columns, c.notes})
		})
	}
}

func TestColumnsThatEarlierPartsLackGetANote(t *testing.T) {
	enter(t, texts{"1.json": `{"a":1,"b":null,"l":[1]}`, "2.json": `{"a":2,"b":2,"c":2,"d":null,"l":[2]}`})
	late := func(args string) []string {
		run(t, args+" --arrays tables --table t --report report", 0)
		for _, note := range readJSON[table.Report](t, "report").Notes {
			if note.Kind == "late_columns" {
				return note.Items
			}
		}
		return nil
	}
	const parts = " -o parts/ --if-exists append"
	equal(t, len(late("1.json"+parts)), 0)
	equal(t, late("2.json"+parts), []string{"t.b", "t.c"})
	equal(t, len(late("2.json"+parts)), 0)

	for _, other := range []string{"-o lake/ --to delta --if-exists append", "-o new/ --if-exists replace"} {
		late("1.json " + other)
		equal(t, len(late("2.json "+other)), 0)
	}
}
