package plan

import (
	"errors"

	"github.com/unnest/unnest/internal/data/jq"
)

// With the option keep_outside, each document gives one row of a second root
// table. That row has all that is not in a record.

// OutsideRoot is the step from the top to that table.
var OutsideRoot = Step{Kind: Split, N: 2}

// OutsidePath is the path of that table. The paths in it start at the document,
// as those of carried values do.
const OutsidePath = "$"

// outsideStep starts the paths of the spec that lead into that table.
var outsideStep = jq.Step{Kind: jq.Carried, Key: OutsidePath, Index: -1}

func (p *Plan) compileOutside() error {
	p.KeepsOutside = p.spec.KeepOutside
	if p.KeepsOutside && !p.Wrapped {
		return errors.New("keep_outside needs records, which says where the records are")
	}
	return nil
}

// IsOutside reports whether t holds what lies outside the records, or is a child of that table.
func (t *Table) IsOutside() bool { return t.Root().Path == OutsidePath }

func (p *Plan) outsideRoot(name string) *Site {
	t := &Table{Name: name + tableSeparator + "outside", Path: OutsidePath}
	p.declareTable(t)
	s := &Site{plan: p, Table: t, kind: Split, Path: OutsidePath}
	if b := p.paths.next[outsideStep]; b != nil {
		s.Place = Place{branches: []*branch{b}}
	}
	s.decide()
	return s
}
