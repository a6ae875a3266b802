package python

import (
	"strings"
	"testing"
)

// The package's own tests, in python/tests, pass values of every kind through a real
// pickler. These hold the transcoder to a few pickles where there is no Python.
var pickles = []struct{ name, records, want string }{
	{"no record", "", ""},
	{"records", "(}X\x01\x00\x00\x00aK\x01sNe", "{\"a\":1}\nnull\n"},
	{"members in two batches", "}(K\x01\x88uN\x89sa", `{"1":true,"null":false}` + "\n"},
	{"tuples", "())\x85]\x86ta", "[[],[[[]],[]]]\n"},
	{"integers", "](J\xff\xff\xff\xff\x8a\x05\x00\x00\x00\x00\xff\x8a\x09\x00\x00\x00\x00\x00\x00\x00\x00\xffea", "[-1,-4294967296,-18446744073709551616]\n"},
	{"a whole float and bytes", "G@\x00\x00\x00\x00\x00\x00\x00C\x01x\x86a", `[2.0,^b"eA=="]` + "\n"},
	{"a decimal", "cunnest._values\nNumber\nX\x04\x00\x00\x001.50\x85Ra", "^d02021.50\n"},
	{"half a character", "X\x03\x00\x00\x00\xed\xa0\xbda", `"\ud83d"` + "\n"},
}

// pickled returns the pickle of a list, from the opcodes that fill it.
func pickled(records string) []byte { return []byte("\x80\x03]" + records + ".") }

func TestTranscode(t *testing.T) {
	for _, p := range pickles {
		text, err := transcode(nil, pickled(p.records), false)
		if got := strings.ReplaceAll(string(text), "\x01", "^"); err != nil || got != p.want {
			t.Errorf("%s: got %q, %v; want %q", p.name, got, err, p.want)
		}
	}
}

func TestARefusalHasItsPath(t *testing.T) {
	text, err := transcode(nil, pickled("}X\x01\x00\x00\x00aNcbuiltins\nint\n\x86sa"), false)
	if err != nil {
		t.Fatal(err)
	}
	if path, cause := findRefusal(text); path.String() != "a[1]" || cause == nil {
		t.Errorf("got %s: %v", path, cause)
	}
}

// A broken pickle may fail, but it must leave the text before it alone.
func FuzzTranscode(f *testing.F) {
	for _, p := range pickles {
		f.Add(pickled(p.records), false)
		f.Add(pickled(p.records[:len(p.records)/2]), true)
	}
	f.Fuzz(func(t *testing.T, code []byte, keeps bool) {
		const before = "{}\n"
		text, err := transcode([]byte(before), code, keeps)
		if err == nil && !strings.HasPrefix(string(text), before) {
			t.Errorf("got %q", text)
		}
	})
}
