package sink

import (
	"context"
	"errors"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/table"
)

// uploads are the files of one run, which stay unseen until all are written.
type uploads struct {
	store   Store
	format  table.Format
	waiting []waitingFile
	// partitions has the files of those, on a disk, until they are finished.
	partitions tempfile.Finisher
}

// waitingFile is an upload that waits for its Commit.
type waitingFile struct {
	Upload
	table, name string
}

func (u *uploads) create(ctx context.Context, tableName, name string) (Upload, error) {
	up, err := u.store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	u.waiting = append(u.waiting, waitingFile{Upload: up, table: tableName, name: name})
	return up, nil
}

// finishLater keeps the many files of a partitioned table from waiting for the disk in turn.
// The Finish of the upload that it returns only hands the file to u.partitions.
func (u *uploads) finishLater(up Upload, t *table.Table) Upload {
	file := up
	if eager, ok := up.(eagerUpload); ok {
		file = eager.Upload
	}
	onDisk, ok := file.(*tempfile.Output)
	if !ok || t.Partition == nil {
		return up
	}
	return lateUpload{up, onDisk, &u.partitions}
}

type lateUpload struct {
	Upload
	file     *tempfile.Output
	finisher *tempfile.Finisher
}

func (u lateUpload) Finish() error {
	u.finisher.Add(u.file, u.Upload.Finish)
	return nil
}

// commitWaiting has commit show the files a table at a time, so parents come before
// their children. Their order does not matter after a power cut, so each local folder
// is synced once, and not once for each file.
func (u *uploads) commitWaiting(commit func(Upload) error) error {
	var folders tempfile.Folders
	for _, file := range u.waiting {
		if onDisk, ok := file.Upload.(*tempfile.Output); ok {
			folders.Watch(onDisk)
		}
	}
	for _, files := range runsOf(u.waiting, func(w waitingFile) string { return w.table }) {
		if err := sideBySide(files, requestsAtOnce, func(w waitingFile) error { return commit(w.Upload) }); err != nil {
			return err
		}
	}
	return folders.Sync()
}

func (u *uploads) discard() (err error) {
	_ = u.partitions.Wait() // A commit has told of a failure, if that matters.
	for _, file := range u.waiting {
		err = errors.Join(err, file.Close())
	}
	u.waiting = nil
	u.partitions = tempfile.Finisher{}
	return err
}

// mostWaitingOnDisk keeps a run with many partitions within the usual limit of 1,024
// open files, as a file on disk stays open until its Commit.
const mostWaitingOnDisk = 500

// createFile starts one of the run's files.
func (d *directory) createFile(ctx context.Context, tableName, name string) (Upload, error) {
	if _, onDisk := d.store.(local); !onDisk || len(d.waiting) < mostWaitingOnDisk {
		return d.create(ctx, tableName, name)
	}
	if err := d.claimStaged(ctx); err != nil {
		return nil, err
	}
	up, err := d.store.Create(ctx, d.stagedName(name))
	if err != nil {
		return nil, err
	}
	d.run.eager = append(d.run.eager, up)
	return eagerUpload{up}, nil
}

// eagerUpload is a file that is committed as soon as it is finished.
type eagerUpload struct{ Upload }

func (u eagerUpload) Finish() error {
	if err := u.Upload.Finish(); err != nil {
		return err
	}
	return u.Commit()
}
