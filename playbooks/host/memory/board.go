package memory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"

	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// AnyList is the list of a ticket for which none is given.
var AnyList = run.List{ID: "list", Name: "list"}

// Ticket describes a simulated ticket, or a change to one. What it leaves out
// stays as it is.
type Ticket struct {
	ID          string         `yaml:"id" help:"The ticket's id."`
	Title       string         `yaml:"title" help:"Its title."`
	Description string         `yaml:"description" help:"Its description."`
	Status      string         `yaml:"status" help:"Its status."`
	StatusType  string         `yaml:"statusType" enum:"open,unstarted,custom,done,closed" help:"The type of that status."`
	Closed      bool           `yaml:"closed" help:"Short for statusType: closed."`
	List        List           `yaml:"list" help:"Its list."`
	Parent      string         `yaml:"parent" help:"The ticket that it is a subtask of."`
	Priority    string         `yaml:"priority" help:"Its priority."`
	Tags        []string       `yaml:"tags" help:"All of its tags."`
	Creator     string         `yaml:"creator" help:"Who created it."`
	Assignees   []string       `yaml:"assignees" help:"All of its assignees."`
	Fields      map[string]any `yaml:"fields" help:"Custom fields by name."`

	CustomID    string       `yaml:"customId" help:"Its custom id, such as OPS-12."`
	Created     Time         `yaml:"created" help:"When it was created."`
	Start       Time         `yaml:"start" help:"Its start date."`
	Due         Time         `yaml:"due" help:"Its due date."`
	Checklists  []Checklist  `yaml:"checklists" help:"All of its checklists."`
	BlockedBy   []string     `yaml:"blockedBy" help:"The ids of all the tickets that it waits on."`
	Comments    []Comment    `yaml:"comments" help:"People's comments to add to it. They are no commands and start nothing."`
	Attachments []Attachment `yaml:"attachments" help:"People's files to add to it."`
}

// List names a list. Either part can stand for both.
type List struct {
	ID   string `yaml:"id,short" help:"The list's id."`
	Name string `yaml:"name" help:"The list's name."`
}

func (t Ticket) statusType() string {
	if t.Closed {
		return "closed"
	}
	return t.StatusType
}

// Board holds simulated tickets. It has every ticket, list, status and field
// that it is asked for.
type Board struct {
	tickets []*run.Ticket // the run's own first
	people  directory
	now     time.Time
	posted  func(Post)
	closed  map[string]bool            // the tickets that a person has closed during the run
	extras  map[string]*tickets.Extras // by ticket
}

// Own returns the run's ticket.
func (b *Board) Own() run.Ticket { return *b.tickets[0] }

// Tickets returns all tickets, the run's own first.
func (b *Board) Tickets() []run.Ticket {
	all := make([]run.Ticket, len(b.tickets))
	for i, t := range b.tickets {
		all[i] = *t
	}
	return all
}

func (b *Board) seed(g Given) {
	for _, t := range append([]Ticket{g.Ticket}, g.Tickets...) {
		t.ID = cmp.Or(t.ID, b.freeID())
		b.apply(t)
	}
}

func (b *Board) freeID() string {
	for n := len(b.tickets) + 1; ; n++ {
		if id := fmt.Sprint("t", n); !slices.ContainsFunc(b.tickets, func(t *run.Ticket) bool { return t.ID == id }) {
			return id
		}
	}
}

// ticket returns the ticket with an id or URL, and makes it if there is none.
func (b *Board) ticket(name string) *run.Ticket {
	id := path.Base(name)
	if i := slices.IndexFunc(b.tickets, func(t *run.Ticket) bool { return name == "" || t.ID == id || t.CustomID == id }); i >= 0 {
		return b.tickets[i]
	}
	t := &run.Ticket{
		ID: id, URL: "https://tickets.example/" + id, Title: "Ticket " + id, Status: "to do", StatusType: "open", List: AnyList,
		Tags: []string{}, Creator: b.people.find(""), Assignees: []run.Person{}, Fields: map[string]run.JSON{}, Created: b.now, Updated: b.now,
		Checklists: []run.Checklist{}, BlockedBy: []string{},
	}
	if len(b.tickets) > 0 {
		t.List = b.tickets[0].List
	}
	b.tickets = append(b.tickets, t)
	return t
}

// TypeOf returns the type of a simulated status for which none is given.
func TypeOf(status string) string { return tickets.TypeOf(status) }

// change applies what a person does during the run.
func (b *Board) change(change Ticket) {
	t := b.ticket(change.ID)
	was := t.Closed
	b.apply(change)
	if b.closed == nil {
		b.closed = map[string]bool{}
	}
	b.closed[t.ID] = t.Closed && (!was || b.closed[t.ID])
}

func (b *Board) apply(change Ticket) {
	t := b.ticket(change.ID)
	t.Title, t.Description = cmp.Or(change.Title, t.Title), cmp.Or(change.Description, t.Description)
	t.Parent, t.Priority, t.Updated = cmp.Or(change.Parent, t.Parent), cmp.Or(change.Priority, t.Priority), b.now
	tickets.SetStatus(t, change.Status, change.statusType())
	if l := change.List; l != (List{}) {
		t.List = run.List{ID: cmp.Or(l.ID, l.Name), Name: cmp.Or(l.Name, l.ID)}
	}
	if change.Tags != nil {
		t.Tags = tickets.Tagged([]string{}, change.Tags...)
	}
	if change.Creator != "" {
		t.Creator = b.people.find(change.Creator)
	}
	if change.Assignees != nil {
		t.Assignees = []run.Person{}
		_, _ = b.operate(&run.TicketOp{ID: t.ID, Assign: change.Assignees}, 0) // Only an empty operation fails.
	}
	t.CustomID, t.Start, t.Due = cmp.Or(change.CustomID, t.CustomID), change.Start.or(t.Start), change.Due.or(t.Due)
	t.Created = *change.Created.or(&t.Created)
	if change.Checklists != nil {
		t.Checklists = checklists(change.Checklists)
	}
	if change.BlockedBy != nil {
		t.BlockedBy = change.BlockedBy
	}
	b.add(change)
	fields := map[string]run.JSON{}
	for name, value := range change.Fields {
		fields[name], _ = json.Marshal(value) // it was read as JSON's types
	}
	_, _ = b.operate(&run.TicketOp{ID: t.ID, Field: fields}, 0)
}

// Among reports whether the name of a status, list, tag or field is one of the
// others. Case, outer blanks and the way an umlaut is encoded do not matter.
func Among(name string, others ...string) bool { return tickets.Among(name, others...) }
