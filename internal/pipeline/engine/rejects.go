package engine

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// Reject is the place and cause of a bad record, as the rejects file has them.
type Reject struct {
	File  string `json:"file"`
	Line  int64  `json:"line"`
	Cause string `json:"error"`
}

func (r Reject) String() string { return fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Cause) }

// FirstReject decodes the first of the lines that a [Keeper] was given.
func FirstReject(lines []byte) Reject {
	var reject Reject
	line, _, _ := bytes.Cut(lines, []byte{'\n'})
	_ = json.Unmarshal(line, &reject) // The builder wrote the line, so it is valid.
	return reject
}

// TooManyRejectsError ends a run that has more bad records than it puts up with.
// It names one of them, because a run that fails never writes its rejects file.
type TooManyRejectsError struct {
	Limit   int64
	Example Reject
}

func (e *TooManyRejectsError) Error() string {
	return fmt.Sprintf("more than %d bad records (option `max_rejects`), such as %s", e.Limit, e.Example)
}

// CheckInput refuses a whole input that gave no rows for a reason other than
// being empty: every record is bad, or the records path matched nowhere. Such a
// run would otherwise replace good tables with empty ones. In a part of an
// input, such as one tick of a feed, neither is a fault.
func CheckInput(p *profile.Profile, firstReject Reject, limits table.Limits) error {
	counts := &p.Counts
	if counts.Rejected > 0 && counts.Rejected+counts.NullRecords == counts.Records {
		return fmt.Errorf("every record is bad (%d in all), so nothing was written; the first is %s", counts.Rejected, firstReject)
	}
	return p.Outside.CheckFound(p.Plan.Records, limits)
}

// firstReject returns the first bad record, or the zero Reject if there is none.
func (d *Dataset) firstReject() (Reject, error) {
	if len(d.kept.rejects) == 0 {
		return Reject{}, nil
	}
	lines, err := d.kept.load(nil, d.kept.rejects[:1])
	if err != nil {
		return Reject{}, err
	}
	return FirstReject(lines), nil
}

// writeRejects writes the bad records in the order of the input.
func (d *Dataset) writeRejects() (err error) {
	var lines []byte
	for i := range d.kept.rejects {
		lines, err = d.kept.load(lines, d.kept.rejects[i:i+1])
		if err != nil {
			return err
		}
		if _, err := d.options.Rejects.Write(lines); err != nil {
			return fmt.Errorf("write rejects: %w", err)
		}
	}
	return nil
}
