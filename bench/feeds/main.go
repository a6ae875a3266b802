// Command feeds times live feeds, and watches their memory. Run it on Linux, in the folder bench:
//
//	go run ./feeds [FLAGS] mosquitto|flood|kafka|pipe|files ...
//
//	mosquitto  A backlog at QoS 1 in a real broker. The goal is 80% of the speed of mosquitto_sub.
//	flood      A stand-in for an MQTT broker, which sends as fast as it is acknowledged.
//	kafka      A backlog in a fake cluster.
//	pipe       Standard input. The goal is 70% of the speed of a build without the spool (-before).
//	files      A log under --follow, as a backlog and while it grows, beside a batch run.
//
// With -telegraf, Telegraf writes the backlogs of mosquitto and kafka to Parquet too. The
// goal is twice its speed. It speaks MQTT 3.1.1 only, so -inflight decides its pace.
//
// Each time runs from the start of unnest until it has committed the last row and ended.
// Memory is to stay level, under 128 MiB. All senders are on loopback, and take some of
// the same cores.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const topic = "readings"

// bench has the settings that all measurements share.
type bench struct {
	messages, backlog int
	inflight          int
	destinations      []string
	program, before   string
	telegraf          string
	// folder has all files, and feeds counts the runs that have put theirs there.
	folder string
	feeds  int
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.IntVar(&b.messages, "messages", 10_000_000, "send `N` messages")
	flag.IntVar(&b.backlog, "backlog", 500_000, "have mosquitto hold `N` messages, which it does in memory")
	flag.IntVar(&b.inflight, "inflight", 20, "have mosquitto send `N` messages ahead in 3.1.1; 20 is its own default")
	flag.StringVar(&b.program, "unnest", "", "time this `PROGRAM` (default: build it)")
	flag.StringVar(&b.before, "before", "", "time this `PROGRAM` too on the pipe")
	flag.StringVar(&b.telegraf, "telegraf", "", "time this `PROGRAM`, a Telegraf, on mosquitto and kafka too")
	to := flag.String("to", "sqlite,parquet,ndjson", "write to these `DESTINATIONS`")
	flag.Parse()
	b.destinations = strings.Split(*to, ",")
	if err := b.run(context.Background(), flag.Args()); err != nil {
		log.Fatal("feeds: ", err)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	measurements := map[string]func(context.Context) error{"mosquitto": b.mosquitto, "flood": b.flood, "kafka": b.kafka, "pipe": b.pipe, "files": b.files}
	if len(names) == 0 {
		names = []string{"mosquitto", "flood", "kafka", "pipe", "files"}
	}
	b.folder, err = os.MkdirTemp("", "unnest-feeds")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.folder)
	if b.program == "" {
		b.program = filepath.Join(b.folder, "unnest")
		if out, err := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", b.program, "./cmd/unnest").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}

	for _, name := range names {
		measure := measurements[name]
		if measure == nil {
			return fmt.Errorf("there is no measurement %q", name)
		}
		if err := measure(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// Small messages take the most memory, since a batch has so many of them.
var bare = flag.Bool("bare", false, "send only a number in each message, as many sensors do")

// appendReading appends message n, which has about 100 bytes.
func appendReading(text []byte, n int) []byte {
	if *bare {
		return fmt.Appendf(text, "%d.%d", 20+n%70, n%10)
	}
	const format = `{"n":%d,"machine":"press-%d","temperature":%d.%d,"running":true,"position":{"x":%d,"y":%d}}`
	return fmt.Appendf(text, format, n, n%40, 20+n%70, n%10, n%1009, n%613)
}
