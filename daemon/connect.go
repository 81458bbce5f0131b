package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"syscall"
	"time"

	"docket/clickup"
	"docket/daemon/internal/carry"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/kube"
	"docket/daemon/internal/metrics"
	"docket/daemon/internal/people"
	"docket/daemon/internal/scope"
	"docket/internal/retry"
	"docket/playbooks/host/files"
	"docket/statebus"
	"docket/statebus/card"
	"docket/teams"
)

// daemon is what lasts from one term to the next.
type daemon struct {
	Options
	live    *liveConfig
	redact  func(string) string
	forget  func(run string)
	client  *clickup.Client
	monitor *metrics.Monitor
	claims  home.Claims
	jobs    *kube.Runner
	pending files.Pending

	// Set by Run.
	carried  *carry.Steps
	trials   *catalog.Trials
	patience context.Context // ends when a drain has waited long enough

	teams        *teams.Client  // nil without Teams
	teamsMonitor *metrics.Teams // likewise
	rejected     chan struct{}  // ClickUp has turned the token down

	// Set by connect.
	me     clickup.User
	people *people.Directory
	scope  *scope.Scope
	bus    *statebus.Bus
}

func newDaemon(o Options) *daemon {
	c := o.Config.ClickUp
	monitor, live := metrics.New(o.Version, c.Poll), newLiveConfig(o.Config)
	d := &daemon{
		Options: o, monitor: monitor, forget: func(string) {}, rejected: make(chan struct{}, 1),
		live: live, redact: live.redact,
	}
	d.Log = redacted(o.Log, d.redact)
	d.client = clickup.New(d.clientOptions())
	d.teams = d.teamsClient()
	if d.Process == nil {
		host, _ := os.Hostname() // without one, all nameless hosts count as one
		d.Process = &Process{Host: host, PID: os.Getpid(), Alive: alive}
	}
	return d
}

func (d *daemon) clientOptions() clickup.Options {
	c := d.Config.ClickUp
	return clickup.Options{
		URL: c.URL, Token: c.Token, Workspace: c.Workspace, Transport: d.Transport, Observe: d.observe,
	}
}

// errNotAPI is a first reply that comes either from a wrong address or from a gateway in trouble.
var errNotAPI = errors.New("does not answer as ClickUp's API does")

// notAPIFor is how long such replies are blamed on a gateway.
const notAPIFor = 20 * time.Second

// connect checks the token, the workspace and the lists. It waits out an outage.
func (d *daemon) connect(ctx context.Context) error {
	logged := statebus.LogPassing(d.Log)
	outage := func(err error) bool { return clickup.Transient(err) && logged(err) }
	notAPI := func(err error) bool { return errors.Is(err, errNotAPI) }
	return retry.Background.Do(ctx, outage, func() error {
		return retry.Within(notAPIFor).Do(ctx, notAPI, func() error { return d.connectOnce(ctx) })
	})
}

func (d *daemon) connectOnce(ctx context.Context) (err error) {
	cfg, c := d.Config, d.Config.ClickUp
	if d.me, err = d.client.Me(ctx); err != nil {
		reply, _ := errors.AsType[*clickup.Error](err)
		if !statebus.Passing(err) || reply != nil && reply.Foreign && reply.Status < http.StatusInternalServerError {
			err = fmt.Errorf("%s %w (%s): correct clickup.url", c.URL, errNotAPI, err.Error())
		}
		return err
	}
	groups := func() map[string][]string { return d.live.latest().Groups }
	if d.people, err = people.Open(ctx, d.client, c.Workspace, groups); err != nil {
		return err
	}
	d.people.Calendar = d.me.Calendar(cfg.Timezone)
	if d.scope, err = scope.Open(ctx, d.client, scope.Selection{Lists: c.Lists, Folders: c.Folders, Spaces: c.Spaces}); err != nil {
		return err
	}
	d.bus = statebus.New(statebus.Options{
		Client: d.client, Log: d.Log, Key: cfg.Key, PreviousKeys: cfg.PreviousKeys,
		CommentLimit: c.CommentLimit, Settle: c.Settle, Redact: d.redact,
		Style: card.Style{Prefix: cfg.CommandPrefixes[0], Zone: cfg.Timezone, Mention: d.people.Named},
	})
	return nil
}

func (d *daemon) homeOptions() home.Options {
	c := d.Config.ClickUp
	o := home.Options{
		Client: d.client, Bus: d.bus, Log: d.Log,
		Ticket: c.Home, Account: d.me.ID, Process: *d.Process, Claims: &d.claims, Standby: d.Standby,
		Poll: c.Poll, Settle: c.Settle, Overlap: c.Overlap, Lease: c.Lease,
	}
	for _, l := range d.scope.Watched() {
		o.Lists = append(o.Lists, l.ID)
	}
	return o
}

// explain returns err as the operator should read it.
func (d *daemon) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, clickup.ErrToken):
		return errors.New("ClickUp does not accept the token: set clickup.token to a personal API token (pk_…), which you find in ClickUp under Settings, Apps")
	}
	if clean := d.redact(err.Error()); clean != err.Error() {
		return errors.New(clean)
	}
	return err
}

// alive reports whether a process exists and has not exited.
func alive(pid int) bool {
	if err := syscall.Kill(pid, 0); errors.Is(err, syscall.ESRCH) {
		return false
	}
	// On Linux, one that was killed and not yet waited for has no command line.
	cmdline, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return err != nil || len(cmdline) > 0
}
