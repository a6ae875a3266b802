package cli

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// target is a file, or a directory, that a run writes.
type target struct {
	// place is a path or an S3 URL. An empty one stands for no target.
	place     string
	directory bool
	// root is set where the run leaves all of a directory alone but the folders of that
	// table and of its children.
	root string
}

// target returns the file or directory of d. Standard output and a server have none.
func (d destination) target() target {
	if d.kind == onServer {
		return target{}
	}
	return target{place: d.place, directory: d.kind == inDirectory}
}

// overlapError is the error of a run whose outputs must be left as they are.
type overlapError struct{ error }

func (e overlapError) Unwrap() error { return e.error }

// refuseOverlap refuses a run that would write over what it reads, or write two
// things to one file. stdin says whether it also reads standard input.
func (a *app) refuseOverlap(targets []target, reads []string, stdin bool) error {
	if err := a.findOverlap(targets, reads, stdin); err != nil {
		return overlapError{err}
	}
	return nil
}

func (a *app) findOverlap(targets []target, reads []string, stdin bool) error {
	for i, t := range targets {
		for _, earlier := range targets[:i] {
			// A side file may lie inside the output directory.
			if !earlier.directory && t.holds(earlier.place) {
				return table.Usagef("%s is named for two outputs", t.place)
			}
		}
		if stdin && isFile(t.place, regularFile(a.stdin)) {
			return table.Usagef("the output %s is also standard input", t.place)
		}
		if err := t.refuseInputs(reads); err != nil {
			return err
		}
	}
	return a.refuseRedirect(reads)
}

// mayOverlap names the inputs that the targets or standard output could write to.
// It goes by the listing, and so saves asking the system again about very many files.
func (a *app) mayOverlap(inputs []source.Input, targets []target) []string {
	var outputs []fs.FileInfo
	if redirected := regularFile(a.stdout.to); redirected != nil {
		outputs = append(outputs, redirected)
	}
	for _, t := range targets {
		if t.directory || isS3(t.place) {
			return inputNames(inputs)
		}
		if info, err := os.Stat(t.place); err == nil {
			outputs = append(outputs, info)
		}
	}
	var names []string
	for i := range inputs {
		file := inputs[i].File
		if file == nil || slices.ContainsFunc(outputs, file.MayBe) {
			names = append(names, cmp.Or(inputs[i].Archive, inputs[i].Name))
		}
	}
	return slices.Compact(names)
}

// refuseInputs refuses a target that is, or holds, one of the files that are read.
func (t target) refuseInputs(reads []string) error {
	// What does not exist is no input, and need not be compared with each.
	if _, err := os.Stat(t.place); err != nil && !isS3(t.place) {
		return nil
	}
	for _, name := range reads {
		if !t.holds(name) {
			continue
		}
		if t.directory {
			return table.Usagef("the output %s holds the input %s", t.place, name)
		}
		return table.Usagef("the output %s is also an input", t.place)
	}
	return nil
}

// refuseRedirect refuses a standard output that goes to an input.
func (a *app) refuseRedirect(reads []string) error {
	redirected := regularFile(a.stdout.to)
	for _, name := range reads {
		if isFile(name, redirected) {
			return table.Usagef("standard output goes to %s, which is also an input", name)
		}
	}
	return nil
}

// holds reports whether writing t could change the file or object name.
func (t target) holds(name string) bool {
	if t.place == "" || name == "" {
		return false
	}
	if isS3(t.place) || isS3(name) {
		relative, isBelow := strings.CutPrefix(name, strings.TrimSuffix(t.place, "/")+"/")
		return name == t.place || t.directory && isBelow && t.mayChange(relative)
	}
	if t.directory {
		relative, err := filepath.Rel(resolve(t.place), resolve(name))
		return err == nil && filepath.IsLocal(relative) && t.mayChange(filepath.ToSlash(relative))
	}
	info, err := os.Stat(t.place)
	if err != nil {
		return resolve(t.place) == resolve(name)
	}
	// A device, such as /dev/null, may be named any number of times.
	return info.Mode().IsRegular() && isFile(name, info)
}

// mayChange reports whether the run may write to a name inside its directory.
func (t target) mayChange(name string) bool {
	folder, _, _ := strings.Cut(strings.ToLower(name), "/")
	root := strings.ToLower(t.root)
	return root == "" || folder == root || strings.HasPrefix(folder, root+"__")
}

// isFile reports whether name leads to the given file, which may be nil.
func isFile(name string, file fs.FileInfo) bool {
	if file == nil {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && os.SameFile(info, file)
}

// resolve returns the absolute path of name, without links as far as it exists.
func resolve(name string) string {
	name, _ = filepath.Abs(name)
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	dir := filepath.Dir(name)
	if dir == name {
		return name
	}
	return filepath.Join(resolve(dir), filepath.Base(name))
}
