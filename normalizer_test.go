package unnest_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/source"
)

func withErrors[T any](items ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

type point struct {
	At struct{ X int }
}

type pointList struct{}

func (pointList) MarshalJSON() ([]byte, error) { return []byte(`[{"At":{"X":0}}]`), nil }

func TestEveryFormOfData(t *testing.T) {
	const text = `{"At":{"X":0}}`
	m, n := object{"At": object{"X": 0}}, newNormalizer(t)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	input, _ := source.Options{}.Reader("in.json", strings.NewReader(text))
	for _, data := range []any{
		m, &m, map[string]map[string]int{"At": {"X": 0}}, point{}, &point{}, pointList{},
		[]object{m}, []any{point{}, nil}, []point{{}}, []*point{nil, {}}, [1]point{}, &[]point{{}},
		slices.Values([]object{m}), slices.Values([]point{{}}), slices.Values([]any{m}), slices.Values([][]byte{[]byte(text)}),
		withErrors(m), withErrors(&point{}), func(yield func(point) bool) { yield(point{}) },
		[]byte(text), []byte("\uFEFF[" + text + "]"), json.RawMessage(text), []json.RawMessage{[]byte("{\n\"At\":{\"X\":0}}")},
		strings.NewReader(text), &packed, input,
	} {
		if got := rows(normalize(t, n, data)); got != `{"at_x":0}` {
			t.Errorf("%T gives %s", data, got)
		}
	}
}

func TestNilIsAnEmptyTable(t *testing.T) {
	n := newNormalizer(t)
	for _, data := range []any{nil, object(nil), []object(nil), (*point)(nil), []byte(nil), iter.Seq[point](nil), withErrors[object](), []unnest.Input(nil)} {
		result := normalize(t, n, data)
		equal(t, []any{len(result.Tables), result.Name(), result.Len(), result.Report.Records, result.Maps()}, []any{1, "data", 0, int64(0), []object{}})
	}
}

func TestOtherDataIsATypeError(t *testing.T) {
	n := newNormalizer(t)
	for _, data := range []any{
		42, "{}", true, new(1.5), time.Now(), []int{1}, []string{"{}"}, [][]object{}, make(chan object), func() {},
		slices.Values([]int{1}), slices.All([]object{}), map[bool]int{true: 1},
	} {
		_, err := n.Normalize(t.Context(), data)
		equal(t, failure[*unnest.TypeError](t, err, fmt.Sprintf("%T", data)).Type, reflect.TypeOf(data))
	}
}

func TestTimesAndBytesKeepTheirTypes(t *testing.T) {
	when := time.Date(2031, 4, 9, 7, 15, 0, 1000, time.FixedZone("", 7200))
	result := normalize(t, newNormalizer(t, unnest.Preset("interloper")), object{"at": when, "raw": []byte{0xff}, "text": "2031-04-09"})
	equal(t, columns(result), "at:timestamptz raw:bytes text:string")
	equal(t, result.Maps(), []object{{"at": when.UTC(), "raw": []byte{0xff}, "text": "2031-04-09"}})
}

func TestNanosecondsAreNotLost(t *testing.T) {
	type event struct{ At time.Time }
	want := []event{{time.Date(2031, 4, 9, 7, 15, 0, 1, time.UTC)}}
	got, err := unnest.Structs[event](normalize(t, newNormalizer(t), want).Table)
	equal(t, err, nil)
	equal(t, got, want)
}

func TestAnIteratorMayReuseItsMap(t *testing.T) {
	const count = 60_000 // several blocks
	result := normalize(t, newNormalizer(t), func(yield func(object) bool) {
		m := object{"pad": "0123456789"}
		for i := range count {
			if m["i"] = i; !yield(m) {
				return
			}
		}
	})
	equal(t, result.Len(), count)
	for i, m := range result.Maps() {
		if m["i"] != int64(i) {
			t.Fatalf("row %d is %v", i, m)
		}
	}
}

func TestAnIteratorOnALockedThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	equal(t, normalize(t, newNormalizer(t), slices.Values(make([]visit, 20_000))).Len(), 20_000)
}

type panicky struct{}

func (panicky) MarshalJSON() ([]byte, error) { panic("oh no") }

func TestBadGoValuesHaveTheirPlace(t *testing.T) {
	n, cycle := newNormalizer(t), object{}
	cycle["v"] = cycle
	for cause, value := range map[string]any{"UTF-8": "\xff", "itself": cycle, "func()": func() {}, "oh no": panicky{}} {
		records := slices.Repeat([]object{{"v": "fine"}}, 50_000)
		records[44_443] = object{"v": value}
		for _, data := range []any{records, slices.Values(records)} {
			_, err := n.Normalize(t.Context(), data)
			equal(t, failure[*unnest.RecordError](t, err, cause).Line, 44_444)

			var rejects bytes.Buffer
			result, err := n.NormalizeWith(t.Context(), data, unnest.RunOptions{Rejects: &rejects})
			if err != nil || result.Len() != len(records)-1 || !strings.Contains(rejects.String(), `"line":44444`) {
				t.Errorf("%T with %s: %v; rejects %s", data, cause, err, &rejects)
			}
		}
	}
}

func TestRejectedGoValuesAreWrittenAsJSON(t *testing.T) {
	n := newNormalizer(t, unnest.SchemaFrom[struct{ N int }]())
	records := []object{{"n": 1}, {"n": 1.5, "raw": []byte("hi")}, {"n": 2}, {"n": "x"}}
	for _, data := range []any{records, slices.Values(records)} {
		var rejects bytes.Buffer
		result, err := n.NormalizeWith(t.Context(), data, unnest.RunOptions{Rejects: &rejects})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, rows(result), `{"n":1} {"n":2}`)
		equal(t, rows(normalize(t, newNormalizer(t, unnest.Paths(unnest.Rule{Path: "error", As: "drop"})), &rejects)),
			`{"file":"data","line":2,"record":"{\"n\":1.5,\"raw\":\"aGk=\"}"} {"file":"data","line":4,"record":"{\"n\":\"x\"}"}`)
	}
}

func TestAnIteratorThatFails(t *testing.T) {
	n := newNormalizer(t)
	_, err := n.Normalize(t.Context(), func(yield func(point, error) bool) {
		_ = yield(point{}, nil) && yield(point{}, io.ErrClosedPipe)
	})
	equal(t, failure[*unnest.RecordError](t, err).Line, 2)
	equal(t, errors.Is(err, io.ErrClosedPipe), true)

	_, err = n.Normalize(t.Context(), func(func(point) bool) { panic(io.ErrClosedPipe) })
	equal(t, errors.Is(err, io.ErrClosedPipe), true)
}

func TestContextStopsARun(t *testing.T) {
	n := newNormalizer(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := false
	_, err := n.Normalize(ctx, func(yield func(point) bool) {
		for i := 0; yield(point{}); i++ {
			if i == 100_000 {
				cancel()
			}
		}
		stopped = true
	})
	equal(t, []bool{errors.Is(err, context.Canceled), stopped}, []bool{true, true})
	for _, data := range []any{point{}, make([]point, 100_000), []byte("{}")} {
		if _, err := n.Normalize(ctx, data); !errors.Is(err, context.Canceled) {
			t.Errorf("%T: got %v", data, err)
		}
	}
}

func TestConcurrentRunsDoNotMeet(t *testing.T) {
	n := newNormalizer(t, unnest.Custom("PivotActions", PivotActions{}))
	var wg sync.WaitGroup
	for g := range 8 {
		wg.Go(func() {
			var results []*unnest.Result
			for i := range 200 {
				result, err := n.Normalize(t.Context(), object{"actions": []object{{"action_type": fmt.Sprint("k", g+i%3), "value": i}}})
				if err != nil {
					t.Error(err)
					return
				}
				results = append(results, result)
			}
			for i, result := range results {
				equal(t, rows(result), fmt.Sprintf(`{"k%d":%d}`, g+i%3, i))
			}
		})
	}
	wg.Wait()
}

func TestCallerDataStaysAsItWas(t *testing.T) {
	n := newNormalizer(t, unnest.Custom("PivotActions", PivotActions{}), unnest.ReplaceEmptyDicts(), unnest.ReplaceEmptyStrings())
	build := func() []object {
		return []object{{"E": object{}, "S": "", "actions": []any{object{"action_type": "a", "value": []byte{1}}}}}
	}
	records := build()
	normalize(t, n, records)
	equal(t, records, build())

	const text, behind = `{"a":"\u00e9\n"}`, "what lies behind the text, within its capacity, is the caller's as well"
	raw := []byte(text + behind + behind)
	for _, data := range []any{raw[:len(text)], []json.RawMessage{raw[:len(text)]}} {
		normalize(t, newNormalizer(t), data)
		equal(t, string(raw), text+behind+behind)
	}
}

func TestANormalizerCannotBeChanged(t *testing.T) {
	s := newNormalizer(t, unnest.Rename("a", "b")).Spec()
	n, err := unnest.FromSpec(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	s.ColumnOverrides["a"], n.Spec().ColumnOverrides["a"] = "c", "d"
	first := normalize(t, n, object{"a": 1})
	first.Columns()[0].Paths[0], first.Columns()[0].Name = "e", "e"
	layout, err := n.Layout(t.Context(), object{"a": 1}, unnest.RunOptions{})
	if err != nil {
		t.Fatal(err)
	}
	layout[0].Columns[0].Name = "f"

	equal(t, n.Spec().ColumnOverrides, map[string]string{"a": "b"})
	again := normalize(t, n, object{"a": 1})
	equal(t, rows(again), `{"b":1}`)
	equal(t, again.Columns()[0].Paths, []string{"a"})
}

func TestOptions(t *testing.T) {
	data := []byte(`{"Sales7d":{"A":{"B":1}},"E":{},"S":""} {"X":2}`)
	for want, options := range map[string][]unnest.Option{
		`{"sales7d_a":{"B":1},"e":{},"s":""} {"x":2}`:     {unnest.FlattenMaxLevel(1)},
		`{"sales_7d__a__b":1,"e":{},"s":""} {"ex":2}`:     {unnest.SnakeCaseDigits(), unnest.FlattenSeparator("__"), unnest.Rename("X", "ex")},
		`{"Sales7d_A_B":1} {"X":2}`:                       {unnest.KeepNames(), unnest.ReplaceEmptyDicts(), unnest.ReplaceEmptyStrings(), unnest.DropNAColumns()},
		`{"Sales7d.A.B":1,"E":{},"S":""} {"X":2}`:         {unnest.FlattenMaxLevel(unnest.NoLimit), unnest.Preset("factorytx")},
		`{"sales7d":{"A":{"B":1}},"e":{},"s":""} {"x":2}`: {unnest.Preset("interloper")},
	} {
		equal(t, rows(normalize(t, newNormalizer(t, append(options, unnest.NoFillMissing())...), data)), want)
	}
	for _, wrong := range []unnest.Option{unnest.Preset("interlopr"), unnest.Records("a..["), unnest.Paths(unnest.Rule{Path: "a", As: "explod"})} {
		_, err := unnest.New(wrong)
		_ = failure[*unnest.UsageError](t, err)
	}
}

func TestOneSmallRecordNeedsNoGoroutineAndNoFile(t *testing.T) {
	n, options := newNormalizer(t), unnest.RunOptions{TempDir: filepath.Join(t.TempDir(), "missing")}
	created := func() uint64 {
		sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	const runs = 200
	for _, data := range []any{object{"a": object{"b": 1}}, point{}, []point{{}, {}}, []byte(`{"a":{"b":1}}`)} {
		before := created()
		for range runs {
			if _, err := n.NormalizeWith(t.Context(), data, options); err != nil {
				t.Fatal(err)
			}
		}
		if started := created() - before; started > runs/10 { // the collector starts some of its own
			t.Errorf("%d runs on a %T started %d goroutines", runs, data, started)
		}
	}
}

// dependencies lists the packages that one links, among which must be a wanted one.
func dependencies(t *testing.T, of, wanted string) []byte {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", of)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil || !bytes.Contains(out, []byte(wanted)) {
		t.Fatalf("%v: %s", err, out)
	}
	return out
}

func TestABrokerLinksOnlyItsOwnClient(t *testing.T) {
	if bytes.Contains(dependencies(t, "./feed/mqtt", "paho"), []byte("franz-go")) {
		t.Error("feed/mqtt links the client of Kafka")
	}
	if bytes.Contains(dependencies(t, "./feed/kafka", "franz-go"), []byte("paho")) {
		t.Error("feed/kafka links the client of MQTT")
	}
}

func TestTheRootPackageLinksNothingHeavy(t *testing.T) {
	out := dependencies(t, ".", "internal/pipeline/engine")
	for _, heavy := range []string{
		"database/sql", "pgx", "sqlite", "aws-sdk", "net/http", "apache/arrow", "parquet", "excelize", "x/term", "runewidth", "cobra",
		"paho", "franz-go",
	} {
		if bytes.Contains(out, []byte(heavy)) {
			t.Errorf("the root package links %s", heavy)
		}
	}
}
