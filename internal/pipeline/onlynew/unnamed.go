package onlynew

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/unnest/unnest/source"
)

// The lines that a log got between the last run and its rotation lie in a file that
// the user may not have named. This file adds such files to a run that ends. It asks
// for more proof than a [Follower] does, since report.1.csv may as well be unrelated
// to a report.csv that was exported again.

// addUnnamed puts before each log that was rotated the files that it has gone to.
func (s *Selection) addUnnamed(ctx context.Context) error {
	folders := rotatedNames{}
	var files []*file
	for _, f := range s.files {
		rotated, err := s.rotatedFrom(ctx, f, folders)
		if err != nil {
			return err
		}
		for _, r := range rotated {
			s.listed[r.key] = r
		}
		files = append(append(files, rotated...), f)
	}
	s.files = files
	return nil
}

// rotatedFrom returns the files that f has been rotated to since the last run and that
// are no inputs, the oldest first. It returns none unless one of them starts with all
// that was taken from f.
func (s *Selection) rotatedFrom(ctx context.Context, f *file, folders rotatedNames) ([]*file, error) {
	stored, wasKnown := s.entries[f.key]
	if !wasKnown || !f.isText() || f.Archive != "" || isRemote(f.Name) {
		return nil, nil
	}
	last, err := parseEntry(f.key, stored)
	if err != nil {
		return nil, err
	}
	// Every file starts with an empty one, so there only names can tell of a rotation.
	wasEmpty := last.taken.size == 0
	if f.startsWith(f.key) && !wasEmpty {
		return nil, nil
	}

	members, err := s.changedSince(ctx, f, last, folders.of(placeOf(f.key), wasEmpty))
	if err != nil {
		return nil, err
	}
	var rotated []*file
	for _, m := range members {
		rotated = append(rotated, newFile(m.Input, m.key))
	}
	rotated, err = s.matchAll(ctx, rotated)
	if err != nil {
		return nil, err
	}
	if wasEmpty {
		return slices.DeleteFunc(rotated, func(r *file) bool { return r.isCopyOf(ctx, f) }), nil
	}
	if !slices.ContainsFunc(rotated, func(r *file) bool { return r.startsWith(f.key) }) {
		return nil, nil
	}
	return rotated, nil
}

// changedSince returns an input in the format of log for each place that is no input
// yet, and is not older than the entry of log. The oldest comes first.
func (s *Selection) changedSince(ctx context.Context, log *file, last entry, places []string) ([]*member, error) {
	lastSeen, _ := strconv.ParseInt(last.version, 10, 64) // Without a time, no file is older.
	var members []*member
	for _, place := range places {
		m := &member{Input: log.Input, key: filePrefix + place}
		_, isInput := s.listed[m.key]
		if isInput || hasUnpackedTwin(place) {
			continue
		}
		object, err := findObject(ctx, source.Options{KeepArchives: true}, place)
		if err != nil {
			return nil, err
		}
		// [Selection.read] makes the input read from its File.
		m.File = log.File.Rotated(object)
		m.Name = place
		m.Size = object.Size
		if m.modified() >= lastSeen && !isCurrent(s.entries[m.key], object) {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, byAge)
	return members, nil
}

// isCopyOf reports whether all the text of f is also the start of log. A fault in
// either is left for the run to report.
func (f *file) isCopyOf(ctx context.Context, log *file) bool {
	whole, err := digestOf(ctx, f.File.Text)
	if err != nil {
		return false
	}
	matches, _ := matchesOf(ctx, log.File, []match{{entry: entry{taken: whole}}})
	return len(matches) > 0
}

// startsWith reports whether f has matched the entry with that key.
func (f *file) startsWith(key string) bool {
	return slices.ContainsFunc(f.matches, func(m match) bool { return m.key == key })
}

// rotatedNames has the names in each folder that look rotated, by the name that they
// would have had before. So a folder is listed only once.
type rotatedNames map[string]map[string][]string

// of returns the places whose names look like rotations of a log. onlyCertain leaves
// out those that a file may also be given at first, such as app.1.log.
func (r rotatedNames) of(log string, onlyCertain bool) (places []string) {
	folder, base := filepath.Split(log)
	if r[folder] == nil {
		r[folder] = listRotatedNames(folder)
	}
	for _, name := range r[folder][base] {
		_, isCertain := unrotated(name)
		if isCertain || !onlyCertain {
			places = append(places, folder+name)
		}
	}
	return places
}

func listRotatedNames(folder string) map[string][]string {
	names := map[string][]string{}
	entries, _ := os.ReadDir(folder) // A file may be readable in a folder that is not.
	for _, entry := range entries {
		base, _ := unrotated(entry.Name())
		if base != entry.Name() && entry.Type().IsRegular() {
			names[base] = append(names[base], entry.Name())
		}
	}
	return names
}
