package live

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unnest/unnest/feed"
)

func TestAHugeRecordIsWrittenOnceBeforeABadOne(t *testing.T) {
	d := newDatabase(map[int]mishap{1: {err: errAway}})
	o := options(t, d)
	huge := `{"a":2` + strings.Repeat(" ", hugeText) + "}"
	text := one + "\n" + huge + "\n" + three + "\n" + bad + "\n"
	_, err := Run(t.Context(), NewPipe(textInput(text), o, feed.Spool{Dir: t.TempDir()}), o)
	got := strings.ReplaceAll(strings.Join(d.log, ""), "commit ", "")
	if got != "123" || !strings.Contains(fmt.Sprint(err), "in:4:6:") {
		t.Errorf("got %q and %v", got, err)
	}
}
