package oracle

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	foldersAndExtensions = regexp.MustCompile(`^.*/|\.[^/]*$`)
	wordOrNumber         = regexp.MustCompile(`[\pL\p{Nd}]+`)
	numberedWord         = regexp.MustCompile(`^(\pL+)\p{Nd}*$`)
)

// kindOfFile returns the words in the name of a file, without their numbers.
func kindOfFile(name string) string {
	var words []string
	for _, part := range wordOrNumber.FindAllString(foldersAndExtensions.ReplaceAllString(name, ""), -1) {
		if match := numberedWord.FindStringSubmatch(part); match != nil {
			words = append(words, match[1])
		}
	}
	return cmp.Or(strings.Join(words, "_"), "numbered")
}
