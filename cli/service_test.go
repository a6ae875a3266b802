//go:build unix

package cli

import (
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

func startJob(t *testing.T, args string) *liveProcess {
	t.Helper()
	return startProcess(t, exec.CommandContext(t.Context(), "unnest", strings.Fields("run "+args)...))
}

// metrics returns what the process serves at the address that it has told.
func (f *liveProcess) metrics() string {
	f.t.Helper()
	f.awaitMessage("/metrics")
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(f.messages.String())
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, address, nil)
	equal(f.t, err, nil)
	response, err := http.DefaultClient.Do(request)
	equal(f.t, err, nil)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	equal(f.t, err, nil)
	return string(text)
}

func hasLines(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, line := range want {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("%s is not in\n%s", line, text)
		}
	}
}

func TestStatusAndMetricsOfAPipe(t *testing.T) {
	enter(t)
	f := startFeed(t, `-o x.sqlite --table a"b --from ndjson --rejects bad --status 20ms --metrics 127.0.0.1:0`)
	f.send("{\"n\":1}\noops\n{\"n\":2}\n")
	f.awaitMessage("status: 3 records, 1 rejected, lag 0 B, spool 0 B\n")
	hasLines(t, f.metrics(), "# TYPE unnest_records_total counter", `unnest_records_total{stream="a\"b"} 3`,
		`unnest_rejected_records_total{stream="a\"b"} 1`, `unnest_running{stream="a\"b"} 1`, `unnest_destination_away{stream="a\"b"} 0`)
	f.end(0)
}

func TestLiveStreamsRunSideBySide(t *testing.T) {
	enter(t, texts{"first.json": `{"n":0}`, "a.ndjson": `{"n":1}` + "\n", "b.csv": "n\n1\n", "c.ndjson": "", "job.yaml": `
streams:
  first: {input: first.json, output: x.sqlite, table: t}
  a: {input: a.ndjson, follow: true, every: 10ms, output: x.sqlite, table: t}
  b: {input: b.csv, follow: true, every: 10ms, output: x.sqlite, table: u}
  c: {input: c.ndjson, follow: true, every: 10ms, output: x.sqlite, table: v}
  pipe: {input: "-", live: true, every: 10ms}
`})
	f := startJob(t, "job.yaml --status 20ms --metrics 127.0.0.1:0 --report r.json")
	f.answers(`{"n":7}`+"\n", `{"n":7}`)
	addToLog(t, "c.ndjson", "oops\n")
	f.awaitMessage("status: c: 0 records, 0 rejected, lag 5 B, spool 0 B; it has failed")
	for range 20 {
		addToLog(t, "a.ndjson", `{"n":2}`+"\n")
		addToLog(t, "b.csv", "2\n")
	}
	f.awaitMessage("status: a: 21 records")
	f.awaitMessage("status: b: 21 records")
	hasLines(t, f.metrics(), `unnest_running{stream="a"} 1`, `unnest_running{stream="c"} 0`, `unnest_records_total{stream="pipe"} 1`)
	f.terminate(1, "unnest: c: c.ndjson:1:1", "1 of 5 streams failed: c")
	equal(t, sqliteRows(t, "select count(*) from t union all select count(*) from u"), []string{"22", "21"})
	report := readJSON[jobReport](t, "r.json")
	equal(t, []any{len(report.Streams), report.Streams[2].Records, report.Streams[2].Error}, []any{5, int64(21), ""})
}

func TestOneFactoryTXConfigurationServesAPlant(t *testing.T) {
	broker := testenv.Mosquitto(t)
	t.Setenv("BROKER", broker.URL)
	enter(t, texts{
		"ftx.json": `{"transforms": [{"transform_name": "a", "transform_type": "normalize", "filter_stream": ["press:*"]}]}`,
		"oven.log": `{"tool":{"no":3}}` + "\n",
		"job.yaml": `
transforms: ftx.json
streams:
  press:cycle: {input: "${BROKER}", topic: [press/cycle, alarm=press/alarm], live: true, spool: spool, every: 10ms, output: x.sqlite, table: t}
  oven:log: {input: oven.log, follow: true, every: 10ms, output: x.sqlite, table: u}
`})
	f := startJob(t, "job.yaml")
	testenv.Await(t, "the subscription", isSubscribed("press/cycle"))
	broker.Publish("press/cycle", `{"tool":{"no":1}}`)
	broker.Publish("press/alarm", `{"tool":{"no":2}}`)
	awaitRows(t, `select "tool.no" from t union all select "tool.no" from t__alarm union all select tool from u`, "1", "2", `{"no":3}`)
	f.terminate(0)
}

func TestASignalIsTheNormalEndOfAJobOfFeeds(t *testing.T) {
	enter(t, texts{"a.ndjson": `{"n":1}` + "\n", "job.yaml": "streams: {a: {input: a.ndjson, follow: true}}"})
	f := startJob(t, "job.yaml --status 0")
	f.answers("", `{"n":1}`)
	f.terminate(0)
	equal(t, f.messages.String(), "")
}

func TestServiceRefusals(t *testing.T) {
	enter(t, texts{
		"in.json":    "{}",
		"out.yaml":   "streams: {a: {input: a, follow: true}, b: {input: b, follow: true}}",
		"in.yaml":    `streams: {a: {input: "-", live: true}, b: {input: "-", live: true, output: x.sqlite}}`,
		"loop.yaml":  `streams: {a: {input: "*.csv", follow: true}, b: {input: in.json, output: x.csv}}`,
		"batch.yaml": "streams: {a: {input: in.json}}",
	})
	for args, words := range map[string]string{
		"run out.yaml":               "a writes to standard output already",
		"run in.yaml":                "a reads standard input already",
		"run loop.yaml":              "among the inputs",
		"run batch.yaml --status 1m": "need a live feed",
		"in.json --status 1m":        "need a live feed",
		"--live --metrics 9464":      "expected an address",
	} {
		run(t, args, 2, words)
	}
}
