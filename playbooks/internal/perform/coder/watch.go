package coder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/perform/proc"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// maxLine bounds one event. A longer one, such as a large file that a tool has
// read, counts as a sign of life and is not looked into.
const maxLine = 8 * run.MaxOutput

// tally is what an agent has done so far.
type tally struct {
	used  run.Usage
	doing string    // its latest action
	log   io.Writer // for the evidence, if it fails

	answer   []byte
	finished bool   // it said that it is done
	fault    string // it said that it failed, or docket found that it must not go on
	abort    bool   // and then it is stopped at once
}

// act notes something that the agent does.
func (t *tally) act(format string, args ...any) {
	t.doing = fmt.Sprintf(format, args...)
	t.say(t.doing)
}

// call notes a call of a tool.
func (t *tally) call(format string, args ...any) {
	t.used = t.used.Plus(llm.OneCall())
	t.act(format, args...)
}

func (t *tally) say(text string) { _, _ = fmt.Fprintln(t.log, text) }

// watcher follows one running agent.
type watcher struct {
	job   *Job
	stop  context.CancelCauseFunc
	stall *time.Timer

	mu    sync.Mutex
	tally tally
	told  run.Activity
}

// A Starter runs a job's [Launch] to its end, and stops it when ctx ends. Its
// errors are those of [proc.Run].
type Starter func(ctx context.Context, stdout, stderr io.Writer) error

// Watch follows the agent that start runs, and returns what came of it.
func (j *Job) Watch(ctx context.Context, start Starter) run.Result {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stalled := fmt.Errorf("the agent stalled: it showed no sign of life for %s", strict.FormatDuration(j.task.Stall))
	log := &proc.Output{Whole: j.effect.Print}
	w := &watcher{job: j, stop: stop, tally: tally{log: log.Streams(nil).Stderr}}
	w.stall = time.AfterFunc(j.task.Stall, func() { stop(stalled) })
	defer w.stall.Stop()

	stdout, stderr := &lines{w: w}, &lines{w: w, stderr: true}
	err := start(ctx, stdout, stderr)
	stdout.flush()
	stderr.flush()

	t := &w.tally
	result := run.Result{Outcome: run.Errored, Log: log.Log(), Used: t.used}
	if !t.finished && t.used.Calls > 0 && j.effect.Priced { // it names its cost only at the end
		result.Used.Cost = j.effect.Allowance.Cost
	}
	_, exited := errors.AsType[*proc.ExitError](err)
	switch {
	case errors.Is(err, proc.ErrLost):
		result.Outcome, result.Error = run.Uncertain, err.Error()
	case t.abort, t.fault != "" && (exited || err == nil):
		result.Error = t.fault
	case err != nil:
		result.Error = err.Error()
	case !t.finished && j.coder.Type != run.AnyCommand:
		result.Error = fmt.Sprintf("the agent ended without a result; check that %s is of the type %s", j.coder.Command[0], j.coder.Type)
	default:
		result.Outcome, result.Output = run.Done, t.answer
	}
	return result
}

func (w *watcher) hear(line []byte, stderr bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := &w.tally
	w.job.dialect.hear(line, stderr, t)
	if limit := exceeded(t.used, w.job.effect.Allowance); limit != "" && !t.finished && !t.abort {
		t.fault, t.abort = "the agent was stopped, because it went past its share of the budget; give the step or the playbook a higher "+limit, true
	}
	if t.abort {
		w.stop(errors.New(t.fault))
	}
	now := run.Activity{Key: w.job.effect.Key, Note: "at work", Detail: t.doing}
	if n := t.used.ToolCalls; n > 0 {
		now.Note = fmt.Sprintf("tool call %d", n)
	}
	if now != w.told && now.Detail != "" && w.job.effect.Tell != nil {
		w.told = now
		w.job.effect.Tell(now)
	}
}

// exceeded names the first limit that is passed.
func exceeded(used, allowed run.Usage) string {
	over := func(n, limit int, name string) string {
		if n > limit {
			return name
		}
		return ""
	}
	return cmp.Or(over(used.Tokens, allowed.Tokens, "maxTokens"), over(used.ToolCalls, allowed.ToolCalls, "maxToolCalls"), over(used.Calls, allowed.Calls, "maxSteps"))
}

// lines cuts one of the agent's streams into lines.
type lines struct {
	w        *watcher
	stderr   bool
	pending  []byte
	overlong bool
}

func (l *lines) Write(p []byte) (int, error) {
	l.w.stall.Reset(l.w.job.task.Stall)
	for part := range bytes.Lines(p) {
		if l.overlong = l.overlong || len(l.pending)+len(part) > maxLine; !l.overlong {
			l.pending = append(l.pending, part...)
		}
		if part[len(part)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lines) flush() {
	if len(l.pending) > 0 {
		l.w.hear(l.pending, l.stderr)
	}
	l.pending, l.overlong = l.pending[:0], false
}
