package sink

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/table"
)

// directoryLimits returns the limits of a directory of files in a format. Names
// are held to what every common file system takes, so that the directory is the
// same everywhere and can be copied anywhere.
func directoryLimits(format table.Format) table.Limits {
	limits := format.Limits()
	limits.ManyTables = true
	limits.Partitions = true
	limits.Streams = false // The manifest needs the number of rows; see [table.Amender].
	limits.Table = table.NameLimits{MaxBytes: 200, FoldCase: true, Clean: fileName}
	return limits
}

// fileName makes a table's name safe as that of a file or folder.
func fileName(name string) string {
	// macOS takes the composed and the decomposed form for one name.
	runes := []rune(norm.NFC.String(name))
	for i, r := range runes {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || strings.ContainsRune(`/\:*?"<>|`, r) ||
			i == 0 && strings.ContainsRune(".- ", r) || i == len(runes)-1 && strings.ContainsRune(". ", r) {
			runes[i] = '_'
		}
	}
	name = string(runes)
	if name == "" || isDevice(name) || strings.HasPrefix(strings.ToLower(name), manifest.Prefix) {
		return "table_" + name
	}
	return name
}

// isDevice reports whether Windows keeps the name for a device, which it does
// whatever extension follows.
func isDevice(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	stem = strings.TrimRight(stem, " ")
	if strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT") {
		return slices.Contains(strings.Split("0123456789¹²³", ""), stem[3:])
	}
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem)
}

// checkNames refuses tables whose names were not fitted to directoryLimits.
func checkNames(tables []table.Table) error {
	seen := map[string]bool{}
	for _, t := range tables {
		folded := strings.ToLower(t.Name)
		if fileName(t.Name) != t.Name || seen[folded] {
			return fmt.Errorf("the table name %q is not a safe file name of its own", t.Name)
		}
		seen[folded] = true
	}
	return nil
}

// partName returns the name of the part that takes the rows of t in one partition, which may be nil.
func partName(t *table.Table, partition *table.Partition, n int, format table.Format) string {
	return manifest.PartName(t.Name, table.HiveFolders.Folder(t, partition), n, format.Extension())
}
