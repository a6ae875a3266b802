package shape

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
)

// Size ends an input at the first of its limits that is set and reached.
type Size struct {
	Bytes   int64
	Records int
}

func (s Size) reached(bytes int64, records int) bool {
	return s.Bytes > 0 && bytes >= s.Bytes || s.Records > 0 && records >= s.Records
}

// NewRecord returns a builder at record 0.
func NewRecord() *Record { return &Record{Rand: rand.New(rand.NewPCG(2, 7))} }

// Next returns the text of the next record, valid until the next call.
func (r *Record) Next(s Shape) []byte {
	r.buf = append(r.buf[:0], '{')
	s(r)
	r.close()
	r.N++
	return r.buf
}

// Layout says how records stand in a file.
type Layout struct {
	Head, Between, Tail string
	// Each, if set, appends a record in another form.
	Each func(dst, record []byte, n int) []byte
}

// The layouts.
var (
	// Lines is NDJSON.
	Lines = Layout{Between: "\n", Tail: "\n"}
	// List is one list on one line.
	List = Layout{Head: "[", Between: ",", Tail: "]"}
	// Pretty is one indented list.
	Pretty = Layout{Head: "[\n  ", Between: ",\n  ", Tail: "\n]\n", Each: indent}
	// Wrapped is one document, with a member that follows its records.
	Wrapped = Layout{Head: `{"data":[`, Between: ",", Tail: `],"source":"shop"}`}
	// Damaged is NDJSON in which every hundredth line is half a record.
	Damaged = Layout{Between: "\n", Tail: "\n", Each: damage}
	// Drifted is NDJSON of [Narrow] in which every hundredth record has a value of another type.
	Drifted = Layout{Between: "\n", Tail: "\n", Each: drift}
	// Year is NDJSON of [Narrow] in which each record has any of 365 days.
	Year = Layout{Between: "\n", Tail: "\n", Each: scatterOverYear}
)

func indent(dst, record []byte, _ int) []byte {
	buf := bytes.NewBuffer(dst)
	if err := json.Indent(buf, record, "  ", "  "); err != nil {
		panic(err) // a fault in a shape
	}
	return buf.Bytes()
}

func damage(dst, record []byte, n int) []byte {
	if n%99 == 0 {
		dst = append(append(dst, record[:len(record)/2]...), '\n')
	}
	return append(dst, record...)
}

// Write writes the next records.
func (r *Record) Write(w io.Writer, s Shape, l Layout, size Size) error {
	const flushAt = 1 << 20
	first, buf, written := r.N, []byte(l.Head), int64(0)
	for r.N == first || !size.reached(written+int64(len(buf)), r.N-first) {
		if r.N > first {
			buf = append(buf, l.Between...)
		}
		if l.Each == nil {
			buf = append(buf, r.Next(s)...)
		} else {
			record := r.Next(s)
			buf = l.Each(buf, record, r.N)
		}
		if len(buf) >= flushAt {
			if _, err := w.Write(buf); err != nil {
				return err
			}
			written, buf = written+int64(len(buf)), buf[:0]
		}
	}
	_, err := w.Write(append(buf, l.Tail...))
	return err
}
