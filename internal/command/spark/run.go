// Package spark shares one run among the executors of an Apache Spark cluster.
//
// [Run] is the driver and [Serve] is a task; both are this same program. Between
// them stands a [Cluster], which only runs tasks and carries their lines of JSON.
// No record passes through Spark itself.
//
// The driver cuts the inputs into splits, and takes the engine's steps in passes
// with one task for each split:
//
//  1. Each task reads its split, keeps no rows, and sends its profile. The driver
//     merges these into the profile of the whole, and checks that.
//  2. If the whole has several spellings of a name, the tasks that have seen them
//     read again and look for overlaps. Most runs skip this pass.
//  3. If a stored column may not take all new values, the tasks read again and
//     sample those. Most runs skip this pass too.
//  4. If the tables are partitioned by text, the tasks read again and tell the values.
//  5. Each task reads again, lays out the profile of the whole, and writes its
//     rows as part files. All tasks get the same layout, since they lay out the
//     same profile. The driver then commits the directory.
//
// The tables, the rejects and the first fault are those that one machine would give.
package spark

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/s2"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// DefaultSplitSize makes a task last seconds, so that starting it costs little,
// and keeps its rows within a modest temporary folder.
const DefaultSplitSize = 512 << 20

// Cluster runs tasks.
type Cluster interface {
	// Start returns how many tasks can run at once.
	Start(ctx context.Context) (slots int, err error)
	// Run starts a task for each request, in which [Serve] reads two lines: shared
	// and the request. It calls answer as tasks end, in any order and maybe twice
	// for one task.
	Run(ctx context.Context, name string, shared []byte, requests [][]byte, answer func([]byte) error) error
	// Stop ends the tasks that still run, and waits for that.
	Stop()
}

// Job is one run.
type Job struct {
	Setup
	// Settings returns the JSON from which a task makes an equal Setup. It is
	// called before each pass, so that keys in it are fresh.
	Settings func(context.Context) ([]byte, error)
	// Objects are the inputs, at least one.
	Objects []source.Object
	// Options applies to each task, which picks its own threads and temporary folder.
	Options   engine.Options
	SplitSize int64
	// Started, if set, is called before the first pass.
	Started func()
	// Read, if set, is called with the size of each split that the first pass has read.
	Read func(bytes int64)
	// Locked, if set, is called once Output is locked. It may advance the checkpoint.
	Locked func(context.Context) error
}

// driver is the state of one run.
type driver struct {
	Job
	cluster Cluster
	splits  []split
	whole   *whole
	// guarded is as in [shared].
	guarded []storedTable
}

// Run does the job on the cluster, which it starts once the job looks sound.
func Run(ctx context.Context, cluster Cluster, job Job) (_ *table.Report, err error) {
	d := &driver{Job: job, cluster: cluster}
	splitter, err := d.prepare()
	if err != nil {
		return nil, err
	}
	dir := job.Output
	defer func() { err = cmp.Or(err, dir.Close()) }()
	if err := dir.Open(ctx, d.Options.Table); err != nil {
		return nil, err
	}
	if err := d.consult(ctx); err != nil {
		return nil, err
	}
	// No task may still be writing when the directory takes its parts back.
	defer cluster.Stop()
	slots, err := cluster.Start(ctx)
	if err != nil {
		return nil, err
	}
	d.splits, err = splitter.cut(ctx, cmp.Or(job.SplitSize, DefaultSplitSize), slots)
	if err != nil {
		return nil, err
	}
	if job.Started != nil {
		job.Started()
	}

	if err := d.summarize(ctx); err != nil {
		return nil, err
	}
	if err := d.findOverlaps(ctx); err != nil {
		return nil, err
	}
	if err := d.write(ctx); err != nil {
		return nil, err
	}
	return d.whole.report(), dir.Commit(ctx)
}

// prepare checks the job and settles its options, since all tasks must use the
// same table name and the same time.
func (d *driver) prepare() (*splitter, error) {
	limits := d.Output.Limits()
	if limits.Merges {
		return nil, table.Usagef("--if-exists merge needs one machine; a run on Spark takes fail, replace or append")
	}
	if err := engine.CheckDestination(d.Plan, limits); err != nil {
		return nil, err
	}
	first, err := d.Source.Input(d.Objects[0])
	if err != nil {
		return nil, err
	}
	if err := d.Options.Complete([]source.Input{first}); err != nil {
		return nil, err
	}
	d.whole = newWhole(d.Plan, d.Options, first.Notes)

	var files []source.Object
	for _, o := range d.Objects {
		if o.Archive != "" {
			return nil, table.Usagef("executors cannot share the archive %s; unpack it on storage that they reach, or run without Spark", o.Archive)
		}
		// Only what can be read again has a version. An empty directory has none
		// either, but then it has nothing to read.
		if o.Version != "" {
			files = append(files, o)
		} else if !isDirectory(o.Name) {
			return nil, table.Usagef("executors cannot read %s, which is a stream; save it on storage that they reach", o.Name)
		}
	}
	s, err := newSplitter(d.Source, files)
	if err != nil {
		return nil, err
	}
	s.wholeFiles = d.Plan.Mend.Lenient
	return s, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// consult refuses a job that does not suit the stored tables, and keeps those if the tasks need them to read.
func (d *driver) consult(ctx context.Context) error {
	stored, err := d.Output.Stored(ctx)
	if err != nil {
		return err
	}
	if layout.NeedsGuards(d.Plan) {
		d.guarded = packTables(stored.Tables)
	}
	return layout.CheckPartitions(d.Plan, stored.Tables)
}

// summarize is the first pass. It also learns on which line each split starts.
func (d *driver) summarize(ctx context.Context) error {
	requests := make([]request, len(d.splits))
	for i, s := range d.splits {
		requests[i].Split = s
	}
	var linesInFile int64
	return d.runPass(ctx, shared{Pass: summarizing}, requests, func(a *answer) error {
		s := &d.splits[a.Index]
		if s.From == 0 {
			linesInFile = 0
		}
		s.LinesBefore = linesInFile
		linesInFile += a.Lines
		a.shiftLines(s.LinesBefore)
		if a.Fault != nil {
			return a.Fault.err()
		}
		if d.Read != nil {
			d.Read(s.size())
		}
		return d.whole.add(a.Summary)
	})
}

// findOverlaps is the second pass. It cannot be part of the first, because it
// takes the whole profile to say which paths could share a column.
func (d *driver) findOverlaps(ctx context.Context) error {
	var requests []request
	for _, i := range d.whole.partsWithSpellings() {
		requests = append(requests, request{Split: d.splits[i], Part: d.whole.part(i)})
	}
	return d.runPass(ctx, shared{Pass: findingOverlaps, Whole: d.whole.snapshot()}, requests, func(a *answer) error {
		if a.Fault != nil {
			return a.Fault.err()
		}
		d.whole.markOverlaps(a.Overlaps)
		return nil
	})
}

// write is the last pass.
func (d *driver) write(ctx context.Context) error {
	stored, err := d.Output.Lock(ctx)
	if err != nil {
		return err
	}
	if d.Locked != nil {
		if err := d.Locked(ctx); err != nil {
			return err
		}
	}
	sampled, err := d.sift(ctx, stored)
	if err != nil {
		return err
	}
	tables, err := d.whole.layOut(d.Output.Limits(), stored, sampled.replay())
	if err != nil {
		return err
	}
	pass := shared{Pass: writing, Whole: d.whole.snapshot(), Stored: packTables(stored), Samples: sampled}
	requests := make([]request, len(d.splits))
	for i, s := range d.splits {
		requests[i] = request{Split: s, Part: d.whole.part(i)}
	}
	looksFirst := d.whole.layout.AwaitsPartitions()
	if looksFirst {
		if err := d.findPartitions(ctx, &pass, requests, stored); err != nil {
			return err
		}
	}
	pass.Order, err = d.Output.Reserve(ctx, tables, len(d.splits))
	if err != nil {
		return err
	}
	found, err := d.writeParts(ctx, pass, requests, tables)
	if err != nil || looksFirst {
		return err
	}
	return d.whole.setPartitions(found, stored)
}

// writeParts has the tasks write their parts of the tables, and returns the partitions that those have.
func (d *driver) writeParts(ctx context.Context, pass shared, requests []request, tables []table.Table) (*partitions, error) {
	found := new(partitions)
	var writtenRows, totalRows int64
	for _, t := range tables {
		totalRows += t.Rows
	}
	rejects := s2.NewReader(nil)
	return found, d.runPass(ctx, pass, requests, func(a *answer) error {
		if a.Fault != nil {
			return a.Fault.err()
		}
		if err := d.Output.Accept(a.Written.Receipt); err != nil {
			return err
		}
		if err := found.add(a.Partitions); err != nil {
			return err
		}
		d.whole.tally.Add(a.Written.Tally)
		writtenRows += a.Written.Rows
		if d.Options.Progress != nil {
			d.Options.Progress(writtenRows, totalRows)
		}
		if len(a.Written.Rejects) == 0 {
			return nil
		}
		rejects.Reset(bytes.NewReader(a.Written.Rejects))
		if _, err := io.Copy(d.Options.Rejects, rejects); err != nil {
			return fmt.Errorf("write rejects: %w", err)
		}
		return nil
	})
}
