package scan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/data/jq"
)

// scannerOf returns a scanner that takes marks, which text writes with ^.
func scannerOf(text string) *Scanner {
	return &Scanner{Text: Of(Terminate([]byte(strings.ReplaceAll(text, "^", "\x01")))), Marks: true}
}

func TestValueIsCompacted(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":[1,-0.5e+3,"\n",true,false,null],"":{}}`: `{"a":[1,-0.5e+3,"\n",true,false,null],"":{}}`,

		`{"a": 1}`:                     `{"a":1}`,
		`{"a" :1}`:                     `{"a":1}`,
		`[1, 2]`:                       `[1,2]`,
		`{"\u0061":1}`:                 `{"a":1}`,
		`"\/"`:                         `"/"`,
		`"\u00e9 \u20AC\ud83d\ude00"`:  `"é €😀"`,
		`"\u007f\u0080\u07ff\u0800"`:   "\"\u007f\u0080\u07ff\u0800\"",
		`"\ud83d\u0041\ude00"`:         "\"\uFFFDA\uFFFD\"",
		`[NaN,Infinity,-Infinity]`:     `["NaN","Infinity","-Infinity"]`,
		`[^t"2024-05-01",^d180219.90]`: `["2024-05-01",19.90]`,
	} {
		s := scannerOf(text)
		if end := s.Value(0, 0); end != len(text) || s.Loose != (text != want) {
			t.Errorf("%s ends at %d, and Loose is %v", text, end, s.Loose)
			continue
		}
		got, loneSurrogates := s.AppendCompact(nil, 0, len(text))
		if string(got) != want || int(loneSurrogates) != strings.Count(want, "\uFFFD") {
			t.Errorf("%s gives %s and %d lone surrogates, want %s", text, got, loneSurrogates, want)
		}
	}
}

func TestValueIsRefused(t *testing.T) {
	// The bar stands before the token that is refused.
	for _, marked := range []string{
		`[|01]`, `[|1.]`, `[|1e]`, `[|-]`, `[|tru]`, `[1,|]`, `[1|}`, `[1 |2]`, `{"a"|1}`, `{|a:1}`, `{"a":1,|}`,
		`[|"\x"]`, `[|"\u12g4"]`, `[|"open`, `[|^t1]`, `[|^d18x21]`, `[|^d1802"1"]`,
	} {
		s := scannerOf(strings.Replace(marked, "|", "", 1))
		if end := s.Value(0, 0); end != Refused || s.Stop != strings.Index(marked, "|") {
			t.Errorf("%s ends at %d, and stops at %d", marked, end, s.Stop)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	for _, depth := range []int{MaxDepth, MaxDepth + 1} {
		s := scannerOf(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		refused := s.Value(0, 0) == Refused
		if want := depth > MaxDepth; refused != want || s.TooDeep != want {
			t.Errorf("at a depth of %d, refused is %v and TooDeep is %v", depth, refused, s.TooDeep)
		}
	}
}

func TestManyDigits(t *testing.T) {
	for n := range 30 {
		if end := scannerOf(strings.Repeat("7", n) + ",123456789").ManyDigits(0); end != n {
			t.Errorf("%d digits end at %d", n, end)
		}
	}
}

func TestFind(t *testing.T) {
	const text = `{"a":[{"b":1},{"b":2,"c":"{}"},{"b":"stop"},{"b":4}],"d":oops}`
	for _, test := range []struct {
		path, want string
		ok         bool
	}{
		{"a[].b", `1 2 "stop" `, true},
		{"a[1].*", `2 "{}" `, false},
		{"a[1].c.x", `x in "{}" `, true},
		{"a.b", "", false},
	} {
		path, err := jq.Parse(test.path)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		_, ok := scannerOf(text).Find(0, path, func(start, end int) bool {
			got += text[start:end] + " "
			return text[start:end] == `"stop"`
		}, func(start, end int, rest jq.Path) bool {
			got += fmt.Sprintf("%v in %s ", rest, text[start:end])
			return true
		})
		if got != test.want || ok != test.ok {
			t.Errorf("%s finds %s and gives %v", test.path, got, ok)
		}
	}
}

func TestExplain(t *testing.T) {
	for _, test := range []struct {
		text        string
		offset      int
		path, cause string
	}{
		{`[NaN,"\ud800"] x`, 14, "", "<nil>"},
		{"[\x01t\"2024-05-01\"]", 16, "", "<nil>"},
		{`{"a":{"b":?}}`, 10, "a.b", "invalid character '?'"},
		{`{"a":[1, ]}`, 7, "a[0]", "trailing comma before ']'"},
		{"{\"a\":[1\n", 7, "a[0]", "unexpected end"},
		{"{\"a\":\"\xe9\"}", 6, "a", "not valid UTF-8"},
		{"{\x00\"\x00", 1, "", "UTF-16"},
		{strings.Repeat("[", MaxDepth+1), MaxDepth, "", "nesting"},
	} {
		fault := Explain([]byte(test.text), true)
		if fault.Offset != test.offset || fault.Path != test.path || !strings.Contains(fmt.Sprint(fault.Err), test.cause) {
			t.Errorf("%.30q has the fault %+v", test.text, fault)
		}
	}
}

func TestExcerpt(t *testing.T) {
	// The bar stands at the fault.
	for marked, want := range map[string]string{
		"above\n  a|b \r\nbelow":      "ab",
		"\x1b[0m|\xff\u202e":          `\x1b[0m\xff\u202e`,
		strings.Repeat("€", 20) + "|": strings.Repeat("€", 13),
	} {
		if got := Excerpt([]byte(strings.Replace(marked, "|", "", 1)), strings.Index(marked, "|")); got != want {
			t.Errorf("%q gives %q, want %q", marked, got, want)
		}
	}
}
