package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"pgregory.net/rapid"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/testkit/oracle"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// found is a value in some record, with its path.
type found struct {
	path jq.Path
	*oracle.Value
}

// below lists all that lies inside v, also in text that holds JSON.
func below(path jq.Path, v *oracle.Value) (all []found) {
	if inner := oracle.ParseOne(v.Text); v.Kind == oracle.String && inner != nil {
		v = inner
	}
	for i, item := range v.Items {
		step := jq.Step{Kind: jq.Item}
		if v.Kind == oracle.Object {
			step = jq.Step{Key: v.Keys[i]}
		}
		inner := append(slices.Clip(path), step)
		all = append(append(all, found{inner, item}), below(inner, item)...)
	}
	return all
}

// pathTo returns the path of a member that suits, or else of any member.
func (c chooser) pathTo(records []*oracle.Value, suits func(found) bool) found {
	var all []found
	for _, r := range records {
		if r.Kind == oracle.Object {
			all = append(all, below(nil, r)...)
		}
	}
	all = slices.DeleteFunc(all, func(f found) bool { return f.path[len(f.path)-1].Kind != jq.Key })
	if suited := slices.DeleteFunc(slices.Clone(all), func(f found) bool { return !suits(f) }); len(suited) > 0 {
		all = suited
	}
	if len(all) == 0 {
		return found{jq.Path{{Key: "nowhere"}}, &oracle.Value{}}
	}
	return oneOf(c, all...)
}

func ofKind(kind oracle.Kind) func(found) bool { return func(f found) bool { return f.Kind == kind } }
func anything(found) bool                      { return true }

func outsideLists(f found) bool {
	return f.Kind < oracle.Object && !slices.ContainsFunc(f.path, jq.Step.InList)
}

// options returns a spec with random options that name no path.
func (c chooser) options() spec.Spec {
	s := spec.Default()
	s.FlattenMaxLevel = oneOf(c, spec.NoLimit, spec.NoLimit, 0, 1, 2)
	s.FlattenSeparator = oneOf(c, "_", "_", ".", "__")
	s.Arrays = oneOf(c, spec.ArraysKeep, spec.ArraysIndex, spec.ArraysTables)
	s.InferDates = oneOf(c, spec.DatesExact, spec.DatesAll, spec.DatesNone)
	for _, option := range []*bool{
		&s.NormalizeColumnsNames, &s.SnakeCaseDigits, &s.FillMissing, &s.DropNAColumns,
		&s.ReplaceEmptyDicts, &s.ReplaceEmptyStrings, &s.ParseJSONString.All,
	} {
		*option = *option != c.oneIn(4)
	}
	if c.oneIn(4) {
		s.ColumnOverrides = map[string]string{c.key(): oneOf(c, "b", "New"), "a" + s.FlattenSeparator + c.key(): "New"}
	}
	if c.oneIn(6) {
		s.Null = []string{"x", oneOf(c, "", "007", `\`, "é😀")}
	}
	if c.oneIn(6) {
		s.NameReplace = []spec.Replacement{{From: "%", To: "_pct"}, {From: "^[bc]$", To: "${0}x"}}
	}
	return s
}

func (c chooser) rule(records []*oracle.Value) spec.Rule {
	r := spec.Rule{As: oneOf(c, spec.Keep, spec.Drop, spec.Hoist, spec.Index, spec.Explode, spec.Child, spec.Pivot, spec.Join, spec.Base64, spec.Zip, spec.Tree, spec.Chop)}
	suits, star := ofKind(oracle.List), ""
	switch r.As {
	case spec.Keep, spec.Drop:
		suits = anything
	case spec.Hoist:
		suits = ofKind(oracle.Object)
	case spec.Chop:
		suits = ofKind(oracle.String)
	case spec.Base64:
		suits = func(f found) bool { return strings.HasPrefix(f.Text, "ey") || strings.HasPrefix(f.Text, "W") }
	case spec.Zip, spec.Tree:
		if c.oneIn(3) {
			suits, star = ofKind(oracle.Object), oneOf(c, ".*", "")
		}
	case spec.Index:
		r.Names = oneOf(c, nil, []string{"lon", "lat"})
	case spec.Explode, spec.Child:
		if c.oneIn(4) {
			suits, star = ofKind(oracle.Object), ".*"
		}
		if r.As == spec.Explode {
			r.DropEmpty, r.Prefix = c.oneIn(4), oneOf(c, nil, nil, new("p"), new(""))
		}
	case spec.Pivot:
		r.Key, r.Value, r.Sum = "k", oneOf(c, "v", "v", ""), c.oneIn(4)
		suits = func(f found) bool { return len(f.Items) > 0 && slices.Equal(f.Items[0].Keys, []string{"k", "v"}) }
	case spec.Join:
		r.Separator = oneOf(c, nil, new("|"))
		suits = func(f found) bool {
			return f.Kind == oracle.List && len(f.Items) > 0 && f.Items[0].Kind < oracle.Object
		}
		if c.oneIn(2) {
			suits = func(f found) bool { return f.Kind < oracle.Object && slices.ContainsFunc(f.path, jq.Step.InList) }
		}
	}
	r.Path = c.pathTo(records, suits).path.String() + star
	return r
}

// rules returns a spec with random options and rules for the paths of records.
func (c chooser) rules(records []*oracle.Value) spec.Spec {
	s := c.options()
	for range oneOf(c, 1, 0, 2, 3) {
		s.Paths = append(s.Paths, c.rule(records))
	}
	for range oneOf(c, 0, 0, 0, 0, 0, 1, 2) {
		s.Select = append(s.Select, c.pathTo(records, anything).path.String())
	}
	if c.oneIn(6) {
		s.ParseJSONString.Paths = []string{c.pathTo(records, ofKind(oracle.String)).path.String()}
	}
	if c.oneIn(8) {
		f := c.pathTo(records, func(f found) bool { return f.Kind < oracle.Object })
		s.Where = []spec.Condition{{Path: f.path.String(), Glob: oneOf(c, f.Text, "*", "?")}}
	}
	if c.oneIn(8) {
		s.SplitBy = c.pathTo(records, outsideLists).path.String()
	}
	return s
}

// wrap puts records into documents, and has s find them there.
func (c chooser) wrap(records []*oracle.Value, s *spec.Spec) (documents []*oracle.Value) {
	object := func(key string, v *oracle.Value, carried string) *oracle.Value {
		o := &oracle.Value{Kind: oracle.Object, Keys: []string{key}, Items: []*oracle.Value{v}}
		for _, other := range []string{carried, "left"} {
			if at := c(len(o.Keys) + 2); at <= len(o.Keys) {
				o.Keys, o.Items = slices.Insert(o.Keys, at, other), slices.Insert(o.Items, at, c.maker(1)())
			}
		}
		return o
	}
	form := c(3)
	s.Records = []string{"data", "data.*", "pages[].data"}[form]
	s.Carry = oneOf(c, nil, []string{"a"}, []string{"missing", "a"})
	if form == 2 && c.oneIn(2) {
		s.Carry = append(s.Carry, "pages[].n")
	}
	for part := range slices.Chunk(records, 1+c(len(records))) {
		data := &oracle.Value{Kind: oracle.List, Items: part}
		switch form {
		case 1:
			for data.Kind = oracle.Object; len(data.Keys) < len(part); {
				data.Keys = append(data.Keys, c.key())
			}
		case 2:
			pages := &oracle.Value{Kind: oracle.List}
			for page := range slices.Chunk(part, 2) {
				pages.Items = append(pages.Items, object("data", &oracle.Value{Kind: oracle.List, Items: page}, "n"))
			}
			documents = append(documents, object("pages", pages, "a"))
			continue
		}
		documents = append(documents, object("data", data, "a"))
	}
	return documents
}

// reachCarried gives s a rule, and perhaps a condition or a split, for the carried member a.
func (c chooser) reachCarried(documents []*oracle.Value, s *spec.Spec) {
	var holders []*oracle.Value
	for _, document := range documents {
		if i := slices.Index(document.Keys, "a"); i >= 0 {
			holders = append(holders, &oracle.Value{Kind: oracle.Object, Keys: []string{"a"}, Items: document.Items[i : i+1]})
		}
	}
	r := c.rule(holders)
	r.Path = "$." + r.Path
	s.Paths = append(s.Paths, r)
	switch f := c.pathTo(holders, outsideLists); c(4) {
	case 0:
		s.Where = []spec.Condition{{Path: "$." + f.path.String(), Glob: oneOf(c, f.Text, "*", "?")}}
	case 1:
		s.SplitBy = "$." + f.path.String()
	}
}

// changes prints what tells a spec from the default.
func changes(s spec.Spec) string {
	text, _ := s.YAML()
	usual, _ := spec.Default().YAML()
	lines := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.Contains("\n"+string(usual), "\n"+line+"\n") })
	return strings.Join(strings.Fields(strings.Join(lines, "; ")), " ")
}

// compare holds the engine against the oracle, twice, since a dataset keeps
// state from one run to the next.
func compare(t rapid.TB, c chooser, s spec.Spec, texts []string, lines bool, names ...string) {
	t.Helper()
	p, err := plan.Compile(s, plan.Hooks{})
	if errors.As(err, new(*table.UsageError)) {
		t.Skip("the rules contradict each other")
	}
	result, refusal := oracle.Normalize(s, rootName, settings{names: names}.files(texts...), lines)
	if errors.Is(refusal, oracle.ErrUnspecified) {
		t.Skip(refusal)
	}
	d := engine.NewDataset(p)
	for range 2 {
		how := c.settings()
		how.lines = lines
		how.names = names
		want := fmt.Sprintln("error:", refusal)
		if refusal == nil {
			want = describe(result)
		}
		ran, err := runOn(d, how, texts...)
		if err != nil && refusal != nil {
			d = engine.NewDataset(p) // One that has failed cannot be used again.
			continue
		}
		got := fmt.Sprintln("error:", err)
		if err == nil {
			got = describe(&ran.Result)
		}
		if got != want {
			t.Fatalf("input: %#q\nspec: %s\nsettings: %s\n%s", texts, changes(s), how, diff.Diff("oracle", []byte(want), "engine", []byte(got)))
		}
	}
}

func TestOptionsAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		texts, lines := c.layOut(c.records(), true)
		compare(t, c, c.options(), texts, lines)
	})
}

func TestRulesAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := c.records()
		texts, lines := c.layOut(records, true)
		compare(t, c, c.rules(records), texts, lines)
	})
}

func TestZipsAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := c.records()
		s := c.rules(records)
		isContainer := func(f found) bool { return f.Kind >= oracle.Object }
		for range 1 + c(3) {
			path := oneOf(c, "*", c.pathTo(records, isContainer).path.String())
			s.Paths = append(s.Paths, spec.Rule{Path: path, As: spec.Zip})
		}
		texts, lines := c.layOut(records, true)
		compare(t, c, s, texts, lines)
	})
}

func TestTreesAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := c.records()
		s := c.rules(records)
		s.Paths = append(s.Paths, spec.Rule{Path: "kids", As: spec.Tree})
		// Each record may take some of those after it as its own.
		for i, r := range records {
			if r.Kind == oracle.Object && !c.oneIn(4) {
				at, kids := c(len(r.Keys)+1), records[i+1:min(len(records), i+1+c(3))]
				r.Keys = slices.Insert(r.Keys, at, "kids")
				r.Items = slices.Insert(r.Items, at, &oracle.Value{Kind: oracle.List, Items: kids})
			}
		}
		if c.oneIn(3) {
			records = c.wrap(records, &s)
		}
		texts, lines := c.layOut(records, s.Records == "")
		compare(t, c, s, texts, lines)
	})
}

func TestWrappedRecordsAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := c.records()
		s := c.rules(records)
		documents := c.wrap(records, &s)
		if slices.Contains(s.Carry, "a") && c.oneIn(2) {
			c.reachCarried(documents, &s)
		}
		texts, lines := c.layOut(documents, false)
		compare(t, c, s, texts, lines)
	})
}

func TestKindsOfFileAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := c.records()
		s := c.rules(records)
		s.SplitBy = plan.FileKind
		if c.oneIn(3) {
			records = c.wrap(records, &s)
		}
		var texts, names []string
		for part := range slices.Chunk(records, 1+c(len(records))) {
			laidOut, _ := c.layOut(part, s.Records == "")
			texts = append(texts, laidOut...)
		}
		for range texts {
			names = append(names, c.fileName())
		}
		compare(t, c, s, texts, false, names...)
	})
}

func (c chooser) fileName() string {
	folder := oneOf(c, "", "export/", "v1.2/users/")
	stem := oneOf(c, "likes", "users", "Likes", "直接", "direct messages", "")
	number := oneOf(c, "", "2", "-2", "_2031-01-02", "-3fa9c1")
	return folder + stem + number + oneOf(c, ".json", ".part1.json.gz")
}

func TestFormerFaultsAgreeWithOracle(t *testing.T) {
	for text, change := range map[string]func(*spec.Spec){
		`{"a":[],"A":1} {"a":[5]} {"a":2}`:             func(s *spec.Spec) { s.Arrays = spec.ArraysIndex },
		`{"a":"x` + strings.Repeat("é", 33_000) + `"}`: func(s *spec.Spec) { s.Paths = []spec.Rule{{Path: "a", As: spec.Chop}} },
		`{"c":"{}","data":[{}]}`:                       func(s *spec.Spec) { wrapped(s); s.ParseJSONString.All = true },
		`{"a":[{"b":1},{"b":2}]}`: func(s *spec.Spec) {
			s.Paths = []spec.Rule{{Path: "a[].b", As: spec.Join}, {Path: "a[].b", As: spec.Join}}
		},
		`{"k":{"a":[{"c":{"x":1}}]}}`: func(s *spec.Spec) {
			s.Records = "*"
			s.Paths = []spec.Rule{{Path: "a[].c", As: spec.Zip}}
		},
		`{"a":{"a":1}}`: func(s *spec.Spec) {
			s.Paths = []spec.Rule{{Path: "a", As: spec.Child}, {Path: "a.a", As: spec.Explode, DropEmpty: true}}
		},
	} {
		s := spec.Default()
		change(&s)
		compare(t, fromBytes(nil), s, []string{text}, false)
	}
}

// FuzzOracle takes any JSON, and the choices that make its rules and layout.
func FuzzOracle(f *testing.F) {
	for i, text := range []string{
		`{"id":1,"user":{"Name":"a","tags":["x","y"]}} {"id":2.5,"user":null,"user_name":"\ud83c"}`,
		`{"a":[{"k":"x","v":1},{"k":"y","v":{"b":[[1],[]]}}],"t":"2031-04-09T07:15:00Z"} {"a":{},"a":NaN}`,
		`{"p":"{\"q\":[{\"r\":1e400}]}","n":9223372036854775808} null 7 [1]`,
	} {
		for j := range 20 {
			choices := make([]byte, 40)
			_, _ = rand.NewChaCha8([32]byte{byte(i), byte(j)}).Read(choices)
			f.Add([]byte(text), choices)
		}
	}
	f.Fuzz(func(t *testing.T, text, choices []byte) {
		records, err := oracle.Parse(text)
		if err != nil || len(records) == 0 || len(text) > 1000 {
			t.Skip()
		}
		c := fromBytes(choices)
		s := c.rules(records)
		wrapped := c.oneIn(4)
		if wrapped {
			records = c.wrap(records, &s)
		}
		texts, lines := c.layOut(records, !wrapped)
		compare(t, c, s, texts, lines)
	})
}
