package shape

var textColumns, lists = numbered("text", 9000), numbered("list", 990)

// Wide fills 9,000 columns with text in each record.
func Wide(r *Record) {
	for _, name := range textColumns {
		r.text(name, words[r.IntN(len(words))])
	}
}

// ManyLists has 990 lists of one object each.
func ManyLists(r *Record) {
	r.int("id", r.N)
	for _, name := range lists {
		r.openList(name)
		r.open("")
		r.int("count", r.IntN(1000))
		r.text("word", words[r.skewed(len(words))])
		r.close()
		r.closeList()
	}
}

// ManyItems has a list of 20 million digits, and a member after it.
func ManyItems(r *Record) {
	r.openList("items")
	for range 20_000_000 {
		r.int("", r.IntN(10))
	}
	r.closeList()
	r.int("id", r.N)
}
