package daemon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/internal/retry"
	"docket/internal/sorting"
	"docket/internal/times"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// RunQuery selects runs. A run must match every field that is set.
type RunQuery struct {
	Since     time.Time     // it started then or later
	Within    time.Duration // it started no longer ago, by ClickUp's clock
	Playbooks []string
	States    []run.State
	By        string // who started or approved it: a name, mail address, user id or group

	// Progress, if set, is told how many tickets have been read, and how many there are.
	Progress func(read, of int)
}

// RunList is the runs that a query has found.
type RunList struct {
	Report          // the newest run first, each without its input and outputs
	Hints  []string // what the query names, and docket does not know
}

// Runs finds past and open runs by reading the tickets of the watched lists, and those
// that the checkpoint lists. It writes nothing, and leaves a serving docket its quota.
func Runs(ctx context.Context, o Options, q RunQuery) (RunList, error) {
	ctx = retry.Foreground(ctx)
	d, h, err := look(ctx, o)
	if err != nil {
		return RunList{}, d.explain(err)
	}
	if q.Within > 0 {
		q.Since = d.client.Now().Add(-q.Within)
	}
	ctx = clickup.WithClass(ctx, clickup.Sweep)
	since, listed := q.Since, func(e home.Entry) bool { return len(e.Runs) > 0 }
	if q.onlyOpen() { // The checkpoint lists all that are older.
		since, listed = h.Horizon(home.Entry{}), home.Entry.Open
	}
	tickets, err := d.ticketsWithRuns(ctx, h, since, listed)
	if err != nil {
		return RunList{}, d.explain(err)
	}
	report, err := q.read(ctx, h, tickets)
	named := d.people.Named([]string{q.By})
	report.Runs = slices.DeleteFunc(report.Runs, func(r RunReport) bool { return !q.involves(r.Run, named) })
	slices.Sort(report.Problems)
	sorting.Sort(report.Runs, func(a, b RunReport) int {
		return cmp.Or(b.Run.Started.Compare(a.Run.Started), cmp.Compare(a.Ticket, b.Ticket), b.Run.Number-a.Run.Number)
	})
	list := RunList{Report: report, Hints: q.unpublished(h)}
	if q.By != "" && len(named) == 0 && len(report.Runs) == 0 {
		list.Hints = append(list.Hints,
			fmt.Sprintf("%q is no member's mail address or user id, and no group; try one of those", q.By))
	}
	return list, d.explain(err)
}

// ticketsWithRuns returns the tickets whose entries in the checkpoint are wanted, and those
// of the watched lists that have changed since a date, archived or not.
func (d *daemon) ticketsWithRuns(
	ctx context.Context, h *home.Home, since time.Time, wanted func(home.Entry) bool,
) ([]string, error) {
	tickets := map[string]bool{}
	for ticket, e := range h.Listed() {
		if !e.Owed.IsZero() || wanted(e) {
			tickets[ticket] = true
		}
	}
	since = times.Later(since, h.Bus.Term().Installed)
	queries := []clickup.Query{{Since: since}}
	for _, list := range d.scope.Watched() {
		queries = append(queries, clickup.Query{Since: since, Lists: []string{list.ID}, Shared: true, Archived: true})
	}
	for _, query := range queries {
		for t, err := range d.client.Walk(ctx, query) {
			if err != nil {
				return nil, err
			}
			if t.ID != h.Task.ID && len(d.scope.Of(t)) > 0 {
				tickets[t.ID] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(tickets)), nil
}

// read returns the matching runs of some tickets.
func (q RunQuery) read(ctx context.Context, h *home.Home, tickets []string) (all Report, _ error) {
	read := func(ctx context.Context, ticket string) (Report, error) {
		return inspect(ctx, h, ticket, q.matches)
	}
	problems, err := eachTicket(ctx, tickets, q.Progress, read, func(report Report) error {
		for _, r := range report.Runs {
			r.Run = withoutValues(r.Run)
			all.Runs = append(all.Runs, r)
		}
		all.Problems = append(all.Problems, report.Problems...)
		return nil
	})
	all.Problems = append(all.Problems, problems...)
	return all, err
}

// withoutValues drops what can be large, so that a long list fits in memory.
func withoutValues(r run.Run) run.Run {
	r.Approved = r.Approvals()
	for _, v := range r.Values() {
		*v = nil
	}
	return r
}

func (q RunQuery) onlyOpen() bool {
	return len(q.States) > 0 && !slices.ContainsFunc(q.States, run.State.Ended)
}

// matches looks only at what every record holds without its attachments.
func (q RunQuery) matches(r *run.Run) bool {
	return (r.Started.IsZero() || !r.Started.Before(q.Since)) &&
		(len(q.Playbooks) == 0 || slices.Contains(q.Playbooks, r.Playbook.Name)) &&
		(len(q.States) == 0 || slices.Contains(q.States, r.State))
}

// involves reports whether the query's person started or approved a run. Named are the
// members whom it stands for today; somebody who has left is found by what the run stores.
func (q RunQuery) involves(r run.Run, named []run.Person) bool {
	people := []run.Person{r.Event.By}
	for _, approval := range r.Approved {
		people = append(people, approval.By...)
	}
	return q.By == "" || slices.ContainsFunc(people, func(p run.Person) bool {
		first, _, _ := strings.Cut(p.Name, " ")
		name := strings.TrimPrefix(q.By, "@")
		return p.In([]string{q.By}) || slices.ContainsFunc(named, func(o run.Person) bool { return o.ID == p.ID }) ||
			name != "" && (strings.EqualFold(name, p.Name) || strings.EqualFold(name, first))
	})
}

// unpublished names the playbooks of the query that docket has never served.
func (q RunQuery) unpublished(h *home.Home) (hints []string) {
	var known []string
	for _, ref := range h.Versions() {
		known = append(known, ref.Name)
	}
	for _, name := range q.Playbooks {
		if !slices.Contains(known, name) {
			hints = append(hints, fmt.Sprintf("no playbook named %q is published%s", name, strict.Suggest(name, known)))
		}
	}
	return hints
}
