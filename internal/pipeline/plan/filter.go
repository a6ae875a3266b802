package plan

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
)

// Condition is a test on the value at a path.
type Condition struct {
	Path  jq.Path
	Match func(text []byte) bool
	// MatchesNull is set where the glob is the word null itself.
	MatchesNull bool
	// Pattern is its index in [Plan.Patterns].
	Pattern int
}

func (p *Plan) compileWhere() error {
	for _, given := range p.spec.Where {
		path, err := p.parsePath("where", given.Path)
		if err != nil {
			return err
		}
		pattern := p.addPattern("where", given.Path)
		p.Where = append(p.Where, Condition{Path: path, Match: jq.Glob(given.Glob), Pattern: pattern})
	}
	return nil
}

func (p *Plan) compileSplit() error {
	text := p.spec.SplitBy
	if text == "" {
		return nil
	}
	path, err := p.parsePath("split_by", text)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(path, isWildcard) {
		return fmt.Errorf("split_by %s: the path must name one value, without [] or *", text)
	}
	p.SplitBy = path
	p.SplitsByFile = text == FileKind
	p.SplitPattern = p.addPattern("split_by", text)
	return nil
}
