package manifest

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Files is a set of a directory's files.
type Files struct {
	Names  []string `json:"names,omitempty"`
	Series []Series `json:"series,omitempty"`
}

// Series is the parts of one table whose numbers lie in a span. Only a listing of
// the table's folder tells which there are.
type Series struct {
	Table string `json:"table"`
	// Depth counts the partition folders between the table's folder and a part.
	Depth     int    `json:"depth,omitempty"`
	Extension string `json:"extension"`
	Span
}

// PartName returns the name of a part. folder is that of its partition, or empty.
func PartName(table, folder string, number int, extension string) string {
	return fmt.Sprintf("%s/%spart-%05d%s", table, folder, number, extension)
}

// PartNumber is the inverse of [PartName].
func PartNumber(name string) (number int, isPart bool) {
	folder, file := path.Split(name)
	_, err := fmt.Sscanf(file, "part-%d", &number)
	return number, folder != "" && err == nil
}

// Has reports whether a file is one of the series.
func (s Series) Has(name string) bool {
	rest, inTable := strings.CutPrefix(name, s.Table+"/")
	if !inTable {
		return false
	}
	folder, _ := path.Split(rest)
	// A folder without a value in its name, such as a backup, is the user's.
	inPartition := strings.Count(folder, "/") == s.Depth && (s.Depth == 0 || strings.ContainsAny(folder, "=~"))
	number, isPart := PartNumber(name)
	return inPartition && isPart && s.First <= number && number <= s.Last && name == PartName(s.Table, folder, number, s.Extension)
}

// Test returns a function that reports whether a file is in the set.
func (f Files) Test() func(name string) bool {
	named := make(map[string]bool, len(f.Names))
	for _, name := range f.Names {
		named[name] = true
	}
	return func(name string) bool {
		return named[name] || slices.ContainsFunc(f.Series, func(s Series) bool { return s.Has(name) })
	}
}

// Outside returns those of names that are not in the set.
func (f Files) Outside(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), f.Test())
}

// check fails unless each file stays inside the directory on every system, and is
// that of a table or a segment of the checkpoint.
func (f Files) check() error {
	names := slices.Clone(f.Names)
	for _, s := range f.Series {
		names = append(names, PartName(s.Table, "", s.First, s.Extension))
	}
	for _, name := range names {
		isOwn := strings.HasPrefix(strings.ToLower(name), Prefix)
		if !staysInside(name) || isOwn && !strings.HasPrefix(name, SegmentPrefix) {
			return fmt.Errorf("it is damaged: it lists %q, which is not a table's file inside its directory", name)
		}
	}
	return nil
}

func staysInside(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, `\:`)
}
