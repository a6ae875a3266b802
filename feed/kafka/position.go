package kafka

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/unnest/unnest/table"
)

// Each partition has an entry in the checkpoint, which keeps its meaning in every
// later release:
//
//	kafka:TOPIC:PARTITION:CLUSTER    OFFSET EPOCH TOPIC_ID
//
// No topic has a colon in its name.

func topicPrefix(topic string) string { return "kafka:" + topic + ":" }

func entryKey(topic string, partition int32, cluster string) string {
	return fmt.Sprint(topicPrefix(topic), partition, ":", cluster)
}

// clusterOf returns the cluster in a key of that topic. It reports false for any other key.
func clusterOf(key, topic string) (cluster string, ok bool) {
	rest, ok := strings.CutPrefix(key, topicPrefix(topic))
	_, cluster, _ = strings.Cut(rest, ":")
	return cluster, ok
}

// topicID tells a topic from an earlier one of its name. It is zero before Kafka 2.8.
type topicID = [16]byte

func isOtherTopic(a, b topicID) bool { return a != topicID{} && b != topicID{} && a != b }

// position is how far a partition has been read.
type position struct {
	// offset is that of the next record, or oldest.
	offset int64
	// epoch is that of the leader which wrote the record before, or noEpoch.
	epoch int32
	topic topicID
}

const (
	// oldest is the offset of a partition that is to be read from wherever it starts.
	oldest  = -1
	noEpoch = -1
)

func (p position) String() string { return fmt.Sprintf("%d %d %x", p.offset, p.epoch, p.topic) }

func parsePosition(key, entry string) (position, error) {
	var p position
	var id string
	_, err := fmt.Sscanf(entry, "%d %d %s", &p.offset, &p.epoch, &id)
	decoded, idErr := hex.DecodeString(id)
	if err != nil || idErr != nil || len(decoded) != len(p.topic) {
		return p, fmt.Errorf("the checkpoint's entry %q is damaged: %q", key, entry)
	}
	p.topic = topicID(decoded)
	return p, nil
}

// storedEntries returns a copy of the entries that the topics have in a checkpoint.
func storedEntries(stored table.Stored, topics []subscription) map[string]string {
	entries := map[string]string{}
	for key, entry := range stored.Checkpoint.Entries {
		for _, topic := range topics {
			if strings.HasPrefix(key, topicPrefix(topic.name)) {
				entries[key] = entry
			}
		}
	}
	return entries
}

// step is a change of one entry, which holds once the messages before it are written.
type step struct {
	key string
	// to is the new position, unless the entry is removed.
	to      position
	removes bool
	// first and end are the indexes of the messages that lead to it. They are equal
	// if there are none, as for a transaction's marker.
	first, end int
}

// progress holds the entries that a run has changed. An empty one is removed.
type progress map[string]string

func (p progress) addTo(change *table.CheckpointChange) {
	for key, entry := range p {
		if entry == "" {
			change.Remove = append(change.Remove, key)
		} else {
			change.Set[key] = entry
		}
	}
}
