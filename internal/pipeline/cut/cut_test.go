package cut

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

func TestDecide(t *testing.T) {
	named := Clues{Lines: true}
	ended := Clues{Ended: true}
	namedEnded := Clues{Lines: true, Ended: true}
	long := `{"a":"` + strings.Repeat("x", longestFirstLine)
	for _, c := range []struct {
		name, text string
		clues      Clues
		want       framing.Kind
	}{
		{"nothing yet", " \n", named, framing.Unknown},
		{"an object on its line", "{}\n{", Clues{}, framing.Lines},
		{"an object whose line goes on", "{} ", Clues{}, framing.Unknown},
		{"two objects on a line", "{} {", Clues{}, framing.Values},
		{"a pretty object", "{\n}\n", ended, framing.Values},
		{"a bad first line", "{x}\n{}\n", ended, framing.Values},
		{"a bad first line of NDJSON", "{x}\n{}\n", named, framing.Lines},
		{"a long object", long, Clues{}, framing.Unknown},
		{"a long object that is read in parts", long, Clues{InParts: true}, framing.Values},
		{"a shorter one", long[:longFirstLine], Clues{InParts: true}, framing.Unknown},
		{"a shorter one whose framing matters little", long[:longFirstLine], Clues{InParts: true, OnlyForErrors: true}, framing.Values},
		{"a scalar", "1", Clues{}, framing.Values},
		{"a list", "[", Clues{}, framing.Items},
		{"a list that may be a line", "[1]\n", named, framing.Unknown},
		{"a list that is all of NDJSON", "[1]\n", namedEnded, framing.Items},
		{"lists as lines", "[1]\n[", named, framing.Lines},
		{"a pretty list as NDJSON", "[\n1", named, framing.Items},
		{"a line cut short, with rejects", "[\n1", Clues{Lines: true, Rejects: true}, framing.Lines},
	} {
		if got := Decide(scan.Terminate([]byte(c.text)), c.clues); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

// spans cuts text, and spells each span: what lies outside the records is in
// round brackets, an edge in angle brackets, and additions follow a plus.
func spans(t *testing.T, text string, s spec.Spec, o Options) (string, *Cutter) {
	t.Helper()
	p, err := plan.Compile(s, plan.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	o.Plan = p
	o.Name = "in"
	o.Size = cmp.Or(o.Size, 1000)
	o.MaxRecord = cmp.Or(o.MaxRecord, 1000)
	o.TempDir = t.TempDir()
	cutter := New(iotest.OneByteReader(strings.NewReader(text)), o)
	defer cutter.Close()
	var all []string
	var chunk Chunk
	for {
		err := cutter.Next(&chunk, nil)
		if fault, ok := errors.AsType[*table.RecordError](err); ok {
			all = append(all, fmt.Sprintf("fault at %d:%d", fault.Line, fault.Column))
		}
		if err != nil {
			return strings.Join(all, " | "), cutter
		}
		for _, span := range chunk.Spans {
			all = append(all, spell(&chunk, span, len(p.Additions)))
		}
	}
}

func spell(chunk *Chunk, span Span, additions int) string {
	text := strings.TrimSpace(string(chunk.Data[span.Start:span.End]))
	switch {
	case span.Outside:
		return "(" + text + ")"
	case span.Edge != NoEdge:
		return fmt.Sprintf("<%d %s>", span.Depth, text)
	}
	for _, r := range chunk.Additions[span.Additions:][:additions] {
		text += " +" + string(chunk.Context[r.Start:r.End])
	}
	return text
}

func withRecords(path string, carry ...string) spec.Spec {
	s := spec.Default()
	s.Records = path
	s.Carry = carry
	return s
}

func TestSpans(t *testing.T) {
	plain := spec.Default()
	for _, c := range []struct {
		name, text string
		spec       spec.Spec
		options    Options
		want       string
	}{
		{"lines", "{\"a\":1}\n{\"a\":2}\n{\"a\":3}\n", plain, Options{Size: 14}, `{"a":1} | {"a":2} | {"a":3}`},
		{"no cut inside a record", "{\"a\":\n[1,\n2],\n\"b\":\n3}\n{\"c\":4}", plain, Options{Size: 4, Framing: framing.Values}, "{\"a\":\n[1,\n2],\n\"b\":\n3} | {\"c\":4}"},
		{"lists", `[1,{"a":"]"}] 2` + "\n[3]", plain, Options{}, `1,{"a":"]"} | 2 | 3`},
		{"wrapped", `{"n":1,"data":[{},{}]}`, withRecords("data"), Options{}, `(1) | {},{}`},
		{"carried from behind", `{"data":[1],"skip":[2,3,4,5,6,7],"n":1e+5}`, withRecords("data", "n"), Options{Size: 12, Framing: framing.Values}, `1 +1e+5 | (2) | (3,4,5,6,7) | (1e+5)`},
		{"a bad line stays whole", "{\"data\":[1\n{\"data\":[2]}\n", withRecords("data"), Options{Lines: true, Rejects: true}, `({"data":[1) | 2`},
		{"a prefix", "[1]\n[2] {}", plain, Options{}, `1 | 2 | fault at 2:5`},
		{"a missing comma", `[1 2]`, plain, Options{}, `1 | fault at 1:4`},
		{"cut off", `[1,{"a"`, plain, Options{}, `1 | ({"a") | fault at 1:8`},
		{"too large", `["` + strings.Repeat("x", 200) + `"]`, plain, Options{Size: 8, MaxRecord: 10}, `fault at 1:2`},
		{"descending", `[{"a":[{},{},{},{},{}]},{}]`, plain, Options{Size: 12, Descend: true}, `<0 {> | <1 "a":[> | {},{} | {},{},{} | <1 ]> | <0 }> | {}`},
	} {
		if got, _ := spans(t, c.text, c.spec, c.options); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestOutside(t *testing.T) {
	_, cutter := spans(t, "{\"meta\":{\"l\":[]},\"data\":[1]}\n{\n\"error\":1}\n{\"data\":null}", withRecords("data"), Options{Size: 8})
	got := cutter.Outside
	want := report.Outside{
		Documents: 3, Found: 2, Null: 1, Left: 2, Members: []string{"meta", "error"}, Lists: []string{"meta.l"},
		Lacking: 2, FirstLacking: report.Location{File: "in", Line: 2},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestFindSeam(t *testing.T) {
	for _, c := range []struct {
		text        string
		limit, want int64
	}{
		{"1}\n {", 9, 3},
		{"},\n{}\r\n\n{", 9, 8},
		{"} {", 9, 0},
		{"12}\n{", 2, 0},
	} {
		got, err := FindSeam(strings.NewReader(c.text), c.limit)
		if got != c.want || errors.Is(err, io.EOF) != (c.want == 0) {
			t.Errorf("%q: got %d and %v, want %d", c.text, got, err, c.want)
		}
	}
}

func TestGrowing(t *testing.T) {
	for _, c := range []struct {
		name    string
		options Options
		// Each text that arrives is followed by what can be taken then.
		steps   []string
		framing framing.Kind
	}{
		{"an object does not wait", Options{}, []string{`{"a":1}`, `{"a":1}`, "\n{", "", "}", "\n{}"}, framing.Lines},
		{"a prefix stays with its line", Options{}, []string{"17 ", "", `[1] {"t"`, "", ":1}\n", "17 [1] {\"t\":1}\n"}, framing.Values},
		{"a scalar ends with its line", Options{}, []string{"1 2", "", "\n3", "1 2\n"}, framing.Values},
		{"a list of objects does not wait", Options{}, []string{"[{}]", "[{}]", " {}", "fault"}, framing.Items},
		{"a first list of NDJSON waits", Options{Lines: true}, []string{"[{}]\n", "", "[", "[{}]"}, framing.Lines},
		{"a pretty list as NDJSON", Options{Lines: true}, []string{"[\n", "", "{}\n]", "[\n{}\n]"}, framing.Items},
		{"a fault ends with its line", Options{}, []string{"{\"a\":[\n", "", "}x\n{", "{\"a\":[\n}x\n"}, framing.Values},
		{"lines stand alone", Options{Lines: true, Rejects: true}, []string{"{\n[", "{\n"}, framing.Lines},
		{"too large", Options{MaxRecord: 3}, []string{"[1,", "", "2", "fault"}, framing.Items},
	} {
		c.options.MaxRecord = cmp.Or(c.options.MaxRecord, 100)
		g := NewGrowing(c.options)
		var piece Piece
		for step := range slices.Chunk(c.steps, 2) {
			var err error
			g.Add([]byte(step[0]))
			piece, err = g.Take()
			got := string(piece.Text)
			if err != nil {
				got += "fault"
			}
			if got != step[1] {
				t.Errorf("%s: after %q got %q, want %q", c.name, step[0], got, step[1])
			}
		}
		if piece.Framing != c.framing {
			t.Errorf("%s: framing %d, want %d", c.name, piece.Framing, c.framing)
		}
	}
}

func TestCarriedNumbersAreWholeWhereverAChunkEnds(t *testing.T) {
	const text = `{"data":[1],"n":12e+5}`
	for size := 1; size < len(text); size++ {
		got, _ := spans(t, text, withRecords("data", "n"), Options{Size: size, Framing: framing.Values})
		if got != "1 +12e+5 | (12e+5)" {
			t.Errorf("chunks of %d: got %q", size, got)
		}
	}
}
