package cli

import "testing"

func TestInterloperSharesColumnsByName(t *testing.T) {
	const (
		flags  = "--preset interloper --flatten-max-level all"
		nested = `{"id":1,"source":{"type":"card"}}`
		flat   = `{"id":2,"source_type":"bank"}`
	)
	check(t, []example{
		{name: "in different rows", args: flags, in: nested + flat, out: lines("id,source_type", "1,card", "2,bank"), says: []string{"share a column"}},
		{name: "beside a null", args: flags, in: `{"a":{"b":1},"a_b":null} {"a_b":2}`, out: lines("a_b", "1", "2")},
		{name: "with punctuation", args: flags, in: `{"Cost ($)":1} {"cost":2}`, out: lines("cost", "1", "2")},
		{name: "in one row", args: flags, in: `{"a":{"b":1},"a_b":2}`, out: lines("a_b_2,a_b", "1,2"), says: []string{"collided"}},
		{name: "with a constant", args: flags + " --add a_b=x", in: `{"a":{"b":1}}`, out: lines("a_b_2,a_b", "1,x"), says: []string{"collided"}},
		{name: "without the preset", in: nested + flat, out: lines("id,source_type_2,source_type", "1,card,", "2,,bank"), says: []string{"collided"}},
	})

	t.Run("in different runs", func(t *testing.T) {
		enter(t, texts{"nested.json": nested, "flat.json": flat})
		for _, name := range []string{"nested.json", "flat.json"} {
			run(t, name+" -o out.sqlite --table t --if-exists append --report report.json "+flags, 0)
		}
		report := readJSON[struct {
			Tables []struct {
				Columns []struct {
					Name string `json:"name"`
				} `json:"columns"`
			} `json:"tables"`
		}](t, "report.json")
		equal(t, len(report.Tables[0].Columns), 2)
	})
}
