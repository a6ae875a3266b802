package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/unnest/unnest/table"
)

// Object is a file, a remote object or a stream.
type Object struct {
	// Name is its path or URL.
	Name string
	// Archive names the file or stream that holds a member of an archive, and is
	// empty for any other object. The member's Name is that and its path inside.
	Archive string
	// Size is the number of bytes as stored, or 0 for a stream.
	Size int64
	// Version changes with the content. It is empty for a stream.
	Version string
	// Partition becomes [Input.Partition]. [Options.List] fills it for an object
	// that it finds through a directory or a glob.
	Partition []Folder
	// Formerly, if set, is the name that a rotated file had, which picks its format.
	Formerly string
	// Logged is set for a file that the log of a table lists.
	Logged *Logged
	// Open reads the stored bytes from an offset on, which for a stream is 0.
	Open func(ctx context.Context, offset int64) (io.ReadCloser, error)

	// table, if set, replaces the table name that Name gives.
	table string
	// local is set for a local file.
	local fs.FileInfo
	// blank marks the object that stands for an empty directory.
	blank bool
	// streamed marks a member of an archive that came from a stream.
	streamed bool
	// kind is set where the content has shown what the name does not.
	kind archiveKind
	// waits and notes become the fields of [Input] with those names.
	waits bool
	notes []table.Note
}

// ErrChanged is in the error for an object of a [Store] that no longer has the version that was listed.
var ErrChanged = errors.New("the object changed while it was being read")

// Store holds objects that are named by URLs.
type Store interface {
	// Stat returns one object, or an error that is [io/fs.ErrNotExist].
	Stat(ctx context.Context, url string) (Object, error)
	// List returns every object whose URL starts with prefix.
	List(ctx context.Context, prefix string) ([]Object, error)
}

// globCharacters make a name a pattern, unless something has that very name.
const globCharacters = "*?[{"

// List finds the objects that names stand for. A name is "-", or a file, a
// directory or a glob, as a path or as a URL. The objects of one name are sorted.
//
// Directories and globs leave out hidden files, the markers of jobs, and files
// that are plainly no data. A table whose log says which of its files count
// stands for those, if a format has its [LogReader], and is refused otherwise. A
// file that is named is always listed.
//
// A zip or tar archive stands for its members, as a directory does, and a name may
// go on inside it: export.zip/posts/*.json. Members that cannot be read in place
// are copied to one scratch file, which is freed with the last of the objects.
func (o Options) List(ctx context.Context, names ...string) ([]Object, error) {
	var all []Object
	var notes []table.Note
	archives := &unarchiver{options: o, spool: &spool{dir: o.TempDir}, waitsForStream: len(names) == 1 && !o.Endless}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		found, err := archives.list(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, found.objects...)
		notes = table.AddNotes(notes, found.notes...)
	}
	if len(all) > 0 {
		all[0].notes = notes
	}
	return all, nil
}

// listing is what one name stands for.
type listing struct {
	objects []Object
	notes   []table.Note
}

func listingOf(object Object) listing { return listing{objects: []Object{object}} }

// list finds what one name stands for, without a look into archives.
func (o Options) list(ctx context.Context, name string) (listing, error) {
	if name == "-" && o.Stdin != nil {
		return listingOf(stdinObject(o.Stdin)), nil
	}
	scheme, _, isURL := strings.Cut(name, "://")
	if !isURL {
		return o.listLocal(ctx, name)
	}
	store := o.Stores[scheme]
	if store == nil {
		// The message leaves out the rest of the URL, which may hold a password.
		return listing{}, table.Usagef("cannot read %s:// URLs; download the data and pipe it in", scheme)
	}
	return o.listRemote(ctx, store, name)
}

func sortByName(objects []Object) {
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Name, b.Name) })
}

// nameTables names the table after a directory, not after its first file.
func nameTables(objects []Object, directory string) {
	for i := range objects {
		objects[i].table = directory
	}
}
