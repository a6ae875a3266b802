package sink

import (
	"context"
	"fmt"

	"github.com/unnest/unnest/internal/data/manifest"
)

// contents is what unnest has written to a directory.
type contents struct {
	manifest manifest.Manifest
	// pending is nil unless a run is changing the directory, or was killed at it.
	pending *manifest.Pending
}

func readContents(ctx context.Context, store Store) (c contents, err error) {
	listing, err := readRecord(ctx, store, manifest.Name, manifest.Parse)
	if err != nil {
		return c, err
	}
	if listing != nil {
		c.manifest = *listing
	}
	c.pending, err = readRecord(ctx, store, manifest.PendingName, manifest.ParsePending)
	return c, err
}

// readRecord returns nil where the object is missing.
func readRecord[T any](ctx context.Context, store Store, name string, parse func([]byte) (T, error)) (*T, error) {
	content, found, err := readObject(ctx, store, name)
	if !found {
		return nil, err
	}
	record, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", store.Locate(name), err)
	}
	return &record, nil
}

// eachInSeries calls visit with each part of a series that is there. The user may
// have removed any of them, as with an old partition.
func eachInSeries(ctx context.Context, store Store, series manifest.Series, visit func(ObjectInfo) error) error {
	for object, err := range store.List(ctx, series.Table, "") {
		if err != nil {
			return err
		}
		if !series.Has(object.Name) {
			continue
		}
		if err := visit(object); err != nil {
			return err
		}
	}
	return nil
}
