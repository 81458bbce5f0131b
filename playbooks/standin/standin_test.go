package standin_test

import (
	"errors"
	"testing"
	"testing/fstest"
	"time"

	"docket/playbooks"
	"docket/playbooks/run"
	"docket/playbooks/standin"
	"docket/statebus/command"
)

// own is a playbook as a program written for the first release may bring one.
type own struct{ *playbooks.Playbook }

func (own) People() []string { return nil }

func (p own) Open(o standin.Opening, s run.Scene) (run.Run, error) {
	if o.Command.Word == "other" {
		return run.Run{}, run.Refusal("not mine")
	}
	o.Event.By.Role = run.Member
	return p.Start(playbooks.Cause{ID: "r", Number: 1, Trigger: p.Manual(), Event: o.Event}, s)
}

func TestAProgramsOwnPlaybookStillRuns(t *testing.T) {
	const source = "apiVersion: docket/v1\nkind: Playbook\nname: ask\nversion: 1.0.0\nsteps: [{ id: sure, approval: Go? }]\n"
	p, faults := playbooks.Parse(fstest.MapFS{"ask.yaml": {Data: []byte(source)}}, "ask.yaml", ".", nil)
	if p == nil {
		t.Fatal(faults)
	}
	options := standin.Options{
		Now:   time.Now(),
		Parse: func(text string) (run.Command, bool) { return command.ParseText(text, []string{"!"}) },
	}
	moved := standin.Event{Type: run.OnMoved, To: "ready"}
	for _, given := range []standin.Given{{}, {Comment: "!anything"}, {Comment: "hello"}, {Event: moved}} {
		h := standin.New(own{p}, given, options)
		err := errors.Join(h.Start(t.Context()), h.Steer(t.Context(), "", run.Command{Word: "approve"}))
		if err != nil || h.Run().State != run.Succeeded {
			t.Errorf("%+v: %s, %v", given, h.Run().State, err)
		}
	}
	if err := standin.New(own{p}, standin.Given{Comment: "!other"}, options).Start(t.Context()); !errors.Is(err, run.Refusal("not mine")) {
		t.Errorf("got %v", err)
	}
}
