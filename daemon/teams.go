package daemon

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/chat"
	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/home"
	"docket/daemon/internal/inbox"
	"docket/daemon/internal/worker"
	"docket/internal/retry"
	"docket/teams"
)

func (d *daemon) teamsClient() *teams.Client {
	if d.Config.Teams == nil {
		return nil
	}
	app := d.Config.Teams.App(d.Transport)
	app.Unsaved = func(err error) {
		d.Log.Error("the renewed Teams sign-in will be lost at the next restart", zap.Error(err))
	}
	d.teamsMonitor = d.monitor.Teams(d.Config.Teams.Poll)
	app.Observe = d.teamsMonitor.Requested
	return teams.New(app)
}

// openChats connects workers that have not started to Teams, and returns the loop to run.
func (d *daemon) openChats(env *worker.Env, box *inbox.Inbox) func(context.Context) {
	if d.teams != nil {
		chats := chat.New(chat.Options{
			Config: d.Config, Latest: d.live.latest, Log: d.Log, Monitor: d.teamsMonitor,
			Account: account.New(d.teams, d.Config, d.redact), ClickUp: d.client,
			Home: env.Home, Catalog: env.Catalog, Scope: d.scope, People: d.people,
			Workers: box, Creator: env.Tickets.On(clickup.Task{}), Chains: env.Chains,
		})
		env.Chats = chats
		return chats.Run
	}
	if len(env.Home.Settings().Chats) > 0 { // or they would be heard from there when Teams is back
		env.Home.Set(func(s *home.Settings) { clear(s.Chats) })
	}
	return func(context.Context) {}
}

// observe is told of each request to ClickUp.
func (d *daemon) observe(x clickup.Exchange) {
	if d.monitor.Requested(x); x.TokenRefused {
		select {
		case d.rejected <- struct{}{}:
		default:
		}
	}
}

// watchToken reports a dead ClickUp token in Teams. It outlasts terms, since those
// end without a token. The function that it returns is given the daemon's last error.
func (d *daemon) watchToken(ctx context.Context) (stop func(error)) {
	if d.teams == nil {
		return func(error) {}
	}
	report := func(ctx context.Context) bool {
		err := chat.ReportToken(ctx, d.Config, account.New(d.teams, d.Config, d.redact), d.Process.Host)
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("could not report the ClickUp token in Teams", zap.Error(err))
		}
		return err == nil
	}
	watching, cancel := context.WithCancel(ctx)
	reported := make(chan bool)
	go func() {
		done := false
		for !done && d.awaitRejection(watching) {
			done = report(watching)
		}
		reported <- done
	}()
	return func(err error) {
		if cancel(); !<-reported && errors.Is(err, clickup.ErrToken) {
			last, cancel := context.WithTimeout(ctx, farewell)
			defer cancel()
			report(last)
		}
	}
}

// awaitRejection returns true when ClickUp has turned the token down, and still does
// a little later.
func (d *daemon) awaitRejection(ctx context.Context) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-d.rejected:
		}
		_ = retry.Sleep(ctx, max(d.Config.ClickUp.Settle, time.Second)) // the request looks at ctx
		if _, err := d.client.Me(ctx); errors.Is(err, clickup.ErrToken) {
			return true
		}
	}
}
