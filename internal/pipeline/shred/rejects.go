package shred

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// rejectLines holds lines of the rejects file until they are handed over.
type rejectLines struct {
	text  []byte
	count int
}

// add adds the line for a record, which starts on that line of its file.
func (r *rejectLines) add(cause *table.RecordError, line int64, original []byte, from *openMessage) {
	message := cause.Err.Error()
	if cause.Path != "" {
		message = "at " + cause.Path + ": " + message
	}
	r.appendText(`{"file":`, cause.File)
	r.text = append(r.text, `,"line":`...)
	r.text = strconv.AppendInt(r.text, line, 10)
	r.appendText(`,"error":`, message)
	r.appendText(`,"record":`, string(original))
	if !utf8.Valid(original) {
		// JSON cannot hold those bytes, and they must not be lost.
		r.appendText(`,"record_base64":`, base64.StdEncoding.EncodeToString(original))
	}
	if from.Message != nil {
		r.text = append(r.text, `,"metadata":`...)
		r.text = from.appendMetadata(r.text)
	}
	r.text = append(r.text, "}\n"...)
	r.count++
}

func (r *rejectLines) appendText(before, value string) {
	r.text = append(r.text, before...)
	r.text = scan.AppendQuoted(r.text, validText(value))
}

func (r *rejectLines) flush(output Output) error {
	if r.count == 0 {
		return nil
	}
	err := output.Rejects(r.text, r.count)
	r.text = r.text[:0]
	r.count = 0
	return err
}

// validText returns text with U+FFFD in the place of bytes that are not UTF-8.
func validText(text string) []byte { return []byte(strings.ToValidUTF8(text, "\uFFFD")) }
