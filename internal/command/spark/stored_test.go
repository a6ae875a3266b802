package spark

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unnest/unnest/sink"
)

// day returns forty records, of which some have the odd values in turn.
func day(odd ...string) string {
	var records strings.Builder
	for i := range 40 {
		value := fmt.Sprint(i)
		if i%7 == 3 && len(odd) > 0 {
			value = odd[i/7%len(odd)]
		}
		fmt.Fprintf(&records, `{"n":%d,"v":%s,"l":[{"w":%[2]s}]}`+"\n", i, value)
	}
	return records.String()
}

func TestAppendsGiveWhatOneMachineGives(t *testing.T) {
	days := []struct {
		records string
		sifts   bool
	}{
		{records: day("null")},
		{records: day()},
		{records: day(`"n/a"`, "true"), sifts: true},
		// Which of these the column takes depends on their order.
		{records: day("1e-30", "12345678901234567890123", `"x"`), sifts: true},
		{records: `{"n":1,"new":1}` + "\n"},
	}
	for _, policy := range []string{"widen", "aside", "fail"} {
		t.Run(policy, func(t *testing.T) {
			tr := trial{spec: "arrays: tables, on_drift: " + policy, files: []string{"in.ndjson", ""}, slots: 4, splitSize: 400, ifExists: sink.Append, rejects: true}
			tr.enter(t)
			for _, d := range days {
				write(t, "in.ndjson", d.records)
				got, tasks := tr.split(t)
				equal(t, got.Err, "")
				equal(t, got, tr.alone(t))
				equal(t, tasks[sifting] > 0, d.sifts && policy != "fail")
			}
		})
	}
}
