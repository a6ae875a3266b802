package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/unnest/unnest/table"
)

// This file learns the topics, their partitions and their leaders from the cluster.

// topic is one that the cluster has told of.
type topic struct {
	subscription
	id         topicID
	cluster    string
	partitions map[int32]*cursor
	// isGone is set once another topic has taken its name.
	isGone bool
}

// cursor is the reader's place in one partition.
type cursor struct {
	position
	of        *topic
	partition int32
	// key is that of its entry, and origin is how errors call it.
	key, origin string

	// leader is noLeader from a failure until the next metadata.
	leader, leaderEpoch int32
	// err is the last failure, until a request succeeds.
	err error
	// isAsked is set while a request for it is on its way.
	isAsked bool

	// isChecked is set once the position is known to lie in the leader's log. That
	// takes the log's bounds, which hasBounds tells of, and maybe a look at its epochs.
	hasBounds, isChecked bool
	// start is the oldest offset. end is the one before which all transactions have
	// ended, and stop was the first such end.
	start, end, stop int64
}

const (
	noLeader = -1
	unknown  = -1
)

func (c *cursor) String() string {
	return fmt.Sprintf("topic %s, partition %d", c.of.name, c.partition)
}

// checkAgain forgets what is known of the leader's log.
func (c *cursor) checkAgain() {
	c.hasBounds = false
	c.isChecked = false
}

func (s *settings) askForMetadata(ctx context.Context, client *kgo.Client) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation = false
	for _, t := range s.topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &t.name})
	}
	return request.RequestWith(ctx, client)
}

func (r *reader) refresh() {
	r.ask(anyBroker, func() answer {
		response, err := r.askForMetadata(r.ctx, r.client)
		return func() error {
			r.refreshAt = time.Now().Add(refreshEvery)
			r.retrying = false
			r.clusterErr = err
			switch {
			case err == nil:
				return r.learnTopics(response)
			case lasts(err):
				return err
			default:
				return nil
			}
		}
	})
}

func (r *reader) learnTopics(response *kmsg.MetadataResponse) error {
	var cluster string
	if response.ClusterID != nil {
		cluster = *response.ClusterID
	}
	for _, wanted := range r.topics {
		i := slices.IndexFunc(response.Topics, func(t kmsg.MetadataResponseTopic) bool { return t.Topic != nil && *t.Topic == wanted.name })
		var err error = kerr.UnknownTopicOrPartition
		if i >= 0 {
			err = kerr.ErrorForCode(response.Topics[i].ErrorCode)
		}
		switch {
		case err == nil:
			if err := r.learnTopic(wanted, cluster, &response.Topics[i]); err != nil {
				return err
			}
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			// A feed may be started before its producers, and so waits for the topic.
			r.clusterErr = fmt.Errorf("there is no topic %s", wanted.name)
			if r.bounded && r.known[wanted.name] == nil {
				return r.clusterErr
			}
		case lasts(err):
			return fmt.Errorf("topic %s: %w", wanted.name, err)
		default:
			r.clusterErr = fmt.Errorf("topic %s: %w", wanted.name, err)
		}
	}
	return nil
}

func (r *reader) learnTopic(wanted subscription, cluster string, told *kmsg.MetadataResponseTopic) error {
	t := r.known[wanted.name]
	if t != nil && (t.cluster != cluster || isOtherTopic(t.id, told.TopicID)) {
		t.isGone = true
		for _, c := range t.partitions {
			r.stored[c.key] = c.position.String()
		}
		r.cursors = slices.DeleteFunc(r.cursors, func(c *cursor) bool { return c.of == t })
		t = nil
	}
	// A partition that was added after the others were stored has been unread from its first offset.
	hasHistory := true
	if t == nil {
		t = &topic{subscription: wanted, id: told.TopicID, cluster: cluster, partitions: map[int32]*cursor{}}
		r.known[wanted.name] = t
		var err error
		if hasHistory, err = r.recognize(t); err != nil {
			return err
		}
	}

	for _, p := range told.Partitions {
		c := t.partitions[p.Partition]
		if c == nil {
			var err error
			if c, err = r.addCursor(t, p.Partition, hasHistory); err != nil {
				return err
			}
		}
		if p.LeaderEpoch != c.leaderEpoch {
			c.checkAgain() // A new leader may lack what the old one had.
		}
		c.leader = p.Leader
		c.leaderEpoch = p.LeaderEpoch
		if p.Leader == noLeader {
			c.err = errors.New("it has no leader")
		}
	}
	return nil
}

// recognize reports whether the stored entries of a topic's name are those of t.
// Entries of another topic or cluster are a gap.
func (r *reader) recognize(t *topic) (hasHistory bool, err error) {
	isOwn := func(key string) bool {
		cluster, ok := clusterOf(key, t.name)
		return ok && cluster == t.cluster
	}
	isElsewhere := false
	for key, entry := range r.stored {
		if !isOwn(key) {
			_, isOfTopic := clusterOf(key, t.name)
			isElsewhere = isElsewhere || isOfTopic
			continue
		}
		stored, err := parsePosition(key, entry)
		if err != nil {
			return false, err
		}
		if isOtherTopic(stored.topic, t.id) {
			r.forget(isOwn)
			return false, r.gap(fmt.Sprintf("topic %s has been deleted and made again since its offsets were stored", t.name), "read the new one from its start")
		}
		hasHistory = true
	}
	if isElsewhere && !hasHistory {
		return false, r.gap(fmt.Sprintf("the stored offsets of topic %s are those of another cluster", t.name), "read this one from its start")
	}
	return hasHistory, nil
}

func (r *reader) addCursor(t *topic, partition int32, hasHistory bool) (*cursor, error) {
	c := &cursor{
		position:  position{offset: oldest, epoch: noEpoch},
		of:        t,
		partition: partition,
		key:       entryKey(t.name, partition, t.cluster),
		origin:    fmt.Sprint(t.name, "/", partition),
		stop:      unknown,
	}
	if entry, ok := r.stored[c.key]; ok {
		var err error
		if c.position, err = parsePosition(c.key, entry); err != nil {
			return nil, err
		}
	} else if hasHistory {
		c.offset = 0
	}
	c.topic = t.id
	t.partitions[partition] = c
	r.cursors = append(r.cursors, c)
	r.moved(c)
	return c, nil
}

// moved notes that a cursor has a new position, which no message led to.
func (r *reader) moved(c *cursor) {
	if entry := c.position.String(); entry != r.stored[c.key] {
		r.stored[c.key] = entry
		r.page.note(step{key: c.key, to: c.position})
	}
}

// forget removes the stored entries whose keys pass a test.
func (r *reader) forget(test func(key string) bool) {
	for key := range r.stored {
		if test(key) {
			delete(r.stored, key)
			r.page.note(step{key: key, removes: true})
		}
	}
}

// gap deals with a position that no longer fits its topic. To go on might lose or
// double records, so that takes the user's word.
func (r *reader) gap(what, wayOn string) error {
	if !r.passesGaps {
		return fmt.Errorf("%s; to keep the rows and %s, add ?on_gap=continue to the URL; to load the topic anew, use option `if_exists` replace", what, wayOn)
	}
	r.page.notes = table.AddNotes(r.page.notes, table.Listed("kafka_gaps", "gaps that on_gap=continue went on after", what))
	return nil
}
