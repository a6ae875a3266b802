package cli

import (
	"cmp"
	"crypto/tls"
	"os"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/feed/kafka"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// kafkaMemory is the default of --memory for a topic, whose backlog may be of any size.
// With much less, a feed that catches up spends half its time collecting garbage.
const kafkaMemory = 112 << 20

// readsKafka reports whether the input of t is a Kafka cluster.
func (t *task) readsKafka() bool { return len(t.inputs) == 1 && kafka.IsURL(t.inputs[0]) }

func (t *task) kafkaOptions(secure *tls.Config) kafka.Options {
	return kafka.Options{
		URL:      t.inputs[0],
		Topics:   t.broker.topics,
		User:     os.Getenv("KAFKA_USER"),
		Password: os.Getenv("KAFKA_PASSWORD"),
		TLS:      secure,
	}
}

func openKafka(t *task, _ liveFlags, secure *tls.Config) (feed.Feed, error) {
	return kafka.New(t.kafkaOptions(secure))
}

// prepareKafka checks the URL and the topics, and sets the defaults that a feed and
// a run that ends share, so that each goes on where the other has stopped.
func (t *task) prepareKafka() error {
	input, err := kafka.Input(t.kafkaOptions(nil), nil)
	if err != nil {
		return err
	}
	t.records.table = cmp.Or(t.records.table, input.Table)
	t.machine.memory = cmp.Or(t.machine.memory, min(kafkaMemory, engine.DefaultMemory()))
	d := &t.destination
	if !d.typ.appends && d.kind != inDirectory {
		return nil
	}
	if t.records.table == "" {
		return table.Usagef("these topics need --table, under which their offsets are stored")
	}
	t.resumes = true
	if t.output.ifExists == "" {
		d.ifExists = sink.Append
	}
	return nil
}

// kafkaInputs returns the topics up to their present end.
func (r *taskRun) kafkaInputs() ([]source.Input, error) {
	secure, err := r.task.broker.readCertificates()
	if err != nil {
		return nil, err
	}
	input, err := kafka.Input(r.task.kafkaOptions(secure), r.interject)
	return []source.Input{input}, err
}
