// Package daemon puts docket together.
//
// [Run] checks the config against ClickUp, and then serves in terms. A term begins
// when the home ticket's lease is won, and ends when it is lost. Only the steps
// of package carry outlive it. For all else, losing the lease is the same as a crash:
// the next term learns what it needs from the tickets. Within a term, data flows one way:
//
//	poll, sweep, cron, chat → row → ticket worker → step machine → record → effect
//	                                    ↑─────────────── result ───────────────┘
package daemon

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"

	"go.uber.org/zap"

	"docket/daemon/config"
	"docket/daemon/internal/carry"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/kube"
	"docket/playbooks"
	"docket/playbooks/run"
)

// Options are what a daemon runs with. Only Config is required.
type Options struct {
	Config  *config.Config
	Log     *zap.Logger
	Version string
	Standby bool // wait for another docket's lease, and do not exit

	// Once Drain is closed, no step starts. Run waits for the running ones, saves,
	// releases the lease and returns.
	Drain <-chan struct{}

	// Updates replace those keys of Config that need no restart. See [config.Watch].
	Updates <-chan config.Update

	// The outside world, for tests. Nil means the real one.
	Transport http.RoundTripper // to ClickUp and Teams
	Performer run.Performer     // for all effects but those on tickets
	Playbooks fs.FS
	Process   *Process
	Listener  net.Listener // in place of the address in Config.Listen
}

// Process tells people, and a successor on the same host, which docket holds the lease.
type Process = home.Process

// Run serves until it has drained or ctx ends, which stops it as a crash would.
// Its error is a sentence for the operator.
func Run(ctx context.Context, o Options) error {
	d := newDaemon(o)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go d.live.follow(ctx, d.Updates, d.Log)
	d.patience, d.carried = d.drainLimit(ctx), carry.New(ctx, *d.Process, d.Config.ClickUp.Poll)
	d.trials = catalog.NewTrials(ctx, d.live.latest)
	stop := d.watchToken(ctx)
	err := d.run(ctx)
	stop(err)
	if asked := ctx.Err() != nil || errors.Is(err, errDrained); err != nil && !asked {
		return d.explain(err)
	}
	return nil
}

func (d *daemon) run(ctx context.Context) error {
	d.Log.Info("starting", zap.String("version", d.Version))
	hangUp, err := d.listen()
	if err != nil {
		return err
	}
	defer hangUp()
	if err := d.untilDrain(ctx, d.prepare); err != nil {
		return err
	}
	if d.jobs, err = kube.New(d.Config, d.Log); err != nil {
		return err
	}
	if d.Performer == nil {
		local, err := playbooks.NewLocal(playbooks.LocalOptions{Redact: d.redact, Remote: d.jobs})
		if err != nil {
			return err
		}
		defer func() { _ = local.Close() }() // what stays is in the system's temporary folder
		d.Performer = livePerformer{local, d.live.latest}
		d.forget = func(run string) { local.Forget(run); d.jobs.Forget(run) }
		if name, err := playbooks.Sandbox(); err != nil {
			d.Log.Warn("this system offers no sandbox, so read-only is not enforced and steps can read docket's config", zap.Error(err))
		} else {
			d.Log.Info("steps are confined", zap.String("sandbox", name))
		}
	}
	defer func() { d.carried.Close(d.patience, d.live.latest().Drain, farewell) }()
	for {
		err := d.serve(ctx)
		if !errors.Is(err, home.ErrDeposed) || ctx.Err() != nil {
			return err
		}
		d.Log.Error("the steps that can be repeated or probed are stopped; starting over", zap.Error(err))
		d.carried.EndTerm()
	}
}

// prepare finds what is wrong with the config before the wait for the lease.
func (d *daemon) prepare(ctx context.Context) error {
	if err := d.connect(ctx); err != nil {
		return err
	}
	d.warnOfStrangers()
	files, err := d.folder().Read()
	for _, f := range files {
		if f.Misfit {
			return f.Faults[0]
		}
	}
	d.trials.Begin(files) // The wait for the lease is time enough for most.
	return err
}

func (d *daemon) folder() catalog.Folder {
	names := func() *playbooks.Names { return d.live.latest().Names() }
	f := catalog.Folder{FS: d.Playbooks, Dir: d.Config.Playbooks, Names: names, Scope: d.scope, Trials: d.trials}
	if f.FS == nil {
		f.FS = os.DirFS(f.Dir)
	}
	return f
}
