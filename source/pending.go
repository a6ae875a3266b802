package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/unnest/unnest/internal/data/manifest"
)

// findPending returns the names of the files that a run of unnest is adding to its
// directory or removing from it, or was when it was killed.
func (d directory) findPending(ctx context.Context, files []Object) (map[string]bool, error) {
	pending := map[string]bool{}
	tests := map[string]func(string) bool{}
	for _, file := range files {
		whole := d.base + d.key(file)
		root := outputDirectoryOf(whole)
		isPending, known := tests[root]
		if !known {
			var err error
			isPending, err = d.readPending(ctx, root)
			if err != nil {
				return nil, err
			}
			tests[root] = isPending
		}
		if isPending != nil && isPending(whole[len(root):]) {
			pending[file.Name] = true
		}
	}
	return pending, nil
}

// outputDirectoryOf returns the folder that has the manifest if unnest wrote the file.
func outputDirectoryOf(file string) string {
	folder, name := path.Split(file)
	if !strings.HasPrefix(name, "part-") {
		return folder
	}
	// A part lies in the folder of its table, or in that of a partition below it.
	for {
		parent, name := path.Split(strings.TrimSuffix(folder, "/"))
		if name == "" || strings.HasSuffix(parent, "://") {
			return folder
		}
		if !strings.Contains(name, "=") {
			return parent
		}
		folder = parent
	}
}

// readPending returns the test for the files below root that do not count, or nil if all do.
func (d directory) readPending(ctx context.Context, root string) (func(name string) bool, error) {
	pending, found, err := readRecord(ctx, d.find(root, manifest.PendingName), manifest.ParsePending)
	if !found {
		return nil, err
	}
	committed, _, err := readRecord(ctx, d.find(root, manifest.Name), manifest.Parse)
	if err != nil {
		return nil, err
	}
	if pending.Staged != "" && pending.Staged == committed.Staged {
		return nil, fmt.Errorf("a run is moving the files of %s into place, so some may be missing; "+
			"try again when it has ended or, if it was killed, after the next run into that directory", root)
	}
	isChanging, isListed := pending.Test(), committed.Files().Test()
	return func(name string) bool { return isChanging(name) && !isListed(name) }, nil
}

// readRecord parses the object that was found, unless there is none or it has gone since.
func readRecord[T any](ctx context.Context, objects []Object, parse func([]byte) (T, error)) (record T, found bool, err error) {
	if len(objects) == 0 {
		return record, false, nil
	}
	r, err := objects[0].Open(ctx, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return record, false, nil
	}
	if err != nil {
		return record, false, err
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	if errors.Is(err, fs.ErrNotExist) {
		return record, false, nil
	}
	if err == nil {
		record, err = parse(content)
	}
	if err != nil {
		return record, false, fmt.Errorf("read %s: %w", objects[0].Name, err)
	}
	return record, true, nil
}
