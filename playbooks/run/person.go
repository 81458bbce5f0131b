package run

import (
	"cmp"
	"slices"
	"strings"
)

// Role is a person's standing in the workspace.
type Role string

// Only members may command by default; the others must be named.
const (
	Member  Role = "member"
	Guest   Role = "guest"
	Bot     Role = "bot"   // ClickBot
	Agent   Role = "agent" // its ID is "playbook:NAME", or on the bus "agent:NAME"
	Unknown Role = "unknown"
)

// Person is whoever wrote a comment, with the groups that they were in then.
type Person struct {
	ID     string   `json:"id"`
	Name   string   `json:"name,omitempty"`
	Email  string   `json:"email,omitempty"`
	Role   Role     `json:"role,omitempty"`
	Groups []string `json:"groups,omitempty"`

	Chat string `json:"-" expr:"-"`             // the chat in which they are speaking, if any; see [ChatGroup]
	Via  string `json:"via,omitempty" expr:"-"` // the agent that spoke under their account, if one did
}

// String returns what to call the person on a ticket.
func (p Person) String() string {
	name := cmp.Or(p.Name, p.Email, p.ID)
	if p.Via != "" {
		return p.Via + ", for " + name
	}
	return name
}

// IsHuman reports whether it is no automation, playbook or agent.
func (p Person) IsHuman() bool { return p.Role != Bot && p.Role != Agent && p.Via == "" }

// In reports whether allow names the person: by id, mail address or group, or
// as one of "members", "guests" or "clickbot", or by a pattern. An empty list means
// members. Display names never match, since anyone can choose theirs.
func (p Person) In(allow []string) bool {
	if len(allow) == 0 {
		return p.Role == Member
	}
	return slices.ContainsFunc(allow, p.is)
}

func (p Person) is(name string) bool {
	if role, ok := Everyone(name); ok {
		return p.Role == role
	}
	if name == ChatGroup && p.Chat != "" {
		return true
	}
	return p.fits(name) || name != "" && (name == p.ID || strings.EqualFold(name, p.Email) || slices.Contains(p.Groups, name))
}

// Everyone returns the role that a built-in group name stands for.
func Everyone(name string) (Role, bool) {
	switch strings.ToLower(name) {
	case "members":
		return Member, true
	case "guests":
		return Guest, true
	case "clickbot":
		return Bot, true
	}
	return "", false
}

// NamesOne reports whether a name is that of one person or playbook, and not of
// a group: a mail address or a pattern, a user id, playbook:NAME or agent:NAME.
func NamesOne(name string) bool {
	return strings.Contains(name, "@") || strings.HasPrefix(name, "playbook:") || strings.HasPrefix(name, "agent:") ||
		name != "" && strings.Trim(name, "0123456789") == ""
}
