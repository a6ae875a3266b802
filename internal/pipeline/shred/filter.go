package shred

import (
	"cmp"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
)

// filter says which parts of a value are left out, where those have no nodes to remember it:
// in a closed value, and among the items of a list. Asking the plan for each part would take
// several times as long as parsing it. All steps that the spec does not name lead to one
// filter, so there are few whatever the data.
type filter struct {
	place plan.Place
	// These are [plan.Place.Dropped] and [plan.Place.Filters].
	dropped, filters bool

	// The filters below are made when the data first goes there.
	members                map[string]*filter
	items                  map[int]*filter
	otherMember, otherItem *filter
}

func newFilter(place plan.Place) *filter {
	return &filter{place: place, dropped: place.Dropped(), filters: place.Filters()}
}

// below returns the filter of a member or an item of the value at f.
func (f *filter) below(in *scan.Scanner, entry scan.Entry) *filter {
	if f.otherMember == nil {
		f.branchOut()
	}
	if entry.KeyEnd == 0 {
		return cmp.Or(f.items[entry.Index], f.otherItem)
	}
	return cmp.Or(f.members[string(in.KeyOf(entry))], f.otherMember)
}

func (f *filter) branchOut() {
	f.members = map[string]*filter{}
	f.items = map[int]*filter{}
	for _, step := range f.place.NamedSteps() {
		switch step.Kind {
		case jq.Key:
			f.members[step.Key] = newFilter(f.place.Step(step))
		case jq.Index:
			f.items[step.Index] = newFilter(f.place.Step(step))
		}
	}
	f.otherMember = newFilter(f.place.Step(jq.Step{Kind: jq.AnyKey}))
	f.otherItem = newFilter(f.place.Step(jq.Step{Kind: jq.Item}))
}

// partsFilter returns the filter of the values at n.
func (n *node) partsFilter() *filter {
	if n.filter == nil {
		n.filter = newFilter(n.place)
	}
	return n.filter
}
