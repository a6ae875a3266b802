package inspect

import "strings"

// An export often has files of several kinds, such as its users and its messages,
// and tells what a record belongs to only by the name of its file.

// fileColumn is the name that --auto gives to the file of a record.
const fileColumn = "source_file"

// fileKinds finds out whether the records of some inputs have any key in common.
type fileKinds struct {
	// files counts the inputs with records, and records counts those.
	files, records int64
	// common has the keys that every such input has had, with how often so far.
	common map[string]int64
}

// add takes note of an input that has just been read into root.
func (k *fileKinds) add(root *node) {
	if root.objects == k.records {
		return
	}
	k.records = root.objects
	k.files++
	if k.files == 1 {
		k.common = map[string]int64{}
		for _, m := range root.members {
			k.common[m.step.Key] = 0
		}
	}
	for key, before := range k.common {
		if m := root.byKey[key]; m != nil && m.seen > before {
			k.common[key] = m.seen
		} else {
			delete(k.common, key)
		}
	}
}

func (k *fileKinds) differ() bool { return k.files > 1 && len(k.common) == 0 }

// findFileKinds adds the name of its file to each record, where that tells its kind.
func (a *adviser) findFileKinds(kinds fileKinds) {
	if !kinds.differ() || a.records != a.root || len(a.Stored) > 0 {
		return
	}
	for _, m := range a.root.members {
		if strings.Join(wordsOf(m.step.Key), "_") == fileColumn {
			return
		}
	}
	const message = "the files hold records of several kinds; for a table of one kind, name only its files, as in 'export.zip/*/*.json'"
	a.choose("unlike_files", a.root, message, flag("add", fileColumn+"={file}"))
}
