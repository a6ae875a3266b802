package shred

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/message"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/table"
)

// This file has what the records of a broker's message get from it: their root
// table, and their metadata. It also makes a tombstone a deletion.

// openMessage is the message whose records are being parsed.
type openMessage struct {
	// Message is nil in a task that has no messages.
	*feed.Message
	// standsIn is set where the record takes the place of the payload.
	standsIn bool
	// metadata has the values as JSON with marks, and starts has where each begins.
	metadata []byte
	starts   []int
	// text is a buffer for one of them.
	text []byte
}

// StartMessage says that the chunks which follow hold the payload of m or, if
// standIn is set, the record that it has rendered.
func (b *Builder) StartMessage(m *feed.Message, standIn *message.StandIn) {
	open := &b.records.message
	open.Message = m
	open.standsIn = standIn != nil
	open.renderMetadata()

	b.task.Block = nil
	if standIn != nil {
		b.task.Block = standIn
	}
	b.parser.in.Marks = open.standsIn
	b.parser.nodes.chooseTopic(m.Table)
}

func (m *openMessage) renderMetadata() {
	json := m.metadata[:0]
	m.starts = m.starts[:0]
	for i := range m.Metadata {
		m.starts = append(m.starts, len(json))
		switch field := &m.Metadata[i]; field.Kind {
		case feed.KindText:
			m.text = append(m.text[:0], field.Text...)
			json = message.AppendTextOrBytes(json, m.text)
		case feed.KindInt:
			json = strconv.AppendInt(json, field.Int, 10)
		case feed.KindTime:
			json = mark.AppendInstant(json, time.UnixMicro(field.Int).UTC())
		case feed.KindJSON:
			json = append(json, field.Text...)
		default:
			json = append(json, "null"...)
		}
		json = append(json, ',')
	}
	m.metadata = scan.Terminate(json)
}

// fieldAt returns the index of the metadata that a path starts with, or -1.
func (m *openMessage) fieldAt(path jq.Path) int {
	if m.Message == nil || path[0].Kind != jq.Key {
		return -1
	}
	for i := range m.Metadata {
		if m.Metadata[i].Name == path[0].Key {
			return i
		}
	}
	return -1
}

// appendMetadata appends the metadata as an object of standard JSON.
func (m *openMessage) appendMetadata(dst []byte) []byte {
	in := scan.Scanner{Text: scan.Of(m.metadata), Marks: true}
	dst = append(dst, '{')
	for i, start := range m.starts {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = scan.AppendQuoted(dst, validText(m.Metadata[i].Name))
		dst = append(dst, ':')
		dst, _ = in.AppendCompact(dst, start, in.Value(start, 0))
	}
	return append(dst, '}')
}

// addMetadata adds the metadata to the open row of root, whose record is at pos.
// It must come before the record's own members, which yield their names to it.
func (r *recordParser) addMetadata(root *node, pos int) bool {
	p, m := r.parser, &r.message
	// A text stays text, even where it looks like a date.
	times := p.out.times
	p.out.times = 0
	ok := p.inText(scan.Of(m.metadata), len(m.metadata), pos, func() bool {
		p.in.Marks = true
		for i, start := range m.starts {
			n := p.nodes.metadataNode(root, i, m.Metadata[i].Name)
			if n == nil || p.value(n, start) == scan.Refused {
				return false
			}
		}
		return true
	})
	p.out.times = times
	return ok
}

// findInMetadata reports whether test passes a value at path below that field.
func (r *recordParser) findInMetadata(field, pos int, path jq.Path, test valueTest) bool {
	p, m := r.parser, &r.message
	return p.inText(scan.Of(m.metadata), len(m.metadata), pos, func() bool {
		p.in.Marks = true
		passed, _ := findBelow(p, m.starts[field], path, test)
		return passed
	})
}

// standIn parses the record at pos, which takes the place of a payload.
func (r *recordParser) standIn(pos int) int {
	if r.message.Tombstone && r.builder.task.NeedsKey {
		return r.tombstone(pos)
	}
	return r.plain(pos)
}

var (
	errTombstoneLacksKey = errors.New("this tombstone does not say which rows to delete, as the key lies in the payload; " +
		"merge by the message's own key (option `key` _message_key), or set tombstones aside with option `rejects`")
	errTombstoneLacksTable = errors.New("this tombstone does not say which table to delete from, as option `split_by` names a part of the payload")
)

// tombstone parses the record at pos as a deletion. It has no payload, so only
// the conditions on metadata apply to it.
func (r *recordParser) tombstone(pos int) int {
	p := r.parser
	p.out.counts.Records++
	for i := range r.plan.Where {
		condition := &r.plan.Where[i]
		if r.message.fieldAt(condition.Path) >= 0 && !r.meets(pos, condition) {
			p.out.counts.Filtered++
			return p.in.Value(pos, 0)
		}
	}
	var root *node
	switch {
	case r.plan.SplitBy == nil:
		root = p.nodes.rootNode()
	case r.message.fieldAt(r.plan.SplitBy) >= 0:
		root = r.splitRoot(pos)
	default:
		return p.out.fail(nil, pos, errTombstoneLacksTable)
	}
	end := r.deletion(root, pos)
	if end == scan.Refused && errors.Is(p.out.fault.err, errKeyMissing) {
		return p.out.fail(nil, pos, errTombstoneLacksKey)
	}
	return end
}

// ErrMessageSetAside says that the rest of the open message is not to be read. The
// builder is still of use.
var ErrMessageSetAside = errors.New("the message has been set aside")

// failDocument deals with a fault that lies in no record, such as one in a header.
// It ends a file, but a message can be set aside as a whole.
func (b *Builder) failDocument(cause *table.RecordError) error {
	m := b.records.message.Message
	if m == nil || !b.task.Rejects {
		return cause
	}
	return cmp.Or(b.reject(cause, 1, m.Payload), ErrMessageSetAside)
}

// topicRoots are the root nodes of the messages that name one table.
type topicRoots struct {
	root   *node
	splits map[string]*node
}

// chooseTopic makes the roots those of the table that a message names.
func (t *nodeTree) chooseTopic(table string) {
	if table == t.topic {
		return
	}
	if t.topics == nil {
		t.topics = map[string]topicRoots{}
	}
	t.topics[t.topic] = topicRoots{root: t.root, splits: t.splits}
	chosen := t.topics[table]
	if chosen.splits == nil {
		chosen.splits = map[string]*node{}
	}
	t.topic = table
	t.root = chosen.root
	t.splits = chosen.splits
}

// metadataNode returns the node below root for the metadata of that name. Most
// messages have the same names in the same order, so it is likely to be at index.
func (t *nodeTree) metadataNode(root *node, index int, name string) *node {
	known := root.table.metadata
	if index < len(known) && known[index].key == name {
		return known[index]
	}
	for _, n := range known {
		if n.key == name {
			return n
		}
	}
	n := t.newNode(root, plan.Step{Kind: plan.Metadata, Key: name})
	if n != nil {
		n.key = name
		root.table.metadata = append(root.table.metadata, n)
	}
	return n
}
