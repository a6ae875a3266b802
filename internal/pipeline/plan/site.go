package plan

import (
	"slices"

	"github.com/unnest/unnest/internal/rule"
)

// Site is one path of the records, with what happens to the values there and
// the name that they get.
type Site struct {
	Place Place
	// Path spells the site in reports and identifies it in stored layouts.
	Path  string
	Table *Table

	// HasRule is set where a rule of the spec acts on the values.
	HasRule bool
	// Drop leaves every value out.
	Drop bool
	// OpenObject is set where an object's members get sites of their own.
	OpenObject bool
	// List is what becomes of a list's items. OnList does that, unless they stay closed.
	List   rule.Items
	OnList rule.Work
	// Lone is set where any other value counts as a list of one, and Members
	// where the members of an object count as its items.
	Lone, Members bool
	// Postpones is set where OnList takes the value whole, to parse it later.
	// ZipsAny is set where that is a zip which names the value only by a wildcard.
	Postpones, ZipsAny bool
	// Decode finds the JSON in a text, where a rule says how.
	Decode rule.Decoder
	// FirstExpected is the index in [Plan.Patterns] of the first name that the rule expects.
	FirstExpected int
	// ParseObject and ParseList open text that holds one.
	ParseObject, ParseList bool
	// ExpectsJSON is set where the spec names this very path as text that holds JSON.
	ExpectsJSON bool

	Naming
	// Declared is the schema's column for this site, if it has one.
	Declared *Declared
	// Chosen is set in its place for a type that drifts.
	Chosen *Declared
	// RoundedBy holds the indexes in [Plan.Patterns] of the names that let that
	// column lose digits. It is empty where it may not.
	RoundedBy []int
	// Around is set where a schema may expect values below this site.
	Around bool
	// KeyIndex is the site's index in [Plan.Key], or -1.
	KeyIndex int
	// IsNewest is set where [Plan.Newest] names the site.
	IsNewest bool
	// Cell is set where a value is a whole cell of its source, if that has rows
	// and columns.
	Cell bool

	plan *Plan
	// kind is that of the step that led here.
	kind StepKind
	// phase is the round of opening in which the site appears.
	phase phase
	// effect is that of the site's rule, if HasRule.
	effect *rule.Effect
	// hoists is set where the site's own keys are left out of the names below it.
	hoists bool
	// repeated is set at and below a key that its object has had before.
	repeated bool
	// pivotedItem is set where each value is what a pivot leaves of an item, and
	// joined on the way from a list to a member that is joined.
	pivotedItem, joined bool
	target              target
}

var noEffect rule.Effect

// IsRow reports whether each value at the site is a row of its table.
func (s *Site) IsRow() bool { return s.kind == Split || s.kind == Rows }

// opensLikeRecord reports whether an object here is opened whatever the limit on
// levels, and its members count their levels anew.
func (s *Site) opensLikeRecord() bool { return s.IsRow() || s.kind == Exploded || s.pivotedItem }

// NeedsItems reports whether a row of this site is left out unless an exploded
// list in it has an item.
func (s *Site) NeedsItems() bool { return s.Place.any((*branch).needsItems) }

// decide settles what happens to the site's values. The general options come
// first, a rule overrides them, and a declared type has the last word.
func (s *Site) decide() {
	s.Drop = s.Place.Dropped()
	s.KeyIndex = -1
	s.effect = &noEffect
	if !s.staysWhole() {
		s.followOptions()
	}
	if r := s.Place.rule(); r != nil {
		s.followRule(r)
	}
	if s.IsRow() || s.Drop {
		return
	}
	if s.Table.Parent == nil && !s.Table.IsOutside() {
		s.KeyIndex = s.findKeyIndex()
		s.IsNewest = s.plan.Newest != "" && s.isColumn(s.plan.Newest, s.plan.newestPath)
	}
	s.declare()
}

func (s *Site) followOptions() {
	p := s.plan
	objectPhase, listPhase := s.phase.nextForObjects(), s.phase.nextForLists()

	ruleBelow := s.Place.any(func(b *branch) bool { return b.mustOpen })
	s.OpenObject = s.opensLikeRecord() || objectPhase <= p.lastPhase || ruleBelow

	// A list that becomes rows adds nothing to a name, so it needs no level.
	if r := p.listRule; r != nil && (r.List.AreRows() || listPhase <= p.lastPhase) {
		s.List = r.List
		s.OnList = r.OnList
	}

	named := s.Place.any(func(b *branch) bool { return b.parse })
	for _, b := range s.Place.branches {
		if b.decode != nil {
			s.Decode = b.decode
		}
	}
	s.ExpectsJSON = named
	s.ParseObject = named || p.parsesIn(objectPhase)
	s.ParseList = named || p.parsesIn(listPhase)
}

// parsesIn reports whether all text that holds JSON is opened in a phase.
func (p *Plan) parsesIn(ph phase) bool {
	parse := p.spec.ParseJSONString
	return ph <= p.lastPhase && (parse.All || slices.Contains(parse.Levels, ph.level()))
}

func (s *Site) followRule(r *pathRule) {
	if s.IsRow() && !r.OverMembers {
		// A row that is not opened is read as its member [ValueKey], and the site
		// of that member carries out the rule.
		s.OpenObject = r.Hoists
		return
	}
	if r.List == rule.TreeRows && !s.Table.Tree {
		return // Its wildcards have reached into another table.
	}
	s.HasRule = true
	s.effect = &r.Effect
	s.FirstExpected = r.firstExpected
	switch {
	case r.Keeps:
		s.OpenObject = false
		s.closeLists()
	case r.Hoists:
		s.OpenObject = true
		s.hoists = true
	case r.List != rule.Closed:
		s.List = r.List
		s.OnList = r.OnList
		s.Lone = true
		s.Members = r.OverMembers
		s.Postpones = r.Zips || r.List == rule.TreeRows
		s.ZipsAny = r.zipsAny()
	}
}

func (s *Site) closeLists() {
	s.List = rule.Closed
	s.OnList = nil
}
