package cli

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/table"
)

// feedState is a [watchedFeed] at one moment.
type feedState struct {
	progress feed.Progress
	status   feed.Status
	running  bool
}

// feedMetrics each have one value for each feed. A name that ends in _total is a counter.
var feedMetrics = []struct {
	name, help string
	value      func(feedState) int64
}{
	{"records_total", "Records that have been read and committed, the rejected ones included.", func(s feedState) int64 { return s.progress.Records }},
	{"rejected_records_total", "Bad records that have been set aside.", func(s feedState) int64 { return s.progress.Rejected }},
	{"commits_total", "Commits that had rows.", func(s feedState) int64 { return s.progress.Commits }},
	{"last_commit_timestamp_seconds", "The time of the last commit that had rows, or 0.", func(s feedState) int64 { return max(s.progress.LastCommit.Unix(), 0) }},
	{"lag_messages", "Messages that are known to wait, at the broker or in the spool.", func(s feedState) int64 { return s.status.Lag }},
	{"lag_bytes", "The size of what is known to wait.", func(s feedState) int64 { return s.status.LagBytes }},
	{"spool_bytes", "The room that the spool takes on disk.", func(s feedState) int64 { return s.status.SpoolBytes }},
	{"running", "1 while the stream runs, and 0 once it has ended or failed.", func(s feedState) int64 { return oneIf(s.running) }},
	{"input_away", "1 while the broker or the store cannot be reached.", func(s feedState) int64 { return oneIf(s.status.Away) }},
	{"destination_away", "1 while the stream waits for its destination.", func(s feedState) int64 { return oneIf(s.progress.Away) }},
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// serveMetrics answers at /metrics until stop is called.
func (a *app) serveMetrics(address string, feeds []*watchedFeed) (stop func(), err error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, table.Usagef("--metrics: expected an address such as 127.0.0.1:9464, or :9464 for all networks")
	}
	listener, err := net.Listen("tcp", address) //nolint:noctx // It does not wait.
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		writeMetrics(w, feeds)
	})
	const patience = 10 * time.Second
	server := &http.Server{Handler: routes, ReadTimeout: patience, WriteTimeout: patience, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // It ends only when it is closed.
	a.console.notes(table.Note{Message: fmt.Sprintf("metrics are at http://%s/metrics", listener.Addr())})
	return func() { _ = server.Close() }, nil
}

// writeMetrics writes Prometheus' text format.
func writeMetrics(w io.Writer, feeds []*watchedFeed) {
	states := make([]feedState, len(feeds))
	for i, f := range feeds {
		states[i].progress, states[i].status = f.monitor.Read()
		states[i].running = f.running.Load()
	}
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, metric := range feedMetrics {
		kind := "gauge"
		if strings.HasSuffix(metric.name, "_total") {
			kind = "counter"
		}
		fmt.Fprintf(w, "# HELP unnest_%s %s\n# TYPE unnest_%[1]s %[3]s\n", metric.name, metric.help, kind)
		for i, f := range feeds {
			label := escaper.Replace(strings.ToValidUTF8(f.name, "\uFFFD"))
			fmt.Fprintf(w, "unnest_%s{stream=\"%s\"} %d\n", metric.name, label, metric.value(states[i]))
		}
	}
}
