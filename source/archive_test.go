package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/unnest/unnest/source"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// zipOf and tarOf take names and contents by turns.
func zipOf(t testing.TB, files ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		member, err := w.Create(file[0])
		must(t, err)
		_, err = io.WriteString(member, file[1])
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func tarOf(t testing.TB, files ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		header, content := tar.Header{Name: file[0], Size: int64(len(file[1]))}, file[1]
		for prefix, kind := range map[string]byte{"=> ": tar.TypeLink, "-> ": tar.TypeSymlink} {
			if target, ok := strings.CutPrefix(file[1], prefix); ok {
				header, content = tar.Header{Name: file[0], Typeflag: kind, Linkname: target}, ""
			}
		}
		must(t, w.WriteHeader(&header))
		_, err := io.WriteString(w, content)
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func gzipOf(t testing.TB, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

func xzOf(t testing.TB, text string) string {
	var out bytes.Buffer
	w, err := xz.WriterConfig{BlockSize: 16, DictCap: 4096}.NewWriter(&out)
	must(t, err)
	_, err = io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

// contents lists a name where a file has that content, or else standard input does.
// It returns a line for each input, with its text or its error, and one for each note.
func contents(t *testing.T, file, content, name string) string {
	t.Chdir(t.TempDir())
	if name != "-" {
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, []byte(content), 0o600))
	}
	inputs, err := source.Options{Stdin: strings.NewReader(content)}.Inputs(t.Context(), name)
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, in := range inputs {
		text, err := wholeText(t, in)
		if err != nil {
			text = "error " + err.Error()
		}
		var folders []string
		for _, f := range in.Partition {
			folders = append(folders, f.Name+"="+f.Value)
		}
		all = append(all, fmt.Sprint(filepath.ToSlash(in.Name), folders, " ", text))
	}
	for _, note := range inputs[0].Notes {
		all = append(all, fmt.Sprint(note.Kind, " ", note.Count))
	}
	return inputs[0].Table + ": " + strings.Join(all, "; ")
}

func wholeText(t *testing.T, in source.Input) (string, error) {
	r, err := in.Text(t.Context())
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestArchivesAreReadLikeDirectories(t *testing.T) {
	files := []string{
		"README.md", "x", "./b/day=7/2.json", "2", "a.json.gz", gzipOf(t, "1"), "photo.jpg", "x",
		"__MACOSX/a.json", "x", "b/._2.json", "x", "b/_SUCCESS", "", "../../up.json", "3",
	}
	packed := map[string]string{
		"e.zip": zipOf(t, files...), "e.tar": tarOf(t, files...), "e.tar.gz": gzipOf(t, tarOf(t, files...)),
		"e.TGZ": gzipOf(t, tarOf(t, files...)), "e.tar.xz": xzOf(t, tarOf(t, files...)), "e": zipOf(t, files...),
	}
	for file, content := range packed {
		all := "@/a.json.gz[] 1; @/b/day=7/2.json[day=7] 2; @/up.json[] 3; other_files 2"
		wants := map[string]string{file: "e: " + all, "-": "data: " + strings.ReplaceAll(all, "@", "standard input")}
		if file != "e" {
			wants[file+"/b"] = "2: @/b/day=7/2.json[day=7] 2"
			wants[file+"/b/day=7/*.json"] = "2: @/b/day=7/2.json[] 2"
			wants[file+"/photo.jpg"] = "photo: @/photo.jpg[] x"
			wants[file+"/c"] = "@/c: no member matches: file does not exist"
		}
		for name, want := range wants {
			want = strings.ReplaceAll(want, "@", file)
			if got := contents(t, file, content, name); got != want {
				t.Errorf("%s as %s:\n got %s\nwant %s", file, name, got, want)
			}
		}
	}
}

func TestUnusualArchives(t *testing.T) {
	nested := func(depth int) string {
		content := zipOf(t, "a.json", "1")
		for range depth - 1 {
			content = zipOf(t, "z.zip", content)
		}
		return content
	}
	var huge bytes.Buffer
	w := zip.NewWriter(&huge)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "a.json", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	must(t, errors.Join(err, w.Close()))
	var hugeTar bytes.Buffer
	must(t, tar.NewWriter(&hugeTar).WriteHeader(&tar.Header{Name: "a.json", Size: 1 << 30}))
	var changed bytes.Buffer
	w = zip.NewWriter(&changed)
	member, err := w.CreateRaw(&zip.FileHeader{Name: "a.json", CRC32: 7, CompressedSize64: 1, UncompressedSize64: 1})
	must(t, err)
	_, err = io.WriteString(member, "1")
	must(t, errors.Join(err, w.Close()))
	oneTar := tarOf(t, "a.json", "1")

	for _, c := range []struct{ name, file, content, want string }{
		{"in a directory", "d/y=1/e.zip", zipOf(t, "m=2/a.json", "1"), "d: d/y=1/e.zip/m=2/a.json[y=1 m=2] 1"},
		{"named after its member", "e.json.zip", zipOf(t, "e.json", "1"), "e: e.json.zip/e.json[] 1"},
		{"empty", "e.zip", zipOf(t), "e: e.zip[] "},
		{"an empty file", "e.tar", "", "e: e.tar[] "},
		{"nested", "e.tgz", gzipOf(t, tarOf(t, "z.zip", nested(2))), "e.tgz/z.zip/z.zip/a.json[] 1"},
		{"nested too deep", "e.zip", nested(4), "nested beyond the limit of 3"},
		{"a zip that expands too far", "e.zip", huge.String(), "expands beyond the limit of 256 MiB"},
		{"a tar that expands too far", "e.tgz", gzipOf(t, hugeTar.String()), "expands beyond the limit"},
		{"a workbook", "e.xlsx", zipOf(t, "[Content_Types].xml", ""), "e.xlsx: this is an office document"},
		{"a document", "e.docx", zipOf(t, "[Content_Types].xml", ""), "e.docx: this is an office document"},
		{"a zip by another name", "e.json", zipOf(t, "a.json", "1"), "ends in .zip"},
		{"a logged table", "e.zip", zipOf(t, "t/_delta_log/0.json", "", "t/a.json", "1"), "e.zip/t/ is a Delta Lake table"},
		{"a name twice", "e.tar", tarOf(t, "a.json", "1", "a.json", "2"), "e.tar/a.json[] 2; replaced_members 1"},
		{"names from Windows", "e.zip", zipOf(t, "d\\\x81.json", "1"), "e.zip/d/ü.json[] 1"},
		{"links", "e.tar", tarOf(t, "a.json", "1", "b.json", "=> a.json", "c.json", "-> a.json"), "a.json[] 1; e.tar/b.json[] 1; special_members 1"},
		{"a cut zip", "e.zip", nested(1)[:50], "e.zip: it is cut off"},
		{"a tar cut in a member", "e.tar", oneTar[:512], "e.tar: the tar data is cut off"},
		{"a tar cut after a member", "e.tar", oneTar[:1024], "e.tar: the tar data is cut off"},
		{"a tar without its checksum", "e.tgz", strings.TrimSuffix(gzipOf(t, oneTar), "\x00"), "e.tgz: the gzip data is cut off"},
		{"two tars", "e.tar", oneTar + oneTar, "goes on after its end"},
		{"a changed member", "e.zip", changed.String(), "e.zip/a.json: cannot read the zip data"},
	} {
		name, _, _ := strings.Cut(c.file, "/")
		if got := contents(t, c.file, c.content, name); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestBzip2AndXZ(t *testing.T) {
	const text = `{"a":1,"b":"longer than a block"}`
	bzip2, err := base64.StdEncoding.DecodeString("QlpoOTFBWSZTWdFkXocAAA+ZgFAEIBA6zZQKIAAxTJiZBkYRMg0aMT1D4nKBdQyMTHBp2XEwsKCDex8XckU4UJDRZF6H")
	must(t, err)
	for file, content := range map[string]string{"e.json.bz2": string(bzip2), "e.json.xz": xzOf(t, text)} {
		if got, want := contents(t, file, content+content, file), "e: "+file+"[] "+text+text; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		// Before that, too little is left to know the format by.
		for size := 10; size < len(content); size++ {
			in, err := source.Options{}.Reader(file, strings.NewReader(content[:size]))
			must(t, err)
			if _, err := wholeText(t, in); !errors.Is(err, source.ErrCutOff) {
				t.Errorf("%s cut to %d of %d bytes: %v", file, size, len(content), err)
			}
		}
	}
	if got := contents(t, "", "BZh9,name\n", "-"); got != "data: standard input[] BZh9,name\n" {
		t.Errorf("text that starts as bzip2 does: %s", got)
	}
	large := []byte(xzOf(t, text))
	large[16] = 40 // The first block now asks for 4 GiB.
	if got := contents(t, "", string(large), "-"); !strings.Contains(got, "dictionary is over the limit") {
		t.Errorf("a large dictionary: %s", got)
	}
}
