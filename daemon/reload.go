package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"docket/daemon/config"
	"docket/daemon/internal/worker"
	"docket/playbooks"
	"docket/playbooks/run"
)

// liveConfig is the config as it was last reloaded. It lasts from one term to the next.
// One goroutine reloads it, and any may read it.
type liveConfig struct {
	config   atomic.Pointer[config.Config]
	redactor atomic.Pointer[playbooks.Redactor]
	notice   atomic.Pointer[string] // why the file is not what docket serves with, or nil
	reloaded chan struct{}          // tells the term to look at the above

	secrets []string // all that there have been, since a replaced one may still be valid
	problem string   // what the notice says, without its time
}

func newLiveConfig(c *config.Config) *liveConfig {
	l := &liveConfig{reloaded: make(chan struct{}, 1)}
	l.hide(c)
	l.config.Store(c)
	return l
}

func (l *liveConfig) latest() *config.Config { return l.config.Load() }

func (l *liveConfig) redact(text string) string { return l.redactor.Load().String(text) }

func (l *liveConfig) hide(c *config.Config) {
	l.secrets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.secrets, c.Sensitive()))))
	l.redactor.Store(playbooks.NewRedactor(l.secrets...))
}

// follow takes up each update until ctx ends.
func (l *liveConfig) follow(ctx context.Context, updates <-chan config.Update, log *zap.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case u := <-updates:
			l.report(l.reload(u, log))
		}
		select {
		case l.reloaded <- struct{}{}:
		default:
		}
	}
}

// reload takes up what it can of an update, and returns what is wrong with the rest.
// A new secret is hidden before any step can be given it.
func (l *liveConfig) reload(u config.Update, log *zap.Logger) (problem string) {
	if u.Err != nil {
		log.Error("the config is refused, and the last good one stays in use", zap.Error(u.Err))
		return "it is refused. The last good config stays in use.\n" + u.Err.Error()
	}
	l.hide(u.Config)
	next, changed, waiting := l.latest().Reloaded(u.Config)
	l.config.Store(next)
	log.Info("config reloaded", zap.Strings("changed", changed))
	if len(waiting) == 0 {
		return ""
	}
	log.Warn("some keys of the config take effect only after a restart", zap.Strings("keys", waiting))
	return "docket must be restarted for the change to " + strings.Join(waiting, ", ") + ". All other keys are in effect."
}

// report words the notice for a new problem. The home ticket takes each text only once,
// so the time in it lets a problem be told again that had been put right.
func (l *liveConfig) report(problem string) {
	switch c := l.latest(); problem {
	case l.problem:
	case "":
		l.notice.Store(nil)
	default:
		at := time.Now().In(c.Timezone).Format("Mon 2 Jan 15:04:05 MST")
		l.notice.Store(new(fmt.Sprintf("%s was read again on %s, and %s", filepath.Base(c.Path), at, problem)))
	}
	l.problem = problem
}

// applyReloads keeps the parts of one term in line with the config, until ctx ends.
// Whatever does not hold a value of its own asks for the latest when it needs one.
func (d *daemon) applyReloads(ctx context.Context, env *worker.Env) {
	for {
		if notice := d.live.notice.Load(); notice != nil {
			env.Home.Notify(*notice)
		}
		select {
		case <-ctx.Done():
			return
		case <-d.live.reloaded:
		}
		c := d.live.latest()
		env.Slots.Resize(c.MaxSteps)
		env.DailyCap.Resize(c.MaxTokensPerDay, run.Dollars(c.MaxCostUsdPerDay))
		env.Catalog.Recheck()
		d.warnOfStrangers()
	}
}

func (d *daemon) warnOfStrangers() {
	for _, stranger := range d.people.Strangers() {
		d.Log.Warn("a group names somebody who is not in the workspace", zap.String("entry", stranger))
	}
}

// livePerformer gives each effect the config of the moment at which it starts.
type livePerformer struct {
	local  *playbooks.Local
	latest func() *config.Config
}

func (p livePerformer) now() *playbooks.Local {
	c := p.latest()
	return p.local.With(c.Services, c.Hidden())
}

func (p livePerformer) Do(ctx context.Context, e run.Effect) run.Result { return p.now().Do(ctx, e) }

func (p livePerformer) Probe(ctx context.Context, e run.Effect) run.Result {
	return p.now().Probe(ctx, e)
}
