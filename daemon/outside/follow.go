package outside

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
	"docket/statebus"
	"docket/statebus/card"
)

// The states of an [Outcome] that has no run.
const (
	Posted     = "posted"     // nobody has waited for an answer
	Unanswered = "unanswered" // no docket has answered so far
	Answered   = "answered"   // the command is done, and was for no run
	Refused    = "refused"
	NoRun      = "none" // the ticket has none
	Lost       = "lost" // the run's newest record is gone
)

// Outcome is what has come of a comment, or where a run stands.
type Outcome struct {
	Ticket  string `json:"ticket"`
	URL     string `json:"url"`
	Comment string `json:"comment,omitempty"` // the id of what was said

	State    string   `json:"state"` // a run's, or one of the constants
	Playbook string   `json:"playbook,omitempty"`
	Version  string   `json:"version,omitempty"`
	Run      int      `json:"run,omitempty"`
	Needs    string   `json:"needs,omitempty"` // "approval", "answer", or for a halted run "person"
	Output   run.JSON `json:"output"`          // the playbook's, once the run has succeeded

	Text     string `json:"text,omitempty"` // the run's card, or docket's answer
	Verified bool   `json:"verified"`       // whether the records were checked with the key
	Note     string `json:"note,omitempty"` // what is missing or in doubt
}

// Good reports whether all that was asked for has been done.
func (o Outcome) Good() bool {
	return o.State == Posted || o.State == Answered || o.State == string(run.Succeeded)
}

// Open reports whether more may come of it.
func (o Outcome) Open() bool {
	return o.State == Unanswered || o.Run > 0 && !run.State(o.State).Ended()
}

// silence is how long a daemon may take to answer before that is worth a word.
const silence = 30 * time.Second

// promptly is how soon a daemon usually answers.
const promptly = 3 * time.Second

// follower adds up the reads of a ticket for one comment or one run.
type follower struct {
	ticket *ticket
	ledger *statebus.Ledger
	texts  map[string]string // of the comments with a record, by id
	unread bool              // there are records that this reader cannot open
	whole  bool              // a read has gone back to the first comment

	said      clickup.Comment // zero if it follows a run
	isCommand bool
	mayAnswer bool            // it may be for a run's question
	answer    *statebus.Entry // the notice that answers it
	run       string          // or the id of the run that does
}

func (t *ticket) follower() *follower {
	return &follower{ticket: t, ledger: t.bus.Ledger(t.id), texts: map[string]string{}}
}

// take adds a read. Without the key, only the records that members have posted are believed.
func (f *follower) take(ctx context.Context, page statebus.Page) error {
	f.whole = f.whole || page.From.IsZero()
	for _, e := range slices.Backward(page.Entries) {
		if e.Record == nil {
			f.unread = f.unread || errors.Is(e.Err, statebus.ErrKey) && !e.Date.Before(f.said.Date)
			continue
		}
		if !f.ticket.verifies() {
			if member, err := f.ticket.isMember(ctx, e.Author.ID); err != nil {
				return err
			} else if !member || e.Date.Before(f.ticket.task.Created) { // or it came with a duplicate
				continue
			}
		}
		f.ledger.Take(e)
		f.texts[e.ID] = e.Shown()
		if f.said.ID != "" && f.run == "" {
			f.match(e)
		}
	}
	return nil
}

// match notes a record that has come of what was said.
func (f *follower) match(e statebus.Entry) {
	r, answers := e.Record.Run, slices.Contains(e.Record.Answers, f.said.ID)
	switch {
	case r != nil && (answers || r.Event.Type == run.OnCommented && r.Event.At.Equal(f.said.Date)):
		f.run = r.ID
	case answers && e.Record.Folded != nil:
		f.run = e.Record.Folded.Run
	case answers:
		f.answer = &e
	}
}

// since returns the date of the oldest comment that may still change. An answer shows on the
// card that asked, which any number of comments may have buried. So if the newest comments
// show nothing of one, the whole ticket is read, once.
func (f *follower) since() time.Time {
	if s, ok := f.ledger.Run(f.run); ok {
		return s.Date
	}
	since := f.said.Date
	if !f.mayAnswer {
		return since
	} else if !f.whole && time.Since(f.ticket.pace.began) > promptly {
		return time.Time{}
	}
	for _, s := range f.ledger.Runs() {
		if s.Run.Question() != nil && s.Date.Before(since) {
			since = s.Date
		}
	}
	return since
}

// settled reports whether there is no more to wait for.
func (f *follower) settled(patient bool) bool {
	s, ok := f.ledger.Run(f.run)
	if !ok {
		return f.answer != nil
	}
	return s.Folded == nil && (s.Run.State.Ended() || !patient && needs(s.Run) != "")
}

func needs(r *run.Run) string {
	switch q := r.Question(); {
	case r.State == run.Escalated || r.State == run.Paused:
		return "person"
	case q != nil:
		return string(q.For)
	}
	return ""
}

// follow reads the ticket until the outcome is settled or the deadline has passed.
func (f *follower) follow(ctx context.Context, deadline time.Time, patient bool) (Outcome, error) {
	began, told := time.Now(), ""
	_, err := f.ticket.watch(ctx, deadline, f.since, func(page statebus.Page) (bool, error) {
		if err := f.take(ctx, page); err != nil || f.settled(patient) {
			return err == nil, err
		}
		news := told
		if s, ok := f.ledger.Run(f.run); ok && s.Folded == nil {
			news = card.Headline(*s.Run)
		} else if !ok && time.Since(began) > silence {
			news = "No docket has answered so far."
		}
		if news != told {
			told = news
			f.ticket.opt.Progress(news)
		}
		return false, nil
	})
	if ctx.Err() != nil || err != nil && !clickup.Transient(err) && !errors.Is(err, context.DeadlineExceeded) {
		return Outcome{}, err
	}
	return f.report(ctx, err), nil
}

// report returns the outcome so far. Trouble is why the last read has failed, if it has.
func (f *follower) report(ctx context.Context, trouble error) Outcome {
	t := f.ticket
	o := Outcome{Ticket: t.id, URL: t.task.URL, Comment: f.said.ID, Verified: t.verifies()}
	switch s, ok := f.ledger.Run(f.run); {
	case ok:
		f.describe(ctx, s, &o)
	case f.answer != nil && f.answer.Record.Done:
		o.State, o.Text = Answered, f.answer.Shown()
	case f.answer != nil:
		o.State, o.Text = Refused, f.answer.Shown()
	case f.said.ID == "":
		o.State = NoRun
	case f.isCommand:
		o.State, o.Note = Unanswered, "No docket has answered. Is one running, and does it watch this ticket's list? "+
			"The command stays on the ticket for it, so do not repeat it."
	default:
		o.State, o.Note = Unanswered, "No docket has answered. The text is no control word, and has started no run."
	}
	if f.unread && o.Run == 0 && f.answer == nil {
		o.Note += " The ticket has records that cannot be opened without their key."
	}
	if trouble != nil {
		o.Note += fmt.Sprintf(" This may be out of date, since the last read has failed: %v.", trouble)
	}
	o.Note = strings.TrimSpace(o.Note)
	return o
}

func (f *follower) describe(ctx context.Context, s statebus.Snapshot, o *Outcome) {
	r := s.Run
	o.Playbook, o.Version, o.Run = r.Playbook.Name, r.Playbook.Version, r.Number
	o.State, o.Needs, o.Text = string(r.State), needs(r), f.texts[s.Comment]
	switch {
	case s.Folded != nil:
		o.State, o.Needs, o.Note = Lost, "person", "The run's newest record is deleted, or not listed yet."
	case r.State != run.Succeeded:
	case r.Confidential:
		o.Note = "The run is confidential, so only docket inspect, with the key, shows its output."
	case !s.OutputSpilled():
		o.Output = r.Output
	case !f.ticket.verifies():
		o.Note = "The output is too large for the run's record, and the attachment that has it takes the key. " +
			"Have the playbook return less, or attach a file."
	default:
		whole, err := get(ctx, f.ticket.session, func(ctx context.Context) (run.Run, error) { return f.ledger.Load(ctx, s) })
		if o.Output = whole.Output; err != nil {
			o.Note = fmt.Sprintf("The output cannot be read: %v.", err)
		}
	}
}
