//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

// enterWithState is enter for a test whose default spools go into the folder state.
func enterWithState(t *testing.T) {
	enter(t)
	state, err := filepath.Abs("state")
	equal(t, err, nil)
	t.Setenv("XDG_STATE_HOME", state)
}

// awaitSpooled returns the segment of a default spool that has some text, once there is one.
func awaitSpooled(t *testing.T, text string) (segment string) {
	t.Helper()
	testenv.Await(t, text+" in the spool", func() bool {
		segments, _ := filepath.Glob("state/unnest/spool/*/0*")
		for _, segment = range segments {
			if strings.Contains(read(t, segment), text) {
				return true
			}
		}
		return false
	})
	return segment
}

func TestAPipeOutlastsAKillAndATornSpool(t *testing.T) {
	enterWithState(t)
	const args = "--table t -o x.sqlite"
	f := startFeed(t, args+" --every 1h")
	f.send(`{"n":1}` + "\n" + `{"n":2}` + "\n")
	awaitSpooled(t, `{"n":2}`)
	f.send(`{"n":3}` + "\n")
	segment := awaitSpooled(t, `{"n":3}`)
	equal(t, f.cmd.Process.Kill(), nil)
	f.wait(-1)
	equal(t, os.Truncate(segment, int64(len(read(t, segment))-2)), nil)

	f = startFeed(t, args)
	f.send(`{"n":4}` + "\n")
	f.end(0, "no whole record")
	startFeed(t, args).end(0)
	equal(t, sqliteRows(t, "select n from t"), []string{"1", "2", "4"})
}

func TestTwoPipesShareATable(t *testing.T) {
	for name, newDestination := range chaosDestinations {
		t.Run(name, func(t *testing.T) {
			enterWithState(t)
			to := newDestination(t)
			feeds := []*liveProcess{startFeed(t, "--table t "+to.args), startFeed(t, "--table t "+to.args)}
			const rounds = 5
			for round := range rounds {
				for i, f := range feeds {
					f.send(fmt.Sprintf(`{"n":%d}`+"\n", 2*round+i))
				}
				testenv.Await(t, "the rows of both", func() bool { return countDistinct(to.rows("n")) == 2*round+2 })
			}
			for _, f := range feeds {
				f.end(0)
			}
			equal(t, len(to.rows("n")), 2*rounds)
		})
	}
}

func TestAWaitingFeedShowsNoPassword(t *testing.T) {
	enterWithState(t)
	// Nothing listens on the ports.
	destination, broker := "@127.0.0.1:"+testenv.FreePort(t)+"/plant", "@127.0.0.1:"+testenv.FreePort(t)
	for _, password := range []string{"s3cr3t", "new-s3cr3t"} {
		login := "ada:" + password
		f := startFeed(t, "mqtt://"+login+broker+" --topic a --table t --report r.json -o postgres://"+login+destination)
		f.awaitMessage("waiting for the destination")
		f.awaitMessage("waiting for the broker")
		f.stop(1)
		shown := f.messages.String() + runScript(t, "find state; cat r.json state/*/*/*/*")
		equal(t, strings.Contains(shown, "s3cr3t"), false)
	}
	// A new password must not leave messages behind in another spool.
	spools, _ := filepath.Glob("state/unnest/spool/*")
	equal(t, len(spools), 1)
}
