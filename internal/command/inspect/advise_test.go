package inspect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

type adviceCase struct{ name, in, want string }

// checkAdvice compares the flags for a destination with those limits, around the user's own.
func checkAdvice(t *testing.T, limits table.Limits, own []config.Setting, cases []adviceCase) {
	t.Helper()
	o := defaults()
	o.Limits = limits
	var err error
	o.Spec, err = config.FromFlags(own)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		r, err := Inspect(t.Context(), inputs(t, c.in), o)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := strings.Join(Arguments(r.Settings()), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

var (
	oneTable   = table.Limits{}
	manyTables = table.Limits{ManyTables: true}
)

func TestFindsTheRecords(t *testing.T) {
	checkAdvice(t, oneTable, nil, []adviceCase{
		{"plain", `{"a":1,"tags":["x"]}`, ""},
		{"wrapper", `{"meta":{"n":1},"data":{"things":[{"a":1},{"a":2}]}}`, "--records data.things --carry meta"},
		{"a page of one", `{"total":1,"issues":[{"id":"7"}]}`, "--records issues --carry total"},
		{"a page of none", `{"next":null,"data":[]}`, "--records data --carry next"},
		{"a page of none by any name", `{"total_count":0,"issues":[]}`, "--records issues --carry total_count"},
		{
			"a few members beside many fields",
			`{` + series(`"f#x":1`, ",", 16) + `,"near":{` + series(`"a#b":{"id":"#","title":"t","far":1,"way":"n"}`, ",", 7) + `}}`, "--keep near",
		},
		{"many fields beside a list", `{` + series(`"f#x":1`, ",", 39) + `,"up":true,"apps":[` + series(`{"a":#}`, ",", 20) + `]}`, ""},
		{
			"a copy of the last entry", `{"last":{` + series(`"f#x":1`, ",", 40) + `},"runs":[{` + series(`"f#x":1`, ",", 40) + `}]}`,
			"--records runs --carry last",
		},
		{"an answer without errors", `{"status":"ok","errors":[]}`, ""},
		{
			"pages of different things", `{"songs":{"next":1,"items":[{"a":1,"b":2},{"a":2,"b":3}]},"lists":{"next":2,"items":[{"c":1}]}}`,
			"--records songs.items --carry lists.next --carry songs.next",
		},
		{"pages of like things", `{"new":{"next":1,"items":[{"a":1},{"a":2}]},"old":{"next":2,"items":[{"a":3}]}}`, "--records *.items --carry *.next"},
		{"wrapper beside a scalar", `{"results":[{"a":1},{"a":2}]} 7`, ""},
		{"pages", `{"next":"b","items":[{"a":1,"b":2}]} {"next":null,"items":[{"a":2,"b":3}]}`, "--records items --carry next"},
		{"a list of pages", `[{"page":1,"cars":[{"a":1,"b":2}]},{"page":2,"cars":[{"a":2,"b":3}]}]`, "--records cars --carry page"},
		{"pages in a document", `{"pages":[{"rows":[{"a":1},{"a":2}]},{"rows":[{"a":3}]}]}`, "--records pages[].rows"},
		{"a list after its summary", `[{"page":1},[{"a":1},{"a":2}]]`, "--records [1] --carry [0].page"},
		{"lists of records", `[[{"a":1}],[{"a":2}]]`, "--records [][]"},
		{"one order", `{"orderId":1,"items":[{"a":1},{"a":2}]}`, ""},
		{"orders", `{"total":1,"items":[{"a":1},{"a":2}]} {"total":2,"items":[{"a":3}]}`, ""},
		{"a usual name beats size", `{"data":[{"b":1}],"included":[{"a":1},{"a":2},{"a":3}]}`, "--records data"},
		{"a carried name is taken", `{"name":"x","cars":[{"name":"a"},{"name":"b"}]}`, "--records cars --carry name --rename $.name=document_name"},
		{"keyed by ids", `{"1001":{"a":1},"1002":{"a":2}}`, "--records *"},
		{"keyed by tokens", `{"m":{"-Nx3aBqQ_7zKd0PwLm2T":{"a":1}}}`, "--records m.*"},
		{"keyed by names", `{"plugins":{` + series(`"p#":{"v":1}`, ",", 9) + `}}`, "--records plugins.*"},
		{"keyed by names, with a time", `{"time":"noon",` + series(`"p#":{"v":1}`, ",", 60) + `}`, "--records *"},
		{"keyed by numbered names, with a summary", `{` + series(`"card#":{"heat":1}`, ",", 3) + `,"all":{"n":3}}`, "--records *"},
		{"keyed by places in a grid", `{"cells":{"0:0":{"a":1},"0:1":{"b":2}}}`, "--records cells.*"},
		{"keyed twice", `{"ann":{"2031-01-01":{"n":5},"2031-01-02":{"n":6}},"bo":{"2031-01-01":{"n":7}}}`, "--records *.*"},
		{"like lists under two keys", `{"open":[{"a":1},{"a":2}],"closed":[{"a":3}]}`, "--records *[]"},
		{"like lists beside more", `{"n":3,"open":[{"a":1},{"a":2}],"closed":[{"a":3}]}`, "--records *[] --carry n"},
		{"like lists beside another", `{"n":[3],"open":[{"a":1},{"a":2}],"closed":[{"a":3}]}`, ""},
		{"like parts of one record", `{"ip":"a","ms":3,"day":"x","in":{"l":[{"a":1},{"a":2}]},"out":{"l":[{"a":3}]}}`, ""},
		{"like rows under two keys", `{"at":1,"buy":[[1,2],[3,4],[5,6]],"sell":[[7,8]]}`, "--records *[] --carry at --index value"},
		{"ids below zero", `{"rooms":{"-1":{"a":1},"0":{"b":2},"1":{"c":3}}}`, "--records rooms.*"},
		{"like things that are included", `{"data":[{"id":1,"type":"a"}],"included":[{"id":2,"type":"b"}]}`, "--records data"},
		{"a name in the singular", `{"id":"b","entry":[{"a":1,"b":2},{"a":2,"b":3}]}`, "--records entry --carry id"},
		{"a name in two words", `{"terms":[{"x":1,"y":2},{"x":3,"y":4}],"dataSets":[{"a":1}]}`, "--records dataSets"},
		{"one thing and its parts", `{"id":1,"name":"p","taskTypes":[` + series(`{"n":#}`, ",", 30) + `]}`, ""},
		{"an id in metadata", `{"items":[{"metadata":{"uid":"u"},"spec":{"boxes":[{"a":1,"b":2},{"a":2,"b":3}]}}]}`, "--records items"},
		{"keyed by addresses", `{"v":"2","routes":{"/a":{"get":{"args":[{"a":1},{"a":2}]}}},"kinds":[{"x":1},{"x":2},{"x":3}]}`, "--records routes.* --carry v"},
		{
			"things beside their outlines",
			`{"lines":[[` + series(`[#,1]`, ",", 99) + `]],"layers":{"a":{"shapes":[{"id":1},{"id":2}]},"b":{"shapes":[{"id":3}]},"c":{"line":[0]}}}`,
			"--records layers.*.shapes",
		},
		{
			"a few days beside metadata", `{"Meta Data":{` + series(`"about #":"x"`, ",", 9) + `},"Days":{"2031-01-01":{"m":1},"2031-01-02":{"m":2}}}`,
			"--records Days.* --carry Meta Data",
		},
		{"values by day beside notes", `{"note":"x","at":{"a":1,"b":2},"by":{` + series(`"2031-01-1#":1`, ",", 7) + `}}`, "--records by.* --carry note --carry at"},
		{"a page inside a thing", `{"id":1,"songs":{"next":null,"items":[{"a":1,"b":2},{"a":2,"b":3}]}}`, "--records songs.items --carry id --carry songs.next"},
		{"a document in a list of one", `[{"a":1,"b":2,"c":3,"flows":[` + series(`{"n":#,"m":1}`, ",", 40) + `]}]`, "--records flows --carry a --carry b --carry c"},
		{"a small list with a usual name", `{"id":1,"nodes":[{"x":1},{"x":2}],"flows":[` + series(`{"n":#}`, ",", 12) + `]}`, "--records flows --carry id"},
		{"a name that only ends as usual", `{"fieldValues":[{"x":1}],"cards":[` + series(`{"n":#}`, ",", 9) + `]}`, "--records cards"},
		{"series of objects", series(`{"name":"s#","unit":"m","at":"x","data":[`+series(`{"v":1}`, ",", 6)+`]}`, " ", 2), "--records data --carry name --carry unit --carry at"},
		{"series of rows", series(`{"of":"s#","values":[`+series(`[1,"x"]`, ",", 6)+`]}`, " ", 2), "--records values --carry of --index value"},
		{"series by position", series(`{"of":"s#","points":{`+series(`"#":[1,2]`, ",", 6)+`}}`, " ", 2), "--records points.* --carry of --index value"},
		{
			"series that are called so", `{"value":[` + series(`{"id":#,"timeseries":[{"data":[`+series(`{"v":#}`, ",", 3)+`]}]}`, ",", 2) + `]}`,
			"--records value[].timeseries[].data --carry value[].id",
		},
		{"points with gaps", `{"series":[{"data":[{"v":1},{"v":NaN}]},{"data":[{"v":"n/a"}]}]}`, "--records series[].data"},
		{"points of two lengths", `{"series":[{"values":[[1,2],[3,4,5]]},{"values":[[6,7]]}]}`, "--records series[].values --index value"},
		{"many points with times", series(`{"de":"s#","datos":[`+series(`{"dia":"2031-01-01","v":#}`, ",", 20)+`]}`, " ", 2), "--records datos --carry de"},
		{"rows under like keys", `{"low":[["a",1],["b",2]],"high":[["a",3],["b",4]]}`, "--records *[] --index value"},
		{"lists under ids, in a list of one", `[{"data":{"4012":[{"a":1},{"a":2}],"4013":[{"a":3}]}}]`, "--records data.*[]"},
		{
			"data under like keys, beside fields", `{"at":"x","past":{"day":1,"data":[{"a":1},{"a":2}]},"now":{"day":2,"data":[{"a":3}]}}`,
			"--records *.data --carry at --carry *.day",
		},
		{"things with ids and their series", series(`{"id":1,"data":[`+series(`{"v":1}`, ",", 6)+`]}`, " ", 2), ""},
		{"readings by name", series(`{"at":"x","data":[`+series(`{"key":"k#","value":1}`, ",", 6)+`]}`, " ", 2), "--pivot data=key:value"},
		{"records in a text", `{"d":"[{\"a\":1,\"price\":\"2\"},{\"a\":2}]"}`, "--explode d --parse d --type .d[].price=decimal(38,6)"},
		{"wide records", strings.Repeat(`{`+series(`"f#":1`, ",", 1500)+`}`, 2), ""},
		{"too many fields", series(`{"f#":1}`, "", 10001), "--records *"},
	})
}

// frame returns an object with a header of two names, and a list for each of those columns.
func frame(first, second string, rows int) string {
	column := "[" + series("#", ",", rows) + "]"
	return fmt.Sprintf(`{"fields":[{"name":%q},{"name":%q}],"values":[%s,%s]}`, first, second, column, column)
}

func TestFindsTheShapes(t *testing.T) {
	const namedColumns = `--paths values={as: index, names: ["a","b"]} --zip values[]`
	checkAdvice(t, oneTable, nil, []adviceCase{
		{"parallel lists", `{"lat":1,"h":{"t":["a","b"],"c":[1,2]}}`, "--zip h.*"},
		{"parallel lists beside another", `{"t":["a","b","c"],"c":[1,2,3],"u":["x"]}`, "--zip t --zip c"},
		{
			"times beside lists of one", `{"time":[1700000000,1700000060],"m":{"q":[{"lo":[1,2],"hi":[3,4]}]}}`,
			"--zip time --zip m.q[0].* --type .time[]=timestamptz:epoch_s",
		},
		{"a list of columns", frame("a", "b", 3), namedColumns},
		{"frames", frame("a", "b", 3) + frame("a", "b", 4), namedColumns},
		{"frames with other names", frame("a", "b", 3) + frame("b", "a", 4), "--index values --zip values[]"},
		{"a name that stands twice", frame("a", "a", 3), "--index values --zip values[]"},
		{"a time and its value", `{"id":1,"last":[1.5,"7"]} {"id":2,"last":[2,"x"]}`, "--index last"},
		{"a series with gaps", `{"unit":"m","value":[1,null,3,4,5,6]}`, "--zip *"},
		{"short lists in many records", `{"a":[1,2],"b":[3,4]} {"a":[1,2],"b":[3,4]}`, ""},
		{"objects of columns", `{"town":{"0":"Ayr","1":"Ely"},"pop":{"0":46,"1":20}}`, "--zip *"},
		{"header row", `[["town","pop"],["Ayr","46"]]`, "--header-row"},
		{"header row in a document", `{"values":[["town","pop"],["Ayr",46],["Ely"]]}`, "--records values --header-row"},
		{"words above words", `[["Ayr","north"],["Ely","south"]]`, "--index value"},
		{"header", `{"data":[["Ayr",46]],"meta":{"columns":[{"name":"town"},{"name":"pop"}]}}`, "--records data --header meta.columns[].name"},
		{"two words that are no header", `{"by":["town","day"],"data":[["x",1],["y",2],["z",3]]}`, "--records data --index value"},
		{"header beside an index", `{"columns":["a","b"],"index":[0,1],"data":[[1,2],[3,4]]}`, "--records data --header columns[]"},
		{"tree", `{"name":"r","kids":[{"name":"a","kids":[{"name":"b","at":1700000000}]}]}`, "--tree kids --type .at=timestamptz:epoch_s"},
		{"forest", `{"v":1,"roots":[{"n":"a","kids":[{"n":"b","kids":[]}]}]}`, "--records roots --carry v --tree kids"},
		{"pairs", `{"id":1,"a":[{"action_type":"x","value":"2"},{"action_type":"y","value":"3"}]}`, "--pivot a=action_type:value --type .a[].value=decimal(38,6)"},
		{"pairs that may be codes", `{"id":1,"a":[{"key":"x","value":"2"}]}`, "--pivot a=key:value"},
		{"pairs with measures", `{"id":1,"a":[{"type":"x","value":1,"week":5}]}`, "--pivot a=type"},
		{"pairs with more", `{"id":1,"a":[{"key":"x","value":1,"unit":"m"}]}`, ""},
		{"pairs that repeat", `{"id":1,"a":[{"key":"x","value":1},{"key":"x","value":2}]}`, ""},
		{"JSON in text", `{"p":"{\"t\":\"1.50\",\"q\":\"[1]\"}"} {"p":""}`, "--parse p --type .p.t=decimal(38,6) --parse p.q"},
		{"JSON in few texts", `{"p":"[1]"} {"p":"a"} {"p":"b"}`, ""},
		{"encoded twice", `{"p":"\"{\\\"a\\\":1}\""}`, "--parse p"},
		{"base64", `{"p":"eyJhIjoxfQ==","cursor":"eyJhIjoxfQ=="}`, "--base64 p"},
		{"Python in text", `{"p":"{'a': None}"}`, "--lenient --parse p"},
		{"lenient", "window.x = [{a: 1,},]", "--lenient"},
		{"log", "web-1 | {\"ms\":4}\nstarting up\n", "--line-prefix prefix"},
		{"MongoDB", `{"_id":{"$oid":"aa"},"price":{"$numberLong":"7"}}`, "--unwrap mongo"},
		{"DynamoDB", `{"Items":[{"pk":{"S":"a"},"n":{"N":"3"}}]}`, "--unwrap dynamodb --records Items"},
		{"wrappers, and far below them a bare key", strings.Repeat(`{"n":{"$numberLong":"7"}}`+"\n", defaultChunkSize/20) + `{n:1}`, "--unwrap mongo --lenient"},
		{"a key of one letter", `{"size":{"S":"small"}}`, ""},
		{"Firestore", `{"fields":{"a":{"stringValue":"x"},"b":{"integerValue":"1"}}}`, "--unwrap firestore"},
		{"BigQuery", `{"schema":{"fields":[{"name":"a"}]},"rows":[{"f":[{"v":"x"}]}]}`, "--unwrap bigquery --records rows --header schema.fields[].name"},
		{"GA4", `{"id":1,"p":[{"key":"a","value":{"string_value":"x","int_value":null}}]}`, "--unwrap ga4 --pivot p=key:value"},
		{
			"OTLP", `{"res":{"tags":[{"key":"n","value":{"intValue":"1"}}]},"data":[{"n":1},{"n":2}]}`,
			"--unwrap otlp --records data --carry res.tags --pivot $.res.tags=key:value",
		},
	})
}

func TestFitsTheDestination(t *testing.T) {
	const days = `{"id":1,"days":{"2026-01-01":3,"2026-01-02":4}} {"id":2}`
	long := `{"id":1,"l":[{"a":1,"t":"` + strings.Repeat("x", 200) + `"}]}`
	checkAdvice(t, oneTable, nil, []adviceCase{{"dates as keys", days, "--keep days"}})
	checkAdvice(t, manyTables, nil, []adviceCase{
		{"dates as keys", days, "--child days.*"},
		{"outside", `{"shop":"a","next":2,"data":[{"a":1}],"more":[{"b":1}]}`, "--records data --carry shop --keep-outside --arrays tables"},
		{"ids outside", `{"data":[{"a":1}],"by":{"1001":1,"1002":2}}`, "--records data --keep-outside --child $.by.*"},
		{"a tree too far down", `{"id":1,"l":[{"id":2,"m":[{"n":1,"k":[{"n":2,"k":[]}]}]}]} {"id":2}`, "--arrays tables"},
		{"points and outlines", `{"id":1,"position":[1.5,2.5],"coordinates":[[[1,2]]]}`, "--index position --keep coordinates"},
	})
	checkAdvice(t, table.Limits{ManyTables: true, MaxText: 100}, nil, []adviceCase{{"long text", long, "--arrays tables --chop l[].t"}})
	checkAdvice(t, table.Limits{Checkpoints: true}, nil, []adviceCase{{"later frames may differ", frame("a", "b", 3), "--index values --zip values[]"}})
	checkAdvice(t, table.Limits{MaxColumns: 150}, nil, []adviceCase{
		{"too wide", `{"n":1,"a":{"b":1,"c":2},"w":{` + series(`"f#":1`, ",", 90) + `}}`, "--keep w"},
	})
}

func TestChoosesOnlyTypesThatLast(t *testing.T) {
	checkAdvice(t, oneTable, nil, []adviceCase{
		{"whole amounts", `{"spend":"12"} {"spend":7}`, "--type .spend=decimal(38,6)"},
		{"fractions", `{"x":"1.1234567"}`, "--type .x=decimal(38,9)"},
		{"counts", `{"viewCount":"12"}`, "--type .viewCount=int64"},
		{"whole numbers of no known kind", `{"a":"12","last4":"4242","id_str":"505874924095815681","zip":"90210"}`, ""},
		{"codes with a point", `{"version":"1.10","icd_code":"250.00","ts":"1700000000.000247"}`, ""},
		{"blank text", `{"price":"12"} {"price":""}`, ""},
		{"leading zero", `{"price":"12"} {"price":"012"}`, ""},
		{"signs and exponents", `{"cost":"+1","price":"1e5","fee":"-0","tax":" 1"}`, ""},
		{"no room to grow", `{"price":"` + strings.Repeat("9", 30) + `"}`, ""},
		{"a key twice", `{"price":"1","price":"2"}`, ""},
		{
			"times", `{"createdAt":1700000000,"ts":"1700000000123","total":1700000000,"candidate":1700000000,"d":"/Date(5)/"}`,
			"--type .createdAt=timestamptz:epoch_s --type .ts=timestamptz:epoch_ms --type .d=timestamptz:dotnet",
		},
		{"times too fine", `{"time":1700000000.1234567,"start":1700000000123456789}`, ""},
	})
}

func TestTheUsersFlagsWin(t *testing.T) {
	const in = `{"data":[{"price":"1.5","l":[{"cost":"2"}],"m":{"1001":1,"1002":2}}],"other":[{"fee":"3"}]}`
	for own, want := range map[config.Setting]string{
		flag("records", "other"):     "--keep-outside --type .fee=decimal(38,6) --arrays tables --child $.data[].m.*",
		flag("type", "price=string"): "--records data --keep-outside --arrays tables --type .l[].cost=decimal(38,6) --child m.*",
		flag("drop", "l"):            "--records data --keep-outside --type .price=decimal(38,6) --child m.* --arrays tables",
		flag("select", "price"):      "--records data --keep-outside --type .price=decimal(38,6) --arrays tables",
		flag("explode", "l"):         "--records data --keep-outside --type .price=decimal(38,6) --type .l[].cost=decimal(38,6) --child m.* --arrays tables",
		flag("explode", "other"):     "--arrays tables --type .data[].price=decimal(38,6) --type .data[].l[].cost=decimal(38,6) --child data[].m.* --type .other[].fee=decimal(38,6)",
	} {
		checkAdvice(t, manyTables, []config.Setting{own}, []adviceCase{{own.Flag + " " + own.Value, in, want}})
	}
}

func TestASampleChoosesOnlyWhatSuitsTheRest(t *testing.T) {
	const record = `{"cost":"1.5","tags":[{"key":"a","value":#}]}`
	page := `{"data":[` + series(record, ",\n", 500) + `]}`
	for sample, want := range map[int64]string{
		1 << 20: "--records data --type .cost=decimal(38,6) --pivot tags=key:value",
		1 << 10: "--records data --keep-outside --arrays tables",
	} {
		o := defaults()
		o.Limits = manyTables
		o.ChunkSize = 256
		o.Sample = sample
		r, err := Inspect(t.Context(), append(inputs(t, page), inputs(t, page)...), o)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(Arguments(r.Settings()), " "); got != want {
			t.Errorf("%d bytes: got %q, want %q", sample, got, want)
		}
	}
}

func TestTellsKindsOfFileApart(t *testing.T) {
	const split, named = "--split-by {kind}", "--add source_file={file}"
	const user, message = `{"id":1,"name":"a","mail":"b"}`, `{"text":"a","by":1,"to":2}`
	type files = map[string]string
	for _, c := range []struct {
		name   string
		files  files
		around func(*Around)
		want   string
	}{
		{name: "two kinds", files: files{"users.json": user, "posts.json": message}, want: split},
		{name: "a kind in two files", files: files{"users.json": user, "1.json": message, "2.json": message}, want: split + " " + named},
		{name: "only an id in common", files: files{"users.json": user, "posts.json": `{"id":1,"text":"a","by":1}`}, want: split},
		{name: "one kind", files: files{"ann.json": user, "bo.json": `{"id":2,"name":"b","age":3}`}},
		{name: "an empty file", files: files{"users.json": user, "posts.json": ``}},
		{name: "names that tell nothing", files: files{"1.json": user, "2.json": message}, want: named},
		{name: "a name for each record", files: files{"a.json": user, "b.json": user, "c.json": user, "d.json": user, "e.json": message}, want: named},
		{name: "one table", files: files{"users.json": user, "posts.json": message}, around: func(a *Around) { a.Limits = oneTable }, want: named},
		{name: "an append", files: files{"users.json": user, "posts.json": message}, around: func(a *Around) { a.Appends = true }, want: named + " --arrays tables"},
	} {
		var all []source.Input
		for name, text := range c.files {
			in := inputs(t, text)[0]
			in.Name = name
			all = append(all, in)
		}
		o := defaults()
		if c.around != nil {
			c.around(&o.Around)
		}
		r, err := Inspect(t.Context(), all, o)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(Arguments(r.Settings()), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestProposesAKey(t *testing.T) {
	for in, want := range map[string]string{
		`{"userId":1,"id":5} {"userId":2,"id":6}`: "id",
		`{"orderId":"a"} {"orderId":"b"}`:         ".orderId",
		`{"id":1} {"id":1}`:                       "",
		`{"id":1} {"n":2}`:                        "",
		`{"1001":{"a":1},"1002":{"a":1}}`:         "_key",
	} {
		o := defaults()
		o.WantsKey = true
		r, err := Inspect(t.Context(), inputs(t, in), o)
		if err != nil || r.Key != want {
			t.Errorf("%s: got %+v and %v, want %q", in, r, err, want)
		}
	}
}
