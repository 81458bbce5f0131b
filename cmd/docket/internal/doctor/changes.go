package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"docket/clickup"
	"docket/internal/retry"
)

// change is something that may or may not move a ticket's date_updated.
type change struct {
	what string
	do   func(*exam, context.Context, clickup.Comment) error // the comment is docket's own

	vital  bool   // docket cannot work if it is silent
	silent string // what follows if it is
	loud   string // and if it is not
	denied string // what follows if ClickUp refuses it
}

const byScan = "; triggers find it by the slow background scan"

var experiments = []change{
	{what: "a comment", vital: true, do: func(e *exam, ctx context.Context, _ clickup.Comment) error {
		_, err := e.post(ctx, "Does this change date_updated?")
		return err
	}},
	{what: "a new status", vital: true, do: func(e *exam, ctx context.Context, _ clickup.Comment) error { return e.drag(ctx) }},
	{
		what:   "a threaded reply",
		silent: "; docket finds one late, and only on a ticket with an open or just-failed run, so type commands as new comments",
		do: func(e *exam, ctx context.Context, c clickup.Comment) error {
			return e.survey.Client.Reply(ctx, c.ID, "And this?")
		},
	},
	{
		what:   "editing a comment",
		loud:   "; each step of a run costs one more read",
		denied: ", so every step of a run posts a comment",
		do: func(e *exam, ctx context.Context, c clickup.Comment) error {
			return e.survey.Client.Edit(ctx, c.ID, clickup.Text("This is edited."))
		},
	},
	{what: "an attachment", do: func(e *exam, ctx context.Context, _ clickup.Comment) error {
		_, err := e.survey.Client.Attach(ctx, e.scratch.ID, "probe.txt", []byte("probe\n"))
		return err
	}},
	{
		what:   "a tag",
		silent: byScan,
		denied: ", so steps cannot tag, and the config must name the home ticket",
		do: func(e *exam, ctx context.Context, _ clickup.Comment) error {
			return e.survey.Client.Tag(ctx, e.scratch.ID, "docket-probe")
		},
	},
	{what: "a custom field", silent: byScan, denied: ", so steps cannot set fields", do: (*exam).setField},
	{what: "a move to another list", silent: byScan, denied: ", so steps cannot move tickets", do: (*exam).move},
}

// untried says why a change cannot be made in this workspace.
type untried struct{ error }

func (e *exam) setField(ctx context.Context, _ clickup.Comment) error {
	values := map[string]string{"short_text": `"probe"`, "text": `"probe"`, "number": "1", "checkbox": "true"}
	for _, f := range e.scratch.Fields {
		value := []byte(values[f.Type])
		if f.Type == "drop_down" && len(f.Options) > 0 {
			value, _ = json.Marshal(f.Options[0].Name) // a string always encodes
		}
		if len(value) > 0 && f.Value == nil {
			return e.survey.Client.SetField(ctx, e.scratch.ID, f, value)
		}
	}
	return untried{errors.New("the list has no empty field for text, a number or a choice")}
}

func (e *exam) move(ctx context.Context, _ clickup.Comment) error {
	if len(e.scratch.lists) < 2 {
		return untried{errors.New("it takes a second list")}
	}
	// A move that had to change the status too would prove nothing.
	for _, to := range e.scratch.lists[1:] {
		if _, kept := to.Status(e.scratch.Status.Name); kept {
			return e.survey.Client.Move(ctx, e.scratch.Task, to)
		}
	}
	return untried{fmt.Errorf("no other list has the status %q", e.scratch.Status.Name)}
}

// changes finds out what the poll can see.
func (e *exam) changes(ctx context.Context) {
	own, err := e.post(ctx, "This is to be edited.")
	if e.failed(err) || e.failed(retry.Sleep(ctx, e.margin())) {
		return
	}
	var updated time.Time
	moved := func() (bool, error) {
		t, err := e.survey.Client.Task(ctx, e.scratch.ID)
		if err != nil || !t.Updated.After(updated) {
			return false, err
		}
		updated = t.Updated
		return true, nil
	}
	if _, err := e.eventually(ctx, moved); e.failed(err) {
		return
	}
	for _, c := range experiments {
		// Two changes in one millisecond would look like one.
		if e.failed(retry.Sleep(ctx, 10*time.Millisecond)) {
			return
		}
		if err := briefly.Do(ctx, clickup.Transient, func() error { return c.do(e, ctx, own) }); err != nil {
			e.refused(c, err)
			continue
		}
		loud, err := e.eventually(ctx, moved)
		switch {
		case e.failed(err):
			return
		case loud:
			e.ok("%s changes date_updated%s", c.what, c.loud)
		case c.vital:
			e.fail(c.what+" leaves date_updated alone, so the poll cannot see it", "no setting helps; docket cannot serve this workspace")
		case c.silent != "":
			e.note("%s leaves date_updated alone%s", c.what, c.silent)
		default:
			e.ok("%s leaves date_updated alone", c.what)
		}
	}
}

func (e *exam) refused(c change, err error) {
	if _, impossible := errors.AsType[untried](err); impossible {
		e.note("%s was not tried: %v", c.what, err)
	} else if c.vital || clickup.Transient(err) {
		e.failed(err)
	} else {
		e.warn(fmt.Sprintf("ClickUp refuses %s (%v)%s", c.what, err, c.denied), "check the rights of the token's user, and the limits of the plan")
	}
}
