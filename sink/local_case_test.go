package sink

import (
	"io/fs"
	"testing"
	"testing/fstest"
)

// foldingDisk finds a folder under any spelling of its name.
type foldingDisk struct{ fstest.MapFS }

func (d foldingDisk) Stat(name string) (fs.FileInfo, error) {
	for folder := range d.MapFS {
		if foldName(folder) == foldName(name) {
			return d.MapFS.Stat(folder)
		}
	}
	return nil, fs.ErrNotExist
}

func TestFoldersThatADiskTakesForOne(t *testing.T) {
	folder := &fstest.MapFile{Mode: fs.ModeDir}
	stored := fstest.MapFS{"t/k=Oslo": folder, "t/k=\u00e9": folder}
	for _, c := range []struct {
		files []string
		twin  string
	}{
		{[]string{"t.csv", "t/part-0", "t/k=Oslo/part-1", "t/k=Bergen/part-1"}, ""},
		{[]string{"t/k=OSLO/n=1/part-1"}, "t/k=Oslo"},
		{[]string{"t/k=e\u0301/part-1"}, "t/k=\u00e9"},
		{[]string{"t/k=a/part-1", "t/k=A/part-1"}, "t/k=A"},
	} {
		if _, twin := findTwinFolder(foldingDisk{stored}, c.files, func() bool { return true }); twin != c.twin {
			t.Errorf("%q: got %q, want %q", c.files, twin, c.twin)
		}
		if _, twin := findTwinFolder(stored, c.files, func() bool { return false }); twin != "" {
			t.Errorf("%q on a disk that heeds case: got %q", c.files, twin)
		}
	}
}
