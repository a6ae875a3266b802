package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/sourcetest"
	"github.com/unnest/unnest/table"
)

func input(t testing.TB, name, text string, o Options) source.Input {
	formats, err := Formats(o)
	if err != nil {
		t.Fatal(err)
	}
	return sourcetest.Piped(t, name, []byte(text), formats...)
}

const template = `^s{"a":null,"b":null}` + "\n"

func TestSpellingsOfOneTable(t *testing.T) {
	for text, o := range map[string]Options{
		"a,b\n1,x y\n":                      {},
		"a;b\r\n1;x y":                      {},
		"a\tb\r1\tx y\r":                    {},
		"a,b\r\r\n1,x y\r\r\n":              {},
		"\ufeff\"a\",\"b\"\n\"1\",\"x y\"":  {},
		"\n\n,\na,b\n\n1,x y\n\r\n":         {},
		"sep=|\r\na|b\r\n1|x y\r\n":         {},
		"a|b\n1|x y\n":                      {Delimiter: "|"},
		"a\tb\n1\tx y\n":                    {Delimiter: `\t`},
		"5\" title\r\n\r\na;b\r\n1;x y\r\n": {SkipLines: 1},
		"sep=;\ntitle\na;b\n1;x y\n":        {SkipLines: 2},
	} {
		t.Run(text, func(t *testing.T) {
			sourcetest.Expect(t, input(t, "in.csv", text, o), template+`{"a":1,"b":"x y"}`+"\n")
		})
	}
}

func TestRows(t *testing.T) {
	for row, want := range map[string]string{
		`007,-1.50e+3`:              `{"a":"007","b":-1.50e+3}`,
		`1.,+1`:                     `{"a":"1.","b":"+1"}`,
		`true,TRUE`:                 `{"a":true,"b":"TRUE"}`,
		`null, 1`:                   `{"a":"null","b":" 1"}`,
		`"",x`:                      `{"b":"x"}`,
		`x`:                         `{"a":"x"}`,
		`  `:                        `null`,
		`,"",,`:                     `null`,
		"\"{\"\"k\"\":\n[1]}\",[]":  `{"a":{"k":` + "\r " + `[1]},"b":[]}`,
		"\"[\"\"\n\"\"]\",{x}":      `{"a":"[\"\n\"]","b":"{x}"}`,
		`[1] [2],{"k":1}`:           `{"a":"[1] [2]","b":{"k":1}}`,
		"\"x\r\ny\",\x01s":          `{"a":"x\r\ny","b":"\u0001s"}`,
		`5" disk,"Big" Bob`:         `{"a":"5\" disk","b":"\"Big\" Bob"}`,
		`1,2,3`:                     `^!"the row has 3 cells and the header 2;`,
		`"a,b"c`:                    `^!"text follows a closing quote`,
		`1,"x`:                      `^!"a quote is not closed"`,
		strings.Repeat("x", 100000): `{"a":"` + strings.Repeat("x", 100000) + `"}`,
	} {
		if got, err := sourcetest.Text(input(t, "in.csv", "a,b\n"+row+"\n", Options{})); err != nil || !strings.HasPrefix(got, template+want) {
			t.Errorf("%.40q: got %.200s, %v, want %.200s", row, got, err, want)
		}
	}
}

func TestHeaders(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "",
		"\n,\n":                   "",
		"a,b":                     template,
		"a,a,\n,1,2\n":            `^s{"a":null,"a":null,"":null}` + "\n" + `{"a":null,"a":1,"":2}` + "\n",
		",a\nx,y\nz,w\n":          `^s{"":null,"a":null}` + "\n" + `{"":"x","a":"y"}` + "\n" + `{"":"z","a":"w"}` + "\n",
		"a,b;c\n1,5;2,5\n":        `^s{"a,b":null,"c":null}` + "\n" + `{"a,b":"1,5","c":"2,5"}` + "\n",
		"\"a,b,c\";d\n":           `^s{"a,b,c":null,"d":null}` + "\n",
		"a\nx;y\nz\n":             `^s{"a":null}` + "\n" + `{"a":"x;y"}` + "\n" + `{"a":"z"}` + "\n",
		"a,b\nx,p;q;r\ny,s;t;u\n": template + `{"a":"x","b":"p;q;r"}` + "\n" + `{"a":"y","b":"s;t;u"}` + "\n",
	} {
		t.Run(text, func(t *testing.T) { sourcetest.Expect(t, input(t, "in.csv", text, Options{}), want) })
	}
	sourcetest.Expect(t, input(t, "in.TSV", "a,b,c\td\n", Options{}), `^s{"a,b,c":null,"d":null}`+"\n")
}

func TestFaultsOfAWholeFile(t *testing.T) {
	for _, c := range []struct {
		text string
		line int64
		want string
	}{
		{"Export\nid,n\n1,2\n", 1, "option `skip_lines` 1"},
		{"Export\nMarch\n\nid;n\n1;2,5\n", 1, "option `skip_lines` 3"},
		{"Export,,\n,,\nid,n,m\n1,2,3\n", 1, "option `skip_lines` 2"},
		{"Export, March\nid;n;m\n1;2;3\n", 1, "option `skip_lines` 1"},
		{"id|n\n1|2\n", 1, "option `delimiter` '|'"},
		{"\nid,gr\xf6\xdfe\n", 2, "option `encoding`"},
		{"a,b\n1,2\n3,\"x\n5,6\n", 3, "a quote is not closed"},
		{"a,b\n1,2\n3,\"x\n" + strings.Repeat("5,6\n", 100_000), 3, "option `max_record_size`"},
	} {
		_, err := sourcetest.Text(input(t, "in.csv", c.text, Options{MaxRecordSize: 100_000}))
		if e, ok := errors.AsType[*table.RecordError](err); !ok || e.Line != c.line || !strings.Contains(e.Error(), c.want) {
			t.Errorf("%.40q: got %v, want line %d and %q", c.text, err, c.line, c.want)
		}
	}
	for _, o := range []Options{{Delimiter: `"`}, {Delimiter: ";;"}, {SkipLines: -1}} {
		if _, err := Formats(o); !errors.As(err, new(*table.UsageError)) {
			t.Errorf("%v: got %v", o, err)
		}
	}
}

func TestOriginAcrossBlocks(t *testing.T) {
	text := []byte("title\nid,b\r\n")
	const rows = 60_000
	row := func(i int) string { return fmt.Sprintf("%d,\"x\n\"\"y\"\",\n\"", i) }
	for i := range rows {
		text = append(text, row(i)+"\r\n\n"...)
	}
	next, blocks := -1, 0
	err := sourcetest.Each(input(t, "in.csv", string(text), Options{SkipLines: 1}), func(b source.Block, records *source.Records) {
		lines := bytes.Count(records.Text, []byte("\n"))
		for i := 0; i < lines; i += 7 {
			wantLine, wantText := int64(3+4*(next+i)), row(next+i)
			if next+i < 0 {
				wantLine, wantText = 2, "id,b"
			}
			if line, text := b.Origin(i); line != wantLine || string(text) != wantText {
				t.Fatalf("got %d %q, want %d %q", line, text, wantLine, wantText)
			}
		}
		next, blocks = next+lines, blocks+1
	})
	if err != nil || next != rows || blocks < 3 {
		t.Errorf("%d rows in %d blocks, %v", next, blocks, err)
	}
}

type failer interface{ Fatalf(string, ...any) }

// checkGrammar compares the splitter with encoding/csv where that takes the
// text, and the backward search for a row's end with the splitter.
func checkGrammar(t failer, text []byte) {
	s := splitter{dialect: dialect{',', '\n'}, text: text}
	var rows [][]string
	for s.skipBlankLines() {
		rows = append(rows, s.row())
	}
	if !bytes.ContainsRune(text, '\r') { // encoding/csv drops it inside quotes
		std := stdcsv.NewReader(bytes.NewReader(text))
		std.FieldsPerRecord = -1
		if want, err := std.ReadAll(); err == nil && (s.err != nil || !slices.EqualFunc(rows, want, slices.Equal)) {
			t.Fatalf("%q: got %q, %v, want %q", text, rows, s.err, want)
		}
	}
	end := 0
	for s.at = 0; s.at < len(text); {
		s.err = nil
		if s.row(); text[s.at-1] == '\n' && !errors.Is(s.err, errUnclosed) {
			end = s.at
		}
	}
	if got := s.lastRowEnd(text); got != end {
		t.Fatalf("%q: the rows end at %d, not %d", text, end, got)
	}
}

func TestLooksOfEachColumn(t *testing.T) {
	looks := untyped.Looks{}
	err := sourcetest.Each(input(t, "in.csv", "boxes;kg;empty\n1.200;3,5;\n", Options{}), func(b source.Block, _ *source.Records) {
		looks.Add(b.(untyped.Block).Looks())
	})
	boxes := untyped.Look{Grouped: true, Semicolons: true, Numbers: 1}
	if err != nil || len(looks) != 2 || looks["boxes"] != boxes || !looks["kg"].Comma {
		t.Errorf("got %+v, %v", looks, err)
	}
}

func TestGrammar(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`"`, `""`, `""`, `""`, `,`, `,"`, `",`, "\n", "a", "abcdefghijk"})
	rapid.Check(t, func(t *rapid.T) {
		checkGrammar(t, []byte(strings.Join(rapid.SliceOfN(pieces, 0, 200).Draw(t, "text"), "")))
		cell := strings.Join(rapid.SliceOfN(pieces, 30, 200).Draw(t, "cell"), "")
		checkGrammar(t, []byte(strings.Repeat(`"`+strings.ReplaceAll(cell, `"`, `""`)+`",`, 2)))
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("a,b\n1e5,\"x\ny\"\n\n5\",\"\"\n"))
	f.Add([]byte("sep=;\r" + strings.Repeat(`"{""key"":[""a"",""b""],""text"":""some words""}";`, 3)))
	formats, _ := Formats(Options{})
	f.Fuzz(func(t *testing.T, text []byte) {
		checkGrammar(t, text)
		sourcetest.Survive(t, text, formats[0])
		var number json.Number
		if want := utf8.Valid(text) && json.Unmarshal(text, &number) == nil && number != "" && string(number) == string(text); untyped.IsNumber(text) != want {
			t.Fatalf("IsNumber(%q) is not %v", text, want)
		}
	})
}

func BenchmarkRender(b *testing.B) {
	for name, row := range map[string]string{
		"json":  `1234567,2024-01-02T03:04:05Z,"{""user"":{""id"":81723,""name"":""Ada Lovelace"",""tags"":[""a"",""bc""]},""score"":17.25,""ok"":true,""url"":""https://example.com/some/page""}"`,
		"plain": `1234567,2024-01-02T03:04:05Z,Ada Lovelace,17.25,true,"Paris, France",81723`,
	} {
		b.Run(name, func(b *testing.B) {
			text := []byte("id,time,payload,score,ok,place,user\n" + strings.Repeat(row+"\n", 100_000))
			formats, _ := Formats(Options{})
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if err := sourcetest.Each(sourcetest.Piped(b, "in.csv", text, formats...), func(source.Block, *source.Records) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
