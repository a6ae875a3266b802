package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

func inputs(t testing.TB, text string) []source.Input {
	t.Helper()
	open := func(context.Context, int64) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	in, err := source.Options{}.Input(source.Object{Name: "in.json", Open: open})
	if err != nil {
		t.Fatal(err)
	}
	return []source.Input{in}
}

func defaults() Options { return inChunks(0) }

// inChunks returns the options for a user who gave no flags, and a destination of several tables.
func inChunks(size int) Options {
	return Options{Around: Around{Spec: spec.Default(), Limits: manyTables}, ChunkSize: size}
}

// strictly is like inChunks, but takes only JSON.
func strictly(size int) Options {
	o := inChunks(size)
	o.Settled = []string{"lenient", "line-prefix"}
	return o
}

func look(t *testing.T, text string) *Report {
	t.Helper()
	r, err := Inspect(t.Context(), inputs(t, text), defaults())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// series joins count texts, in which each # is the text's number.
func series(pattern, separator string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func TestPaths(t *testing.T) {
	got := look(t, `[{"a":1,"l":[],"t":""},{"a":2.5,"l":[true,null,"x"],"t":"2026-01-02"},null,7,{"a":null}]`)
	want := []Path{
		{Path: "a", Types: []string{"float64"}, Count: 2, Nulls: 1, Filled: 0.5, Example: "1"},
		{Path: "l", Types: []string{"list"}, Count: 2, Filled: 0.5, Lengths: &Lengths{0, 3, 1.5}},
		{Path: "l[]", Types: []string{"bool", "string"}, Count: 2, Nulls: 1, Filled: 2.0 / 3, Example: "true"},
		{Path: "t", Types: []string{"string"}, Count: 2, Filled: 0.5, Example: `"2026-01-02"`},
		{Path: "value", Types: []string{"int64"}, Count: 1, Filled: 0.25, Example: "7"},
	}
	if got.Records != 5 || !reflect.DeepEqual(got.Paths, want) {
		t.Errorf("got %d records and %+v", got.Records, got.Paths)
	}
}

func TestFolding(t *testing.T) {
	r := look(t, `{"id":1,"m":{`+series(`"k#":{"a":#}`, ",", 20000)+`}}`)
	if len(r.Paths) != 4 || r.Paths[1].Keys <= MostKeys || r.Paths[3].Path != "m.*.a" || r.Paths[3].Count != 20000 {
		t.Errorf("got %+v", r.Paths)
	}
	// No object has too many keys here, but all together do.
	inner := series(`"f#":1`, ",", 400)
	if r = look(t, `{"m":{`+series(`"k#":{`+inner+`}`, ",", 500)+`}}`); len(r.Paths) != 402 || r.Paths[2].Count != 500 {
		t.Errorf("got %d paths", len(r.Paths))
	}
}

func TestTextFitsTheTerminal(t *testing.T) {
	r := look(t, `{"`+strings.Repeat("名前", 30)+`":"`+strings.Repeat("青森", 50)+`","a\u001b[2J\u202e":"\u009b\n"}`)
	for _, width := range []int{20, 60, 80} {
		text := r.Text(width)
		for line := range strings.Lines(text) {
			if ruler.StringWidth(line) > width {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
		if strings.ContainsAny(text, "\x1b\u202e\u009b") || !utf8.ValidString(text) {
			t.Errorf("not escaped: %q", text)
		}
	}
}

func TestFaultsHaveTheirPlace(t *testing.T) {
	for in, want := range map[string]string{
		"{\"a\":1}\n{\"a\":{\"b\":tru}}": "in.json:2:14: at a.b: invalid character '}'",
		"[{\"a\":1}\n{\"a\":2}]":         "in.json:2:1: invalid character '{' after a record",
		"{\"a\":\"x":                     "in.json:1:8: at a: unexpected end",
		"{\"a\":\"\xff\"}":               "option `encoding`",
		strings.Repeat("[", 1002):        "limit of 1000 levels",
	} {
		_, err := Inspect(t.Context(), inputs(t, in), strictly(0))
		if _, ok := errors.AsType[*table.RecordError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", in, err, want)
		}
	}
}

// TestNoFaultPassesForSound has a case for each place at which the walker checks the text.
func TestNoFaultPassesForSound(t *testing.T) {
	for _, record := range []string{
		`{"a":1,}`, `{"a":1 "b":2}`, `{"a" 1}`, `{"a":}`, `{a:1}`, `{"a":1]`, `{"a":[1,]}`, `{"a":01}`, `{"a":nul}`,
		`{"a":"\x"}`, "{\"a\":\"x\ty\"}", "{\"a\":\"\xff\"}", "{\"a\":" + string(rune(mark.Byte)) + `t"2031-01-01"}`, `7 {"a":1}`, `1-2`,
	} {
		for _, in := range []string{"{\"a\":\"x\"}\n" + record + "\n{}", `[{"a":"x"},` + record + `,{}]`} {
			_, err := Inspect(t.Context(), inputs(t, in), strictly(0))
			if _, ok := errors.AsType[*table.RecordError](err); !ok {
				t.Errorf("%q: got %v, want a fault", in, err)
			}
		}
	}
}

// FuzzInspect checks that the size of a chunk changes nothing, and that
// the engine accepts the same texts and counts the same records.
func FuzzInspect(f *testing.F) {
	for _, seed := range []string{
		`[{"a":-1.5e3,"b":[NaN,-Infinity,null],"é\n":"\ud83d\ude00 \ud800"},3]`, `{"p":"{\"a\":[1,{\"b\":\"[]\"}]}"} {"p":2}`,
		"1 \"a\"true\n[2]", `2020-11-11`, `{"a":007}`, `{"a":1,}`, "{\"a\":1}\x00", `{"1001":{"k":"a"},"1002":[{"k":"b","v":1}]}`,
	} {
		f.Add(seed, uint8(3))
	}
	p, err := plan.Compile(spec.Default(), plan.Hooks{})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole, err := Inspect(t.Context(), inputs(t, text), strictly(len(text)+1))
		pieces, piecesErr := Inspect(t.Context(), inputs(t, text), strictly(int(size)+1))
		if (err == nil) != (piecesErr == nil) || !reflect.DeepEqual(whole, pieces) {
			t.Fatalf("whole: %+v, %v; in pieces: %+v, %v", whole, err, pieces, piecesErr)
		}
		tables, engineErr := engine.Tables(t.Context(), p, inputs(t, text), engine.Options{})
		if (err == nil) != (engineErr == nil) || err == nil && !strings.Contains(text, "null") && tables[0].Rows != whole.Records {
			t.Fatalf("got %+v, %v; the engine has %+v, %v", whole, err, tables, engineErr)
		}
	})
}

// TestChunksChangeNothing checks what must be carried from one chunk to the next.
func TestChunksChangeNothing(t *testing.T) {
	for _, in := range []string{
		`{"id":1,"a":[` + series(`{"key":"k#","value":1}`, ",", 30) + `]} {"id":2}`,
		`{"id":1,"a":[` + series(`{"key":"k#","value":1}`, ",", 30) + `,{"key":"k15","value":2},` + series(`{"key":"x#","value":1}`, ",", 30) + `]} {"id":2}`,
		`{"c":"1",` + series(`"f#":[#]`, ",", 40) + `,"c":"2"}`,
		series(`{"id":#,"m":{"k#":"#"}}`, "\n", 1100),
		`{` + series(`"k#":{"n":#,"tags":["t#"]}`, ",", 1300) + `}`,
		`{"m":{` + series(`"k#":[#,1]`, ",", 1300) + `},"n":{"a":1}}`,
		series(`{"p":""}`, "\n", 9) + series(`{"p":"[#]"} {"p":" "} {"p":""}`, "\n", 20) + "\n7",
	} {
		// A first line is read whole, to decide the framing.
		in = "{\n" + in[1:]
		want := look(t, in)
		for _, size := range []int{1, 50, 200} {
			got, err := Inspect(t.Context(), inputs(t, in), inChunks(size))
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%.40s, chunks of %d: got %+v and %v, want %+v", in, size, got, err, want)
			}
		}
	}
}

func TestReadingAheadChangesNothing(t *testing.T) {
	texts := []string{`{"id":1,"a":[{"key":"k","value":1}]}`, `[7]`, " ", `{"id":2,"b":` + series(`{"c":`, "", 40), `{"id":"x"} {"c":[[1]]}`, `{"s":"` + strings.Repeat("x", 900) + `"}`}
	for _, rejects := range []bool{false, true} {
		var inTurn, ahead []source.Input
		for i, text := range slices.Repeat(texts, 3) {
			in := inputs(t, text)[0]
			in.Name = fmt.Sprint("page", i)
			inTurn = append(inTurn, in)
			in.Size = 1 // Only an input of known size is read ahead.
			ahead = append(ahead, in)
		}
		o := inChunks(300)
		o.Rejects = rejects
		want, wantErr := Inspect(t.Context(), inTurn, o)
		got, err := Inspect(t.Context(), ahead, o)
		if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) || (err == nil) != rejects {
			t.Errorf("got %+v and %v, want %+v and %v", got, err, want, wantErr)
		}
	}
}

func TestLargeRecordsComeInParts(t *testing.T) {
	// The framing is decided from the first line, which must therefore fit.
	start := "{\n" + `"data":[` + series(`{"a":#}`, ",", 500)
	o := inChunks(64)
	o.MaxToken = 64
	r, err := Inspect(t.Context(), inputs(t, start+"]}"), o)
	if err != nil || r.Paths[0].Lengths.Max != 500 || r.Paths[2].Count != 500 {
		t.Errorf("got %+v and %v", r, err)
	}
	for end, want := range map[string]string{
		`,{"a":x}]}`: "at data[].a: invalid character 'x'",
		"," + strings.Repeat("[", 999) + strings.Repeat("]", 1000) + "}": "limit of 1000 levels",
	} {
		_, err := Inspect(t.Context(), inputs(t, start+end), o)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPartitionsAndNotes(t *testing.T) {
	in := append(inputs(t, `{"a":1} {"a":2} {"a":3}`), inputs(t, `{"a":4}`)...)
	in[0].Partition = []source.Folder{{Name: "day", Value: "2031-01-02"}, {Name: "n", Value: "7"}}
	in[1].Partition = []source.Folder{{Name: "day", Value: "2031-01-03"}, {Name: "n"}}
	in[0].Notes = []table.Note{table.Counted("skipped", "files passed over", 2)}
	r, err := Inspect(t.Context(), in, defaults())
	if err != nil {
		t.Fatal(err)
	}
	want := []Path{
		{Path: "day", Types: []string{"date"}, Count: 4, Filled: 1, Example: `"2031-01-02"`},
		{Path: "n", Types: []string{"int64"}, Count: 3, Nulls: 1, Filled: 0.75, Example: "7"},
	}
	if !reflect.DeepEqual(r.Paths[1:], want) || len(r.Notes) != 1 {
		t.Errorf("got %+v and %+v", r.Paths, r.Notes)
	}
}
