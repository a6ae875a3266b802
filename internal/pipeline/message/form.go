package message

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
)

// Form is what a payload holds.
type Form uint8

// The forms.
const (
	// Object is one JSON object that needs no mending, as nearly every payload is.
	Object Form = iota
	// Document is any other run of objects and lists, which is sound once it is mended.
	Document
	// Scalar is one JSON number, string, boolean or null.
	Scalar
	// Broken starts as JSON does, but is cut off or has a fault.
	Broken
	// Plain is any other text or bytes, or nothing at all.
	Plain
)

// Judge finds the forms of payloads, on one goroutine.
type Judge struct {
	// Mend is how the run mends text.
	Mend mend.Options
	// mended is a buffer for a payload in its mended form.
	mended []byte
}

// FormOf returns the form of a payload, which is terminated as [scan.Text] asks.
func (j *Judge) FormOf(payload []byte) Form {
	// In a log, even a line that is valid JSON gets a member for its prefix.
	isLog := j.Mend.LinePrefix != ""
	if !isLog {
		if form := strictForm(payload); form != Plain {
			return form
		}
	}
	if j.Mend != (mend.Options{}) && (!isLog || IsText(payload)) {
		// A scalar is not taken from mended text, or temp=23.5 would lose its name.
		if form := strictForm(j.mend(payload)); form == Object || form == Document {
			return Document
		}
	}
	if startsAsJSON(payload) || isLog && IsText(payload) && bytes.ContainsRune(payload, '{') {
		return Broken
	}
	return Plain
}

func (j *Judge) mend(payload []byte) []byte {
	mender := mend.New(j.Mend)
	mender.Add(payload)
	j.mended, _ = mender.Mend(j.mended[:0], nil, true)
	j.mended = scan.Terminate(j.mended)
	return j.mended
}

// strictForm returns the form of text that is valid JSON, and Plain for any other.
func strictForm(text []byte) Form {
	in := scan.Scanner{Text: scan.Of(text)}
	start := in.Space(0)
	end := in.Value(start, 0)
	if end == scan.Refused || !utf8.Valid(text) {
		return Plain
	}
	isAlone := in.Space(end) == len(text)
	switch first := in.At(start); {
	case isAlone && first == '{':
		return Object
	case isAlone && first != '[':
		return Scalar
	case soundEnd(text) == len(text):
		return Document
	default:
		return Plain
	}
}

// soundEnd passes over the objects and lists that text starts with, and returns
// where anything else begins.
func soundEnd(text []byte) int {
	in := scan.Scanner{Text: scan.Of(text)}
	pos := in.Space(0)
	var before byte
	for scan.OpensContainer(in.At(pos)) && !scan.Prefixes(before, in.At(pos)) {
		end := in.Value(pos, 0)
		if end == scan.Refused {
			break
		}
		pos = in.Space(end)
		before = scan.LastOnLine(text[end-1:pos], 0)
	}
	return pos
}

// startsAsJSON tells JSON that is broken from text such as [INFO] started, and from
// bytes that happen to start with a bracket.
func startsAsJSON(payload []byte) bool {
	in := scan.Of(payload)
	start := in.Space(0)
	if !scan.OpensContainer(in.At(start)) {
		return false
	}
	second := in.At(in.Space(start + 1))
	if second == '"' || scan.OpensContainer(second) {
		return true
	}
	return errors.Is(scan.Explain(payload[start:], false).Err, scan.ErrCutOff)
}

// Fault says what is wrong with a payload that is [Broken], and where.
func (j *Judge) Fault(payload []byte) error {
	text := payload
	if j.Mend != (mend.Options{}) {
		text = j.mend(payload)
	}
	at := soundEnd(text)
	if !utf8.Valid(text[:at]) {
		return scan.ErrEncoding
	}
	cause := errors.New("other text follows the records")
	if found := scan.Explain(text[at:], false); found.Err != nil {
		cause = found.Err
		at += found.Offset
	}
	if j.Mend != (mend.Options{}) {
		return cause // Its place is one in the mended text.
	}
	place := cut.Position{}.After(text[:at])
	return fmt.Errorf("at line %d, column %d of the payload: %w", place.Line+1, place.Column+1, mend.Advise(cause, "", text, at))
}

// IsText tells text from other bytes. Numbers in binary and Protocol Buffers are
// often valid UTF-8, but then they have control characters that no text has.
func IsText(data []byte) bool {
	const escape, recordSeparator = 0x1b, 0x1e
	isASCII := true
	for _, c := range data {
		switch {
		case c >= utf8.RuneSelf:
			isASCII = false
		case c < ' ' && c != '\t' && c != '\n' && c != '\r' && c != escape && c != recordSeparator:
			return false
		}
	}
	return isASCII || utf8.Valid(data)
}

// WithoutByteOrderMark returns a payload without the mark that some writers of UTF-8 put first.
func WithoutByteOrderMark(payload []byte) []byte { return bytes.TrimPrefix(payload, []byte("\uFEFF")) }
