//go:build !purego

package shred_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/pipeline/shred"
)

// usualRecords are records that the loop in assembly takes whole, once it has seen them.
var usualRecords = []string{
	`{"n":-120,"f":10.25,"z":0.5,"t":"text","yes":true,"no":false,"none":null,"o":{"p":{"q":1},"r":"s"},"n2":0}`,
	`{"d":"2031-10-19","l":"2031-12-31 23:59:59.123456","u":"2031-02-28T00:10:20Z","v":"2031-04-30T20:00:00.5+00:00"}`,
	`{ "a key that is longer than sixteen bytes": "a text that is longer than thirty-two bytes" ,	"o": { "n": 123456789012345 } }`,
	`{"a":{"a":{"a":{"a":{"a":{"a":{"a":{"a":{"a":{"a":1}}}}}}}}},"b":1,"b":2}`,
	`{"f":-12.345678901234567,"z":0.00012345678901234567,"w":123456789012.34567,"s":-1234567.12345678}`,
}

var usualSpecs = []string{"{}", "{replace_empty_strings: true, fill_missing: false}", "{infer_dates: none, paths: {o.r: drop}}"}

// wantSameWithoutLoop reads a line after some usual ones, with and without the loop.
func wantSameWithoutLoop(t *testing.T, specText, usual, line string) {
	t.Helper()
	result := func() string {
		// The loop rests for a while after the records that show it something new.
		f := shredLines(t, specText, strings.Repeat(usual+"\n", 20)+line+"\n"+usual+"\n")
		text := f.finish()
		rows := strings.Split(text, " | ")
		states := map[string]any{}
		for _, n := range f.profile.Seen {
			states[n.Site.Path] = n.State
		}
		return fmt.Sprint(len(rows), rows[19:], f.rejects, states, f.profile.Counts)
	}
	var want string
	shred.WithoutUsualLoop(func() { want = result() })
	if got := result(); got != want {
		t.Fatalf("%q under %s gives\n%s\nand in Go\n%s", line, specText, got, want)
	}
}

func TestTheUsualLoopAgreesWithGoOnEveryChangedByte(t *testing.T) {
	for i, usual := range usualRecords {
		for at := range len(usual) {
			specText := usualSpecs[(i+at)%len(usualSpecs)]
			wantSameWithoutLoop(t, specText, usual, usual[:at])
			wantSameWithoutLoop(t, specText, usual, usual[:at]+usual[at+1:])
			for _, c := range []byte("012349-./eTZ:\"\\,{}] \x00\x01\xff") {
				wantSameWithoutLoop(t, specText, usual, usual[:at]+string([]byte{c})+usual[at+1:])
				wantSameWithoutLoop(t, specText, usual, usual[:at]+string([]byte{c})+usual[at:])
			}
		}
	}
}

func TestTheUsualLoopAgreesWithGoOnItems(t *testing.T) {
	const usual = `{"a":[1.5,-2 ,null],"b":["2031-10-19","2031-10-20"],"c":[{"t":"x"},{"t":"y"} ]}`
	for _, specText := range []string{`{paths: {"*": zip}}`, "{paths: {a: explode}}", "{paths: {c: explode}}"} {
		for at := range len(usual) {
			wantSameWithoutLoop(t, specText, usual, usual[:at]+usual[at+1:])
			for _, c := range []byte(`1",:[]{} `) {
				wantSameWithoutLoop(t, specText, usual, usual[:at]+string([]byte{c})+usual[at+1:])
			}
		}
	}
}

func TestTheUsualLoopAgreesWithGoOnMarkedTimes(t *testing.T) {
	const usual = `{"n":1,"at":{"$date":"2031-10-19T00:10:20Z"},"m":2}`
	for _, specText := range []string{"{unwrap: mongo}", "{unwrap: mongo, infer_dates: none}"} {
		for _, at := range []string{`{"$date":1}`, `{"$date":"2032-02-29T00:00:00.1234567Z"}`, `"2031-10-19T00:10:20Z"`, `{"$binary":{"base64":"2031","subType":"00"}}`} {
			wantSameWithoutLoop(t, specText, usual, `{"n":1,"at":`+at+`,"m":2}`)
		}
	}
	// Input from outside may not have marks.
	wantSameWithoutLoop(t, "{}", `{"n":1,"at":"2031-10-19"}`, "{\"n\":1,\"at\":\x01t\"2031-10-19\"}")
}

func TestTheUsualLoopLeavesTextsToTheirRules(t *testing.T) {
	for _, text := range []string{`[1]`, `{}`, ` [1]`, `\t[1]`, `{\"a\":1}`, `[see note]`, `{`, `plain`, `N/A`, `\u004e/A`, `Nice`, ``, `2031-01-01`} {
		for _, specText := range []string{"{parse_json_string: true}", "{parse_json_string: true, arrays: index}", `{"null": [N/A, "", "2031-01-01"]}`} {
			wantSameWithoutLoop(t, specText, `{"n":1,"t":"plain","d":"1999-01-01"}`, `{"n":1,"t":"`+text+`","d":"`+text+`"}`)
		}
	}
}

func TestTheUsualLoopKnowsTheCalendar(t *testing.T) {
	for month := range 14 {
		for _, day := range []int{0, 1, 28, 29, 30, 31, 32} {
			wantSameWithoutLoop(t, "{}", `{"d":"2031-01-01"}`, fmt.Sprintf(`{"d":"2031-%02d-%02d"}`, month, day))
		}
	}
	wantSameWithoutLoop(t, usualSpecs[1], `{"t":"a"}`, `{"t":""}`)
	wantSameWithoutLoop(t, "{}", `{"t":"a"}`, `{"t":"`+strings.Repeat("long", 2000)+`"}`)
}

func FuzzUsualLoop(f *testing.F) {
	for i, usual := range usualRecords {
		f.Add(uint8(i), usual)
	}
	f.Fuzz(func(t *testing.T, choice uint8, line string) {
		usual := usualRecords[int(choice)%len(usualRecords)]
		wantSameWithoutLoop(t, usualSpecs[int(choice)/len(usualRecords)%len(usualSpecs)], usual, line)
	})
}
