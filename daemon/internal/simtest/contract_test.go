package simtest_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	books "docket/playbooks"
	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/statebus/command"
)

// contractTicket is a ticket with a host on it. Each deed returns once all is at rest.
type contractTicket interface {
	say(who, text string) (answer string)
	drag(status string)
	fire() // the playbook's schedule
	pass(time.Duration)
	latest() string // where the latest run stands
}

// TestContract plays each conversation on the ticket in memory and on the daemon.
func TestContract(t *testing.T) {
	files, _ := filepath.Glob("testdata/contract/*.txtar")
	if len(files) == 0 {
		t.Fatal("there is no conversation")
	}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		name, script := strings.TrimSuffix(filepath.Base(file), ".txtar"), string(archive.Comment)
		source := "apiVersion: docket/v1\nkind: Playbook\nname: job\nversion: 1.0.0\n" + string(archive.Files[0].Data)
		t.Run(name+"/memory", func(t *testing.T) {
			p, faults := books.Parse(fstest.MapFS{"job.yaml": {Data: []byte(source)}}, "job.yaml", ".", nil)
			if p == nil {
				t.Fatal(faults)
			}
			converse(t, script, &inMemory{t: t, playbook: p})
		})
		t.Run(name+"/daemon", func(t *testing.T) {
			simtest.Run(t, simtest.Setup{Playbooks: []string{source}}, func(w *simtest.World) {
				w.Steps.Otherwise(func(e run.Effect) simtest.Act { return simtest.Act{Fail: failureOf(e)} })
				w.Serve()
				converse(t, script, &onDaemon{w, w.Ticket("Ticket t1")})
			})
		})
	}
}

// converse does what each unindented line says, and holds the result against the lines below it.
func converse(t *testing.T, script string, ticket contractTicket) {
	var got strings.Builder
	for line := range strings.Lines(script) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(line, " ") {
			continue
		}
		got.WriteString(line)
		before, answer := ticket.latest(), ""
		switch verb {
		case "#":
		case "drag":
			ticket.drag(rest)
		case "fire":
			ticket.fire()
		case "after":
			d, err := time.ParseDuration(rest)
			if err != nil {
				t.Fatal(err)
			}
			ticket.pass(d)
		default:
			answer = ticket.say(strings.TrimSuffix(verb, ":"), rest)
		}
		for line := range strings.Lines(answer) {
			fmt.Fprintln(&got, " ", strings.TrimSpace(line))
		}
		if now := ticket.latest(); now != before {
			fmt.Fprintln(&got, "  →", now)
		}
	}
	if diff := cmp.Diff(script, got.String()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// failureOf makes the script "false" fail, as it would.
func failureOf(e run.Effect) string {
	if e.Script != nil && slices.Contains(e.Script.Argv, "false") {
		return "exit status 1"
	}
	return ""
}

func describeRun(number int, state string, questions []string) string {
	return strings.TrimSpace(fmt.Sprintf("run %d %s %s", number, state, strings.Join(questions, " ")))
}

type inMemory struct {
	t        *testing.T
	playbook *books.Playbook
	host     *memory.Host // nil until the first deed
	answer   []string
}

func parseCommand(text string) (run.Command, bool) { return command.ParseText(text, []string{"!"}) }

// do starts with what is given, or else goes on with a later deed.
func (m *inMemory) do(g memory.Given, later func() error) string {
	m.answer = nil
	if m.host == nil {
		if g.Event.Type != run.OnCron { // a schedule brings its own ticket
			g.Ticket.List.Name = "Releases"
		}
		g.Groups = map[string][]string{"releasers": {"ana@example.com", "ben@example.com"}, "guests": {"gus@example.com"}}
		m.host = m.playbook.StandIn(g, memory.Options{Parse: parseCommand, Now: time.Now(), Answered: m.answered})
		later = func() error { return m.host.Start(m.t.Context()) }
	}
	err := later()
	for due := m.host.Take(); len(due) > 0 && err == nil; due = append(due[1:], m.host.Take()...) {
		result := run.Result{Key: due[0].Key, Outcome: run.Done, Output: []byte("{}")}
		if memory.Simulates(due[0]) {
			result = m.host.Perform(due[0])
		} else if why := failureOf(due[0]); why != "" {
			result.Outcome, result.Error = run.Errored, why
		}
		err = m.host.Signal(m.t.Context(), result)
	}
	if refusal, ok := errors.AsType[run.Refusal](err); ok {
		return byName.Replace(string(refusal))
	} else if err != nil {
		m.t.Fatal(err)
	}
	return strings.Join(m.answer, "\n")
}

// byName stands in for the workspace, which knows what people are called.
var byName = strings.NewReplacer("ana@example.com", "Ana", "ben@example.com", "Ben")

func (m *inMemory) answered(answer host.Answer) {
	for _, line := range answer {
		if line.Card != nil {
			line.Text = card.Headline(*line.Card)
		}
		m.answer = append(m.answer, strings.TrimSpace(line.Code+"  "+line.Text))
	}
}

func (m *inMemory) say(who, text string) string {
	who += "@example.com"
	return m.do(memory.Given{Comment: text, Setting: memory.Setting{By: who}}, func() error {
		c, _ := parseCommand(text)
		return m.host.Steer(m.t.Context(), who, c)
	})
}

func (m *inMemory) drag(status string) {
	m.do(memory.Given{Event: memory.Event{Type: run.OnMoved, From: "to do", To: status}}, func() error {
		return m.host.Change(m.t.Context(), memory.Ticket{Status: status})
	})
}

func (m *inMemory) fire() { m.do(memory.Given{Event: memory.Event{Type: run.OnCron}}, nil) }

func (m *inMemory) pass(d time.Duration) {
	m.do(memory.Given{}, func() error { return m.host.Pass(m.t.Context(), m.host.Now().Add(d)) })
}

func (m *inMemory) latest() string {
	if m.host == nil || m.host.Run().State == "" {
		return ""
	}
	r := m.host.Run()
	var questions []string
	for _, w := range r.Waits() {
		questions = append(questions, w.Question)
	}
	return describeRun(r.Number, string(r.State), questions)
}

type onDaemon struct {
	w      *simtest.World
	ticket string
}

// atRest is long enough for a few steps.
const atRest = 2 * time.Minute

func (d *onDaemon) say(who, text string) string {
	people := map[string]clickupsim.Person{"ana": d.w.Ana, "ben": d.w.Ben, "cem": d.w.Cem, "gus": d.w.Gus}
	answer := d.w.AwaitAnswer(people[who].Comment(d.ticket, text))
	d.w.Sleep(atRest)
	if answer.Run != nil {
		return ""
	}
	_, text, _ = strings.Cut(answer.Text, "\n") // the first line quotes the command
	return text
}

func (d *onDaemon) drag(status string) {
	d.w.Sleep(atRest)
	d.w.Ana.Drag(d.ticket, status)
	d.w.Sleep(atRest)
}

func (d *onDaemon) fire() {
	d.ticket = d.w.Await("", "job", "waiting").Ticket()
}

func (d *onDaemon) pass(length time.Duration) { d.w.Sleep(length) }

func (d *onDaemon) latest() string {
	r := d.w.Latest(d.ticket, "job")
	if r == nil {
		return ""
	}
	var questions []string
	for _, s := range r.Run.Steps {
		if s.Wait != nil {
			questions = append(questions, s.Wait.Question)
		}
	}
	return describeRun(r.Run.Number, r.Run.State, questions)
}
