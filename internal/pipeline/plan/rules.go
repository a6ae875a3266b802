package plan

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/spec"
)

// pathRule is a rule of the spec, compiled.
type pathRule struct {
	rule.Effect
	given rule.Rule
	// written is set for a rule just as the user wrote it, which is reported if it matches nothing.
	written bool
	// firstExpected is the index in [Plan.Patterns] of the first name in Expects.
	firstExpected int
}

func compileRule(given rule.Rule, path jq.Path) (*pathRule, error) {
	effect, err := rule.Compile(given, path)
	return &pathRule{Effect: effect, given: given}, err
}

func (r *pathRule) String() string { return fmt.Sprint(r.given.As, " ", r.given.Path) }

// actsWhenClosed reports whether the rule holds inside a value that stays one cell.
func (r *pathRule) actsWhenClosed() bool { return r.Drops || r.Keeps }

// ruleSet is the rules of one spec.
type ruleSet []*pathRule

// at returns the rule that acts at path, or nil. Of several, that is the first
// with the fewest wildcards.
func (rules ruleSet) at(path jq.Path) *pathRule {
	var best *pathRule
	for _, r := range rules {
		matches := len(r.Path) == len(path) && within(path, r.Path)
		if matches && (best == nil || countWildcards(r.Path) < countWildcards(best.Path)) {
			best = r
		}
	}
	return best
}

func (p *Plan) parseRules() (ruleSet, error) {
	var rules ruleSet
	for _, g := range p.spec.Paths {
		path, err := p.parsePath(string(g.As), g.Path)
		if err != nil {
			return nil, err
		}
		r, err := compileRule(g, path)
		if err != nil {
			return nil, err
		}
		r.written = true
		if r.Decode != nil {
			p.decoders = append(p.decoders, r)
		} else {
			rules = append(rules, r)
		}
	}
	// In jq, items[] is the way to say "each item". So it names the list itself,
	// unless that has a rule, and then it names the lists inside.
	for _, r := range rules {
		if !r.List.AreRows() || r.OverMembers {
			continue
		}
		last := len(r.Path) - 1
		if r.Path[last].Kind == jq.Item && rules.at(r.Path[:last]) == nil {
			r.Path = r.Path[:last]
		}
	}
	return rules, nil
}

// withImplied gives the lists around one that makes rows a like rule, where
// they have none. A row for each inner item needs a row for each outer one.
func (rules ruleSet) withImplied() (ruleSet, error) {
	all := slices.Clone(rules)
	for _, r := range rules {
		if !r.List.AreRows() {
			continue
		}
		for i, step := range r.Path {
			list := r.Path[:i]
			action := r.Around
			if step.Kind == jq.Index && r.Zips {
				action = rule.Index // The one item is reached without more rows.
			} else if step.Kind != jq.Item {
				continue
			}
			if all.at(list) != nil {
				continue
			}
			implied, err := compileRule(rule.Rule{Path: list.String(), As: action}, list)
			if err != nil {
				return nil, err
			}
			// The path names the list, even if it ends in a wildcard.
			implied.Path = list
			implied.OverMembers = false
			all = append(all, implied)
		}
	}
	return all, nil
}

func (p *Plan) compileRules() error {
	given, err := p.parseRules()
	if err != nil {
		return err
	}
	p.rules, err = given.withImplied()
	if err != nil {
		return err
	}
	if err := p.gatherJoins(); err != nil {
		return err
	}
	if err := p.rules.checkConflicts(p.decoders); err != nil {
		return err
	}
	for _, r := range slices.Concat(p.rules, p.decoders) {
		steps := len(r.Path)
		if r.Drops {
			steps-- // One whole item can be left out.
		}
		if err := p.checkItemsAlike(r.String(), r.Path, steps); err != nil {
			return err
		}
		if err := p.checkOutsideTrees(r.String(), r.Path); err != nil {
			return err
		}
		p.placeRule(r)
	}
	return nil
}

// placeRule puts a rule into the tree of paths.
func (p *Plan) placeRule(r *pathRule) {
	var b *branch
	switch {
	case r.Drops:
		b = p.paths.grow(r.Path, func(above *branch, _ jq.Step) { above.leadsToDropped = true })
	case r.Keeps:
		b = p.paths.grow(r.Path, nil)
	default:
		b = p.paths.grow(r.Path, (*branch).openFor)
	}
	if r.Decode != nil {
		b.decode = r.Decode
		p.Decoders = append(p.Decoders, r.Decode)
	} else {
		b.rule = r
	}
	if r.written {
		b.patterns = append(b.patterns, p.addPattern(string(r.given.As), r.given.Path))
	}
	r.firstExpected = len(p.Patterns)
	for _, expected := range r.Expects {
		p.addPattern(expected.Option, expected.Name)
	}
	p.hasChildren = p.hasChildren || r.List == rule.ChildRows
	p.HasIDs = p.HasIDs || p.hasChildren
	p.Explodes = p.Explodes || r.List == rule.ExplodedRows
}

// compileListRule compiles the option arrays, which is a rule for every list.
func (p *Plan) compileListRule() (err error) {
	switch p.spec.Arrays {
	case spec.ArraysTables:
		p.listRule, err = compileRule(rule.Rule{As: rule.Child}, nil)
	case spec.ArraysIndex:
		p.listRule, err = compileRule(rule.Rule{As: rule.Index}, nil)
	}
	return err
}

func (p *Plan) compileSelect() error {
	for _, text := range p.spec.Select {
		path, err := p.parseOptionPath("select", text)
		if err != nil {
			return err
		}
		for _, r := range p.rules {
			if r.Drops && within(path, r.Path) {
				return fmt.Errorf("select %s contradicts %s", text, r)
			}
		}
		b := p.paths.grow(path, (*branch).selectBelow)
		b.selected = true
		b.patterns = append(b.patterns, p.addPattern("select", text))
	}
	return nil
}

func (p *Plan) compileParse() error {
	for _, text := range p.spec.ParseJSONString.Paths {
		path, err := p.parseOptionPath("parse", text)
		if err != nil {
			return err
		}
		b := p.paths.grow(path, (*branch).openFor)
		b.parse = true
		b.patterns = append(b.patterns, p.addPattern("parse", text))
	}
	return nil
}

// parseOptionPath parses the path of an option that is no rule, and checks it against the rules.
func (p *Plan) parseOptionPath(option, text string) (jq.Path, error) {
	path, err := p.parsePath(option, text)
	if err != nil {
		return nil, err
	}
	if err := p.checkOutsideTrees(option+" "+text, path); err != nil {
		return nil, err
	}
	return path, p.checkItemsAlike(option+" "+text, path, len(path))
}
