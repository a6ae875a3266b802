package engine

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/message"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// messageParser parses one block of a broker's messages.
type messageParser struct {
	*worker
	task  shred.Task
	judge message.Judge
	// objectsAreRecords is set where a payload that is one object needs no cutter.
	objectsAreRecords bool
	// cutter is made for the first payload that needs one, and reads it from payload.
	cutter  *cut.Cutter
	payload bytes.Reader
	standIn message.StandIn
	counts  report.Messages
}

// parseMessages parses each message of a block as a text of its own.
func (w *worker) parseMessages(task shred.Task, messages message.Block) error {
	profile := w.reader.profile
	plan := profile.Plan
	task.Block = nil
	task.ManyRoots = messages.HasManyTables()
	w.builder.Start(task)

	p := &messageParser{worker: w, task: task, judge: message.Judge{Mend: plan.Mend}}
	p.objectsAreRecords = !plan.Wrapped && plan.Header == nil
	for i := range messages {
		if err := p.parse(&messages[i]); err != nil {
			return err
		}
	}

	if p.cutter != nil {
		w.reader.addCounts(p.cutter.Counts())
		w.reader.noteOutside(task.Order, p.cutter.Outside)
	}
	profile.Lock()
	defer profile.Unlock()
	profile.Messages.Add(p.counts)
	return nil
}

func (p *messageParser) parse(m *feed.Message) error {
	if m.Fault != nil {
		return p.parseStandIn(message.StandIn{Message: m, Fault: m.Fault})
	}
	if int64(len(m.Payload)) > p.task.MaxRecord {
		fault := fmt.Errorf("the payload has %d bytes, past the limit of %d (option `max_record_size`)", len(m.Payload), p.task.MaxRecord)
		return p.parseStandIn(message.StandIn{Message: m, Fault: fault})
	}

	payload := message.WithoutByteOrderMark(m.Payload)
	text := scan.Terminate(append(p.chunk.Data[:0], payload...))
	p.chunk.Data = text
	form := p.judge.FormOf(text)
	switch {
	case m.Tombstone && p.task.NeedsKey:
		return p.parseStandIn(message.StandIn{Message: m, Form: form})
	case m.Tombstone:
		p.counts.Tombstones++
		return p.parseStandIn(message.StandIn{Message: m, Form: message.Plain})
	case form == message.Object && p.objectsAreRecords:
		p.builder.StartMessage(m, nil)
		return p.readWhole(text, framing.Values)
	case form == message.Object || form == message.Document:
		return p.parseDocument(m, payload)
	case form == message.Broken && (p.task.Rejects || p.reader.options.RejectsUsedUp):
		return p.parseStandIn(message.StandIn{Message: m, Fault: p.judge.Fault(text)})
	case form == message.Broken:
		// A broker would deliver it again after every restart, so it must not end the feed.
		p.counts.Broken++
	case form == message.Plain:
		p.counts.Plain++
	}
	return p.parseStandIn(message.StandIn{Message: m, Form: form})
}

// parseStandIn parses the record that takes the place of a payload. It is no
// document, so it is neither searched for records nor rewritten.
func (p *messageParser) parseStandIn(standIn message.StandIn) error {
	p.standIn = standIn
	p.records = source.Records{Text: p.chunk.Data[:0]}
	if err := p.standIn.Render(&p.records); err != nil {
		return err
	}
	text := scan.Terminate(p.records.Text)
	p.records.Text = nil // The chunk keeps the buffer.
	p.builder.StartMessage(standIn.Message, &p.standIn)
	return p.readWhole(text, framing.Lines)
}

// readWhole parses text that is one record, with nothing around it to carry.
func (p *messageParser) readWhole(text []byte, kind framing.Kind) error {
	// There is a range for each addition of the plan, and one for a header.
	ranges := len(p.reader.profile.Plan.Additions) + 1
	additions := slices.Grow(p.chunk.Additions[:0], ranges)[:ranges]
	clear(additions)
	p.chunk.Data = text
	p.chunk.Spans = append(p.chunk.Spans[:0], cut.Span{End: len(text), Framing: kind})
	p.chunk.Additions = additions
	p.chunk.Start = cut.Position{}
	p.chunk.Edits = p.chunk.Edits[:0]
	p.chunk.NDJSON = false
	return p.builder.Read(&p.chunk)
}

// parseDocument cuts a payload that is known to be sound into its records.
func (p *messageParser) parseDocument(m *feed.Message, payload []byte) error {
	p.payload.Reset(payload)
	if p.cutter == nil {
		o := p.reader.cutOptions(p.task.File)
		o.Rejects = false // No line is bad, and a later record may have several.
		p.cutter = cut.New(&p.payload, o)
	}
	p.cutter.Restart(&p.payload, len(payload))
	p.builder.StartMessage(m, nil)

	outside := &p.cutter.Outside
	lackedBefore := outside.Lacking > 0
	for !p.cutter.Done() {
		err := p.cutter.Next(&p.chunk, nil)
		if placed, ok := errors.AsType[*table.RecordError](err); ok {
			placed.File = m.Place()
		}
		if err == nil {
			err = p.builder.Read(&p.chunk)
		}
		if errors.Is(err, shred.ErrMessageSetAside) {
			break
		}
		if err != nil && err != io.EOF { //nolint:errorlint // Only the end itself.
			return err
		}
	}
	if outside.Lacking > 0 && !lackedBefore {
		outside.FirstLacking.File = m.Place()
	}
	return nil
}
