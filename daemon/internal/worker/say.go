package worker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"docket/clickup"
	"docket/statebus"
)

const (
	capTopic = "cap"

	// noticesPerRun relates the cap on notices to the cap on runs.
	noticesPerRun = 3
	// maxHushed is how many commands one comment about a cap answers.
	maxHushed = 100
)

// hush keeps docket from feeding a loop with another bot. Past a cap, it answers
// by editing one comment, which triggers nobody.
type hush struct {
	notices []time.Time // within the last hour
	slot    statebus.Slot
	answers []string
}

// reply answers a command with a text.
func (w *worker) reply(ctx context.Context, r request, text string) error {
	return w.replyWith(ctx, r, clickup.Text(text))
}

// replyWith answers a command. The first line quotes it, since the answer may be
// several comments further down.
func (w *worker) replyWith(ctx context.Context, r request, body clickup.Body) error {
	if r.remark != nil {
		r.remark.Answer.Text = body
	}
	return w.post(ctx, statebus.Draft{Text: append(clickup.Body{r.quote()}, body...), Record: statebus.Record{Answers: []string{r.message.ID}}})
}

// say posts a notice about an event.
func (w *worker) say(ctx context.Context, rec statebus.Record, text string) error {
	return w.post(ctx, statebus.Draft{Text: clickup.Text("⚠ " + text), Record: rec})
}

func (w *worker) post(ctx context.Context, d statebus.Draft) error {
	h := &w.hush
	h.notices = slices.DeleteFunc(h.notices, func(t time.Time) bool { return time.Since(t) >= time.Hour })
	if len(h.notices) >= noticesPerRun*max(w.Config.MaxRunsPerHour, 20) {
		return w.sayCapped(ctx, d.Record.Answers)
	}
	_, err := w.ledger.Say(ctx, statebus.Slot{}, d)
	if err == nil {
		h.notices = append(h.notices, time.Now())
	}
	return err
}

// sayCapped says, once in an hour, that the ticket has reached its cap, and answers
// the given commands with that.
func (w *worker) sayCapped(ctx context.Context, commands []string) error {
	h := &w.hush
	said := w.now().Sub(w.ledger.Raised(capTopic)) < time.Hour
	if said && len(commands) == 0 {
		return nil
	}
	if !said || len(h.answers) >= maxHushed {
		h.slot, h.answers = statebus.Slot{}, nil
	}
	answers := slices.Concat(h.answers, commands)
	text := fmt.Sprintf("⚠ This ticket has reached its limit of %d runs, or of %d answers, in an hour, so docket starts no more for now. "+
		"If playbooks or bots keep triggering each other, break the loop; otherwise try again later, or raise maxRunsPerHour.",
		w.Config.MaxRunsPerHour, noticesPerRun*max(w.Config.MaxRunsPerHour, 20))
	if len(answers) > 0 {
		text += fmt.Sprintf("\nCommands turned down so far: %d.", len(answers))
	}
	w.log.Warn("the ticket has reached its hourly cap")
	var err error
	h.slot, err = w.ledger.Say(ctx, h.slot, statebus.Draft{Text: clickup.Text(text), Record: statebus.Record{Topic: capTopic, Answers: answers}})
	if err == nil {
		h.answers = answers
	}
	return err
}

// prefix returns what docket puts before the control words that it suggests.
func (p *Pool) prefix() string { return p.Config.CommandPrefixes[0] }

func (p *Pool) date(t time.Time) string { return t.In(p.Config.Timezone).Format("Mon 2 Jan 15:04 MST") }
