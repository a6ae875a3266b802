package onlynew

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Names are files, directories and globs, as paths or as URLs. They tell which files
// would be inputs, whether or not those are there yet.
type Names []name

// name is a fixed place, and a pattern for what lies below it.
type name struct {
	// place has slashes, and none at its end. pattern is empty for a file or a directory.
	place, pattern string
}

// ParseNames finds the places of the names that a user has given.
func ParseNames(given []string) Names {
	var names Names
	for _, text := range given {
		n := name{place: filepath.ToSlash(text)}
		if _, err := os.Stat(text); err != nil && strings.ContainsAny(text, "*?[{") {
			n.place, n.pattern = doublestar.SplitPattern(n.place)
		}
		n.place = comparablePlace(n.place)
		names = append(names, n)
	}
	return names
}

func comparablePlace(name string) string {
	if !isRemote(name) {
		name = filepath.ToSlash(resolve(name))
	}
	return strings.TrimSuffix(name, "/")
}

// Cover reports whether a file with that path or URL would be an input.
func (names Names) Cover(file string) bool { return names.coverPlace(comparablePlace(file)) }

func (names Names) coverPlace(place string) bool {
	place = filepath.ToSlash(place)
	for _, n := range names {
		key, isBelow := strings.CutPrefix(place, n.place+"/")
		if n.pattern == "" && (isBelow || place == n.place) {
			return true
		}
		// A glob that matches a folder stands for all that it holds.
		if isBelow && (doublestar.MatchUnvalidated(n.pattern, key) || doublestar.MatchUnvalidated(n.pattern+"/**", key)) {
			return true
		}
	}
	return false
}

// Within reports whether some of the names lie in a directory.
func (names Names) Within(directory string) bool {
	prefix := comparablePlace(directory) + "/"
	for _, n := range names {
		if strings.HasPrefix(n.place+"/", prefix) {
			return true
		}
	}
	return false
}

// folders returns the local folders that the names lead to without any pattern.
func (names Names) folders() []string {
	var folders []string
	for _, n := range names {
		if isRemote(n.place) {
			continue
		}
		folder := filepath.FromSlash(n.place)
		if info, err := os.Stat(folder); n.pattern == "" && (err != nil || !info.IsDir()) {
			folder = filepath.Dir(folder)
		}
		folders = append(folders, folder)
	}
	return folders
}
