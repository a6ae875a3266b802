package table

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// nullFolder is Hive's word for null, which the readers of its folders know.
	nullFolder = "__HIVE_DEFAULT_PARTITION__"
	// maxFolderBytes is the longest name that common file systems take.
	maxFolderBytes = 255
)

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
		path.WriteString(shortenFolder(escapeFolder(c.Name) + "=" + folderValue(p.Values[i])))
		path.WriteByte('/')
	}
	return path.String()
}

func folderValue(value Cell) string {
	if value.IsNull() {
		return nullFolder
	}
	return escapeFolder(string(value.Text))
}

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
	return fmt.Sprintf("%s~%x", strings.ToValidUTF8(name[:maxFolderBytes/2], ""), hash[:8])
}
