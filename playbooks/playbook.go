// Package playbooks loads playbooks and runs them, one signal at a time.
//
// [Parse] turns a file into a [Playbook], or says all that is wrong with it.
// [Playbook.Start] makes a run from a trigger's event. From then on a host feeds
// the run signals through [Playbook.Advance], which saves its next state and
// returns the effects to perform; the result of each is the next signal.
//
// Nothing on that path reads a clock, starts a goroutine or knows a ticket
// system. Package host does that feeding, for the daemon, docket run and docket test alike.
package playbooks

import (
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"docket/internal/sorting"
	"docket/playbooks/internal/agentix"
	"docket/playbooks/internal/format"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Playbook is one version of a playbook. It never changes, so it is safe for
// concurrent use.
type Playbook struct {
	loaded   *format.Playbook
	pipeline *agentix.Pipeline // if it is an openagentix file
	source   string
	bundle   []byte
	uses     []run.Ref
}

// Names is what config offers a playbook.
type Names = format.Names

// Teams is the part of [Names] that concerns Microsoft Teams.
type Teams = format.Teams

// Discover returns the files that are meant as playbooks, at any depth and in
// order. It passes over hidden files and folders.
func Discover(fsys fs.FS) ([]string, error) {
	var names []string
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(path.Base(name), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil:
			return err
		case !hidden && isPlaybook(fsys, name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// isPlaybook counts a file that cannot be read, so that Parse says why.
func isPlaybook(fsys fs.FS, name string) bool {
	if !hasPlaybookEnding(name) {
		return false
	}
	if info, err := fs.Stat(fsys, name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, err := format.ReadFile(fsys, name, strict.MaxSize)
	return err != nil || format.IsPlaybook(name, data)
}

// Parse loads the playbook in the named file. dir is where fsys is on disk, for
// positions and for scripts. Without names, it only warns of the groups and
// secrets that it cannot look up. The playbook is nil if the faults have failed.
func Parse(fsys fs.FS, name, dir string, names *Names) (*Playbook, strict.Faults) {
	return Collection{FS: fsys, Dir: dir}.Parse(fsys, name, dir, names)
}

func (l *loader) parse(fsys fs.FS, name, dir string) (*Playbook, strict.Faults) {
	file := filepath.Join(dir, filepath.FromSlash(name))
	folder, err := fs.Sub(fsys, path.Dir(name))
	var data []byte
	if err == nil {
		data, err = format.ReadFile(fsys, name, strict.MaxSize)
	}
	if err != nil {
		return nil, strict.Faults{{Pos: strict.Pos{File: file}, Message: "cannot read the file: " + err.Error()}}
	}
	source, faults := strict.Text(file, data)
	if faults.Failed() {
		return nil, faults
	}
	if agentix.Is(source) {
		return parsePipeline(file, source, l.names)
	}
	b := bundle{Markdown: format.IsMarkdown(name), Source: source}
	loaded, faults := format.Load(file, source, folder, l.names, l.finder(&b))
	if loaded == nil {
		return nil, faults
	}
	b.Files, b.Skills, b.SkillFolders = loaded.Plan.Folder.Files, loaded.Skills.Texts, loaded.Skills.Folders
	if len(b.Files) == 0 {
		b.Folder = path.Dir(name)
	}
	data = b.encode()
	if len(b.Uses) > 0 && len(data) > maxBundle {
		faults.Errorf(strict.Pos{File: file, Line: 1, Col: 1},
			"with the playbooks that it uses, this one would publish over %d MiB; give them fewer files", maxBundle>>20)
		return nil, faults
	}
	return b.bind(loaded, data, filepath.Dir(file)), faults
}

// Schema returns the JSON Schema of a playbook, for editors.
func Schema() []byte {
	var out strings.Builder
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	_ = e.Encode(format.Schema()) // maps of plain values always encode
	return []byte(out.String())
}

// Ref names this version.
func (p *Playbook) Ref() run.Ref { return p.loaded.Plan.Ref }

// Description returns the playbook's line for !help.
func (p *Playbook) Description() string { return p.loaded.Description }

// Prerelease reports whether the version may change once it is published.
func (p *Playbook) Prerelease() bool { return p.loaded.Prerelease }

// Remote reports whether any of the playbook's scripts run on another machine.
func (p *Playbook) Remote() bool { return p.loaded.Remote }

// Source returns the playbook's file, as UTF-8 with Unix line ends.
func (p *Playbook) Source() []byte { return []byte(p.source) }

// Files returns the files that are published with the playbook, also those beside
// its skills. The caller must not change them.
func (p *Playbook) Files() []run.File {
	files := slices.Clone(p.loaded.Plan.Folder.Files)
	for _, skill := range p.loaded.Skills.Folders {
		files = append(files, skill.Files...)
	}
	sorting.Sort(files, func(a, b run.File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b run.File) bool { return a.Path == b.Path })
}

// Statuses returns the statuses that the playbook's steps set on a run's own
// ticket, as far as they are written out.
func (p *Playbook) Statuses() []Column {
	var columns []Column
	for _, status := range p.loaded.Statuses {
		columns = append(columns, Column{Name: status.Value, Pos: status.Pos})
	}
	return columns
}
