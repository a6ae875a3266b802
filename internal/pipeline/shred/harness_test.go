package shred_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// fixture is a builder with an output that keeps all it is given.
type fixture struct {
	t       *testing.T
	profile *profile.Profile
	builder *shred.Builder
	data    map[*profile.Table][]byte
	rejects string
}

func (f *fixture) Rows(t *profile.Table, data []byte, _ int) error {
	f.data[t] = append(f.data[t], data...)
	return nil
}

func (*fixture) Sighted(profile.Sighting) {}

func (f *fixture) Rejects(lines []byte, _ int) error {
	f.rejects += string(lines)
	return nil
}

// start begins a task under a spec in YAML.
func start(t *testing.T, specText string, task shred.Task) *fixture {
	t.Helper()
	p := must(plan.Compile(must(spec.Read("spec.yaml", []byte(specText), "")), plan.Hooks{}))
	f := &fixture{t: t, profile: profile.New(p, "t", 0), data: map[*profile.Table][]byte{}}
	f.builder = shred.New(f.profile)
	task.File, task.MaxRecord, task.Output = "in", 1<<20, f
	f.builder.Start(task)
	return f
}

// read parses a text as one span.
func (f *fixture) read(text string, kind framing.Kind) error {
	span := cut.Span{End: len(text), Framing: kind}
	return f.builder.Read(&cut.Chunk{Data: scan.Terminate([]byte(text)), Spans: []cut.Span{span}})
}

// shredLines returns the fixture after it has read NDJSON, with bad records set aside.
func shredLines(t *testing.T, specText, lines string) *fixture {
	t.Helper()
	f := start(t, specText, shred.Task{Rejects: true})
	if err := f.read(lines, framing.Lines); err != nil {
		t.Fatal(err)
	}
	return f
}

// finish ends the task and spells its rows, with | between them. The rows of a
// child start with the name of its table and the numbers of their parent and root.
func (f *fixture) finish() string {
	f.t.Helper()
	if err := f.builder.Finish(); err != nil {
		f.t.Fatal(err)
	}
	var rows []string
	for _, t := range f.profile.Tables {
		names := map[uint32]string{profile.SlotIndex: "#", profile.SlotDepth: "depth", profile.SlotKeys: "rootkey"}
		for _, n := range f.profile.Seen {
			if n.Table == t {
				names[n.Slot], names[n.EmptySlot] = n.Site.Name, n.Site.Name
			}
		}
		for _, d := range t.Declared {
			names[t.DeclaredSlot(d)] = d.Name
		}
		data := f.data[t]
		for pos := 0; pos < len(data); {
			var start int
			start, pos = row.Next(data, pos)
			rows = append(rows, spellRow(t, names, data[start:pos]))
		}
	}
	return strings.Join(rows, " | ")
}

func spellRow(t *profile.Table, names map[uint32]string, data []byte) string {
	var cells []string
	for pos := 0; pos < len(data); {
		if pos == 0 && t.HasLinks() {
			pos = shred.Links
		}
		slot, tag, start, end := row.Cell(data, pos)
		text := string(data[start:end])
		if table.Tag(tag) == table.TagText || table.Tag(tag) == table.TagPlain {
			text = "'" + text + "'"
		}
		cells = append(cells, names[slot]+"="+text)
		pos = end
	}
	slices.Sort(cells)
	prefix := ""
	if t.HasLinks() {
		prefix = fmt.Sprintf("%s(%d,%d) ", t.Name, int32(binary.LittleEndian.Uint32(data)), binary.LittleEndian.Uint32(data[4:]))
	}
	return prefix + strings.Join(cells, " ")
}

// held returns what the profile knows of a path, which is nothing if no committed record has it.
func (f *fixture) held(path string) profile.State {
	for _, n := range f.profile.Seen {
		if n.Site.Path == path {
			return n.State
		}
	}
	return profile.State{}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
