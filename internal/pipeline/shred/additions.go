package shred

import (
	"bytes"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// additions adds to each root row the values that join it from outside.
//
// The plan's additions have sites of their own. The partition folders that an
// input lies in, such as day=2031-01-01, count as further members of each record
// instead, so that every rule reaches them.
type additions struct {
	parser *parser
	plan   *plan.Plan
	chunk  *openChunk
	// constants has an entry for each of the plan's additions, which for a
	// constant is its text in this task.
	constants [][]byte
	folders   []folder
	// fileKind names the table of the task's records, if the plan splits by file.
	fileKind []byte
}

// folder is a partition folder as a member. Its key and json are terminated.
type folder struct {
	key []byte
	// text is the value as conditions compare it, and json is the same as JSON.
	text, json []byte
	// isText and wholeIn are as in [source.Folder].
	isText  bool
	wholeIn string
}

func newFolder(f source.Folder) folder {
	text := validText(f.Value)
	var json []byte
	switch {
	case f.IsText:
		json = scan.AppendQuoted(nil, text)
	case len(text) == 0:
		text = []byte("null")
		json = bytes.Clone(text)
	case untyped.IsBare(text):
		json = bytes.Clone(text)
	default:
		json = scan.AppendQuoted(nil, text)
	}
	return folder{key: scan.Terminate(validText(f.Name)), text: text, json: scan.Terminate(json), isText: f.IsText, wholeIn: f.WholeIn}
}

func (f *folder) isNull() bool { return string(f.json) == "null" }

// start prepares the values that are the same throughout a task.
func (a *additions) start(t *Task) {
	a.constants = a.constants[:0]
	for _, addition := range a.plan.Additions {
		var text []byte
		if addition.Kind == plan.Constant {
			text = validText(strings.NewReplacer("{file}", t.File, "{now}", t.Now).Replace(addition.Text))
		}
		a.constants = append(a.constants, text)
	}
	if a.plan.SplitsByFile {
		a.fileKind = validText(plan.KindOfFile(t.File))
	}
	a.folders = a.folders[:0]
	for _, f := range t.Partition {
		a.folders = append(a.folders, newFolder(f))
	}
}

// addPlanned adds the plan's additions to the row of the record at pos.
func (a *additions) addPlanned(root *node, pos int) bool {
	for i := range a.plan.Additions {
		n := a.parser.nodes.numbered(root, a.plan.Additions[i].Kind, i)
		if n == nil || !a.add(n, i, pos) {
			return false
		}
	}
	return true
}

// add gives n the value of the plan's addition with that index.
func (a *additions) add(n *node, index, pos int) bool {
	p, addition := a.parser, &a.plan.Additions[index]
	if addition.Kind == plan.Constant {
		return p.out.closeText(n, p.out.cells.beginWith(a.constants[index]), table.TagText, pos)
	}
	innermostKey := addition.Kind == plan.OuterKey && addition.Depth == len(a.plan.Records)-1
	if record := &a.chunk.record; innermostKey && record.KeyEnd > 0 {
		return a.addKey(n, a.chunk.Data, record.Key, record.KeyEnd, pos)
	}
	// All others are the same for a whole span, and the cutter has set them aside.
	where := a.chunk.addition(index)
	switch {
	case where.Start == where.End:
		return true
	case addition.Kind == plan.OuterKey:
		return a.addKey(n, a.chunk.Context, where.Start, where.End, pos)
	default:
		return p.inText(scan.Of(a.chunk.Context), where.End, pos, func() bool { return p.value(n, where.Start) != scan.Refused })
	}
}

// addKey gives n the key that stands in text from start to end.
func (a *additions) addKey(n *node, text []byte, start, end, pos int) bool {
	p := a.parser
	return p.inText(scan.Of(text), end, pos, func() bool {
		return p.out.closeVerbatim(n, p.keyCell(scan.Entry{Key: start, KeyEnd: end}), pos)
	})
}

// findCarried reports whether test passes a value at a path that starts with a
// carried value of the record at pos.
func (a *additions) findCarried(pos int, path jq.Path, test valueTest) bool {
	where := a.chunk.addition(path[0].Index)
	if where.Start == where.End {
		return false
	}
	return a.parser.inText(scan.Of(a.chunk.Context), where.End, pos, func() bool {
		passed, _ := findBelow(a.parser, where.Start, path[1:], test)
		return passed
	})
}

// folderAt returns the folder that path names, or nil.
func (a *additions) folderAt(path jq.Path) *folder {
	if len(path) != 1 || path[0].Kind != jq.Key {
		return nil
	}
	for i := range a.folders {
		if f := &a.folders[i]; string(f.key) == path[0].Key {
			return f
		}
	}
	return nil
}

// addFolders adds the folders to the row of the record at pos. The members that
// the record has itself have stamps above serialBefore.
func (a *additions) addFolders(root *node, pos int, serialBefore uint64) bool {
	p := a.parser
	for i := range a.folders {
		f := a.wholeFolder(&a.folders[i], pos)
		n := p.nodes.member(root, f.key)
		switch {
		case n == nil:
			return false
		case n.stamp <= serialBefore:
			n.stamp = p.nextSerial()
		case a.recordHas(f, pos):
			continue // Some writers keep the partition's columns in its files too.
		default:
			n = p.nodes.repeat(root, n, n.stamp)
		}
		if n == nil || !a.addFolder(n, f, pos) {
			return false
		}
	}
	return true
}

// wholeFolder returns f with the value that the record at pos has for it, if that of f is shortened.
func (a *additions) wholeFolder(f *folder, pos int) *folder {
	if f.wholeIn == "" || a.chunk.Chunk == nil {
		return f
	}
	whole := f
	findInRecord(a.parser, pos, jq.Path{{Key: f.wholeIn}}, func(text []byte, isNull bool) bool {
		if !isNull {
			whole = new(newFolder(source.Folder{Name: string(f.key), Value: string(text), IsText: true}))
		}
		return true
	})
	return whole
}

// needsRecords reports whether the folders must look at a member of each record.
func (a *additions) needsRecords(key string) bool {
	return slices.ContainsFunc(a.folders, func(f folder) bool { return string(f.key) == key || f.wholeIn != "" && f.wholeIn == key })
}

// recordHas reports whether the record at pos has the folder's member, with the same value.
func (a *additions) recordHas(f *folder, pos int) bool {
	if a.chunk.Chunk == nil {
		return false // The record comes from columns, of which none has a folder's name.
	}
	same := func(text []byte, _ bool) bool { return bytes.Equal(text, f.text) }
	passed, _ := findInRecord(a.parser, pos, jq.Path{{Key: string(f.key)}}, same)
	return passed
}

// addFolder parses a folder's value as a cell of CSV, whatever the input's format,
// unless it is known to be text.
func (a *additions) addFolder(n *node, f *folder, pos int) bool {
	p := a.parser
	times := p.out.times
	if !f.isText {
		p.out.times = a.plan.Times
		p.out.inFolder = true
	}
	ok := p.inText(scan.Of(f.json), len(f.json), pos, func() bool { return p.value(n, 0) != scan.Refused })
	p.out.times = times
	p.out.inFolder = false
	return ok
}
