package sink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/sink/internal/checkpoint"
	"github.com/unnest/unnest/table"
)

// baseCheckpoint returns the checkpoint that this run builds on.
func (d *directory) baseCheckpoint() manifest.Checkpoint {
	if d.ifExists != Append {
		return manifest.Checkpoint{}
	}
	return d.run.old.manifest.Checkpoint
}

// nextCheckpoint returns the checkpoint that this run's manifest lists.
func (d *directory) nextCheckpoint() manifest.Checkpoint {
	if d.run.advanced != nil {
		return *d.run.advanced
	}
	return d.baseCheckpoint()
}

func (d *directory) Stored(ctx context.Context) (table.Stored, error) {
	for {
		stored, err := d.readCheckpoint(ctx)
		if err == nil {
			return table.Stored{Tables: d.storedTables(false), Checkpoint: stored, Unfinished: d.ifExists == Append && d.run.old.pending != nil}, nil
		}
		if _, outdated := errors.AsType[*table.ConflictError](err); !outdated {
			return table.Stored{}, err
		}
		if err := d.look(ctx); err != nil {
			return table.Stored{}, err
		}
	}
}

func (d *directory) readCheckpoint(ctx context.Context) (table.Checkpoint, error) {
	base := d.baseCheckpoint()
	var segments []string
	for _, file := range base.Segments {
		segment, err := d.readSegment(ctx, file)
		if err != nil {
			return table.Checkpoint{}, err
		}
		segments = append(segments, segment)
	}
	entries, err := checkpoint.Entries(segments)
	if err != nil {
		return table.Checkpoint{}, fmt.Errorf("the checkpoint of %s is damaged: %w", d.store.Locate(""), err)
	}
	return table.Checkpoint{Revision: base.Revision, Entries: entries}, nil
}

// readSegment fails with a [*table.ConflictError] if a later commit has removed the file.
func (d *directory) readSegment(ctx context.Context, segment manifest.Segment) (string, error) {
	content, found, err := readObject(ctx, d.store, segment.File)
	if err != nil {
		return "", err
	}
	if found && len(content) == segment.Size {
		return string(content), nil
	}
	now, err := readContents(ctx, d.store)
	if err != nil {
		return "", err
	}
	if !slices.Contains(now.manifest.Checkpoint.Segments, segment) {
		return "", errOvertaken(d.store)
	}
	return "", fmt.Errorf("the checkpoint of %s is damaged: %s is missing or has changed", d.store.Locate(""), segment.File)
}

// Advance writes the new segment, which shows with the run's other files. If the
// directory could not be locked, Commit finds out whether the revision still holds.
func (d *directory) Advance(ctx context.Context, change table.CheckpointChange) error {
	base := d.baseCheckpoint()
	if err := checkpoint.Check(change, base.Revision, d.store.Locate("")); err != nil {
		return err
	}
	var sizes []int
	for _, segment := range base.Segments {
		sizes = append(sizes, segment.Size)
	}
	kept, text, err := checkpoint.Add(change, sizes, func(i int) (string, error) { return d.readSegment(ctx, base.Segments[i]) })
	if err != nil {
		return err
	}
	added := manifest.Segment{File: manifest.SegmentPrefix + rand.Text(), Size: len(text)}
	segments := append(slices.Clone(base.Segments[:kept]), added)
	d.run.advanced = &manifest.Checkpoint{Root: d.run.root, Revision: change.To, Segments: segments}

	up, err := d.create(ctx, "", added.File)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(up, text); err != nil {
		return err
	}
	return up.Finish()
}
