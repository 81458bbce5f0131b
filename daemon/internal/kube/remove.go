package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"docket/internal/retry"

	"go.uber.org/zap"
)

const (
	// dying is how long a deleted Job's pod is waited for. It has 10 s to stop.
	dying = 30 * time.Second
	// sweepPause lets one request serve many runs, and spares an API server that is failing.
	sweepPause, sweepRetry = time.Second, 30 * time.Second
)

// erase asks for a Job's deletion, which takes its pod and its Secrets along.
func (r *Runner) erase(ctx context.Context, j job) error {
	options := object{"propagationPolicy": "Background"}
	if j.Metadata.UID != "" {
		options["preconditions"] = object{"uid": j.Metadata.UID}
	}
	err := r.api.call(ctx, http.MethodDelete, jobs+j.Metadata.Name, options, nil)
	if is(err, http.StatusNotFound) || is(err, http.StatusConflict) {
		return nil
	}
	return err
}

// remove deletes a Job and waits until nothing of it runs. It reports whether its
// step was seen to have started.
func (r *Runner) remove(ctx context.Context, j job) (started bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, dying)
	defer cancel()
	if err := policy.Do(ctx, passing, func() error { return r.erase(ctx, j) }); err != nil {
		return false, err
	}
	for {
		left, err := r.pods(ctx, j)
		started = started || slices.ContainsFunc(left, pod.started)
		if err == nil && !slices.ContainsFunc(left, func(p pod) bool { return !p.over() }) {
			return started, nil
		}
		if retry.Sleep(ctx, 2*shortestLook) != nil {
			return started, errors.Join(fmt.Errorf("the Job %s is deleted, but its pod has not stopped; see whether its node is down", j.Metadata.Name), err)
		}
	}
}

// discard removes the effect's Job, if it has one, also once ctx has ended. The
// run's lock is held until it returns.
func (x *jobEffect) discard(ctx context.Context) {
	if x.job.Metadata.Name == "" {
		return
	}
	if _, err := x.remove(context.WithoutCancel(ctx), x.job); err != nil {
		x.log.Error("a Job may still be running", zap.String("job", x.name), zap.Error(err))
	}
}

// attend keeps [Runner.Tend] away from an effect's Job, until done is called.
func (r *Runner) attend(x *jobEffect) (done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active[x.name] = true
	delete(r.over, x.effect.Run) // it had failed, and is retried
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.active, x.name)
	}
}

// Forget has [Runner.Tend] remove the Jobs of a run that has ended. That includes one
// which is still going because the run was cancelled while docket was down.
func (r *Runner) Forget(runID string) {
	if r.config == nil {
		return
	}
	r.mu.Lock()
	r.over[runID] = true
	r.mu.Unlock()
	r.remind()
}

func (r *Runner) remind() {
	select {
	case r.chore <- struct{}{}:
	default:
	}
}

// Tend removes the Jobs of forgotten runs, until ctx ends. It never goes by a run's
// absence: after a crash, docket can take a while to learn of one that is open.
func (r *Runner) Tend(ctx context.Context) {
	for pause := time.Duration(0); retry.Sleep(ctx, pause) == nil; {
		select {
		case <-ctx.Done():
			return
		case <-r.chore:
		}
		pause = sweepPause
		if err := r.sweep(ctx); err != nil && ctx.Err() == nil {
			r.log.Warn("cannot remove the Jobs of ended runs; trying again", zap.Error(err))
			pause = sweepRetry
			r.remind()
		}
	}
}

func (r *Runner) sweep(ctx context.Context) error {
	r.mu.Lock()
	over := maps.Clone(r.over)
	r.mu.Unlock()

	var all list[job]
	if err := r.api.get(ctx, jobs+"?labelSelector="+url.QueryEscape(managedBy+"=docket"), &all); err != nil {
		return err
	}
	for _, j := range all.Items {
		runID := j.Metadata.Labels[runLabel]
		r.mu.Lock()
		unwanted := over[runID] && r.over[runID] && !r.active[j.Metadata.Name]
		r.mu.Unlock()
		if !unwanted {
			continue
		}
		if err := r.erase(ctx, j); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.over, func(runID string, _ bool) bool { return over[runID] })
	return nil
}
