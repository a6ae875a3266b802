package sink

import (
	"context"
	"os"
	"slices"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/table"
)

// NewDraft implements [draft.Maker].
func (s *single) NewDraft(ctx context.Context, o draft.Options) draft.Draft {
	if file, onDisk := s.out.(*tempfile.Output); onDisk && file.Content() != nil {
		o.Create = file.Twin
	}
	return draft.Of(ctx, s.format, o)
}

// NewDraft implements [draft.Maker]. The rows of partitions must be sorted before they are encoded.
func (d *directory) NewDraft(ctx context.Context, o draft.Options) draft.Draft {
	isPartitioned := func(e manifest.Entry) bool { return len(e.PartitionBy) > 0 }
	if d.ifExists == Append && slices.ContainsFunc(d.run.old.manifest.Tables, isPartitioned) {
		return nil
	}
	o.LeavesOutNulls = d.ifExists == Append
	o.Create = draft.CreateIn(d.store, d.fileOf(&table.Table{Name: fileName(o.Table)}, nil))
	return draft.Of(ctx, d.format, o)
}

// DraftPath implements [draft.Disk].
func (l local) DraftPath(name string) (path string, ok bool) {
	path, err := l.path(name)
	if err != nil {
		return "", false
	}
	// The name is only a guess, so whatever has it must not be written to or get in the way.
	info, err := os.Stat(path)
	return path, os.IsNotExist(err) || err == nil && info.Mode().IsRegular()
}
