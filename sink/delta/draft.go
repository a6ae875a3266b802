package delta

import (
	"context"
	"slices"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/sink"
)

// groupsPerFile gives the files of a draft about the size that batchesPerFile gives others.
const groupsPerFile = 6

// NewDraft implements [draft.Maker]. The rows of partitions must be sorted before they are
// encoded, and a replace may give the values the types of stored columns.
func (l *lake) NewDraft(ctx context.Context, o draft.Options) draft.Draft {
	isPartitioned := func(t *storedTable) bool { return len(t.PartitionBy) > 0 }
	if slices.ContainsFunc(l.stored, isPartitioned) || l.mode == sink.Replace && len(l.stored) > 0 {
		return nil
	}
	o.LeavesOutNulls = true
	o.GroupsPerFile = groupsPerFile
	o.Create = draft.CreateIn(l.store, l.Limits().Table.Clean(o.Table)+"/"+newFileName())
	return draft.Of(ctx, l.format(), o)
}

// Adopt lets a file on disk take over that of a draft.
func (f *openFile) Adopt(drafted *tempfile.Output) bool {
	file, onDisk := f.upload.(*tempfile.Output)
	size := drafted.Size()
	if !onDisk || !file.Adopt(drafted) {
		return false
	}
	f.size = size
	return true
}
