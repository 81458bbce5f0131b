package worker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/statebus/command"
)

// endedShown is how many ended runs !status lists.
const endedShown = 3

// item returns a list item of something to type, and what that does.
func item(code, text string) clickup.Line {
	spans := []clickup.Span{{Text: code, Code: true}}
	if text != "" {
		spans = append(spans, clickup.Span{Text: "  " + text})
	}
	return clickup.Line{Kind: clickup.Bullet, Spans: spans}
}

func bullet(text string) clickup.Line {
	return clickup.Line{Kind: clickup.Bullet, Spans: []clickup.Span{{Text: text}}}
}

// startable returns one trigger for each way in which a person can start a
// playbook on this ticket.
func (w *worker) startable(who run.Person) []catalog.Trigger {
	var triggers []catalog.Trigger
	for _, p := range w.Catalog.Current().Playbooks {
		for _, t := range w.manual(p) {
			if who.In(t.Trigger.Allow) {
				triggers = append(triggers, t)
			}
		}
	}
	return triggers
}

// may reports whether a person could give a control word to any run right now.
func (w *worker) may(who run.Person, word string) bool {
	return slices.ContainsFunc(w.runs, func(l *live) bool {
		return (l.open() || w.retryable(l)) && l.playbook != nil && playbooks.Accepts(l.Run, word) && l.playbook.May(l.Run, word, who)
	})
}

// help lists what the person who asks can do on this ticket.
func (w *worker) help(ctx context.Context, r request) error {
	var start, now, other clickup.Body
	for _, t := range w.startable(r.by) {
		word := t.Trigger.Word
		if !slices.ContainsFunc(t.Playbook.Triggers(), func(t playbooks.Trigger) bool { return t.Type == run.OnCommand }) {
			word = "run " + t.Name()
		}
		start = append(start, item(strings.TrimSpace(r.Prefix+word+" "+t.Trigger.Usage), t.Playbook.Description()))
	}
	var later []string
	for _, word := range command.Words() {
		line := item(strings.TrimSpace(r.Prefix+word.Name+" "+word.Args), word.Help)
		switch {
		case word.Steers && w.may(r.by, word.Name):
			now = append(now, line)
		case word.Steers:
			later = append(later, r.Prefix+word.Name)
		case word.Name != "run" || len(start) > 0:
			other = append(other, line)
		}
	}
	if len(start)+len(now) == 0 && !r.by.In(nil) {
		return refuse("You cannot start or steer a playbook here. Members of the workspace can, and whoever a playbook allows by name.")
	}
	var body clickup.Body
	for _, part := range []struct {
		title string
		lines clickup.Body
	}{{"You can start:", start}, {"For the runs on this ticket:", now}, {"At any time:", other}} {
		if len(part.lines) > 0 {
			body = slices.Concat(body, clickup.Text(part.title), part.lines)
		}
	}
	if len(start) == 0 {
		body = append(clickup.Text("There is no playbook that you can start here."), body...)
	}
	return w.replyWith(ctx, r, append(body, clickup.Text("When a run calls for it: "+strings.Join(later, ", ")+".")...))
}

// status says where the ticket's runs stand. It does not repeat their questions,
// which count only as their own cards show them.
func (w *worker) status(ctx context.Context, r request) error {
	involved := slices.ContainsFunc(command.Words(), func(word command.Word) bool { return w.may(r.by, word.Name) })
	if !r.by.In(nil) && !involved && len(w.startable(r.by)) == 0 {
		return refuse("Only members of the workspace, and whoever a playbook allows by name, may use %s.", r.typed())
	}
	var body clickup.Body
	for i, l := range w.runs {
		if !l.open() && i < len(w.runs)-endedShown {
			continue
		}
		if err := w.resume(ctx, l); err != nil {
			return err
		}
		body = append(body, standing(l, r.Prefix)...)
	}
	if len(body) == 0 {
		body = clickup.Text(fmt.Sprintf("No playbook has run on this ticket. Type %shelp to see what you can start.", r.Prefix))
	}
	if w.Home.Settings().Paused {
		body = append(body, clickup.Text("docket is paused, so no step starts. See "+w.Home.Task.URL)...)
	}
	return w.replyWith(ctx, r, body)
}

func standing(l *live, prefix string) clickup.Body {
	if l.abandoned && !l.State.Ended() {
		return clickup.Text(fmt.Sprintf("%s %s · run %d · abandoned: its last records are missing, and it will not go on", l.Playbook.Name, l.Playbook.Version, l.Number))
	}
	body := clickup.Text(card.Headline(l.Run))
	for _, s := range l.Steps {
		switch {
		case !l.open():
		case s.Wait != nil && s.Wait.For == run.ForApproval:
			body = append(body, bullet(fmt.Sprintf("%s waits for %sapprove or %[2]sreject", s.Path, prefix)))
		case s.Wait != nil && s.Wait.For == run.ForAnswer:
			body = append(body, bullet(fmt.Sprintf("%s waits for %sanswer", s.Path, prefix)))
		case s.Wait != nil || s.Effect != "":
			body = append(body, bullet(s.Path+" is "+string(s.Status)))
		}
	}
	if l.Held != "" {
		body = append(body, bullet(l.Held))
	}
	if h := l.Halt; h != nil && len(h.Next) > 0 && !l.abandoned {
		why := strings.TrimSuffix(strings.TrimPrefix(h.Step+": "+h.Reason, ": "), ": ")
		body = append(body, bullet(strings.TrimSpace(text.Bytes.Head(why, 300)+" (next: "+prefix+strings.Join(h.Next, " or "+prefix)+")")))
	}
	return body
}
