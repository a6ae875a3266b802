package unnest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/message"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/spec"
)

// numbered returns messages whose only metadata is their number, as _n.
func numbered(payloads ...string) []feed.Message {
	messages := make([]feed.Message, len(payloads))
	for i, payload := range payloads {
		messages[i] = feed.Message{Payload: []byte(payload), Metadata: []feed.Field{feed.Int("_n", int64(i))}, Origin: "t/0", Number: int64(i)}
	}
	return messages
}

func fromYAML(t testing.TB, yaml string) *unnest.Normalizer {
	t.Helper()
	s, err := spec.Read("spec.yaml", []byte("{"+yaml+"}"), "")
	if err != nil {
		t.Fatal(err)
	}
	n, err := unnest.FromSpec(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// csvOf returns the table of the messages as CSV, with | between its lines.
func csvOf(t *testing.T, yaml string, messages []feed.Message, o unnest.RunOptions) (string, *unnest.Report, error) {
	t.Helper()
	var out bytes.Buffer
	report, err := fromYAML(t, yaml).Run(t.Context(), message.Input(messages), sink.Stream(&out, text.CSV{}), o)
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", "|"), report, err
}

func TestEachPayloadIsADocument(t *testing.T) {
	for _, c := range []struct {
		name, spec string
		payloads   []string
		want       string
	}{
		{"framings", "", []string{`{"a":1}`, "{\n \"a\": 2\n}\n", `[{"a":3},{"a":4}]`, "{\"a\":5}\n{\n\"a\":6}", `[]`, "\uFEFF{\"a\":7}"},
			"_n,a|0,1|1,2|2,3|2,4|3,5|3,6|5,7"},
		{"numbers", "", []string{`23.5`, " 7\n", `null`}, "_n,value|0,23.5|1,7|2,"},
		{"text", "", []string{`ON`, `"OFF"`, ``, `12:30`, `007`, `1 2`, `[INFO] up`, `{name}`},
			`_n,value|0,ON|1,OFF|2,""|3,12:30|4,007|5,1 2|6,[INFO] up|7,{name}`},
		{"bytes", "", []string{"\xff\xfe", "\x00\x00\x00\x05"}, "_n,value|0,//4=|1,AAAABQ=="},
		{"a cut spills nowhere", "", []string{`{"a":`, `1}`, `{"a":2}`}, `_n,value,a|0,"{""a"":",|1,1},|2,,2`},
		{"records", "records: data, carry: [page]", []string{`{"data":[{"a":1},{"a":2}],"page":1}`, `{"alive":true}`, `ON`, `{"data":[{"a":3}]}`},
			"_n,a,value,page|0,1,,1|0,2,,1|2,,ON,|3,3,,"},
		{"lenient", "lenient: true", []string{`{a: 'x', /* open`, `{a: 'y',}`, `t=23.5`, `{"a":"z"}`},
			`_n,value,a|0,"{a: 'x', /* open",|1,,y|2,t=23.5,|3,,z`},
		{"unwrap", "unwrap: mongo", []string{`{"a":{"$numberLong":"5"}}`, `ON`}, "_n,a,value|0,5,|1,,ON"},
		{"header row", "header_row: true", []string{`[["a"],[1]]`, `[["b"],[2]]`, `ON`}, "_n,a,b,value|0,1,,|1,,2,|2,,,ON"},
		{"line prefix", "line_prefix: at", []string{"x {\"a\":1}\ny", `{"a":2}`}, "_n,at,a|0,x,1|0,y,|1,,2"},
		{"explode", "paths: {a: explode}", []string{`{"a":[1,2]}`}, "_n,a|0,1|0,2"},
		{"where", "where: [_n=1]", []string{`{"_n":1}`, `{"_n":2}`}, "_n,n|1,2"},
		{"select", "select: [a]", []string{`{"a":1,"b":2}`}, "_n,a|0,1"},
		{"drop", "paths: {_n: drop}", []string{`{"a":1}`}, "a|1"},
		{"rename", "column_overrides: {_n: number}", []string{`{"a":1}`}, "number,a|0,1"},
		{"a member of the same name", "normalize_columns_names: false", []string{`{"_n":"own"}`}, "_n,_n_2|0,own"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, _, err := csvOf(t, c.spec, numbered(c.payloads...), unnest.RunOptions{})
			equal(t, err, nil)
			equal(t, got, c.want)
		})
	}
}

func TestMetadataKeepsItsTypes(t *testing.T) {
	m := feed.Message{Payload: []byte(`{"serial":7}`), Metadata: []feed.Field{
		feed.Text("serial", "007"),
		feed.Text("day", "2031-01-01"),
		feed.Text("_key", "\x00\x01"),
		feed.Time("_at", time.Date(2031, 1, 2, 3, 4, 5, 6000, time.FixedZone("", 3600))),
		feed.JSON("_headers", `{"a":["b"]}`),
		{Name: "_none"},
	}}
	result := normalize(t, fromYAML(t, "arrays: tables"), message.Input([]feed.Message{m}))
	equal(t, len(result.Tables), 1)
	equal(t, columns(result), "_id:int64 serial:string day:string _key:bytes _at:timestamptz _headers:json _none:string serial_2:int64")
	equal(t, result.Maps()[0]["_at"].(time.Time).Format(time.RFC3339Nano), "2031-01-02T02:04:05.000006Z")
}

func TestMessagesNameTheirTables(t *testing.T) {
	messages := numbered(`{"a":[1,2]}`, `{"k":"x"}`, `{"a":[3],"k":"x"}`, `{"k":"y"}`)
	messages[0].Table = "state"
	messages[2].Table = "state"
	for yaml, want := range map[string]string{
		"":               "data__state:2 data:2",
		"arrays: tables": "data__state:2 data__state__a:3 data:2",
		"split_by: k":    "data__state__null:1 data__x:1 data__state__x:1 data__y:1",
		"split_by: _n":   "data__state__0:1 data__1:1 data__state__2:1 data__3:1",
	} {
		var got []string
		for _, table := range normalize(t, fromYAML(t, yaml), message.Input(messages)).Tables {
			got = append(got, fmt.Sprint(table.Name(), ":", table.Len()))
		}
		equal(t, strings.Join(got, " "), want)
	}
}

func TestARejectHoldsItsPayloadWhole(t *testing.T) {
	huge := `{"a":"` + strings.Repeat("x", 3000) + `"}`
	bad := []string{"{\n\"a\": [1,", "{\"a\":1}\n{\"a\":oops}", "{\"a\":\"\xff\"}", huge, strings.Repeat("[", 1001) + strings.Repeat("]", 1001), "ON"}
	var rejects bytes.Buffer
	o := unnest.RunOptions{Rejects: &rejects, MaxRecordSize: 2500}
	got, report, err := csvOf(t, "types: {value: int64}", numbered(append(bad, `{"a":2}`)...), o)
	equal(t, err, nil)
	equal(t, got, "_n,a,value|6,2,")
	equal(t, report.Rejected, int64(len(bad)))

	lines := json.NewDecoder(&rejects)
	for i, payload := range bad {
		var reject struct {
			File, Record string
			Bytes        []byte `json:"record_base64"`
			Metadata     map[string]int
		}
		equal(t, lines.Decode(&reject), nil)
		if reject.Bytes != nil {
			reject.Record = string(reject.Bytes)
		}
		equal(t, reject.File, fmt.Sprint("t/0@", i))
		equal(t, reject.Record, payload)
		equal(t, reject.Metadata["_n"], i)
	}
}

func TestABadRecordNamesItsMessage(t *testing.T) {
	_, _, err := csvOf(t, "types: {a: int64}", numbered(`{"a":1}`, "[{\"a\":2},\n{\"a\":\"x\"}]"), unnest.RunOptions{})
	_ = failure[*unnest.RecordError](t, err, "t/0@1:2:6: at a:")

	_, report, err := csvOf(t, "records: data", numbered(`{"data":[1]}`, `{"alive":true}`), unnest.RunOptions{})
	equal(t, err, nil)
	equal(t, strings.Contains(fmt.Sprint(report.Notes), "t/0@1:1"), true)
}

func BenchmarkMessages(b *testing.B) {
	messages := make([]feed.Message, 40_000)
	for i := range messages {
		messages[i].Payload = fmt.Appendf(nil, `{"n":%d,"machine":"press-%d","temp":%d.5,"ok":true,"pos":{"x":1,"y":2}}`, i, i%20, i%90)
		messages[i].Metadata = []feed.Field{
			feed.Text("_topic", "readings"), feed.Int("_partition", 3), feed.Int("_offset", int64(i)),
			feed.Time("_timestamp", time.UnixMilli(1_900_000_000_000+int64(i/10))), feed.Text("_message_key", "press-7"),
		}
	}
	for name, yaml := range map[string]string{"plain": "", "records": "records: pos, carry: [n]"} {
		b.Run(name, func(b *testing.B) {
			n := fromYAML(b, yaml)
			for b.Loop() {
				if _, err := n.Layout(b.Context(), message.Input(messages), unnest.RunOptions{Threads: 1}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*len(messages))/b.Elapsed().Seconds(), "messages/s")
		})
	}
}

// messageSpecs has a spec for each way that a payload can take through the cutter and the parser.
var messageSpecs = []string{
	"", "arrays: tables", "paths: {a: explode}", "paths: {a: tree}", "split_by: b", "lenient: true", "unwrap: mongo", "line_prefix: at",
	"records: a, carry: [b]", "records: 'a.*', lenient: true", "records: a, keep_outside: true", "header_row: true", "records: a, header: b",
}

// genPayload draws JSON with few keys, so that the paths of those specs often match.
func genPayload(t *rapid.T, depth int) string {
	kind := rapid.IntRange(0, 3).Draw(t, "kind")
	if depth > 0 && kind == 0 || depth == 3 {
		return rapid.SampledFrom([]string{"1", "2.5", `"x"`, `"é"`, "null", `{"$numberLong":"7"}`}).Draw(t, "scalar")
	}
	var entries []string
	for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{`"a":`, `"b":`, `"c":`}), 0, 3).Draw(t, "keys") {
		if kind == 1 {
			key = ""
		}
		entries = append(entries, key+genPayload(t, depth+1))
	}
	inside := strings.Join(entries, rapid.SampledFrom([]string{",", ",\n"}).Draw(t, "comma"))
	if kind == 1 {
		return "[" + inside + "]"
	}
	return "{" + inside + "}"
}

func TestSoundPayloadsReadAsFilesDo(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		n := fromYAML(t, rapid.SampledFrom(messageSpecs).Draw(r, "spec"))
		var messages []feed.Message
		var files []unnest.Input
		for range rapid.IntRange(1, 4).Draw(r, "messages") {
			payload := genPayload(r, 0)
			if rapid.Bool().Draw(r, "second") {
				payload += "\n" + genPayload(r, 0)
			}
			open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(payload)), nil }
			files = append(files, unnest.Input{Name: "file", Text: open})
			messages = append(messages, feed.Message{Payload: []byte(payload)})
		}
		if want, err := n.Normalize(t.Context(), files); err == nil {
			equal(r, rows(normalize(r, n, message.Input(messages))), rows(want))
		}
	})
}

func TestNoPayloadEndsARunWithRejects(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		yaml := rapid.SampledFrom(messageSpecs).Draw(r, "spec")
		payload := genPayload(r, 0)
		at := rapid.IntRange(0, len(payload)).Draw(r, "at")
		damage := rapid.SampledFrom([]string{"", "\x00", "\x01t", "\xff", `"`, "}", "]", "\n", "/*", "x "}).Draw(r, "damage")
		payload = payload[:at] + damage + payload[rapid.IntRange(at, len(payload)).Draw(r, "rest"):]

		result, err := fromYAML(t, yaml).NormalizeWith(t.Context(), message.Input(numbered(payload, "last", `{"a":{},"b":["n"]}`)), unnest.RunOptions{Rejects: io.Discard})
		if err != nil {
			r.Fatalf("%q: %v", payload, err)
		}
		equal(r, strings.Contains(rows(result), `"last"`), true)
	})
}
