package engine

import (
	"context"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/rowstore"
	"github.com/unnest/unnest/table"
)

const (
	// mostDrafts is the number of tables that are drafted, where a run may have several.
	mostDrafts = 4
	// A batch has at least the rows of a quarter of a chunk, and so many bytes for each
	// column, so that a wide table does not spend its time on going from one to the next.
	batchBytesPerColumn = 256
)

// drafts is the [follower] that has the first large tables encoded while they are read;
// see package draft.
type drafts struct {
	dataset *Dataset
	maker   draft.Maker
	// ctx ends with the first job that fails.
	ctx    context.Context //nolint:containedctx // It lasts as long as the drafts.
	cancel context.CancelCauseFunc

	tables map[*profile.Table]*tableDraft
	// started lists those of them that have a draft, and most is how many may.
	started []*tableDraft
	most    int
}

// tableDraft is what is known of one table, and its draft once it is large enough.
type tableDraft struct {
	source *profile.Table
	// paths has the sum of the sightings of each node, and changed those that columns does not reflect yet.
	paths   map[*profile.Node]*sightedPath
	changed []*sightedPath
	// size counts the bytes of the rows.
	size int64
	// stopped is set where no more rows are drafted.
	stopped bool

	draft   draft.Draft
	columns *draft.Columns
	batches []*draftedBatch
	// taken counts the segments that those batches have.
	taken int
}

type sightedPath struct {
	profile.Sighting
	isChanged bool
}

// draftedBatch is some segments whose rows have gone into a draft.
type draftedBatch struct {
	segments int
	// noted has what the draft lacks: the links of the rows, and then the spellings of their values.
	noted rowstore.Ref
}

// newDrafts returns nil where the sink or the plan has no use for drafts. A merge and
// partitions must look at all rows before they are encoded.
func newDrafts(ctx context.Context, d *Dataset, sink table.Sink) *drafts {
	maker, ok := sink.(draft.Maker)
	if !ok || d.options.NeedsKey || len(d.plan.PartitionBy) > 0 || d.plan.Unfilled {
		return nil
	}
	all := &drafts{dataset: d, maker: maker, tables: map[*profile.Table]*tableDraft{}, most: 1}
	if d.plan.ManyTables() {
		all.most = mostDrafts
	}
	all.ctx, all.cancel = context.WithCancelCause(ctx)
	return all
}

func (all *drafts) of(t *profile.Table) *tableDraft {
	if all.tables[t] == nil {
		all.tables[t] = &tableDraft{source: t, paths: map[*profile.Node]*sightedPath{}}
	}
	return all.tables[t]
}

func (all *drafts) follows(t *profile.Table) bool {
	td := all.tables[t]
	return td != nil && td.draft != nil && !td.stopped
}

func (all *drafts) passesOver(t *profile.Table) bool {
	td := all.of(t)
	td.stopped = td.stopped || td.draft == nil
	return td.draft == nil
}

func (all *drafts) sighted(s profile.Sighting) {
	td := all.of(s.Node.Table)
	if td.stopped || s.Classes == 0 && !hasEmpties(s.State) {
		return
	}
	path := td.paths[s.Node]
	if path == nil {
		path = &sightedPath{Sighting: s}
		td.paths[s.Node] = path
	}
	path.Merge(s.State)
	path.Slot = max(path.Slot, s.Slot)
	path.EmptySlot = max(path.EmptySlot, s.EmptySlot)
	if !path.isChanged {
		path.isChanged = true
		td.changed = append(td.changed, path)
	}
}

func hasEmpties(s profile.State) bool { return s.Flags&(profile.EmptyObject|profile.EmptyList) != 0 }

func (all *drafts) arrived(due []job, t *profile.Table, segments []segment) []job {
	td := all.of(t)
	last := segments[len(segments)-1]
	td.size += int64(last.Size)
	// While a large record is read, memory has no room for encoding it too.
	if last.Size > largeRecord {
		td.stopped = true
	}
	if !td.stopped && td.draft == nil && td.size >= all.dataset.options.Memory/followAfterShare {
		td.stopped = !all.start(td)
	}
	if td.stopped || td.draft == nil {
		return due
	}
	least := min(defaultBatchBytes, max(all.dataset.options.ChunkSize/4, batchBytesPerColumn*len(td.paths)))
	size := 0
	for end := td.taken; end < len(segments); end++ {
		size += int(segments[end].Size)
		standsAlone := segments[end].Weight > 0
		if standsAlone && end > td.taken {
			due = append(due, all.newJob(td, segments[td.taken:end]))
		}
		if size >= least || standsAlone {
			due = append(due, all.newJob(td, segments[td.taken:end+1]))
			size = 0
		}
	}
	return due
}

func (all *drafts) ended(due []job, rows map[*profile.Table][]segment) []job {
	for _, td := range all.started {
		left := rows[td.source][td.taken:]
		if !td.stopped && len(left) > 0 {
			due = append(due, all.newJob(td, left))
		}
	}
	return due
}

// start begins the draft of a table, and reports whether there is room for one.
func (all *drafts) start(td *tableDraft) bool {
	if len(all.started) == all.most || td.source.SummariesOf != nil {
		return false
	}
	o := &all.dataset.options
	td.draft = all.maker.NewDraft(all.ctx, draft.Options{
		Table:    td.source.Name,
		Memory:   o.share(writersShare) / int64(all.most),
		TempDir:  o.TempDir,
		Forecast: func() []int32 { return all.forecast(td) },
	})
	if td.draft == nil {
		return false
	}
	all.started = append(all.started, td)

	p := all.dataset.Profile
	p.Lock()
	defer p.Unlock()
	var columns []draft.Column
	for _, early := range layout.EarlyColumns(p, td.source) {
		c := draft.Column{Slot: int32(early.Slot), EmptySlot: draft.NoSlot, Type: early.Type, NotNull: early.NotNull}
		if early.Type.Kind == 0 {
			c.Type.Kind = table.String
			c.Spelled = true
		}
		columns = append(columns, c)
	}
	td.columns = new(draft.Columns).With(columns)
	return true
}

// newJob makes some segments the next batch of a draft.
func (all *drafts) newJob(td *tableDraft, segments []segment) job {
	td.updateColumns()
	columns := td.columns
	seq := len(td.batches)
	drafted := &draftedBatch{segments: len(segments)}
	td.batches = append(td.batches, drafted)
	td.taken += len(segments)

	return func(_ context.Context, h *hands) (err error) {
		e := encoderOf(h, td.source, func() *draftEncoder {
			return &draftEncoder{dataset: all.dataset, source: td.source, encoder: td.draft.Encoder()}
		})
		drafted.noted, err = e.encode(batch{seq: seq, segments: segments, buffers: &h.buffers}, columns)
		if err != nil {
			all.cancel(err)
			return context.Cause(all.ctx)
		}
		return nil
	}
}

// finish ends the drafts, once all jobs are done.
func (all *drafts) finish() error {
	for _, td := range all.started {
		if err := td.draft.Finish(); err != nil {
			return err
		}
		// The rows are gone, and their places in the store may be used again.
		drafted := all.dataset.kept.rows[td.source][:td.taken]
		for i := range drafted {
			drafted[i].Ref = rowstore.Ref{}
		}
	}
	return nil
}

func (all *drafts) close() {
	all.cancel(nil)
	for _, td := range all.started {
		td.draft.Close()
	}
}
