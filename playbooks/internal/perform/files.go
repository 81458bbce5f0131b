package perform

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"docket/playbooks/internal/archive"
	"docket/playbooks/internal/perform/scratch"
	"docket/playbooks/run"
)

// layOutFiles makes $DOCKET_IN and $DOCKET_OUT, with the files that the effect is given.
func layOutFiles(e run.Effect, r room) error {
	if err := errors.Join(os.Mkdir(r.in, 0o700), os.Mkdir(r.out, 0o700)); err != nil {
		return err
	}
	for _, name := range e.Script.From {
		if err := os.MkdirAll(filepath.Join(r.in, name), 0o755); err != nil {
			return err
		}
	}
	for _, ref := range e.Files {
		if err := layOutFile(e, r, ref); err != nil {
			return fmt.Errorf("%s: %w", path.Base(ref.Name), err)
		}
	}
	return nil
}

func layOutFile(e run.Effect, r room, ref run.FileRef) error {
	const write = 0o222
	folder, name, _ := strings.Cut(ref.Name, "/")
	dir, unset := r.in, fs.FileMode(write)
	if folder == "out" {
		dir, unset = r.out, 0
	}
	if e.Open == nil {
		return errors.New("this docket keeps no files")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := e.Open(ref)
	if err != nil {
		return err
	}
	return archive.Save(root, name, file, unset)
}

// folder is what a program has left in $DOCKET_OUT, once its room is gone.
type folder struct {
	fs.FS
	root *os.Root
}

func (f folder) Close() error {
	return errors.Join(f.root.Close(), scratch.Remove(f.root.Name()))
}

// collect makes what is in out the yield of a result. It moves that beside the room, and
// follows no link on the way, since the files are then read with docket's own rights.
func collect(out string, result *run.Result) {
	refuse := func(why string) { result.FileFault = &run.FileFault{Kind: run.FilesRefused, Reason: why} }
	switch info, err := os.Lstat(out); {
	case errors.Is(err, fs.ErrNotExist):
		return
	case err == nil && !info.IsDir():
		refuse("it has replaced $DOCKET_OUT with a link or a file; put copies of the files into that folder")
		return
	case os.Remove(out) == nil: // It was empty, as it mostly is.
		return
	}
	kept := filepath.Dir(out) + ".out"
	var root *os.Root
	err := errors.Join(os.Chmod(out, 0o700), os.Rename(out, kept))
	if err == nil {
		root, err = os.OpenRoot(kept)
	}
	if err != nil {
		refuse("$DOCKET_OUT cannot be read: " + err.Error())
		return
	}
	result.Yield = folder{root.FS(), root}
}
