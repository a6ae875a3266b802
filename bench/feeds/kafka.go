package main

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const partitions = 6

// kafka times a feed that catches up with a backlog in a fake cluster, which runs in this process.
func (b *bench) kafka(ctx context.Context) error {
	cluster, err := kfake.NewCluster(kfake.SeedTopics(partitions, topic))
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := fillTopic(ctx, cluster, b.messages); err != nil {
		return err
	}
	for _, to := range b.destinations {
		feed := b.newFeed(ctx, b.program, to, "kafka://"+cluster.ListenAddrs()[0], "--topic", topic)
		result, err := feed.measure(b.messages, whenFetched(cluster))
		if err != nil {
			return err
		}
		fmt.Printf("kafka to %s: %s\n", to, result)
	}
	if b.telegraf == "" {
		return nil
	}

	input := fmt.Sprintf(telegrafKafka, cluster.ListenAddrs()[0], topic)
	result, err := b.measureTelegraf(ctx, input, telegrafBatch, b.messages, whenCommitted(cluster))
	if err != nil {
		return err
	}
	fmt.Printf("kafka, Telegraf to parquet: %s\n", result)
	return nil
}

// fillTopic sends messages with keys, in batches packed with LZ4.
func fillTopic(ctx context.Context, cluster *kfake.Cluster, messages int) error {
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DisableClientMetrics(), kgo.DefaultProduceTopic(topic),
		kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return err
	}
	defer producer.Close()
	for first := 0; first < messages; first += 10_000 {
		var records []*kgo.Record
		for n := first; n < min(first+10_000, messages); n++ {
			records = append(records, &kgo.Record{Key: fmt.Appendf(nil, "press-%d", n%40), Value: appendReading(nil, n), Partition: int32(n % partitions)})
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
	return whenAtEnds(cluster, kmsg.Fetch, func(request kmsg.Request, offsets map[int32]int64) {
		for _, t := range request.(*kmsg.FetchRequest).Topics {
			for _, p := range t.Partitions {
				offsets[p.Partition] = p.FetchOffset
			}
		}
	})
}

// whenCommitted returns a channel that is closed once a group has committed the end
// of every partition.
func whenCommitted(cluster *kfake.Cluster) <-chan struct{} {
	return whenAtEnds(cluster, kmsg.OffsetCommit, func(request kmsg.Request, offsets map[int32]int64) {
		for _, t := range request.(*kmsg.OffsetCommitRequest).Topics {
			for _, p := range t.Partitions {
				offsets[p.Partition] = p.Offset
			}
		}
	})
}

// whenAtEnds has note take the offsets from each request of one kind, and closes the
// channel once they are the ends of all partitions.
func whenAtEnds(cluster *kfake.Cluster, kind kmsg.Key, note func(kmsg.Request, map[int32]int64)) <-chan struct{} {
	ends, offsets := map[int32]int64{}, map[int32]int64{}
	for p := range int32(partitions) {
		ends[p] = cluster.PartitionInfo(topic, p).HighWatermark
	}
	reached := make(chan struct{})
	tell := sync.OnceFunc(func() { close(reached) })
	observe := func(request kmsg.Request) bool {
		note(request, offsets)
		if maps.Equal(offsets, ends) {
			tell()
		}
		return false // The request goes on as it would have.
	}
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kind}, Count: -1, When: observe})
	return reached
}
