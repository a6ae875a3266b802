package tempfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Output is a file that appears whole on Commit, or not at all.
type Output struct {
	file   *os.File
	path   string // The path as the user gave it, for messages.
	target string // The name that Commit gives, or empty if file is the destination itself.
	temp   string // The hidden name that file has until then, if it has one.

	size     int64 // How many bytes have been written.
	reserved int64 // How many bytes have been given blocks ahead of time.
	sent     int64 // How many bytes there were when early was last asked to sync.
	early    earlySync
	// uncached is nil while bytes go through the system's cache.
	uncached *uncached
	// lost is why bytes that Write has taken did not reach the file.
	lost error

	finished  bool
	finishErr error
	// folders is nil unless the caller syncs them itself.
	folders *Folders
}

// Create starts the file at path. It keeps the permissions of a file that it
// replaces and writes through a symbolic link. Missing folders are made on
// Commit. Devices, pipes and /dev/stdout are written directly.
func Create(path string) (*Output, error) { return create(path, openNameless) }

// opener opens a file without a name. Tests pass one that fails, to take the
// path of other systems.
type opener func(dir string, perm fs.FileMode) (*os.File, error)

func create(path string, nameless opener) (*Output, error) {
	o := &Output{path: path}
	if err := o.open(nameless); err != nil {
		_ = o.Close()
		return nil, o.failed("create", err)
	}
	return o, nil
}

func (o *Output) open(nameless opener) error {
	old, err := os.Stat(o.path)
	replaces := err == nil
	if !replaces && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, isDescriptor := followLinks(o.path)
	isSpecial := replaces && !old.Mode().IsRegular()
	if isDescriptor || isSpecial {
		o.file, err = os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	if _, name := filepath.Split(target); name == "" {
		return syscall.EISDIR
	}
	o.target = target

	perm := fs.FileMode(0o666)
	if replaces {
		perm = old.Mode().Perm()
	}
	if err := o.openUnseen(nameless, perm); err != nil {
		return err
	}
	if replaces {
		// This restores what the umask took. Some file systems have no modes.
		_ = o.file.Chmod(perm)
	}
	return nil
}

// openUnseen opens the file on the file system of its target, so that it can be
// moved there in one step. It has no name if possible, and a hidden one if not.
func (o *Output) openUnseen(nameless opener, perm fs.FileMode) error {
	dir := NearestFolder(filepath.Dir(o.target))
	file, err := nameless(dir, perm)
	if err == nil {
		o.file = file
		return nil
	}
	temp := hiddenName(dir)
	file, err = os.OpenFile(temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	o.file, o.temp = file, temp
	return nil
}

// followLinks resolves the links in path, the last of which may dangle. It also
// tells whether path ends at a descriptor of the process, as /dev/stdout does.
func followLinks(path string) (target string, isDescriptor bool) {
	const maxLinks = 255
	for range maxLinks {
		dir, name := filepath.Split(path)
		realDir, err := filepath.EvalSymlinks(dir + ".")
		if err == nil && name != "" {
			if realDir == "/dev/fd" || strings.HasPrefix(realDir, "/proc/") {
				return path, true
			}
			path = filepath.Join(realDir, name)
		}
		next, err := os.Readlink(path)
		if err != nil {
			break // The path is not a link.
		}
		if !filepath.IsAbs(next) {
			// Join would cancel a ".." against a folder that may be a link too.
			next = filepath.Dir(path) + string(filepath.Separator) + next
		}
		path = next
	}
	return path, false
}

// NearestFolder returns dir if it exists, or else the closest folder above it
// that does.
func NearestFolder(dir string) string {
	for {
		_, err := os.Lstat(dir)
		parent := filepath.Dir(dir)
		if err == nil || parent == dir {
			return dir
		}
		dir = parent
	}
}

// isDirect reports whether writes go straight to a device, a pipe or an
// inherited descriptor. Such an output has no name to give and nothing to sync.
func (o *Output) isDirect() bool { return o.target == "" }

// Write adds p to the file.
func (o *Output) Write(p []byte) (int, error) {
	if o.isDirect() {
		n, err := o.file.Write(p)
		return n, o.failed("write", err)
	}
	if o.finished {
		return 0, o.failed("write", fs.ErrClosed)
	}
	o.reserve(o.size + int64(len(p)))
	if err := o.add(p); err != nil {
		return 0, o.failed("write", err)
	}
	o.sendToDisk()
	return len(p), nil
}

func (o *Output) add(p []byte) error {
	if left := uncachedFrom - o.size; left > 0 && left <= int64(len(p)) {
		if err := o.addCached(p[:left]); err != nil {
			return err
		}
		p = p[left:]
		o.uncached = newUncached(o.file, o.size)
	}
	if o.uncached == nil {
		return o.addCached(p)
	}
	o.size += int64(len(p))
	return o.uncached.write(p)
}

func (o *Output) addCached(p []byte) error {
	n, err := o.file.WriteAt(p, o.size)
	o.size += int64(n)
	return err
}

// Flush returns once [Output.Content] has all that has been written. A large file is written
// faster before that than after it.
func (o *Output) Flush() error {
	if o.uncached != nil {
		o.lost = o.uncached.close()
		o.uncached = nil
	}
	return o.failed("write", o.lost)
}

// reserve gives a file that is about to reach size its blocks ahead of time,
// in steps that grow with the file. A small file would gain nothing.
func (o *Output) reserve(size int64) {
	const smallFile, largestStep = 1 << 20, 32 << 20
	if size <= smallFile || size <= o.reserved {
		return
	}
	end := size + min(size, largestStep)
	if preallocate(o.file, o.reserved, end-o.reserved) {
		o.reserved = end
	}
}

// sendToDisk lets the disk work while the file grows, so that Finish has little
// left to wait for.
func (o *Output) sendToDisk() {
	const step = 4 << 20
	if o.size-o.sent >= step {
		o.early.request(o.file)
		o.sent = o.size
	}
}

// Close discards the file unless it was committed. It may be called again.
func (o *Output) Close() error {
	_ = o.Flush() // Finish has told of a failure, if that matters.
	_ = o.early.stop()
	_ = o.file.Close() // Commit has closed it, or its content does not matter.
	return o.removeTemp()
}

func (o *Output) removeTemp() error {
	if o.temp == "" {
		return nil
	}
	temp := o.temp
	o.temp = ""
	return os.Remove(temp)
}

// failed returns err, if there is one, under the path that the user knows.
func (o *Output) failed(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: o.path, Err: cause(err)}
}
