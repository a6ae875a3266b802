package disksort_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/unnest/unnest/internal/plumbing/disksort"
)

func TestEntriesComeBackSortedWhateverTheMemory(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		// With few values, entries often share their prefix or differ only in zeros at the end.
		entry := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 0, 1, 255}), 0, 12)
		entries := rapid.SliceOfN(entry, 0, 200).Draw(t, "entries")
		s := disksort.New(dir, rapid.IntRange(1, 3000).Draw(t, "memory"))
		defer s.Close()
		for _, e := range entries {
			if err := s.Add(e); err != nil {
				t.Fatal(err)
			}
		}
		var got [][]byte
		for e, err := range s.Sorted() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, bytes.Clone(e))
		}
		slices.SortFunc(entries, bytes.Compare)
		if !slices.EqualFunc(got, entries, bytes.Equal) {
			t.Fatalf("got %v, want %v", got, entries)
		}
	})
}
