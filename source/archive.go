package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/unnest/unnest/table"
)

// This file reads archives like directories. sniff.go tells what is an archive,
// zip.go and tar.go list the members, members.go picks the inputs among them, and
// spool.go keeps the bytes that cannot be read where they are.

// The limits on an archive, together with all archives inside it.
const (
	maxArchiveDepth = 3
	maxMembers      = 1_000_000
	maxMemberName   = 4096
	// It may expand to freeExpansion, and maxRatio times its size beyond that.
	// Deflate cannot reach this ratio unless members overlap or archives nest.
	freeExpansion = 256 << 20
	maxRatio      = 1100
)

// errArchiveLimit is in the error for an archive that goes past one of those.
var errArchiveLimit = errors.New("unpack it first")

// unarchiver replaces archives with their members, for one call of [Options.List].
type unarchiver struct {
	options Options
	spool   *spool
	// waitsForStream is set where a stream's first bytes are worth waiting for.
	// Beside other inputs, the wait would hold up the news of their faults.
	waitsForStream bool
}

// list is [Options.list] with a look into archives.
func (u *unarchiver) list(ctx context.Context, name string) (listing, error) {
	found, err := u.options.list(ctx, name)
	if err != nil {
		return u.listInside(ctx, name, err)
	}
	if len(found.objects) == 1 && u.mayBeArchive(found.objects[0]) {
		if err := sniff(ctx, &found.objects[0]); err != nil {
			return listing{}, err
		}
	}
	return u.expand(ctx, found, "", nil)
}

// mayBeArchive reports whether only its content can tell that an object is no archive.
func (u *unarchiver) mayBeArchive(object Object) bool {
	if u.options.KeepArchives {
		return false
	}
	if object.Version == "" {
		return u.waitsForStream
	}
	_, extension := splitName(object.Name)
	return object.Size > 0 && kindOf(object) == noArchive && !u.options.knowsExtension(extension)
}

// listInside lists a name that goes on inside an archive. For any other name it
// returns notFound.
func (u *unarchiver) listInside(ctx context.Context, name string, notFound error) (listing, error) {
	outer, pattern := "", filepath.ToSlash(name)
	for kindByName(outer) == noArchive {
		folder, rest, _ := strings.Cut(pattern, "/")
		if rest == "" {
			return listing{}, notFound
		}
		outer = name[:len(name)-len(pattern)+len(folder)]
		pattern = rest
	}
	archives, err := u.options.list(ctx, outer)
	isOther := func(object Object) bool { return kindOf(object) == noArchive }
	if err != nil || slices.ContainsFunc(archives.objects, isOther) {
		return listing{}, notFound
	}
	found, err := u.expand(ctx, archives, strings.TrimSuffix(pattern, "/"), nil)
	if err == nil && len(found.objects) == 0 {
		err = fmt.Errorf("%s: no member matches: %w", name, fs.ErrNotExist)
	}
	return found, err
}

// expand replaces each archive in a listing with its members, or with those that
// match a pattern. outer is the archive that holds the listing, or nil.
func (u *unarchiver) expand(ctx context.Context, found listing, pattern string, outer *archive) (listing, error) {
	isArchive := func(object Object) bool { return kindOf(object) != noArchive }
	if !slices.ContainsFunc(found.objects, isArchive) {
		return found, nil
	}
	all := listing{notes: found.notes}
	for _, object := range found.objects {
		members := listingOf(object)
		if isArchive(object) {
			var err error
			members, err = u.listArchive(ctx, object, pattern, outer)
			if err != nil {
				return listing{}, err
			}
		}
		all.objects = append(all.objects, members.objects...)
		all.notes = table.AddNotes(all.notes, members.notes...)
	}
	return all, nil
}

// listArchive lists the members of one archive. If the archive is broken, it gives
// one object that fails when it is opened, as any other broken file would.
func (u *unarchiver) listArchive(ctx context.Context, object Object, pattern string, outer *archive) (listing, error) {
	if u.options.KeepArchives {
		object.Archive = object.Name
		return listingOf(object), nil
	}
	a, err := u.open(ctx, object, outer)
	if err != nil {
		return listing{}, err
	}
	defer a.stored.release()

	found, err := a.choose(ctx, pattern)
	if err == nil {
		found, err = u.expand(ctx, found, "", a)
	}
	_, isSystemFault := errors.AsType[syscall.Errno](err)
	switch {
	case ctx.Err() != nil:
		return listing{}, context.Cause(ctx)
	case isSystemFault, outer != nil && errors.Is(err, errArchiveLimit):
		return listing{}, err
	case err != nil:
		found = listingOf(a.broken(err))
	case len(found.objects) == 0 && pattern == "":
		found = listingOf(emptyObject(object.Name))
	}

	for i := range found.objects {
		member := &found.objects[i]
		member.Archive = cmp.Or(object.Archive, object.Name)
		member.streamed = object.Version == ""
		member.Partition = slices.Concat(object.Partition, member.Partition)
		if pattern == "" {
			member.table = cmp.Or(object.table, u.tableOf(object.Name))
		}
	}
	return found, nil
}

// tableOf returns the name of an archive without its extensions, as in orders.csv.zip.
func (u *unarchiver) tableOf(name string) string {
	stem, _ := splitName(name)
	if shorter, extension := splitName(stem); u.options.knowsExtension(extension) {
		return shorter
	}
	return stem
}

// open makes an archive ready to be listed. The caller releases its bytes.
func (u *unarchiver) open(ctx context.Context, object Object, outer *archive) (*archive, error) {
	stored, err := u.spool.hold(ctx, object)
	if err != nil {
		return nil, err
	}
	a := &archive{name: object.Name, kind: kindOf(object), stored: stored, spool: u.spool, formats: u.options.Formats}
	if outer == nil {
		limit := freeExpansion + maxRatio*stored.size
		a.allowance = &allowance{bytes: limit, byteLimit: limit, members: maxMembers}
	} else {
		a.depth = outer.depth + 1
		a.allowance = outer.allowance
	}
	return a, nil
}
