package clickupsim

import (
	"cmp"
	"slices"
	"strings"
)

const clickBot = "-1"

// Role is a user's standing in the workspace.
type Role int

// The roles. The first four have ClickUp's numbers.
const (
	Owner Role = iota + 1
	Admin
	Member
	Guest
	Outsider // comments by mail, and is not among the members
)

// User is an account.
type User struct {
	ID    string // digits; made up if empty
	Name  string // null on the wire if empty
	Email string // likewise
	Role  Role   // Member if zero
	Token string // optional; pk_… is a personal token, and any other is OAuth

	Timezone string // such as Europe/Berlin; UTC if empty
}

// AddUser adds an account, and returns the person who has it.
func (s *Sim) AddUser(u User) Person {
	s.mu.Lock()
	defer s.mu.Unlock()
	if u.ID == "" {
		u.ID = s.numericID("user", 1000, func(id string) bool { return s.byID[id] != nil })
	}
	u.Role = cmp.Or(u.Role, Member)
	s.users, s.byID[u.ID] = append(s.users, &u), &u
	if u.Token != "" {
		s.tokens[u.Token] = &token{user: u.ID}
	}
	return Person{User: u, sim: s}
}

// ClickBot returns the user behind ClickUp's automations.
func (s *Sim) ClickBot() Person { return Person{User: s.User(clickBot), sim: s} }

// User returns the account with that id, or the zero User.
func (s *Sim) User(id string) User {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *cmp.Or(s.byID[id], &User{})
}

// SetRole changes a user's standing. [Outsider] removes them from the workspace.
func (s *Sim) SetRole(user string, r Role) { s.locked(func() { s.byID[user].Role = r }) }

// AddToken gives a user another token, or gives a revoked one back.
func (s *Sim) AddToken(user, value string) { s.locked(func() { s.tokens[value] = &token{user: user} }) }

// Revoke makes a token invalid.
func (s *Sim) Revoke(token string) { s.locked(func() { delete(s.tokens, token) }) }

// Status is a column. Its type is open, unstarted, custom, done or closed.
type Status struct{ Name, Type string }

// Statuses returns columns of which the first is open, the last closed and the
// others custom. A name such as "shipped:done" states its type.
func Statuses(names ...string) []Status {
	statuses := make([]Status, len(names))
	for i, name := range names {
		name, kind, _ := strings.Cut(name, ":")
		statuses[i] = Status{name, cmp.Or(kind, when(i == 0, "open"), when(i == len(names)-1, "closed"), "custom")}
	}
	return statuses
}

// Space holds folders and lists. Without Statuses it has "to do", "in progress"
// and "complete". Here and below, an empty ID is made up.
type Space struct {
	ID, Name string
	Statuses []Status
}

// Folder holds lists. Without a Space it is in a default one, and without
// Statuses it has its space's.
type Folder struct {
	ID, Name, Space string
	Statuses        []Status
	Parent          string // the folder that it is a subfolder of
}

// List holds tasks. It is in a Folder, or else in a Space, or else in a default
// space. Without Statuses it inherits them.
type List struct {
	ID, Name, Space, Folder string
	Statuses                []Status
	Fields                  []Field
}

// Field defines a custom field. Type is ClickUp's: short_text, number, checkbox,
// date, drop_down, labels, users, or any other.
type Field struct {
	ID, Name, Type string
	Options        []string
}

type list struct {
	List
	deleted, hidden bool
}

// AddSpace adds a space and returns its id.
func (s *Sim) AddSpace(sp Space) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sp.ID == "" {
		sp.ID = s.numericID("space", 700, func(id string) bool { return s.spaces[id] != nil })
	}
	s.addSpace(sp)
	return sp.ID
}

func (s *Sim) addSpace(sp Space) {
	if sp.Statuses == nil {
		sp.Statuses = Statuses("to do", "in progress", "complete")
	}
	s.spaces[sp.ID] = &sp
}

// someSpace returns the id of a space that exists: that one, or the default.
func (s *Sim) someSpace(id string) string {
	if id = cmp.Or(id, "700"); s.spaces[id] == nil {
		s.addSpace(Space{ID: id, Name: "Space"})
	}
	return id
}

// AddFolder adds a folder and returns its id.
func (s *Sim) AddFolder(f Folder) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.ID == "" {
		f.ID = s.numericID("folder", 800, func(id string) bool { return s.folder(id) != nil })
	}
	if parent := s.folder(f.Parent); parent != nil {
		f.Space = parent.Space
	}
	f.Space = s.someSpace(f.Space)
	s.folders = append(s.folders, &f)
	return f.ID
}

func (s *Sim) folder(id string) *Folder {
	if i := slices.IndexFunc(s.folders, func(f *Folder) bool { return f.ID == id }); i >= 0 {
		return s.folders[i]
	}
	return nil
}

// AddList adds a list and returns its id. Made-up ids are 901, 902 and so on.
func (s *Sim) AddList(l List) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.ID == "" {
		l.ID = s.numericID("list", 900, func(id string) bool { return s.listByID[id] != nil })
	}
	if f := s.folder(l.Folder); f != nil {
		l.Space = f.Space
	}
	l.Space = s.someSpace(l.Space)
	l.Fields = slices.Clone(l.Fields)
	for i := range l.Fields {
		l.Fields[i].ID = cmp.Or(l.Fields[i].ID, s.uuid())
	}
	added := &list{List: l}
	s.lists, s.listByID[l.ID] = append(s.lists, added), added
	return l.ID
}

// AddField gives a list another custom field.
func (s *Sim) AddField(list string, f Field) {
	s.locked(func() {
		f.ID = cmp.Or(f.ID, s.uuid())
		s.listByID[list].Fields = append(slices.Clip(s.listByID[list].Fields), f)
	})
}

// View is a saved way of showing one list, folder or space, or with none of
// them, the whole workspace.
type View struct{ ID, List, Folder, Space string }

// AddView adds a view.
func (s *Sim) AddView(v View) { s.locked(func() { s.views = append(s.views, v) }) }

// Lists returns the lists that are not deleted, with the statuses in effect.
func (s *Sim) Lists() []List {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lists []List
	for _, l := range s.lists {
		if shown := l.List; !l.deleted {
			shown.Statuses, _ = s.statuses(l)
			lists = append(lists, shown)
		}
	}
	return lists
}

// SetStatuses gives a list its own statuses. A task whose status is gone gets
// the first of the same type, or else the first, and is not updated by that.
func (s *Sim) SetStatuses(list string, statuses []Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listByID[list].Statuses = statuses
	for _, t := range s.tickets {
		next := *t.latest()
		if next.List != list || next.Deleted || slices.Contains(statuses, Status{next.Status, next.StatusType}) {
			continue
		}
		status, ok := findStatus(statuses, next.Status)
		if !ok {
			status = nearestStatus(statuses, next.StatusType)
		}
		next.Status, next.StatusType = status.Name, status.Type
		s.commit(actor{user: clickBot}, t, next, StatusSet, status.Name)
	}
}

// DeleteList deletes a list, and with it the tasks whose home it is.
func (s *Sim) DeleteList(list string) { s.locked(func() { s.listByID[list].deleted = true }) }

// HideList takes a list and its tasks away from every token, or gives them back.
func (s *Sim) HideList(list string, hidden bool) {
	s.locked(func() { s.listByID[list].hidden = hidden })
}

// statuses returns those in effect in a list, and the id of what defines them.
func (s *Sim) statuses(l *list) (statuses []Status, group string) {
	if l.Statuses != nil {
		return l.Statuses, "sc" + l.ID
	}
	if f := s.folder(l.Folder); f != nil && f.Statuses != nil {
		return f.Statuses, "c" + f.ID
	}
	return s.spaces[l.Space].Statuses, "p" + l.Space
}

func findStatus(statuses []Status, name string) (Status, bool) {
	if i := slices.IndexFunc(statuses, func(st Status) bool { return strings.EqualFold(st.Name, name) }); i >= 0 {
		return statuses[i], true
	}
	return Status{}, false
}

func nearestStatus(statuses []Status, kind string) Status {
	return statuses[max(slices.IndexFunc(statuses, func(st Status) bool { return st.Type == kind }), 0)]
}
