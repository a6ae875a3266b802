package kafka

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file makes sure that a position lies in its leader's log, before anything is
// fetched from there. Old records expire, and a leader that was elected without
// being in step has lost the newest ones.

const (
	// These ask for the two ends of a log, in place of a time.
	earliest = -2
	latest   = -1
	// readCommitted is the isolation level that leaves out open and aborted transactions.
	readCommitted = 1
)

// askForBounds learns the oldest and the newest offsets of partitions with one leader.
func (r *reader) askForBounds(a asked) {
	ask := func(which int64) *kmsg.ListOffsetsRequest {
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel = readCommitted
		for _, cursors := range a.byTopic() {
			topic := kmsg.ListOffsetsRequestTopic{Topic: cursors[0].of.name}
			for _, c := range cursors {
				p := kmsg.NewListOffsetsRequestTopicPartition()
				p.Partition = c.partition
				p.CurrentLeaderEpoch = c.leaderEpoch
				p.Timestamp = which
				topic.Partitions = append(topic.Partitions, p)
			}
			request.Topics = append(request.Topics, topic)
		}
		return request
	}
	r.send(a, []kmsg.Request{ask(earliest), ask(latest)}, func(responses []kmsg.Response) error {
		starts, err := r.listedOffsets(a, responses[0])
		if err != nil {
			return err
		}
		ends, err := r.listedOffsets(a, responses[1])
		if err != nil {
			return err
		}
		for _, c := range a.cursors {
			start, hasStart := starts[c]
			end, hasEnd := ends[c]
			if !hasStart || !hasEnd {
				continue
			}
			c.start = start
			c.end = end
			c.hasBounds = true
			if c.epoch == noEpoch || c.epoch >= c.leaderEpoch {
				if err := r.checkPosition(c, unknown); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r *reader) listedOffsets(a asked, response kmsg.Response) (map[*cursor]int64, error) {
	offsets := map[*cursor]int64{}
	for _, topic := range response.(*kmsg.ListOffsetsResponse).Topics {
		for _, p := range topic.Partitions {
			c, err := a.answered(topic.Topic, topicID{}, p.Partition, p.ErrorCode)
			if err != nil {
				return nil, err
			}
			if c != nil {
				offsets[c] = p.Offset
			}
		}
	}
	return offsets, nil
}

// askForEpochs learns where the records of each position's epoch end in the log of
// a later leader. If that is before the position, the log has gone on with others.
func (r *reader) askForEpochs(a asked) {
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1 // It comes from a consumer.
	for _, cursors := range a.byTopic() {
		topic := kmsg.OffsetForLeaderEpochRequestTopic{Topic: cursors[0].of.name}
		for _, c := range cursors {
			p := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
			p.Partition = c.partition
			p.CurrentLeaderEpoch = c.leaderEpoch
			p.LeaderEpoch = c.epoch
			topic.Partitions = append(topic.Partitions, p)
		}
		request.Topics = append(request.Topics, topic)
	}
	r.send(a, []kmsg.Request{request}, func(responses []kmsg.Response) error {
		for _, topic := range responses[0].(*kmsg.OffsetForLeaderEpochResponse).Topics {
			for _, p := range topic.Partitions {
				c, err := a.answered(topic.Topic, topicID{}, p.Partition, p.ErrorCode)
				if c != nil && c.hasBounds {
					err = r.checkPosition(c, p.EndOffset)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// checkPosition moves a cursor into its log, if it may. epochEnd is the offset at
// which the records of its epoch end there, or unknown.
func (r *reader) checkPosition(c *cursor, epochEnd int64) error {
	var err error
	next := c.start
	switch {
	case c.offset == oldest:
	case c.offset < c.start:
		what := fmt.Sprintf("%s: offsets %d to %d expired or were deleted before they were read", c, c.offset, c.start-1)
		err = r.gap(what, "go on without those")
	case c.start <= epochEnd && epochEnd < c.offset:
		next = epochEnd
		what := fmt.Sprintf("%s: the broker has lost offsets %d to %d, which have been read, and gives them to other records", c, epochEnd, c.offset-1)
		err = r.gap(what, "read those too")
	case c.offset > c.end:
		what := fmt.Sprintf("%s ends at offset %d, but has been read up to %d, so it has lost records or was made again", c, c.end, c.offset)
		err = r.gap(what, "read it from its start")
	default:
		next = c.offset
	}
	if err != nil {
		return err
	}
	if next != c.offset {
		c.offset = next
		c.epoch = noEpoch
		r.moved(c)
	}
	if c.stop == unknown || c.stop > c.end {
		c.stop = c.end
	}
	c.isChecked = true
	return nil
}
