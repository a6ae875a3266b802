package tempfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Finish ends the content and waits until the disk holds it. Without that, a
// power cut soon after Commit could leave the name on a file of zeros. Commit
// calls Finish if the caller has not.
func (o *Output) Finish() error {
	if !o.finished {
		o.finished = true
		// A second sync can succeed although the data is lost, so the first
		// answer stands.
		o.finishErr = o.failed("write", o.syncContent())
	}
	return o.finishErr
}

func (o *Output) syncContent() error {
	if o.isDirect() {
		return nil
	}
	if err := o.Flush(); err != nil {
		return err
	}
	if o.reserved > o.size {
		if err := o.file.Truncate(o.size); err != nil {
			return err
		}
	}
	if err := o.early.stop(); err != nil {
		return err
	}
	return syncIfAble(o.file)
}

// Commit gives the file its name, in place of any file that has it, and closes
// it. When it returns, the file and its name will survive a power cut.
func (o *Output) Commit() error { return o.commit(o.replace) }

// CommitNew is like Commit, but fails with [fs.ErrExist] if the name is taken.
// Of several writers that race for one name, only one succeeds.
func (o *Output) CommitNew() error {
	if o.isDirect() {
		return o.failed("write", fs.ErrExist)
	}
	return o.commit(o.claim)
}

func (o *Output) commit(giveName func() error) error {
	if err := o.Finish(); err != nil {
		return err
	}
	if o.isDirect() {
		return o.failed("write", o.file.Close())
	}
	folders := o.folders
	if folders == nil {
		folders = new(Folders)
	}
	if err := folders.make(filepath.Dir(o.target)); err != nil {
		return o.failed("write", err)
	}
	if err := giveName(); err != nil {
		return o.failed("write", err)
	}
	folders.add(filepath.Dir(o.target))
	if o.folders != nil {
		return nil
	}
	return o.failed("write", folders.Sync())
}

// replace gives the file its name, whether or not the name is taken.
func (o *Output) replace() error {
	if o.temp == "" {
		err := o.claim()
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		// Only a rename can replace a file in one step, and a rename needs a
		// name to start from.
		temp := hiddenName(filepath.Dir(o.target))
		if err := link(o.file, temp); err != nil {
			return err
		}
		o.temp = temp
		// The old file must not give way to one that the disk still has as deleted; see link.
		if err := syncIfAble(o.file); err != nil {
			return err
		}
	}
	if err := o.file.Close(); err != nil {
		return err
	}
	return o.renameTemp()
}

// claim gives the file its name only if the name is free.
func (o *Output) claim() error {
	if o.temp == "" {
		if err := link(o.file, o.target); err != nil {
			return err
		}
		if err := o.syncAfterLink(); err != nil {
			return err
		}
		return o.file.Close()
	}
	if err := o.file.Close(); err != nil {
		return err
	}
	err := os.Link(o.temp, o.target)
	if err == nil {
		return o.removeTemp()
	}
	if errors.Is(err, fs.ErrExist) {
		return err
	}
	return o.claimWithoutLink()
}

// syncAfterLink makes the sync that link asks for, or leaves it to a caller who commits many files.
func (o *Output) syncAfterLink() error {
	if o.folders == nil {
		return syncIfAble(o.file)
	}
	o.folders.addFile(o.target)
	return nil
}

// claimWithoutLink serves file systems that have no hard links, such as FAT.
// An empty file holds the name until the rename replaces it.
func (o *Output) claimWithoutLink() error {
	placeholder, err := os.OpenFile(o.target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_ = placeholder.Close() // Nothing was written, so nothing can be lost.
	if err := o.renameTemp(); err != nil {
		_ = os.Remove(o.target) // The error of the rename says more.
		return err
	}
	return nil
}

func (o *Output) renameTemp() error {
	if err := os.Rename(o.temp, o.target); err != nil {
		return err
	}
	o.temp = ""
	return nil
}
