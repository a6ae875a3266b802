package shred

import "github.com/unnest/unnest/internal/data/mark"

// Screen picks records by their number, which counts from 1 in the order of the input.
// It lets a caller find the record that a destination refuses, and then do without it.
// All tasks that share a screen must run on one goroutine.
type Screen struct {
	// Limit, unless it is 0, is the number of the last record that is read.
	Limit int
	// Refused makes records bad ones, for those causes.
	Refused map[int]error
	// Seen counts the records so far, also those past the limit.
	Seen int
}

// screened is [recordParser.parse] for a task with a screen.
func (r *recordParser) screened(pos int) int {
	p, screen := r.parser, r.builder.task.Screen
	if p.in.isMarked(pos) && p.in.At(pos+1) == mark.Template {
		return r.parse(pos)
	}
	// A record that has passed its trial is being parsed a second time.
	if r.trial != passedTrial {
		screen.Seen++
	}
	if screen.Limit > 0 && screen.Seen > screen.Limit {
		return p.in.Value(pos, 0)
	}
	if cause := screen.Refused[screen.Seen]; cause != nil {
		return p.out.fail(nil, pos, cause)
	}
	return r.parse(pos)
}
