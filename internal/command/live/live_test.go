package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// broker is a feed that can go back, and gives two messages at each tick.
type broker struct {
	payloads    []string
	next, acked int
	ackErr      error
	log         *[]string
}

func (*broker) Start(context.Context, func(table.Note)) error { return nil }
func (*broker) Stop()                                         {}
func (*broker) Status() feed.Status                           { return feed.Status{} }
func (*broker) Close() error                                  { return nil }
func (*broker) Urgent() <-chan struct{}                       { return nil }

func (b *broker) Resume(_ context.Context, stored table.Stored) error {
	position, _ := strconv.Atoi(stored.Checkpoint.Entries["next"])
	b.next = max(position, b.acked)
	return nil
}

func (b *broker) Take(context.Context) (feed.Batch, error) {
	first := b.next
	if first == len(b.payloads) {
		return feed.Batch{}, io.EOF
	}
	var batch feed.Batch
	for ; b.next < min(first+2, len(b.payloads)); b.next++ {
		batch.Messages = append(batch.Messages, feed.Message{Payload: []byte(b.payloads[b.next]), Origin: "m", Number: int64(b.next)})
	}
	batch.Position = func(count int, change *table.CheckpointChange) error {
		change.Set["next"] = strconv.Itoa(first + count)
		return nil
	}
	batch.Ack = func(count int) error {
		b.acked = first + count
		*b.log = append(*b.log, fmt.Sprint("ack ", b.acked))
		return b.ackErr
	}
	return batch, nil
}

// mishap is what goes wrong with one commit.
type mishap struct {
	err error
	// arrives is set if the commit happens all the same.
	arrives bool
	// other is the position that another process commits first.
	other string
}

// database is a sink with a checkpoint, which logs its commits.
type database struct {
	*Stream
	rows       bytes.Buffer
	checkpoint table.Checkpoint
	change     *table.CheckpointChange
	// mishaps are by the number of the commit, from 1.
	mishaps map[int]mishap
	commits int
	log     []string
}

func newDatabase(mishaps map[int]mishap) *database {
	d := &database{mishaps: mishaps}
	d.Stream = NewStream(&d.rows, text.NDJSON{})
	return d
}

func (d *database) Limits() table.Limits {
	limits := d.Stream.Limits()
	limits.Checkpoints = true
	return limits
}

func (d *database) Open(ctx context.Context, root string) error {
	d.rows.Reset()
	d.change = nil
	return d.Stream.Open(ctx, root)
}

func (d *database) Stored(ctx context.Context) (table.Stored, error) {
	stored, err := d.Stream.Stored(ctx)
	stored.Checkpoint = table.Checkpoint{Revision: d.checkpoint.Revision, Entries: maps.Clone(d.checkpoint.Entries)}
	return stored, err
}

func (d *database) Advance(_ context.Context, change table.CheckpointChange) error {
	if other := d.mishaps[d.commits+1].other; other != "" {
		d.commits++
		d.checkpoint.Apply(table.CheckpointChange{To: "other", Set: map[string]string{"next": other}})
	}
	if change.From != d.checkpoint.Revision {
		return &table.ConflictError{Err: errors.New("too late")}
	}
	d.change = &change
	return nil
}

func (d *database) Commit(ctx context.Context) error {
	d.commits++
	mishap := d.mishaps[d.commits]
	if mishap.err != nil && !mishap.arrives {
		return mishap.err
	}
	if d.change != nil {
		d.checkpoint.Apply(*d.change)
	}
	err := d.Stream.Commit(ctx)
	digits := strings.NewReplacer(`{"a":`, "", "}\n", "").Replace(d.rows.String())
	d.log = append(d.log, "commit "+digits)
	return errors.Join(err, mishap.err)
}

// options returns those of a run into a sink, for which a must be an integer.
func options(t *testing.T, to table.Sink) Options {
	t.Helper()
	typed := spec.Default()
	typed.Schema, _ = spec.ReadSchema("schema", []byte("columns: [{name: a, type: int64}]"))
	typed.Conform = spec.ConformExtend
	p, err := plan.Compile(typed, plan.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	return Options{Plan: p, Sink: to, Every: time.Millisecond}
}

const one, two, three, four, bad = `{"a":1}`, `{"a":2}`, `{"a":3}`, `{"a":4}`, `{"a":"x"}`

var errAway = table.Unavailable(errors.New("gone for now"))

func TestEachMessageCommitsOnce(t *testing.T) {
	for _, c := range []struct {
		name       string
		payloads   []string
		mishaps    map[int]mishap
		log, fault string
		records    int64
	}{
		{"each batch", []string{one, two, three}, nil, "commit 12, ack 2, commit 3, ack 3", "", 3},
		{"no rows and no tables", []string{"[]", "[]", one}, nil, "ack 2, commit 1, ack 3", "", 1},
		{"no rows", []string{one, two, "[]"}, nil, "commit 12, ack 2, commit , ack 3", "", 2},
		{"a refusal", []string{one, two, three}, map[int]mishap{2: {err: errors.New("no")}},
			"commit 12, ack 2", "records from m@2 on were not written: no", 2},
		{"away", []string{one, two, three}, map[int]mishap{1: {err: errAway}, 3: {err: syscall.ENOSPC}},
			"commit 12, ack 2, commit 3, ack 3", "", 3},
		{"a commit whose answer is lost", []string{one, two, three}, map[int]mishap{1: {err: errAway, arrives: true}},
			"commit 12, commit 3, ack 3", "", 3},
		{"another process", []string{one, two, one, three, four}, map[int]mishap{2: {other: "3"}},
			"commit 12, ack 2, commit 34, ack 5", "", 4},
		{"a bad message", []string{one, two, three, bad, four}, nil, "commit 12, ack 2, commit 3, ack 3", "m@3", 3},
		{"a bad record in a message", []string{one, two + bad}, nil, "commit 1, ack 1", "m@1", 1},
		{"away before a bad message", []string{one, bad}, map[int]mishap{1: {err: errAway}}, "commit 1, ack 1", "m@1", 1},
	} {
		d := newDatabase(c.mishaps)
		report, err := Run(t.Context(), &broker{payloads: c.payloads, log: &d.log}, options(t, d))
		if got := strings.Join(d.log, ", "); got != c.log || report.Records != c.records {
			t.Errorf("%s: got %q and %d records, want %q", c.name, got, report.Records, c.log)
		}
		if (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.fault)
		}
	}
}

func TestFailedAcknowledgementEndsTheRun(t *testing.T) {
	d := newDatabase(nil)
	gone := errors.New("gone")
	_, err := Run(t.Context(), &broker{payloads: []string{one, two, three}, ackErr: gone, log: &d.log}, options(t, d))
	if got := strings.Join(d.log, ", "); got != "commit 12, ack 2" || !errors.Is(err, gone) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestRetryTellsOfItsWaitAndDoublesNoReject(t *testing.T) {
	d := newDatabase(map[int]mishap{1: {err: errAway}, 2: {err: errAway}})
	var rejects, told strings.Builder
	o := options(t, d)
	o.Rejects = &rejects
	o.Notify = func(note table.Note) { fmt.Fprintln(&told, note.Message) }
	report, err := Run(t.Context(), &broker{payloads: []string{one, bad + bad, bad}, log: &d.log}, o)
	if lines := strings.Count(rejects.String(), "\n"); err != nil || lines != 3 || report.Rejected != 3 {
		t.Errorf("got %v, %d rejects and\n%s", err, report.Rejected, &rejects)
	}
	if strings.Count(told.String(), "trying again: gone for now") != 1 || strings.Count(told.String(), "is back") != 1 {
		t.Errorf("it told\n%s", &told)
	}
}

func TestWaitEnds(t *testing.T) {
	stopped := make(chan struct{})
	close(stopped)
	for name, change := range map[string]func(*Options){
		"at its limit": func(o *Options) { o.MaxWait = time.Nanosecond },
		"when stopped": func(o *Options) { o.Stop = stopped },
	} {
		d := newDatabase(map[int]mishap{1: {err: errAway}, 2: {err: errAway}, 3: {err: errAway}})
		o := options(t, d)
		change(&o)
		if _, err := Run(t.Context(), &broker{payloads: []string{one}, log: &d.log}, o); !errors.Is(err, errAway) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func textInput(text string) source.Input {
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return source.Input{Name: "in", Text: open}
}

func TestRejectsCountOverAllTicks(t *testing.T) {
	d := newDatabase(nil)
	o := options(t, d)
	o.Rejects = io.Discard
	o.MaxRejects = 2
	report, err := Run(t.Context(), NewPipe(textInput(bad+"\n"+one+"\n"+bad+"\n"+two+"\n"+bad+"\n"), o, feed.Spool{}), o)
	if got := strings.Join(d.log, ", "); got != "commit 12" || report.Rejected != 2 || !strings.Contains(fmt.Sprint(err), "more than 2 bad") {
		t.Errorf("got %q, %d rejects and %v", got, report.Rejected, err)
	}
}

func TestPipeGoesOnFromABadRecord(t *testing.T) {
	d := newDatabase(map[int]mishap{1: {err: errAway, arrives: true}})
	place := feed.Spool{Dir: t.TempDir()}
	o := options(t, d)
	text := strings.Repeat(one+"\n", 5000) + two + " " + bad + "\n" + three + "\n" + four + "\n"
	for _, stream := range []string{text, ""} {
		_, err := Run(t.Context(), NewPipe(textInput(stream), o, place), o)
		if !strings.Contains(fmt.Sprint(err), "in:5001:14:") || !strings.Contains(fmt.Sprint(err), place.Dir) {
			t.Fatalf("got %v", err)
		}
	}
	o.Rejects = io.Discard
	report, err := Run(t.Context(), NewPipe(textInput(one), o, place), o)
	got := strings.ReplaceAll(strings.Join(d.log, ""), "commit ", "")
	if err != nil || report.Rejected != 1 || got != strings.Repeat("1", 5000)+"2341" {
		t.Errorf("got %v, %d rejects and %d rows that end in %s", err, report.Rejected, len(got), got[max(0, len(got)-9):])
	}
}

func TestPipeWithoutASpoolEndsAtAnUnknownOutcome(t *testing.T) {
	d := newDatabase(map[int]mishap{1: {err: errAway, arrives: true}})
	o := options(t, d)
	_, err := Run(t.Context(), NewPipe(textInput(one), o, feed.Spool{}), o)
	if got := strings.Join(d.log, ", "); got != "commit 1" || !errors.Is(err, errAway) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestPipeGivesPartitionsAndNotes(t *testing.T) {
	in := textInput(one)
	in.Partition = []source.Folder{{Name: "day", Value: "7"}}
	in.Notes = []table.Note{table.Counted("skipped", "files passed over", 2)}
	var rows bytes.Buffer
	o := options(t, NewStream(&rows, text.NDJSON{}))
	report, err := Run(t.Context(), NewPipe(in, o, feed.Spool{}), o)
	if err != nil || rows.String() != `{"a":1,"day":7}`+"\n" || len(report.Notes) != 1 || report.Notes[0].Count != 2 {
		t.Errorf("got %q, %+v and %v", &rows, report.Notes, err)
	}
}

func TestReportAddsUpTheTicks(t *testing.T) {
	d := newDatabase(nil)
	o := options(t, d)
	o.CountNulls = true
	report, err := Run(t.Context(), &broker{payloads: []string{one, `{"a":null}`, `{"b":2}`}, log: &d.log}, o)
	if err != nil {
		t.Fatal(err)
	}
	data := report.Tables[0]
	got := fmt.Sprint(report.Records, data.Rows, data.Columns[0].Nulls, data.Columns[1].Nulls)
	if got != "3 3 2 2" {
		t.Errorf("records, rows and the nulls of a and b are %s", got)
	}
}
