package playbooks

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"docket/playbooks/internal/agentix"
	"docket/playbooks/internal/format"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

const (
	maxUseDepth = 10       // how many playbooks may lie between a run's own and one of its steps
	maxBundle   = 32 << 20 // bytes of a playbook with all that it uses
)

// Collection is the folder in which a use step finds its playbook, at any depth.
type Collection struct {
	FS  fs.FS
	Dir string // where FS is on disk
}

// Parse is [Parse] for a file that uses the playbooks of the collection.
func (c Collection) Parse(fsys fs.FS, name, dir string, names *Names) (*Playbook, strict.Faults) {
	l := loader{Collection: c, names: names, loaded: map[run.Ref]fetched{}}
	return l.parse(fsys, name, dir)
}

// loader loads one playbook, and each that it uses once.
type loader struct {
	Collection
	names   *Names
	sources map[string]string // of the collection's playbooks by file, once they are needed
	loaded  map[run.Ref]fetched
	users   []run.Ref // the playbooks that are being loaded, each of which uses the next
}

// fetched is a playbook from the collection, or why it cannot be used.
type fetched struct {
	file   string
	bundle bundle
	err    error
}

func keyOf(ref run.Ref) string { return ref.Name + " " + ref.Version }

// finder returns the finder of one playbook, and pins what that uses in its bundle.
func (l *loader) finder(of *bundle) format.Finder {
	return func(user, wanted run.Ref) (format.Used, error) {
		l.users = append(l.users, user)
		defer func() { l.users = l.users[:len(l.users)-1] }()
		if err := l.checkChain(wanted); err != nil {
			return format.Used{}, err
		}
		f, known := l.loaded[wanted]
		if !known {
			f = l.fetch(wanted)
			l.loaded[wanted] = f
		}
		if of.Uses == nil {
			of.Uses = map[string]bundle{}
		}
		of.Uses[keyOf(wanted)] = f.bundle
		return f.bundle.used(f.file, l.Dir, l.finder(new(bundle))), f.err
	}
}

func (l *loader) checkChain(wanted run.Ref) error {
	if i := slices.Index(l.users, wanted); i >= 0 {
		var chain []string
		for _, ref := range slices.Concat(l.users[i+1:], []run.Ref{wanted}) {
			chain = append(chain, keyOf(ref))
		}
		return fmt.Errorf("this is a cycle: %s uses %s; move the steps that they share to a playbook of their own",
			keyOf(wanted), strings.Join(chain, ", which uses "))
	}
	if len(l.users) > maxUseDepth {
		return fmt.Errorf("playbooks use each other more than %d deep; let %s use some of them itself", maxUseDepth, l.users[0].Name)
	}
	return nil
}

// fetch loads a playbook as it would be published by itself.
func (l *loader) fetch(wanted run.Ref) fetched {
	name, err := l.find(wanted)
	if err != nil {
		return fetched{err: err}
	}
	p, faults := l.parse(l.FS, name, l.Dir)
	if p == nil {
		first := faults[slices.IndexFunc(faults, func(f strict.Fault) bool { return !f.Warning })]
		return fetched{err: fmt.Errorf("%s does not load: %w", keyOf(wanted), first)}
	}
	return fetched{file: filepath.Join(l.Dir, filepath.FromSlash(name)), bundle: p.parts()}
}

// find returns the file of a playbook.
func (l *loader) find(wanted run.Ref) (string, error) {
	var matches, versions []string
	for _, file := range slices.Sorted(maps.Keys(l.allSources())) {
		if !strings.Contains(l.sources[file], wanted.Name) {
			continue
		}
		if ref := format.Identify(file, l.sources[file]); ref == wanted {
			matches = append(matches, file)
		} else if ref.Name == wanted.Name {
			versions = append(versions, ref.Version)
		}
	}
	where := cmp.Or(l.Dir, "the folder")
	switch {
	case len(matches) > 1:
		return "", fmt.Errorf("both %s and %s are %s; remove one, or give it another version", matches[0], matches[1], keyOf(wanted))
	case len(matches) == 1 && agentix.Is(l.sources[matches[0]]):
		return "", fmt.Errorf("%s is an openagentix pipeline, and only a docket/v1 playbook can be used", wanted.Name)
	case len(matches) == 1:
		return matches[0], nil
	case len(versions) > 0:
		return "", fmt.Errorf("there is no version %s of %s in %s; use %s, or keep a file with %[1]s beside the newer one",
			wanted.Version, wanted.Name, where, strict.Or(versions))
	}
	var names []string
	for file, source := range l.sources {
		names = append(names, format.Identify(file, source).Name)
	}
	fix := "; put its file there, and check that it is valid YAML"
	if near, ok := strict.Nearest(wanted.Name, slices.Sorted(slices.Values(names))); ok {
		fix = fmt.Sprintf("; did you mean %q?", near)
	}
	return "", fmt.Errorf("there is no playbook %q in %s%s", wanted.Name, where, fix)
}

// allSources reads the collection. What cannot be read is reported for its own file.
func (l *loader) allSources() map[string]string {
	if l.sources == nil {
		l.sources = map[string]string{}
		files, _ := Discover(l.FS)
		for _, file := range files {
			data, _ := format.ReadFile(l.FS, file, strict.MaxSize)
			l.sources[file], _ = strict.Text(file, data)
		}
	}
	return l.sources
}

// pinned returns the finder of a published playbook, which has what its bundle does.
func (b bundle) pinned(dir string) format.Finder {
	return func(_, wanted run.Ref) (format.Used, error) {
		inner, ok := b.Uses[keyOf(wanted)]
		if !ok {
			return format.Used{}, fmt.Errorf("the published playbook lacks %s", keyOf(wanted))
		}
		return inner.used(inner.fileName(), dir, inner.pinned(dir)), nil
	}
}

func (b bundle) used(file, dir string, find format.Finder) format.Used {
	return format.Used{
		File: file, Source: b.Source, Skills: b.skills(), Finder: find,
		Folder: run.Folder{Dir: filepath.Join(dir, filepath.FromSlash(b.Folder)), Files: b.Files, Optional: true},
	}
}

func (p *Playbook) parts() (b bundle) {
	_ = json.Unmarshal(p.bundle, &b) // encode has made it
	return b
}

// UsedReleases returns the playbooks that are pinned in this one, at any depth, and are no
// pre-releases. Each has the digest that it has by itself.
func (p *Playbook) UsedReleases() []run.Ref {
	return slices.DeleteFunc(slices.Clone(p.uses), func(r run.Ref) bool { return semver.Prerelease("v"+r.Version) != "" })
}

func (b bundle) refs() (refs []run.Ref) {
	for _, key := range slices.Sorted(maps.Keys(b.Uses)) {
		name, version, _ := strings.Cut(key, " ")
		digest := fmt.Sprintf("%x", sha256.Sum256(b.Uses[key].encode()))
		refs = append(append(refs, run.Ref{Name: name, Version: version, Digest: digest}), b.Uses[key].refs()...)
	}
	return refs
}

// KeptForUse reports whether p is there only for others in its folder to use: one of them
// does, and another is a later version of p. No run starts from such a file.
func (p *Playbook) KeptForUse(folder []*Playbook) bool {
	ref := p.Ref()
	later := func(other *Playbook) bool {
		return other.Ref().Name == ref.Name && semver.Compare("v"+other.Ref().Version, "v"+ref.Version) > 0
	}
	uses := func(other *Playbook) bool {
		return slices.ContainsFunc(other.uses, func(used run.Ref) bool { return keyOf(used) == keyOf(ref) })
	}
	return slices.ContainsFunc(folder, later) && slices.ContainsFunc(folder, uses)
}
