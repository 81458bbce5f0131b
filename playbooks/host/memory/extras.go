package memory

import (
	"cmp"
	"fmt"
	"time"

	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// Comment describes what somebody has written on a simulated ticket.
type Comment struct {
	Text    string   `yaml:"text,short" help:"Markdown."`
	ID      string   `yaml:"id" help:"By default c1, c2 and so on."`
	By      string   `yaml:"by" help:"Its author."`
	At      Time     `yaml:"at" help:"When it was written. By default, now."`
	ReplyTo string   `yaml:"replyTo" help:"The id of the comment that it stands under."`
	Files   []string `yaml:"files" help:"The names of the attachments that it shows."`
}

// Attachment describes a file that somebody has put on a simulated ticket.
type Attachment struct {
	Name    string `yaml:"name,required,short" help:"The file's name."`
	Content string `yaml:"content" help:"Its text."`
	Size    int    `yaml:"size" min:"0" help:"The bytes that it is listed with. By default, those of its content."`
	By      string `yaml:"by" help:"Who attached it."`
}

// Checklist describes a checklist of a simulated ticket.
type Checklist struct {
	Name  string `yaml:"name" help:"The checklist's name."`
	Items []Item `yaml:"items" help:"Its items."`
}

// Item is a line of a [Checklist].
type Item struct {
	Name    string `yaml:"name,required,short" help:"The item's text."`
	Checked bool   `yaml:"checked" help:"Whether it is ticked off."`
}

// extrasOf returns the comments and files of the ticket with an id or URL.
func (b *Board) extrasOf(name string) *tickets.Extras {
	id := b.ticket(name).ID
	if b.extras == nil {
		b.extras = map[string]*tickets.Extras{}
	}
	if b.extras[id] == nil {
		b.extras[id] = &tickets.Extras{Content: map[string][]byte{}}
	}
	return b.extras[id]
}

// write adds a person's comment to a ticket.
func (b *Board) write(ticket string, by run.Person, c Comment) {
	x := b.extrasOf(ticket)
	x.Comments = append(x.Comments, run.Comment{
		ID: cmp.Or(c.ID, fmt.Sprint("c", len(x.Comments)+1)), By: by, At: cmp.Or(time.Time(c.At), b.now).UTC(),
		Text: c.Text, ReplyTo: c.ReplyTo, Files: append([]string{}, c.Files...),
	})
}

// add puts the comments and attachments of a change on its ticket.
func (b *Board) add(change Ticket) {
	for _, c := range change.Comments {
		b.write(change.ID, b.people.find(c.By), c)
	}
	x := b.extrasOf(change.ID)
	for _, a := range change.Attachments {
		id := fmt.Sprint("a", len(x.Uploads)+1)
		x.Content[id] = []byte(a.Content)
		x.Uploads = append(x.Uploads, run.Upload{
			ID: id, Name: a.Name, Size: int64(cmp.Or(a.Size, len(a.Content))), By: b.people.find(a.By), At: b.now.UTC(),
		})
	}
}

// checklists numbers checklists and their items, as 1 and 1.2.
func checklists(given []Checklist) []run.Checklist {
	all := []run.Checklist{}
	for i, g := range given {
		list := run.Checklist{ID: fmt.Sprint(i + 1), Name: cmp.Or(g.Name, "Checklist"), Items: []run.ChecklistItem{}}
		for n, item := range g.Items {
			list.Items = append(list.Items, run.ChecklistItem{ID: fmt.Sprint(list.ID, ".", n+1), Name: item.Name, Checked: item.Checked})
		}
		all = append(all, list)
	}
	return all
}

// or returns the time, or else what was there before.
func (t Time) or(before *time.Time) *time.Time {
	if time.Time(t).IsZero() {
		return before
	}
	return new(time.Time(t))
}
