package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// askLeaders sends each leader that is free the next request for its partitions.
func (r *reader) askLeaders() {
	byLeader := map[int32][]*cursor{}
	leaders := map[int32]bool{}
	for _, c := range r.cursors {
		leaders[c.leader] = true
		if c.leader != noLeader && !r.asking[c.leader] && !c.isAsked && !r.hasEnded(c) {
			byLeader[c.leader] = append(byLeader[c.leader], c)
		}
	}
	for leader, cursors := range byLeader {
		unbounded := slices.DeleteFunc(slices.Clone(cursors), func(c *cursor) bool { return c.hasBounds })
		unchecked := slices.DeleteFunc(slices.Clone(cursors), func(c *cursor) bool { return c.isChecked })
		switch {
		case len(unbounded) > 0:
			r.askForBounds(newAsked(leader, unbounded))
		case len(unchecked) > 0:
			r.askForEpochs(newAsked(leader, unchecked))
		default:
			r.fetch(newAsked(leader, cursors), len(leaders))
		}
	}
}

// asked is the partitions of one request to their leader.
type asked struct {
	leader  int32
	cursors []*cursor
	byPlace map[place]*cursor
}

// place names a partition as a response does, by either the name or the id of its topic.
type place struct {
	name      string
	id        topicID
	partition int32
}

func newAsked(leader int32, cursors []*cursor) asked {
	a := asked{leader: leader, cursors: cursors, byPlace: make(map[place]*cursor, 2*len(cursors))}
	for _, c := range cursors {
		a.byPlace[place{name: c.of.name, partition: c.partition}] = c
		a.byPlace[place{id: c.of.id, partition: c.partition}] = c
	}
	return a
}

// byTopic returns the cursors of each topic, in the order in which they first come.
func (a asked) byTopic() [][]*cursor {
	var groups [][]*cursor
	indexes := map[*topic]int{}
	for _, c := range a.cursors {
		i, ok := indexes[c.of]
		if !ok {
			i = len(groups)
			indexes[c.of] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// answered returns the cursor that a part of a response is for, unless that part
// has failed. The error is one that lasts.
func (a asked) answered(name string, id topicID, partition int32, code int16) (*cursor, error) {
	c := a.byPlace[place{name: name, id: id, partition: partition}]
	if c == nil || c.of.isGone {
		return nil, nil
	}
	if err := kerr.ErrorForCode(code); err != nil {
		return nil, c.fail(err)
	}
	c.err = nil
	return c, nil
}

// fail has a cursor wait for the next metadata. It returns an error that lasts.
func (c *cursor) fail(err error) error {
	if errors.Is(err, kerr.OffsetOutOfRange) {
		c.checkAgain()
	} else if lasts(err) {
		return fmt.Errorf("%s: %w", c, err)
	}
	c.err = err
	c.leader = noLeader
	return nil
}

// send sends requests to a leader, one after another, and has takeIn deal with their responses.
func (r *reader) send(a asked, requests []kmsg.Request, takeIn func([]kmsg.Response) error) {
	for _, c := range a.cursors {
		c.isAsked = true
	}
	broker := r.client.Broker(int(a.leader))
	r.ask(a.leader, func() answer {
		responses := make([]kmsg.Response, len(requests))
		var err error
		for i := 0; i < len(requests) && err == nil; i++ {
			responses[i], err = broker.Request(r.ctx, requests[i])
		}
		return func() error {
			for _, c := range a.cursors {
				c.isAsked = false
			}
			if err != nil {
				return a.fail(err)
			}
			return takeIn(responses)
		}
	})
}

func (a asked) fail(err error) error {
	for _, c := range a.cursors {
		if lasting := c.fail(err); lasting != nil {
			return lasting
		}
	}
	return nil
}

const (
	// fetchBytes is what all brokers together are asked for at a time, and
	// partitionBytes the most from one partition. A broker may add one record batch.
	fetchBytes     = 4 << 20
	partitionBytes = 1 << 20
	// fetchWaitMillis is how long a broker that has nothing holds its answer back.
	fetchWaitMillis = 500
)

// fetch asks a leader, which is one of so many, for the next records of its partitions.
func (r *reader) fetch(a asked, leaders int) {
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.SessionEpoch = -1 // Each request stands alone.
	request.MaxWaitMillis = fetchWaitMillis
	request.MinBytes = 1
	request.MaxBytes = int32(fetchBytes / leaders)
	hasIDs := true
	for _, cursors := range a.byTopic() {
		topic := kmsg.FetchRequestTopic{Topic: cursors[0].of.name, TopicID: cursors[0].of.id}
		hasIDs = hasIDs && topic.TopicID != topicID{}
		for _, c := range cursors {
			p := kmsg.NewFetchRequestTopicPartition()
			p.Partition = c.partition
			p.CurrentLeaderEpoch = c.leaderEpoch
			p.FetchOffset = c.offset
			p.PartitionMaxBytes = partitionBytes
			topic.Partitions = append(topic.Partitions, p)
		}
		request.Topics = append(request.Topics, topic)
	}

	var sent kmsg.Request = request
	if !hasIDs {
		sent = fetchByName{request}
	}
	r.send(a, []kmsg.Request{sent}, func(responses []kmsg.Response) error {
		return r.takeInFetch(a, responses[0].(*kmsg.FetchResponse))
	})
}

// fetchByName is a fetch in the last version that has the names of topics, and not their ids.
type fetchByName struct{ *kmsg.FetchRequest }

func (fetchByName) MaxVersion() int16 { return 12 }

func (r *reader) takeInFetch(a asked, response *kmsg.FetchResponse) error {
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return a.fail(err)
	}
	served := map[*cursor]bool{}
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			p := &topic.Partitions[i]
			c, err := a.answered(topic.Topic, topic.TopicID, p.Partition, p.ErrorCode)
			if err != nil {
				return err
			}
			if c == nil {
				continue
			}
			c.end = max(c.end, p.LastStableOffset)
			if len(firstBatch(p.RecordBatches)) > 0 {
				r.fetched = append(r.fetched, &fetched{cursor: c, rest: p})
				served[c] = true
			}
		}
	}

	// A broker fills its response in the order of the request, and only the first
	// partition with records is sure to get any. So those that were served go last.
	r.cursors = slices.DeleteFunc(r.cursors, func(c *cursor) bool { return served[c] })
	for _, f := range r.fetched {
		r.cursors = append(r.cursors, f.cursor)
	}
	return nil
}
