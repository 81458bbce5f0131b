// Package perform carries out effects on the machine that docket runs on.
//
// [Local] asks an effect's row how to perform it, and is the one place where time limits
// and repeated tries apply. The packages below it each know one of the means.
package perform

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"docket/internal/retry"
	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/perform/modelloop"
	"docket/playbooks/internal/perform/provider"
	"docket/playbooks/internal/perform/sandbox"
	"docket/playbooks/internal/perform/scratch"
	"docket/playbooks/internal/perform/web"
	"docket/playbooks/internal/perform/workspace"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// policy paces the tries of an effect. Its Within bounds them.
var policy = retry.Policy{First: 250 * time.Millisecond, Longest: 10 * time.Second}

// Options configures a [Local].
type Options struct {
	Hide      []string          // paths that no step may read
	Transport http.RoundTripper // for requests, models and servers; nil means the default

	Remote run.Remote // for effects that name a runner; nil performs them here

	Services run.Services
	Redact   func(string) string // hides secrets from models; nil hides nothing
}

// Local is the [run.Performer] for all but ticket effects. It is safe for
// concurrent use.
type Local struct {
	*machine
	means modelloop.Means
	hide  []string
}

// machine is the part of a [Local] that does not come from the config.
type machine struct {
	scratch   *scratch.Space
	web       *web.Client
	transport http.RoundTripper
	remote    run.Remote
	level     atomic.Pointer[sandbox.Level] // found out when the first program starts

	mu        sync.Mutex
	checkouts map[string]*workspace.Checkout // by run
}

// New returns a Local, which must be closed.
func New(o Options) (*Local, error) {
	space, err := scratch.New()
	if err != nil {
		return nil, err
	}
	if o.Redact == nil {
		o.Redact = func(text string) string { return text }
	}
	return &Local{
		machine: &machine{
			scratch: space, web: web.New(o.Transport), transport: o.Transport, remote: o.Remote,
			checkouts: map[string]*workspace.Checkout{},
		},
		hide:  o.Hide,
		means: modelloop.Means{Services: o.Services, Models: provider.New(o.Transport), Lobby: new(modelloop.Lobby), Redact: o.Redact},
	}, nil
}

// With returns a Local with other services and hidden paths. It shares all else with l,
// so only one of the two is to be closed.
func (l *Local) With(services run.Services, hide []string) *Local {
	other := *l
	other.means.Services, other.hide = services, hide
	return &other
}

// Forget removes the servers and scratch files of a run that has no effect in flight.
func (l *Local) Forget(runID string) {
	l.means.Lobby.Forget(runID)
	l.mu.Lock()
	delete(l.checkouts, runID)
	l.mu.Unlock()
	l.scratch.Forget(runID)
}

// Close removes all servers and scratch files. No effect may be in flight.
func (l *Local) Close() error {
	l.means.Lobby.Close()
	return l.scratch.Close()
}

// Do performs e, and tries again after a failure until e.Within has passed.
func (l *Local) Do(ctx context.Context, e run.Effect) run.Result {
	if e.Probe = false; l.sends(e) {
		return l.send(ctx, e)
	}
	deadline := time.Now().Add(e.Within)
	for failures := 1; ; failures++ {
		result := l.try(ctx, e)
		if result.Outcome != run.Errored || e.Within <= 0 {
			return result
		}
		left := time.Until(deadline)
		if left <= 0 {
			result.Error += ", still after trying for " + strict.FormatDuration(e.Within)
			return result
		}
		if retry.Sleep(ctx, min(policy.Delay(failures), left)) != nil {
			return stopped(result)
		}
	}
}

// Probe finds out whether an interrupted effect happened.
func (l *Local) Probe(ctx context.Context, e run.Effect) run.Result {
	e.Probe = true
	perform := l.try
	if l.sends(e) {
		perform = l.send
	}
	result := perform(ctx, e)
	if result.Outcome == run.Errored {
		result.Outcome = run.Uncertain
	}
	return result
}

// try makes one try at e, within its time limit.
func (l *Local) try(ctx context.Context, e run.Effect) run.Result {
	limited := ctx
	if e.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, e.Timeout, errors.New("timed out after "+strict.FormatDuration(e.Timeout)))
		defer cancel()
	}
	result := l.dispatch(limited, e)
	result.Key = e.Key
	if ctx.Err() != nil && result.Outcome != run.Done {
		return stopped(result)
	}
	return result
}

// stopped marks a result whose failure is the host's doing, and so proves nothing.
func stopped(result run.Result) run.Result {
	result.Outcome, result.Error = run.Uncertain, "stopped before it ended"
	return result
}

// driver has a method for each effect that is performed here.
type driver struct{ *Local }

func (l *Local) dispatch(ctx context.Context, e run.Effect) run.Result {
	switch row := effects.Of(&e); {
	case row.Do == nil:
		return effects.Failure(fmt.Errorf("step %s cannot be performed on this machine", e.Step))
	case e.Probe && !row.Probes && !effects.Reads(&e):
		return run.Result{Outcome: run.Uncertain, Error: "nobody knows whether it did its work"}
	default:
		return row.Do(ctx, driver{l}, e)
	}
}

func (l driver) HTTP(ctx context.Context, e run.Effect) run.Result {
	return l.web.Do(ctx, e.Key, e.HTTP)
}
