package clickup

import (
	"encoding/json"
	"slices"
	"time"
)

// ClickBot is the id of the user behind ClickUp's automations.
const ClickBot = "-1"

// User is an account. Name and Email may be empty.
type User struct {
	ID, Name, Email string
	Timezone        string // only from [Client.Me], and perhaps not even then
}

// Member is a user who belongs to a workspace.
type Member struct {
	User
	Guest bool
}

// Workspace is what the API calls a team.
type Workspace struct {
	ID, Name string
	Members  []Member
}

// StatusType says what a status means, whatever it is called.
type StatusType string

// The types of status. A list has one open and one closed status.
const (
	StatusOpen      StatusType = "open"
	StatusUnstarted StatusType = "unstarted"
	StatusCustom    StatusType = "custom"
	StatusDone      StatusType = "done"
	StatusClosed    StatusType = "closed"
)

// Status is a column of a list. Name has ClickUp's spelling.
type Status struct {
	Name string
	Type StatusType
	ID   string
}

// List holds tasks. Statuses are those in effect, inherited or its own, in the
// order of the board.
type List struct {
	ID, Name string
	Statuses []Status
}

// Status returns the status that a name fits, as [Fitting] has it.
func (l List) Status(name string) (Status, bool) { return named(l.Statuses, name) }

// StatusOfType returns the first status of that type.
func (l List) StatusOfType(t StatusType) (Status, bool) {
	i := slices.IndexFunc(l.Statuses, func(s Status) bool { return s.Type == t })
	if i < 0 {
		return Status{}, false
	}
	return l.Statuses[i], true
}

// Task is a ticket.
type Task struct {
	ID, CustomID, URL string
	Name, Description string // the description lacks the addresses that [Task.Words] has
	Markdown          string // the description once more, if it has links; the reply to a change lacks it
	Parent            string // the id of the task that this is a subtask of
	Priority          string // "urgent", "high", "normal", "low" or empty
	Workspace         string
	Status            Status
	List              List     // its home; id and name only
	Locations         []string // the ids of the other lists that it is in
	Archived          bool
	Tags              []string
	Creator           User
	Assignees         []User
	Fields            []Field
	Attachments       []Attachment // only from [Client.Task]
	Checklists        []Checklist
	BlockedBy         []string // the ids of the tasks that it waits on, closed or not

	// Done is set by a status of type done or closed, Closed only by the latter.
	Created, Updated, Closed, Done time.Time
	Start, Due                     time.Time // zero if they are not set
}

// Field returns the first custom field that a name fits. [Fitting] finds them all.
func (t Task) Field(name string) (Field, bool) { return named(t.Fields, name) }

// Field is a custom field of a task.
type Field struct {
	ID, Name, Type string
	// Value is the field as a person reads it: an option's name, a list of label
	// names, a number, a boolean, an RFC 3339 date or text. It is nil if unset.
	Value   json.RawMessage
	Options []Option // of a drop-down or labels field; of a people field, those in it
	Chosen  []string // the ids of the options that Value names, sorted

	Calendar Calendar // of a date field; see [Field.In]
}

// Option is one choice of a drop-down or labels field.
type Option struct{ ID, Name string }

// Attachment is a file on a task. Its URL may be signed, and may expire.
type Attachment struct {
	ID, Name, URL string
	Size          int64
	Date          time.Time
	By            User
}

// Comment is a comment on a task, or a reply to one.
type Comment struct {
	ID      string
	Date    time.Time
	Author  User
	Body    Body
	Files   []string // the names of the attachments that it shows
	Replies int
}

// Cursor is a place in a task's comments. The zero value is the newest page.
type Cursor struct {
	ID   string
	Date time.Time
}

// Cursor returns the place from which the comments older than c are read.
func (c Comment) Cursor() Cursor { return Cursor{c.ID, c.Date} }
