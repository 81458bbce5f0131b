package teamssim

import (
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/internal/lazy"
)

// Message is a message as Teams holds it.
type Message struct {
	ID   string
	Root string // of a reply in a channel
	From string // a user's id; empty for a system event
	Via  string // the label of the connection that posted it; empty if a person typed it

	HTML      string
	Mentions  []Mention
	Notified  []string // the users that its mentions reached when it was posted
	Quotes    string   // the id of the message that it quotes
	Forwards  string   // the HTML of the message that it forwards
	Reactions []string // who reacted

	Created, Modified time.Time
	Edited, Deleted   time.Time // zero for never
	Edits             int
}

// Mention is the entry for one <at> tag.
type Mention struct {
	ID         int
	Text, User string
}

var (
	lineEnd = lazy.Regexp(`<br>|</(p|li|pre|blockquote|codeblock)>`)
	anyTag  = lazy.Regexp(`</?([a-zA-Z0-9]+)[^>]*>`)
	atTag   = lazy.Regexp(`<at id="(\d+)">([^<]*)</at>`)
	atGap   = lazy.Regexp(`</at>&nbsp;<at id="\d+">`)
)

// Text returns what a reader sees, with an @ before each mention.
func (m Message) Text() string {
	text := atTag.ReplaceAllString(atGap.ReplaceAllString(m.HTML, " "), "@$2")
	text = anyTag.ReplaceAllString(lineEnd.ReplaceAllString(text, "\n"), "")
	return strings.TrimSpace(strings.ReplaceAll(html.UnescapeString(text), "\u00a0", " "))
}

// Messages returns all that a conversation holds, in the order of writing.
func (s *Sim) Messages(in Conversation) []Message {
	var all []Message
	s.locked(func() {
		for _, m := range s.find(in).messages {
			all = append(all, *m)
		}
	})
	return all
}

func (c *conversation) message(id string) *Message {
	if i := slices.IndexFunc(c.messages, func(m *Message) bool { return m.ID == id }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

// write adds a message. Its id is the millisecond of its writing, as in Teams.
func (s *Sim) write(c *conversation, m Message) *Message {
	m.Created = s.Now().Truncate(time.Millisecond)
	if n := len(c.messages); n > 0 && !m.Created.After(c.messages[n-1].Created) {
		m.Created = c.messages[n-1].Created.Add(time.Millisecond)
	}
	m.ID, m.Modified = strconv.FormatInt(m.Created.UnixMilli(), 10), m.Created
	for _, at := range m.Mentions {
		silent := at.User == m.From && s.switches.SilentSelfMention
		if slices.Contains(c.members, at.User) && !silent && !slices.Contains(m.Notified, at.User) {
			m.Notified = append(m.Notified, at.User)
		}
	}
	if m.Quotes != "" {
		m.HTML = `<attachment id="` + m.Quotes + `"></attachment>` + m.HTML
	}
	s.splitMentions(&m)
	if root := c.message(m.Root); root != nil && !s.switches.SilentReplies {
		root.Modified = m.Created
	}
	c.messages = append(c.messages, &m)
	return &m
}

func (s *Sim) touch(m *Message) time.Time {
	if now := s.Now().Truncate(time.Millisecond); now.After(m.Modified) {
		m.Modified = now
	}
	return m.Modified
}

// edit replaces a message's body, and with it any quote.
func (s *Sim) edit(m *Message, content string, mentions []Mention) {
	m.HTML, m.Mentions, m.Quotes, m.Edited = content, mentions, "", s.touch(m)
	m.Edits++
	s.splitMentions(m)
}

func (s *Sim) splitMentions(m *Message) {
	if !s.switches.SplitMentions {
		return
	}
	var split []Mention
	m.HTML = atTag.ReplaceAllStringFunc(m.HTML, func(tag string) string {
		parts := atTag.FindStringSubmatch(tag)
		i := slices.IndexFunc(m.Mentions, func(at Mention) bool { return strconv.Itoa(at.ID) == parts[1] })
		if i < 0 {
			return tag
		}
		var tags []string
		for word := range strings.FieldsSeq(parts[2]) {
			tags = append(tags, fmt.Sprintf(`<at id="%d">%s</at>`, len(split), word))
			split = append(split, Mention{len(split), html.UnescapeString(word), m.Mentions[i].User})
		}
		return strings.Join(tags, "&nbsp;")
	})
	m.Mentions = split
}

// strip takes out the markup that may not survive a post.
func strip(content string) string {
	return anyTag.ReplaceAllStringFunc(content, func(tag string) string {
		switch anyTag.FindStringSubmatch(tag)[1] {
		case "p", "br", "at", "attachment":
			return tag
		case "li", "pre", "blockquote":
			return tag[:strings.IndexAny(tag, "lpb")] + "p>"
		}
		return ""
	})
}
