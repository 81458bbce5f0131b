package archive

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"docket/internal/sorting"
	"docket/internal/text"
	"docket/playbooks/run"
)

const (
	maxName = 255 // bytes, with the folders

	// A file is searched for secrets in pieces. They overlap by more than a secret is long.
	pieceSize = 160 << 10
	overlap   = 32 << 10
)

// Rules is what a step's files are held to, besides the limits of package run.
type Rules struct {
	Limit  int64               // bytes of all of them together; 0 is the default
	Redact func(string) string // a file that it would change is refused; may be nil
}

func refuse(name, format string, args ...any) *run.FileFault {
	return &run.FileFault{Kind: run.FilesRefused, Reason: fmt.Sprintf(format, args...), Name: name}
}

// CheckName says why a step's file cannot have a name, or returns nil.
func CheckName(name string) *run.FileFault {
	hidden := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) || r == '\\' }
	switch {
	case slices.Contains(strings.Split(strings.ReplaceAll(name, `\`, "/"), "/"), ".."):
		return refuse(name, "the name of FILE has .. in it, which leads out of its folder; name it as in reports/unit.xml")
	case !fs.ValidPath(name) || name == "." || strings.ContainsFunc(name, hidden):
		return refuse(name, "the name of FILE is not a relative path in UTF-8 without backslashes and control characters; "+
			"name it as in reports/unit.xml")
	case len(name) > maxName:
		return refuse(name, "the name of FILE has more than %d bytes with its folders; shorten it, or pack the files with tar", maxName)
	}
	return nil
}

func (r Rules) holdsSecret(s string) bool { return r.Redact != nil && r.Redact(s) != s }

// found is a file that has yet to be read.
type found struct {
	name string
	size int64
	mode fs.FileMode
}

// survey lists the files by name, and refuses what it can without reading one.
func (r Rules) survey(files fs.FS) (all []found, _ error) {
	if files == nil {
		return nil, nil
	}
	err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if name == "." && (err == nil || errors.Is(err, fs.ErrNotExist)) {
			return nil
		}
		f, err := r.look(name, d, err)
		if err == nil && !f.mode.IsDir() {
			all = append(all, f)
		}
		if len(all) > run.MaxFiles {
			return refuse("", "it left more than the %d files that a step may have; pack them into one with tar", run.MaxFiles)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	sorting.Sort(all, func(a, b found) int { return cmp.Compare(a.name, b.name) })
	return all, r.weigh(all)
}

// look judges one entry of a folder, which is found with err.
func (r Rules) look(name string, d fs.DirEntry, err error) (found, error) {
	if r.holdsSecret(name) {
		return found{}, refuse("", "the name of one of its files holds a secret; name it otherwise")
	}
	if bad := CheckName(name); bad != nil && name != "." {
		return found{}, bad
	}
	var info fs.FileInfo
	if err == nil {
		info, err = d.Info()
	}
	if err != nil {
		return found{}, unreadable(name, err)
	}
	stat, _ := info.Sys().(*syscall.Stat_t)
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0, mode.IsRegular() && stat != nil && stat.Nlink > 1:
		return found{}, refuse(name, "FILE is a link; put a copy into $DOCKET_OUT, as cp -L does")
	case !mode.IsRegular() && !mode.IsDir():
		return found{}, refuse(name, "FILE is a pipe, a socket or a device; keep that in $TMPDIR")
	}
	return found{name, info.Size(), info.Mode()}, nil
}

func unreadable(name string, err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return refuse(name, "FILE cannot be read (%v); leave it readable for its owner", err)
}

func (r Rules) weigh(all []found) error {
	var total int64
	var largest found
	limit := cmp.Or(r.Limit, run.MaxFileBytes)
	for _, f := range all {
		total += min(f.size, 1<<50) // A sparse file can claim any size.
		if f.size > largest.size {
			largest = f
		}
	}
	if total > limit {
		return refuse(largest.name, "FILE brings the step's files to %d bytes, and the limit is %s; "+
			"leave less in $DOCKET_OUT, or raise maxFileBytes in docket.yaml", total, text.Size(limit))
	}
	return nil
}

// copy writes a file to w and describes it, unless it holds a secret.
func (r Rules) copy(w io.Writer, files fs.FS, f found) (run.StepFile, error) {
	in, err := files.Open(f.name)
	if err != nil {
		return run.StepFile{}, unreadable(f.name, err)
	}
	defer in.Close()

	sum, kind := sha256.New(), sniffer{}
	w = io.MultiWriter(w, sum, &kind)
	buffer, kept := make([]byte, min(f.size, overlap+pieceSize)), 0
	for left := f.size; left > 0; {
		end := kept + int(min(left, int64(len(buffer)-kept)))
		if _, err := io.ReadFull(in, buffer[kept:end]); err != nil {
			return run.StepFile{}, unreadable(f.name, err)
		}
		if r.holdsSecret(string(buffer[:end])) {
			return run.StepFile{}, refuse(f.name, "FILE holds a secret, so no file is stored; "+
				"keep secrets out of $DOCKET_OUT, and give them to the steps that need them with secrets")
		}
		if _, err := w.Write(buffer[kept:end]); err != nil {
			return run.StepFile{}, err
		}
		left -= int64(end - kept)
		kept = copy(buffer, buffer[max(0, end-overlap):end])
	}
	return run.StepFile{Name: f.name, Size: f.size, SHA256: hex.EncodeToString(sum.Sum(nil)), Type: kind.mediaType()}, nil
}

// sniffer finds out from a file's content whether a model can be shown it.
type sniffer struct {
	first   string // the media type that its start suggests
	binary  bool
	partial []byte // a character that the last write has cut
}

func (s *sniffer) Write(p []byte) (int, error) {
	if s.first == "" {
		s.first = http.DetectContentType(p)
	}
	if s.binary {
		return len(p), nil
	}
	rest := slices.Concat(s.partial, p)
	for len(rest) > 0 && utf8.FullRune(rest) && !s.binary {
		r, size := utf8.DecodeRune(rest)
		s.binary, rest = r == 0 || r == utf8.RuneError && size == 1, rest[size:]
	}
	s.partial = rest
	return len(p), nil
}

func (s *sniffer) mediaType() string {
	switch {
	case !s.binary && len(s.partial) == 0:
		return run.TextFile
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, s.first):
		return s.first
	}
	return ""
}
