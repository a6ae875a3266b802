package engine_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/unnest/unnest/spec"
)

func specOf(t *testing.T, text string) spec.Spec {
	t.Helper()
	s, err := spec.Read("spec.yaml", []byte(text), "")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// sameAsPlain runs a text with some settings and with none, and compares the tables.
func sameAsPlain(t *testing.T, specText string, how settings, text string) {
	t.Helper()
	var plain settings
	plain.Threads = 1
	want, err := runEngine(specOf(t, specText), plain, text)
	if err != nil {
		t.Fatal(err)
	}
	got, err := runEngine(specOf(t, specText), how, text)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got.Tables, want.Tables) {
		t.Errorf("the tables differ with %s", how)
	}
}

func TestManyTablesKeepTheirRowsWhenTheirSegmentsAreShelved(t *testing.T) {
	var text strings.Builder
	for n := range 600 {
		fmt.Fprintf(&text, `{"n":%d`, n)
		for i := range 20 {
			// Each of these tables gets a child of its own at another time.
			if n > 30*i+i {
				fmt.Fprintf(&text, `,"t%d":[{"n":%d},{"c":[%[2]d]}]`, i, n)
			} else {
				fmt.Fprintf(&text, `,"t%d":[{"n":%d}]`, i, n)
			}
		}
		text.WriteString("}\n")
	}
	var how settings
	how.Threads, how.ChunkSize = 3, 1
	sameAsPlain(t, "arrays: tables", how, text.String())
}

func TestLargeRecordsKeepTheirOrderOnManyThreads(t *testing.T) {
	var text strings.Builder
	for n, size := range []int{9 << 20, 10, 9 << 20, 13 << 20, 10, 9 << 20} {
		fmt.Fprintf(&text, `{"n":%d,"text":"%s"}`+"\n", n, strings.Repeat(fmt.Sprint(n), size))
	}
	// The first has room for one of them at a time, and the second for several.
	for _, memory := range []int64{1, 1 << 30} {
		var how settings
		how.Threads, how.Memory = 8, memory
		sameAsPlain(t, "{}", how, text.String())
	}
}
