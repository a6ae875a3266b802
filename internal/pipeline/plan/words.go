package plan

import (
	"strings"

	"github.com/unnest/unnest/internal/data/untyped"
)

// Words is a set of texts, which tells most others apart by their first byte.
type Words struct {
	all map[string]bool
	// starts has the bytes that a word can start with in JSON.
	starts [256]bool
	// AnyIsBare is set where one may be a number, a boolean or an object, if it stands in a cell.
	AnyIsBare bool
}

// newWords returns nil for an empty list.
func newWords(list []string) *Words {
	if len(list) == 0 {
		return nil
	}
	w := &Words{all: map[string]bool{}}
	w.starts['\\'] = true // Any character may be escaped.
	for _, word := range list {
		w.all[word] = true
		w.AnyIsBare = w.AnyIsBare || untyped.IsBare([]byte(word)) || strings.HasPrefix(word, "{")
		closed := word + `"`
		w.starts[closed[0]] = true
	}
	return w
}

// MayStartWith reports whether the byte after an opening quote may start a word.
func (w *Words) MayStartWith(c byte) bool { return w.starts[c] }

// Has reports whether text is in the set, which may be nil.
func (w *Words) Has(text []byte) bool { return w != nil && w.all[string(text)] }
