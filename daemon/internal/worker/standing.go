package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/internal/text"
	"docket/playbooks/run"
)

// query asks a worker where its runs stand for one person.
type query struct {
	who    run.Person
	except string                // the run that asks
	answer chan<- []run.Standing // it has room for one
}

// standings returns the open and failed runs of all tickets, as a person sees them.
// Those that concern the person come first. It reads the tickets that this term
// has not read yet, and leaves out one that cannot be read.
func (p *Pool) standings(ctx context.Context, who run.Person, except string) ([]run.Standing, error) {
	all, listed := []run.Standing{}, p.Home.Listed()
	for _, ticket := range slices.Sorted(maps.Keys(listed)) {
		if _, ok := listening(listed[ticket]); !ok {
			continue
		}
		answer := make(chan []run.Standing, 1)
		if _ = p.await(ctx, ticket, mail{queries: []query{{who, except, answer}}}); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if len(answer) > 0 {
			all = append(all, <-answer...)
		}
	}
	slices.SortStableFunc(all, func(a, b run.Standing) int { return cmp.Compare(concern(b), concern(a)) })
	return all[:min(len(all), run.MaxItems)], nil
}

func concern(s run.Standing) int {
	switch {
	case s.Reply != "":
		return 2
	case s.Started:
		return 1
	}
	return 0
}

func (w *worker) onQueries(ctx context.Context) error {
	if len(w.todo.queries) == 0 {
		return nil
	}
	if err := w.load(ctx); err != nil {
		return err
	}
	for _, q := range w.todo.queries {
		var all []run.Standing
		for _, l := range w.runs {
			if l.ID == q.except || !l.open() && !w.retryable(l) {
				continue
			}
			if err := w.complete(ctx, l); err != nil {
				return err
			}
			s := w.standingFor(l, q.who)
			if concern(s) > 0 { // the title can cost a request
				if err := w.know(ctx, time.Time{}); err != nil {
					return err
				}
				s.Title = w.task.Name
			}
			all = append(all, s)
		}
		q.answer <- all
	}
	return nil
}

// standingFor says no more of a run than its card does.
func (w *worker) standingFor(l *live, who run.Person) run.Standing {
	s := run.Standing{
		Ticket: w.id, URL: w.Home.Link(w.id), Playbook: l.Playbook.Name, Number: l.Number, State: l.State,
		Why: l.Held, Started: who.ID == l.Event.By.ID,
	}
	for _, wait := range l.Waits() {
		if wait.Asks() || s.Why == "" {
			s.Why = wait.Question
		}
	}
	words := []string{"approve", "answer", "reject"}
	if h := l.Halt; h != nil {
		s.Why = strings.Trim(h.Step+": "+h.Reason, ": ")
		// Any member may retry, but that does not make it everybody's business.
		if s.Started || who.ID == h.By.ID || len(h.Notify) > 0 && who.In(h.Notify) {
			words = append(words, h.Next...)
		}
	}
	var typed []string
	for _, word := range words {
		if l.playbook == nil || !l.playbook.May(l.Run, word, who) || word == "reject" && len(typed) == 0 {
			continue
		}
		if word != "answer" && len(w.runs) > 1 {
			word += " " + strconv.Itoa(l.Number)
		}
		typed = append(typed, w.prefix()+word)
	}
	s.Why, s.Reply = text.Bytes.Head(s.Why, 300), strings.Join(typed, " or ")
	return s
}
