package kafka

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/message"
)

// fetched is what a leader has sent for one partition.
type fetched struct {
	cursor *cursor
	// rest loses its record batches and aborted transactions as they are decoded.
	rest *kmsg.FetchResponseTopicPartition
}

// pageSize is about the memory that a page takes.
const pageSize = 1 << 20

// decode fills the page from what has been fetched. It unpacks one record batch at
// a time, so that memory does not depend on how well they are compressed. After an
// error, the next call meets the same one.
func (r *reader) decode() error {
	for len(r.fetched) > 0 && r.page.size < pageSize {
		f := r.fetched[0]
		batch := firstBatch(f.rest.RecordBatches)
		if batch == nil || r.hasEnded(f.cursor) {
			r.fetched = slices.Delete(r.fetched, 0, 1)
			continue
		}
		if err := r.decodeBatch(f, batch); err != nil {
			return fmt.Errorf("%s: the records at offset %d cannot be read: %w", f.cursor, f.cursor.offset, err)
		}
		f.rest.RecordBatches = f.rest.RecordBatches[len(batch):]
	}
	return nil
}

// These are places in the head of a record batch. Its length counts from epochAt.
const (
	lengthAt = 8
	epochAt  = 12
	magicAt  = 16
)

// firstBatch returns the record batch that data starts with. It returns nil if that
// is cut off, as the last one of a response may be.
func firstBatch(data []byte) []byte {
	if len(data) <= magicAt {
		return nil
	}
	size := epochAt + int64(binary.BigEndian.Uint32(data[lengthAt:]))
	if size <= magicAt || size > int64(len(data)) {
		return nil
	}
	return data[:size]
}

// epochOf returns the epoch of the leader that wrote a batch. The formats before Kafka 0.11 have none.
func epochOf(batch []byte) int32 {
	const firstWithEpoch = 2
	if batch[magicAt] < firstWithEpoch {
		return noEpoch
	}
	return int32(binary.BigEndian.Uint32(batch[epochAt:]))
}

func (r *reader) decodeBatch(f *fetched, batch []byte) error {
	c := f.cursor
	alone := *f.rest
	alone.RecordBatches = batch
	options := kgo.ProcessFetchPartitionOpts{Offset: c.offset, IsolationLevel: kgo.ReadCommitted(), KeepControlRecords: true}
	decoded, next := kgo.ProcessFetchPartition(options, &alone, r.decompressor, nil)
	if decoded.Err != nil {
		return decoded.Err
	}
	records := decoded.Records
	if len(records) > 0 && records[0].Attrs.IsControl() {
		f.endTransaction(records[0])
		records = nil
	}
	if next == c.offset {
		return nil // All of it lies before the position.
	}

	first := len(r.page.messages)
	r.page.addMessages(c, records)
	c.offset = next
	c.epoch = epochOf(batch)
	r.page.steps = append(r.page.steps, step{key: c.key, to: c.position, first: first, end: len(r.page.messages)})
	r.page.size += int(unsafe.Sizeof(step{}))
	return nil
}

// endTransaction takes a transaction's marker. If that transaction was aborted, the
// later records of its producer are no longer part of it.
func (f *fetched) endTransaction(marker *kgo.Record) {
	// The key of a marker is two bytes of version and two of type, which is 0 for an abort.
	if len(marker.Key) < 4 || binary.BigEndian.Uint16(marker.Key[2:]) != 0 {
		return
	}
	f.rest.AbortedTransactions = slices.DeleteFunc(f.rest.AbortedTransactions, func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
		return t.ProducerID == marker.ProducerID && t.FirstOffset <= marker.Offset
	})
}

// fieldsOfEach counts the metadata that every message has.
const fieldsOfEach = 5

// messageSize is the memory that a message takes beside its bytes.
const messageSize = int(unsafe.Sizeof(feed.Message{}) + fieldsOfEach*unsafe.Sizeof(feed.Field{}))

// addMessages adds the records of one batch. It copies their bytes into a few large
// buffers, so that a small record does not keep a whole response in memory.
func (p *page) addMessages(c *cursor, records []*kgo.Record) {
	valueBytes, keyBytes, fieldCount := 0, 0, fieldsOfEach*len(records)
	for _, record := range records {
		valueBytes += len(record.Value)
		keyBytes += len(record.Key)
		fieldCount += min(1, len(record.Headers))
	}
	values := make([]byte, 0, valueBytes)
	fields := make([]feed.Field, 0, fieldCount)
	var keys strings.Builder
	keys.Grow(keyBytes)
	p.messages = slices.Grow(p.messages, len(records))
	p.size += valueBytes + keyBytes + len(records)*messageSize

	for _, record := range records {
		timestamp, key := feed.Field{Name: "_timestamp"}, feed.Field{Name: "_message_key"}
		if record.Timestamp.UnixMilli() >= 0 {
			timestamp = feed.Time(timestamp.Name, record.Timestamp)
		}
		if record.Key != nil {
			keys.Write(record.Key)
			key = feed.Text(key.Name, keys.String()[keys.Len()-len(record.Key):])
		}
		firstField := len(fields)
		fields = append(fields, feed.Text("_topic", c.of.name), feed.Int("_partition", int64(c.partition)), feed.Int("_offset", record.Offset), timestamp, key)
		if len(record.Headers) > 0 {
			headers := headersAsJSON(record.Headers)
			fields = append(fields, feed.JSON("_headers", headers))
			p.size += len(headers)
		}

		m := feed.Message{Table: c.of.table, Metadata: fields[firstField:], Origin: c.origin, Number: record.Offset}
		m.Tombstone = record.Value == nil
		if !m.Tombstone {
			values = append(values, record.Value...)
			m.Payload = values[len(values)-len(record.Value):]
		} else if bytes.HasPrefix(record.Key, []byte("{")) {
			// Kafka Connect and Debezium write the columns of the key as an object.
			m.Payload = bytes.Clone(record.Key)
		}
		p.messages = append(p.messages, m)
	}
}

// headersAsJSON returns headers as an object. A name that comes more than once has
// the list of its values.
func headersAsJSON(headers []kgo.RecordHeader) string {
	var names []string
	values := map[string][][]byte{}
	for _, h := range headers {
		name := strings.ToValidUTF8(h.Key, string(utf8.RuneError))
		if values[name] == nil {
			names = append(names, name)
		}
		values[name] = append(values[name], headerValue(h.Value))
	}
	json := []byte{'{'}
	for i, name := range names {
		if i > 0 {
			json = append(json, ',')
		}
		json = append(scan.AppendQuoted(json, []byte(name)), ':')
		if all := values[name]; len(all) == 1 {
			json = append(json, all[0]...)
		} else {
			json = fmt.Appendf(json, "[%s]", bytes.Join(all, []byte{','}))
		}
	}
	return string(append(json, '}'))
}

// headerValue returns the JSON for the value of a header.
func headerValue(value []byte) []byte {
	switch {
	case value == nil:
		return []byte("null")
	case message.IsText(value):
		return scan.AppendQuoted(nil, value)
	default:
		return fmt.Appendf(nil, `{"base64":"%s"}`, base64.StdEncoding.EncodeToString(value))
	}
}
