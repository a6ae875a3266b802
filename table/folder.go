package table

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// NullFolder is Hive's word for null in the name of a folder.
const NullFolder = "__HIVE_DEFAULT_PARTITION__"

// ShortenedMark stands between the start of a value that is too long for a folder, and its hash.
const ShortenedMark = "~"

// maxFolderBytes is the longest name that common file systems take.
const maxFolderBytes = 255

// FolderStyle says which characters of a value the name of its folder escapes.
type FolderStyle uint8

const (
	// HiveFolders keep spaces and letters beyond ASCII, since Spark would decode each
	// escaped byte by itself.
	HiveFolders FolderStyle = iota
	// LoggedFolders escape all that a URL would, for a table whose log has the values.
	// In S3, Polars does not find a Delta table's files under any other name.
	LoggedFolders
)

// Folder returns the NAME=VALUE folders for a partition of t, such as "year=2031/city=Oslo/".
// It returns "" for nil. Whatever the values are, each gives exactly one folder,
// with a name that Linux, macOS, Windows and S3 take.
//
// A name may hold %, so a URL must escape it once more.
func (s FolderStyle) Folder(t *Table, p *Partition) string {
	if p == nil {
		return ""
	}
	var path strings.Builder
	for i, c := range t.PartitionBy {
		path.WriteString(shortenFolder(s.name(c.Name, p.Values[i])))
		path.WriteByte('/')
	}
	return path.String()
}

// Fits reports whether the folder for a value of the named column has all of that
// value in its name. [FolderStyle.Folder] shortens any other.
func (s FolderStyle) Fits(column string, value Cell) bool {
	return len(s.name(column, value)) <= maxFolderBytes
}

func (s FolderStyle) name(column string, value Cell) string {
	name := HiveFolders.escape(column) // Polars undoes no escapes here.
	if strings.HasPrefix(name, ".") {
		name = escapeFirst(name) // Readers pass over a hidden folder.
	}
	if value.IsNull() {
		return name + "=" + NullFolder
	}
	text := s.escape(string(value.Text))
	// Readers take these words for null, some of them before they undo the escapes.
	if text == NullFolder || strings.EqualFold(text, "null") {
		text = escapeFirst(text)
	}
	return name + "=" + text
}

func escapeFirst(text string) string { return fmt.Sprintf("%%%02X%s", text[0], text[1:]) }

func (s FolderStyle) escape(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		c := text[i]
		// Windows drops these from the end of a name.
		isDropped := i == len(text)-1 && (c == '.' || c == ' ')
		if s.isSpecial(c) || isDropped {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// isSpecial reports whether a byte must be escaped. In both styles that holds for those
// that mean something in a path, a glob or a URL.
func (s FolderStyle) isSpecial(c byte) bool {
	switch {
	case c >= utf8.RuneSelf:
		return s == LoggedFolders
	case s == LoggedFolders:
		return !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c)) && strings.IndexByte("-._", c) < 0
	default:
		return unicode.IsControl(rune(c)) || strings.IndexByte("\"#%'*+/:<=>?[\\]^{|}", c) >= 0
	}
}

// shortenFolder cuts a name that is too long, and ends it with a hash of the whole.
func shortenFolder(name string) string {
	if len(name) <= maxFolderBytes {
		return name
	}
	start := name[:maxFolderBytes/2]
	for start != "" && !endsBetweenLetters(start) {
		start = start[:len(start)-1]
	}
	hash := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%s%x", start, ShortenedMark, hash[:8])
}

// endsBetweenLetters reports whether a reader can decode the start of a name.
func endsBetweenLetters(start string) bool {
	plain, err := url.PathUnescape(start)
	return err == nil && utf8.ValidString(plain)
}
