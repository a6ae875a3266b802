package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

// telegrafSettings has Telegraf flatten each message into a row of a Parquet file. It
// takes the size of a batch, the folder of that file, and an input. Telegraf acknowledges
// a message once its output has taken it, though the file cannot be read until the end.
const telegrafSettings = `
[agent]
metric_batch_size = %[1]d
metric_buffer_limit = 100000
flush_interval = "100ms"
omit_hostname = true
quiet = true
skip_processors_after_aggregators = true

[[outputs.parquet]]
directory = %[2]q
timestamp_field_name = ""

%[3]s
max_undelivered_messages = 30000
data_format = "json"
json_string_fields = ["machine", "running"]
`

const telegrafMQTT = `[[inputs.mqtt_consumer]]
servers = ["tcp://127.0.0.1:%s"]
topics = [%q]
topic_tag = ""
client_id = %q
qos = 1
persistent_session = true`

const telegrafKafka = `[[inputs.kafka_consumer]]
brokers = [%q]
topics = [%q]
kafka_version = "3.6.0"
offset = "oldest"`

// telegrafBatch is Telegraf's own default for the messages in one write.
const telegrafBatch = 1000

// measureTelegraf runs Telegraf on an input, of which it writes so many messages at a time.
func (b *bench) measureTelegraf(ctx context.Context, input string, batch, messages int, hasAll <-chan struct{}) (result, error) {
	folder := b.nextFolder()
	settings := folder + ".conf"
	if err := os.WriteFile(settings, fmt.Appendf(nil, telegrafSettings, batch, folder, input), 0o600); err != nil {
		return result{}, err
	}
	cmd := exec.CommandContext(ctx, b.telegraf, "--strict-env-handling", "--config", settings)
	cmd.Stderr = os.Stderr
	return feed{cmd, folder, parquetRows}.measure(messages, hasAll)
}

// parquetRows counts the rows of all Parquet files in a folder.
func parquetRows(folder string) (int, error) {
	names, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
	if err != nil {
		return 0, err
	}
	count := 0
	for _, name := range names {
		rows, err := parquet.ReadFile[struct{}](name)
		if err != nil {
			return 0, err
		}
		count += len(rows)
	}
	return count, nil
}
