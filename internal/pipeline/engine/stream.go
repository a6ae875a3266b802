package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// stream is the [follower] of a run whose one table is known before its rows are, from a
// schema. It hands each task's rows to the sink at once, so that none has to wait.
type stream struct {
	dataset *Dataset
	// ctx governs the sink's writer, and ends with the first job that fails.
	ctx    context.Context //nolint:containedctx // It lasts as long as that writer.
	cancel context.CancelCauseFunc
	// amender is the sink if that stores tables, and nil for a file or a pipe.
	amender table.Amender
	// lacking is how many more bytes of rows must come before the stream begins.
	lacking int64

	// stored is what the sink has returned, once isLocked is set.
	stored   []table.Table
	isLocked bool
	// early is the layout that the sink has begun with. It stays nil unless that is final.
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
	if d.sink == nil || !d.plan.HasFixedColumns() || d.options.findsBroken {
		return nil
	}
	s := &stream{dataset: d}
	if !d.sink.Limits().Streams {
		amender, ok := d.sink.(table.Amender)
		if !ok || !amender.CanAmend() || !d.mayLockEarly() {
			return nil
		}
		// An addition that the schema lacks stops a stream, and by then it is too late for a draft.
		if _, makesDrafts := d.sink.(draft.Maker); makesDrafts && len(d.plan.Additions) > 0 {
			return nil
		}
		s.amender = amender
		s.lacking = d.options.Memory / followAfterShare
	}
	s.ctx, s.cancel = context.WithCancelCause(d.forWriters(ctx))
	s.queue.start(&d.kept, tableRows{}, 0, s.cancel)
	return s
}

// mayLockEarly reports whether a sink that stores tables may be locked while the run reads.
// Others would wait for as long as a pipe is silent. A checkpoint must precede the rows, and
// partitions need them all.
func (d *Dataset) mayLockEarly() bool {
	isStream := func(in source.Input) bool { return in.File == nil }
	return !slices.ContainsFunc(d.inputs, isStream) && !d.options.OnlyNew && len(d.plan.PartitionBy) == 0
}

func (s *stream) follows(*profile.Table) bool  { return !s.stopped }
func (*stream) passesOver(*profile.Table) bool { return false }
func (*stream) sighted(profile.Sighting)       {}

func (s *stream) arrived(due []job, t *profile.Table, segments []segment) []job {
	last := segments[len(segments)-1]
	s.lacking -= int64(last.Size)
	// While a large record is read, memory has no room for encoding it too.
	s.stopped = s.stopped || last.Size > largeRecord
	if s.stopped || s.lacking > 0 {
		return due
	}
	if s.early == nil {
		err := s.begin(rowsThrough(segments))
		s.stopped = s.early == nil
		if err != nil {
			return append(due, func(context.Context, *hands) error { return err })
		}
		if s.stopped {
			return due
		}
	}
	slots := s.slotsOf(t)
	for ; s.batches < len(segments); s.batches++ {
		b := batch{seq: s.batches, segments: segments[s.batches:][:1]}
		due = append(due, func(_ context.Context, h *hands) error { return s.write(h, t, b, slots) })
	}
	return due
}

const noColumn = -1

func (s *stream) slotsOf(t *profile.Table) []int32 {
	p := s.dataset.Profile
	p.Lock()
	defer p.Unlock()
	if len(s.slots) < t.Slots {
		s.slots = append(slices.Clip(s.slots), slices.Repeat([]int32{noColumn}, t.Slots-len(s.slots))...)
	}
	return s.slots
}

// begin announces the table to the sink, and sets early, if no later record can change that.
// Otherwise it leaves all to [Dataset.Write].
func (s *stream) begin(rows int64) (err error) {
	isUndeclared := func(c table.Column) bool { return !c.Declared }
	l := s.layOut()
	if l == nil || slices.ContainsFunc(l.Tables[0].Columns, isUndeclared) {
		return nil
	}
	sink := s.dataset.sink
	s.stored, err = sink.Lock(s.ctx)
	if err != nil {
		return err
	}
	s.isLocked = true
	// The stored table may have more columns, but those get no values.
	if len(s.stored) > 0 {
		l = s.layOut()
	}
	if l == nil {
		return nil
	}

	l.Tables[0].Rows = 0
	if s.amender != nil {
		l.Tables[0].Rows = rows
	}
	err = sink.Begin(s.ctx, l.Tables)
	if _, isRefused := errors.AsType[*table.RefusedError](err); isRefused {
		return nil
	}
	if err != nil {
		return err
	}
	s.early = l
	s.slots = l.Mappings[0].Slots
	return nil
}

// layOut lays out what has been read. It returns nil unless that gives one table, whose rows
// can be written as they are kept. The layout of the whole input reports any error that lasts.
func (s *stream) layOut() *layout.Layout {
	p := s.dataset.Profile
	p.Lock()
	defer p.Unlock()
	noSift := func(*profile.Table, []*drift.Sieve) error { return nil }
	l, err := layout.New(p, s.dataset.sink.Limits(), s.stored, noSift)
	if err != nil || len(l.Tables) != 1 || len(l.Tables[0].PartitionBy) > 0 || l.Mappings[0].Rewrites != nil {
		return nil
	}
	return l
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

// enlist gives e an encoder of the sink, whose writer it makes for the first.
func (s *stream) enlist(e *streamEncoder) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if s.writer == nil {
		s.writer, err = s.dataset.sink.Write(s.ctx, &s.early.Tables[0])
	}
	if err != nil {
		s.cancel(err)
		return err
	}
	e.encoder = s.writer.Encoder()
	s.encoders = append(s.encoders, e)
	return nil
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
