// Package archive is the form in which a step's files and its log are stored and sent.
//
// An archive is a ZIP file, with the files below files/, their list, and the log. [Write] holds
// the files to the rules, and [Open] holds an archive to them again, so that no name in
// one leads out of a folder. Neither has a whole file in memory.
package archive

import (
	"archive/zip"
	"compress/flate"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"docket/playbooks/run"
)

const (
	filesDir = "files"
	logEntry = "log"
)

// Content is what goes into an archive. Either part may be nil.
type Content struct {
	Files fs.FS
	Log   func(io.Writer) error
}

// Write writes an archive, and returns its files. If they break a rule, the error is a
// [*run.FileFault].
func Write(w io.Writer, c Content, rules Rules) ([]run.StepFile, error) {
	found, err := rules.survey(c.Files)
	if err != nil {
		return nil, err
	}
	out := zip.NewWriter(w)
	deflater, _ := flate.NewWriter(nil, flate.BestSpeed) // It fails only on a bad level.
	out.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		deflater.Reset(w)
		return deflater, nil
	})
	files := make([]run.StepFile, len(found))
	for i, f := range found {
		entry, err := create(out, path.Join(filesDir, f.name), f.mode)
		if err == nil {
			files[i], err = rules.copy(entry, c.Files, f)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(files) > 0 {
		err = fill(out, run.FileListEntry, func(w io.Writer) error { return json.NewEncoder(w).Encode(files) })
	}
	if c.Log != nil && err == nil {
		err = fill(out, logEntry, c.Log)
	}
	return files, errors.Join(err, out.Close())
}

func fill(out *zip.Writer, name string, write func(io.Writer) error) error {
	entry, err := create(out, name, 0)
	if err != nil {
		return err
	}
	return write(entry)
}

func create(out *zip.Writer, name string, mode fs.FileMode) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(permissions(mode))
	return out.CreateHeader(header)
}

// permissions keeps of a file's mode only whether it is a program.
func permissions(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

// Reader is an open archive. As an [fs.FS] it has the files, without the log.
type Reader struct {
	fs.FS
	zip *zip.Reader
}

// ErrDamaged is for data that [Write] cannot have written.
var ErrDamaged = errors.New("the archive is damaged")

// Open reads an archive's table of contents.
func Open(data *io.SectionReader) (*Reader, error) {
	z, err := zip.NewReader(data, data.Size())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	seen := map[string]bool{}
	for _, f := range z.File {
		name, isFile := strings.CutPrefix(f.Name, filesDir+"/")
		known := f.Name == logEntry || f.Name == run.FileListEntry || isFile && CheckName(name) == nil
		if !known || seen[f.Name] || !f.Mode().IsRegular() {
			return nil, fmt.Errorf("%w: it has the entry %.200q", ErrDamaged, f.Name)
		}
		seen[f.Name] = true
	}
	files, err := fs.Sub(z, filesDir)
	return &Reader{files, z}, err
}

// Log opens the log. If there is none, the error is [fs.ErrNotExist].
func (r *Reader) Log() (fs.File, error) { return r.zip.Open(logEntry) }

// Save copies a file into a folder, and closes it. The folders in its name are made, no
// link is followed out of dir, and no file is overwritten. Unset is the permissions that
// the copy must not have.
func Save(dir *os.Root, name string, file fs.File, unset fs.FileMode) error {
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := dir.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	out, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions(info.Mode())&^unset)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, file)
	return errors.Join(err, out.Close())
}

// Repack writes an archive of files that are stored already.
func Repack(w io.Writer, refs []run.FileRef, open func(run.FileRef) (fs.File, error)) error {
	out, packed := zip.NewWriter(w), map[string]bool{}
	for _, ref := range refs {
		name := RepackedName(ref)
		if packed[name] {
			continue
		}
		packed[name] = true
		file, err := open(ref)
		if err != nil {
			return err
		}
		if err := errors.Join(add(out, path.Join(filesDir, name), file), file.Close()); err != nil {
			return err
		}
	}
	return out.Close()
}

// RepackedName returns the name under which [Repack] has put a file.
func RepackedName(ref run.FileRef) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(ref.In.SHA256+"/"+ref.Entry)))
}

func add(out *zip.Writer, name string, file fs.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	entry, err := create(out, name, info.Mode())
	if err == nil {
		_, err = io.Copy(entry, file)
	}
	return err
}
