package unwrap

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
)

func scanner(json string) *scan.Scanner {
	return &scan.Scanner{Text: scan.Of(scan.Terminate([]byte(json)))}
}

// unwrapped returns json without its wrappers, and with ^ for the byte of a mark.
func unwrapped(kind *Kind, json string) string {
	u := Unwrapper{Kind: kind}
	text, end := u.Value(scanner(json), 0)
	if end != len(json) {
		return "refused"
	}
	return strings.ReplaceAll(string(text), "\x01", "^")
}

var wrappers = map[*Kind]map[string]string{
	mongo: {
		`{ "\u0024oid" : "0a" }`:                                           `"0a"`,
		`{"$numberLong":"-9223372036854775808"}`:                           `-9223372036854775808`,
		`{"$numberDouble":"-Infinity"}`:                                    `-Infinity`,
		`{"$numberDouble":"1.5E+18"}`:                                      `1.5E+18`,
		`{"$numberDecimal":"0.10"}`:                                        `^d02020.10`,
		`{"$numberDecimal":"1.5E+3"}`:                                      `^d00001.5E+3`,
		`{"$numberDecimal":"NaN"}`:                                         `NaN`,
		`{"$date":-1}`:                                                     `^t"1969-12-31T23:59:59.999Z"`,
		`{"$date":"2031-01-01T00:00:00.000-0500"}`:                         `^t"2031-01-01T05:00:00Z"`,
		`{"$binary":{"subType":"80","base64":"\/w=="}}`:                    `^b"/w=="`,
		`{"$binary":{"base64":"AAECAwQFBgcICQoLDA0ODw==","subType":"04"}}`: `"00010203-0405-0607-0809-0a0b0c0d0e0f"`,
		`{"$timestamp":{"t":1,"i":2}}`:                                     `{"t":1,"i":2}`,
		`{"$regularExpression":{"pattern":"a","options":""}}`:              `{"pattern":"a","options":""}`,
		`{"$dbPointer":{"$ref":"c","$id":{"$oid":"0a"}}}`:                  `{"$ref":"c","$id":"0a"}`,
		`{"$undefined":true}`:                                              `null`,
	},
	dynamoDB: {
		`{"M":{"S":{"S":"x"}}}`:                     `{"S":"x"}`,
		`{"M":{"n":{"N":"x"},"ok":{"BOOL":false}}}`: `{"n":{"N":"x"},"ok":false}`,
		`{"L":[{"NULL":true},{"M":{}},{"L":[]}]}`:   `[null,{},[]]`,
		`{"NS":["1","2.5"]}`:                        `[1,2.5]`,
		`{"BS":["AQ=="]}`:                           `[^b"AQ=="]`,
	},
	firestore: {
		`{"mapValue":{"fields":{"a":{"nullValue":null},"b":{"arrayValue":{}},"c":{"mapValue":{}}}}}`: `{"a":null,"b":[],"c":{}}`,
		`{"arrayValue":{"values":[{"doubleValue":"NaN"},{"doubleValue":3}]}}`:                        `[NaN,3.0]`,
		`{"geoPointValue":{"latitude":1,"longitude":2.5}}`:                                           `{"latitude":1.0,"longitude":2.5}`,
		`{"referenceValue":"projects/p"}`:                                                            `"projects/p"`,
	},
	bigQuery: {
		`{"f":[{"v":"1"},{"v":null},{"v":[{"v":{"f":[{"v":"x"}]}}]}]}`: `["1",null,[["x"]]]`,
	},
	otlp: {
		`{"kvlistValue":{"values":[{"key":"k","value":{"intValue":"7"}}]}}`: `[{"key":"k","value":7}]`,
		`{"bytesValue":"AQ=="}`: `^b"AQ=="`,
		`{"boolValue":true}`:    `true`,
	},
	ga4: {
		`{"string_value":null,"int_value":"7"}`:    `7`,
		`{"double_value":2}`:                       `2.0`,
		`{"string_value":null,"float_value":null}`: `null`,
	},
}

func TestWrappers(t *testing.T) {
	for kind, examples := range wrappers {
		for in, want := range examples {
			if got := unwrapped(kind, `[{"x":`+in+`}]`); got != `[{"x":`+want+`}]` {
				t.Errorf("%s: %s gives %s, want %s in it", kind.Name, in, got, want)
			}
			if !kind.Wraps(scanner(in).Text, 0) {
				t.Errorf("%s: %s is not taken for a wrapper", kind.Name, in)
			}
		}
	}
}

func TestWhatDoesNotFitStays(t *testing.T) {
	for kind, misfits := range map[*Kind][]string{
		mongo: {
			`{"$oid":1}`, `{"$oid":"a","b":1}`, `{"$numberLong":"1.5"}`, `{"$numberInt":"007"}`, `{"$numberDouble":"true"}`, `{"$numberInt":""}`,
			`{"$date":"soon"}`, `{"$date":null}`, `{"$binary":{"base64":"?","subType":"00"}}`, `{"$binary":{"base64":""}}`,
			`{"$minKey":1}`, `{"$code":"f","$scope":{}}`, `{"$timestamp":{"t":1}}`, `{}`,
		},
		dynamoDB:  {`{"N":"NaN"}`, `{"NULL":false}`, `{"M":{"a":1}}`, `{"L":{}}`, `{"SS":["a",1]}`, `{"S":"a","N":"1"}`, `"S"`},
		firestore: {`{"mapValue":{"other":{}}}`, `{"integerValue":"1e3"}`},
		bigQuery:  {`{"f":"x"}`, `{"v":1}`, `{"f":[1]}`, `{"f":[{"v":1,"w":2}]}`},
		ga4:       {`{"string_value":"a","int_value":1}`, `{"string_value":"a","other":null}`, `{"set_timestamp_micros":1}`, `{}`},
	} {
		for _, in := range misfits {
			if got := unwrapped(kind, in); got != in || kind.Wraps(scanner(in).Text, 0) {
				t.Errorf("%s: %s gives %s", kind.Name, in, got)
			}
		}
	}
}

// An unwrapper that has seen other records predicts this one from them.
func TestPredictionsChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for _, kind := range Kinds {
		values := slices.Sorted(maps.Keys(wrappers[kind]))
		values = append(values, `"text"`, `"\n"`, "7", "null", "{}", `{"S":1}`, `{"L":[1]}`, `{"$oid":"a","b":1}`, `{"$type":"00","$binary":"AQ=="}`, `{"a":}`)
		var object func(depth int) string
		object = func(depth int) string {
			var members []string
			for range 1 + random.IntN(2) {
				value := pick(values...)
				if depth > 0 && random.IntN(3) == 0 {
					value = fmt.Sprintf(pick("%s", "[%s]", `{"M":%s}`, `{"mapValue":{"fields":%s}}`), object(depth-1))
				}
				members = append(members, pick(`"a"`, `"a"`, `"a key of more than sixteen bytes"`, `"S"`)+pick(":", ":", ": ", ":  ")+value)
			}
			return "{" + strings.Join(members, ",") + "}"
		}
		used := Unwrapper{Kind: kind}
		for range 20_000 {
			record := object(2)
			fresh := Unwrapper{Kind: kind}
			want, wantEnd := fresh.Value(scanner(record), 0)
			got, end := used.Value(scanner(record), 0)
			if end != wantEnd || end != scan.Refused && (string(got) != string(want) || used.Counts != fresh.Counts) {
				t.Fatalf("%s: %s gives %q with %v, want %q with %v", kind.Name, record, got, used.Counts, want, fresh.Counts)
			}
		}
	}
}

func TestShortcutsAgreeWithTheirForms(t *testing.T) {
	parts := []string{`"`, "0", "12", "123456789", ".", "-", "e", `\n`, " ", "}"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, w := range []wrapper{keyedText(""), keyedInteger(""), keyedNumber(""), keyedFloat("")} {
		taken := 0
		for range 20_000 {
			value := `"`[:random.IntN(2)]
			for range random.IntN(4) {
				value += parts[random.IntN(len(parts))]
			}
			u := Unwrapper{Kind: mongo}
			u.start(scanner(value + `"`))
			plain, end := w.shortcut(u.in.Text, 0)
			if end == scan.Refused {
				continue
			}
			taken++
			if wantEnd := w.form(&u, 0); end != wantEnd || string(plain) != string(u.out) {
				t.Fatalf(`%s" gives %s up to %d, want %s up to %d`, value, plain, end, u.out, wantEnd)
			}
		}
		if taken == 0 {
			t.Error("a shortcut has taken nothing")
		}
	}
}

func TestDeepMisfits(t *testing.T) {
	// Each level shows only at its end that it is no wrapper.
	nested := func(levels int) string {
		return strings.Repeat(`{"L":[`, levels) + strings.Repeat(`],"x":1}`, levels)
	}
	if in := nested(scan.MaxDepth / 2); unwrapped(dynamoDB, in) != in {
		t.Error("misfits within the limit on depth have changed")
	}
	if unwrapped(dynamoDB, nested(scan.MaxDepth)) != "refused" {
		t.Error("the limit on depth does not hold")
	}
}

func TestNestedFieldsOfBigQueryThatDoNotFit(t *testing.T) {
	const levels = 60
	schema := strings.Repeat(`[{"name":"a","fields":`, levels) + "[]" + strings.Repeat("}]", levels)
	header, err := ReadHeader(scan.Terminate([]byte(schema)), jq.Path{{Kind: jq.Item}, {Key: "name"}}, bigQuery)
	if err != nil {
		t.Fatal(err)
	}
	row := strings.Repeat(`{"f":[{"v":`, levels) + "1" + strings.Repeat(`,"x":1}]}`, levels)
	u := Unwrapper{Kind: bigQuery}
	if _, end := u.Row(scanner(row), 0, header); end != len(row) {
		t.Errorf("the row ends at %d of %d", end, len(row))
	}
}

// FuzzUnwrap checks that just what is JSON is taken, and that the result is JSON too.
func FuzzUnwrap(f *testing.F) {
	for _, examples := range wrappers {
		for in := range examples {
			f.Add(in)
		}
	}
	f.Fuzz(func(t *testing.T, json string) {
		want := scanner(json).Value(0, 0)
		for _, kind := range Kinds {
			u := Unwrapper{Kind: kind}
			text, end := u.Value(scanner(json), 0)
			result := scan.Scanner{Text: scan.Of(text), Marks: true}
			if end != want || end != scan.Refused && result.Value(0, 0) != len(text) {
				t.Fatalf("%s: %q ends at %d, want %d", kind.Name, text, end, want)
			}
		}
	})
}
