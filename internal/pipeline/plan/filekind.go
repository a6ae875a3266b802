package plan

import (
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// FileKind stands in the option split_by for the [KindOfFile] that a record is in.
const FileKind = "{kind}"

// KindOfFile returns what the name of a file says of its records. That leaves out
// the folders, the extensions, and the numbers, dates and hashes which tell the
// files of one kind apart: export/likes-2.json.gz holds likes.
func KindOfFile(name string) string {
	base, _, _ := strings.Cut(path.Base(filepath.ToSlash(name)), ".")
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var words []string
	for word := range strings.FieldsFuncSeq(base, isSeparator) {
		word = strings.TrimRightFunc(word, unicode.IsDigit)
		if word != "" && !strings.ContainsFunc(word, unicode.IsDigit) {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return "numbered"
	}
	return strings.Join(words, "_")
}
