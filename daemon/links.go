package daemon

import (
	"context"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/config"
	"docket/daemon/internal/home"
	"docket/internal/retry"
)

// chooseSentinels has the term's sentinels written as links, if the config asks for that
// and one comes back whole now. No record depends on a link before then.
func (d *daemon) chooseSentinels(ctx context.Context, h *home.Home) {
	if d.Config.ClickUp.State != config.StateLink {
		return
	}
	lost := func() {
		d.Log.Warn("a link did not come back as it was sent; writing records as text")
		h.Notify("A link did not come back from ClickUp as docket sent it, so docket writes its records as text again. " +
			"No run is affected, but a long line of code shows below each card. " +
			"It tries a link at each start. To end that, set clickup.state to text.")
	}
	survives, err := h.Bus.ProbeLink(clickup.WithClass(ctx, clickup.Write), h.Task)
	if err != nil {
		d.Log.Warn("could not test a link", zap.Error(err))
	}
	if survives {
		h.Bus.UseLinks(h.Task.ID, h.Link, lost)
	} else {
		lost()
	}
}

// LinksSurvive reports whether clickup.state can be link in a workspace. It finds out with
// one comment on the configured home ticket, which it deletes again.
func LinksSurvive(ctx context.Context, o Options) (bool, error) {
	ctx = retry.Foreground(ctx)
	d := newDaemon(o)
	if err := d.connectOnce(ctx); err != nil {
		return false, d.explain(err)
	}
	task, err := home.Ticket(ctx, d.homeOptions())
	if err != nil {
		return false, d.explain(err)
	}
	survives, err := d.bus.ProbeLink(ctx, task)
	return survives, d.explain(err)
}
