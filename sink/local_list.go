package sink

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/manifest"
)

// errEnough ends a listing whose caller wants no more.
var errEnough = errors.New("the listing was stopped")

// List passes over links, and over all else that is neither a file nor a folder.
func (l local) List(ctx context.Context, folder, after string) iter.Seq2[ObjectInfo, error] {
	return func(yield func(ObjectInfo, error) bool) {
		prefix := ""
		if folder != "" {
			prefix = folder + "/"
			// The path to any file in the folder tells whether the way there is safe.
			if _, err := l.path(prefix + manifest.Name); err != nil {
				yield(ObjectInfo{}, fmt.Errorf("list %s: %w", l.Locate(folder), err))
				return
			}
		}
		err := l.walk(ctx, prefix, after, yield)
		if err != nil && !errors.Is(err, errEnough) {
			yield(ObjectInfo{}, err)
		}
	}
}

// walk lists one folder, whose name with its "/" is prefix.
func (l local) walk(ctx context.Context, prefix, after string, yield func(ObjectInfo, error) bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	names, err := l.sortedNames(prefix, after)
	if err != nil {
		return err
	}
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			if err := l.walk(ctx, name, after, yield); err != nil {
				return err
			}
			continue
		}
		info, err := os.Lstat(l.Locate(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if !yield(ObjectInfo{Name: name, Size: info.Size(), Modified: info.ModTime()}, nil) {
			return errEnough
		}
	}
	return nil
}

// sortedNames returns the entries of a folder that are, or may hold, names above
// after. Those of folders end in "/", which gives the order of a bucket.
func (l local) sortedNames(prefix, after string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(l.Locate("."), prefix))
	if err != nil {
		return nil, unlessMissing(err)
	}
	var names []string
	for _, entry := range entries {
		name := prefix + entry.Name()
		switch {
		case entry.IsDir() && (name+"/" > after || strings.HasPrefix(after, name+"/")):
			names = append(names, name+"/")
		case entry.Type().IsRegular() && name > after:
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}
