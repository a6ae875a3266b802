package inspect

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/data/jq"
)

// A data frame has a list for each column, and a header with their names. No rule
// reads those while it runs, so the names are put into the flag. That is right only
// if every frame has had the same ones.

// mostHeaders is the most lists at one path whose names are compared.
const mostHeaders = 100

// headerNames sums up the names in the lists at a path.
type headerNames struct {
	// first has those of the first list, as a JSON list.
	first string
	// vary is set once a list had others, or was not looked at.
	vary bool
}

func (h *headerNames) add(later headerNames) {
	if h.first == "" {
		h.first = later.first
	}
	h.vary = h.vary || later.vary || later.first != "" && later.first != h.first
}

// addNames notes the names in the valid list of n that stands from p to end.
func (w *walker) addNames(n *node, p, end int) {
	if n.names.vary || n.lists > mostHeaders || end-p > longestHeader {
		n.names.vary = true
		return
	}
	path := jq.Path{{Kind: jq.Item}}
	if w.text.At(w.text.Space(p+1)) == '{' {
		path = append(path, jq.Step{Key: "name"})
	}
	var names []string
	w.text.Find(p, path, func(start, end int) bool {
		names = append(names, string(w.text.Slice(start, end)))
		return false
	}, nil)
	n.names.add(headerNames{first: "[" + strings.Join(names, ",") + "]"})
}

// steadyNames returns the names that each list of n has had for all its items, or nil.
func (n *node) steadyNames() []string {
	var names []string
	if n.names.vary || n.lists > mostHeaders || json.Unmarshal([]byte(n.names.first), &names) != nil {
		return nil
	}
	if int64(len(names)) != n.longest || n.shortest != n.longest || !areDistinctNames(names) {
		return nil
	}
	return names
}

// areDistinctNames reports whether no name is empty, and none stands twice.
func areDistinctNames(names []string) bool {
	seen := map[string]bool{"": true}
	for _, name := range names {
		if seen[name] {
			return false
		}
		seen[name] = true
	}
	return true
}

// indexFlag returns the flag that gives a column to each item of a list, named as in
// the header if that is safe.
func (a *adviser) indexFlag(list, header *node) config.Setting {
	path := a.rulePath(list)
	names := header.steadyNames()
	// Frames that have not been seen may have other columns, and a stored choice meets those.
	mayMeetOthers := a.isSample || a.Limits.Checkpoints
	if names == nil || mayMeetOthers {
		return flag("index", path)
	}
	spelled, _ := json.Marshal(names) // They have come from JSON.
	return flag("paths", path+"={as: index, names: "+string(spelled)+"}")
}
