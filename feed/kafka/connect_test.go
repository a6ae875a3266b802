package kafka

import (
	"slices"
	"testing"
)

func TestPlainLoginNeedsTLSOrARequest(t *testing.T) {
	for url, want := range map[string]bool{
		"kafka://u:p@broker":                    false,
		"kafka://u:p@localhost,broker":          false,
		"kafka://u:p@broker?sasl=plain":         true,
		"kafkas://u:p@broker":                   true,
		"kafka://u:p@localhost,127.0.0.1,[::1]": true,
	} {
		s, err := Options{URL: url, Topics: []string{"t"}}.check()
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Contains(s.mechanisms, "plain"); got != want {
			t.Errorf("%s: the mechanisms are %v", url, s.mechanisms)
		}
	}
}
