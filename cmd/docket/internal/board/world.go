package board

import (
	"crypto/rand"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/statebus"
	"docket/teams/teamssim"
)

// world is the simulated ClickUp and Teams, and the people in them.
type world struct {
	clickup    *clickupsim.Sim
	teams      *teamssim.Sim
	api        *clickupsim.Server
	graph      *httptest.Server
	fence      *httptest.Server
	toolbox    toolbox
	robot      person // whom docket writes as
	signingKey string
	records    *statebus.Bus // reads them with that key

	mu      sync.Mutex
	people  []person
	chats   []chat
	decoded map[string]decoded // by comment
}

type chat struct {
	name  string
	owner string // of a private chat with docket
	teamssim.Conversation
}

const (
	mainChat    = "ops" // which there always is
	busChat     = "agents"
	privateChat = "with docket" // each member has one; no playbook can give a chat this name
)

func newWorld(set *scenery) *world {
	w := &world{
		clickup:    clickupsim.New(clickupsim.Options{RateLimit: 2000, NoLog: true}),
		teams:      teamssim.New(teamssim.Options{NoLog: true}),
		toolbox:    newToolbox(),
		decoded:    map[string]decoded{},
		signingKey: rand.Text() + rand.Text(),
	}
	w.records = statebus.New(statebus.Options{Key: w.signingKey})
	w.robot = w.enrol(person{Name: "docket"}, clickupsim.User{Token: "pk_" + rand.Text()})
	for _, p := range cast {
		w.admit(w.enrol(p, clickupsim.User{}))
	}
	for _, l := range set.Lists {
		id := w.clickup.AddList(clickupsim.List{Name: l.Name, Statuses: clickupsim.Statuses(l.Statuses...), Fields: l.Fields})
		for _, t := range l.Tickets {
			task := ticketIn(id, t.Title, strings.TrimSpace(t.Description))
			task.Status, task.Tags, task.Fields = t.Status, t.Tags, t.Fields
			if p, ok := w.person(t.Assignee); ok {
				task.Assignees = []string{p.clickup.ID}
			}
			w.people[0].clickup.Create(task)
		}
	}
	w.addChat(mainChat)
	w.api, w.graph, w.fence = w.clickup.Listen("docket"), w.teams.Listen("docket"), newFence()
	return w
}

func ticketIn(list, title, description string) clickupsim.Task {
	return clickupsim.Task{List: list, Name: title, Description: description}
}

func (w *world) close() {
	w.api.Close()
	w.graph.CloseClientConnections()
	w.graph.Close()
	w.fence.Close()
	w.toolbox.Close()
}

func (w *world) allChats() []chat {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.chats)
}

// chat returns the chat that a person knows by name.
func (w *world) chat(name, person string) (chat, bool) {
	for _, c := range w.allChats() {
		if c.name == name && (c.owner == "" || c.owner == person) {
			return c, true
		}
	}
	return chat{}, false
}

func (w *world) addChat(name string) {
	members := []teamssim.Person{w.robot.teams}
	for _, p := range w.everyone() {
		if !p.Guest {
			members = append(members, p.teams)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	private := slices.IndexFunc(w.chats, func(c chat) bool { return c.owner != "" }) // Those come last.
	w.chats = slices.Insert(w.chats, private, chat{name, "", w.teams.AddChat(name, members...)})
}

// furnish adds the tools, chats, lists, statuses and fields that playbooks name and the
// world lacks. It takes nothing away, since tickets may be using it.
func (w *world) furnish(n needs) {
	for _, name := range n[needTool] {
		w.toolbox.add(name)
	}
	for _, name := range n[needChat] {
		if _, ok := w.chat(name, ""); !ok {
			w.addChat(name)
		}
	}
	for _, name := range n[needList] {
		if !slices.ContainsFunc(w.clickup.Lists(), func(l clickupsim.List) bool { return l.ID == name || same(l.Name, name) }) {
			list := clickupsim.List{Name: name}
			if strings.Trim(name, "0123456789") == "" {
				list.ID, list.Name = name, "List "+name
			}
			w.clickup.AddList(list)
		}
	}
	for _, l := range w.clickup.Lists() {
		w.furnishList(l, n)
	}
}

func (w *world) furnishList(l clickupsim.List, n needs) {
	for _, name := range n[needStatus] {
		if !slices.ContainsFunc(l.Statuses, func(s clickupsim.Status) bool { return same(s.Name, name) }) {
			beforeClosed := len(l.Statuses) - 1
			l.Statuses = slices.Insert(slices.Clone(l.Statuses), beforeClosed, clickupsim.Status{Name: name, Type: "custom"})
			w.clickup.SetStatuses(l.ID, l.Statuses)
		}
	}
	for _, name := range n[needField] {
		if !slices.ContainsFunc(l.Fields, func(f clickupsim.Field) bool { return same(f.Name, name) }) {
			w.clickup.AddField(l.ID, clickupsim.Field{Name: name, Type: "short_text"})
		}
	}
}

func same(a, b string) bool { return clickup.Fold(a) == clickup.Fold(b) }
