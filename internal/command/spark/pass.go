package spark

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// runPass runs a task for every request, and hands their answers to take in the
// order of the requests. So the fault that ends a run is the first in the input.
func (d *driver) runPass(ctx context.Context, s shared, requests []request, take func(*answer) error) error {
	if len(requests) == 0 {
		return nil
	}
	sharedLine, err := d.encodeShared(ctx, s)
	if err != nil {
		return err
	}
	requestLines := make([][]byte, len(requests))
	for i, r := range requests {
		r.Index = i
		requestLines[i], err = json.Marshal(r)
		if err != nil {
			return fmt.Errorf("send the name of %s to the executors: %w", r.Split, err)
		}
	}

	scratch, err := tempfile.Scratch(d.Options.TempDir)
	if err != nil {
		return err
	}
	defer scratch.Close()
	answers := &answerQueue{take: take, scratch: scratch, early: map[int]extent{}}
	if err := d.cluster.Run(ctx, string(s.Pass), sharedLine, requestLines, answers.add); err != nil {
		return err
	}
	if answers.next < len(requests) {
		return fmt.Errorf("the answer for split %d of %d got lost in Spark", answers.next+1, len(requests))
	}
	return nil
}

// encodeShared adds the job's settings and options to s, and returns its line.
func (d *driver) encodeShared(ctx context.Context, s shared) ([]byte, error) {
	settings, err := d.Settings(ctx)
	if err != nil {
		return nil, err
	}
	s.Settings = settings
	s.TakesRejects = d.Options.Rejects != nil
	s.Guarded = d.guarded
	s.Options = d.Options
	// These describe the driver's machine, and not a task's.
	s.Options.Threads = 0
	s.Options.TempDir = ""
	s.Options.RejectsName = ""
	line, err := json.Marshal(s)
	if err != nil {
		return nil, fmt.Errorf("send the settings to the executors: %w", err)
	}
	return line, nil
}

// answerQueue puts answers in order. Those that come early wait on disk, since
// one slow task can hold up any number of them.
type answerQueue struct {
	take func(*answer) error
	// next is the index of the answer that take gets next.
	next int

	scratch     *tempfile.File
	scratchSize int64
	early       map[int]extent
}

// extent is the place of a line in the scratch file.
type extent struct{ offset, size int64 }

// add takes the line of an answer, and then the waiting ones that follow it.
func (q *answerQueue) add(line []byte) error {
	for {
		var a answer
		if err := json.Unmarshal(line, &a); err != nil {
			return fmt.Errorf("read the answer of a task: %w", err)
		}
		if a.Index < q.next {
			return nil // The task ran twice.
		}
		if a.Index > q.next {
			return q.putAside(a.Index, line)
		}
		if err := q.take(&a); err != nil {
			return err
		}
		q.next++

		waiting, ok := q.early[q.next]
		if !ok {
			return nil
		}
		delete(q.early, q.next)
		line = make([]byte, waiting.size)
		if _, err := q.scratch.ReadAt(line, waiting.offset); err != nil {
			return err
		}
	}
}

func (q *answerQueue) putAside(index int, line []byte) error {
	place := extent{offset: q.scratchSize, size: int64(len(line))}
	q.early[index] = place
	q.scratchSize += place.size
	_, err := q.scratch.WriteAt(line, place.offset)
	return err
}
