package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/table"
)

// texts maps the names of files, tables or columns to a text.
type texts = map[string]string

// example is one run of "unnest ARGS FILE" in a folder of its own.
type example struct {
	name string
	// file is the name that in has; in.json by default.
	file, in string
	// repeat is how often the first line of in stands.
	repeat int
	files  texts
	args   string
	// input is named in place of the file, if it is set.
	input string

	status int
	// out is all of standard output, apart from the layout of JSON; tail is its end.
	out, tail string
	// tables holds the CSV files that a directory would get.
	tables texts
	types  texts
	// rows holds, for each row of NDJSON, values that it must have.
	rows []map[string]any
	// says lists words of standard error.
	says []string
}

func lines(all ...string) string { return strings.Join(all, "\n") + "\n" }

func check(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, e.check)
	}
}

func (e example) check(t *testing.T) {
	if e.file == "" {
		e.file = "in.json"
	}
	if first, rest, _ := strings.Cut(e.in, "\n"); e.repeat > 0 {
		e.in = strings.Repeat(first+"\n", e.repeat) + rest
	}
	enter(t, e.files, texts{e.file: e.in})
	args := e.args + " " + cmp.Or(e.input, e.file)
	if e.rows != nil {
		args += " --to ndjson"
	}
	if e.tables != nil {
		args += " -o out/ --to csv"
	}
	if e.types != nil {
		args += " --report report.json"
	}
	out := run(t, args, e.status, e.says...)
	if e.out != "" && compact(out) != compact(e.out) || !strings.HasSuffix(out, e.tail) {
		t.Errorf("got\n%s\nwant\n%s%s", out[max(0, len(out)-1000):], e.out, e.tail)
	}
	if e.rows != nil {
		checkRows(t, out, e.rows)
	}
	if e.tables != nil {
		got := texts{}
		names, _ := filepath.Glob("out/*.csv")
		for _, name := range names {
			got[strings.TrimSuffix(filepath.Base(name), ".csv")] = read(t, name)
		}
		equal(t, got, e.tables)
	}
	if e.types != nil {
		got := texts{}
		for _, c := range readJSON[table.Report](t, "report.json").Tables[0].Columns {
			if e.types[c.Name] != "" {
				got[c.Name] = c.Type.String()
			}
		}
		equal(t, got, e.types)
	}
}

// compact takes the layout out of JSON values, and leaves any other text as it is.
func compact(text string) string {
	var out strings.Builder
	for d := jsontext.NewDecoder(strings.NewReader(text)); ; {
		v, err := d.ReadValue()
		if errors.Is(err, io.EOF) {
			return out.String()
		}
		if v = v.Clone(); err != nil || v.Compact() != nil {
			return text
		}
		out.WriteString(string(v) + "\n")
	}
}

// enter makes the test work in a new folder that holds the files.
func enter(t *testing.T, files ...texts) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, some := range files {
		for name, text := range some {
			equal(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)), nil)
		}
	}
}

// run runs the command, checks its status and messages, and returns its output.
func run(t *testing.T, args string, status int, says ...string) string {
	t.Helper()
	out, messages, got := capture(t, "", strings.Fields(args)...)
	if got != status {
		t.Fatalf("unnest %s: status %d, want %d\n%s", args, got, status, messages)
	}
	for _, words := range says {
		if !strings.Contains(messages, words) {
			t.Errorf("unnest %s: %q is not in %q", args, words, messages)
		}
	}
	return out
}

func capture(t *testing.T, stdin string, args ...string) (stdout, stderr string, status int) {
	var out, messages strings.Builder
	status = Command{Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &messages}.Run(t.Context(), args)
	return out.String(), messages.String(), status
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	equal(t, err, nil)
	return string(text)
}

func readJSON[T any](t *testing.T, name string) (v T) {
	t.Helper()
	equal(t, json.Unmarshal([]byte(read(t, name)), &v), nil)
	return v
}

// folder lists the working folder.
func folder(t *testing.T) string {
	t.Helper()
	return entries(t, "*")
}

// entries lists what matches a pattern.
func entries(t *testing.T, pattern string) string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	equal(t, err, nil)
	return strings.Join(names, " ")
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}
