package onlynew

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unnest/unnest/source"
)

func isRemote(place string) bool { return strings.Contains(place, "://") }

// places gives a file the same key, however it is named and from whichever folder.
type places struct {
	// folders maps a folder as it was named to the start of its files' keys.
	folders map[string]string
}

// keyOf returns the key of an input, or nothing if that stands for an empty directory.
func (p *places) keyOf(in source.Input, entries map[string]string) string {
	object := in.File.Object()
	if object.Version == "" {
		return ""
	}
	key := p.quickKey(in.Name)
	if isCurrent(entries[key], object) {
		return key
	}
	return p.exactKey(key)
}

// quickKey returns the key of a file, unless the file itself is a link. It asks
// the system only once for each folder.
func (p *places) quickKey(name string) string {
	if isRemote(name) {
		return filePrefix + name
	}
	folder, base := filepath.Split(name)
	start, ok := p.folders[folder]
	if !ok {
		start = filePrefix + strings.TrimSuffix(resolve(folder), string(filepath.Separator)) + string(filepath.Separator)
		if p.folders == nil {
			p.folders = map[string]string{}
		}
		p.folders[folder] = start
	}
	return start + base
}

// exactKey completes the work of quickKey.
func (*places) exactKey(quickKey string) string {
	place := placeOf(quickKey)
	if isRemote(place) {
		return quickKey
	}
	info, err := os.Lstat(place)
	if err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return quickKey
	}
	return filePrefix + resolve(place)
}

// resolve returns the absolute path of name, without links as far as it exists.
func resolve(name string) string {
	if !filepath.IsAbs(name) {
		// Joining would drop a ".." together with a link before it.
		working, _ := os.Getwd() // The listing has already needed it.
		name = working + string(filepath.Separator) + name
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	name = filepath.Clean(name)
	folder := filepath.Dir(name)
	if folder == name {
		return name
	}
	return filepath.Join(resolve(folder), filepath.Base(name))
}

// isGone reports whether a place is known to have no file.
func isGone(place string) bool {
	if isRemote(place) {
		return false
	}
	_, err := os.Stat(place)
	return errors.Is(err, fs.ErrNotExist)
}

// packedExtensions are those that programs add to the name of a file that they compress.
var packedExtensions = []string{"gz", "gzip", "zst", "zstd", "bz2", "xz"}

func isPacked(name string) bool {
	return slices.Contains(packedExtensions, strings.TrimPrefix(filepath.Ext(name), "."))
}

// hasUnpackedTwin reports whether a place is like a.log.gz, and a.log is there too.
func hasUnpackedTwin(place string) bool {
	return isPacked(place) && !isRemote(place) && !isGone(strings.TrimSuffix(place, filepath.Ext(place)))
}

// hasChanged reports whether a local file is no longer as it was listed. A remote
// object is only ever read in the version that was listed.
func hasChanged(place string, listed source.Object) bool {
	if isRemote(place) {
		return false
	}
	info, err := os.Stat(place)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return info.Size() != listed.Size || strconv.FormatInt(info.ModTime().UnixNano(), 10) != listed.Version
}

// quietTime is how long a file must be left alone before it counts as complete.
const quietTime = time.Second

// hasRested reports whether a file is as it was listed, has been so for some time, and
// has no writer. It does not wait.
func hasRested(place string, listed source.Object, atLeast time.Duration) bool {
	if isRemote(place) {
		return true
	}
	return ageOf(listed) >= atLeast && !hasWriter(place) && !hasChanged(place, listed)
}

// ageOf returns the time since a local file was changed. A time far in the future
// comes from another clock, and counts as long ago.
func ageOf(listed source.Object) time.Duration {
	return time.Since(time.Unix(0, modifiedAt(listed))).Abs()
}

// modifiedAt returns the time of a local file, in nanoseconds since 1970.
func modifiedAt(listed source.Object) int64 {
	nanoseconds, _ := strconv.ParseInt(listed.Version, 10, 64)
	return nanoseconds
}

// staysQuiet reports whether a file is still as it was listed once it has been
// left alone for quietTime, and waits for that if need be. An object in a store
// appears only once it is complete.
func staysQuiet(place string, listed source.Object) bool {
	if isRemote(place) {
		return true
	}
	info, err := os.Stat(place)
	if err != nil {
		return true // Nothing more will come under this name.
	}
	// A time in the future comes from another clock, and tells nothing.
	const pause = 5 * time.Millisecond
	age := time.Since(info.ModTime())
	for age >= 0 && age < quietTime && !hasChanged(place, listed) {
		time.Sleep(pause)
		age += pause
	}
	return !hasChanged(place, listed)
}
