// Command kafka times a live feed that catches up with a backlog in a fake Kafka
// cluster, and watches its memory. The goal is memory that stays level, under 128 MiB.
// Run it on Linux, in the folder bench:
//
//	go run ./kafka [-messages N] [-to sqlite,parquet,ndjson] [-unnest PROGRAM]
//
// The cluster runs in this process, on loopback, and takes some of the same cores.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	topic      = "readings"
	partitions = 6
)

func main() {
	log.SetFlags(0)
	messages := flag.Int("messages", 10_000_000, "fill the topic with `N` messages")
	to := flag.String("to", "sqlite,parquet,ndjson", "write to these `DESTINATIONS`")
	program := flag.String("unnest", "", "time this `PROGRAM` (default: build it)")
	flag.Parse()
	if err := run(context.Background(), *messages, strings.Split(*to, ","), *program); err != nil {
		log.Fatal("kafka: ", err)
	}
}

func run(ctx context.Context, messages int, destinations []string, program string) error {
	folder, err := os.MkdirTemp("", "unnest-kafka")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if program == "" {
		program = filepath.Join(folder, "unnest")
		if out, err := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", program, "./cmd/unnest").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	cluster, err := kfake.NewCluster(kfake.SeedTopics(partitions, topic))
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := fill(ctx, cluster, messages); err != nil {
		return err
	}

	for _, to := range destinations {
		args := []string{"--live", "kafka://" + cluster.ListenAddrs()[0], "--topic", topic, "--table", topic, "--to", to, "--quiet"}
		switch to {
		case "ndjson": // Standard output goes nowhere.
		case "sqlite":
			args = append(args, "-o", filepath.Join(folder, "out.sqlite"))
		default:
			args = append(args, "-o", filepath.Join(folder, to)+"/")
		}
		report := filepath.Join(folder, "report.json")
		feed := exec.CommandContext(ctx, program, append(args, "--report", report)...)
		took, memory, err := catchUp(feed, whenFetched(cluster))
		if err != nil {
			return err
		}
		if err := checkCount(report, messages); err != nil {
			return err
		}
		cpu := feed.ProcessState.UserTime() + feed.ProcessState.SystemTime()
		half := (len(memory) + 1) / 2
		fmt.Printf("%s: %.0f messages/s, %.0f for each second of CPU; peak memory %d MiB at half-time, %d MiB at the end\n",
			to, float64(messages)/took.Seconds(), float64(messages)/cpu.Seconds(), slices.Max(memory[:half]), slices.Max(memory))
	}
	return nil
}

// fill sends messages of about 100 bytes, with keys, in batches packed with LZ4.
func fill(ctx context.Context, cluster *kfake.Cluster, messages int) error {
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DisableClientMetrics(), kgo.DefaultProduceTopic(topic),
		kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return err
	}
	defer producer.Close()
	const format = `{"n":%d,"machine":"press-%d","temperature":%d.%d,"running":true,"position":{"x":%d,"y":%d}}`
	for first := 0; first < messages; first += 10_000 {
		var records []*kgo.Record
		for n := first; n < min(first+10_000, messages); n++ {
			value := fmt.Appendf(nil, format, n, n%40, 20+n%70, n%10, n%1009, n%613)
			records = append(records, &kgo.Record{Key: fmt.Appendf(nil, "press-%d", n%40), Value: value, Partition: int32(n % partitions)})
		}
		if err := producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return err
		}
	}
	return nil
}

// whenFetched returns a channel that is closed once a client has asked for what
// follows the end of every partition.
func whenFetched(cluster *kfake.Cluster) <-chan struct{} {
	ends := map[int32]int64{}
	for p := range int32(partitions) {
		ends[p] = cluster.PartitionInfo(topic, p).HighWatermark
	}
	fetched := make(chan struct{})
	tell := sync.OnceFunc(func() { close(fetched) })
	observe := func(request kmsg.Request) bool {
		for _, t := range request.(*kmsg.FetchRequest).Topics {
			for _, p := range t.Partitions {
				if p.FetchOffset == ends[p.Partition] {
					delete(ends, p.Partition)
				}
			}
		}
		if len(ends) == 0 {
			tell()
		}
		return false // The request goes on as it would have.
	}
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Count: -1, When: observe})
	return fetched
}

// catchUp runs a feed until it has fetched all, and then lets it write the rest. It
// returns how long that took, and the peak memory in MiB as it was from time to time.
func catchUp(feed *exec.Cmd, fetched <-chan struct{}) (time.Duration, []int, error) {
	feed.Stderr = os.Stderr
	start := time.Now()
	if err := feed.Start(); err != nil {
		return 0, nil, err
	}
	ended := make(chan error)
	go func() { ended <- feed.Wait() }()
	memory := []int{0}
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			memory = append(memory, peakMemory(feed.Process.Pid))
		case <-fetched:
			fetched = nil
			_ = feed.Process.Signal(syscall.SIGTERM) // If it has ended, Wait tells why.
		case err := <-ended:
			return time.Since(start), memory, err
		}
	}
}

// peakMemory returns the most MiB that a process has had so far, or 0 if it has ended.
func peakMemory(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, after, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, _ = fmt.Sscan(after, &kibibytes)
	return kibibytes >> 10
}

func checkCount(report string, messages int) error {
	text, err := os.ReadFile(report)
	if err != nil {
		return err
	}
	var counts struct{ Records int }
	if err := json.Unmarshal(text, &counts); err != nil {
		return err
	}
	if counts.Records != messages {
		return fmt.Errorf("the feed wrote %d of %d messages", counts.Records, messages)
	}
	return nil
}
