package delta

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// peer is testdata/peer.py. All tests share it, as its start takes seconds. It ends
// with its input, and so with this process.
var peer struct {
	requests *json.Encoder
	answers  *json.Decoder
}

// python runs code in the peer, where lake is the store.
func python(t *testing.T, store sink.Store, code string) {
	t.Helper()
	program := testenv.Python(t, "deltalake", "polars", "pyarrow")
	if peer.requests == nil {
		cmd := exec.Command(program, "testdata/peer.py") //nolint:noctx // It outlasts the test.
		cmd.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		must(t, errors.Join(inErr, outErr, cmd.Start()))
		peer.requests, peer.answers = json.NewEncoder(in), json.NewDecoder(out)
	}
	var options map[string]string
	if strings.HasPrefix(store.Locate(""), "s3://") {
		options = map[string]string{"AWS_ALLOW_HTTP": "true"}
		for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
			options[name] = os.Getenv(name)
		}
	}
	// The code is indented as the Go around it is.
	lines := strings.Split(code, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimLeft(line, "\t")
	}
	must(t, peer.requests.Encode(map[string]any{"place": store.Locate(""), "options": options, "code": strings.Join(lines, "\n")}))
	var fault string
	must(t, peer.answers.Decode(&fault))
	if fault != "" {
		t.Fatal(fault)
	}
}

// tryRun loads some records as the table t. Each flag is "NAME" or "NAME VALUE".
func tryRun(t testing.TB, to table.Sink, records string, flags ...string) (*table.Report, error) {
	t.Helper()
	var settings []config.Setting
	for _, flag := range flags {
		name, value, hasValue := strings.Cut(flag, " ")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, config.Setting{Flag: name, Value: value})
	}
	s, err := spec.Default().With(settings)
	must(t, err)
	normalizer, err := unnest.FromSpec(s, unnest.Registry{})
	must(t, err)
	return normalizer.Run(t.Context(), io.Reader(strings.NewReader(records)), to, table.RunOptions{Table: "t", Threads: 2})
}

// strictly returns a sink whose upkeep must not fail.
func strictly(t testing.TB, store sink.Store, mode sink.IfExists) *lake {
	notify := func(note table.Note) { t.Errorf("the sink says: %s", note.Message) }
	return New(store, mode, Options{Notify: notify}).(*lake)
}

func load(t testing.TB, store sink.Store, mode sink.IfExists, records string, flags ...string) *table.Report {
	t.Helper()
	report, err := tryRun(t, strictly(t, store, mode), records, flags...)
	must(t, err)
	return report
}

// refuses checks that a run fails with some words, and commits nothing to the table t.
func refuses(t *testing.T, store sink.Store, mode sink.IfExists, records, words string, flags ...string) {
	t.Helper()
	before := snapshotOf(t, store, "t").Version
	_, err := tryRun(t, strictly(t, store, mode), records, flags...)
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("the run gave %v, want an error with %q", err, words)
	}
	if now := snapshotOf(t, store, "t").Version; now != before {
		t.Errorf("the table went from version %d to %d", before, now)
	}
}

// hasRows checks some columns of a table. want has a space between its rows.
func hasRows(t testing.TB, store sink.Store, name, columns, want string) {
	t.Helper()
	if got := strings.Join(rowsOf(t, store, name, strings.Split(columns, ",")...), " "); got != want {
		t.Errorf("%s has the rows (%s) %s, want %s", name, columns, got, want)
	}
}

// namesIn lists the objects below a folder whose names have a part.
func namesIn(t testing.TB, store sink.Store, folder, part string) (names []string) {
	t.Helper()
	for object, err := range store.List(t.Context(), folder, "") {
		must(t, err)
		if strings.Contains(object.Name, part) {
			names = append(names, object.Name)
		}
	}
	return names
}
