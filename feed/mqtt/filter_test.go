package mqtt

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPatternsMatchAsMQTTSays(t *testing.T) {
	for _, c := range []struct{ filter, matching, other string }{
		{"a/b/#", "a/b a/b/ a/b/c a/b/c/d", "a a/bc /a/b"},
		{"a/+", "a/ a/b", "a a/b/c"},
		{"+", "a", "/a a/ $SYS"},
		{"+/+", "/a a/ /", "a $SYS/a"},
		{"#", "a / a/$b", "$SYS/a"},
		{"$SYS/#", "$SYS $SYS/a", "SYS/a"},
		{"$share/group/a/{b}", "a/1", "$share/group/a/1"},
		{"=a=b/c", "a=b/c", "b/c"},
		{"a/b=c", "a/b=c", "c A/b=c"},
	} {
		f, err := parseFilter(c.filter)
		if err != nil {
			t.Fatal(err)
		}
		matching := strings.Fields(c.matching)
		for _, topic := range slices.Concat(matching, strings.Fields(c.other)) {
			if got := f.matches(topic); got != slices.Contains(matching, topic) {
				t.Errorf("%s matches %s: %v", c.filter, topic, got)
			}
		}
	}
}

func TestAFilterNamesItsTableAndColumns(t *testing.T) {
	f, err := parseFilter("state=$share/g/{site}/+/{serial}/#")
	if err != nil {
		t.Fatal(err)
	}
	got := []string{f.table, f.String()}
	for _, field := range f.appendColumns(nil, "/hall/007") {
		got = append(got, field.Name+"="+field.Text)
	}
	if want := []string{"state", "$share/g/+/+/+/#", "site=", "serial=007"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrongFilters(t *testing.T) {
	for _, text := range []string{"", "a=", "a/#/b", "a#", "a/b+", "{}", "{a", "{{a}}", "{a}/{a}", "{_topic}", "a\x00", "\xff", strings.Repeat("a", 1<<16)} {
		if _, err := parseFilter(text); err == nil {
			t.Errorf("%.20q was taken", text)
		}
	}
	filters, _ := parseFilters([]string{"$share/one/a/#", "a/b"})
	if got, err := subscriptionsFor(filters); err == nil {
		t.Errorf("filters that overlap across groups gave %q", got)
	}
}

// checkSubscriptions fails unless a broker would send a topic at most once, and would
// send it if any filter asks for it.
func checkSubscriptions(t *testing.T, texts []string, topic string) {
	t.Helper()
	filters, err := parseFilters(texts)
	if err != nil {
		return
	}
	subscriptions, err := subscriptionsFor(filters)
	if err != nil {
		return
	}
	copies := 0
	for _, p := range patternsOf(subscriptions) {
		if p.matches(topic) {
			copies++
		}
	}
	if copies > 1 || copies == 0 && firstMatch(filters, topic) != nil {
		t.Fatalf("%q gave %q, which bring %q %d times", texts, subscriptions, topic, copies)
	}
}

func TestSubscriptionsBringEachTopicOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := func(levels ...string) string {
		picked := make([]string, 1+random.IntN(3))
		for i := range picked {
			picked[i] = levels[random.IntN(len(levels))]
		}
		return strings.Join(picked, "/")
	}
	for range 20000 {
		filters := make([]string, 1+random.IntN(4))
		for i := range filters {
			filters[i] = path("a", "b", "$s", "", "+", "+") + []string{"", "", "/#"}[random.IntN(3)]
		}
		checkSubscriptions(t, filters, path("a", "b", "$s", ""))
	}
}

func FuzzFilters(f *testing.F) {
	f.Add("t=a/{b}/#", "+/c", "a/c")
	f.Add("$share/g/a/+", "$share/g/+/b", "a/b")
	f.Fuzz(func(t *testing.T, first, second, topic string) { checkSubscriptions(t, []string{first, second}, topic) })
}
