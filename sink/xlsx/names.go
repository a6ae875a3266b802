package xlsx

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// sheetName returns a name that Excel takes for a sheet. It leaves its own
// results as they are.
func sheetName(name string) string {
	name = replaceRefused(name)
	if name == "" || strings.EqualFold(name, "History") {
		return name + "_" // Excel keeps History for itself.
	}
	return shorten(name)
}

// replaceRefused replaces the characters that a sheet's name must not have.
func replaceRefused(name string) string {
	text := []byte(strings.Map(func(r rune) rune {
		if r < ' ' || r == 0xFFFE || r == 0xFFFF || strings.ContainsRune(`[]:*?/\`, r) {
			return '_'
		}
		return r
	}, name))
	for i := range text {
		atEnd := i == 0 || i == len(text)-1
		if text[i] == '\'' && atEnd {
			text[i] = '_'
		}
		// Excel would read this as the code of another character.
		if looksEscaped(text[i:]) {
			text[i] = '-'
		}
	}
	return string(text)
}

// shorten keeps the end of a long name, because the tables of one run differ
// there. That also keeps the suffix which tells two equal names apart. A short
// root name stays in front if the last step of the path still fits beside it.
func shorten(name string) string {
	const gap, step, shortRoot = "~", "__", 10
	if excelLength(name) <= maxSheetNameLength {
		return name
	}
	room := maxSheetNameLength - len(gap)

	steps := strings.Split(name, step)
	root, last := steps[0], steps[len(steps)-1]
	if excelLength(root) > shortRoot || excelLength(root+last) > room {
		root = ""
	}
	return root + gap + ending(name, room-excelLength(root))
}

// ending returns the end of name that fits in room. It starts at a word, unless
// that would waste more than half of the room.
func ending(name string, room int) string {
	start := len(name)
	for start > 0 {
		_, size := utf8.DecodeLastRuneInString(name[:start])
		if excelLength(name[start-size:]) > room {
			break
		}
		start -= size
	}
	end := name[start:]
	if strings.HasSuffix(name[:start], "_") && !strings.HasPrefix(end, "_") {
		return end
	}
	_, words, _ := strings.Cut(end, "_")
	words = strings.TrimLeft(words, "_")
	if excelLength(words) < room/2 {
		return end
	}
	return words
}

// excelLength counts text as Excel does, in UTF-16 units.
func excelLength[T string | []byte](text T) int {
	length := 0
	for _, r := range string(text) {
		length += utf16.RuneLen(r)
	}
	return length
}

// columnLetters returns the name of the column at index i: A to Z, then AA.
func columnLetters(i int) string {
	last := string(rune('A' + i%26))
	if i < 26 {
		return last
	}
	return columnLetters(i/26-1) + last
}
