package daemon

import (
	"context"
	"time"

	"docket/clickup"
	"docket/daemon/config"
	"docket/daemon/internal/admit"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/chain"
	"docket/daemon/internal/home"
	"docket/daemon/internal/inbox"
	"docket/daemon/internal/ticketop"
	"docket/daemon/internal/watch"
	"docket/daemon/internal/worker"
	"docket/playbooks/run"
)

// openWorkers wires up the workers of one term, and the inbox through which they get
// their work. They work until ctx ends.
func (d *daemon) openWorkers(
	ctx context.Context, h *home.Home, books *catalog.Catalog, depose func(error),
) (*worker.Env, *inbox.Inbox) {
	cfg := d.live.latest()
	var box *inbox.Inbox
	wake := func(ticket string) { box.Wake(ticket) }
	env := &worker.Env{
		Config: d.Config, Latest: d.live.latest, Log: d.Log, Client: d.client,
		Home: h, Catalog: books, Scope: d.scope, People: d.people,
		Redact: d.redact, Monitor: d.monitor, Local: d.Performer, Depose: depose,
		Carried: d.carried, Pending: &d.pending, Forget: func(run string) { d.pending.Forget(run); d.forget(run) },
		Slots: admit.NewSlots(cfg.MaxSteps, h.Link, wake),
	}
	env.DailyCap = admit.NewDailyCap(admit.Limits{
		Tokens: cfg.MaxTokensPerDay, Cost: run.Dollars(cfg.MaxCostUsdPerDay),
		Now: func() time.Time { return d.client.Now().In(cfg.Timezone) },
	}, h.Settings().Spend, admit.DailyCapHooks{
		Wake: wake, Notify: h.Notify, Record: func(s admit.Spend) { h.Set(func(to *home.Settings) { to.Spend = s }) },
	})
	box = inbox.New(ctx, inbox.Options{
		Timing: cfg.ClickUp, Log: d.Log, Client: d.client, Home: h, Catalog: books, Scope: d.scope,
		Slots: env.Slots, Monitor: d.monitor,
		NewWorker: func(ticket string) *worker.Worker { return worker.New(ctx, env, ticket) },
	})
	env.Chains = &chain.Tracker{
		Limits: func() config.Chain { return d.live.latest().Chain }, Home: h, Catalog: books, Log: d.Log,
		Now: func() time.Time { return d.client.Now().UTC().Truncate(time.Millisecond) },
	}
	env.Inbox, env.Tickets = box, &ticketop.Performer{
		Client: d.client, Lists: d.scope, People: d.people.Named, Convert: d.people.Ticket, Calendar: d.people.Calendar,
		Notes: ticketop.SignedNotes{Bus: h.Bus}, Runs: box.Standings, Settle: cfg.ClickUp.Settle, HomeTag: home.Tag,
		Chains: env.Chains, Dues: h, Decode: h.Bus.Entry, Person: d.people.Person, Account: d.me.ID,
		// What a step changes is looked at straight away, so that a status which is set and set again is still a move.
		Changed: func(t clickup.Task) { box.Offer(watch.Row{Task: t, Read: d.client.Now(), Fresh: true}) },
	}
	return env, box
}
