package account

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"docket/internal/lazy"
	"docket/teams"
)

// Ref names a post by its cause. It is no secret: a ref counts only in a message
// from docket's own account.
type Ref string

// RefOf returns the ref of a cause.
func RefOf(cause ...string) Ref {
	sum := sha256.Sum256([]byte(strings.Join(cause, "\n")))
	return Ref(fmt.Sprintf("%x", sum[:5]))
}

// Footer is the last line of every post. Other dockets read it, so it never changes:
//
//	docket ref 3f9a01c2b7 · hop 2
//
// It is plain text, because nobody knows which markup survives a post.
type Footer struct {
	Refs  []Ref    // one for each thing that the post does
	Notes []string // the bus's own
}

const between = " · "

var footerLine = lazy.Regexp(`^docket ref((?: [0-9a-f]{10})+)(?: · (.*))?$`)

// Named returns the footer with these refs.
func Named(refs ...Ref) Footer { return Footer{Refs: refs} }

// FooterOf returns the footer of a message, if a docket has posted it.
func FooterOf(m teams.Message) (footer Footer, ok bool) {
	if len(m.Body) == 0 {
		return footer, false
	}
	parts := footerLine.FindStringSubmatch(strings.TrimSpace(m.Body[len(m.Body)-1].String()))
	if parts == nil {
		return footer, false
	}
	for ref := range strings.FieldsSeq(parts[1]) {
		footer.Refs = append(footer.Refs, Ref(ref))
	}
	if parts[2] != "" {
		footer.Notes = strings.Split(parts[2], between)
	}
	return footer, true
}

// Note returns the rest of the note that starts with a word.
func (f Footer) Note(word string) (string, bool) {
	for _, note := range f.Notes {
		if first, rest, _ := strings.Cut(note, " "); first == word {
			return rest, true
		}
	}
	return "", false
}

func (f Footer) line() teams.Line {
	refs := strings.Trim(fmt.Sprint(f.Refs), "[]")
	text := strings.Join(append([]string{"docket ref " + refs}, f.Notes...), between)
	return teams.Line{Spans: []teams.Span{{Text: text, Italic: true}}}
}
