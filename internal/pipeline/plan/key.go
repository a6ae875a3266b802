package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/table"
)

// MaxKey is the most columns of a key.
const MaxKey = 32

// compileKey checks the key, and spells each of its columns as a path too.
func (p *Plan) compileKey() error {
	if len(p.Key) > MaxKey {
		return fmt.Errorf("key: at most %d columns", MaxKey)
	}
	for _, name := range p.Key {
		path, ok := columnAsPath(name)
		if !ok {
			return fmt.Errorf("key %s: this is no path", name)
		}
		p.keyPaths = append(p.keyPaths, path)
	}
	return nil
}

// columnAsPath spells the name or path of a column as sites spell their paths.
func columnAsPath(name string) (path string, ok bool) {
	if jq.NamesPath(name) {
		return jq.ColumnPath(name)
	}
	return respell(name), true
}

// KeyAt returns the index in [Plan.Key] of the key that names path, or -1.
func (p *Plan) KeyAt(path string) int { return slices.Index(p.keyPaths, path) }

// findKeyIndex returns the index in [Plan.Key] of the key that names the site, or -1.
func (s *Site) findKeyIndex() int {
	p := s.plan
	for i, name := range p.Key {
		if s.isColumn(name, p.keyPaths[i]) {
			return i
		}
	}
	return -1
}

// isColumn reports whether a column's name, which path spells as a path, means the site.
func (s *Site) isColumn(name, path string) bool {
	if s.yields(name) {
		return false
	}
	byName := !jq.NamesPath(name) && (name == s.Name || name == s.Raw)
	byList := s.kind == Exploded && path+"[]" == s.Path
	return byName || path == s.Path || byList
}

// RootKey names the column in which a child table repeats a key of its root.
func RootKey(key string) string {
	name := "_root_" + key
	if strings.EqualFold(name, table.RootID) {
		// That is the root's _id at every level, so a key named id cannot have it.
		return name + "_2"
	}
	return name
}
