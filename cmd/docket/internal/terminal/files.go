package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"docket/internal/text"
	"docket/playbooks/run"
)

// publish stands in for attaching a file: it writes it into a new temporary folder, where
// it stays for a person to read, and returns its path.
func publish(name string, fill func(io.Writer) error) (string, error) {
	dir, err := os.MkdirTemp("", "docket-attached-")
	if err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(fill(file), file.Close())
}

func publishLog(name string, content io.Reader) (string, error) {
	return publish(name, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// simulate performs an effect on the simulated ticket, and says where to read the files
// that it attaches.
func (p *play) simulate(ctx context.Context, e run.Effect) error {
	result := p.host.Perform(e)
	for _, ref := range e.Files {
		path, err := publish(ref.Name, func(w io.Writer) error { return p.host.Files().Copy(ctx, w, ref) })
		if err != nil {
			return err
		}
		p.view.print(Cyan, "    ticket │ ", "read it at "+path)
	}
	return p.host.Signal(ctx, result)
}

// files prints the first of a step's files.
func (v *view) files(s run.Step) {
	files := s.Stored.List()
	for _, f := range files[:min(len(files), outputLines)] {
		v.print(Faint, "    ", "file "+f.Name+" ("+text.Size(f.Size)+")")
	}
	if len(files) > outputLines {
		v.print(Faint, "    ", "… and more files; --json lists them all")
	}
}
