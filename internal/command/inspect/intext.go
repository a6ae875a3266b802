package inspect

// Some services send their whole answer as one text, as in {"d": "[{...}, {...}]"}. The
// path to the records cannot lead into a text, but a rule can make rows of what it holds.

// findRecordsInText explodes a list inside a text, if that is nearly all of the one document.
func (a *adviser) findRecordsInText() {
	isDocument := a.records == a.root && a.root.objects == 1 && !a.listed
	isSettled := a.reshaped || len(a.Stored) > 0 || len(a.Spec.Paths) > 0 || a.Limits.Merges
	if !isDocument || isSettled {
		return
	}
	all := float64(a.root.values())
	a.root.walk(func(list *node) {
		holdsObjects := list.onlyLists() && list.item != nil && list.item.onlyObjects() && list.item.seen >= 2
		if holdsObjects && list.insideText() && !list.isInCollection() && float64(list.values())/all >= 0.7 {
			list.exploded = a.choose("records_in_text", list, "the records are in this list", flag("explode", a.rulePath(list)))
			a.reshaped = list.exploded
		}
	})
}
