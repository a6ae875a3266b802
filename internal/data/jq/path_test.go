package jq

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Path{
		".":                  nil,
		"order.items[].sku":  {{Key: "order"}, {Key: "items"}, {Kind: Item}, {Key: "sku"}},
		`."a.b".c`:           {{Key: "a.b"}, {Key: "c"}},
		`.["a b"][3]`:        {{Key: "a b"}, {Kind: Index, Index: 3}},
		"votes.*":            {{Key: "votes"}, {Kind: AnyKey}},
		`"*"`:                {{Key: "*"}},
		`""`:                 {{Key: ""}},
		".[*].Total Cost($)": {{Kind: Item}, {Key: "Total Cost($)"}},
	} {
		if got, err := Parse(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("Parse(%s) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "a..b", "a.", "a[", "a[x]", `"a`, `"a"b`, "a]", "a[99999999999999999999]", strings.Repeat("a.", MaxSteps) + "a"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%.20s) = %v; want an error", text, got)
		}
	}
}

// FuzzParse checks that whatever parses is printed so that it parses the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a.b[].c", `"a.b"[0].*`, `.["\u0000"]`, "$x#2", "é. "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(path.String()); err != nil || !slices.Equal(again, path) {
			t.Fatalf("%q prints as %q, which gives %v, %v", text, path, again, err)
		}
	})
}

func TestGlob(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"plant/*/temp", "plant/a/b/temp", true},
		{"a?c", "aéc", true},
		{"a.c", "abc", false},
		{"a.*", "abc", false},
		{`a\*`, `a\bc`, true},
		{"*", "two\nlines", true},
		{"[ab]*", "a", false},
		{"ab*ba", "aba", false},
		{"*a*b**a", "abba", true},
		{"*b*a*", "ab", false},
	} {
		if got := Glob(c.pattern)([]byte(c.text)); got != c.want {
			t.Errorf("Glob(%q)(%q) = %v", c.pattern, c.text, got)
		}
	}
}

func TestKeysThatReportsCouldMisreadAreQuoted(t *testing.T) {
	for key, want := range map[string]string{"a b": `a b`, "a$": `a$`, "$a": `"$a"`, "a#2": `"a#2"`, "a=b": `"a=b"`, "a\n": `"a\n"`} {
		if got := (Path{{Key: key}}).String(); got != want {
			t.Errorf("the key %q is spelled %s, want %s", key, got, want)
		}
	}
}

func TestCovers(t *testing.T) {
	steps := []Step{{Key: "a"}, {Key: "b"}, {Kind: Index, Index: 1}, {Kind: Index, Index: 2}}
	for pattern, want := range map[Step][]Step{
		{Key: "a"}:              steps[:1],
		{Kind: AnyKey}:          steps[:2],
		{Kind: Item}:            steps[2:],
		{Kind: Index, Index: 2}: steps[3:],
	} {
		for _, step := range steps {
			if got := pattern.Covers(step); got != slices.Contains(want, step) {
				t.Errorf("%v covers %v: %v", pattern, step, got)
			}
		}
	}
}
