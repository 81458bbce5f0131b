package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/internal/retry"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus"
)

// Report is what the records say.
type Report struct {
	Runs     []RunReport
	Problems []string // records that do not verify, and tickets that cannot be read
}

// RunReport is one run.
type RunReport struct {
	Ticket, URL string
	Run         run.Run
	Problem     string // why docket will not go on with it as it stands
}

// look connects and reads the home, writing nothing.
func look(ctx context.Context, o Options) (*daemon, *home.Home, error) {
	return newDaemon(o).readHome(ctx)
}

func (d *daemon) readHome(ctx context.Context) (*daemon, *home.Home, error) {
	if err := d.connectOnce(ctx); err != nil {
		return d, nil, err
	}
	h, err := home.Read(ctx, d.homeOptions())
	return d, h, err
}

// Inspect verifies and returns the runs of a ticket, given by its id or URL. With
// no ticket it returns the open runs of all. It writes nothing.
func Inspect(ctx context.Context, o Options, ticket string) (Report, error) {
	ctx = retry.Foreground(ctx)
	d, h, err := look(ctx, o)
	var report Report
	switch {
	case err != nil:
	case ticket == "":
		report, err = d.openRuns(ctx, h)
	default:
		report, err = d.inspectNamed(ctx, h, ticket)
	}
	return report, d.explain(err)
}

func (d *daemon) inspectNamed(ctx context.Context, h *home.Home, name string) (Report, error) {
	task, err := d.taskNamed(ctx, name)
	if err != nil {
		return Report{}, err
	}
	return inspect(ctx, h, task.ID, func(*run.Run) bool { return true })
}

// taskNamed returns the ticket with an id or URL that somebody has typed.
func (d *daemon) taskNamed(ctx context.Context, name string) (clickup.Task, error) {
	id, err := clickup.TaskID(name)
	if err != nil {
		return clickup.Task{}, err
	}
	task, err := d.client.Task(ctx, id)
	if errors.Is(err, clickup.ErrNotFound) {
		err = fmt.Errorf("ClickUp has no ticket %s that this token can see: check the id, or paste the ticket's URL", id)
	}
	return task, err
}

// inspect verifies a ticket's records, and returns the runs that are wanted. Wanted is shown
// each run without what that keeps in attachments.
func inspect(ctx context.Context, h *home.Home, ticket string, wanted func(*run.Run) bool) (Report, error) {
	var report Report
	ledger, entry := h.Bus.Ledger(ticket), h.Entry(ticket)
	if err := ledger.ReadAll(ctx); err != nil {
		return report, err
	}
	for _, d := range ledger.Damaged() {
		report.Problems = append(report.Problems, fmt.Sprintf("the record in comment %s on ticket %s does not verify: %s", d.Comment, ticket, d.Err))
	}
	for _, s := range ledger.Runs() {
		if !wanted(s.Run) {
			continue
		}
		r, err := ledger.Load(ctx, s)
		found := RunReport{Ticket: ticket, URL: h.Link(ticket), Run: r}
		switch trust := h.Trust(entry, ledger, s); {
		case errors.Is(err, statebus.ErrLost):
			found.Problem = err.Error()
		case err != nil:
			return report, err
		default:
			found.Problem = trust.Reason
		}
		report.Runs = append(report.Runs, found)
	}
	for _, l := range entry.Runs {
		if _, recorded := ledger.Run(l.ID); !recorded && !l.State.Ended() && wanted(new(l.Outline())) {
			report.Runs = append(report.Runs, RunReport{Ticket: ticket, URL: h.Link(ticket), Run: l.Outline(), Problem: home.Missing})
		}
	}
	return report, nil
}

// openRuns reads the tickets that the checkpoint lists, and those that it may not
// list yet.
func (d *daemon) openRuns(ctx context.Context, h *home.Home) (Report, error) {
	tickets, err := d.ticketsWithRuns(ctx, h, h.Horizon(home.Entry{}), home.Entry.Open)
	if err != nil {
		return Report{}, err
	}
	var all Report
	for _, ticket := range tickets {
		report, err := inspect(ctx, h, ticket, func(r *run.Run) bool { return !r.State.Ended() })
		if errors.Is(err, clickup.ErrNotFound) {
			report.Problems = []string{outOfReach(ticket)}
		} else if err != nil {
			return all, err
		}
		all.Runs, all.Problems = append(all.Runs, report.Runs...), append(all.Problems, report.Problems...)
	}
	return all, nil
}

func outOfReach(ticket string) string {
	return "ticket " + ticket + " is deleted, or out of this token's reach"
}

// Published returns a playbook as it was published. Of a pre-release version, it
// returns the latest content.
func Published(ctx context.Context, o Options, name, version string) (*playbooks.Playbook, error) {
	ctx = retry.Foreground(ctx)
	d, h, err := look(ctx, o)
	if err != nil {
		return nil, d.explain(err)
	}
	var all, same []string
	for _, ref := range h.Versions() {
		if ref.Name == name && ref.Version == version {
			bundle, err := h.Bundle(ctx, ref)
			if err != nil {
				return nil, d.explain(fmt.Errorf("cannot read %s@%s: %w", name, version, err))
			}
			return playbooks.Unbundle(bundle, o.Config.Playbooks)
		}
		if all = append(all, ref.Name+"@"+ref.Version); ref.Name == name {
			same = append(same, ref.Name+"@"+ref.Version)
		}
	}
	if len(same) > 0 {
		all = same
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s@%s is not published, nor is anything else: `docket serve` publishes the playbooks that it loads", name, version)
	}
	slices.Sort(all)
	return nil, fmt.Errorf("%s@%s is not published; these are: %s", name, version, strings.Join(slices.Compact(all), ", "))
}
