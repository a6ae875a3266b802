package onlynew

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/unnest/unnest/source"
)

// What was written to a log since the last tick may lie in the file that it has been
// rotated to. So a follower looks for such files beside each that it follows, whether
// or not the user's names match them.

// family is a file and what it has been rotated to.
type family struct {
	// base is the place of the file, and live the file. That is nil while there is none.
	base string
	live *member
	// rotated has the oldest first.
	rotated []*member
}

// member is one file of a family.
type member struct {
	source.Input
	key string
	// named is set if the user's names have listed it.
	named bool
}

func (m *member) place() string { return placeOf(m.key) }

func (m *member) modified() int64 { return modifiedAt(m.File.Object()) }

// byAge orders rotated files from the oldest on. Of two with one time, that with the
// higher number is the older.
func byAge(a, b *member) int {
	return cmp.Or(cmp.Compare(a.modified(), b.modified()), strings.Compare(b.key, a.key))
}

func (f *family) members() []*member {
	if f.live == nil {
		return f.rotated
	}
	return append(slices.Clip(f.rotated), f.live)
}

// lacksLive reports whether there is a file at the base that the listing has missed,
// because it came later or because a rotation made the listing fail.
func (f *family) lacksLive() bool {
	if f.live != nil {
		return false
	}
	info, err := os.Stat(f.base)
	return err == nil && info.Mode().IsRegular()
}

const datePattern = `[-._](?:\d{4}-?\d\d-?\d\d(?:[-._T:]?\d+)*Z?|\d{10})`

var (
	// afterName matches app.log.1 and app.log-20310301.
	afterName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+?)(?:\.\d{1,4}|` + datePattern + `)$`) })
	// insideName matches app.1.log and app-2031-03-01.log.
	insideName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.+?)(?:\.\d{1,4}|` + datePattern + `)(\.[A-Za-z]+)$`)
	})
)

// unrotated returns the name that a file would have had before it was rotated or
// packed, or else its own. isCertain says that files are not given such a name at first.
func unrotated(name string) (base string, isCertain bool) {
	if isPacked(name) {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	if parts := afterName().FindStringSubmatch(name); parts != nil {
		return parts[1], true
	}
	if parts := insideName().FindStringSubmatch(name); parts != nil {
		return parts[1] + parts[2], false
	}
	return name, false
}

// baseOf returns the place of the followed file that a place is a rotation of, or else
// that place itself. listed has the inputs by their places.
func (f *Follower) baseOf(place string, listed map[string]*member) string {
	folder, name := filepath.Split(place)
	base, isCertain := unrotated(name)
	switch {
	case base == name:
		return place
	case listed[folder+base] != nil:
		return f.baseOf(folder+base, listed)
	case (isCertain || listed[place] == nil) && f.names.coverPlace(folder+base):
		return folder + base
	}
	return place
}

// findRotated returns the base of each rotated file in some folders, by its place.
func (f *Follower) findRotated(folders []string, listed map[string]*member) (map[string]string, error) {
	bases := map[string]string{}
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			place := filepath.Join(folder, entry.Name())
			isHidden := strings.HasPrefix(entry.Name(), ".") && listed[place] == nil
			if isHidden || !entry.Type().IsRegular() {
				continue
			}
			if base := f.baseOf(place, listed); base != place {
				bases[place] = base
			}
		}
	}
	return bases, nil
}

// directory is what one look at the names and at their folders has shown.
type directory struct {
	families []*family
	// listed has the inputs, and bases the rotated files, by their places.
	listed map[string]*member
	bases  map[string]string
}

// group puts the listed inputs into families, and adds the rotated files.
func (f *Follower) group(ctx context.Context, inputs []*member) (*directory, error) {
	d := &directory{listed: make(map[string]*member, len(inputs))}
	folders := f.names.folders()
	for _, m := range inputs {
		d.listed[m.place()] = m
		if !isRemote(m.place()) {
			folders = append(folders, filepath.Dir(m.place()))
		}
	}
	slices.Sort(folders)
	var err error
	d.bases, err = f.findRotated(slices.Compact(folders), d.listed)
	if err != nil {
		return nil, err
	}

	families := map[string]*family{}
	familyAt := func(base string) *family {
		if families[base] == nil {
			families[base] = &family{base: base}
			d.families = append(d.families, families[base])
		}
		return families[base]
	}
	for _, m := range inputs {
		base := m.place()
		if !isRemote(base) {
			base = f.baseOf(base, d.listed)
		}
		if base == m.place() {
			familyAt(base).live = m
			continue
		}
		familyAt(base)
		d.bases[m.place()] = base // Should it have been renamed since, that must show.
	}
	for _, place := range slices.Sorted(maps.Keys(d.bases)) {
		if err := f.addRotated(ctx, familyAt(d.bases[place]), place, d.listed[place]); err != nil {
			return nil, err
		}
	}
	for _, family := range d.families {
		slices.SortFunc(family.rotated, byAge)
	}
	return d, nil
}

// addRotated adds the file at a place to its family. listed is nil unless it is an input.
func (f *Follower) addRotated(ctx context.Context, to *family, place string, listed *member) error {
	if hasUnpackedTwin(place) {
		return nil // It is being packed, and has nothing that the twin lacks.
	}
	m := &member{key: filePrefix + place, named: listed != nil}
	m.Name = place
	switch {
	case listed != nil:
		m.Name = listed.Name
		m.Partition = listed.Partition
	case to.live != nil:
		m.Partition = to.live.Partition
	case strings.Contains(filepath.Dir(place), "="):
		return nil // Only the next file at the base will tell which folders are columns.
	}
	to.rotated = append(to.rotated, m)
	return f.listRotated(ctx, m, to.base)
}

// listRotated gives a rotated file the input for its present size, in the format of its base.
func (f *Follower) listRotated(ctx context.Context, m *member, base string) error {
	object, err := findObject(ctx, f.source, m.Name)
	if err != nil {
		return err
	}
	object.Partition = m.Partition
	object.Formerly = base
	m.Input, err = f.source.Input(object)
	return err
}

// findObject lists a rotated file, which another rotation may have taken away meanwhile.
func findObject(ctx context.Context, from source.Options, name string) (source.Object, error) {
	objects, err := from.List(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return source.Object{}, errReplaced(name)
	}
	if err != nil {
		return source.Object{}, err
	}
	return objects[0], nil
}

// leaveOutOld takes out the rotated files that were there before following began,
// unless the user has named them. isFirst says that it begins now.
func (t *Tick) leaveOutOld(f *family, isFirst bool) error {
	key := rotatedPrefix + f.base
	stored, isKnown := t.entries[key]
	var newestOld int64
	var err error
	switch {
	case isKnown:
		newestOld, err = strconv.ParseInt(stored, 10, 64)
		if err != nil {
			return errDamaged(f.base, err)
		}
	case isFirst:
		newestOld, err = t.newestOld(f)
		if err != nil || newestOld == 0 {
			return err
		}
		t.change.Set[key] = strconv.FormatInt(newestOld, 10)
	default:
		return nil
	}
	f.rotated = slices.DeleteFunc(f.rotated, func(m *member) bool { return !m.named && m.modified() <= newestOld })
	return nil
}

// newestOld returns the time of the last file that was rotated before following began,
// or 0. If an earlier run has taken from the base, it began with that run.
func (t *Tick) newestOld(f *family) (int64, error) {
	began := int64(-1)
	if stored, isKnown := t.entries[filePrefix+f.base]; isKnown && len(f.rotated) > 0 {
		e, err := parseEntry(filePrefix+f.base, stored)
		if err != nil {
			return 0, err
		}
		began, _ = strconv.ParseInt(e.version, 10, 64) // Without a time, no file is old.
	}
	var newest int64
	for _, m := range f.rotated {
		if !m.named && (began < 0 || m.modified() < began) {
			newest = m.modified()
		}
	}
	return newest, nil
}

// checkAtRest fails if a family has been rotated since it was listed. Its files were
// looked at one after another, and may then not fit together.
func (t *Tick) checkAtRest(f *family, d *directory) error {
	bases, err := t.follower.findRotated([]string{filepath.Dir(f.base)}, d.listed)
	if err != nil {
		return err
	}
	for place, base := range bases {
		if base == f.base && d.bases[place] != base {
			return errReplaced(place)
		}
	}
	if f.lacksLive() {
		return errReplaced(f.base)
	}
	for _, m := range f.members() {
		info, err := os.Stat(m.place())
		if err != nil || !m.File.MayBe(info) {
			return errReplaced(m.Name)
		}
		if opened := t.listed[m.key]; opened != nil {
			if err := opened.snapshot.check(); err != nil {
				return err
			}
		} else if hasChanged(m.place(), m.File.Object()) {
			return errReplaced(m.Name)
		}
	}
	return nil
}
