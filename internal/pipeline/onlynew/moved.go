package onlynew

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/unnest/unnest/source"
)

// A file counts as a known one under a new name only if three things hold. It
// starts with all that was taken from the old one, the old one is no longer in its
// place, and there is a clue that they are one file. Equal content is not enough,
// since the reports of two days may well be the same.

// origins lists the entries whose files may have moved, by their clues.
type origins map[string][]match

func (s *Selection) indexOrigins() (origins, error) {
	index := origins{}
	for key, stored := range s.entries {
		f, isListed := s.listed[key]
		isInPlace := isListed && f == nil
		if isInPlace || !isOwnKey(key) {
			continue
		}
		e, err := parseEntry(key, stored)
		if err != nil {
			return nil, err
		}
		if e.taken.size == 0 {
			continue
		}
		place := placeOf(key)
		for _, clue := range append(e.clues(place), "name "+stemOf(place)) {
			index[clue] = append(index[clue], match{key: key, entry: e})
		}
	}
	return index, nil
}

// clues returns what stays the same when a local file is renamed, or is copied
// with its time.
func (e entry) clues(place string) []string {
	if isRemote(place) {
		return nil
	}
	clues := []string{fmt.Sprint("time ", e.version, " ", e.size)}
	if e.identity != unknown {
		clues = append(clues, "identity "+e.identity)
	}
	return clues
}

// endings matches what rotation adds to a name, after its own extension.
var endings = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\.[a-z]+)?(\.\d{1,3})?(\.(` + strings.Join(packedExtensions, "|") + `))?$`)
})

// stemOf returns logs/app for both logs/app.log and logs/app.log.2.gz.
func stemOf(place string) string {
	folder, base := filepath.Split(place)
	return folder + base[:endings().FindStringIndex(base)[0]]
}

// of returns the entries of other places that share a clue with f. A name is a
// clue if it goes on from the old one's stem, as app-2031-03-01.log does.
func (o origins) of(f *file) []match {
	if len(o) == 0 {
		return nil
	}
	place := placeOf(f.key)
	clues := f.entry.clues(place)
	folder, base := filepath.Split(place)
	for end, c := range base {
		if strings.ContainsRune(".-_", c) {
			clues = append(clues, "name "+folder+base[:end])
		}
	}
	var found []match
	for _, clue := range clues {
		for _, origin := range o[clue] {
			if placeOf(origin.key) != place {
				found = append(found, origin)
			}
		}
	}
	slices.SortFunc(found, func(a, b match) int { return strings.Compare(a.key, b.key) })
	return slices.CompactFunc(found, func(a, b match) bool { return a.key == b.key })
}

// hasLeft reports whether the file of an entry is no longer in its place.
func (s *Selection) hasLeft(ctx context.Context, origin match) bool {
	if strings.HasPrefix(origin.key, formerPrefix) {
		return true
	}
	if f := s.listed[origin.key]; f != nil {
		return !f.startsWith(origin.key)
	}
	place := placeOf(origin.key)
	if isRemote(place) {
		return false
	}
	if isGone(place) {
		return true
	}
	// The place is no input of this run, but a new log may have begun there.
	inputs, err := source.Options{}.Inputs(ctx, place)
	if err != nil || len(inputs) != 1 || inputs[0].File == nil || !hasChanged(place, source.Object{Size: origin.size, Version: origin.version}) {
		return false
	}
	matches, err := matchesOf(ctx, inputs[0].File, []match{origin})
	// A file that ends before what was taken is another one, which is being packed.
	return errors.Is(err, source.ErrCutOff) || err == nil && len(matches) == 0
}

// chooseStarts gives each file the longest match that is its to continue, and an
// input for what follows that. It returns the keys of those matches.
func (s *Selection) chooseStarts(ctx context.Context) (continued map[string]bool) {
	continued = map[string]bool{}
	for _, f := range s.files {
		i := slices.IndexFunc(f.matches, func(m match) bool {
			return m.key == f.key || !continued[m.key] && s.hasLeft(ctx, m)
		})
		if i < 0 {
			s.read(f)
			continue
		}
		start := f.matches[i]
		f.start = start
		continued[start.key] = true
		if start.key != f.key {
			s.forget(start.key)
			s.note("moved_inputs", "inputs known under another name, of which only what is new was read", f.Name)
		}
		if start.isAll {
			f.entry.taken = start.taken
			f.entry.lines = start.lines
			f.entry.framing = start.framing
		} else {
			s.read(f)
		}
	}
	return continued
}

// forget removes an entry, unless another is stored under its key.
func (s *Selection) forget(key string) {
	s.change.Remove = append(s.change.Remove, key)
}

// keepReplaced deals with the entries of files that were replaced, and that no
// input has continued.
func (s *Selection) keepReplaced(continued map[string]bool) {
	for _, f := range s.files {
		stored, wasKnown := s.entries[f.key]
		if !wasKnown || continued[f.key] {
			continue
		}
		former := formerPrefix + placeOf(f.key)
		if _, hasRescuedRow := s.change.Set[former]; !hasRescuedRow {
			s.change.Set[former] = stored
		}
		if f.start.key == "" {
			s.note("changed_inputs", "inputs that have changed, and were read again from their start", f.Name)
		}
	}
}
