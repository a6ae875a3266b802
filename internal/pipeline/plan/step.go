package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/table"
)

// StepKind tells apart the ways from one site to the next. Snapshots of profiles
// store the values, so their order must not change.
type StepKind uint8

// The kinds of step.
const (
	Split    StepKind = iota // from the top to the records of one root table
	OuterKey                 // to Additions[N], a key on the way to the record
	ItemKey                  // to the key of an exploded member
	Member                   // to the member Key, which its object has had N times before
	Position                 // to item N of an indexed list
	Exploded                 // to the items of an exploded list
	Rows                     // to the rows of a child table
	Carried                  // to Additions[N], a value from around the records
	Constant                 // to Additions[N], a text from the spec
	ZipKey                   // to the key by which the objects in a row or an exploded item are zipped
	Metadata                 // to the metadata of a message that is named Key
)

// Step leads from a site to one below it.
type Step struct {
	Kind StepKind `json:"kind"`
	Key  string   `json:"key,omitempty"`
	N    int      `json:"n,omitempty"`
	// Topic is the table that a message names, in a Split.
	Topic string `json:"topic,omitempty"`
}

// ValueKey is the member that a row's scalar or list is read as.
const ValueKey = "value"

// MaxPath is the length in bytes of the longest path.
const MaxPath = 1 << 14

// ErrLongPath is in the error for a longer one.
var ErrLongPath = fmt.Errorf("goes past the limit of %d bytes; keep or drop a path above it", MaxPath)

// Root returns the site of the records of a root table. If the records are
// split, the step's Key is the value that the table is for, and its N is 1 for
// the table of those where the value is null or missing.
func (p *Plan) Root(name string, split Step) *Site {
	if split == OutsideRoot {
		return p.outsideRoot(name)
	}
	t := &Table{Name: name}
	if split.Topic != "" {
		t.Path = topicPath(split.Topic)
		t.Name += tableSeparator + split.Topic
	}
	if p.SplitBy != nil {
		value, spelled := split.Key, strconv.Quote(split.Key)
		if split.N > 0 {
			value, spelled = "null", "null"
		}
		if t.Path != "" {
			t.Path += " "
		}
		t.Path += p.SplitBy.String() + "=" + spelled
		t.Name += tableSeparator + p.names.standard([]namePart{{text: value}})
	}
	top := Place{branches: []*branch{p.paths}, unselected: p.paths.leadsToSelected}
	t.markTree(top)
	p.declareTable(t)
	s := &Site{plan: p, Table: t, kind: Split, Place: top}
	s.decide()
	return s
}

// Child returns the site that step leads to.
func (s *Site) Child(step Step) (*Site, error) {
	c := &Site{plan: s.plan, Table: s.Table, kind: step.Kind, repeated: s.repeated}
	switch step.Kind {
	case Member:
		c.becomeMember(s, step.Key, step.N)
	case Position:
		c.becomePosition(s, step.N)
	case Exploded:
		c.becomeExploded(s)
	case Rows:
		c.becomeRows(s)
	case ItemKey:
		c.Path = s.Path + "#key"
		c.parts = append(s.partsForMembers(), namePart{text: "key"})
	case ZipKey:
		c.becomeZipKey(s)
	case Metadata:
		c.becomeMetadata(step.Key)
	default:
		c.becomeAddition(&s.plan.Additions[step.N])
	}
	if len(c.Path) > MaxPath {
		return nil, fmt.Errorf("the path %.100s… %w", c.Path, ErrLongPath)
	}
	if !c.IsRow() && c.kind != Metadata {
		c.findTarget(s)
		if err := c.name(); err != nil {
			return nil, err
		}
	}
	c.decide()
	return c, nil
}

// Drops reports whether the member key is left out, without making its site.
func (s *Site) Drops(key string) (Place, bool) {
	place := s.memberPlace(key)
	return place, place.Dropped()
}

func (s *Site) memberPlace(key string) Place {
	place := s.Place.Step(jq.Step{Key: key})
	switch {
	case s.List == rule.Members:
		// The value is known both by the path that it gets and by the one that it had.
		original := s.Place.Step(anyItem)
		for _, step := range s.effect.ValueInItem {
			original = original.Step(step)
		}
		return place.with(original)
	case s.joinsMembers():
		return place.with(s.Place.Step(anyItem).Step(jq.Step{Key: key}))
	case s.kind == Rows && key == ValueKey:
		// What the spec says of an item that is not opened holds for this member.
		if s.OpenObject {
			return place.with(s.Place.withoutMembers())
		}
		return place.with(s.Place)
	default:
		return place
	}
}

// joinsMembers reports whether the site's members stand for those of all its items.
func (s *Site) joinsMembers() bool { return s.List == rule.OneText || s.joined }

// partsForMembers returns the start of the names of the site's members.
func (s *Site) partsForMembers() []namePart {
	if s.hoists {
		return slices.Clip(s.parts[:s.ownParts])
	}
	return slices.Clip(s.parts)
}

func (s *Site) pathWith(step jq.Step) string { return string(step.Append([]byte(s.Path))) }

// becomeMember makes s the site of a key that object has had so many times before.
func (s *Site) becomeMember(object *Site, key string, before int) {
	s.Place = object.memberPlace(key)
	s.Path = object.pathWith(jq.Step{Key: key})
	if before > 0 {
		s.Path += "#" + strconv.Itoa(before+1)
		s.repeated = true
	}
	if !object.opensLikeRecord() {
		s.phase = object.phase.nextForObjects()
	}
	s.pivotedItem = object.List == rule.Members && len(object.effect.ValueInItem) == 0
	s.joined = object.joinsMembers()
	s.Depth = object.Depth + 1
	s.Cell = object.kind == Split && !s.plan.Wrapped
	s.parts = append(object.partsForMembers(), namePart{text: key})
	s.ownParts = len(s.parts) - 1
}

func (s *Site) becomePosition(list *Site, index int) {
	step := jq.Step{Kind: jq.Index, Index: index}
	s.Place = list.Place.Step(step)
	s.Path = list.pathWith(step)
	s.phase = list.phase.nextForLists()
	s.Depth = list.Depth + 1
	part := positionPart(index)
	if names := list.effect.PositionNames; index < len(names) {
		part = namePart{text: names[index]}
	}
	s.parts = append(slices.Clip(list.parts), part)
	s.ownParts = list.ownParts
}

// becomeItems gives s the place and the path of all items of a list.
func (s *Site) becomeItems(list *Site) {
	step := anyItem
	if list.Members {
		step = anyMember
	}
	s.Place = list.Place.Step(step)
	if list.effect.Zips {
		s.Place = s.Place.with(list.Place.Step(anyMember)) // They may be the members of an object.
	}
	s.Path = list.pathWith(step)
}

func (s *Site) becomeExploded(list *Site) {
	s.becomeItems(list)
	s.Depth = list.Depth
	switch prefix := list.effect.Prefix; {
	case prefix == nil:
		s.parts = list.parts
		s.ownParts = list.ownParts
	case *prefix == "":
		// Members lose the whole path, but a scalar item still needs it for a name.
		s.parts = list.parts
		s.hoists = true
	default:
		s.parts = []namePart{{text: *prefix}}
	}
}

func (s *Site) becomeRows(list *Site) {
	s.becomeItems(list)
	parts := list.parts
	if len(parts) == 0 {
		parts = []namePart{{text: ValueKey}}
	}
	t := &Table{
		Name:   list.Table.Name + tableSeparator + s.plan.names.standard(parts),
		Path:   s.Path,
		Parent: list.Table,
		Index:  table.Index,
	}
	if list.Members {
		t.Index = table.Key
	}
	if split := t.Root().Path; split != "" {
		t.Path = split + " " + s.Path
	}
	t.markTree(s.Place)
	s.plan.declareTable(t)
	s.Table = t
}

func (s *Site) becomeAddition(a *Addition) {
	if a.Kind != Carried {
		s.Path = "$" + a.name
		s.Name = a.name
		s.Fixed = true
		s.Generated = a.Kind == OuterKey
		return
	}
	s.Place = s.plan.carriedPlace(a)
	s.Path = "$"
	for _, step := range a.path {
		s.Path = s.pathWith(step)
		switch step.Kind {
		case jq.Key:
			s.parts = append(s.parts, namePart{text: step.Key})
		case jq.Index:
			s.parts = append(s.parts, positionPart(step.Index))
		}
	}
	s.Depth = len(s.parts)
	s.Cell = len(a.path) == 1
}
