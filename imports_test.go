package unnest_test

import (
	"errors"
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/unnest/unnest"

// layers lists the packages from the top down. A package may import those of
// its own layer and of the layers below it; its tests may import any.
//
// "dir/*" is every package below dir that has no more exact entry.
var layers = []struct {
	name     string
	packages []string
}{
	// Nothing is above these, so only tests can import them.
	{"the test kit", []string{"internal/testkit/*", "sink/internal/sample", "source/internal/sourcetest"}},

	{"the command", []string{"cmd/*", "cli"}},
	{"the library's face", []string{".", "arrowio"}},
	{"the commands' work", []string{"internal/command/*"}},
	{"the sources and sinks", []string{"source/*", "feed/*", "sink", "sink/*", "s3", "internal/deltalog", "internal/govalue", "internal/spool"}},

	// A stage of the pipeline may use the stages that come before it.
	{"the engine", []string{"internal/pipeline/engine"}},
	{"the choice of what is new", []string{"internal/pipeline/onlynew"}},
	{"the layout stage", []string{"internal/pipeline/layout"}},
	{"the partition of a row", []string{"internal/pipeline/partition"}},
	{"the row store", []string{"internal/pipeline/rowstore"}},
	{"the shred stage", []string{"internal/pipeline/shred"}},
	{"what a stored column can take", []string{"internal/pipeline/drift"}},
	{"the profile", []string{"internal/pipeline/profile"}},
	{"the messages of brokers", []string{"internal/pipeline/message"}},
	{"the cut stage", []string{"internal/pipeline/cut"}},
	{"the plan and the report", []string{"internal/pipeline/plan", "internal/pipeline/report"}},

	// Package source says what an input is, so the pipeline needs it.
	{"the spec and the inputs", []string{"spec", "internal/config", "internal/rule", "source", "feed"}},
	{"the helpers that use table's types", []string{
		"internal/data/arrowbatch", "internal/data/columnar", "internal/data/conform", "internal/data/draft", "internal/data/manifest",
		"internal/data/mergekey", "internal/data/parts", "internal/data/untyped", "internal/data/vector", "internal/plumbing/tree",
	}},
	{"the table", []string{"table"}},
	{"the data", []string{"internal/data/*"}},
	{"the plumbing", []string{"internal/plumbing/*"}},
}

func TestImportsRunDownwards(t *testing.T) {
	imports := importsByPackage(t)
	used := map[string]bool{}
	for _, importer := range slices.Sorted(maps.Keys(imports)) {
		from, entry := layerOf(importer)
		if from < 0 {
			t.Errorf("%s is in no layer", importer)
			continue
		}
		used[entry] = true
		for _, imported := range imports[importer] {
			to, _ := layerOf(imported)
			if to >= 0 && to < from {
				t.Errorf("%s (%s) imports %s (%s), which is above it", importer, layers[from].name, imported, layers[to].name)
			}
		}
	}
	for _, layer := range layers {
		for _, entry := range layer.packages {
			if !used[entry] {
				t.Errorf("%s, in %s, matches no package", entry, layer.name)
			}
		}
	}
}

// layerOf returns the position of a package's layer, or -1, and the entry that
// puts it there. The longest entry that matches is the most exact.
func layerOf(dir string) (position int, match string) {
	position = -1
	for i, layer := range layers {
		for _, entry := range layer.packages {
			if entry == dir {
				return i, entry
			}
			prefix, isWildcard := strings.CutSuffix(entry, "*")
			if isWildcard && strings.HasPrefix(dir, prefix) && len(entry) > len(match) {
				position, match = i, entry
			}
		}
	}
	return position, match
}

// importsByPackage returns what each package of the module imports from the
// module, on any system and without its tests. Packages are named by folder.
func importsByPackage(t *testing.T) map[string][]string {
	t.Helper()
	everySystem := build.Default
	everySystem.UseAllFiles = true
	imports := map[string][]string{}
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir != "." && isOutsideTheModule(dir) {
			return filepath.SkipDir
		}
		pkg, err := everySystem.ImportDir(dir, 0)
		if _, isEmpty := errors.AsType[*build.NoGoError](err); isEmpty {
			return nil
		}
		if err != nil {
			return err
		}
		imports[filepath.ToSlash(dir)] = foldersInModule(pkg.Imports)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

// isOutsideTheModule reports whether the go command's ./... passes over a folder.
func isOutsideTheModule(dir string) bool {
	name := filepath.Base(dir)
	if name == "testdata" || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") {
		return true
	}
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

func foldersInModule(importPaths []string) []string {
	var folders []string
	for _, path := range importPaths {
		if path == module {
			folders = append(folders, ".")
		} else if folder, ok := strings.CutPrefix(path, module+"/"); ok {
			folders = append(folders, folder)
		}
	}
	return folders
}
