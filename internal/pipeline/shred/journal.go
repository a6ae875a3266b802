package shred

import (
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/profile"
)

// journal keeps track of what a builder's nodes have learned. A node learns at
// once, so that the next value finds nothing new, but the shared profile hears
// of it only when the record commits.
type journal struct {
	// changes lists those of the open record.
	changes []change
	// known lists the nodes that have anything to forget.
	known []*node
	// published counts the changes that the profile has been told, which orders its paths.
	published int
}

type change struct {
	node   *node
	before profile.State
}

// set gives n a new state, in a way that can be undone.
func (j *journal) set(n *node, state profile.State) {
	j.changes = append(j.changes, change{node: n, before: n.state})
	n.setState(state)
	j.remember(n)
}

// remember sets n.known until the builder forgets.
func (j *journal) remember(n *node) {
	if !n.known {
		n.known = true
		j.known = append(j.known, n)
	}
}

// undo takes back all but the first so many changes.
func (j *journal) undo(keep int) {
	for _, c := range slices.Backward(j.changes[keep:]) {
		c.node.setState(c.before)
	}
	j.changes = j.changes[:keep]
}

// publish tells the profile and the task's output of the changes.
func (j *journal) publish(p *profile.Profile, task *Task) error {
	if err := j.tellProfile(p, task.Order); err != nil {
		return err
	}
	for _, c := range j.changes {
		n := c.node
		task.Output.Sighted(profile.Sighting{Node: n.shared, State: n.state, Slot: n.slotBits >> row.SlotShift, EmptySlot: n.emptySlotBits >> row.SlotShift})
	}
	j.changes = j.changes[:0]
	return nil
}

// tellProfile enters the changes, which were made in that chunk of the input.
func (j *journal) tellProfile(p *profile.Profile, chunk uint64) error {
	p.Lock()
	defer p.Unlock()
	for _, c := range j.changes {
		j.published++
		if err := p.Observe(c.node.shared, c.node.state, profile.Order{Chunk: chunk, N: j.published}); err != nil {
			return err
		}
	}
	return nil
}

// forget makes every path new again.
func (j *journal) forget() {
	for _, n := range j.known {
		n.setState(profile.State{})
		n.known = false
	}
	j.known = j.known[:0]
}
