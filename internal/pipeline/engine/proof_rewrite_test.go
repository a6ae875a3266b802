package engine_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"pgregory.net/rapid"

	"github.com/unnest/unnest/internal/testkit/oracle"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// These tests disguise plain records. The engine must make the same tables of the
// disguise as the oracle makes of the plain records, under any rules.

func compareDisguised(t *rapid.T, c chooser, s spec.Spec, plain, disguised string) {
	want, refusal := oracle.Normalize(s, rootName, []oracle.File{{Text: plain}}, false)
	how := c.settings()
	got, err := runEngine(s, how, disguised)
	if errors.Is(refusal, oracle.ErrUnspecified) || errors.As(err, new(*table.UsageError)) && refusal == nil {
		t.Skip("the rules contradict each other")
	}
	if refusal != nil && err != nil {
		return
	}
	if refusal != nil || err != nil {
		t.Fatalf("input: %#q\nspec: %s\nsettings: %s\noracle: %v\nengine: %v", disguised, changes(s), how, refusal, err)
	}
	if changed := diff.Diff("oracle", []byte(describe(want)), "engine", []byte(describe(&got.Result))); changed != nil {
		t.Fatalf("input: %#q\nspec: %s\nsettings: %s\n%s", disguised, changes(s), how, changed)
	}
}

var compactStyle = style{comma: ",", colon: ":"}

func asList(values []*oracle.Value) string {
	return compactStyle.write(&oracle.Value{Kind: oracle.List, Items: values}, 0)
}

func objectOf(key string, v *oracle.Value) *oracle.Value {
	return &oracle.Value{Kind: oracle.Object, Keys: []string{key}, Items: []*oracle.Value{v}}
}

// inFirestore returns v as Firestore would send it.
func inFirestore(v *oracle.Value) *oracle.Value {
	inner := &oracle.Value{Kind: v.Kind, Keys: v.Keys}
	for _, item := range v.Items {
		inner.Items = append(inner.Items, inFirestore(item))
	}
	switch {
	case v.Kind == oracle.Object:
		return objectOf("mapValue", objectOf("fields", inner))
	case v.Kind == oracle.List:
		return objectOf("arrayValue", objectOf("values", inner))
	case v.Kind == oracle.String:
		return objectOf("stringValue", v)
	case v.Kind == oracle.Bool:
		return objectOf("booleanValue", v)
	case v.Kind == oracle.Null:
		return objectOf("nullValue", v)
	case v.Kind == oracle.Number && !strings.ContainsAny(v.Text, ".eE"):
		return objectOf("integerValue", textValue(v.Text))
	default:
		return objectOf("doubleValue", textValue(v.Text))
	}
}

func TestUnwrappedRecordsAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := c.records()
		s := c.rules(records)
		s.Unwrap = "firestore"
		var wrapped []*oracle.Value
		for _, r := range records {
			wrapped = append(wrapped, inFirestore(r))
		}
		compareDisguised(t, c, s, asList(records), asList(wrapped))
	})
}

func TestRowsUnderAHeaderAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		names := []string{"a", "b", "User Name"}
		var records []*oracle.Value
		rows := []*oracle.Value{{Kind: oracle.List, Items: []*oracle.Value{textValue(names[0]), textValue(names[1]), textValue(names[2])}}}
		scalar, anyValue := c.scalarMaker(), c.maker(2)
		for range 1 + c(6) {
			// A header gives its columns their places, so only the last one has others below it.
			items := []*oracle.Value{scalar(), scalar(), objectOf("c", anyValue())}
			records = append(records, &oracle.Value{Kind: oracle.Object, Keys: names, Items: items})
			rows = append(rows, &oracle.Value{Kind: oracle.List, Items: items})
		}
		s := spec.Default()
		s.Arrays = oneOf(c, spec.ArraysKeep, spec.ArraysIndex, spec.ArraysTables)
		s.HeaderRow = true
		if c.oneIn(2) {
			s.Where = []spec.Condition{{Path: "a", Glob: "*"}} // It makes the engine write the keys out.
		}
		disguised := asList(rows)
		if c.oneIn(2) {
			disguised = ""
			for _, row := range rows {
				disguised += compactStyle.write(row, 0) + "\n"
			}
		}
		compareDisguised(t, c, s, asList(records), disguised)
	})
}

var plainWord = regexp.MustCompile(`^\w+$`)

// typed writes v with random leniencies.
func (c chooser) typed(v *oracle.Value) string {
	python := map[string]string{"true": "True", "false": "False", "null": "None"}
	strict := compactStyle.write(v, 0)
	switch {
	case python[strict] != "":
		return oneOf(c, strict, python[strict])
	case v.Kind == oracle.String:
		escaped := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(v.Text)
		return oneOf(c, strict, "'"+escaped+"'")
	case len(v.Items) == 0:
		return strict
	}
	text := strict[:1]
	for i, item := range v.Items {
		text += oneOf(c, "", "", "\n", "/* ' */", "// \"]\n")
		if v.Kind == oracle.Object && plainWord.MatchString(v.Keys[i]) && c.oneIn(2) {
			text += v.Keys[i] + ":"
		} else if v.Kind == oracle.Object {
			text += c.typed(textValue(v.Keys[i])) + ":"
		}
		text += c.typed(item)
		if i < len(v.Items)-1 || c.oneIn(3) {
			text += ","
		}
	}
	return text + strict[len(strict)-1:]
}

func TestLenientTextAgreesWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := c.records()
		s := c.rules(records)
		s.Lenient = true
		if strings.Contains(asList(records), "[1,]") {
			// That text is no JSON to the oracle, but a list when it is parsed leniently.
			t.Skip()
		}
		if c.oneIn(2) {
			records = c.wrap(records, &s)
			var plain, disguised string
			for _, document := range records {
				plain += compactStyle.write(document, 0) + "\n"
				disguised += c.typed(document) + oneOf(c, "\n", ",")
			}
			compareDisguised(t, c, s, plain, disguised)
			return
		}
		list := &oracle.Value{Kind: oracle.List, Items: records}
		compareDisguised(t, c, s, asList(records), oneOf(c, "", "var x = ")+c.typed(list))
	})
}

func TestPrefixedLinesAgreeWithOracle(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		var records []*oracle.Value
		var disguised string
		members := c.objectMaker(2)
		for range 1 + c(6) {
			prefix, own := oneOf(c, "web-1 |", `[a] "b"`, "17"), members()
			disguised += fmt.Sprintf(" %s %s\n", prefix, compactStyle.write(own, 0))
			keys, items := slices.Insert(slices.Clone(own.Keys), 0, "from"), slices.Insert(slices.Clone(own.Items), 0, textValue(prefix))
			records = append(records, &oracle.Value{Kind: oracle.Object, Keys: keys, Items: items})
		}
		s := c.rules(records)
		s.LinePrefix = "from"
		compareDisguised(t, c, s, asList(records), disguised)
	})
}

// withoutRecords returns a document or a page without its member data, and without
// what that leaves empty. It returns nil if nothing is left.
func withoutRecords(v *oracle.Value) *oracle.Value {
	left := &oracle.Value{Kind: v.Kind}
	for i, item := range v.Items {
		if v.Kind == oracle.List || v.Keys[i] == "pages" {
			item = withoutRecords(item)
		} else if v.Keys[i] == "data" {
			item = nil
		}
		if item == nil {
			continue
		}
		left.Items = append(left.Items, item)
		if v.Kind == oracle.Object {
			left.Keys = append(left.Keys, v.Keys[i])
		}
	}
	if len(left.Items) == 0 {
		return nil
	}
	return left
}

func TestWhatLiesOutsideAgreesWithOracle(t *testing.T) {
	const outside = rootName + "__outside"
	check(t, func(t *rapid.T, c chooser) {
		s := c.options()
		s.ColumnOverrides = nil
		wrapped := s
		wrapped.KeepOutside = true
		documents := c.wrap(c.records(), &wrapped)
		var left []*oracle.Value
		for _, document := range documents {
			if rest := withoutRecords(document); rest != nil {
				left = append(left, rest)
			}
		}
		want, refusal := oracle.Normalize(s, outside, []oracle.File{{Text: asList(left)}}, false)
		if refusal != nil || len(left) == 0 {
			t.Skip(refusal)
		}
		texts, _ := c.layOut(documents, false)
		got, err := runEngine(wrapped, c.settings(), texts...)
		if err != nil {
			t.Fatalf("input: %#q\nspec: %s\n%v", texts, changes(wrapped), err)
		}
		isOther := func(t oracle.Table) bool { return !strings.HasPrefix(t.Name, outside) }
		kept := &oracle.Result{Records: want.Records, Tables: slices.DeleteFunc(got.Tables, isOther)}
		if changed := diff.Diff("oracle", []byte(describe(want)), "engine", []byte(describe(kept))); changed != nil {
			t.Fatalf("input: %#q\nspec: %s\n%s", texts, changes(wrapped), changed)
		}
	})
}
