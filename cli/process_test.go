//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/unnest/unnest"
)

// prefix is a custom namer with an option.
type prefix struct {
	Text string `json:"text"`
}

func (p prefix) ColumnName(_ string, _ []string, standard string) string { return p.Text + standard }

// TestMain puts the test binary on PATH as the command, and as a user's build of it.
func TestMain(m *testing.M) {
	testscript.Main(withOwnState{m}, map[string]func(){
		"unnest":        func() { Main(nil) },
		"unnest-custom": func() { Main(unnest.Registry{"Prefix": prefix{}}) },
	})
}

// withOwnState runs the tests with a state folder of their own, so that no feed
// leaves a spool in the user's.
type withOwnState struct{ *testing.M }

func (m withOwnState) Run() int {
	state, err := os.MkdirTemp("", "unnest-state-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(state)
	if err := os.Setenv("XDG_STATE_HOME", state); err != nil {
		panic(err)
	}
	return m.M.Run()
}

func runScript(t *testing.T, script string) string {
	t.Helper()
	out, _ := exec.CommandContext(t.Context(), "/bin/sh", "-c", script).CombinedOutput() // a script prints what it expects
	return string(out)
}

func TestClosedPipeIsQuiet(t *testing.T) {
	enter(t, texts{"in.json": strings.Repeat(`{"text":"some words to fill the pipe"}`+"\n", 50000)})
	equal(t, runScript(t, "{ unnest in.json; echo $? >status; } | head -n 1; cat status"), "text\n0\n")
}

func TestRedirectsToAnInputAreRefused(t *testing.T) {
	enter(t, texts{"in.json": twoRecords})
	equal(t, os.Symlink("in.json", "link.json"), nil)
	equal(t, runScript(t, "exec 2>/dev/null; unnest in.json >>in.json; echo $?; unnest -o in.json <in.json; echo $?; unnest in.json -o link.json; echo $?"), "2\n2\n2\n")
	equal(t, read(t, "in.json"), twoRecords)
}

func TestSignalsStopARunThatWaitsForInput(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		enter(t, texts{"out.csv": "old"})
		var messages strings.Builder
		cmd := exec.CommandContext(t.Context(), "unnest", "-o", "out.csv", "--rejects", "bad")
		stdin, err := cmd.StdinPipe()
		cmd.Stderr = &messages
		equal(t, []error{err, cmd.Start()}, []error{nil, nil})
		// More than a pipe holds, so that the run has begun when the write returns.
		_, err = io.WriteString(stdin, strings.Repeat(twoRecords, 10000))
		equal(t, []error{err, cmd.Process.Signal(signal)}, []error{nil, nil})
		_ = cmd.Wait() // the status is checked next
		equal(t, []any{cmd.ProcessState.ExitCode(), messages.String()}, []any{128 + int(signal), "unnest: interrupted\n"})
		equal(t, folder(t)+" "+read(t, "out.csv"), "out.csv old")
	}
}

func TestCustomNormalizerTravelsInItsSpec(t *testing.T) {
	enter(t, texts{"in.json": `{"adId":1}`, "class.json": `{"path": "shop.Prefix", "init": {"text": "x_"}}`})
	equal(t, runScript(t, "unnest-custom spec --namer 'Prefix={text: y_}' >s.yaml && unnest-custom --spec s.yaml in.json"), "y_ad_id\n1\n")
	equal(t, runScript(t, "unnest-custom --spec class.json in.json"), "x_ad_id\n1\n")
	run(t, "--spec class.json in.json", 2, "shop.Prefix")
}
