package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/daemon/outside"
	"docket/internal/text"
	"docket/playbooks/host"
	"docket/statebus/command"
)

const (
	usualWait   = 30 * time.Second // well under the minute after which some clients give a call up
	longestWait = 10 * time.Minute
	longestText = 3000 // characters of a card
)

// runResult is what the tools for runs return.
type runResult struct {
	State    string `json:"state" jsonschema:"queued, running, waiting, paused or escalated while open; succeeded, failed, rejected or cancelled at the end. Without a run: unanswered, answered, none or lost."`
	Run      int    `json:"run,omitempty" jsonschema:"The run's number on its ticket."`
	Needs    string `json:"needs,omitempty" jsonschema:"approval, answer or person"`
	Next     string `json:"next,omitempty" jsonschema:"What you can do now."`
	URL      string `json:"url"`
	Verified bool   `json:"verified" jsonschema:"False if the ticket's records were read without the signing key."`
	Notice   string `json:"notice"`
	Data     struct {
		Playbook string `json:"playbook,omitempty"`
		Text     string `json:"text,omitempty" jsonschema:"The run's card, or docket's answer."`
		Output   any    `json:"output,omitempty" jsonschema:"The playbook's output."`
	} `json:"data"`
}

func resultOf(o outside.Outcome, err error) (runResult, error) {
	r := runResult{State: o.State, Run: o.Run, Needs: o.Needs, URL: o.URL, Verified: o.Verified, Notice: notice}
	r.Data.Playbook, r.Data.Text = o.Playbook, text.Head(o.Text, longestText)
	if o.Output != nil {
		r.Data.Output = o.Output
	}
	switch {
	case o.State == outside.Refused:
		data, _ := json.Marshal(r) // It holds only text.
		return r, fmt.Errorf("docket has refused the command: %s", data)
	case o.Needs == "answer":
		r.Next = "If you know the answer to the question in data.text, call answer."
	case o.Needs != "":
		r.Next = "Only a person can take this on. Give your user the url, and call status later."
	case o.Open():
		r.Next = "Call status with wait_seconds to follow it."
	}
	r.Next = strings.TrimSpace(o.Note + " " + r.Next)
	return r, err
}

// waiting returns how long a call follows its run. A command always gets time for its answer.
func waiting(seconds int, otherwise time.Duration) outside.Wait {
	if seconds <= 0 {
		return outside.Wait{For: otherwise}
	}
	return outside.Wait{For: time.Duration(min(seconds, int(longestWait.Seconds()))) * time.Second}
}

// refusePersonal refuses a text in which a line begins with a word that is only for people.
func refusePersonal(c *outside.Client, s string) error {
	for line := range strings.Lines(s) {
		typed, _ := command.ParseText(line, []string{"!", "/", c.Prefix()})
		if word, _ := host.LookUp(typed.Word); word.Personal {
			return fmt.Errorf("an agent can never %s; ask your user to write that on the ticket", word.Name)
		}
	}
	return nil
}

type startArgs struct {
	Ticket   string         `json:"ticket" jsonschema:"The ticket's id or URL."`
	Playbook string         `json:"playbook" jsonschema:"A name from list_playbooks."`
	Input    map[string]any `json:"input,omitempty" jsonschema:"Its input by name, as in {\"service\": \"api\"}."`
	DryRun   bool           `json:"dry_run,omitempty" jsonschema:"Only describe the steps that would change something."`
	Wait     int            `json:"wait_seconds,omitempty" jsonschema:"How long to follow it: 30 by default, 600 at most."`
}

func start(ctx context.Context, c *outside.Client, in startArgs) (runResult, error) {
	if err := refusePersonal(c, in.Playbook); err != nil {
		return runResult{}, err
	} else if word, _ := host.LookUp(in.Playbook); word.Personal && word.Reserved {
		return runResult{}, refusePersonal(c, "!"+in.Playbook)
	} else if !text.IsWord(in.Playbook) {
		return runResult{}, errors.New("playbook takes only a name from list_playbooks; its arguments go in input")
	}
	words := []string{c.Prefix() + host.ByName, in.Playbook}
	for _, key := range slices.Sorted(maps.Keys(in.Input)) {
		value, isText := in.Input[key].(string)
		if !isText {
			data, _ := json.Marshal(in.Input[key]) // It has just been JSON.
			value = string(data)
		}
		argument := key + "=" + text.Argument(value)
		if typed, _ := command.ParseText("!x "+key+"=x", []string{"!"}); len(typed.Args) != 1 || typed.Args[0].Key != key {
			return runResult{}, fmt.Errorf("%.60q cannot be the name of an input; list_playbooks shows those", key)
		}
		words = append(words, argument)
	}
	if in.DryRun {
		words = append(words, "--dry-run")
	}
	line := strings.Join(words, " ")
	if text.Chars.Len(line) > command.MaxLine {
		return runResult{}, fmt.Errorf("the input is longer than the %d characters of a command; pass a link in place of long text", command.MaxLine)
	}
	return resultOf(c.Say(ctx, in.Ticket, line, waiting(in.Wait, usualWait)))
}

type statusArgs struct {
	Ticket string `json:"ticket" jsonschema:"The ticket's id or URL."`
	Run    int    `json:"run,omitempty" jsonschema:"The run's number. By default, the latest."`
	Wait   int    `json:"wait_seconds,omitempty" jsonschema:"Wait up to this long for the run to end or to need somebody; 600 at most."`

	Patient bool `json:"patient,omitempty" jsonschema:"Go on waiting while the run needs a person, as for an approval."`
}

func status(ctx context.Context, c *outside.Client, in statusArgs) (runResult, error) {
	wait := waiting(in.Wait, 0)
	wait.Patient = in.Patient
	return resultOf(c.Status(ctx, in.Ticket, in.Run, wait))
}

type answerArgs struct {
	Ticket string `json:"ticket" jsonschema:"The ticket's id or URL."`
	Answer string `json:"answer" jsonschema:"The answer, in the form that the run's card shows, without the control word."`
	Run    int    `json:"run,omitempty" jsonschema:"The run's number. It is needed if several ask."`
	Wait   int    `json:"wait_seconds,omitempty" jsonschema:"How long to follow it: 30 by default, 600 at most."`
}

func answer(ctx context.Context, c *outside.Client, in answerArgs) (runResult, error) {
	if err := refusePersonal(c, in.Answer); err != nil {
		return runResult{}, err
	}
	return resultOf(c.Answer(ctx, in.Ticket, in.Run, in.Answer, waiting(in.Wait, usualWait)))
}

type cancelArgs struct {
	Ticket string `json:"ticket" jsonschema:"The ticket's id or URL."`
	Run    int    `json:"run,omitempty" jsonschema:"The run's number. It is needed if several are open."`
}

func cancel(ctx context.Context, c *outside.Client, in cancelArgs) (runResult, error) {
	line := c.Prefix() + "cancel"
	if in.Run != 0 {
		line += fmt.Sprint(" ", in.Run)
	}
	return resultOf(c.Say(ctx, in.Ticket, line, outside.Wait{For: usualWait}))
}
