// Package profile holds what is known of the data: the tree of its paths, with
// what each has held. Everything that needs all the data, such as the type of a
// column, is decided from a profile and never from the rows.
//
// After the records {"a": 1, "b": {"c": "x"}} and {"a": 2.5, "b": null}, the
// tree has four nodes:
//
//	(the record)  opened                  a table with 2 rows
//	├─ a          integers and fractions  slot 4
//	└─ b          opened
//	   └─ c       text                    slot 5
//
// A builder that comes to a new path asks for its node with [Profile.Child], and
// for the slot to keep its cells under with [Profile.Slot]. Neither shows in the
// profile, since the record may yet turn out bad. Only when the record commits
// does [Profile.Observe] add what it held.
//
// What a node has held only grows, and the order of paths is that of the input
// and not of the calls. So the result is the same for any number of threads, and
// the profile of another process can be added, as a [Snapshot].
package profile

import (
	"cmp"
	"sync"

	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/report"
)

// Profile is what is known of the data of one run. Its methods take no lock:
// builders that share it hold its Mutex around their calls.
type Profile struct {
	sync.Mutex
	Plan *plan.Plan
	// Name is the name of the root table.
	Name string
	// MaxColumns is the limit on the columns of each table.
	MaxColumns int

	// Tables and Seen list the tables and nodes that a committed record has
	// reached, in no certain order.
	Tables []*Table
	Seen   []*Node
	// Matched says for each of the plan's patterns whether it has matched a path.
	Matched []bool
	// Looks tells how the cells of CSV were spelled.
	Looks untyped.Looks
	// Counts, Outside and Messages are kept for the report.
	Counts   report.Counts
	Outside  report.Outside
	Messages report.Messages

	// Weight measures the memory that the nodes take. Most count as one.
	Weight int
	// These count all that were made, also those that only a bad record reached.
	nodesMade, tablesMade int
	// top stands above the root tables. It is no node's Parent.
	top Node
}

// New returns an empty profile. A maxColumns of 0 is the default.
func New(p *plan.Plan, name string, maxColumns int) *Profile {
	return &Profile{
		Plan:       p,
		Name:       name,
		MaxColumns: cmp.Or(maxColumns, DefaultMaxColumns),
		Matched:    make([]bool, len(p.Patterns)),
		Looks:      untyped.Looks{},
	}
}

// Reset forgets all that was observed and counted. The nodes and their slots
// stay, so that builders and kept rows which refer to them remain valid.
func (p *Profile) Reset() {
	for _, n := range p.Seen {
		n.State = State{}
		n.Overlaps = false
	}
	for _, t := range p.Tables {
		t.Rows = 0
		t.pathsWithValues = 0
	}
	p.Seen = p.Seen[:0]
	p.Tables = p.Tables[:0]
	clear(p.Matched)
	clear(p.Looks)
	p.Counts = report.Counts{}
	p.Outside = report.Outside{}
	p.Messages = report.Messages{}
}

// Roots returns the nodes of the root tables, in the order first seen.
func (p *Profile) Roots() []*Node { return p.top.Children() }

// Child returns the node that step leads to from parent, and makes it if it is
// new. With a nil parent it returns the node of a root table.
func (p *Profile) Child(parent *Node, step plan.Step) (*Node, error) {
	holder := cmp.Or(parent, &p.top)
	if n, ok := holder.children[step]; ok {
		return n, nil
	}

	site, err := p.siteOf(parent, step)
	if err != nil {
		return nil, err
	}
	n := &Node{ID: p.nodesMade, Step: step, Site: site, Parent: parent, Table: holder.Table}
	if err := p.checkRoomFor(n); err != nil {
		return nil, err
	}
	p.nodesMade++
	p.Weight += weightOf(site)
	if site.IsRow() {
		p.tablesMade++
		n.Table = &Table{Table: site.Table, Node: n, Parent: holder.Table, Slots: p.ReservedSlots()}
		if parent == nil {
			n.Table.Summaries = &Table{SummariesOf: n.Table}
		}
	}

	if holder.children == nil {
		holder.children = map[plan.Step]*Node{}
	}
	holder.children[step] = n
	return n, nil
}

func (p *Profile) siteOf(parent *Node, step plan.Step) (*plan.Site, error) {
	if parent == nil {
		return p.Plan.Root(p.Name, step), nil
	}
	return parent.Site.Child(step)
}

// Observe adds to n what a committed record held there. The state must have the
// flag [Seen], and at is the record's place in the input.
func (p *Profile) Observe(n *Node, held State, at Order) error {
	if !n.isSeen() {
		if err := p.listAsSeen(n, at); err != nil {
			return err
		}
	} else if at.Compare(n.First) < 0 {
		n.First = at // Another thread was faster with a later part of the input.
	}

	isFirstValue := n.Classes == 0 && held.Classes != 0
	n.Merge(held)
	if isFirstValue {
		n.Table.pathsWithValues++
		if n.Table.pathsWithValues > columnSlack*p.MaxColumns {
			return p.TooManyColumns(n.Table)
		}
	}
	return nil
}

// listAsSeen enters a node that no committed record has reached before.
func (p *Profile) listAsSeen(n *Node, at Order) error {
	n.First = at
	p.Seen = append(p.Seen, n)
	n.Site.Place.Match(p.Matched, false)
	if n.Site.IsRow() {
		p.Tables = append(p.Tables, n.Table)
		if len(p.Tables) > MaxTables {
			return p.tooManyTables(n)
		}
	}
	return nil
}
