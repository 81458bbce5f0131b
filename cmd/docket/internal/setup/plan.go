package setup

import (
	"bytes"
	_ "embed" // for the starter
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"docket/clickup"
	"docket/cmd/docket/internal/terminal"
	"docket/cmd/docket/internal/validate"
	"docket/daemon/config"
	"docket/internal/text"
	"docket/playbooks"
)

//go:embed hello.yaml
var starter []byte

// Plan is a config that is not on disk yet. Its home is for the caller to fill in.
type Plan struct {
	Config    config.Config
	Workspace clickup.Workspace
	Places    []clickup.Place
}

func beside(path, name string) string { return filepath.Join(filepath.Dir(path), name) }

// Dotenv returns the path of the file that holds the token and the key.
func (p *Plan) Dotenv() string { return beside(p.Config.Path, ".env") }

// Watched says in words what docket will watch.
func (p *Plan) Watched() string {
	var all []string
	for _, place := range p.Places {
		all = append(all, terminal.Safe(describe(place)))
	}
	return strings.Join(all, ", ")
}

func (p *Plan) ids(level clickup.Level) (ids []string) {
	for _, place := range p.Places {
		if place.Level == level {
			ids = append(ids, place.ID)
		}
	}
	return ids
}

// vacant finds what would stop [Plan.Write], before anything is asked or created.
func (p *Plan) vacant() error {
	for _, path := range []string{p.Config.Path, p.Dotenv()} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, and docket init never overwrites a file: move it away, or set up another folder with --config FOLDER/docket.yaml", path)
		}
	}
	for _, dir := range []string{filepath.Dir(p.Config.Path), p.Config.Playbooks} {
		if err := creatable(dir); err != nil {
			return fmt.Errorf("cannot create files in %s (%w): set up another folder with --config FOLDER/docket.yaml", dir, err)
		}
	}
	return nil
}

func creatable(dir string) error {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir):
		return creatable(filepath.Dir(dir))
	case err != nil:
		return errors.Unwrap(err)
	case !info.IsDir():
		return syscall.ENOTDIR
	}
	return unix.Access(dir, unix.W_OK|unix.X_OK)
}

type file struct {
	path string
	data []byte
	mode fs.FileMode
}

// Write creates the files and returns their paths. If one fails, it takes the
// others back, so that init can run again.
func (p *Plan) Write() (written []string, err error) {
	c := p.Config
	files := []file{
		{c.Path, p.yaml(), 0o644},
		{p.Dotenv(), fmt.Appendf(nil, "# Keep this file out of version control, and keep a copy of the key.\n%s=%s\n%s=%s\n",
			tokenVariable, literal(c.ClickUp.Token), keyVariable, literal(c.Key)), 0o600},
	}
	if hello := filepath.Join(c.Playbooks, "hello.yaml"); absent(hello) && !p.hasHello() {
		files = append(files, file{hello, starter, 0o644})
	}
	if ignore := beside(c.Path, ".gitignore"); absent(ignore) {
		files = append(files, file{ignore, []byte(".env\n"), 0o644})
	}
	for _, f := range files {
		if err := f.create(); err != nil {
			for _, path := range written {
				err = errors.Join(err, os.Remove(path))
			}
			return nil, fmt.Errorf("%w: put that right, and run docket init again", err)
		}
		written = append(written, f.path)
	}
	return written, nil
}

// Ignored reports whether the .gitignore beside the config lists the .env.
func (p *Plan) Ignored() bool {
	data, _ := os.ReadFile(beside(p.Config.Path, ".gitignore")) // if it is unreadable, then no
	return slices.ContainsFunc(strings.Fields(string(data)), func(pattern string) bool {
		matches, _ := filepath.Match(strings.TrimPrefix(pattern, "/"), ".env")
		return matches
	})
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return err != nil
}

// hasHello reports whether the starter would clash with a playbook that is there.
func (p *Plan) hasHello() bool {
	found := validate.Check(p.Config.Path, false, []string{p.Config.Playbooks}).Playbooks
	return slices.ContainsFunc(found, func(f validate.File) bool {
		return f.Playbook != nil && (f.Playbook.Ref().Name == "hello" ||
			slices.ContainsFunc(f.Playbook.Triggers(), func(t playbooks.Trigger) bool { return t.Word == "hello" }))
	})
}

func (f file) create() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return err
	}
	_, err = out.Write(f.data)
	if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
		return errors.Join(err, os.Remove(f.path))
	}
	return nil
}

// literal returns a value as .env must have it.
func literal(value string) string {
	if !strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"'\$#`, r) }) {
		return value
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`).Replace(value) + `"`
}

func (p *Plan) yaml() []byte {
	var out bytes.Buffer
	line := func(setting, name string) {
		// A name is anyone's text, so only what is sure to stay a remark is kept.
		if name = terminal.Safe(text.OneLine(name)); name != "" {
			setting += " # " + name
		}
		out.WriteString(setting + "\n")
	}
	c := p.Config.ClickUp
	line("clickup:", "")
	line("  token: ${"+tokenVariable+"}", "from .env")
	if c.URL != clickup.DefaultURL {
		line(fmt.Sprintf("  url: %q", c.URL), "")
	}
	line(fmt.Sprintf("  workspace: %q", c.Workspace), p.Workspace.Name)
	for _, level := range []clickup.Level{clickup.LevelList, clickup.LevelFolder, clickup.LevelSpace} {
		if len(p.ids(level)) > 0 {
			line(fmt.Sprintf("  %ss:", level), "")
		}
		for _, place := range p.Places {
			if place.Level == level {
				line(fmt.Sprintf("    - %q", place.ID), place.Name)
			}
		}
	}
	line(fmt.Sprintf("  home: %q", c.Home), "the ticket where docket keeps its own state")
	if c.State == config.StateLink {
		line("  state: link", "records are in short links, since a long one came back whole")
	}
	line("key: ${"+keyVariable+"}", "from .env; it signs every record")
	out.WriteString(`playbooks: ./playbooks
publish: { tests: required } # a version whose own cases fail is not published

# Name the people whom playbooks can allow, or ask for approval:
# groups:
#   releasers: [ana@example.com, ben@example.com]
`)
	return out.Bytes()
}
