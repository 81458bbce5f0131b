package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

const (
	// The pause between two looks at a Job is a tenth of its age, within these.
	shortestLook = 100 * time.Millisecond
	longestLook  = 5 * time.Second
	// logPatience is how long the log of a pod that has ended may be out of reach.
	logPatience = 5 * time.Minute

	untraceable = "ContainerStatusUnknown"
)

// progress is what the looks at a Job have shown so far.
type progress struct {
	began   time.Time
	started bool      // its step's container has
	ended   time.Time // when that was first seen to have ended
}

// follow waits for the Job's result. An API server that is away changes nothing
// about a pod, so it is waited for until ctx ends.
func (x *jobEffect) follow(ctx context.Context) run.Result {
	p := progress{began: time.Now()}
	for {
		result, err := x.look(ctx, &p)
		switch {
		case result != nil:
			return *result
		case err == nil:
			x.trouble = ""
		case ctx.Err() == nil:
			x.lostSight(err)
		}
		if retry.Sleep(ctx, min(max(time.Since(p.began)/10, shortestLook), longestLook)) != nil {
			return *uncertain("docket no longer follows its Job")
		}
	}
}

func uncertain(format string, args ...any) *run.Result {
	return &run.Result{Outcome: run.Uncertain, Error: fmt.Sprintf(format, args...)}
}

func errored(format string, args ...any) *run.Result {
	return &run.Result{Outcome: run.Errored, Error: fmt.Sprintf(format, args...)}
}

// look returns the result, if there is one yet.
func (x *jobEffect) look(ctx context.Context, p *progress) (*run.Result, error) {
	// The Job is read first: if it is over by then, its pod will not change again.
	var current job
	err := x.api.get(ctx, jobs+x.name, &current)
	if is(err, http.StatusNotFound) || err == nil && current.Metadata.UID != x.job.Metadata.UID {
		x.discard(ctx) // its pod takes longer to go
		return uncertain("its Job %s was deleted", x.name), nil
	} else if err != nil {
		return nil, err
	}
	all, err := x.pods(ctx, x.job)
	if err != nil {
		return nil, err
	}
	var one pod
	if len(all) > 0 {
		one = all[0]
	}
	p.started = p.started || one.started()

	switch step := one.step().State; {
	case len(all) > 1:
		x.discard(ctx)
		return uncertain("Kubernetes gave its Job %s a second pod", x.name), nil
	case step.Terminated != nil:
		return x.conclude(ctx, p, one, *step.Terminated)
	case one.over() && step.Waiting != nil && !p.started:
		return errored("its pod %s failed before the step started (%s)", one.Metadata.Name, one.obstacle()), nil
	case one.over():
		return uncertain("its pod %s was stopped (%s)", one.Metadata.Name, one.obstacle()), nil
	case current.ended() != nil:
		return uncertain("its Job %s has ended (%s), and its pod is gone", x.name, current.ended().Reason), nil
	case p.started || len(all) == 0 && current.hadPod():
		x.tell(x.activity(ctx, one))
		return nil, nil
	}
	why := cmp.Or(x.warning(ctx, one), one.obstacle(), "Pending")
	if time.Since(p.began) < x.config.StartTimeout {
		x.tell(run.Activity{Note: "its Job is starting", Detail: why})
		return nil, nil
	}
	return x.giveUp(ctx, why), nil
}

// giveUp removes a Job that has not started in time.
func (x *jobEffect) giveUp(ctx context.Context, why string) *run.Result {
	if started, err := x.remove(ctx, x.job); started || err != nil {
		return uncertain("docket gave up its Job %s for not starting, and it may have started just then", x.name)
	}
	return errored("its Job did not start in %s (%s); check the runner %s in docket.yaml, or raise kubernetes.startTimeout",
		strict.FormatDuration(x.config.StartTimeout), why, x.effect.Runner())
}

func (r *Runner) pods(ctx context.Context, j job) ([]pod, error) {
	var found list[pod]
	err := r.api.get(ctx, pods+"?labelSelector="+url.QueryEscape("batch.kubernetes.io/controller-uid="+j.Metadata.UID), &found)
	return found.Items, err
}

// warning returns why a Job has no pod. Only an event says that a quota or a policy has refused it.
func (x *jobEffect) warning(ctx context.Context, p pod) string {
	var found list[event]
	if p.Metadata.Name == "" {
		_ = x.api.get(ctx, events+"?fieldSelector="+url.QueryEscape("type=Warning,involvedObject.uid="+x.job.Metadata.UID), &found) // it is only a hint
	}
	if len(found.Items) == 0 {
		return ""
	}
	return found.Items[len(found.Items)-1].Message
}

func (x *jobEffect) readLog(ctx context.Context, p pod, options string) (log []byte, err error) {
	err = x.api.get(ctx, pods+p.Metadata.Name+"/log?container="+stepContainer+options, &log)
	return log, err
}

// open returns the last message of a kind in a pod's log.
func (x *jobEffect) open(log []byte, kind string) (message []byte) {
	for _, key := range x.keys {
		if message = unseal(receiptKey(key, x.name, x.job.Metadata.Annotations[nonce]), kind, log); message != nil {
			break
		}
	}
	return message
}

// activity returns what a running pod last said of itself.
func (x *jobEffect) activity(ctx context.Context, p pod) run.Activity {
	a := run.Activity{Note: "in a Job", Detail: x.config.Namespace + "/" + x.name}
	if x.effect.Agent != nil && p.started() {
		log, _ := x.readLog(ctx, p, "&tailLines=4&limitBytes=131072") // the card can do without
		_ = json.Unmarshal(x.open(log, activityKind), &a)
	}
	return run.Activity{Note: a.Note, Detail: a.Detail}
}

// conclude returns the result of a container that has ended. Without a receipt, it
// takes proof that the step never started, or that it is dead, to call it a failure.
func (x *jobEffect) conclude(ctx context.Context, p *progress, one pod, end state) (*run.Result, error) {
	if end.Reason == "StartError" || end.Reason == "ContainerCannotRun" {
		return errored("its container cannot start (%s); the image needs docket on its PATH, or else set kubernetes.docketImage", end.Message), nil
	}
	if p.ended.IsZero() {
		p.ended = time.Now()
	}
	log, err := x.readLog(ctx, one, "")
	if err != nil && end.Reason != untraceable && time.Since(p.ended) < logPatience {
		return nil, err
	}
	if receipt := x.open(log, receiptKind); receipt != nil {
		return &run.Result{Output: receipt}, nil
	}
	var result *run.Result
	switch said := plain(log); {
	case end.Reason == "OOMKilled":
		result = errored("its pod ran out of memory; raise resources.limits.memory for the runner %s in docket.yaml", x.effect.Runner())
	case end.ExitCode == ExitUnstarted:
		result = errored("its pod could not start it: %s", strings.TrimPrefix(strings.TrimSpace(said), "docket: "))
	case end.Reason == untraceable:
		result = uncertain("Kubernetes has lost track of its pod %s, as it does when a node goes down", one.Metadata.Name)
	case err != nil:
		result = uncertain("the log of its pod %s, which holds its result, cannot be read (%v)", one.Metadata.Name, err)
	default:
		result = uncertain("its pod %s ended with status %d and left no result (%s)", one.Metadata.Name, end.ExitCode, cmp.Or(one.obstacle(), end.Reason))
		result.Log = said
	}
	return result, nil
}
