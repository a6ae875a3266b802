package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/table"
)

const everything = `
preset: factorytx
flatten_max_level: null
flatten_separator: ""
normalize_columns_names: yes
snake_case_digits: true
column_overrides: {"a b": "007", "null": "true", "<<": x}
name_replace: [{from: "%", to: _pct}, {from: "\\s+", to: ""}]
fill_missing: false
drop_na_columns: true
replace_empty_dicts: true
replace_empty_strings: true
arrays: tables
parse_json_string: [raw, "a[].b"]
infer_dates: all
records: pages[].rows
carry: total
keep_outside: true
lenient: true
line_prefix: from
unwrap: mongo
header_row: true
header: columns[].name
where: ['"a=b"=x*', kind=]
split_by: kind
add: {z: "{file}", a: 007}
select: [a, b]
paths:
  z: keep
  xy: {as: index, names: [lon, lat]}
  items: {as: explode, keep_empty: false, prefix: ""}
  actions: {as: pivot, key: k, value: v, sum: true}
  tags: {as: join, separator: "\n "}
key: [id]
newest: .version
delete_when: [op=d]
partition_by: [kind, "day=at:day"]
null: [NULL, n/a, ""]
timezone: UTC
round: [spend]
schema:
  decimal_separator: ","
  columns:
    - &day {name: day, type: date, format: "%d/%m/%Y", nullable: false, description: The day, paths: [Day]}
    - {name: spend, type: "decimal(18,2)", decimal_separator: ".", default: 0.10}
    - {name: extra, type: json, default: {b: [1, "2", null], a: true}}
  tables:
    t__z: {columns: [{<<: *day, name: other}]}
    t__a: {}
types: {"actions_*": float64, at: "timestamp:%F %H:%M"}
conform: extend
on_drift: aside
steps: [first, {use: second, with: {n: 1, f: 1.0, big: 18446744073709551615, s: "1", l: [null, {}, []]}}]
namer: {use: upper}
`

func mustRead(t *testing.T, text, stream string) Spec {
	t.Helper()
	s, err := Read("s.yaml", []byte(text), stream)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func equal(t fataler, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func wantFault(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, w := range words {
		if !errors.As(err, new(*table.UsageError)) || !strings.Contains(err.Error(), w) {
			t.Errorf("got %v, want a usage error with %q", err, w)
		}
	}
}

func roundTrip(t fataler, s Spec) {
	t.Helper()
	for _, printer := range []func() ([]byte, error){s.YAML, s.JSON} {
		text, err := printer()
		if err != nil {
			t.Fatalf("%v", err)
		}
		back, err := Read("printed", text, "")
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		equal(t, back, s)
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestEveryFieldIsReadAndPrinted(t *testing.T) {
	s := mustRead(t, "\ufeff"+strings.ReplaceAll(everything, "\n", "\r\n"), "")
	for field, value := range reflect.ValueOf(s).Fields() {
		if value.Equal(reflect.ValueOf(false)) == (field.Name != "FillMissing") || value.IsZero() && value.Kind() > reflect.Array && value.Kind() != reflect.String {
			t.Errorf("the sample does not set %s", field.Name)
		}
	}
	equal(t, s.Add, []Constant{{"z", "{file}"}, {"a", "007"}})
	equal(t, s.Where, []Condition{{`"a=b"`, "x*"}, {"kind", ""}})
	equal(t, s.Paths[2], rule.Rule{Path: "items", As: rule.Explode, DropEmpty: true, Prefix: new("")})
	equal(t, s.Schema.Columns[1].Default, "0.10")
	equal(t, s.Schema.Tables[0].Columns[0].Format, "%d/%m/%Y")
	equal(t, s.Types[1].Format, "%F %H:%M")
	equal(t, s.Steps[1].With, map[string]any{
		"n": int64(1), "f": 1.0, "big": uint64(1<<64 - 1), "s": "1", "l": []any{nil, map[string]any{}, []any{}},
	})
	roundTrip(t, s)
}

func TestNoLimitSurvivesEveryPreset(t *testing.T) {
	for _, name := range presetNames {
		s, err := FromFlags([]Setting{{"flatten-max-level", "all"}, {"preset", name}})
		equal(t, err, nil)
		equal(t, s.FlattenMaxLevel, NoLimit)
		roundTrip(t, s)
	}
}

func TestAnyTextSurvivesPrinting(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"", " ", "~", "null", "No", "1e3", "0x1F", "2001-02-03", "- a", "a: b", "#", "[", ",", "?", "\n", "'", `"`, "<<", "\u2028"})
	text := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOfN(awkward, 1, 2), func(parts []string) string { return strings.Join(parts, "") }))
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		s := Default()
		s.FlattenSeparator, s.Key, s.ColumnOverrides = a, []string{a, b}, map[string]string{b: "x" + a}
		s.Steps = []Use{{Use: "s", With: map[string]any{a: []any{b, rapid.Float64().Draw(t, "f")}}}}
		roundTrip(t, s)
	})
}

func TestFaultsHaveTheirLineAndTheNearestName(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += strings.NewReplacer("N", string(rune('1'+i)), "P", string(rune('0'+i))).Replace("aN: &aN [*aP, *aP, *aP, *aP, *aP, *aP, *aP, *aP]\n")
	}
	for text, words := range map[string][]string{
		"fill_missing: true\nflaten_max_level: 2":                          {"s.yaml:2:", `"flatten_max_level"?`},
		"{\n// why\n\"arrays\": \"table\",\n}":                             {"s.yaml:3:", `"tables"?`},
		"preset: interlope":                                                {`"interloper"?`},
		"paths:\n  a: explod":                                              {":2:", `"explode"?`},
		"paths:\n  a: {as: join, separatr: x}":                             {":2:", `"separator"?`},
		"paths:\n  a: pivot":                                               {":2:", `"key" is missing`},
		"\nrecords: a[":                                                    {":2:", "a["},
		"flatten_max_level: -1":                                            {"all for no limit"},
		"fill_missing: maybe":                                              {"true or false"},
		"key: a\nkey: b":                                                   {":2:", "twice"},
		"key: a\n---\nkey: b":                                              {":2:", "second document"},
		"key: a\n b: c":                                                    {":2:"},
		"name_replace: [{from: '(', to: x}]":                               {"missing closing"},
		"where: [a]":                                                       {"PATH=GLOB"},
		"schema:\n  columns:\n  - {name: a, type: flaot64}":                {":3:", `"float64"?`},
		"schema: [{name: a, type: decimal(9,2)}]":                          {"needs quotes"},
		"schema: [{name: a, type: date, format: epoch_m}]":                 {`did you mean "epoch_`},
		"schema: [{name: a, type: date}, {name: a, type: bool}]":           {"declared twice"},
		"schema:\n- {name: a, type: bool, default: 7}":                     {":2:", "default: cannot convert 7"},
		"\ntypes: {a: 'date:%d/%m'}":                                       {":2:", "with a year"},
		"schema: missing.yaml":                                             {"missing.yaml"},
		`{"path": "interloper.Normalizer", "init": {"fill_mising": true}}`: {`"fill_missing"?`},
		bomb:                                  {"aliases"},
		"a: &a [*a]":                          {"nested"},
		strings.Repeat("[", 1e6):              {"nested"},
		"/* \" */" + strings.Repeat("[", 1e6): {"nested"},
		"key: " + strings.Repeat("[", 1e6):    {"depth"},
	} {
		_, err := Read("s.yaml", []byte(text), "")
		wantFault(t, err, words...)
	}
}

func TestFlagsWinOverTheFile(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"s.yaml":       "preset: interloper\nsnake_case_digits: true\nkey: [a]\nrecords: r\ncolumn_overrides: {a: b, c: d}\npaths: {a: keep, b: drop}\nschema: columns.yaml",
		"columns.yaml": "columns: [{name: a, type: bool}]",
	})
	got, err := FromFlags([]Setting{
		{"no-snake-case-digits", "true"}, {"spec", filepath.Join(dir, "s.yaml")}, {"preset", "factorytx"}, {"key", "x"}, {"key", "y"},
		{"no-records", "true"}, {"rename", "c=e=f"}, {"hoist", ".a"}, {"hoist", "a"}, {"pivot", "p=k:v"}, {"paths", "t={as: join, separator: ;}"},
		{"parse", "raw"}, {"type", "d=date:%d.%m.%Y"}, {"steps", "trim={side: left}"}, {"name-replace", "%=_pct"},
	})
	equal(t, err, nil)
	want := preset(PresetFactoryTX)
	want.Key, want.ColumnOverrides = []string{"x", "y"}, map[string]string{"a": "b", "c": "d", "c=e": "f"}
	want.Paths = []rule.Rule{{Path: "b", As: rule.Drop}, {Path: ".a", As: rule.Hoist}, {Path: "p", As: rule.Pivot, Key: "k", Value: "v"}, {Path: "t", As: rule.Join, Separator: new(";")}}
	want.ParseJSONString.Paths, want.NameReplace = []string{"raw"}, []Replacement{{"%", "_pct"}}
	want.Schema = &Schema{Columns: []Column{{Name: "a", Type: table.Type{Kind: table.Bool}}}}
	want.Types = []Column{{Name: "d", Type: table.Type{Kind: table.Date}, Format: "%d.%m.%Y"}}
	want.Steps = []Use{{Use: "trim", With: map[string]any{"side": "left"}}}
	equal(t, got, want)
}

func TestBadFlags(t *testing.T) {
	for set, words := range map[Setting]string{
		{"rename", "a"}: "RAW=NAME", {"pivot", "a"}: "PATH=KEY[:VALUE]", {"type", "a=int"}: `"int64"?`, {"preset", "factory"}: `"factorytx"?`,
		{"paths", "a={as: dorp}"}: `"drop"?`, {"explode", "a["}: "a[", {"nonsense", ""}: "unknown flag",
	} {
		_, err := FromFlags([]Setting{set})
		wantFault(t, err, "--"+set.Flag, words)
	}
}

func FuzzSpec(f *testing.F) {
	for _, seed := range []string{everything, chain, subclass, `{"schema": ` + pydantic + `}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "schema: /") || strings.Contains(text, "schema: .") {
			t.Skip("names a file")
		}
		if s, err := Read("s.yaml", []byte(text), "press:cycle"); err != nil {
			wantFault(t, err, "")
		} else {
			roundTrip(t, s)
		}
	})
}
