package sink_test

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/unnest/unnest/sink"
)

func TestStoresListAndReadAlike(t *testing.T) {
	inEachStore(t, func(t *testing.T, store sink.Store) {
		ctx := t.Context()
		for _, name := range []string{"a/2", "a/1", "a/k=x%2Fé y/3", "a0", "ab/4"} {
			check(t, store.CreateNew(ctx, name, []byte("0123")))
		}
		for _, c := range []struct{ folder, after, want string }{
			{"", "", "a/1|a/2|a/k=x%2Fé y/3|a0|ab/4"},
			{"a", "", "a/1|a/2|a/k=x%2Fé y/3"},
			{"a", "a/1", "a/2|a/k=x%2Fé y/3"},
			{"", "a/z", "a0|ab/4"},
			{"missing", "", ""},
		} {
			var names []string
			for object, err := range store.List(ctx, c.folder, c.after) {
				if err != nil || object.Size != 4 || object.Modified.IsZero() {
					t.Fatalf("got %+v, %v", object, err)
				}
				names = append(names, object.Name)
			}
			if got := strings.Join(names, "|"); got != c.want {
				t.Errorf("%q after %q: got %s, want %s", c.folder, c.after, got, c.want)
			}
		}

		for offset, want := range map[int64]string{0: "0123", 3: "3", 4: "", 9: ""} {
			r, err := store.OpenAt(ctx, "a0", offset)
			check(t, err)
			got, err := io.ReadAll(r)
			if err := errors.Join(err, r.Close()); err != nil || string(got) != want {
				t.Errorf("from %d: got %q, %v", offset, got, err)
			}
		}
		if info, err := store.Stat(ctx, "a0"); err != nil || info.Size != 4 {
			t.Errorf("got %+v, %v", info, err)
		}
		if _, err := store.Stat(ctx, "missing"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	})
}
