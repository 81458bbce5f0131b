package catalog

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"docket/clickup"
	"docket/daemon/internal/scope"
	"docket/daemon/internal/watch"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Folder is where the playbooks are, and what they are checked against.
type Folder struct {
	FS    fs.FS
	Dir   string // where FS is on disk
	Names func() *playbooks.Names
	Scope *scope.Scope

	Trials *Trials // only [Open] needs them
}

func (f Folder) path(name string) string { return filepath.Join(f.Dir, name) }

// File is one playbook file.
type File struct {
	Name     string
	Playbook *playbooks.Playbook // nil if it is refused
	Faults   strict.Faults
	Misfit   bool // it is refused for a list or a status that ClickUp does not have

	trial   *trial // of its cases, if it has any
	testing bool   // they had not ended when the load looked
}

func (f *File) refuse(in Folder, why string) {
	f.Playbook = nil
	f.Faults = append(f.Faults, strict.Fault{Pos: strict.Pos{File: in.path(f.Name), Line: 1, Col: 1}, Message: why})
}

// keepAsPublished goes on with a version that was published without its skills' files.
func (f *File) keepAsPublished(in Folder, published []run.Ref) {
	if p := f.Playbook.AsPublished(published); p != f.Playbook {
		f.Playbook = p
		f.Faults.Warnf(strict.Pos{File: in.path(f.Name), Line: 1, Col: 1},
			"this version was published without the files beside its skills: raise the version to have them read")
	}
}

// Read parses and checks every playbook in the folder.
func (f Folder) Read() ([]File, error) {
	names, err := playbooks.Discover(f.FS)
	if err != nil {
		return nil, fmt.Errorf("cannot read the playbooks in %s (%w): create that folder, or correct playbooks in the config", f.Dir, err)
	}
	files, offered := make([]File, len(names)), f.Names()
	for i, name := range names {
		file := File{Name: name}
		if file.Playbook, file.Faults = playbooks.Parse(f.FS, name, f.Dir, offered); file.Playbook != nil {
			if misfits := f.misfits(file.Playbook); len(misfits) > 0 {
				file = File{Name: name, Faults: misfits, Misfit: true}
			}
		}
		files[i] = file
	}
	return files, nil
}

// triggers returns a playbook's, with what those of a pipeline leave to config.
func (f Folder) triggers(p *playbooks.Playbook) []playbooks.Trigger {
	triggers := p.Triggers()
	for i, t := range triggers {
		if t.Type == run.OnCron && t.List+t.Ticket == "" {
			config := f.Names().Services.Pipelines
			triggers[i].List, triggers[i].Timezone = config.List, cmp.Or(t.Timezone, config.Timezone)
		}
	}
	return triggers
}

// misfits returns the lists and statuses that a playbook names and that do not
// exist. A status need only exist in one of the lists where it could matter.
func (f Folder) misfits(p *playbooks.Playbook) (faults strict.Faults) {
	watched := f.Scope.Watched()
	check := func(columns []playbooks.Column, lists []clickup.List) {
		var have []string
		var statuses []clickup.Status
		for _, l := range lists {
			for _, s := range l.Statuses {
				if statuses = append(statuses, s); !slices.Contains(have, s.Name) {
					have = append(have, s.Name)
				}
			}
		}
		for _, c := range columns {
			if len(lists) == 0 || slices.ContainsFunc(statuses, func(s clickup.Status) bool { return watch.Position(clickup.List{}, s).In(c) }) {
				continue
			}
			if c.Type != "" {
				faults.Errorf(c.Pos, "no watched list has a status of the type %s: name one of %q instead", c.Type, have)
			} else if near, ok := strict.Nearest(c.Name, have); ok {
				faults.Errorf(c.Pos, "no watched list has the status %q: did you mean %q?", c.Name, near)
			} else {
				faults.Errorf(c.Pos, "no watched list has the status %q: add it in ClickUp, or use one of %q", c.Name, have)
			}
		}
	}
	for _, t := range f.triggers(p) {
		for _, name := range slices.Concat(t.Lists, t.ToList, t.FromList, []string{t.List}) {
			if _, ok := f.Scope.Find(name); !ok && name != "" {
				faults.Errorf(t.Pos, "docket does not watch the list %q: add its id to clickup.lists, or use one of %s", name, describe(watched))
			}
		}
		lens := watch.NewLens(p.Ref().Name, t, f.Scope)
		check(slices.Concat(t.To, t.From), slices.DeleteFunc(slices.Clone(watched), func(l clickup.List) bool { return !lens.Covers(l) }))
	}
	check(p.Statuses(), watched)
	return faults
}

func describe(lists []clickup.List) string {
	names := make([]string, len(lists))
	for i, l := range lists {
		names[i] = fmt.Sprintf("%s (%s)", l.ID, l.Name)
	}
	return strings.Join(names, ", ")
}

// stamp changes when a file in the folder does, or the set of watched lists.
func (f Folder) stamp() string {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, f.Scope.Watched())
	_ = fs.WalkDir(f.FS, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			_, _ = fmt.Fprint(h, name, err)
		case !d.IsDir():
			// Stat follows the links through which Kubernetes swaps a mounted folder.
			if info, err := fs.Stat(f.FS, name); err == nil {
				_, _ = fmt.Fprint(h, name, info.Size(), info.ModTime().UnixNano(), info.Mode())
			}
		case name != "." && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules"):
			return fs.SkipDir
		}
		return nil
	})
	return string(h.Sum(nil))
}
