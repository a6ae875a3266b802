package inspect

import (
	"maps"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
)

// An export often has files of several kinds, such as its users and its messages,
// and tells what a record belongs to only by the name of its file.

// fileColumn is the name that --auto gives to the file of a record.
const fileColumn = "source_file"

// mostKinds is the most kinds of file that get a table each.
const mostKinds = 100

// keySet has the keys of some records.
type keySet map[string]bool

// isLike reports whether the sets share at least half of the smaller one.
func (s keySet) isLike(other keySet) bool {
	shared := 0
	for key := range s {
		if other[key] {
			shared++
		}
	}
	return 2*shared >= min(len(s), len(other))
}

// contents tells of one input how many records it has, and their keys.
type contents struct {
	records int64
	keys    []string
}

// newContents returns what has been added to t since the last call.
func (t *tree) newContents() contents {
	added := contents{records: t.root.objects - t.root.told}
	t.root.told = t.root.objects
	for _, m := range t.root.members {
		if m.seen > m.told {
			added.keys = append(added.keys, m.step.Key)
		}
		m.told = m.seen
	}
	return added
}

// fileKinds finds out how the records of some inputs differ in their keys.
type fileKinds struct {
	// files counts the inputs with records, and filesWith those that have each key.
	files     int64
	filesWith map[string]int64
	// byName has the keys for each [plan.KindOfFile], up to one more than mostKinds.
	byName map[string]keySet
}

// add takes note of the input of that name, which has been read into root.
func (k *fileKinds) add(name string, has contents, root *node) {
	if has.records == 0 {
		return
	}
	if k.files == 0 {
		k.filesWith = map[string]int64{}
		k.byName = map[string]keySet{}
	}
	k.files++

	kind := plan.KindOfFile(name)
	if k.byName[kind] == nil && len(k.byName) <= mostKinds {
		k.byName[kind] = keySet{}
	}
	ofKind := k.byName[kind]
	if root.any != nil {
		return // There may be no end of keys.
	}
	for _, key := range has.keys {
		k.filesWith[key]++
		if ofKind != nil {
			ofKind[key] = true
		}
	}
}

// shareNoKey reports whether there are several files, and no key stands in all of them.
func (k *fileKinds) shareNoKey() bool {
	for _, count := range k.filesWith {
		if count == k.files {
			return false
		}
	}
	return k.files > 1
}

// namesTellKinds reports whether files with different names mostly hold different things.
func (k *fileKinds) namesTellKinds() bool {
	var distinct []keySet
	for _, name := range slices.Sorted(maps.Keys(k.byName)) {
		if keys := k.byName[name]; !slices.ContainsFunc(distinct, keys.isLike) {
			distinct = append(distinct, keys)
		}
	}
	return len(distinct) > 1 && 2*len(distinct) >= len(k.byName) && len(k.byName) <= mostKinds
}

// findFileKinds gives each kind of file a table where there is room for that, and
// adds the name of its file to each record where the table does not tell it.
func (a *adviser) findFileKinds(kinds fileKinds) {
	const kind, message = "unlike_files", "the files hold records of several kinds"
	if a.records != a.root || len(a.Stored) > 0 {
		return
	}
	// The names of later files are not known, and each new one would make a table.
	hasRoom := a.hasRoomForTables() && a.lists*len(kinds.byName) < profile.MaxTables
	maySplit := hasRoom && a.Spec.SplitBy == "" && !a.Appends && !a.Limits.Merges && !a.isSample
	if maySplit && kinds.namesTellKinds() && a.choose(kind, a.root, message+", which get a table each", flag("split-by", plan.FileKind)) {
		if kinds.files > int64(len(kinds.byName)) {
			a.addFileColumn(kind, "several files share a table")
		}
	} else if kinds.shareNoKey() {
		a.addFileColumn(kind, message+"; for a table of one kind, name only its files, as in 'export.zip/*/*.json'")
	}
}

func (a *adviser) addFileColumn(kind, message string) {
	hasItsName := func(m *node) bool { return strings.Join(wordsOf(m.step.Key), "_") == fileColumn }
	if !slices.ContainsFunc(a.root.members, hasItsName) {
		a.choose(kind, a.root, message, flag("add", fileColumn+"={file}"))
	}
}
