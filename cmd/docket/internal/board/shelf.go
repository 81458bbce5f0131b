package board

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/sorting"
	"docket/playbooks"
	"docket/playbooks/strict"
)

// shelved is a playbook's file as the page lists it.
type shelved struct {
	File        string   `json:"file"`
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Source      string   `json:"source"`
	Hints       []hint   `json:"hints"`
	Faults      []string `json:"faults"` // that keep it from loading
	InUse       string   `json:"inUse"`  // the version that stands in for it then, if any
}

// needs is the names that playbooks use, by what they name.
type needs map[string][]string

// Up to needChat, these are the words of the loader's warnings.
const (
	needGroup    = "group"
	needSecret   = "secret"
	needProvider = "provider"
	needServer   = "server"
	needAgent    = "agent"
	needChat     = "chat"
	needTool     = "tool"
	needPeer     = "peer" // another agent on the bus
	needProfile  = "profile"
	needList     = "list"
	needStatus   = "status"
	needField    = "field"
)

func (n needs) add(kind string, names ...string) {
	for _, name := range names {
		if name != "" && !slices.ContainsFunc(n[kind], func(known string) bool { return known == name || kind == needField && same(known, name) }) {
			n[kind] = append(n[kind], name)
		}
	}
}

var (
	// Without a config, the loader warns of each name that it would look up in one.
	lookUp    = lazy.Regexp(`no config in which to look up the (\w+) "([^"]+)"`)
	profile   = lazy.Regexp(`\bprofile: *["']?([\w-]+)`)
	peer      = lazy.Regexp(`\bto: *["']@([^"']+)`)
	fieldPath = lazy.Regexp(`ticket\.fields(?:\??\.(\w+)|\[["']([^"']+)["']\])`)
)

// gather adds what the playbooks in folder need.
func (n needs) gather(folder string, own bool) {
	files, _ := playbooks.Discover(os.DirFS(folder)) // the daemon says why it cannot be read
	for _, file := range files {
		p, faults := playbooks.Parse(os.DirFS(folder), file, folder, nil)
		for _, f := range faults {
			if m := lookUp.FindStringSubmatch(f.Message); m != nil {
				n.add(m[1], m[2])
			}
		}
		if p == nil {
			continue
		}
		if n.tools(p); own {
			n.places(p)
		}
	}
}

// tools adds the MCP tools, profiles and peers that a playbook names.
func (n needs) tools(p *playbooks.Playbook) {
	for _, need := range p.Needs() {
		if need.Server != "" {
			n.add(needTool, toolFor(need.Name))
		}
	}
	for _, m := range profile().FindAllStringSubmatch(string(p.Source()), -1) {
		n.add(needProfile, m[1])
	}
	for _, m := range peer().FindAllStringSubmatch(string(p.Source()), -1) {
		n.add(needPeer, m[1])
		n.add(needChat, busChat)
	}
}

// places adds the lists, statuses and fields that a playbook names.
func (n needs) places(p *playbooks.Playbook) {
	columns := p.Statuses()
	for _, t := range p.Triggers() {
		n.add(needList, slices.Concat(t.Lists, t.FromList, t.ToList, []string{t.List})...)
		n.add(needField, t.Fields...)
		columns = slices.Concat(t.From, t.To, columns)
	}
	for _, c := range columns {
		n.add(needStatus, c.Name)
	}
	for _, m := range fieldPath().FindAllStringSubmatch(string(p.Source()), -1) {
		n.add(needField, m[1]+m[2])
	}
}

// readShelf loads the playbooks as a daemon with these names will.
func readShelf(set *scenery, names *playbooks.Names) (shelf []shelved) {
	folder := os.DirFS(set.folder)
	files, _ := playbooks.Discover(folder) // the daemon says why it cannot be read
	for _, file := range files {
		p, faults := playbooks.Parse(folder, file, "", names)
		s := shelved{File: file, Name: file}
		for _, f := range slices.DeleteFunc(faults, func(f strict.Fault) bool { return f.Warning }) {
			s.Faults = append(s.Faults, f.Error())
		}
		if p != nil {
			s.Name, s.Version, s.Description, s.Source = p.Ref().Name, p.Ref().Version, p.Description(), string(p.Source())
			s.Hints = hintsFor(p)
		}
		if i := set.tour(s.Name); i < len(set.Tours) {
			s.Hints = set.Tours[i].Hints
		}
		shelf = append(shelf, s)
	}
	sorting.Sort(shelf, func(a, b shelved) int { return cmp.Compare(set.tour(a.Name), set.tour(b.Name)) })
	return shelf
}

// tour returns the index of a playbook's tour, or the number of tours if it has none.
func (set *scenery) tour(playbook string) int {
	if i := slices.IndexFunc(set.Tours, func(t tour) bool { return t.Playbook == playbook }); i >= 0 {
		return i
	}
	return len(set.Tours)
}

// stamp changes when a file in the folder does.
func stamp(folder string) string {
	h, files := fnv.New64a(), os.DirFS(folder)
	_ = fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error { // only SkipDir is returned
		if err == nil && d.IsDir() && name != "." && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules") {
			return fs.SkipDir
		}
		if info, err := fs.Stat(files, name); err == nil {
			fmt.Fprint(h, name, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return string(h.Sum(nil))
}
