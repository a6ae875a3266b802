package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/source"
)

// since is [source.LoggedTable.Since]. It goes through the commits, which say of each
// file that they add or remove whether that changes the rows or only rearranges them.
func (v *version) since(ctx context.Context, earlier int64) (source.Growth, error) {
	if earlier > v.snapshot.Version {
		return v.everything(ctx, fmt.Sprintf("it has gone back from version %d to %d", earlier, v.snapshot.Version))
	}
	n := news{places: map[string]int{}}
	for number := earlier + 1; number <= v.snapshot.Version; number++ {
		actions, err := v.snapshot.Log.ReadCommit(ctx, number)
		if errors.Is(err, fs.ErrNotExist) {
			return v.everything(ctx, fmt.Sprintf("its log no longer tells what version %d has changed", number))
		}
		if err != nil {
			return source.Growth{}, err
		}
		n.rearrange(filesOf(actions, false))
		change := filesOf(actions, true)
		for _, conversion := range change.takeConversions() {
			n.rearrange(conversion)
		}
		n.change(number, change)
	}

	files, err := v.objects(ctx, slices.DeleteFunc(n.files, func(file *deltalog.Add) bool { return file == nil }))
	if missing, ok := errors.AsType[*missingError](err); ok && v.snapshot.File(deltalog.PathOf(missing.name)) == nil {
		return v.everything(ctx, "its new rows have been compacted with older ones, and their own files deleted")
	}
	n.growth.Files = files
	return n.growth, err
}

// everything is the growth of a table whose new rows cannot be told from the others.
func (v *version) everything(ctx context.Context, reason string) (source.Growth, error) {
	files, err := v.objects(ctx, v.snapshot.Files())
	return source.Growth{Files: files, Repeats: reason, Removes: true}, err
}

// swap is files that a commit removes, by name, and those that it adds.
type swap struct {
	removed []string
	added   []*deltalog.Add
}

func filesOf(actions []deltalog.Action, dataChange bool) (s swap) {
	for _, action := range actions {
		if action.Remove != nil && action.Remove.DataChange == dataChange {
			name, _ := action.Remove.Name()
			s.removed = append(s.removed, name)
		}
		if action.Add != nil && action.Add.DataChange == dataChange {
			s.added = append(s.added, action.Add)
		}
	}
	return s
}

// takeConversions takes out the files that unnest has rewritten only to change a type.
func (s *swap) takeConversions() (conversions []swap) {
	var others []*deltalog.Add
	// places has the index in conversions for the name of each file that was converted.
	places := map[string]int{}
	for _, file := range s.added {
		origin := file.Tags[deltalog.ConvertedTag]
		if origin == nil {
			others = append(others, file)
			continue
		}
		name, _ := (&deltalog.Remove{Path: *origin}).Name()
		if _, ok := places[name]; !ok {
			places[name] = len(conversions)
			conversions = append(conversions, swap{removed: []string{name}})
		}
		conversion := &conversions[places[name]]
		conversion.added = append(conversion.added, file)
	}
	s.added = others
	s.removed = slices.DeleteFunc(s.removed, func(name string) bool {
		_, isConverted := places[name]
		return isConverted
	})
	return conversions
}

// news is the files that have nothing but new rows, as far as the commits have been seen.
type news struct {
	// files has them from the earliest on, with nil for one that has gone since. places
	// has the index of each.
	files  []*deltalog.Add
	places map[string]int
	growth source.Growth
}

func (n *news) isOld(name string) bool {
	_, isNew := n.places[name]
	return !isNew
}

// rearrange follows a compaction. One that joins new rows with old ones is passed over,
// and the new rows are read from their own files, which outlast it for some days.
func (n *news) rearrange(s swap) {
	if len(s.removed) == 0 || slices.ContainsFunc(s.removed, n.isOld) {
		return
	}
	n.replace(s)
}

// change follows an append, an update or a deletion.
func (n *news) change(version int64, s swap) {
	if slices.ContainsFunc(s.removed, n.isOld) {
		n.growth.Removes = true
		if len(s.added) > 0 && n.growth.Repeats == "" {
			n.growth.Repeats = fmt.Sprintf("version %d has rewritten rows that were loaded before", version)
		}
	}
	n.replace(s)
}

func (n *news) replace(s swap) {
	for _, name := range s.removed {
		if place, ok := n.places[name]; ok {
			n.files[place] = nil
			delete(n.places, name)
		}
	}
	for _, file := range s.added {
		name, _ := file.Name()
		if n.isOld(name) {
			n.places[name] = len(n.files)
			n.files = append(n.files, file)
		}
	}
}
