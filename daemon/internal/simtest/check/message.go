package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"docket/clickup/clickupsim"
)

// message is a person's comment or reply, or a control word that a playbook posted.
type message struct {
	id        string
	posted    clickupsim.Change
	text      string
	playbook  string // the playbook that posted it
	inChat    bool
	revisions []clickupsim.Change // its edits, and its deletion
}

var commandLine = regexp.MustCompile(`^\s*(?:@\S+\s+)?[!/]([\pL][\pL\d_-]*)(?:[ \t]+(\S+))?`)

// typed returns a comment's text without an agent's mark, or nothing if it begins with code or a quote.
func typed(blocks clickupsim.Blocks) string {
	for i, b := range blocks {
		if b.Attributes["code-block"] != nil || b.Attributes["blockquote"] != nil || i == 0 && b.Attributes["code"] != nil {
			return ""
		}
		if strings.Contains(b.Text, "\n") {
			break
		}
	}
	return agentMark.ReplaceAllString(blocks.String(), "")
}

// parse returns the control word in a text, and its first argument.
func parse(text string) (word, arg string) {
	if m := commandLine.FindStringSubmatch(norm.NFC.String(text)); m != nil {
		return strings.ToLower(m[1]), m[2]
	}
	return "", ""
}

// said reports whether the message, as posted or after any edit, passes a test.
func (m *message) said(test func(word, arg string) bool) bool {
	if m.playbook != "" {
		return test(parse("!" + strings.TrimLeft(m.text, "!/")))
	}
	return test(parse(m.text)) || slices.ContainsFunc(m.revisions, func(c clickupsim.Change) bool {
		return test(parse(typed(c.Comment.Blocks)))
	})
}

// says reports whether the message has one of some words. One that has none may be an answer.
func (m *message) says(words ...string) bool {
	return m.said(func(word, _ string) bool { return slices.Contains(words, cmp.Or(word, "answer")) })
}

func (m *message) isCommand() bool {
	return m.said(func(word, _ string) bool { return word != "" })
}

// copied reports whether the message is older than its ticket, which is then a
// duplicate of the one that it was typed on.
func (m *message) copied() bool {
	return !m.inChat && m.posted.Comment.Date.Before(m.posted.Task.Created)
}

func (m *message) String() string { return "comment " + m.id + " (" + firstLine(m.text) + ")" }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// author returns who a message counts as.
func (m *message) author() string {
	if m.playbook != "" {
		return "playbook:" + m.playbook
	}
	return m.posted.Comment.Author
}

// allowed reports whether a list of people and groups names an author.
func (h *History) allowed(author string, allow []string) bool {
	u := h.User(author)
	member := u.ID != "" && u.ID != "-1" && u.Role <= clickupsim.Member
	if len(allow) == 0 {
		return member
	}
	is := func(name string) bool {
		domain, wild := strings.CutPrefix(name, "*")
		return name == author || u.Email != "" && strings.EqualFold(name, u.Email) ||
			wild && member && strings.HasSuffix(u.Email, domain)
	}
	return slices.ContainsFunc(allow, func(name string) bool {
		return is(name) || slices.ContainsFunc(h.Groups[name], is) ||
			name == "members" && member || name == "guests" && u.Role == clickupsim.Guest || name == "clickbot" && author == "-1"
	})
}

// transition is a run's step from one record to the next.
type transition struct {
	from, to *Record    // from is nil for the first record
	commands []*message // those that to is the first to answer
}

// transitions returns the steps of a run, up to where a limit excuses the rest.
func (h *History) transitions(c *course) []transition {
	var all []transition
	var from *Record
	answered, amnesia := map[string]bool{}, h.amnesia(c)
	for _, r := range c.records {
		if r.Epoch >= amnesia {
			break
		}
		if from != nil && from.Rank == r.Rank {
			continue
		}
		t := transition{from: from, to: r}
		for _, id := range r.Answers {
			if m := h.byID[id]; m != nil && (!answered[id] || h.cancelsAgain(m, from)) {
				t.commands = append(t.commands, m)
			}
			answered[id] = true
		}
		all, from = append(all, t), r
	}
	return all
}

// cancelsAgain reports whether a !cancel has yet to take effect on a run that was given up,
// because somebody has destroyed the record of its first answer.
func (h *History) cancelsAgain(m *message, from *Record) bool {
	return m.says("cancel") && from.Run.Disowned && !slices.Contains(from.Answers, m.id) &&
		h.spoilt(h.Answer(m.id))
}

// on reports whether the transition answers one of some control words.
func (t transition) on(words ...string) bool {
	return slices.ContainsFunc(t.commands, func(m *message) bool { return m.says(words...) })
}

// untouched reports whether a message stands as it was posted. One that was no person's
// comment before an edit begins with that edit.
func (m *message) untouched() bool {
	return len(m.revisions) == 0 && m.posted.Kind != clickupsim.CommentEdited
}
