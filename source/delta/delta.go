// Package delta reads Delta Lake tables by their logs.
//
// With this format among those of [source.Options], a directory or a glob that has a
// whole table stands for the files of its latest version. Their records have the
// columns of the table's schema, in its order and with the values of their partition.
package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/source"
)

const formatName = "delta"

// Format returns the format delta.
func Format() source.Format {
	return source.Format{Name: formatName, Open: open, Log: &source.LogReader{Folder: "_delta_log", List: list}}
}

// version is a table at its latest version.
type version struct {
	folder   source.TableFolder
	snapshot *deltalog.Snapshot
	table    *source.LoggedTable
}

func list(ctx context.Context, folder source.TableFolder) ([]source.Object, error) {
	snapshot, err := deltalog.Log{Store: folderStore{folder}}.Read(ctx)
	if err != nil {
		return nil, err
	}
	if !snapshot.Exists() {
		return nil, fmt.Errorf("%s is a Delta Lake table whose log has no commit", folder.Name)
	}
	if err := snapshot.CheckReadable(); err != nil {
		return nil, fmt.Errorf("cannot read the Delta Lake table %s: %w; export it to plain files first", folder.Name, err)
	}

	v := &version{folder: folder, snapshot: snapshot}
	v.table = &source.LoggedTable{
		Format:  formatName,
		Name:    folder.Name,
		ID:      snapshot.Metadata.ID,
		Version: snapshot.Version,
		Schema:  snapshot.Metadata.SchemaString,
		Since:   v.since,
	}
	objects, err := v.objects(ctx, snapshot.Files())
	if err != nil || len(objects) > 0 {
		return objects, err
	}
	// The object is never opened, but Spark's executors must be able to find it.
	standIn, err := folder.Object(ctx, snapshot.Log.CommitName(snapshot.Version))
	if errors.Is(err, fs.ErrNotExist) {
		standIn, err = folder.Listed[slices.Max(slices.Collect(maps.Keys(folder.Listed)))], nil
	}
	standIn.Logged = &source.Logged{Table: v.table, NoRows: true}
	return []source.Object{standIn}, err
}

// objects finds some files of the table.
func (v *version) objects(ctx context.Context, files []*deltalog.Add) ([]source.Object, error) {
	var objects []source.Object
	for _, file := range files {
		name, inside := file.Name()
		switch {
		case !inside:
			return nil, fmt.Errorf("the Delta Lake table %s has a file outside its folder, as a shallow clone does: %q; unnest reads only those inside", v.folder.Name, name)
		case file.DeletionVector != nil:
			return nil, fmt.Errorf("the Delta Lake table %s has a file with a deletion vector, which unnest cannot read: %q", v.folder.Name, name)
		}
		object, err := v.folder.Object(ctx, name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, &missingError{table: v.folder.Name, name: name}
		}
		if err != nil {
			return nil, err
		}
		object.Logged = &source.Logged{Table: v.table, Partition: file.PartitionValues}
		objects = append(objects, object)
	}
	return objects, nil
}

// missingError does not match [fs.ErrNotExist], which would say that there is no table.
type missingError struct{ table, name string }

func (e *missingError) Error() string {
	return fmt.Sprintf("the Delta Lake table %s lacks the file %q, which its log lists", e.table, e.name)
}
