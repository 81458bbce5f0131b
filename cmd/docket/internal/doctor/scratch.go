package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon"
	"docket/internal/retry"
)

// scratch is the ticket that the probes work on.
type scratch struct {
	clickup.Task
	lists []clickup.List // its own, and then those that it may move to
	lag   time.Duration  // the longest that a read of it was stale
}

// probe runs the probes, and removes their ticket however they end.
func (e *exam) probe(ctx context.Context) {
	e.perform(ctx, probes)
	if e.scratch.ID == "" {
		return
	}
	e.current = "scratch"
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	unsure := false // an attempt may have worked
	err := briefly.Do(ctx, clickup.Transient, func() error {
		err := e.survey.Client.DeleteTask(ctx, e.scratch.ID)
		if unsure && errors.Is(err, clickup.ErrNotFound) {
			return nil
		}
		unsure = true
		return err
	})
	if err != nil {
		e.warn(fmt.Sprintf("the scratch ticket is left over (%v)", err), "delete "+e.scratch.URL)
		return
	}
	e.ok("the scratch ticket is deleted")
}

// briefly is how a probe repeats a request that gets no usable answer.
var briefly = retry.Tries(5)

func fetch[T any](ctx context.Context, request func() (T, error)) (T, error) {
	return retry.Get(ctx, briefly, clickup.Transient, request)
}

func (e *exam) createScratch(ctx context.Context) {
	lists, err := e.probeLists(ctx)
	if e.failed(err) {
		return
	}
	// An interruption must not come between creating the ticket and learning its id.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	client, began := e.survey.Client, e.survey.Client.Now()
	task, err := client.CreateTask(ctx, lists[0].ID, clickup.NewTask{
		Name:        daemon.ScratchTitle,
		Description: "`docket doctor --probe` is measuring ClickUp with this ticket. If it is still here in an hour, delete it.",
	})
	if clickup.Transient(err) {
		task, err = e.findScratch(ctx, lists[0], began, err)
	}
	if !e.failed(err) {
		e.scratch = scratch{Task: task, lists: lists}
		e.note("measuring on %s in %s; this takes a minute or two", task.URL, lists[0].Name)
	}
}

// findScratch looks for a ticket whose creation got no answer.
func (e *exam) findScratch(ctx context.Context, list clickup.List, since time.Time, cause error) (clickup.Task, error) {
	_ = retry.Sleep(ctx, e.cfg.ClickUp.Settle) // the walk notices the end of ctx
	for t, err := range e.survey.Client.Walk(ctx, clickup.Query{Lists: []string{list.ID}, Since: since}) {
		if err == nil && t.Name == daemon.ScratchTitle && t.Creator.ID == e.survey.Me.ID {
			return t, nil
		}
	}
	e.warn("a scratch ticket may yet appear in "+list.Name, "if “"+daemon.ScratchTitle+"” does, delete it")
	return clickup.Task{}, cause
}

func (e *exam) probeLists(ctx context.Context) (lists []clickup.List, err error) {
	if len(e.Lists) == 0 {
		return e.survey.Lists, nil
	}
	for _, name := range e.Lists {
		place, list := clickup.Place{Level: clickup.LevelList, ID: name}, clickup.List{}
		if strings.Contains(name, "/") {
			place, err = e.survey.Client.Locate(ctx, name)
		}
		if err == nil && place.Level == clickup.LevelList {
			list, err = e.survey.Client.List(ctx, place.ID)
		}
		if clickup.Transient(err) {
			return nil, err
		} else if list.ID == "" {
			return nil, fmt.Errorf("this token can see no list %q: give --list the id or the address of one", name)
		}
		lists = append(lists, list)
	}
	return lists, nil
}

func (e *exam) post(ctx context.Context, text string) (clickup.Comment, error) {
	return fetch(ctx, func() (clickup.Comment, error) { return e.survey.Client.Post(ctx, e.scratch.ID, clickup.Text(text)) })
}

// drag moves the scratch ticket to another status than it has.
func (e *exam) drag(ctx context.Context) error {
	for _, s := range e.scratch.lists[0].Statuses {
		if clickup.Fold(s.Name) == clickup.Fold(e.scratch.Status.Name) {
			continue
		}
		task, err := fetch(ctx, func() (clickup.Task, error) { return e.survey.Client.SetStatus(ctx, e.scratch.ID, s.Name) })
		if err == nil {
			e.scratch.Task = task
		}
		return err
	}
	return errors.New("the list has only one status: name another with --list")
}

// margin is how long after a write a read is taken to show it.
func (e *exam) margin() time.Duration { return max(e.cfg.ClickUp.Settle/5, headroom*e.scratch.lag) }

// eventually reports whether a read shows something by the end of the margin.
func (e *exam) eventually(ctx context.Context, shows func() (bool, error)) (bool, error) {
	const reads = 4
	for i := 0; ; i++ {
		shown, err := fetch(ctx, shows)
		if shown || i == reads || err != nil && !errors.Is(err, clickup.ErrNotFound) {
			return shown, err
		}
		if err := retry.Sleep(ctx, e.margin()/reads); err != nil {
			return false, err
		}
	}
}
