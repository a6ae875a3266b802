package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/table"
)

// compileMerge compiles the options that only a merge has.
func (p *Plan) compileMerge() error {
	p.Newest = p.spec.Newest
	if p.Newest != "" {
		path, ok := columnAsPath(p.Newest)
		if !ok {
			return fmt.Errorf("newest %s: this is no path", p.Newest)
		}
		p.newestPath = path
	}
	for _, given := range p.spec.DeleteWhen {
		path, err := p.parsePath("delete_when", given.Path)
		if err != nil {
			return err
		}
		// Many inputs have no deletion, so a path that matches nothing gets no note.
		p.DeleteWhen = append(p.DeleteWhen, Condition{Path: path, Match: jq.Glob(given.Glob), MatchesNull: given.Glob == "null", Pattern: noPattern})
	}
	return nil
}

// FindColumn returns the column that an entry of the key, or option `newest`,
// names among those of a finished table. It returns nil if there is none.
func (p *Plan) FindColumn(entry string, columns []table.Column) *table.Column {
	entryPath, _ := columnAsPath(entry)
	asRawName := strings.NewReplacer("[]", "", ".", p.spec.FlattenSeparator)
	isNamedPath := func(path string) bool {
		return path == entryPath || path == entryPath+"[]" || path == MetadataPath(entry) || asRawName.Replace(path) == entry
	}
	var byPath *table.Column
	for i := range columns {
		c := &columns[i]
		if c.Name == entry {
			return c
		}
		if byPath == nil && c.TextOf == "" && slices.ContainsFunc(c.Paths, isNamedPath) {
			byPath = c
		}
	}
	return byPath
}
