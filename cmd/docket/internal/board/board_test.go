package board

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"docket/playbooks"
	"docket/playbooks/examples"
)

func TestEveryShippedPlaybookLoads(t *testing.T) {
	s := start(t).state()
	files, err := playbooks.Discover(examples.FS)
	if err != nil || len(s.Playbooks) != len(files)+2 { // and the board's own
		t.Errorf("the board lists %d playbooks for the examples %v (%v)", len(s.Playbooks), files, err)
	}
	for _, p := range s.Playbooks {
		if len(p.Faults) > 0 || len(p.Hints) == 0 || !strings.Contains(s.story(), "playbook loaded playbook="+p.Name+" ") {
			t.Errorf("%s has the faults %q and %d hints; the daemon says:\n%s", p.File, p.Faults, len(p.Hints), s.story())
		}
	}
}

func TestRestartKillsTheDaemonAndStopLeavesNone(t *testing.T) {
	dir, _ := folder(t, "steps: [{ id: sign, approval: { by: [bosses] } }]")
	v := start(t, "--playbooks", dir)
	ticket := v.state().ticket("A first ticket").ID
	v.do("comment", request{Ticket: ticket, Text: "!run mine"})
	first := v.hear("waiting for approval").Daemon.PID

	home := v.state().ticket("docket").ID
	v.do("untag", request{Ticket: home, Name: "docket-home"})
	v.await("the home's tag", func(s state) bool { return s.ticket("docket").Home && strings.Contains(s.story(), "was taken off") })

	v.do("restart", request{})
	v.hear("kill -9")
	if syscall.Kill(first, 0) == nil {
		t.Error("the daemon outlived its kill")
	}
	v.do("comment", request{Ticket: ticket, Text: "!approve"})
	second := v.serving(first).Daemon.PID
	v.hear("run 1 · succeeded")

	if v.stop(); syscall.Kill(second, 0) == nil {
		t.Error("the daemon outlived the board")
	}
}

func TestOwnPlaybooksAreFurnishedAndReloaded(t *testing.T) {
	dir, save := folder(t, "triggers: [{ type: command, word: hi }]\nsteps: [{ id: a, ticket: { comment: the first draft } }]")
	v := start(t, "--playbooks", dir)
	v.do("comment", request{Ticket: v.state().ticket("A first ticket").ID, Text: "!hi"})
	v.hear("\nthe first draft")

	save("steps: [{ id: a, value: 1, timout: 1s }]")
	v.await("the fault", func(s state) bool { return strings.Contains(strings.Join(s.Playbooks[0].Faults, ""), "mine.yaml:5:") })

	before := v.state().Daemon.PID
	save("version: 1.0.0\nsteps: [{ id: a, approval: { by: [newcomers] } }]")
	if s := v.hear("playbook loaded playbook=mine version=1.0.0"); s.Daemon.PID != before {
		t.Errorf("a new group has restarted the daemon:\n%s", s.story())
	}

	// A new list does take a start.
	save(`triggers: [{ type: moved, to: in review, lists: [Papers] }]
steps:
  - { id: think, model: { provider: hosted, name: big }, instructions: Think., access: read-only, tools: [{ server: press, profile: look }] }
  - { id: count, tool: { server: press, tool: count_pages }, access: read-only }
  - { id: sign, approval: { by: [editors], show: "{{ steps.count.output }} Print {{ ticket.fields.Journal }}?" } }
  - { id: print, run: test -n "$PRINTER_KEY", secrets: [printer_key] }
  - { id: done, ticket: { status: printed } }`)
	s := v.serving(before)
	paper := v.do("create", request{List: s.Lists[1].ID, Name: "A paper"})
	v.do("field", request{Ticket: paper, Name: "Journal", Text: "Annals"})
	v.do("drag", request{Ticket: paper, Name: "in review"})
	if story := v.hear("count_pages did nothing. Print Annals?").story(); !strings.Contains(story, "simulated") {
		t.Errorf("nothing says that the model is simulated:\n%s", story)
	}
	v.do("comment", request{Ticket: paper, Text: "!approve"})
	v.await("the last step", func(s state) bool { return s.ticket("A paper").Status == "printed" })
}

func TestRequestsStayOnThisMachine(t *testing.T) {
	// No name server knows these hosts. The fence answers before any is asked.
	dir, _ := folder(t, `steps:
  - { id: secure, http: { url: "https://board.invalid/" }, continueOnError: true }
  - { id: plain, http: { url: "http://board.invalid/" } }`)
	v := start(t, "--playbooks", dir)
	v.do("comment", request{Ticket: v.state().ticket("A first ticket").ID, Text: "!run mine"})
	_, card, _ := strings.Cut(v.hear("run 1 · failed").story(), "run 1 · failed")
	if !regexp.MustCompile(`(?s)✗ secure[^\n]*` + fenced + `.*✗ plain.*` + fenced).MatchString(card) {
		t.Errorf("the card does not say that the fence stopped both:%s", card)
	}
}

func TestNoCodingAgentRuns(t *testing.T) {
	dir, _ := folder(t, "steps: [{ id: fix, agent: { use: claude, tools: [Read] }, instructions: Fix it. }]")
	v := start(t, "--playbooks", dir)
	v.do("comment", request{Ticket: v.state().ticket("A first ticket").ID, Text: "!run mine"})
	if story := v.hear("run 1 · failed").story(); !strings.Contains(story, noAgent) {
		t.Errorf("the card does not say why:\n%s", story)
	}
}

func TestBadRequestsAreRefusedAndChangeNothing(t *testing.T) {
	v := start(t, "--playbooks", t.TempDir())
	ticket := `"ticket": "` + v.state().ticket("A first ticket").ID + `"`
	comment := `{"as": "Ana", "text": "hello", ` + ticket + `}`
	for _, c := range []struct{ request, body, header, want string }{
		{"POST /api/comment", comment, "Origin: http://localhost:1", "other origins"},
		{"POST /api/comment", comment, "Origin: null", "other origins"},
		{"POST /api/comment", comment, "Sec-Fetch-Site: same-site", "other origins"},
		{"POST /api/restart", "", "Sec-Fetch-Site: cross-site", "other origins"},
		{"GET /api/state", "", "Sec-Fetch-Site: cross-site", "other origins"},
		{"GET /api/state", "", "Host: board.invalid", "answers only at " + v.url},
		{"GET /api/comment", comment, "", "not found"},
		{"GET /api/files/1/2", "", "", "not found"},
		{"POST /api/comment", `{"as": "Zoe"}`, "", `nobody here is called "Zoe"`},
		{"POST /api/comment", `{"as": "Ana", "text": " ", ` + ticket + `}`, "", "nothing to send"},
		{"POST /api/comment", `{"as": "Ana", "text": "hello", "ticket": "gone"}`, "", "ClickUp refuses"},
		{"POST /api/comment", `{"as": "Ana", "text": "hello", "parent": "1"}`, "", "ClickUp refuses"},
		{"POST /api/comment", `{"text": "` + strings.Repeat("a", maxRequest) + `"}`, "", "too long"},
		{"POST /api/drag", `{"as": "Ana", "name": "nowhere", ` + ticket + `}`, "", "ClickUp refuses"},
		{"POST /api/move", `{"as": "Ana", "list": "1", ` + ticket + `}`, "", "ClickUp refuses"},
		{"POST /api/field", `{"as": "Ana", "name": "Size", "text": "9", ` + ticket + `}`, "", "ClickUp refuses"},
		{"POST /api/attach?as=Ana&ticket=gone&name=a", "hello", "", "ClickUp refuses"},
		{"POST /api/attach?as=Ana&ticket=gone", "hello", "", "needs a name"},
		{"POST /api/attach?as=Ana&ticket=gone&name=a", strings.Repeat("a", maxFile+1), "", "up to 25 MiB"},
		{"POST /api/create", `{"as": "Ana", "name": " "}`, "", "needs a title"},
		{"POST /api/say", `{"as": "Gus", "chat": "ops", "text": "hello"}`, "", "no account in Teams"},
		{"POST /api/say", `{"as": "Ana", "chat": "ops", "text": "hello", "parent": "1"}`, "", "is gone"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		headers := slices.DeleteFunc([]string{c.header}, func(h string) bool { return h == "" })
		if status, text := v.send(method, path, c.body, headers...); status < http.StatusBadRequest || !strings.Contains(text, c.want) {
			t.Errorf("%s %.80s %s: %d %q, want a refusal with %q", c.request, c.body, c.header, status, text, c.want)
		}
	}
	if story := v.state().story(); strings.Contains(story, "hello") || strings.Contains(story, "kill") {
		t.Errorf("a refused request had an effect:\n%s", story)
	}
	if status, text := v.send(http.MethodPost, "/api/comment", comment, "Origin: "+v.url); status != http.StatusOK {
		t.Errorf("the board refuses its own page: %s", text)
	}
}
