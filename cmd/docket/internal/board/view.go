package board

import (
	"fmt"
	"slices"
	"time"

	"docket/clickup"
	"docket/clickup/clickupsim"
)

// state is all that the page shows. No string in it is markup.
type state struct {
	People    []person     `json:"people"`
	Lists     []listView   `json:"lists"`
	Tickets   []ticketView `json:"tickets"`
	Chats     []chatView   `json:"chats"`
	Playbooks []shelved    `json:"playbooks"`
	Notices   []string     `json:"notices"` // why a reload is refused, and the like
	MaxFile   int64        `json:"maxFile"` // in bytes
	Daemon    daemonView   `json:"daemon"`
}

type listView struct {
	ID       string       `json:"id"`
	Name     string       `json:"name"`
	Statuses []statusView `json:"statuses"`
}

type statusView struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type ticketView struct {
	ID          string      `json:"id"`
	List        string      `json:"list"`
	Status      string      `json:"status"`
	Title       string      `json:"title"`
	Description []line      `json:"description"`
	Home        bool        `json:"home"` // it is docket's own
	Tags        []string    `json:"tags"`
	Assignees   []string    `json:"assignees"`
	Fields      []fieldView `json:"fields"`
	Files       []fileView  `json:"files"`
	Runs        []runView   `json:"runs"` // one for each playbook
	Comments    []post      `json:"comments"`
}

type fieldView struct {
	Name    string   `json:"name"`
	Value   string   `json:"value"`
	Options []string `json:"options"`
}

type fileView struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type chatView struct {
	Name     string `json:"name"`
	Owner    string `json:"owner"` // who alone sees it, if anybody
	Messages []post `json:"messages"`
}

// post is a comment or a message.
type post struct {
	ID      string    `json:"id"`
	Author  string    `json:"author"`
	At      time.Time `json:"at"`
	Edited  bool      `json:"edited"`
	Lines   []line    `json:"lines"`
	Run     *runView  `json:"run,omitempty"` // if it is docket's card of a run
	Quote   string    `json:"quote"`         // the start of the message that it answers
	Replies []post    `json:"replies"`
}

func look(w *world, k *keeper) state {
	s := k.view()
	s.People, s.MaxFile = w.everyone(), maxFile
	for _, l := range w.clickup.Lists() {
		list := listView{ID: l.ID, Name: l.Name}
		for _, status := range l.Statuses {
			list.Statuses = append(list.Statuses, statusView(status))
		}
		s.Lists = append(s.Lists, list)
		for _, t := range w.clickup.Tasks() {
			if t.List == l.ID {
				s.Tickets = append(s.Tickets, w.ticketView(t, l))
			}
		}
	}
	for _, c := range w.allChats() {
		s.Chats = append(s.Chats, w.chatView(c))
	}
	return s
}

func (w *world) ticketView(t clickupsim.Task, l clickupsim.List) ticketView {
	v := ticketView{ID: t.ID, List: t.List, Status: t.Status, Title: t.Name, Tags: t.Tags}
	v.Description = bodyLines(clickup.Markdown(t.Description))
	v.Home = slices.Contains(t.Tags, "docket-home")
	for _, id := range t.Assignees {
		v.Assignees = append(v.Assignees, w.clickup.User(id).Name)
	}
	for _, f := range l.Fields {
		field := fieldView{Name: f.Name, Options: f.Options}
		if value := t.Fields[f.Name]; value != nil {
			field.Value = fmt.Sprint(value)
		}
		v.Fields = append(v.Fields, field)
	}
	for _, file := range t.Attachments {
		v.Files = append(v.Files, fileView{file.ID, file.Name})
	}
	for _, c := range w.clickup.Comments(t.ID) {
		v.Comments = append(v.Comments, w.commentView(c))
	}
	v.Runs = chips(v.Comments)
	return v
}

func (w *world) commentView(c clickupsim.Comment) post {
	body := commentBody(c.Blocks)
	p := post{ID: c.ID, Author: w.clickup.User(c.Author).Name, At: c.Date, Edited: c.Edited, Lines: bodyLines(body)}
	if c.Author == w.robot.clickup.ID {
		p.Run = w.runIn(c, body)
	}
	if c.Parent == "" {
		for _, reply := range w.clickup.Replies(c.ID) {
			p.Replies = append(p.Replies, w.commentView(reply))
		}
	}
	return p
}

func (w *world) chatView(c chat) chatView {
	v, everyone := chatView{Name: c.name, Owner: c.owner}, append([]person{w.robot}, w.everyone()...)
	for _, m := range w.teams.Messages(c.Conversation) {
		i := slices.IndexFunc(everyone, func(p person) bool { return p.teams.ID == m.From })
		if i < 0 {
			continue // a system event
		}
		p := post{ID: m.ID, Author: everyone[i].Name, At: m.Created, Edited: m.Edits > 0, Lines: htmlLines(m.HTML)}
		if q := slices.IndexFunc(v.Messages, func(p post) bool { return p.ID == m.Quotes }); q >= 0 && len(v.Messages[q].Lines) > 0 {
			p.Quote = fmt.Sprintf("%s: %.80s", v.Messages[q].Author, v.Messages[q].Lines[0])
		}
		v.Messages = append(v.Messages, p)
	}
	return v
}
