package spark

import "testing"

func TestShapesGiveWhatOneMachineDoes(t *testing.T) {
	for spec, text := range map[string]string{
		"header_row: true":                 `["a","b"]` + "\n" + times(40, `[1,{"c":2}]`),
		"records: data, header: columns":   times(20, `{"data":[[1,2]],"columns":["a","b"]}`) + times(20, `{"columns":["b"],"data":[[2.5]]}`),
		"unwrap: mongo":                    times(40, `{"at":{"$date":0},"paid":{"$numberDecimal":"1.50"}}`),
		"line_prefix: from":                times(20, `{"a":1}`) + times(20, `web {"a":2}`) + times(3, "no record"),
		"lenient: true":                    times(20, "{a: 1, /* }\n{ */ 'b': True,}"),
		"paths: {'h.*': zip, t: base64}":   times(40, `{"h":{"x":[1,2],"y":[3]},"t":"eyJhIjoxfQ=="}`),
		"paths: {c: tree, tags: child}":    times(40, `{"n":1,"c":[{"n":2,"tags":[1],"c":[{"n":3}]}]}`),
		"records: d, keep_outside: true":   times(40, `{"page":1,"d":[{"a":1},{"a":2}]}`),
		"paths: {'c[].c': tree}, key: [k]": times(40, `{"k":1,"c":[{"n":2,"c":[{"n":3}]}]}`),
	} {
		t.Run(spec, func(t *testing.T) {
			got, _ := trial{spec: spec, files: []string{"in.ndjson", text, "more.ndjson", text}, slots: 7}.compare(t)
			equal(t, got.Err, "")
		})
	}
}
