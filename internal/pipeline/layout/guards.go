package layout

import (
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// A bad record is reported with its place and set aside whole, which can only be
// done while it is read. So where drift makes a bad record, the stored columns must
// be found before there is a layout, one path at a time.

// These end the message about such a record.
const (
	whyNotUnderFail = "and option `on_drift` is fail"
	whyNotInNewest  = "and option `newest` compares by it"
)

// NeedsGuards reports whether a run must know the stored tables before it reads.
func NeedsGuards(p *plan.Plan) bool { return p.OnDrift == spec.DriftFail || p.Newest != "" }

// Guards finds the guards of a run's paths. It never changes.
type Guards struct {
	plan *plan.Plan
	// tables has the stored tables by their paths.
	tables map[string]*guardedTable
}

type guardedTable struct {
	matcher *matcher
	opened  map[string]bool
}

// NewGuards returns the guards for a destination with those limits and stored tables.
func NewGuards(p *plan.Plan, limits table.Limits, stored []table.Table) *Guards {
	g := &Guards{plan: p, tables: map[string]*guardedTable{}}
	stored = withPolicy(stored, p)
	for i := range stored {
		t := &stored[i]
		names := newNamespace(limits.Column, nil, "")
		g.tables[t.Path] = &guardedTable{matcher: newMatcher(p, t, names), opened: openedPaths(t, stored)}
	}
	return g
}

// At returns the guard for the values at n, or nil if none of them can be bad.
func (g *Guards) At(n *profile.Node) *drift.Guard {
	site := n.Site
	fails := g.plan.OnDrift == spec.DriftFail
	isLeftOut := site.Table.Conform != spec.ConformExtend && rankOf(site) == rankFound
	if !fails && !site.IsNewest || site.IsRow() || site.Declared != nil || isLeftOut {
		return nil
	}
	t := g.tables[site.Table.Path]
	if t == nil {
		return nil
	}
	stored := t.matcher.likelyColumn(site)
	if stored == nil || drift.TakesAnything(stored.Type.Kind) || holdsOnlyNulls(stored) && !stored.Fixed {
		return nil
	}
	guard := newGuard(stored, g.plan)
	guard.TakesEmpties = t.opened[site.Path]
	return guard
}

func newGuard(stored *table.Column, p *plan.Plan) *drift.Guard {
	guard := &drift.Guard{Column: drift.Of(stored), Name: stored.Name, Why: whyNotUnderFail}
	if p.OnDrift != spec.DriftFail {
		// A version needs only its instant, so summer time must not stop a merge.
		guard.TakesLossy = true
		guard.Why = whyNotInNewest
	}
	return guard
}

// likelyColumn returns the stored column that a path fills unless it overlaps with
// another spelling, or nil.
func (m *matcher) likelyColumn(site *plan.Site) *table.Column {
	if stored := m.columnOfPath(site.Path, site, site.Name); stored != nil {
		return stored
	}
	if holders := m.holders([]string{site.Path}, site.Name); len(holders) == 1 {
		return holders[0]
	}
	namesake := m.byName[m.names.fit(site.Name)]
	if namesake != nil && (isRenamed(site) || wasNeverFilled(namesake)) {
		return namesake
	}
	return nil
}
