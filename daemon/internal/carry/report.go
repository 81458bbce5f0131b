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
	ledger, since := st.Bus.Ledger(st.Claimant.Ticket), time.Time{}
	var running statebus.Slot
	for {
		ended := st.ended()
		read := func() error { return ledger.Read(ctx, since) }
		if err := retry.Background.Do(ctx, statebus.LogPassing(st.Log), read); err != nil {
			return st.unreported(err)
		}
		fate := undecided
		if s, ok := ledger.Run(st.Run.ID); ok && s.Folded == nil {
			fate, since = st.fateIn(s.Run), s.At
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
			var err error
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
		first += ": " + text.Head(strings.Join(strings.Fields(st.Redact(r.Error)), " "), shown)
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
