package board

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"docket/clickup/clickupsim"
	"docket/playbooks/run"
	"docket/teams/teamssim"
)

type person struct {
	Name  string `json:"name"`
	Role  string `json:"role"` // in words, for the page
	Guest bool   `json:"guest"`

	approves bool // is in every group that the board makes up
	clickup  clickupsim.Person
	teams    teamssim.Person
}

var cast = []person{
	{Name: "Ana", approves: true},
	{Name: "Ben", approves: true},
	{Name: "Cleo", approves: true},
	{Name: "Dan"},
	{Name: "Gus", Guest: true},
}

// enrol gives a person accounts. What the user leaves empty is made up.
func (w *world) enrol(p person, user clickupsim.User) person {
	user.Name, user.Email = p.Name, cmp.Or(user.Email, strings.ToLower(p.Name)+"@example.com")
	if p.Guest {
		user.Role = clickupsim.Guest
	} else {
		p.teams = w.teams.AddUser(teamssim.User{Name: p.Name, Email: user.Email})
	}
	p.clickup = w.clickup.AddUser(user)
	return p
}

// admit makes a person one whom the visitor can be. A member joins the chats, and gets
// a private one with docket.
func (w *world) admit(p person) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.people = append(w.people, p)
	if p.Guest {
		return
	}
	for _, c := range w.chats {
		if c.owner == "" {
			w.people[0].teams.Invite(c.Conversation, p.teams)
		}
	}
	private := w.teams.AddChat("", w.robot.teams, p.teams)
	p.teams.Say(private, "Hello, docket.") // which is what opens one
	w.chats = append(w.chats, chat{privateChat, p.Name, private})
}

// welcome admits somebody for an entry of a group, if that is an address, a pattern or a
// user id which stands for nobody here yet.
func (w *world) welcome(entry string) {
	named := func(p person) bool { return p.in([]string{entry}) }
	if named(w.robot) || slices.ContainsFunc(w.everyone(), named) {
		return
	}
	var user clickupsim.User
	name, _, isAddress := strings.Cut(strings.ReplaceAll(entry, "*", "somebody"), "@")
	switch {
	case isAddress && !strings.Contains(entry, ":"):
		user.Email = strings.ReplaceAll(entry, "*", "somebody")
		letters := []rune(name)
		name = string(unicode.ToUpper(letters[0])) + string(letters[1:])
	case strings.Trim(entry, "0123456789") == "":
		name, user.ID, user.Email = "User "+entry, entry, "user-"+entry+"@example.com"
	default:
		return
	}
	if _, taken := w.person(name); taken || strings.EqualFold(name, w.robot.Name) {
		name = user.Email
	}
	w.admit(w.enrol(person{Name: name}, user))
}

// in reports whether a group has the person.
func (p person) in(group []string) bool {
	who := run.Person{ID: p.clickup.ID, Email: p.clickup.Email, Role: run.Member}
	if p.Guest {
		who.Role = run.Guest
	}
	return len(group) > 0 && who.In(group)
}

// describeRoles says of each person which of the groups they are in.
func (w *world) describeRoles(groups map[string][]string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, p := range w.people {
		outside := func(name string) bool { return !p.in(groups[name]) }
		in := slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), outside)
		role := "a member"
		if p.Guest {
			role = "a guest"
		}
		switch {
		case len(in) > 1 && len(in) == len(groups):
			role += ", in every group"
		case len(in) > 0:
			role += ", in " + strings.Join(in, ", ")
		case !p.Guest:
			role += ", in no group"
		}
		w.people[i].Role = role
	}
}

func (w *world) everyone() []person {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.people)
}

func (w *world) person(name string) (person, bool) {
	for _, p := range w.everyone() {
		if p.Name == name {
			return p, true
		}
	}
	return person{}, false
}
