package sink

import (
	"context"
	"encoding/json"
	"io"

	"golang.org/x/sync/errgroup"
)

// readObject reads a small object, which may be missing.
func readObject(ctx context.Context, store Store, name string) (content []byte, found bool, err error) {
	r, err := store.Open(ctx, name)
	if err != nil {
		return nil, false, unlessMissing(err)
	}
	defer r.Close()
	content, err = io.ReadAll(r)
	return content, err == nil, err
}

// stage writes an object that then only waits for its Commit.
func stage(ctx context.Context, store Store, name string, write func(io.Writer) error) (Upload, error) {
	up, err := store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	err = write(up)
	if err == nil {
		err = up.Finish()
	}
	if err != nil {
		_ = up.Close() // The first error says more.
		return nil, err
	}
	return up, nil
}

func stageJSON(ctx context.Context, store Store, name string, v any) (Upload, error) {
	return stage(ctx, store, name, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(v)
	})
}

// putJSON writes an object and commits it.
func putJSON(ctx context.Context, store Store, name string, v any) error {
	up, err := stageJSON(ctx, store, name, v)
	if err != nil {
		return err
	}
	defer up.Close()
	return up.Commit()
}

// stageCopy writes a copy of an object, which then only waits for its Commit.
func stageCopy(ctx context.Context, store Store, from, to string) (Upload, error) {
	content, err := store.Open(ctx, from)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return stage(ctx, store, to, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// sideBySide calls do for each item, several at a time, as each call mostly waits
// for a store. It starts no more after the first error.
func sideBySide[T any](items []T, atOnce int, do func(T) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(atOnce)
	for _, item := range items {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

const (
	// requestsAtOnce is for requests without content.
	requestsAtOnce = 32
	// copiesAtOnce is lower, since an upload may hold 16 MiB.
	copiesAtOnce = 4
)
