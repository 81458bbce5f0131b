package simtest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/config"
	"docket/daemon/internal/simtest/check"
	"docket/teams"
	"docket/teams/teamssim"
)

// graphOffset is how far Graph's clock is ahead. It is far from ClickUp's.
const graphOffset = 25*365*24*time.Hour + 3*time.Hour + 777*time.Millisecond

// Tenant is Microsoft Teams in a world.
type Tenant struct {
	*teamssim.Sim

	// The world's people, all of them in both conversations. Docket is signed in as
	// Olga. Zoe is not in ClickUp.
	Ana, Ben, Cem, Gus, Olga, Zoe Talker

	Ops  teamssim.Conversation // the chat "ops"
	Bugs teamssim.Conversation // the channel "bugs"

	Said []Said // all that people have typed through a Talker

	w *World
}

// Said is a message that a person has typed.
type Said struct {
	In             teamssim.Conversation
	ID, Root, Text string
	By             string // in ClickUp
	At             time.Time
}

// Cause returns the id by which records name the message.
func (s Said) Cause() string {
	return "teams:" + strings.Join(slices.DeleteFunc([]string{s.In.ID, s.Root, s.ID}, func(part string) bool { return part == "" }), "/")
}

// Talker is a person in Teams, whose words the checker is told of.
type Talker struct {
	teamssim.Person
	id     string
	tenant *Tenant
}

// UseTeams adds Teams to the world, and to the config of the daemons that start later.
func (w *World) UseTeams(o teamssim.Options) *Tenant {
	o.Offset = graphOffset
	t := &Tenant{Sim: teamssim.New(o), w: w}
	talker := func(p clickupsim.Person) Talker {
		return Talker{t.AddUser(teamssim.User{Name: p.Name, Email: p.Email}), p.ID, t}
	}
	t.Ana, t.Ben, t.Cem, t.Gus, t.Olga = talker(w.Ana), talker(w.Ben), talker(w.Cem), talker(w.Gus), talker(w.Olga)
	t.Zoe = t.Add(teamssim.User{Name: "Zoe", Email: "zoe@example.com"})
	all := []teamssim.Person{t.Ana.Person, t.Ben.Person, t.Cem.Person, t.Gus.Person, t.Olga.Person, t.Zoe.Person}
	t.Ops, t.Bugs = t.AddChat("Ops", all...), t.AddChannel("Bugs", all...)

	w.tenant, w.Config.Teams = t, &config.Teams{
		Tenant: teamssim.Tenant, ClientID: teamssim.ClientID, TokenFile: filepath.Join(w.T.TempDir(), "token.json"),
		URL: teamssim.URL, LoginURL: teamssim.URL, Poll: 10 * time.Second, Alerts: "ops",
		Chats: map[string]teams.Conversation{"ops": {Chat: t.Ops.ID}, "bugs": {Team: t.Bugs.Team, Channel: t.Bugs.ID}},
	}
	t.SignIn()
	return t
}

// Add adds somebody who is not in ClickUp.
func (t *Tenant) Add(u teamssim.User) Talker { return Talker{Person: t.AddUser(u), tenant: t} }

// SignIn does what docket login teams does, as Olga.
func (t *Tenant) SignIn() {
	if err := os.WriteFile(t.w.Config.Teams.TokenFile, t.Olga.TokenFile(), 0o600); err != nil {
		t.w.T.Fatal(err)
	}
}

// connect gives a daemon its way to Teams, if there is any.
func (t *Tenant) connect(d *Daemon, o *daemon.Options) {
	if t != nil {
		o.Transport = t.Connect(teamssim.Link{Label: d.Name, Latency: 60 * time.Millisecond, Others: o.Transport})
	}
}

// Say types a message.
func (p Talker) Say(in teamssim.Conversation, text string) Said { return p.Reply(in, "", text) }

// SayDue types a command that a ticket must record within some time, unless a daemon comes or goes.
func (p Talker) SayDue(in teamssim.Conversation, text string, within time.Duration) Said {
	return p.write(in, "", text, within)
}

// Reply types a message in the thread of another, or in a chat quotes that.
func (p Talker) Reply(in teamssim.Conversation, to, text string) Said {
	return p.write(in, to, text, 0)
}

func (p Talker) write(in teamssim.Conversation, to, text string, within time.Duration) Said {
	t := p.tenant
	s := Said{In: in, ID: p.Person.Reply(in, to, text), Text: text, By: p.id, At: time.Now()}
	all := t.Messages(in)
	s.Root = all[slices.IndexFunc(all, func(m teamssim.Message) bool { return m.ID == s.ID })].Root
	t.Said = append(t.Said, s)
	note := check.Note{Kind: check.Said, Text: text, Message: s.Cause(), Author: p.id, Within: within}
	t.w.Sim.Note("teams", note.String())
	return s
}

// Posts returns what docket has posted in a conversation, as it reads now.
func (t *Tenant) Posts(in teamssim.Conversation) []teamssim.Message {
	return slices.DeleteFunc(t.Messages(in), func(m teamssim.Message) bool { return m.Via == "" || !m.Deleted.IsZero() })
}

// AwaitPost waits until one of docket's posts holds all of some texts, and returns
// the newest that does.
func (t *Tenant) AwaitPost(in teamssim.Conversation, texts ...string) (post teamssim.Message) {
	t.w.T.Helper()
	t.w.Until("a post with "+strings.Join(texts, " and "), func() bool {
		for _, post = range slices.Backward(t.Posts(in)) {
			if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(post.Text(), text) }) {
				return true
			}
		}
		return false
	})
	return post
}

// Transcript returns both conversations as people read them.
func (t *Tenant) Transcript() string {
	var text strings.Builder
	for _, in := range []teamssim.Conversation{t.Ops, t.Bugs} {
		text.WriteString("== " + in.ID + "\n")
		for _, m := range t.Messages(in) {
			head := strings.Join(strings.Fields(m.Created.Format(time.TimeOnly)+" "+m.ID+" "+m.Via), " ")
			if parent := m.Root + m.Quotes; parent != "" {
				head += " to " + parent
			}
			text.WriteString(head + ": " + strings.ReplaceAll(m.Text(), "\n", "\n\t") + "\n")
		}
	}
	return text.String()
}
