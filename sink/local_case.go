package sink

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The usual disks of macOS and Windows take city=Oslo and city=OSLO for one folder. The
// rows of one partition would then overwrite those of the other, or show under its value.

// checkFolders fails if the disk would put any of the files into the folder of another partition.
func (d *directory) checkFolders(files []string) error {
	l, onDisk := d.store.(local)
	if !onDisk {
		return nil
	}
	folder, other := findTwinFolder(os.DirFS(l.Locate(".")), files, l.ignoresCase)
	if folder == "" {
		return nil
	}
	return fmt.Errorf("the disk of %s does not tell the partition %q from %q; write to one that heeds case, to S3 or to Delta Lake", l, folder, other)
}

// findTwinFolder returns a partition's folder that disk takes for another one, which is
// there or comes with the files. ignoresCase is asked only about those that come.
func findTwinFolder(disk fs.FS, files []string, ignoresCase func() bool) (folder, other string) {
	folders := map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(file); strings.Contains(dir, "/"); dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	coming := map[string]string{}
	listed := map[string][]fs.DirEntry{}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if other, ok := coming[foldName(folder)]; ok && ignoresCase() {
			return folder, other
		}
		coming[foldName(folder)] = folder

		// A disk that heeds case hardly ever has this name, and so need not be listed.
		parent, name := path.Dir(folder), path.Base(folder)
		if _, err := fs.Stat(disk, parent+"/"+strings.Map(otherCase, name)); err != nil {
			continue
		}
		if _, err := fs.Stat(disk, folder); err != nil {
			continue
		}
		if listed[parent] == nil {
			listed[parent], _ = fs.ReadDir(disk, parent) // What cannot be listed shows no twin.
		}
		if twin := onlyTwin(listed[parent], name); twin != "" {
			return folder, parent + "/" + twin
		}
	}
	return "", ""
}

// onlyTwin returns the entry that is name in another spelling, unless name itself is there.
func onlyTwin(entries []fs.DirEntry, name string) string {
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
		return ""
	}
	for _, e := range entries {
		if foldName(e.Name()) == foldName(name) {
			return e.Name()
		}
	}
	return ""
}

func foldName(name string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(name))) }

func otherCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// ignoresCase tries the disk out, in the nearest folder that is there already.
func (l local) ignoresCase() bool {
	for dir := l.Locate("."); ; dir = filepath.Dir(dir) {
		probe, err := os.MkdirTemp(dir, ".unnest-case")
		if os.IsNotExist(err) && dir != filepath.Dir(dir) {
			continue
		}
		if err != nil {
			return false // Writing the files will fail too, with a better message.
		}
		_, err = os.Stat(filepath.Join(dir, strings.ToUpper(filepath.Base(probe))))
		_ = os.Remove(probe) // An empty hidden folder harms no reader.
		return err == nil
	}
}
