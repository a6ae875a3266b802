package live

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/unnest/unnest/table"
)

// position is what a run knows of the destination's checkpoint.
type position struct {
	// revision is that of the stored checkpoint.
	revision string
	// unsaved has the entries of ticks that were not stored: the destination keeps
	// no checkpoint, or had no table yet. They go with the next commit that can.
	unsaved table.CheckpointChange
	// inDoubt is the last tick, if its commit failed and yet may have happened.
	inDoubt *tick
}

// isLost reports whether nothing can tell if the last tick has committed.
func (p *position) isLost() bool { return p.inDoubt != nil && p.inDoubt.change == nil }

// withUnsaved returns the change that a commit must make to store next.
func (p *position) withUnsaved(next table.CheckpointChange) *table.CheckpointChange {
	change := table.Checkpoint{Revision: p.revision}.Change()
	maps.Copy(change.Set, p.unsaved.Set)
	for _, key := range next.Remove {
		delete(change.Set, key)
	}
	maps.Copy(change.Set, next.Set)
	change.Remove = slices.Concat(p.unsaved.Remove, next.Remove)
	return &change
}

// advance follows a tick that has succeeded.
func (p *position) advance(t *tick) {
	p.inDoubt = nil
	switch {
	case t.change == nil:
	case t.saves:
		p.revision = t.change.To
		p.unsaved = table.CheckpointChange{}
	default:
		p.unsaved = *t.change
	}
}

// resume has the feed go on from what the destination has stored.
func (r *run) resume(ctx context.Context) error {
	if err := r.settleDoubt(ctx); err != nil {
		return err
	}
	// A wrong destination must not wait for the first record to show.
	if err := r.try(ctx, nil); err != nil && !isFault(err) {
		return err
	}
	sink := r.sink()
	stored, err := r.readStored(ctx, sink)
	if err != nil {
		return err
	}

	p := &r.position
	p.revision = stored.Checkpoint.Revision
	if sink.Limits().Checkpoints && len(stored.Tables) > 0 {
		p.unsaved = table.CheckpointChange{} // Another process has made the tables, and its position counts.
	}
	stored.Checkpoint.Apply(p.unsaved)
	stored.Checkpoint.Revision = p.revision
	return r.feed.Resume(ctx, stored)
}

// settleDoubt finds out whether a tick that failed in its commit has happened after
// all. The feed needs no answer, as it goes by the stored position, but the report
// does, and so does the choice between the first sink and the later one.
func (r *run) settleDoubt(ctx context.Context) error {
	t := r.position.inDoubt
	if t == nil {
		return nil
	}
	stored, err := r.readStored(ctx, r.Sink)
	if err != nil {
		return err
	}
	if hasChange(stored.Checkpoint, t.change) {
		r.count(t)
	}
	r.position.inDoubt = nil
	return nil
}

// hasChange reports whether a change has been committed. Another feed may have
// moved the revision since, but not this one's entries.
func hasChange(c table.Checkpoint, change *table.CheckpointChange) bool {
	for key, value := range change.Set {
		if c.Entries[key] != value {
			return false
		}
	}
	return len(change.Set) > 0 || c.Revision == change.To
}

func (r *run) readStored(ctx context.Context, sink table.Sink) (_ table.Stored, err error) {
	defer func() { err = cmp.Or(err, sink.Close()) }()
	options, err := r.tickOptions(sink.Limits(), nil, r.rejects)
	if err != nil {
		return table.Stored{}, err
	}
	if err := sink.Open(ctx, options.Table); err != nil {
		return table.Stored{}, err
	}
	return sink.Stored(ctx)
}
