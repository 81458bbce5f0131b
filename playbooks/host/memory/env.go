package memory

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"docket/playbooks/host"
	"docket/playbooks/run"
)

// env is all of a [host.Env], in memory. Nothing there is ever lost or altered, and
// no other ticket has a run.
type env struct{ h *Host }

func (env) Load(context.Context, *host.Run) error { return nil }
func (env) Altered(*host.Run, run.Wait) bool      { return false }
func (env) Reply(run.Wait) (run.Replied, bool)    { return run.Replied{}, false }
func (env) Paused() string                        { return "" }

func (e env) Update(r *host.Run) { e.h.pending.Prune(r.Run) }

func (e env) Offered() ([]host.Playbook, bool) { return []host.Playbook{e.h.playbook}, false }

func (env) Coming() []host.Playbook { return nil }

func (e env) Save(_ context.Context, _ *host.Run, next run.Run, _ bool) (saved run.Run, _ error) {
	data, err := json.Marshal(next)
	if err = errors.Join(err, json.Unmarshal(data, &saved)); err != nil {
		return next, err
	}
	if q := saved.Question(); q != nil && q.Asked.IsZero() {
		q.Asked = e.h.now.UTC()
	}
	if e.h.options.Saved != nil {
		e.h.options.Saved(saved)
	}
	return saved, nil
}

func (e env) Scene(_ context.Context, r *host.Run, finished int) (run.Scene, error) {
	o := e.h.options
	s := run.Scene{Now: e.h.now, Ticket: e.h.Own(), Secrets: o.Secrets, Services: o.Services, Redact: o.Redact}
	s.Knows = e.h.knows
	if r != nil && o.MaxSteps > 0 {
		s.Gate = &slots{o.MaxSteps - len(slices.Collect(r.InFlight())) + finished}
	}
	return s, nil
}

func (e env) Closed(_ context.Context, tickets []string) (run.Closed, error) {
	return run.Closed{Tickets: slices.DeleteFunc(tickets, func(name string) bool { return !e.h.ticket(name).Closed })}, nil
}

func (e env) Start(_ *host.Run, effect run.Effect) { e.h.due = append(e.h.due, effect) }

func (e env) Stop(_ *host.Run, keys ...string) {
	for _, key := range keys {
		e.h.due = slices.DeleteFunc(e.h.due, func(due run.Effect) bool { return due.Key == key })
		if e.h.options.Stopped != nil {
			e.h.options.Stopped(key)
		}
	}
}

// slots is a gate that limits the effects in flight. Every lock is free.
type slots struct{ free int }

func (*slots) Lock(string) string { return "" }

func (s *slots) Start(string) string {
	if s.free == 0 {
		return "waiting for a free slot"
	}
	s.free--
	return ""
}
