package daemon

import (
	"context"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/statebus"
	"docket/statebus/card"
)

// searchBack is how far back ResetHome looks for runs when the old home is gone.
const searchBack = 30 * 24 * time.Hour

// NewHome creates the home ticket of a new install, and returns its id.
func NewHome(ctx context.Context, o Options) (string, error) {
	ctx = retry.Foreground(ctx)
	d := newDaemon(o)
	if err := d.connectOnce(ctx); err != nil {
		return "", d.explain(err)
	}
	task, err := home.Establish(ctx, d.homeOptions())
	return task.ID, d.explain(err)
}

// ResetHome creates a new home ticket and returns its id, with the open runs that
// no docket will resume. It deletes nothing.
func ResetHome(ctx context.Context, o Options) (ticket string, abandoned []RunReport, err error) {
	ctx = retry.Foreground(ctx)
	d := newDaemon(o)
	if err := d.connectOnce(ctx); err != nil {
		return "", nil, d.explain(err)
	}
	if abandoned, err = d.abandoned(ctx); err != nil {
		return "", nil, d.explain(err)
	}
	task, err := home.Reset(ctx, d.homeOptions())
	return task.ID, abandoned, d.explain(err)
}

// abandoned finds the open runs through the old home or, if that cannot be read,
// by reading the open tickets that changed lately.
func (d *daemon) abandoned(ctx context.Context) ([]RunReport, error) {
	if h, err := home.Read(ctx, d.homeOptions()); err == nil {
		report, err := d.openRuns(ctx, h)
		return report.Runs, err
	}
	var runs []RunReport
	bus := d.bus.In(statebus.Term{Accounts: []string{d.me.ID}})
	for t, err := range d.client.Walk(ctx, clickup.Query{Since: d.client.Now().Add(-searchBack), Open: true}) {
		if err != nil {
			return nil, err
		}
		if len(d.scope.Of(t)) == 0 || slices.Contains(t.Tags, home.Tag) {
			continue
		}
		ledger := bus.Ledger(t.ID)
		if err := ledger.ReadAll(ctx); err != nil {
			return nil, err
		}
		for _, r := range lastKnown(ledger) {
			if r.Ticket, r.URL = t.ID, t.URL; !r.Run.State.Ended() {
				runs = append(runs, r)
			}
		}
	}
	return runs, nil
}

// lastKnown returns a ticket's runs. Once the key is lost, the first lines of their
// cards are all that can be read.
func lastKnown(ledger *statebus.Ledger) []RunReport {
	var runs []RunReport
	for _, s := range ledger.Runs() {
		runs = append(runs, RunReport{Run: *s.Run})
	}
	for _, d := range ledger.Damaged() {
		if r, ok := card.ParseHeadline(d.Headline); ok {
			runs = slices.DeleteFunc(runs, func(o RunReport) bool { return o.Problem != "" && sameRun(o.Run, r) })
			runs = append(runs, RunReport{Run: r, Problem: "this is what its card says; its record does not verify"})
		}
	}
	return runs
}

func sameRun(a, b run.Run) bool { return a.Number == b.Number && a.Playbook == b.Playbook }
