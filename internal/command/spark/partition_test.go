package spark

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/sink"
)

func TestPartitionsAreThoseOfOneMachine(t *testing.T) {
	var records strings.Builder
	for i := range 40 {
		at, city := fmt.Sprintf("2031-03-0%dT23:00:00-02:00", 1+i%3), fmt.Sprint("c", i%4)
		switch i {
		case 20, 35:
			at = fmt.Sprint("soon ", i)
		case 30:
			city = strings.Repeat("long", 80)
		}
		fmt.Fprintf(&records, `{"n":%d,"at":%q,"city":%q,"l":[{"m":[%[1]d]}]}`+"\n", i, at, city)
	}
	for _, c := range []struct {
		spec, fault string
		// looksFirst is set where the partitions take a pass of their own.
		looksFirst bool
	}{
		{spec: `arrays: tables, partition_by: ["day=at:day"]`},
		{spec: `arrays: tables, partition_by: ["day=at:day", city]`, looksFirst: true},
		{spec: `select: [n], partition_by: [n]`, looksFirst: true},
		{spec: `split_by: city, partition_by: ["hour=at:hour"]`},
		{spec: `partition_by: ["day=n:day"]`, fault: "holds no times"},
		{spec: `partition_by: [town]`, fault: "no column town", looksFirst: true},
	} {
		t.Run(c.spec, func(t *testing.T) {
			tr := trial{spec: c.spec, files: []string{"in.ndjson", records.String()}, slots: 4, splitSize: 600, ifExists: sink.Append}
			got, tasks := tr.compare(t)
			says(t, got.Err, c.fault)
			equal(t, tasks[findingPartitions] > 0, c.looksFirst)
			if c.fault != "" {
				return
			}
			equal(t, got.Err, "")
			// The next run finds the partitions in the stored tables.
			tr.spec, _, _ = strings.Cut(tr.spec, ", partition_by")
			got, _ = tr.split(t)
			equal(t, got, tr.alone(t))
		})
	}
}

func TestSplitsShareTheLimitOnPartitions(t *testing.T) {
	var records strings.Builder
	for i := range partition.Most + 1 {
		fmt.Fprintf(&records, `{"k":"k%d","n":1}`+"\n", i)
	}
	tr := trial{spec: "partition_by: [k]", files: []string{"in.ndjson", records.String()}, slots: 4}
	tr.splitSize = int64(records.Len() / 4)
	tr.enter(t)
	got, tasks := tr.split(t)
	equal(t, got.Err, partition.ErrTooMany.Error())
	equal(t, tasks[writing], 0)
}
