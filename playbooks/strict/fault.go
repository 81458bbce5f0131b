// Package strict reads YAML that people write, and tells them exactly what is
// wrong with it.
//
// [Parse] turns a file, however an editor saved it, into a tree of [Node]
// values that know their positions. A [Decoder] fills Go structs from that tree
// and collects every [Fault] on the way, so that one pass reports them all.
// [Schema] describes the same structs to editors.
//
// A struct declares its keys with tags:
//
//	Name  string        `yaml:"name,required" help:"What people call it."`
//	Mode  string        `yaml:"mode" enum:"skip,queue"`
//	Count At[int]       `yaml:"count" min:"1"`   // with its position
//	Poll  time.Duration `yaml:"poll" min:"1s"`   // also "3d" and "1w"
//	URL   string        `yaml:"url,short"`       // its value can stand for the whole mapping
//	Base  Base          `yaml:",inline"`
//	Pos   Pos           // where the mapping starts
//
// A key that is absent or empty leaves its field as it was, so defaults are set
// before decoding. Any scalar fits a string and keeps its spelling, and a single
// value fits a list.
package strict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"docket/internal/sorting"
	"docket/internal/warning"
)

// Pos is a place in a file. Lines and columns count from 1.
type Pos struct {
	File      string
	Line, Col int
}

// String returns file:line:col, or the file alone if there is no line.
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// Fault is one thing that is wrong, and how to fix it.
type Fault struct {
	Pos
	Message string
	Warning bool
	Name    warning.Name // of a warning that a file can accept
}

func (f Fault) Error() string {
	if f.Warning {
		return f.String() + ": warning: " + f.Message
	}
	return f.String() + ": " + f.Message
}

// Faults is all that is wrong with a file.
type Faults []Fault

// Error returns one line for each fault.
func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.Error()
	}
	return strings.Join(lines, "\n")
}

// Failed reports whether any fault is more than a warning.
func (fs Faults) Failed() bool {
	return slices.ContainsFunc(fs, func(f Fault) bool { return !f.Warning })
}

// Many reports whether there are more faults than anybody would read. Advice on a further one
// is then not worth a search among all names.
func (fs Faults) Many() bool { return len(fs) > 200 }

// Errorf adds a fault.
func (fs *Faults) Errorf(at Pos, format string, args ...any) {
	*fs = append(*fs, Fault{Pos: at, Message: fmt.Sprintf(format, args...)})
}

// Warn adds a warning, which a file can accept by its name.
func (fs *Faults) Warn(name warning.Name, at Pos, format string, args ...any) {
	*fs = append(*fs, Fault{Pos: at, Message: fmt.Sprintf(format, args...), Warning: true, Name: name})
}

// Warnf adds a warning without a name. It is for what only ClickUp can show.
func (fs *Faults) Warnf(at Pos, format string, args ...any) { fs.Warn("", at, format, args...) }

// Sorted returns the faults in reading order, each once.
func (fs Faults) Sorted() Faults {
	sorted := slices.Clone(fs)
	sorting.Sort(sorted, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Col-b.Col, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

// Nearest returns the known word that word is most likely a slip for.
func Nearest(word string, known []string) (string, bool) {
	const longest = 100 // comparing takes quadratic time, and no name is this long
	if len(word) > longest {
		return "", false
	}
	word = strings.ToLower(word)
	best, least := "", max(1, (utf8.RuneCountInString(word)+1)/3)+1
	for _, k := range known {
		if len(k) > longest {
			continue
		}
		if d := distance(word, strings.ToLower(k)); d < least {
			best, least = k, d
		}
	}
	return best, best != ""
}

// distance counts edits, with two swapped neighbours as one.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && len(a) == len(b) {
		for i := range len(a) - 1 {
			if a[i] != b[i] {
				if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
					return 1
				}
				break
			}
		}
	}
	return d
}

// Suggest ends a message about an unknown word: with the nearest known word if
// there is one, and otherwise with the choices.
func Suggest(word string, known []string) string {
	const most = 30
	if near, ok := Nearest(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(known) == 0 || len(known) > most {
		return ""
	}
	return "; use " + Or(known)
}

// Or lists words as "a, b or c".
func Or(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
