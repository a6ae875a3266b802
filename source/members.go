package source

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/unnest/unnest/table"
)

// archive is one archive while it is being listed.
type archive struct {
	name    string
	kind    archiveKind
	stored  *storage
	spool   *spool
	formats []Format
	// depth counts the archives around it, with which it shares the allowance.
	depth     int
	allowance *allowance

	// members holds its files, in the order in which it has them.
	members []Object
	notes   []table.Note
}

// allowance is what an archive may still hold within the limits.
type allowance struct {
	bytes, byteLimit int64
	members          int
}

// broken returns an object that stands for the archive and its fault.
func (a *archive) broken(cause error) Object {
	if !strings.HasPrefix(cause.Error(), a.name) {
		cause = fmt.Errorf("%s: %w", a.name, cause)
	}
	open := func(context.Context, int64) (io.ReadCloser, error) { return nil, cause }
	return Object{Name: a.name, Version: a.stored.version, Open: open, kind: standIn}
}

// choose reads the list of members, and picks the inputs by the rules of a directory.
func (a *archive) choose(ctx context.Context, pattern string) (listing, error) {
	if a.depth >= maxArchiveDepth {
		return listing{}, fmt.Errorf("%s: archives are nested beyond the limit of %d; %w", a.name, maxArchiveDepth, errArchiveLimit)
	}
	d := a.directory(pattern)
	var err error
	if a.kind == zipArchive {
		err = a.listZip()
	} else {
		err = a.listTar(ctx, d, pattern)
	}
	if err != nil {
		return listing{}, err
	}
	// With its number, a member is known again after its archive has been renamed.
	for i := range a.members {
		a.members[i].Version = a.stored.version + "-" + strconv.Itoa(i)
	}
	a.dropReplaced()

	named := a.name + "/" + pattern
	var files []Object
	for _, member := range a.members {
		if member.Name == named {
			return listingOf(member), nil
		}
		if d.reaches(member) {
			files = append(files, member)
		}
	}
	found, err := d.choose(ctx, files)
	found.notes = table.AddNotes(found.notes, a.notes...)
	return found, err
}

// directory returns the archive, or the fixed base of a pattern inside it, as a directory.
func (a *archive) directory(pattern string) directory {
	fixed, _ := path.Split(fixedPart(pattern + "/"))
	d := directory{base: a.name + "/" + strings.TrimPrefix(fixed, "/"), formats: a.formats}
	if len(fixed) < len(pattern) {
		d.pattern = pattern[len(fixed):]
	}
	d.key = func(member Object) string { return strings.TrimPrefix(member.Name, d.base) }
	d.find = func(folder, pattern string) []Object { return findSorted(a.members, folder, pattern) }
	return d
}

// dropReplaced sorts the members. Of several with one name it keeps the last, as
// unpacking them would.
func (a *archive) dropReplaced() {
	slices.SortStableFunc(a.members, func(x, y Object) int { return strings.Compare(x.Name, y.Name) })
	kept := a.members[:0]
	for i, member := range a.members {
		if i+1 < len(a.members) && a.members[i+1].Name == member.Name {
			a.note("replaced_members", "members of archives that a later one of their name replaces", member.Name)
			continue
		}
		kept = append(kept, member)
	}
	a.members = kept
}

// note counts a member that is passed over.
func (a *archive) note(kind, what, name string) {
	a.notes = table.AddNotes(a.notes, table.Counted(kind, "passed over "+what, 1).WithFirst(name))
}

// noteSpecial counts a member that has no content of its own.
func (a *archive) noteSpecial(name string) {
	a.note("special_members", "links and devices in archives", name)
}

// admit holds an entry of that size against the limits, and returns its whole name.
func (a *archive) admit(entry string, size uint64) (string, error) {
	left := a.allowance
	left.members--
	switch {
	case len(entry) > maxMemberName:
		return "", fmt.Errorf("the name of a member is over the limit of %d bytes", maxMemberName)
	case left.members < 0:
		return "", fmt.Errorf("%s: it has more members than the limit of %d; %w", a.name, maxMembers, errArchiveLimit)
	case size > uint64(left.bytes):
		return "", a.tooLarge()
	}
	left.bytes -= int64(size)
	return a.nameOf(entry), nil
}

func (a *archive) tooLarge() error {
	return fmt.Errorf("%s: it expands beyond the limit of %d MiB for an archive of its size; %w", a.name, a.allowance.byteLimit>>20, errArchiveLimit)
}

// nameOf returns the whole name of an entry. It only ever names the member in
// messages and columns, and never a file on disk.
func (a *archive) nameOf(entry string) string {
	if !utf8.ValidString(entry) {
		// This is the encoding that zip names for them. It takes any bytes.
		entry, _ = charmap.CodePage437.NewDecoder().String(entry)
	}
	return a.name + path.Clean("/"+strings.ReplaceAll(entry, `\`, "/"))
}
