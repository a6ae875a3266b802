package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/unnest/unnest/internal/testkit/kafkatest"
)

func TestKafkaGoesOnWhereTheDestinationRemembers(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db testDatabase) {
		enter(t)
		cluster := kafkatest.Start(t, kfake.SeedTopics(1, "orders"))
		from := cluster.URL() + " --topic orders"
		for _, payload := range []string{`{"n":1}`, `{"n":`, `{"n":2}`, "\xff{"} {
			cluster.Send("orders", 0, payload)
			run(t, from+" --rejects bad.ndjson -o "+db.place, 0)
		}
		run(t, from+" -o "+db.place, 0, "nothing new to load")
		equal(t, db.ask(t, "SELECT _offset, n FROM orders ORDER BY 1"), [][]string{{"0", "1"}, {"2", "2"}, {"3", nullCell}})
		equal(t, strings.Count(read(t, "bad.ndjson"), "\n"), 1)

		run(t, from+" --if-exists replace --where _offset=2 -o "+db.place, 0)
		run(t, from+" -o "+db.place, 0, "nothing new to load")
		equal(t, db.ask(t, "SELECT n FROM orders"), [][]string{{"2"}})
	})
}

func TestKafkaIntoFilesAndDirectories(t *testing.T) {
	enter(t)
	cluster := kafkatest.Start(t, kfake.SeedTopics(1, "orders"))
	from := cluster.URL() + " --topic orders --drop _timestamp"
	cluster.Send("orders", 0, `{"data":[{"n":1},{"n":2}]}`)
	for range 2 {
		equal(t, run(t, from+" --records data", 0), lines("_topic,_partition,_offset,_message_key,n", "orders,0,0,,1", "orders,0,0,,2"))
		run(t, from+" --records data --partition-by _topic -o lake/", 0)
	}
	parts, err := filepath.Glob("lake/orders/_topic=orders/*.parquet")
	equal(t, []any{len(parts), err}, []any{1, nil})
	cluster.Send("orders", 0, `[{"data":[{"n":3}]},{"data":[]}]`, "ON")
	run(t, from+" --auto -o auto.sqlite", 0, "--arrays tables")
}

func TestKafkaInAJob(t *testing.T) {
	cluster := kafkatest.Start(t, kfake.SeedTopics(1, "orders", "payments"), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "ana", "s3cret"))
	cluster.Login = []kgo.Opt{kgo.SASL(scram.Auth{User: "ana", Pass: "s3cret"}.AsSha256Mechanism())}
	enter(t, texts{"job.yaml": lines(
		"streams:",
		"  shop: {input: '"+cluster.URL()+"', topic: [orders, paid=payments], output: shop.sqlite, table: shop}",
		"  orders: {input: 'kafka://ana:s3cret@"+cluster.Hosts()+"', topic: orders, output: orders.csv}",
	)})
	t.Setenv("KAFKA_USER", "ana")
	t.Setenv("KAFKA_PASSWORD", "s3cret")
	for range 2 {
		cluster.Send("orders", 0, `{"n":1}`)
		cluster.Send("payments", 0, `{"n":2}`)
		run(t, "run job.yaml --report report.json", 0)
	}
	streams := readJSON[jobReport](t, "report.json").Streams
	equal(t, []int64{streams[0].Records, int64(len(streams[0].Tables)), streams[1].Records}, []int64{2, 2, 2})
	equal(t, strings.Contains(read(t, "report.json")+read(t, "shop.sqlite"), "s3cret"), false)
}

func TestKafkaUsage(t *testing.T) {
	enter(t)
	const url = "kafka://127.0.0.1:1" // Nothing gets as far as a connection.
	run(t, url, 2, "name at least one topic with --topic")
	run(t, url+" --topic a --topic b -o out.sqlite", 2, "need --table")
	run(t, url+" --topic a --tls-ca ca.pem", 2, "certificates need kafkas://")
	run(t, "spark "+url+" --topic a -o out/", 2, "cannot read from a broker")
}
