package playbooks

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"docket/playbooks/internal/agentix"
	"docket/playbooks/internal/format"
	"docket/playbooks/run"
)

// bundle is a playbook as it is published. Its JSON is a stored format, and a
// change to that would change every digest.
type bundle struct {
	Markdown bool              `json:"markdown,omitempty"`
	Source   string            `json:"source"`
	Files    []run.File        `json:"files,omitempty"`
	Skills   map[string]string `json:"skills,omitempty"`
	Folder   string            `json:"folder,omitempty"` // where its scripts start, if it has no files

	SkillFolders map[string]run.SkillFolder `json:"skillFolders,omitempty"`
	Uses         map[string]bundle          `json:"uses,omitempty"` // by name and version, with a blank between them
}

func (b bundle) skills() format.Skills {
	return format.Skills{Texts: b.Skills, Folders: b.SkillFolders}
}

// fileName returns a name for its source, which tells the loader how to read that.
func (b bundle) fileName() string {
	if b.Markdown {
		return "published.md"
	}
	return "published.yaml"
}

// strays reports whether it names a path outside the folder of playbooks.
func (b bundle) strays() bool {
	return b.Folder != "" && !fs.ValidPath(b.Folder) ||
		slices.ContainsFunc(b.Files, func(f run.File) bool { return !fs.ValidPath(f.Path) }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(b.Uses)), bundle.strays)
}

func (b bundle) encode() []byte {
	data, _ := json.Marshal(b) // text and bytes always encode
	return data
}

func (b bundle) bind(loaded *format.Playbook, data []byte, folder string) *Playbook {
	loaded.Plan.Ref.Digest = fmt.Sprintf("%x", sha256.Sum256(data))
	loaded.Plan.Folder = run.Folder{Dir: folder, Files: b.Files}
	return &Playbook{loaded: loaded, source: b.Source, bundle: data, uses: b.refs()}
}

// Bundle returns the playbook with its files. Its SHA-256 is the digest, which
// does not depend on the file's name, encoding or line ends.
func (p *Playbook) Bundle() []byte { return slices.Clone(p.bundle) }

// AsPublished returns p, unless published has its version with no other difference than
// that the files beside its skills are missing. Then it returns that version, which never
// changes. An earlier docket published every playbook so.
func (p *Playbook) AsPublished(published []run.Ref) *Playbook {
	if p.Prerelease() || len(p.loaded.Skills.Folders) == 0 || slices.Contains(published, p.Ref()) {
		return p
	}
	b := p.parts()
	b.SkillFolders = nil
	without, err := Unbundle(b.encode(), "")
	if err != nil || !slices.Contains(published, without.Ref()) {
		return p
	}
	without.loaded.Plan.Folder, without.loaded.Remote = p.loaded.Plan.Folder, p.loaded.Remote
	return without
}

// Unbundle loads a published playbook. dir is as for [Parse]. It looks up no
// names and applies no rule that only lints, so that open runs can always finish.
func Unbundle(data []byte, dir string) (*Playbook, error) {
	var b bundle
	if err := json.Unmarshal(data, &b); err != nil {
		return nil, fmt.Errorf("this is not a published playbook: %w", err)
	}
	if b.strays() {
		return nil, fmt.Errorf("the published playbook names a path outside %s", dir)
	}
	if agentix.Is(b.Source) {
		return b.reloadPipeline(b.fileName(), slices.Clone(data))
	}
	loaded, err := format.Reload(b.fileName(), b.Source, b.skills(), b.pinned(dir))
	if err != nil {
		return nil, err
	}
	return b.bind(loaded, slices.Clone(data), filepath.Join(dir, filepath.FromSlash(b.Folder))), nil
}
