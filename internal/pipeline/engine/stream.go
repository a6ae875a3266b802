package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// stream is the [follower] of a run whose one table is known before its rows are, from a
// schema. It hands each task's rows to the sink at once, so that none has to wait.
type stream struct {
	dataset *Dataset
	// ctx governs the sink's writer, and ends with the first job that fails.
	ctx    context.Context //nolint:containedctx // It lasts as long as that writer.
	cancel context.CancelCauseFunc

	// early is the layout that was made at the first rows. It stays nil unless that is final.
	early *layout.Layout
	// stopped is set where the rest of the rows are left to [Dataset.Write].
	stopped bool
	// slots is that of the layout, and has no column for the paths that came later.
	slots []int32
	// batches counts those that were made, each of which is one segment.
	batches int
	queue   batchQueue

	// mu guards the rest, as jobs run side by side.
	mu     sync.Mutex
	writer table.Writer
	// encoders lists those of all goroutines.
	encoders []*streamEncoder
}

// newStream returns nil unless the run may turn out to be a stream.
func newStream(ctx context.Context, d *Dataset) *stream {
	// What a stream has been given cannot be taken back to set a broken file aside.
	if d.sink == nil || !d.sink.Limits().Streams || !d.plan.HasFixedColumns() || d.options.findsBroken {
		return nil
	}
	s := &stream{dataset: d}
	s.ctx, s.cancel = context.WithCancelCause(d.forWriters(ctx))
	s.queue.start(&d.kept, tableRows{}, 0, s.cancel)
	return s
}

func (s *stream) follows(*profile.Table) bool  { return !s.stopped }
func (*stream) passesOver(*profile.Table) bool { return false }
func (*stream) sighted(profile.Sighting)       {}

func (s *stream) arrived(due []job, t *profile.Table, segments []segment) []job {
	// While a large record is read, memory has no room for encoding it too.
	s.stopped = s.stopped || segments[len(segments)-1].Size > largeRecord
	if s.stopped {
		return due
	}
	p := s.dataset.Profile
	p.Lock()
	defer p.Unlock()
	if s.early == nil && !s.layOut() {
		s.stopped = true
		return due
	}
	if len(s.slots) < t.Slots {
		s.slots = append(slices.Clip(s.slots), slices.Repeat([]int32{noColumn}, t.Slots-len(s.slots))...)
	}
	b := batch{seq: s.batches, segments: segments[len(segments)-1:]}
	s.batches++
	slots := s.slots
	return append(due, func(_ context.Context, h *hands) error { return s.write(h, t, b, slots) })
}

const noColumn = -1

// layOut lays out what has been read, and reports whether no later record can change that.
func (s *stream) layOut() bool {
	noSift := func(*profile.Table, []*drift.Sieve) error { return nil }
	l, err := layout.New(s.dataset.Profile, s.dataset.sink.Limits(), nil, noSift)
	isUndeclared := func(c table.Column) bool { return !c.Declared }
	if err != nil || len(l.Tables) != 1 || slices.ContainsFunc(l.Tables[0].Columns, isUndeclared) {
		return false // The layout of the whole input reports the error, if it still has it.
	}
	l.Tables[0].Rows = 0
	s.early = l
	s.slots = l.Mappings[0].Slots
	return true
}

func (*stream) ended(due []job, _ map[*profile.Table][]segment) []job { return due }
func (*stream) finish() error                                         { return nil }
func (s *stream) close()                                              { s.cancel(nil) }

// write is the job of one batch.
func (s *stream) write(h *hands, t *profile.Table, b batch, slots []int32) error {
	e := encoderOf(h, t, func() *streamEncoder { return &streamEncoder{stream: s} })
	e.slots = slots
	b.buffers = &h.buffers
	s.queue.done(s.queue.handle(s.ctx, e, b))
	return context.Cause(s.ctx)
}

// enlist gives e an encoder of the sink, whose table it begins for the first.
func (s *stream) enlist(e *streamEncoder) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if s.writer == nil {
		s.writer, err = s.begin()
	}
	if err != nil {
		s.cancel(err)
		return err
	}
	e.encoder = s.writer.Encoder()
	s.encoders = append(s.encoders, e)
	return nil
}

func (s *stream) begin() (table.Writer, error) {
	sink := s.dataset.sink
	if _, err := sink.Lock(s.ctx); err != nil {
		return nil, err
	}
	if err := sink.Begin(s.ctx, s.early.Tables); err != nil {
		return nil, err
	}
	return sink.Write(s.ctx, &s.early.Tables[0])
}

// hasBegun reports whether the sink has been given rows. s may be nil.
func (s *stream) hasBegun() bool { return s != nil && s.writer != nil }

// rest returns what is left to write of the table, in its final layout, and the values that each
// goroutine has counted in the slots so far.
func (s *stream) rest(l *layout.Layout) (_ tableRows, counts [][]int64, err error) {
	isSame := func(a, b table.Column) bool { return a.Name == b.Name && a.Type == b.Type }
	if len(l.Tables) != 1 || !slices.EqualFunc(l.Tables[0].Columns, s.early.Tables[0].Columns, isSame) {
		return tableRows{}, nil, errors.New("the table has gained a column after its first rows were written")
	}
	mapping := l.Mappings[0]
	for _, e := range s.encoders {
		counts = append(counts, lengthen(e.valuesInSlot, len(mapping.Slots)))
	}
	return tableRows{firstSeq: s.batches, segments: s.dataset.kept.rows[mapping.Source][s.batches:]}, counts, nil
}

func lengthen(counts []int64, length int) []int64 {
	return append(counts, make([]int64, max(0, length-len(counts)))...)
}

// streamEncoder hands the batches of one goroutine to one of the sink's encoders.
type streamEncoder struct {
	stream  *stream
	encoder table.Encoder
	// slots belongs to the batch at hand.
	slots        []int32
	batch        table.Batch
	valuesInSlot []int64
}

func (e *streamEncoder) prepare(b batch) error {
	if e.encoder == nil {
		if err := e.stream.enlist(e); err != nil {
			return err
		}
	}
	d, rows := e.stream.dataset, b.buffers.loaded
	d.kept.release(b.segments)
	// Values without a column are counted for the report.
	if d.options.CountNulls || slices.Contains(e.slots[d.Profile.ReservedSlots():], noColumn) {
		e.valuesInSlot = lengthen(e.valuesInSlot, len(e.slots))
		countValues(e.valuesInSlot, rows)
	}
	e.batch = table.Batch(row.NewBatch(b.seq, b.segments[0].rows, rows, e.slots))
	return e.encoder.Encode(&e.batch)
}

func (e *streamEncoder) finish() error { return e.encoder.Flush() }
