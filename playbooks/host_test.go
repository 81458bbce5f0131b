package playbooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"docket/playbooks"
	"docket/playbooks/run"
)

const (
	preamble = "apiVersion: docket/v1\nkind: Playbook\nname: demo\nversion: 1.0.0\n"
	token    = "s3cr3t/t0ken"
)

var (
	offered = &playbooks.Names{Groups: []string{"releasers", "oncall"}, Secrets: []string{"deploy_token"}, Services: run.Services{
		Runners:   []string{"helm"},
		Providers: map[string]run.Provider{"cloud": {Type: run.OpenAI, Prices: map[string]run.Price{"priced": {}}}},
		Servers:   map[string]run.Server{"files": {Reads: []string{"read"}, Profiles: map[string][]string{"all": {"read", "write"}}}},
	}, Teams: playbooks.Teams{Chats: []string{"ops"}, Polls: true}}
	cast = map[string]run.Person{
		"ana": {ID: "1", Name: "Ana", Email: "ana@example.com", Role: run.Member, Groups: []string{"releasers"}},
		"ben": {ID: "2", Name: "Ben", Role: run.Member, Groups: []string{"releasers"}},
		"cem": {ID: "3", Name: "Cem", Role: run.Member, Groups: []string{"releasers"}},
		"dee": {ID: "4", Name: "Dee", Role: run.Member},
		"oli": {ID: "5", Name: "Oli", Role: run.Member, Groups: []string{"oncall"}},
		"gus": {ID: "6", Name: "Gus", Role: run.Guest},
		"bot": {ID: "playbook:other", Role: run.Agent},
	}
)

// mustParse loads a playbook whose first four lines are left out. After each line
// "# uses NAME" stands another, which it can use.
func mustParse(t testing.TB, body string) *playbooks.Playbook {
	t.Helper()
	parts := strings.Split(body, "\n# uses ")
	folder := fstest.MapFS{"p.yaml": {Data: []byte(preamble + parts[0])}}
	for _, used := range parts[1:] {
		name, body, _ := strings.Cut(used, "\n")
		folder[name+".yaml"] = &fstest.MapFile{Data: []byte(strings.Replace(preamble, "demo", name, 1) + body)}
	}
	p, faults := playbooks.Parse(folder, "p.yaml", "", offered)
	if p == nil {
		t.Fatal(faults)
	}
	return p
}

// host is the least that runs a playbook: a journal, a gate and a clock. It
// holds every Advance to the rules that all hosts rely on.
type host struct {
	t        testing.TB
	playbook *playbooks.Playbook
	scene    run.Scene
	run      run.Run

	saves               int
	saveErr             error
	lockHeld, stepsHeld string
}

func newHost(t testing.TB, p *playbooks.Playbook) *host {
	h := &host{t: t, playbook: p}
	h.scene = run.Scene{
		Now:     time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC),
		Ticket:  run.Ticket{ID: "t1", URL: "https://tickets.example/t1", Title: "Ship it", Status: "open", Fields: map[string]run.JSON{}},
		Secrets: map[string]string{"deploy_token": token},
		Redact:  playbooks.NewRedactor(token).String,
		Gate:    h,
	}
	return h
}

func (h *host) Lock(string) string {
	if h.run.Locked {
		h.t.Fatal("a run that holds its lock asked for it")
	}
	return h.lockHeld
}

func (h *host) Start(string) string { return h.stepsHeld }

func (h *host) Save(_ context.Context, r run.Run) (run.Run, error) {
	if h.saveErr != nil {
		return run.Run{}, h.saveErr
	}
	h.saves++
	stored := h.copy(r)
	for _, w := range stored.Waits() {
		if w.Asks() && w.Asked.IsZero() {
			w.Asked = h.scene.Now
		}
	}
	return stored, nil
}

// copy returns a run as it comes back from storage.
func (h *host) copy(r run.Run) (stored run.Run) {
	var data strings.Builder
	e := json.NewEncoder(&data)
	e.SetEscapeHTML(false)
	if err := errors.Join(e.Encode(r), json.Unmarshal([]byte(data.String()), &stored)); err != nil {
		h.t.Fatal(err)
	}
	if strings.Contains(data.String(), token) {
		h.t.Fatalf("a secret is in the run: %s", data.String())
	}
	return stored
}

func (h *host) start(c playbooks.Cause) ([]run.Effect, error) {
	c.ID, c.Number, c.Event.At, c.Event.Type = "r1", 1, h.scene.Now, c.Trigger.Type
	r, err := h.playbook.Start(c, h.scene)
	if err != nil {
		return nil, err
	}
	h.run = r
	return h.advance(run.Wake{})
}

func (h *host) advance(sig run.Signal) ([]run.Effect, error) {
	h.t.Helper()
	before, saves := h.run, h.saves
	before.Steps = slices.Clone(before.Steps)
	for i, s := range before.Steps {
		if s.Wait != nil {
			before.Steps[i].Wait = new(*s.Wait)
		}
	}
	next, effects, err := h.playbook.Advance(context.Background(), h, h.scene, h.run, sig)
	changed := !reflect.DeepEqual(next, before)
	switch saves = h.saves - saves; {
	case !reflect.DeepEqual(h.run, before):
		h.t.Fatalf("%#v modified its argument", sig)
	case saves > 1, saves == 0 && (changed || effects != nil), err != nil && saves > 0:
		h.t.Fatalf("%#v: %d saves, changed %v, %d effects, error %v", sig, saves, changed, len(effects), err)
	}
	h.run = next
	return effects, err
}

var argument = regexp.MustCompile(`(--[\w-]+)(?: |$)|(?:(?:--)?([\w-]+)=)?(?:"([^"]*)"|(\S+))`)

// typed reads a command in its plainest spelling, with " / " for a line break.
func typed(text string) run.Command {
	line, note, _ := strings.Cut(text, " / ")
	word, rest, _ := strings.Cut(line[1:], " ")
	c := run.Command{Prefix: line[:1], Word: word, Line: line, Note: note}
	for _, at := range argument.FindAllStringIndex(rest, -1) {
		m := argument.FindStringSubmatch(rest[at[0]:at[1]])
		c.Args = append(c.Args, run.Arg{Key: strings.TrimPrefix(m[1], "--") + m[2], Value: m[3] + m[4], Flag: m[1] != "", Rest: rest[at[0]:]})
	}
	return c
}
