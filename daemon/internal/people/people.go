// Package people says who the author of a comment is.
//
// ClickUp gives a comment's author no role, and guests and outsiders can comment
// too. So a [Directory] looks authors up among the workspace's members, and in
// the groups of the config. The result is plain data, on which the step machine
// decides who may do what.
package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
)

// trust is how long a member's role is believed without asking again.
const trust = 10 * time.Minute

// Directory is safe for concurrent use.
type Directory struct {
	Calendar clickup.Calendar // by which the dates of tickets are read; set it before any use

	client    *clickup.Client
	workspace string
	groups    func() map[string][]string

	mu      sync.Mutex
	members map[string]clickup.Member // replaced, never changed
	read    time.Time
}

// Open reads the members of a workspace. It asks for the groups whenever it needs them.
func Open(
	ctx context.Context, client *clickup.Client, workspace string, groups func() map[string][]string,
) (*Directory, error) {
	d := &Directory{client: client, workspace: workspace, groups: groups}
	return d, d.refresh(ctx)
}

func (d *Directory) refresh(ctx context.Context) error {
	began := d.client.Now()
	workspaces, err := d.client.Workspaces(ctx)
	if err != nil {
		return err
	}
	var others []string
	for _, w := range workspaces {
		if w.ID != d.workspace {
			others = append(others, fmt.Sprintf("%s (%s)", w.ID, w.Name))
			continue
		}
		members := map[string]clickup.Member{}
		for _, m := range w.Members {
			members[m.ID] = m
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.members, d.read = members, began
		return nil
	}
	if len(others) == 0 {
		return errors.New("the token's user is in no workspace: invite them, or use another clickup.token")
	}
	return fmt.Errorf("the token has no access to workspace %s: set clickup.workspace to %s", d.workspace, strings.Join(others, " or "))
}

func (d *Directory) current() (map[string]clickup.Member, time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.members, d.read
}

// Author returns the author of a comment of the given date. It reads the members
// again if the author may have joined, or changed role, since it last did.
func (d *Directory) Author(ctx context.Context, u clickup.User, date time.Time) (run.Person, error) {
	members, read := d.current()
	m, known := members[u.ID]
	doubtful := (!known || m.Guest) && u.ID != clickup.ClickBot && !date.Before(read)
	if doubtful || date.Sub(read) > trust {
		if err := d.refresh(ctx); err != nil {
			return run.Person{}, err
		}
	}
	return d.Person(u), nil
}

// Visitor returns the member who has the mail address of somebody outside ClickUp,
// and who has spoken at the given date. If there is none, they stay who they are,
// and can be named by that address.
func (d *Directory) Visitor(ctx context.Context, v run.Person, date time.Time) (run.Person, error) {
	find := func() (clickup.Member, bool) {
		members, _ := d.current()
		for _, m := range members {
			if v.Email != "" && strings.EqualFold(m.Email, v.Email) {
				return m, true
			}
		}
		return clickup.Member{}, false
	}
	m, known := find()
	if _, read := d.current(); v.Email != "" && ((!known || m.Guest) && !date.Before(read) || date.Sub(read) > trust) {
		if err := d.refresh(ctx); err != nil {
			return v, err
		}
		m, known = find()
	}
	p := d.Person(m.User)
	if v.Role = run.Unknown; !known {
		p = d.grouped(v)
	}
	p.Chat = v.Chat
	if _, taken := d.groups()[run.ChatGroup]; taken {
		p.Chat = ""
	}
	return p, nil
}

// Person returns what is known of a user now.
func (d *Directory) Person(u clickup.User) run.Person {
	if u.ID == "" {
		return run.Person{Name: cmp.Or(u.Name, "somebody unknown"), Role: run.Unknown}
	}
	members, _ := d.current()
	m, known := members[u.ID]
	p := run.Person{ID: u.ID, Name: cmp.Or(u.Name, m.Name), Email: cmp.Or(m.Email, u.Email), Role: run.Member}
	switch {
	case u.ID == clickup.ClickBot:
		p.Role, p.Name = run.Bot, "ClickBot"
	case !known:
		p.Role = run.Unknown
	case m.Guest:
		p.Role = run.Guest
	}
	return d.grouped(p)
}

// Playbook returns the person that a playbook is when it posts a control word.
func (d *Directory) Playbook(name string) run.Person {
	return d.grouped(run.Person{ID: "playbook:" + name, Role: run.Agent})
}

// Agent returns the person that an agent on the bus is.
func (d *Directory) Agent(name string) run.Person {
	return d.grouped(run.Person{ID: "agent:" + name, Name: name, Role: run.Agent})
}

func (d *Directory) grouped(p run.Person) run.Person {
	var groups []string
	for name, allow := range d.groups() {
		if len(allow) > 0 && p.In(allow) {
			groups = append(groups, name)
		}
	}
	slices.Sort(groups)
	p.Groups = groups
	return p
}

// Named returns the members that a list of groups, addresses and ids names. It
// leaves out "members", patterns and the like, since nobody wants all of those called.
func (d *Directory) Named(names []string) []run.Person {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, everyone := run.Everyone(name)
		return everyone || run.IsPattern(name)
	})
	if len(names) == 0 {
		return nil
	}
	return d.among(names)
}

// Everybody returns the members and the guests.
func (d *Directory) Everybody() []run.Person { return d.among([]string{"members", "guests"}) }

// Knows reports whether a name stands for anybody in the workspace.
func (d *Directory) Knows(name string) bool { return len(d.among([]string{name})) > 0 }

func (d *Directory) among(names []string) []run.Person {
	members, _ := d.current()
	var named []run.Person
	for _, id := range slices.Sorted(maps.Keys(members)) {
		if p := d.Person(members[id].User); p.In(names) {
			named = append(named, p)
		}
	}
	return named
}

// Strangers returns the entries of groups that name no member of the workspace.
func (d *Directory) Strangers() []string {
	var strangers []string
	groups := d.groups()
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		for _, name := range groups[group] {
			_, everyone := run.Everyone(name)
			if !everyone && !strings.HasPrefix(name, "playbook:") && !strings.HasPrefix(name, "agent:") && !d.Knows(name) {
				strangers = append(strangers, name+" in "+group)
			}
		}
	}
	return strangers
}
