package inspect

import "github.com/unnest/unnest/internal/data/jq"

// Records of one kind may lie under several keys, as in {"open": [...], "closed": [...]}.
// None of them must be left out, so a wildcard takes the place of those keys.

// foldBranches folds the members of fork that hold lists like that of items, and
// returns the node of all their items. The other members stay as they are. It
// returns nil if the wildcard would find something else in one of those.
func (a *adviser) foldBranches(fork, items *node) *node {
	if items.step.Kind != jq.Item {
		return nil
	}
	way := items.parent.path(fork)[1:]
	var like, others []*node
	for _, branch := range fork.members {
		list := branch.at(way)
		switch {
		case list == nil || len(way) == 0 && list.lists == 0: // The path *[] passes over all but lists.
			others = append(others, branch)
		case list.onlyLists() && !list.insideText() && (list.item == nil || alike(list.item, items)):
			like = append(like, branch)
		default:
			return nil
		}
	}

	fork.members = like
	a.fold(fork)
	fork.members = others
	fork.byKey = map[string]*node{}
	for _, other := range others {
		fork.byKey[other.step.Key] = other
	}
	return fork.any.at(way).item
}
