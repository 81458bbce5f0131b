package simtest_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/internal/simtest"
	"docket/teams/teamssim"
)

var update = flag.Bool("update", false, "rewrite docs/messages.md")

const (
	messagesPage = "../../../docs/messages.md"
	terminalPart = "## In a terminal\n" // The terminal's own test writes the page from here on.
)

// TestMessages plays the stories in testdata/messages, and holds what they print against the
// page that shows people all of it.
func TestMessages(t *testing.T) {
	files, _ := filepath.Glob("testdata/messages/*.txtar")
	var got strings.Builder
	for _, file := range files {
		got.WriteString(tell(t, file).page.String())
	}
	got.WriteString(unplayed(t, got.String()))
	page, err := os.ReadFile(messagesPage)
	if err != nil {
		t.Fatal(err)
	}
	want, rest, _ := strings.Cut(string(page), terminalPart)
	if *update {
		err = os.WriteFile(messagesPage, []byte(got.String()+terminalPart+rest), 0o644)
	} else if diff := cmp.Diff(want, got.String()); diff != "" {
		err = fmt.Errorf("if this reads well, run the test with -update (-want +got)\n%s", diff)
	}
	if err != nil {
		t.Error(err)
	}
}

// page is what a story has printed.
type page struct {
	strings.Builder
	printed map[string]bool // the ids of comments and messages
	teams   office
}

// varying matches what differs from one play to the next, and has what stands for it.
var varying = []struct {
	pattern *regexp.Regexp
	fixed   string
}{
	{regexp.MustCompile(`(?m)^.*docket:v1:.*$|^docket ref \w+$`), ""},
	{regexp.MustCompile(`\b\d\d:\d\d(  \d+ (s|min|h)\b( \d+ (s|min)\b)?)?`), "12:00"},
	{regexp.MustCompile(`12:00 · `), "12:00  "},
	{regexp.MustCompile(`last renewed [-\d :]+ UTC`), "last renewed …"},
	{regexp.MustCompile(`again on \w+ \d+ \w+ [\d:]+`), "again on Mon 5 Jan 12:00:00"},
	{regexp.MustCompile(`SHA-256 \w+`), "SHA-256 …"},
	{regexp.MustCompile(`Found at [-\d :]+ UTC`), "Found at … UTC"},
	{regexp.MustCompile(`(?m) +$`), ""},
}

// print adds what somebody has written, unless the page has it already.
func (p *page) print(id, who, text string) {
	if p.printed[id] {
		return
	}
	for _, v := range varying {
		text = v.pattern.ReplaceAllString(text, v.fixed)
	}
	p.skip(id)
	text = strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n       │ ")
	fmt.Fprintf(p, "%-6s │ %s\n", who, text)
}

// skip keeps a comment or message off the page from now on.
func (p *page) skip(id string) {
	if p.printed == nil {
		p.printed = map[string]bool{}
	}
	p.printed[id] = true
}

func (p *page) block(fill func()) {
	p.WriteString("<!-- run by daemon/internal/simtest/messages_test.go -->\n```text\n")
	fill()
	p.WriteString("```\n\n")
}

var pageVerbs = map[string]verb{
	"write":    {1, func(s *story, a []string) { s.page.WriteString(strings.Join(a, " ") + "\n\n") }},
	"print":    {1, (*story).printTicket},
	"friendly": {0, func(s *story, _ []string) { s.Sim.SetSwitches(clickupsim.Switches{}) }},
	"overlook": {1, func(s *story, a []string) {
		for _, c := range s.Sim.Comments(a[0]) {
			s.page.skip(c.ID)
		}
	}},
	"notices": {1, func(s *story, a []string) {
		for _, c := range s.Sim.Comments(a[0]) {
			if !strings.HasPrefix(c.Text, "⚠") {
				s.page.skip(c.ID)
			}
		}
		s.printAsItIs(a[0])
	}},
	"comment": {2, func(s *story, a []string) {
		comments := s.Sim.Comments(a[0])
		s.made = comments[slices.IndexFunc(comments, func(c clickupsim.Comment) bool { return strings.Contains(c.Text, a[1]) })].ID
	}},
	"rival": {0, func(s *story, _ []string) {
		o := s.page.teams
		s.Config.Teams.Bus = busOf("builder", s.Ana.Email)
		o.say(o.outsider(o.teams.Olga), daemon.BusMessage{From: "builder", Text: "here I am", Hop: 1})
	}},
	"forbid": {0, func(s *story, _ []string) { s.page.teams.teams.Forbid(s.page.teams.teams.Bugs, true) }},
	"expire": {0, func(s *story, _ []string) { s.page.teams.teams.Olga.ExpireSignIns() }},
	"teams": {0, func(s *story, _ []string) {
		tenant := s.UseTeams(teamssim.Options{})
		s.page.teams = office{s.World, tenant, tenant.Ops}
	}},
	"chat": {2, func(s *story, a []string) {
		o := s.page.teams
		map[string]simtest.Talker{"ana": o.teams.Ana, "ben": o.teams.Ben, "cem": o.teams.Cem}[a[0]].Say(o.ops, a[1])
		s.Sleep(2 * time.Minute)
	}},
	"printchat": {0, func(s *story, _ []string) { s.printChat(s.page.teams.ops) }},
	"cockpit":   {0, func(s *story, _ []string) { s.Offer(cockpit(s.T)) }},
	"printcockpit": {0, func(s *story, _ []string) {
		o := s.page.teams
		private := o.teams.AddChat("", o.teams.Ana.Person, o.teams.Olga.Person)
		o.teams.Ana.Say(private, "hello")
		o.teams.Ana.Say(o.ops, "!cockpit")
		o.teams.AwaitPost(private, "Your cockpit")
		s.printChat(private)
	}},
}

// printTicket first lets the ticket come to rest, so that the page does not depend on what came first.
func (s *story) printTicket(a []string) {
	s.Sleep(3 * time.Minute)
	s.printAsItIs(a[0])
}

func (s *story) printAsItIs(ticket string) {
	s.page.block(func() {
		cards := s.cards(ticket)
		for _, c := range s.Sim.Comments(ticket) {
			who := s.History().User(c.Author).Name
			if slices.ContainsFunc(cards, func(card clickupsim.Comment) bool { return card.ID == c.ID }) {
				who = "docket"
			}
			s.page.print(c.ID, who, asSet(c.Blocks))
		}
	})
}

// asSet returns the text of a comment with its indents and bullets.
func asSet(blocks clickupsim.Blocks) string {
	var text, line string
	for _, b := range blocks {
		if b.Text != "\n" {
			line += b.Text
			continue
		}
		if b.Attributes["list"] != nil {
			line = "• " + line
		}
		if b.Attributes["indent"] != nil || b.Attributes["code-block"] != nil {
			line = "    " + line
		}
		text, line = text+line+"\n", ""
	}
	return text + line
}

func (s *story) printChat(in teamssim.Conversation) {
	o := s.page.teams
	s.page.block(func() {
		for _, m := range o.teams.Messages(in) {
			who := "docket"
			if i := slices.IndexFunc(o.teams.Said, func(said simtest.Said) bool { return said.ID == m.ID }); i >= 0 {
				who = s.History().User(o.teams.Said[i].By).Name
			}
			s.page.print(m.ID, who, m.Text())
		}
	})
}
