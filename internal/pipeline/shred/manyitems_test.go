package shred_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
)

func TestRowsOfManyItemsHaveTheMembersThatFollowThem(t *testing.T) {
	const count = 140_000
	var items, exploded, children []string
	for i := range count {
		items = append(items, fmt.Sprint(i))
		exploded = append(exploded, fmt.Sprintf("a_b=%d a_y=2 id=7 z=9", i))
		children = append(children, fmt.Sprintf("t__a_b(1,1) #=%d value=%[1]d", i))
	}
	start := `{"id":7,"a":[{"y":1},{"b":[` + strings.Join(items, ",") + `],"y":2},{"y":3}]`
	good, bad := start+`,"z":9}`, start+`,"other":1,}`
	first, last := []string{"a_y=1 id=7 z=9"}, []string{"a_y=3 id=7 z=9"}

	for specText, want := range map[string][]string{
		"{paths: {a: explode, 'a[].b': explode}}": slices.Concat(first, exploded, last),
		"{paths: {a: explode, 'a[].b': child}}":   slices.Concat(first, []string{"a_y=2 id=7 z=9"}, last, children),
	} {
		f := shredLines(t, specText, bad+"\n"+good)
		if got := f.finish(); got != strings.Join(want, " | ") {
			t.Errorf("%s: got %.200s", specText, got)
		}
		if counts := f.profile.Counts; counts.Records != 2 || counts.Rejected != 1 || f.held("other").Flags != 0 {
			t.Errorf("%s: the bad record has left a trace, or the counts are %+v", specText, counts)
		}
	}
}

func TestManyChildrenLeaveEarlierRootsAlone(t *testing.T) {
	f := shredLines(t, "{paths: {a: child}}", `{"n":1}`+"\n"+`{"n":2,"a":[`+strings.Repeat("1,", 140_000)+`2],"z":3}`)
	got := f.finish()
	if !strings.HasPrefix(got, "n=1 | n=2 z=3 | t__a(1,1) #=0 value=1 |") || !strings.HasSuffix(got, "| t__a(1,1) #=140000 value=2") {
		t.Errorf("got %.200s", got)
	}
}

// firstRows notes how many bytes the program had allocated when it got its first rows.
type firstRows struct {
	*fixture
	allocated uint64
}

func (f *firstRows) Rows(*profile.Table, []byte, int) error {
	if f.allocated == 0 {
		f.allocated = allocated()
	}
	return nil
}

func TestManyItemsAreNotAllHeld(t *testing.T) {
	record := `{"a":[` + strings.Repeat("1,", 1_500_000) + `1],"z":9}`
	for _, specText := range []string{"{paths: {a: explode}}", "{paths: {a: child}}"} {
		f := &firstRows{fixture: start(t, specText, shred.Task{})}
		f.builder.Start(shred.Task{MaxRecord: 1 << 30, Output: f})
		before := allocated()
		if err := f.read(record, framing.Lines); err != nil {
			t.Fatal(err)
		}
		if taken := f.allocated - before; taken > 80<<20 {
			t.Errorf("%s: it took %d MiB to get to the first row", specText, taken>>20)
		}
	}
}

func TestLargeFragmentsKeepTheirRows(t *testing.T) {
	large := strings.Repeat("x", 9<<20)
	for _, c := range []struct{ spec, record, want string }{
		{"{paths: {a: explode}}", `{"id":1,"t":"@","a":[5,6],"z":2}`, "a=5 id=1 t='@' z=2 | a=6 id=1 t='@' z=2"},
		{"{paths: {a: explode}}", `{"id":1,"a":["p","@","q"],"z":2}`, "a='p' id=1 z=2 | a='@' id=1 z=2 | a='q' id=1 z=2"},
		{"{paths: {a: child}, key: [id]}", `{"id":1,"a":["p","@"],"z":2}`, "id=1 z=2 | t__a(0,0) #=0 rootkey=1 value='p' | t__a(0,0) #=1 rootkey=1 value='@'"},
	} {
		record := strings.Replace(c.record, "@", large, 1)
		f := start(t, c.spec, shred.Task{})
		f.builder.Start(shred.Task{MaxRecord: 1 << 30, Rejects: true, Output: f})
		if err := f.read(record+"]\n"+record, framing.Lines); err != nil {
			t.Fatal(err)
		}
		if got := strings.ReplaceAll(f.finish(), large, "@"); got != c.want {
			t.Errorf("%s:\n got %.200s\nwant %s", c.record, got, c.want)
		}
	}
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}
