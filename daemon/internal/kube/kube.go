// Package kube runs steps as Kubernetes Jobs.
//
// The program of a Job is docket itself. It gets the step as a parcel, performs it
// as the daemon would have, and prints the receipt. So a step means the same in a
// pod as here, and its time limit and budget hold while the daemon is down:
//
//	parcel → Secrets → pod: docket job run → encrypted line in its log → receipt
//
// Only the API server is ever spoken to, and the daemon keeps nothing. A Job is
// named by its step's key, which is how the next daemon finds it. It has one pod
// and no retries, since only the playbook can say whether a step may run twice.
//
// A Job owns its Secrets, and goes when its run ends. Failing that, Kubernetes
// removes it an hour after its receipt was read, or a week after it finished.
//
// The client is our own, because every docket would pay for k8s.io/client-go, with
// or without Jobs. Linking only rest and clientcmd of v0.37 takes the idle daemon from
// 35 to 40 MiB resident (BenchmarkFootprint). It adds 4.5 MB to the binary, 2 ms to
// its start, which each step repeats, and 20 s of CPU time to a cold build.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/daemon/config"
	"docket/internal/retry"
	"docket/playbooks/run"
)

// Runner is the [run.Remote] for Jobs. It is safe for concurrent use.
type Runner struct {
	config *config.Kubernetes // nil if there is none, and then every step fails
	api    *client
	keys   []string // docket's own, the current one first
	log    *zap.Logger

	mu     sync.Mutex
	active map[string]bool // the names of the Jobs that are being followed
	over   map[string]bool // the runs whose Jobs have yet to be removed
	chore  chan struct{}
}

// New returns the runner that cfg describes. It makes no request.
func New(cfg *config.Config, log *zap.Logger) (r *Runner, err error) {
	r = &Runner{
		config: cfg.Kubernetes, keys: append([]string{cfg.Key}, cfg.PreviousKeys...), log: log,
		active: map[string]bool{}, over: map[string]bool{}, chore: make(chan struct{}, 1),
	}
	if r.config != nil {
		r.api, err = connect(r.config)
	}
	return r, err
}

// jobEffect is one effect as a Job.
type jobEffect struct {
	*Runner
	effect run.Effect
	name   string
	job    job // as the API server has it; empty until then

	trouble string // why it could not be seen, the last time
}

// Send implements [run.Remote].
func (r *Runner) Send(ctx context.Context, e run.Effect, pack func() ([]byte, error)) run.Result {
	if r.config == nil {
		return failed(e, fmt.Errorf("it needs the runner %s, and docket.yaml has no kubernetes section any more", e.Runner()))
	}
	x := &jobEffect{Runner: r, effect: e, name: e.Key}
	if e.Probe {
		x.name += "-probe" // it has the key of the effect that it asks about
	}
	defer r.attend(x)()

	// Until the Job is let loose nothing has happened, so an error is a plain failure.
	if err := x.start(ctx, pack); err != nil {
		x.discard(ctx)
		return failed(e, err)
	}
	if e.Lasts {
		x.tell(run.Activity{Detached: true})
	}
	if started := x.job; e.Peek != nil {
		e.Peek(func(ctx context.Context) []byte { return x.printed(ctx, started) })
	}
	result := x.follow(ctx)
	switch {
	case ctx.Err() == nil:
		x.release(ctx)
	case !e.Lasts || errors.Is(context.Cause(ctx), run.ErrCalledOff):
		x.discard(ctx)
	}
	return result
}

// failed is the result of an effect that this process could not start.
func failed(e run.Effect, err error) run.Result {
	if e.Rejoin { // an earlier one may have
		return run.Result{Outcome: run.Uncertain, Error: err.Error()}
	}
	return run.Result{Outcome: run.Errored, Error: err.Error()}
}

// start makes x.job a Job that runs the effect, or has.
func (x *jobEffect) start(ctx context.Context, pack func() ([]byte, error)) error {
	err := x.find(ctx)
	missing := is(err, http.StatusNotFound)
	switch {
	case x.effect.Rejoin && missing:
		return fmt.Errorf("docket stopped, and there is no Job %s", x.name)
	case x.effect.Rejoin && err != nil:
		x.job.Metadata.Name = x.name
		return nil //nolint:nilerr // ctx has ended, and its cause decides whether the Job is left or removed
	case err != nil && !missing:
		return err
	case x.effect.Rejoin && x.job.Metadata.Annotations[undelivered] == "":
		x.log.Info("reattached to a Job", zap.String("job", x.name))
		return nil
	case !missing: // it was never let loose, or the playbook has the step repeated
		if _, err := x.remove(ctx, x.job); err != nil {
			return err
		}
		x.job = job{}
	}
	parcel, err := pack()
	if err != nil {
		return err
	}
	return x.submit(ctx, parcel)
}

// find reads the Job. One that may be running is worth any wait, whatever the error.
func (x *jobEffect) find(ctx context.Context) error {
	for {
		err := x.api.patiently(ctx, http.MethodGet, jobs+x.name, nil, &x.job)
		if err == nil || is(err, http.StatusNotFound) || !x.effect.Rejoin || ctx.Err() != nil {
			return err
		}
		x.tell(run.Activity{Detached: true})
		x.lostSight(err)
		_ = retry.Sleep(ctx, longestLook) // the next round sees that ctx has ended
	}
}

// lostSight tells the operator and the ticket, but the same thing only once.
func (x *jobEffect) lostSight(err error) {
	if err.Error() != x.trouble {
		x.trouble = err.Error()
		x.log.Warn("cannot see how a Job is doing; trying again", zap.String("job", x.name), zap.Error(err))
		x.tell(run.Activity{Note: "its Job is out of sight", Detail: x.trouble})
	}
}

func (x *jobEffect) tell(a run.Activity) {
	if a.Key = x.effect.Key; x.effect.Tell != nil {
		x.effect.Tell(a)
	}
}

// release shortens the life of a Job whose result is known. It cannot go at once:
// if docket dies before it has recorded the result, the next one must find it.
func (x *jobEffect) release(ctx context.Context) {
	patch := object{"spec": object{"ttlSecondsAfterFinished": int(keepRead / time.Second)}}
	if err := x.api.call(ctx, http.MethodPatch, jobs+x.name, patch, nil); err != nil && !is(err, http.StatusNotFound) {
		x.log.Warn("a finished Job stays until its run ends", zap.String("job", x.name), zap.Error(err))
	}
}
