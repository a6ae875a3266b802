package tempfile

import (
	"io"
	"path/filepath"
)

// Content returns a reader of what has been written, or nil where that goes straight
// to a device or a pipe. It serves from [Output.Flush] until the file is committed or closed.
func (o *Output) Content() io.ReaderAt {
	if o.isDirect() {
		return nil
	}
	return o.file
}

// Adopt takes over the content of an output that was begun for the same folder, in
// place of copying it. Nothing must have been written to o. If Adopt returns true,
// other is left empty. It must still be closed.
func (o *Output) Adopt(other *Output) bool {
	if o.isDirect() || other.isDirect() || o.size > 0 || filepath.Dir(o.target) != filepath.Dir(other.target) {
		return false
	}
	// The mode may be that of a file which o replaces.
	info, err := o.file.Stat()
	if err != nil || other.file.Chmod(info.Mode().Perm()) != nil {
		return false
	}
	o.file, other.file = other.file, o.file
	o.temp, other.temp = other.temp, o.temp
	o.size, other.size = other.size, 0
	o.reserved, other.reserved = other.reserved, 0
	o.sent, other.sent = other.sent, 0
	o.early, other.early = other.early, o.early
	o.uncached, other.uncached = other.uncached, nil
	o.lost, other.lost = other.lost, nil
	return true
}

// Twin starts another output for the same path, which o can adopt.
func (o *Output) Twin() (*Output, error) { return Create(o.path) }

// Size returns the number of bytes that have been written.
func (o *Output) Size() int64 { return o.size }
