package plan

import "testing"

func TestKindOfFile(t *testing.T) {
	for name, want := range map[string]string{
		"users.json":                     "users",
		"export.zip/a.b/likes-2.json.gz": "likes",
		"PlayHistory0.json":              "PlayHistory",
		"access_log-2031-01-02T10.json":  "access_log",
		"part-9f3a1c.json":               "part",
		"general/2031-01-02.json":        "numbered",
	} {
		if got := KindOfFile(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
