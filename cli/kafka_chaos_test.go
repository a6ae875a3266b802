//go:build unix

package cli

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/unnest/unnest/internal/testkit/kafkatest"
)

func TestKafkaChaos(t *testing.T) {
	for destination := range chaosDestinations {
		t.Run(destination, func(t *testing.T) { runChaos(t, destination, kafkaUnderChaos) })
	}
}

// kafkaUnderChaos stands in for a restart by cutting all connections, staying away for
// a moment, and coming back with other leaders.
func kafkaUnderChaos(t *testing.T) chaosSource {
	const partitions = 4
	cluster := kafkatest.Start(t, kfake.SeedTopics(partitions, "plant"))
	producer := cluster.Client(kgo.MetadataMinAge(10 * time.Millisecond))
	send := func(payloads []string) {
		var records []*kgo.Record
		for _, payload := range payloads {
			records = append(records, &kgo.Record{Topic: "plant", Partition: rand.Int32N(partitions), Value: []byte(payload)})
		}
		if err := producer.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
			t.Error(err)
		}
	}
	upset := func() {
		cluster.SetAway(true)
		cluster.ShufflePartitionLeaders()
		time.Sleep(rand.N(100 * time.Millisecond))
		cluster.SetAway(false)
	}
	return chaosSource{args: cluster.URL() + " --topic plant", send: send, upset: upset}
}
