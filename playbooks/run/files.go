package run

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
)

// Stored is what a step leaves besides its output: its files and its log.
//
// It depends on the ticket alone, so a copy of it holds in any step of any run there.
type Stored struct {
	Files   JSON    `json:"files,omitempty"` // a list of [StepFile], by name
	FilesIn Archive `json:"filesIn,omitzero"`
	Tail    JSON    `json:"tail,omitempty"`    // a text: the end of a failed step's log
	LogIn   Archive `json:"logIn,omitzero"`    // zero if no more of the log is kept than Tail
	Partial bool    `json:"partial,omitempty"` // Tail is not the whole log
}

// List returns the step's files.
func (s Stored) List() (files []StepFile) {
	_ = json.Unmarshal(s.Files, &files) // It is empty, or was encoded from such a list.
	return files
}

// Log returns the end of a failed step's log.
func (s Stored) Log() (tail string) {
	_ = json.Unmarshal(s.Tail, &tail) // It is empty, or was encoded from a text.
	return tail
}

// Archive names the encrypted attachment that holds the files and the log of one effect.
type Archive struct {
	SHA256 string `json:"sha256"` // of the encrypted bytes
	Size   int64  `json:"size"`   // likewise
}

// FileListEntry is the entry of an archive that holds [Stored.Files] again, so that a record
// can leave a long list out.
const FileListEntry = "files.json"

// StepFile is one of a step's files.
type StepFile struct {
	Name   string `json:"name"` // relative, with slashes
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	Type   string `json:"type,omitempty"` // the media type, if it is a text or an image
}

// TextFile is the Type of a [StepFile] that is UTF-8.
const TextFile = "text/plain"

// FileRef says where a file is stored, and what an effect is to call it.
type FileRef struct {
	StepFile
	Step  string  // the path of the step that made it
	In    Archive // the archive that holds it,
	Entry string  // and its name there
}

// Link is a file that people can read on the ticket.
type Link struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	URL    string `json:"url"`
}

// Logs says of which steps the whole log is stored.
type Logs string

// The values of a playbook's key logs.
const (
	FailedLogs Logs = ""
	AllLogs    Logs = "all"
	NoLogs     Logs = "none"
)

// Yield is the files that an effect has made. Whoever takes its result closes it.
type Yield interface {
	fs.FS
	Close() error
}

// FileFault is why an effect's files did not get where they belong.
type FileFault struct {
	Kind   FileFaultKind
	Reason string // the cause and the fix, with no value from the run; FILE stands for the file
	Name   string // of the file concerned, if there is one
	Step   string // the path of the step whose files cannot be fetched, if that is the fault
}

// FileFaultKind says what a [FileFault] means for the step.
type FileFaultKind int

// The kinds of [FileFault].
const (
	FilesRefused  FileFaultKind = iota + 1 // what it has made breaks a rule, so it fails
	FilesUnstored                          // it has done its work, and only storing that is left to do
	FilesMissing                           // it cannot fetch or attach them, and may be taken up again
	LogUnstored                            // only its log is lost, which stops nothing
)

func (f *FileFault) Error() string {
	file := "one of its files"
	if f.Name != "" {
		file = fmt.Sprintf("the file %.300q", f.Name)
	}
	return strings.Replace(f.Reason, "FILE", file, 1)
}

// Within reports whether s is the step with a path, or lies below it.
func (s Step) Within(path string) bool {
	below, ok := strings.CutPrefix(s.Path, path)
	return ok && (below == "" || below[0] == '.' || below[0] == '[')
}

// FilesOf returns the stored files of the step with a path. Those of the steps below it
// are in folders: api/report.txt for its step api, and 0/scan/report.txt for an item's.
func FilesOf(steps []Step, path string) (refs []FileRef) {
	folders := strings.NewReplacer("].", "/", "[", "/", ".", "/")
	for _, s := range steps {
		if !s.Within(path) {
			continue
		}
		for _, f := range s.Stored.List() {
			ref := FileRef{StepFile: f, Step: s.Path, In: s.Stored.FilesIn, Entry: f.Name}
			ref.Name = (folders.Replace(s.Path[len(path):]) + "/" + f.Name)[1:]
			refs = append(refs, ref)
		}
	}
	return refs
}
