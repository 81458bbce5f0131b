package board

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// refusals learns from a daemon's log what that has refused, and why. Only the daemon
// knows some reasons, such as that a version is published with other content.
type refusals struct {
	mu      sync.Mutex
	pending map[string]refusal // by file, of the load that is under way
	files   map[string]refusal // likewise, of the last one that ended
	folder  string             // why the playbooks could not be loaded again
	config  string             // why the config could not
}

type refusal struct {
	faults []string
	inUse  string // the name and version that stand in for the file, if any do
}

// hear takes one line of the log.
func (r *refusals) hear(line string) {
	var l struct{ Level, Msg, File, InUse, Error string }
	_ = json.Unmarshal([]byte(line), &l) // What is not JSON is not the daemon's log.
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case line == startLine:
		r.pending, r.config = nil, ""
	case l.Msg == "test cases fail": // The version is in use all the same, and the home ticket says so.
	case l.Level == "error" && l.File != "":
		if r.pending == nil {
			r.pending = map[string]refusal{}
		}
		r.pending[l.File] = refusal{append(r.pending[l.File].faults, l.Msg), l.InUse}
	case l.Msg == "playbooks checked":
		r.files, r.pending, r.folder = r.pending, nil, ""
	case l.Msg == "could not bring the playbooks up to date":
		r.pending, r.folder = nil, "The daemon "+l.Msg+": "+l.Error
	case strings.HasPrefix(l.Msg, "the config is refused"):
		r.config = "The daemon says that " + l.Msg + ".\n" + l.Error
	case l.Msg == "config reloaded":
		r.config = ""
	}
}

// mark returns the shelf with the daemon's reasons beside each file that it has refused.
// They name files from the folder on.
func (r *refusals) mark(shelf []shelved, folder string) []shelved {
	r.mu.Lock()
	defer r.mu.Unlock()
	shelf = slices.Clone(shelf)
	for i, s := range shelf {
		refused, ok := r.files[s.File]
		if !ok {
			continue
		}
		shelf[i].Faults, shelf[i].InUse = nil, refused.inUse
		for _, fault := range refused.faults {
			shelf[i].Faults = append(shelf[i].Faults, strings.TrimPrefix(fault, folder+"/"))
		}
	}
	return shelf
}

// notices returns the refusals that concern no single file. Some may be empty.
func (r *refusals) notices() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return []string{r.config, r.folder}
}
