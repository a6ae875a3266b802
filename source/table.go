package source

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/unnest/unnest/table"
)

// LogReader reads a kind of table whose log says which of its files count.
type LogReader struct {
	// Folder names the folder of the log, inside that of the table.
	Folder string
	// List returns the table's files in its latest version, each with Logged set. Where
	// there are none, it returns one object that gives only the columns.
	List func(ctx context.Context, folder TableFolder) ([]Object, error)
}

// TableFolder is the folder of such a table.
type TableFolder struct {
	// Name is its path or URL, with a slash at its end.
	Name string
	// Listed holds the objects that were found in it, by their names below it.
	Listed map[string]Object
	stat   func(ctx context.Context, name string) (Object, error)
}

// Object returns the object with a name below the folder, even if that has come since
// the listing. The error for a missing one matches [fs.ErrNotExist].
func (f TableFolder) Object(ctx context.Context, name string) (Object, error) {
	if object, ok := f.Listed[name]; ok {
		return object, nil
	}
	if f.stat == nil {
		return Object{}, fmt.Errorf("%s: %w", f.Name+name, fs.ErrNotExist)
	}
	return f.stat(ctx, f.Name+name)
}

// Logged is what a table's log says of one of its files. As JSON, it has all that
// another machine needs to read the file.
type Logged struct {
	Table *LoggedTable
	// Partition has the values of the columns that are not in the file.
	Partition map[string]*string `json:",omitzero"`
	// NoRows marks the object that stands for a table without files.
	NoRows bool `json:",omitzero"`
}

// LoggedTable is one version of a table. Its files share it.
type LoggedTable struct {
	// Format is the name of the [Format] that has listed it, and Name is its folder.
	Format, Name string
	// ID differs between two tables that have been in one place.
	ID      string
	Version int64
	// Schema describes the columns, in the format's own way.
	Schema string
	// Since tells what has happened after an earlier version, up to this one.
	Since func(ctx context.Context, version int64) (Growth, error) `json:"-"`
}

// Growth is what a table has gained since one of its versions.
type Growth struct {
	// Files has the new rows, from the earliest on. Rows that have only moved from one
	// file to another are not new.
	Files []Object
	// Repeats is empty unless Files may also have rows of the earlier version, changed
	// or not. It then says why.
	Repeats string
	// Removes is set where rows of the earlier version may be gone.
	Removes bool
}

// Sibling returns the input for another file of the same table.
func (f *File) Sibling(object Object) (Input, error) {
	object.table = f.object.table
	object.Archive = f.object.Archive
	object.Partition = f.object.Partition
	return f.options.Input(object)
}

// takeTables takes all that lies in a table with a [LogReader] out of the files, and
// returns the files that those logs list. A table of which the directory has only a
// part stays, to be refused.
func (d directory) takeTables(ctx context.Context, files []Object) (others, logged []Object, err error) {
	for _, format := range d.formats {
		if format.Log == nil {
			continue
		}
		// A table inside another's folder comes first, and takes its own files.
		for _, key := range slices.Backward(d.tableKeys(files, format.Log.Folder)) {
			var folder TableFolder
			folder, files = d.takeFolder(key, files)
			objects, err := format.Log.List(ctx, folder)
			if err != nil {
				return nil, nil, err
			}
			for i := range objects {
				objects[i].Partition = partitionOf(key, &table.Table{})
			}
			logged = append(objects, logged...)
		}
	}
	return files, logged, nil
}

// tableKeys returns the keys of the folders that have such a log, sorted.
func (d directory) tableKeys(files []Object, log string) []string {
	if strings.Contains(d.pattern, log) {
		return nil // The glob asks for the log itself.
	}
	var keys []string
	for _, file := range files {
		key := "/" + d.key(file)
		end := strings.Index(key, "/"+log+"/")
		if end >= 0 {
			keys = append(keys, key[1:end+1])
		}
	}
	slices.Sort(keys)
	isPart := func(key string) bool { return d.pattern != "" && !matchesKey(d.pattern, key+log) }
	return slices.DeleteFunc(slices.Compact(keys), isPart)
}

// takeFolder returns the folder with that key, and the files that do not lie in it.
func (d directory) takeFolder(key string, files []Object) (folder TableFolder, others []Object) {
	folder = TableFolder{Name: d.base + key, Listed: map[string]Object{}, stat: d.stat}
	for _, file := range files {
		if name, ok := strings.CutPrefix(d.key(file), key); ok {
			folder.Listed[name] = file
		} else {
			others = append(others, file)
		}
	}
	return folder, others
}
