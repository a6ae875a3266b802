package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"time"
)

// outcome is the best run of one contender. Its Peak is the highest of all runs.
type outcome struct {
	usage
	contender contender
	in        file
	// rows is -1 where the output does not show them. size is that of a Parquet file.
	rows, size int64
	runs       int
	spent      time.Duration
	// wrong says that rows is not what it should be.
	wrong bool
}

func (o *outcome) finished() bool { return o.Failure == "" && !o.Stopped }

func (o *outcome) String() string {
	switch {
	case o.Failure != "":
		return "failed: " + o.Failure
	case o.Stopped:
		return "stopped at " + duration(o.Wall)
	}
	return fmt.Sprintf("%s, CPU %s, %s, %d rows, best of %d", duration(o.Wall), duration(o.CPU), mebibytes(o.Peak), o.rows, o.runs)
}

// result holds the outcomes of one workload.
type result struct {
	workload      workload
	ours, library *outcome
	peers         []*outcome
}

// measure runs each contender once, and then unnest and the peers that could
// be the fastest in turns, so that a slow spell of the machine hits them alike.
func (s *session) measure(ctx context.Context, w workload) result {
	log.Print(w.name)
	const ourLimit, closeBehind = 10 * time.Minute, 1.1
	r := result{workload: w}
	var all []*outcome
	for _, c := range w.contenders() {
		all = append(all, &outcome{contender: c})
	}
	r.ours, r.peers = all[0], all[len(all)-len(w.peers):]
	if w.alsoLibrary {
		r.library = all[1]
	}
	for round := range s.runs {
		for _, o := range all {
			limit := ourLimit
			if slices.Contains(r.peers, o) {
				limit = cmp.Or(w.limit, max(15*time.Second, 3*r.ours.Wall))
				best := r.fastest()
				if best != nil && best != o && best.finished() {
					behind := time.Duration(closeBehind * float64(best.Wall))
					if round > 0 && o.Wall > behind {
						continue
					}
					if !s.patient && !o.contender.whole {
						limit = min(limit, behind)
					}
				}
			}
			if round == 0 || o.finished() && o.spent < cmp.Or(w.care, 4*time.Second) {
				s.runOnce(ctx, w, o, limit)
				r.checkRows(o)
			}
		}
	}
	for _, o := range all {
		log.Printf("  %-28s %s", o.contender.name, o)
	}
	return r
}

func (s *session) runOnce(ctx context.Context, w workload, o *outcome, limit time.Duration) {
	t, err := s.setUp(w.jobOf(o.contender))
	if err != nil {
		o.Failure = err.Error()
		return
	}
	c := o.contender.command(t)
	c.Env, c.Limit, c.Stdout = append(c.Env, s.env...), limit, cmp.Or(c.Stdout, s.path("stdout"))
	if o.contender.timesItself {
		c.Limit = max(limit, time.Minute) // it has work to do before its clock starts
	}
	u := c.run(ctx)
	o.spent += u.Wall
	if u.Failure == "" && !u.Stopped {
		if err := s.inspect(t, c, &u, o); err != nil {
			u.Failure = err.Error()
		}
	}
	peak := max(o.Peak, u.Peak)
	if o.runs == 0 || u.Failure != "" || !u.Stopped && u.Wall < o.Wall {
		o.usage = u
	}
	o.Peak, o.in = peak, t.file
	o.runs++
}

// inspect reads what a finished command says of itself and, after its first
// run, what it wrote.
func (s *session) inspect(t task, c command, u *usage, o *outcome) (err error) {
	if o.contender.timesItself {
		var said struct {
			Seconds float64
			Rows    int64
		}
		text, err := os.ReadFile(c.Stdout)
		if err = cmp.Or(err, json.Unmarshal(text, &said)); err != nil {
			return err
		}
		u.Wall, u.CPU = time.Duration(said.Seconds*float64(time.Second)), 0
		if t.to == "memory" {
			o.rows = said.Rows
			return nil
		}
	}
	switch {
	case o.runs > 0:
		return nil
	case t.to == "table":
		o.rows = -1
		return nil
	case t.to == "parquet":
		o.size, err = sizeOf(t.output)
	}
	return errors.Join(err, s.clerk.call(&o.rows, "rows", t.to, t.output, t.table))
}

// checkRows holds the rows of an outcome against the records that were
// generated or, where a rule changes their number, against unnest's rows.
func (r result) checkRows(o *outcome) {
	want := o.in.Records
	if r.workload.reshapes {
		want = r.ours.rows
		if !r.ours.finished() {
			return
		}
	}
	if o.finished() && o.rows >= 0 && o.rows != want {
		o.wrong, o.Failure = true, fmt.Sprintf("%d rows in place of %d", o.rows, want)
	}
}

// fastest returns the peer that finished first or else one that was stopped,
// or nil if all failed.
func (r result) fastest() *outcome {
	var best *outcome
	for _, o := range r.peers {
		if o.runs > 0 && o.Failure == "" && (best == nil || o.finished() && (best.Stopped || o.Wall < best.Wall)) {
			best = o
		}
	}
	return best
}

// fault tells of a failure of unnest, and of rows that do not agree.
func (r result) fault() (err error) {
	for i, o := range append([]*outcome{r.ours, r.library}, r.peers...) {
		if o != nil && (o.wrong || i < 2 && !o.finished()) {
			err = errors.Join(err, fmt.Errorf("%s: %s %s", r.workload.name, o.contender.name, o))
		}
	}
	return err
}
