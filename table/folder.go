package table

import (
	"crypto/sha256"
	"fmt"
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

// Folder returns Hive's folders for a partition of t, such as "year=2031/city=Oslo/".
// It returns "" for nil. Whatever the values are, each gives exactly one folder,
// with a name that Linux, macOS, Windows and S3 take.
//
// A name may hold % and any letter, so a URL must escape it once more.
func (t *Table) Folder(p *Partition) string {
	if p == nil {
		return ""
	}
	var path strings.Builder
	for i, c := range t.PartitionBy {
		path.WriteString(shortenFolder(folderName(c.Name, p.Values[i])))
		path.WriteByte('/')
	}
	return path.String()
}

// FitsFolder reports whether the folder for a value of the named column has all of
// that value in its name. [Table.Folder] shortens any other.
func FitsFolder(column string, value Cell) bool {
	return len(folderName(column, value)) <= maxFolderBytes
}

func folderName(column string, value Cell) string {
	name := escapeFolder(column)
	if strings.HasPrefix(name, ".") {
		name = escapeFirst(name) // Readers pass over a hidden folder.
	}
	if value.IsNull() {
		return name + "=" + NullFolder
	}
	text := escapeFolder(string(value.Text))
	// Readers take these words for null, some of them before they undo the escapes.
	if text == NullFolder || strings.EqualFold(text, "null") {
		text = escapeFirst(text)
	}
	return name + "=" + text
}

func escapeFirst(text string) string { return fmt.Sprintf("%%%02X%s", text[0], text[1:]) }

// escapeFolder writes %XX for the characters that mean something in a path, a glob
// or a URL. Letters beyond ASCII stay, since Spark would decode each byte by itself.
func escapeFolder(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		c := text[i]
		isSpecial := c < utf8.RuneSelf && (unicode.IsControl(rune(c)) || strings.IndexByte("\"#%'*+/:<=>?[\\]^{|}", c) >= 0)
		// Windows drops these from the end of a name.
		isDropped := i == len(text)-1 && (c == '.' || c == ' ')
		if isSpecial || isDropped {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// shortenFolder cuts a name that is too long, and ends it with a hash of the whole.
func shortenFolder(name string) string {
	if len(name) <= maxFolderBytes {
		return name
	}
	hash := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%s%x", strings.ToValidUTF8(name[:maxFolderBytes/2], ""), ShortenedMark, hash[:8])
}
