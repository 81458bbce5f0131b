package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/internal/retry"
	"docket/playbooks"
	"docket/playbooks/host/files"
	"docket/playbooks/run"
)

// PastRun is a run with all that it takes to play it again.
type PastRun struct {
	playbooks.PastRun
	URL     string // of its ticket
	Problem string // why its record cannot be relied on
}

// EachPastRun hands take the runs that a query selects by time, playbook and state. It holds
// only a few tickets at once, and returns those that it could not read, in words.
func (r *Reader) EachPastRun(ctx context.Context, q RunQuery, take func(PastRun) error) (problems []string, _ error) {
	if r.home == nil {
		return nil, ErrNoHome
	}
	ctx = retry.Foreground(ctx)
	if q.Within > 0 {
		q.Since = r.d.client.Now().Add(-q.Within)
	}
	tickets, err := r.d.ticketsWithRuns(ctx, r.home, q.Since, func(e home.Entry) bool { return len(e.Runs) > 0 })
	if err != nil {
		return nil, r.d.explain(err)
	}
	type found struct {
		runs     []PastRun
		problems []string
	}
	read := func(ctx context.Context, ticket string) (found, error) {
		var task clickup.Task
		report, err := inspect(ctx, r.home, ticket, q.matches)
		if err == nil && len(report.Runs) > 0 {
			task, err = retry.Get(ctx, retry.Background, clickup.Transient, func() (clickup.Task, error) {
				return r.d.client.Task(ctx, ticket)
			})
		}
		if errors.Is(err, clickup.ErrNotFound) { // Its runs are gone with it.
			return found{}, nil
		}
		return found{r.pastRuns(task, report), report.Problems}, err
	}
	unread, err := eachTicket(ctx, tickets, q.Progress, read, func(f found) error {
		problems = append(problems, f.problems...)
		for _, past := range f.runs {
			if err := take(past); err != nil {
				return err
			}
		}
		return nil
	})
	return append(problems, unread...), r.d.explain(err)
}

// PastRun returns the run with a number of a ticket, given by its id or URL. 0 is the latest.
func (r *Reader) PastRun(ctx context.Context, ticket string, number int) (PastRun, error) {
	if r.home == nil {
		return PastRun{}, ErrNoHome
	}
	ctx = retry.Foreground(ctx)
	task, err := r.d.taskNamed(ctx, ticket)
	var report Report
	if err == nil {
		report, err = inspect(ctx, r.home, task.ID, func(found *run.Run) bool { return number == 0 || found.Number == number })
	}
	switch runs := r.pastRuns(task, report); {
	case err != nil:
		return PastRun{}, r.d.explain(err)
	case len(runs) > 0:
		return slices.MaxFunc(runs, func(a, b PastRun) int { return a.Run.Number - b.Run.Number }), nil
	case number == 0:
		return PastRun{}, fmt.Errorf("no playbook has run on ticket %s; docket runs lists the tickets that have runs", ticket)
	}
	return PastRun{}, fmt.Errorf("ticket %s has no run %d; docket inspect %[1]s lists its runs", ticket, number)
}

func (r *Reader) pastRuns(task clickup.Task, report Report) (all []PastRun) {
	for _, found := range report.Runs {
		keeper := files.Keeper{Store: r.home.Bus.Archives(found.Ticket).Hurried()}
		read := func(ctx context.Context, ref run.FileRef) ([]byte, error) {
			var content bytes.Buffer
			err := keeper.Copy(retry.Foreground(ctx), &content, ref)
			return content.Bytes(), err
		}
		past := playbooks.PastRun{Run: found.Run, Ticket: r.Ticket(task), Read: read}
		all = append(all, PastRun{past, found.URL, found.Problem})
	}
	return all
}

// ErrLostVersion says that a run's version of its playbook will never load.
var ErrLostVersion = errors.New("it can no longer be loaded")

// Version returns a published version of a playbook. It takes a request.
func (r *Reader) Version(ctx context.Context, ref run.Ref) (*playbooks.Playbook, error) {
	bundle, err := r.home.Bundle(retry.Foreground(ctx), ref)
	if err != nil && !errors.Is(err, home.ErrUnpublished) {
		return nil, r.d.explain(err)
	}
	var p *playbooks.Playbook
	if err == nil {
		p, err = playbooks.Unbundle(bundle, r.d.Config.Playbooks)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w: %w", ref.Name, ref.Version, ErrLostVersion, err)
	}
	return p, nil
}

// People returns the members and guests of the workspace.
func (r *Reader) People() []run.Person { return r.d.people.Everybody() }
