package run

import (
	"strings"
	"time"
)

// EventType names a kind of event, and the trigger that fires on it.
type EventType string

// The events that can start a run.
const (
	OnCommand   EventType = "command"
	OnCreated   EventType = "created"
	OnMoved     EventType = "moved"
	OnCommented EventType = "commented"
	OnUpdated   EventType = "updated"
	OnCron      EventType = "cron"
	OnChat      EventType = "chat"
)

// Typed reports whether somebody types the event as a word with arguments.
func (t EventType) Typed() bool { return t == OnCommand || t == OnChat }

// Event is what started a run. Expressions see it as event.
type Event struct {
	Type EventType `json:"type"`
	At   time.Time `json:"at"`
	By   Person    `json:"by,omitzero"`    // zero where the ticket system does not say
	Text string    `json:"text,omitempty"` // the command's first line, or the comment
	Note string    `json:"note,omitempty"` // the command's further lines

	From     string `json:"from,omitempty"` // empty if the earlier status is unknown
	To       string `json:"to,omitempty"`
	FromList string `json:"fromList,omitempty"`
	ToList   string `json:"toList,omitempty"`

	Fields []string `json:"fields,omitempty"` // the watched fields that changed
	Tag    string   `json:"tag,omitempty"`    // the tag that was added

	Chat Origin `json:"chat,omitzero"` // set if the command was said in a chat
}

// Ticket is a ticket as expressions see it. It is never stored with a run.
type Ticket struct {
	ID          string          `json:"id"`
	URL         string          `json:"url"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Status      string          `json:"status"`
	StatusType  string          `json:"statusType"` // open, unstarted, custom, done or closed
	Closed      bool            `json:"closed"`
	List        List            `json:"list"`
	Parent      string          `json:"parent"`
	Priority    string          `json:"priority"`
	Tags        []string        `json:"tags"`
	Creator     Person          `json:"creator"`
	Assignees   []Person        `json:"assignees"`
	Fields      map[string]JSON `json:"fields"` // by name; null when unset
	Created     time.Time       `json:"created"`
	Updated     time.Time       `json:"updated"`

	CustomID   string      `json:"customId"` // such as OPS-12
	Start      *time.Time  `json:"start"`
	Due        *time.Time  `json:"due"`
	Checklists []Checklist `json:"checklists"`
	BlockedBy  []string    `json:"blockedBy"` // the ids of the tickets that it waits on, closed or not
}

// List is the list that a ticket lives in.
type List struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Command is a parsed control word.
type Command struct {
	Prefix string // "!", "/" or empty
	Word   string // in lower case
	Args   []Arg  // in the order typed
	Line   string // the first line, from the prefix on
	Note   string // the lines after it
	Fault  string // why the arguments cannot be read, such as an open quote
}

// Arg is one argument: "api" has no Key, "env=prod" has one, and "--force" is
// a Flag with the Key "force".
type Arg struct {
	Key   string
	Value string
	Flag  bool
	Rest  string // the line from this argument on, as typed
}

// Text returns all that was typed after the word, the further lines included.
func (c Command) Text() string {
	if len(c.Args) == 0 && c.Fault != "" { // Its line is too long to be taken apart.
		_, rest, _ := strings.Cut(c.Line, " ")
		return strings.TrimSpace(rest + "\n" + c.Note)
	} else if len(c.Args) == 0 {
		return strings.TrimSpace(c.Note)
	}
	return strings.TrimSpace(c.Args[0].Rest + "\n" + c.Note)
}
