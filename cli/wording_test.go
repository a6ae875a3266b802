package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestTheLibraryNamesOptions reads every text in the library's source. None may
// name a flag, and each option that one names must be a flag of the command.
func TestTheLibraryNamesOptions(t *testing.T) {
	flags := (&app{console: &console{}}).rootCommand().Flags()
	ownFlag := regexp.MustCompile(`--([a-z][a-z0-9-]+)`)
	named := 0
	for path, texts := range libraryTexts(t) {
		for _, text := range texts {
			for _, match := range ownFlag.FindAllStringSubmatch(text, -1) {
				if flags.Lookup(match[1]) != nil {
					t.Errorf("%s names the flag %s", path, match[0])
				}
			}
			for _, match := range namedOption().FindAllStringSubmatch(text, -1) {
				named++
				if flags.Lookup(match[1]) == nil {
					t.Errorf("%s names %s, which is no flag", path, match[0])
				}
			}
		}
	}
	if named == 0 {
		t.Error("no text names an option")
	}
}

// libraryTexts returns the string literals of each file that is neither part of
// a command nor a declaration of flags.
func libraryTexts(t *testing.T) map[string][]string {
	texts := map[string][]string{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains([]string{".git", "bench", "cli", "inspect", "spark", "testkit"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		declaresFlags := slices.Contains([]string{"../internal/config/flag.go", "../internal/config/option.go"}, filepath.ToSlash(path))
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || declaresFlags {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				texts[path] = append(texts[path], literal.Value)
			}
		}
		return nil
	})
	equal(t, err, nil)
	return texts
}

func TestReportsNameFlags(t *testing.T) {
	enter(t, texts{"in.csv": "kg\n\"1,5\"\n"})
	run(t, "in.csv --report report.json", 0)
	report := read(t, "report.json")
	equal(t, strings.Count(report, "kg (--decimal-separator ,)"), 2) // in the items and in the message
	equal(t, strings.Contains(report, "wording"), false)
}
