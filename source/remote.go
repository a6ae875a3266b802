package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/unnest/unnest/table"
)

// listRemote lists the object that url names, or else the directory or glob.
func (o Options) listRemote(ctx context.Context, store Store, url string) (listing, error) {
	if !strings.HasSuffix(url, "/") {
		object, err := store.Stat(ctx, url)
		if err == nil && !standsForFolder(ctx, store, object) {
			return listingOf(object), nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return listing{}, err
		}
	}
	url = strings.TrimSuffix(url, "/")

	// A directory is a glob that has no pattern after its base.
	base, pattern := url+"/", ""
	if fixed := fixedPart(url); fixed != url {
		base, _ = path.Split(fixed)
		pattern = url[len(base):]
		if !doublestar.ValidatePattern(pattern) {
			return listing{}, table.Usagef("%s: %w", url, doublestar.ErrBadPattern)
		}
	}
	tree := remoteTree{store: store, prefix: base + fixedPart(pattern)}
	if err := tree.load(ctx); err != nil {
		return listing{}, err
	}
	d := directory{
		base:    base,
		pattern: pattern,
		formats: o.Formats,
		key:     func(object Object) string { return strings.TrimPrefix(object.Name, base) },
		find:    func(folder, pattern string) []Object { return tree.find(ctx, folder, pattern) },
		stat:    store.Stat,
	}
	var files []Object
	for _, object := range tree.objects {
		if d.reaches(object) {
			files = append(files, object)
		}
	}
	found, err := d.choose(ctx, files)
	if err != nil {
		return listing{}, err
	}
	if len(found.objects) == 0 {
		return listing{}, fmt.Errorf("%s: no object matches: %w", url, fs.ErrNotExist)
	}
	if pattern == "" {
		nameTables(found.objects, path.Base(url))
	}
	return found, nil
}

// standsForFolder reports whether an object is the empty one that some programs
// put under the very name of a folder.
func standsForFolder(ctx context.Context, store Store, object Object) bool {
	if object.Size > 0 {
		return false
	}
	// A user who may not list the folder can only have meant the object.
	below, err := store.List(ctx, object.Name+"/")
	return err == nil && len(below) > 0
}

// fixedPart returns what every match of a glob starts with.
func fixedPart(glob string) string {
	if end := strings.IndexAny(glob, globCharacters); end >= 0 {
		return glob[:end]
	}
	return glob
}

// matchesKey reports whether a valid glob matches a key or a folder that holds it.
func matchesKey(glob, key string) bool {
	return doublestar.MatchUnvalidated(glob, key) || doublestar.MatchUnvalidated(glob+"/**", key)
}

// remoteTree holds the objects of a store whose URLs start with prefix.
type remoteTree struct {
	store   Store
	prefix  string
	objects []Object // sorted by name
}

func (t *remoteTree) load(ctx context.Context) error {
	objects, err := t.store.List(ctx, t.prefix)
	sortByName(objects)
	t.objects = objects
	return err
}

// find does the work of [directory.find]. It asks the store only for what lies
// outside the tree.
func (t remoteTree) find(ctx context.Context, folder, pattern string) []Object {
	prefix := folder + fixedPart(pattern)
	if !strings.HasPrefix(prefix, t.prefix) {
		t = remoteTree{store: t.store, prefix: prefix}
		if t.load(ctx) != nil {
			return nil
		}
	}
	return findSorted(t.objects, folder, pattern)
}

// findSorted returns the objects that match a glob in a folder. They are sorted by name.
func findSorted(objects []Object, folder, pattern string) []Object {
	prefix := folder + fixedPart(pattern)
	start, _ := slices.BinarySearchFunc(objects, prefix, func(object Object, prefix string) int {
		return strings.Compare(object.Name, prefix)
	})
	var found []Object
	for _, object := range objects[start:] {
		if !strings.HasPrefix(object.Name, prefix) {
			break
		}
		if matchesKey(pattern, object.Name[len(folder):]) {
			found = append(found, object)
		}
	}
	return found
}
