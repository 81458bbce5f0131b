package config

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"docket/internal/lazy"
	"docket/playbooks"
	"docket/playbooks/strict"
	"docket/teams"
)

// Teams says how to reach Microsoft Teams, and which chats docket knows.
type Teams struct {
	Tenant, ClientID string
	TokenFile        string // resolved beside the config
	URL, LoginURL    string // empty means the global cloud's

	Poll   time.Duration // 0 means that docket only posts
	Chats  map[string]teams.Conversation
	People map[string]string // Entra ids, by the mail address in ClickUp in lower case
	Alerts string            // the chat for trouble with ClickUp
	Bus    Bus
}

// Bus is this docket's place on the agent bus. Without a Chat, there is none.
type Bus struct {
	Chat, Name, Host string
	Accounts         []string // further accounts that agents post under
	MaxHops          int
	MaxPerHour       int // messages from one agent
}

// The limits of a bus, unless its config has others.
const (
	DefaultMaxHops    = 6
	DefaultMaxPerHour = 60
)

type teamsSection struct {
	Tenant    text `yaml:"tenant,required" help:"It is the Directory ID on the app's page in Entra."`
	ClientID  text `yaml:"clientId,required" help:"It is the Application ID on the app's page in Entra."`
	TokenFile text `yaml:"tokenFile"`
	URL       text `yaml:"url"`
	LoginURL  text `yaml:"loginUrl"`

	Poll   duration               `yaml:"poll" min:"10ms"`
	Chats  map[string]chatSection `yaml:"chats,required" help:"It names the chats and channels, as in { ops: \"19:…@thread.v2\" }."`
	People map[string]text        `yaml:"people"`
	Alerts text                   `yaml:"alerts"`
	Bus    *busSection            `yaml:"bus"`
}

type chatSection struct {
	Chat    text `yaml:"chat,short"`
	Team    text `yaml:"team"`
	Channel text `yaml:"channel"`
}

type busSection struct {
	Chat       text   `yaml:"chat,required" help:"It is the name of a group chat under chats."`
	Name       text   `yaml:"name,required" help:"Other agents call this docket by it."`
	Host       text   `yaml:"host,required" help:"It is the mail address of the person who looks after this docket."`
	Accounts   []text `yaml:"accounts"`
	MaxHops    number `yaml:"maxHops" min:"1" max:"100"`
	MaxPerHour number `yaml:"maxPerHour" min:"1" max:"3600"`
}

var (
	// AgentName matches the name of an agent on the bus.
	AgentName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`)

	chatName  = lazy.Regexp(`^\pL[\pL\pN_-]*$`)
	graphID   = lazy.Regexp(`^[\w:@=-][\w:@=.-]*$`)
	mailShape = lazy.Regexp(`^[^@\s,;<>]+@[^@\s,;<>]+$`)
)

// LoadTeams is [Load] for a command that needs only the teams section.
func LoadTeams(path string) (*Config, error) {
	c, err := loadPart(path, "teams")
	switch {
	case err != nil:
		return nil, err
	case c.Teams == nil:
		return nil, fmt.Errorf("%s has no teams section; docs/teams.md says how to write one", path)
	}
	return c, nil
}

// App returns the sign-in that t describes. A nil transport is the default one.
func (t *Teams) App(transport http.RoundTripper) teams.App {
	return teams.App{
		Tenant: t.Tenant, ClientID: t.ClientID, TokenFile: t.TokenFile, URL: t.URL, LoginURL: t.LoginURL, Transport: transport,
		Channels: slices.ContainsFunc(slices.Collect(maps.Values(t.Chats)), teams.Conversation.Threaded),
	}
}

// offer returns what playbooks may use of t, which may be nil.
func (t *Teams) offer() playbooks.Teams {
	if t == nil {
		return playbooks.Teams{}
	}
	return playbooks.Teams{Chats: slices.Sorted(maps.Keys(t.Chats)), Polls: t.Poll > 0, Bus: t.Bus.Chat != ""}
}

func (l *loader) teams(node *strict.Node, f *teamsSection) *Teams {
	if f == nil {
		return nil
	}
	t := &Teams{
		Tenant: l.graphID(f.Tenant, "the tenant"), ClientID: l.graphID(f.ClientID, "the app"), TokenFile: "teams-token.json",
		URL: l.microsoftURL(f.URL, teams.DefaultURL), LoginURL: l.microsoftURL(f.LoginURL, teams.DefaultLoginURL),
		Chats: map[string]teams.Conversation{}, People: map[string]string{},
	}
	set(l, &t.TokenFile, f.TokenFile)
	t.TokenFile = l.beside(t.TokenFile)
	l.hide(t.TokenFile)
	set(l, &t.Poll, f.Poll)
	if chats := node.Get("chats"); chats != nil {
		l.chats(t, chats, f.Chats)
	}
	for mail, id := range f.People {
		if !mailShape.MatchString(mail) {
			l.Faults.Errorf(node.Find("people", mail).Pos, "write a person's mail address in ClickUp, and then their object id in Entra")
		}
		t.People[strings.ToLower(mail)] = strings.ToLower(l.graphID(id, "a person in Entra"))
	}
	if f.Alerts.Set() {
		t.Alerts = l.chatNamed(t, f.Alerts)
	}
	if f.Bus != nil {
		t.Bus = l.bus(t, f.Bus)
	}
	return t
}

// chats reads them in the file's order, since the first takes the alerts by default.
func (l *loader) chats(t *Teams, node *strict.Node, given map[string]chatSection) {
	if node.Kind == strict.Map && len(node.Pairs) == 0 {
		l.Faults.Errorf(node.Pos, `name at least one chat, as in { ops: "19:…@thread.v2" }`)
	}
	names := map[teams.Conversation]string{}
	for _, p := range node.Pairs {
		name, f := p.Key.Text, given[p.Key.Text]
		c := teams.Conversation{Chat: l.graphID(f.Chat, "a chat"), Team: l.graphID(f.Team, "a team"), Channel: l.graphID(f.Channel, "a channel")}
		switch {
		case !chatName.MatchString(name):
			l.Faults.Errorf(p.Key.Pos, "a chat's name has letters, digits, - and _, as in ops")
		case f.Chat.Set() == f.Channel.Set() || f.Team.Set() != f.Channel.Set():
			l.Faults.Errorf(p.Key.Pos, `give a chat as its id, "19:…@thread.v2", and a channel as { team: ID, channel: ID }`)
		case strings.HasSuffix(c.Chat, "@thread.tacv2"):
			l.Faults.Errorf(f.Chat.Pos, "this is the id of a channel; write { team: ID, channel: ID }, with the groupId in the channel's link as team")
		case names[c] != "" && c.ID() != "":
			l.Faults.Errorf(p.Key.Pos, "this is the same chat as %s, so each message would be heard twice; keep one name", names[c])
		}
		if t.Chats[name], names[c] = c, name; t.Alerts == "" {
			t.Alerts = name
		}
	}
}

func (l *loader) bus(t *Teams, f *busSection) Bus {
	b := Bus{Chat: l.chatNamed(t, f.Chat), Name: strings.ToLower(strings.TrimPrefix(f.Name.Value, "@")), Host: f.Host.Value, MaxHops: DefaultMaxHops, MaxPerHour: DefaultMaxPerHour}
	if t.Chats[b.Chat].Channel != "" {
		l.Faults.Errorf(f.Chat.Pos, "the bus is a group chat, and %s is a channel", b.Chat)
	}
	if l.known(f.Name.Pos) && (!AgentName.MatchString(b.Name) || b.Name == "all") {
		l.Faults.Errorf(f.Name.Pos, "an agent's name starts with a letter, has only a to z, digits, - and _, and is not all")
	}
	for _, who := range append([]text{f.Host}, f.Accounts...) {
		if l.known(who.Pos) && !mailShape.MatchString(who.Value) {
			l.Faults.Errorf(who.Pos, "this must be one mail address, such as ana@example.com")
		}
	}
	b.Accounts = strict.Values(f.Accounts)
	set(l, &b.MaxHops, f.MaxHops)
	set(l, &b.MaxPerHour, f.MaxPerHour)
	return b
}

func (l *loader) chatNamed(t *Teams, name text) string {
	if _, ok := t.Chats[name.Value]; !ok && l.known(name.Pos) {
		l.Faults.Errorf(name.Pos, "no chat under teams.chats has this name%s", strict.Suggest(name.Value, slices.Sorted(maps.Keys(t.Chats))))
	}
	return name.Value
}

// graphID reads an id, which people copy out of links with its escapes.
func (l *loader) graphID(t text, of string) string {
	id := strings.NewReplacer("%3A", ":", "%3a", ":", "%40", "@").Replace(strings.TrimSpace(t.Value))
	if l.known(t.Pos) && !graphID.MatchString(id) {
		l.Faults.Errorf(t.Pos, "this is not the id of %s; docs/teams.md says where to find it", of)
	}
	return id
}

func (l *loader) microsoftURL(t text, example string) string {
	if !l.known(t.Pos) {
		return ""
	}
	return strings.TrimSuffix(l.baseURL(t, example), "/v1.0")
}
