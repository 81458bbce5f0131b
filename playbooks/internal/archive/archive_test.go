package archive

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"docket/playbooks/internal/redact"
	"docket/playbooks/run"
)

const secret = "a-secret-that-must-not-show"

var hide = redact.New(secret).String

func open(data []byte) (*Reader, error) {
	return Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func TestFilesComeBackAsTheyWere(t *testing.T) {
	files := fstest.MapFS{
		"bin/tool":    {Data: []byte("\x7fELF\x00"), Mode: 0o4711},
		"empty":       {},
		"shot":        {Data: []byte("\x89PNG\r\n\x1a\n")},
		"v1..v2.diff": {Data: []byte("a" + strings.Repeat("ö", pieceSize))}, // A piece ends within a character.
		"latin1.txt":  {Data: []byte("caf\xe9")},
	}
	types := map[string]string{"empty": run.TextFile, "shot": "image/png", "v1..v2.diff": run.TextFile}
	var packed bytes.Buffer
	list, err := Write(&packed, Content{Files: files}, Rules{Redact: hide})
	if err != nil {
		t.Fatal(err)
	}
	r, err := open(packed.Bytes())
	if err != nil || len(list) != len(files) {
		t.Fatal(list, err)
	}
	for _, got := range list {
		data := files[got.Name].Data
		want := run.StepFile{Name: got.Name, Size: int64(len(data)), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Type: types[got.Name]}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if back, err := fs.ReadFile(r, got.Name); err != nil || !bytes.Equal(back, data) {
			t.Errorf("%s has changed: %v", got.Name, err)
		}
	}
	if info, _ := fs.Stat(r, "bin/tool"); info.Mode() != 0o755 {
		t.Errorf("a program has the mode %v", info.Mode())
	}
}

func TestRules(t *testing.T) {
	padded := func(n int) fstest.MapFS { return fstest.MapFS{"a": {Data: append(make([]byte, n), secret...)}} }
	linked := t.TempDir()
	if err := errors.Join(os.WriteFile(linked+"/a", nil, 0o600), os.Link(linked+"/a", linked+"/b")); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		files fs.FS
		limit int64
		want  string
	}{
		"at the limit":           {fstest.MapFS{"a": {Data: []byte("12")}, "b": {Data: []byte("3")}}, 3, ""},
		"past it together":       {fstest.MapFS{"a": {Data: []byte("12")}, "b": {Data: []byte("3")}}, 2, `"a" brings`},
		"a secret across pieces": {padded(pieceSize + overlap - 5), 0, "holds a secret"},
		"a secret as a name":     {fstest.MapFS{secret: {}}, 0, "the name of one of its files holds a secret"},
		"a line break in a name": {fstest.MapFS{"a\n!approve": {}}, 0, "control characters"},
		"a long name":            {fstest.MapFS{strings.Repeat("d/", 128) + "a": {}}, 0, "more than 255 bytes"},
		"a hard link":            {os.DirFS(linked), 0, "is a link"},
	} {
		_, err := Write(io.Discard, Content{Files: c.files}, Rules{Limit: c.limit, Redact: hide})
		_, refused := errors.AsType[*run.FileFault](err)
		if refused != (c.want != "") || refused && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret)) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func zipOf(mode fs.FileMode, names ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range names {
		header := &zip.FileHeader{Name: name}
		header.SetMode(mode)
		entry, _ := w.CreateHeader(header)
		_, _ = entry.Write([]byte("content"))
	}
	_ = w.Close()
	return out.Bytes()
}

var damaged = [][]byte{
	nil, zipOf(0o644, "files/../up"), zipOf(0o644, `files/..\up`), zipOf(0o644, "/files/a"), zipOf(0o644, "other"),
	zipOf(0o644, "files/a", "files/a"), zipOf(fs.ModeSymlink, "files/a"), zipOf(0o644, "files/a")[:40],
}

func TestDamagedArchivesDoNotOpen(t *testing.T) {
	for i, data := range damaged {
		if _, err := open(data); !errors.Is(err, ErrDamaged) {
			t.Errorf("archive %d: got %v", i, err)
		}
	}
}

// FuzzOpen holds every archive that opens to the rules on names and kinds of file.
func FuzzOpen(f *testing.F) {
	for _, data := range append(damaged, zipOf(0o755, "files/a", "files/b/c", "log"), zipOf(0o644, "files/a", "files/a/b")) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := open(data)
		if err != nil {
			return
		}
		if log, err := r.Log(); err == nil {
			_, _ = io.CopyN(io.Discard, log, 1<<20)
		}
		for _, entry := range r.zip.File { // Write would refuse a bad one, and list none.
			if !filepath.IsLocal(entry.Name) || strings.Contains(entry.Name, `\`) || !entry.Mode().IsRegular() {
				t.Errorf("it has the entry %q, of the mode %v", entry.Name, entry.Mode())
			}
		}
		files, _ := Write(io.Discard, Content{Files: r}, Rules{Limit: 1 << 20})
		for _, file := range files {
			info, err := fs.Stat(r, file.Name)
			if err != nil || !filepath.IsLocal(file.Name) || !info.Mode().IsRegular() || info.Size() != file.Size {
				t.Errorf("it has the file %q: %v, %v", file.Name, info, err)
			}
		}
	})
}

// FuzzWrite holds that a file is refused with a reason, or comes back as it was.
func FuzzWrite(f *testing.F) {
	for _, name := range []string{"plan.txt", "a/b/c", "log", "ö ü", `a\b`, "a\x00", "a."} {
		f.Add(name, []byte("content"))
	}
	f.Fuzz(func(t *testing.T, name string, content []byte) {
		if !fs.ValidPath(name) || name == "." {
			return // No folder can hold it.
		}
		var packed bytes.Buffer
		list, err := Write(&packed, Content{Files: fstest.MapFS{name: {Data: content}}}, Rules{})
		if _, refused := errors.AsType[*run.FileFault](err); refused {
			return
		}
		if err != nil || len(list) != 1 || list[0].Name != name || list[0].Size != int64(len(content)) {
			t.Fatalf("it lists %+v, %v", list, err)
		}
		r, err := open(packed.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		if got, err := fs.ReadFile(r, name); err != nil || !bytes.Equal(got, content) {
			t.Errorf("it comes back as %q, %v", got, err)
		}
	})
}
