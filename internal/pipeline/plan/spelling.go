package plan

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/unnest/unnest/spec"
)

// emptyName stands for a key that leaves no name.
const emptyName = "field"

// snakeCase spells a key in lower case with _ between its words. With
// splitDigits, a number after a letter starts a word too.
func snakeCase(key string, splitDigits bool) string {
	if isOneWord(key, splitDigits) {
		return key
	}
	runes := []rune(key)
	name := []rune(signWord(runes))
	var last rune // the last letter or digit
	newWord := false
	for i, r := range runes {
		switch {
		case unicode.IsMark(r):
			// An accent belongs to the letter before it.
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			newWord = newWord || startsWord(last, r, runes[i+1:], splitDigits)
			last = r
		default:
			newWord = true
			continue
		}
		if newWord && len(name) > 0 {
			name = append(name, '_')
		}
		name = append(name, unicode.ToLower(r))
		newWord = false
	}
	if len(name) == 0 {
		return emptyName
	}
	return string(name)
}

// isOneWord reports whether a key is plainly its own snake case, as most are.
func isOneWord(key string, splitDigits bool) bool {
	for _, r := range key {
		letter := 'a' <= r && r <= 'z'
		digit := '0' <= r && r <= '9'
		if !letter && (!digit || splitDigits) {
			return false
		}
	}
	return key != ""
}

// signWord spells the sign of a key such as +1, which would otherwise get the same name as -1.
func signWord(key []rune) string {
	if len(key) < 2 || !unicode.IsDigit(key[1]) {
		return ""
	}
	switch key[0] {
	case '+':
		return "plus"
	case '-':
		return "minus"
	default:
		return ""
	}
}

// startsWord reports whether the letter or digit r, between last and rest, starts a word.
func startsWord(last, r rune, rest []rune, splitDigits bool) bool {
	if !unicode.IsUpper(r) {
		return splitDigits && unicode.IsNumber(r) && unicode.IsLetter(last)
	}
	if unicode.IsUpper(last) {
		return startsLower(rest) // the S of HTTPServer
	}
	return unicode.IsLower(last) || unicode.IsNumber(last)
}

func startsLower(runes []rune) bool {
	i := slices.IndexFunc(runes, func(r rune) bool { return !unicode.IsMark(r) })
	return i >= 0 && unicode.IsLower(runes[i])
}

// repeatNumber matches what a path has after a key that its object repeats.
var repeatNumber = regexp.MustCompile(`#\d+`)

// Spelling returns what the paths have in common that are spellings of each
// other: the same keys but for case, space, _ and -. Where paths share a column
// by their name, it is only their letters and digits.
func (p *Plan) Spelling(path string) string {
	if strings.Contains(path, "#") {
		path = repeatNumber.ReplaceAllString(path, "")
	}
	byName := p.sharesByName()
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' || r == '-' {
			return -1
		}
		if byName && !unicode.IsLetter(r) && !unicode.IsNumber(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, path)
}

// Spelling returns the [Plan.Spelling] of the site's path.
func (s *Site) Spelling() string { return s.plan.Spelling(s.Path) }

// SharesByName reports whether the site may share a column with any path of the
// data that gets its name, as source.type and source_type do in Interloper.
func (s *Site) SharesByName() bool { return s.plan.sharesByName() && !s.Fixed }

func (p *Plan) sharesByName() bool { return p.spec.Preset == spec.PresetInterloper }
