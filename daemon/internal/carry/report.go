package carry

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"docket/clickup"
	"docket/internal/retry"
	"docket/internal/text"
	"docket/playbooks/run"
	"docket/statebus"
)

const (
	// pollsPerLook is how often the ticket of an orphan is read while that is running.
	pollsPerLook = 5
	// shown is how many characters of an output, and of a log, a notice has.
	shown = 600
)

// report says on an orphan's ticket that it is still running, and later how it has ended.
// It needs no lease, since it writes no run. Meanwhile it stops the step if a person decides.
func (st *Step) report(ctx context.Context) error {
	ctx = clickup.WithClass(ctx, clickup.Write)
	records := lookout{step: st, ledger: st.Bus.Ledger(st.Claimant.Ticket)}
	look := func() (fate, error) { return records.fate(ctx) }
	var running statebus.Slot
	for {
		ended := st.ended()
		fate, err := retry.Get(ctx, retry.Background, statebus.LogPassing(st.Log), look)
		if err != nil {
			return st.unreported(err)
		}
		switch {
		case ended && running.Comment == "" && fate == recorded:
			return nil // The run's card says it all.
		case ended && st.lasts && fate == inFlight:
			return nil // Whoever has the lease takes the result from the Job.
		case ended:
			return st.sayEnded(ctx, running)
		case fate == passed:
			st.stop(run.ErrCalledOff)
		case running.Comment == "" && !st.lasts && !st.ended():
			if running, err = st.say(ctx, running, st.stillRunning()); err != nil {
				return st.unreported(err)
			}
		}
		select {
		case <-st.done:
		case <-time.After(pollsPerLook * st.all.poll):
		}
	}
}

// lookout follows the records of an orphan's run.
type lookout struct {
	step   *Step
	ledger *statebus.Ledger

	last statebus.Snapshot // the newest record so far
	run  run.Run           // what that holds, with the step if that can be had
}

// fate reads what the run's newest record says of the step.
func (l *lookout) fate(ctx context.Context) (fate, error) {
	if err := l.ledger.Read(ctx, l.last.Date); err != nil {
		return undecided, err
	}
	s, ok := l.ledger.Run(l.step.Run.ID)
	if !ok || s.Folded != nil {
		return undecided, nil
	}
	if s.Rank != l.last.Rank {
		l.last, l.run = s, *s.Run
	}
	if s.Abridged() && l.step.in(&l.run).Path == "" {
		switch whole, err := l.ledger.Load(ctx, s); {
		case err == nil:
			l.run = whole
		case statebus.Passing(err): // After any other, the step counts as undecided.
			return undecided, err
		}
	}
	return l.step.fateIn(&l.run), nil
}

// unreported lets the step end whose ticket is beyond reach, and returns err.
func (st *Step) unreported(err error) error {
	if errors.Is(err, clickup.ErrDeleted) {
		st.cancel(run.ErrCalledOff)
	}
	<-st.done
	return err
}

// sayEnded posts the result, so that watchers hear of it, and then corrects the first notice.
func (st *Step) sayEnded(ctx context.Context, running statebus.Slot) error {
	_, err := st.say(ctx, statebus.Slot{}, st.ending())
	if err == nil && running.Comment != "" {
		_, err = st.say(ctx, running, clickup.Text(st.name()+" was still running then. A later comment says how it ended."))
	}
	return err
}

func (st *Step) say(ctx context.Context, slot statebus.Slot, body clickup.Body) (statebus.Slot, error) {
	notice := statebus.Draft{Text: body, Record: statebus.Record{Topic: "orphan " + st.key}}
	return st.Bus.Say(ctx, st.Claimant.Ticket, slot, notice)
}

func (st *Step) name() string {
	return fmt.Sprintf("Step %s of %s run %d", st.Run.Name(st.path), st.Run.Playbook.Name, st.Run.Number)
}

func (st *Step) stillRunning() clickup.Body {
	return clickup.Text(fmt.Sprintf("⚠ %s is still running on %s, in process %d, which lost touch with ClickUp for a while. "+
		"Its result will follow here, so wait for that before you decide. "+
		"To cancel the run, or to retry or skip the step, stops it.",
		st.name(), st.all.process.Host, st.all.process.PID))
}

// outcome says in a word or two how a step has ended.
func outcome(r run.Result, stopped bool) string {
	switch {
	case stopped:
		return "was stopped"
	case r.Outcome == run.Done:
		return "succeeded"
	case r.Outcome == run.Errored:
		return "failed"
	}
	return "ended with no known outcome"
}

// ending is the notice of a step's result. That of a confidential run has only the outcome.
func (st *Step) ending() clickup.Body {
	r, open := st.result, !st.Run.Confidential
	first := fmt.Sprintf("⚠ %s %s on %s", st.name(), outcome(r, st.stopped), st.all.process.Host)
	if open && r.Error != "" && !st.stopped {
		first += ": " + text.Head(text.OneLine(st.Redact(r.Error)), shown)
	}
	advice := "It may have done a part of its work."
	if r.Outcome == run.Done {
		advice = "To repeat it would do its work twice. The run gets neither its output, nor its files, nor its changes to a workspace."
	}
	body := clickup.Text(first + ".\nThe run's card does not show this, because that docket had lost touch with ClickUp. " + advice)
	if open {
		body = append(body, block("Its output:", text.Head(st.Redact(string(r.Output)), shown))...)
	}
	if open && st.logs != run.NoLogs {
		body = append(body, block("The end of its log:", text.Tail(st.Redact(r.Log), shown))...)
	}
	return body
}

// block sets what a step has printed as code, below a label.
func block(label, printed string) clickup.Body {
	if printed = strings.TrimSpace(printed); printed == "" {
		return nil
	}
	body := clickup.Text(label)
	for _, l := range clickup.Text(printed) {
		body = append(body, clickup.Line{Kind: clickup.CodeBlock, Spans: l.Spans})
	}
	return body
}
