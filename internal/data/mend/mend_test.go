package mend

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/scan"
)

// inParts mends a text that arrives so many bytes at a time.
func inParts(o Options, text string, size int) (mended []byte, edits Edits, counts Counts) {
	m := New(o)
	for ; len(text) > size; text = text[size:] {
		m.Add([]byte(text[:size]))
		mended, edits = m.Mend(mended, edits, false)
	}
	m.Add([]byte(text))
	mended, edits = m.Mend(mended, edits, true)
	return mended, edits, m.Counts
}

var lenient = Options{Lenient: true}

var examples = []struct {
	in, want string
	counts   Counts
}{
	{"{\"a\": \"// '\", \"b\": [NaN, -1e+5]}\n7", "{\"a\": \"// '\", \"b\": [NaN, -1e+5]}\n7", Counts{}},
	{"// a\n[1 /* b */, /* c\n*/ 2] // d", " \n[1  , \n 2]  ", Counts{Comment: 4}},
	{"[[1,], {\"a\":1, /**/ },\n]", "[[1 ], {\"a\":1    } \n]", Counts{TrailingComma: 3, Comment: 1}},
	{"{},[];", "{}\n[]\n", Counts{RecordComma: 2}},
	{`['a"b', 'it\'s\n']`, `["a\"b", "it's\n"]`, Counts{SingleQuotes: 2}},
	{`{'a': 'b', "c": 'd', e: ['f', None, 'g']}`, `{"a": "b", "c": "d", "e": ["f", null, "g"]}`, Counts{SingleQuotes: 5, BareKey: 1, PythonWord: 1}},
	{`{a: 1, $b-c : 2, 3: 4, é: 5, None: 6}`, `{"a": 1, "$b-c" : 2, "3": 4, "é": 5, "None": 6}`, Counts{BareKey: 5}},
	{`[True, False, None]`, `[true, false, null]`, Counts{PythonWord: 3}},
	{"[\"a\tb\nc\x00\"]", `["a\u0009b\u000ac\u0000"]`, Counts{ControlCharacter: 3}},
	{`["\xe9\x22\U0001f600\'"]`, `["é\"😀'"]`, Counts{Escape: 4}},
	{"export const rows =\n[1]\nw.a[\"b\"].c={}\nexport default []", " \n[1]\n {}\n  []", Counts{Assignment: 3}},
	{"a.cb_1({\"a\":1});\nnull([2])", " {\"a\":1} \n\n [2] ", Counts{Call: 2, RecordComma: 1}},
	{")]}'\n[1]", " \n[1]", Counts{Guard: 1}},
	{"{\"\xff\":\"\uFFFD\xc3\"}", "{\"\uFFFD\":\"\uFFFD\uFFFD\"}", Counts{BadByte: 2}},

	// A fault stays, and spoils only its own line.
	{"{a: b, c: 1}\n{d: 1}", "{\"a\": b, c: 1}\n{\"d\": 1}", Counts{BareKey: 2}},
	{"{\"a\":\"cut\n{\"b\":None}", "{\"a\":\"cut\n{\"b\":null}", Counts{PythonWord: 1}},
	{"{\"a\":1,\n{b:2}", "{\"a\":1,\n{\"b\":2}", Counts{BareKey: 1}},
	{"1,2\n[,]\n[1,,]\nx =\n/* open", "1,2\n[,]\n[1,,]\nx =\n/* open", Counts{}},
}

func TestLenient(t *testing.T) {
	for _, e := range examples {
		mended, _, counts := inParts(lenient, e.in, len(e.in))
		if string(mended) != e.want || counts != e.counts {
			t.Errorf("%q gives %q and %v, want %q and %v", e.in, mended, counts, e.want, e.counts)
		}
	}
}

func TestLinesOfALogEndInAnyWay(t *testing.T) {
	const want = `{"p":"hi"}|{"p":"x","a":1}||{"p":"y","a":2}`
	for end, mendedEnd := range map[string]string{"\n": "\n", "\r\n": "\r\n", "\r": "\n"} {
		log := strings.ReplaceAll(`hi|x {"a":1}||y {"a":2}`, "|", end)
		mended, _, _ := inParts(Options{LinePrefix: "p"}, log, 1)
		if got := strings.ReplaceAll(string(mended), mendedEnd, "|"); got != want {
			t.Errorf("%q gives %q", log, mended)
		}
	}
}

func TestProseIsNoContainer(t *testing.T) {
	for _, prose := range []string{
		"[see note]", "{name}", "{a b: 1}", "[1], [2]", "[1] // see [2]", "{{x}}", "[it's]", "[...]", "[1,2", "{a: b}", "[2031-01-01]", "x = [1]", "{}; {}",
	} {
		if json, counts := Container([]byte(prose)); json != nil || counts != (Counts{}) {
			t.Errorf("%q gives %q", prose, json)
		}
	}
}

// Each of these would take hours if some part of it were read again and again.
func TestReadingIsLinear(t *testing.T) {
	const size = 1 << 20
	for _, unit := range []string{"/*\n", "[", "{a:", "['\n", "[1,/**/", "x\n"} {
		text := strings.Repeat(unit, size/len(unit))
		mended, edits, _ := inParts(lenient, text, len(text))
		if string(edits.Original(mended, 0, len(mended))) != text {
			t.Errorf("many of %q do not come back", unit)
		}
	}
}

func FuzzMend(f *testing.F) {
	for _, e := range examples {
		f.Add(e.in, uint8(0))
	}
	f.Add("a 'b' {c: 1,}\r\n\n {} \nno record", uint8(2))
	f.Add("a {}\r\rb\r\r\n{c: 1}\r", uint8(0))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		for _, o := range []Options{lenient, {LinePrefix: "p"}, {Lenient: true, LinePrefix: "p"}} {
			mended, edits, counts := inParts(o, text, len(text))
			if original := edits.Original(mended, 0, len(mended)); string(original) != text {
				t.Fatalf("%+v: the edits lead from %q back to %q", o, mended, original)
			}
			if again, _, sum := inParts(o, text, 1+int(size)); !bytes.Equal(again, mended) || sum != counts {
				t.Fatalf("%+v: in parts it gives %q and %v, and whole %q and %v", o, again, sum, mended, counts)
			}
		}

		mended, edits, counts := inParts(lenient, text, len(text))
		isJSON := scan.Valid([]byte(text)) && utf8.ValidString(text) && len(text) < scan.MaxDepth
		if isJSON && string(mended) != text {
			t.Fatalf("valid JSON becomes %q", mended)
		}
		if (len(edits) == 0) != (counts == Counts{}) {
			t.Fatalf("there are %d edits, and the counts %v", len(edits), counts)
		}
		json, counts := Container([]byte(text))
		if json != nil && len(text) < scan.MaxDepth {
			if fault := scan.Explain(json, false); fault.Err != nil {
				t.Fatalf("the container %q is no JSON: %v", json, fault.Err)
			}
			cause := errors.New("refused")
			advised := Advise(cause, "", []byte(text), len(text)).Error() != cause.Error()
			if advised != (counts != Counts{}) {
				t.Fatalf("advised is %t, with the counts %v", advised, counts)
			}
		}
	})
}
