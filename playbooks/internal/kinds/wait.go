package kinds

import (
	"slices"
	"time"

	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Wait lets time pass, or waits for tickets or the world to change.
type Wait struct {
	For     *eval.Template `yaml:"for,short" help:"How long to wait, such as 10m or 2d."`
	Until   *eval.Expr     `yaml:"until" help:"A condition on the run's ticket. Beside http or run, it is one on the output of a look."`
	Closed  *eval.Data     `yaml:"closed" help:"The tickets that must be closed: ids, or the output of find or create."`
	Timeout time.Duration  `yaml:"timeout" min:"1s" help:"How long to wait before the run escalates."`

	HTTP     *HTTP         `yaml:"http" help:"A harmless request to send again and again."`
	Run      *Run          `yaml:"run" help:"A read-only script to run again and again."`
	Every    time.Duration `yaml:"every" min:"100ms" help:"The pause between two looks. By default, 30s."`
	FailWhen *eval.Expr    `yaml:"failWhen" help:"The step fails if this is true of the output of a look."`

	Window   *eval.Template `yaml:"window" help:"The minutes in which to go on, as five cron fields: * 9-15 * * mon-thu."`
	Timezone *eval.Template `yaml:"timezone" help:"The zone of the window. By default, UTC."`

	json bool // its conditions read keys of what its script prints
}

const durationHelp = "a duration with its unit, such as 30s, 10m, 2h or 3d"

// Check implements [step.Kind].
func (w *Wait) Check(l step.Lint) step.Traits {
	w.checkKeys(l)
	if w.Looks() {
		return w.checkLook(l)
	}
	l.Template(w.For)
	l.Condition(w.Until)
	l.Data(w.Closed)
	w.checkWindow(l)
	if text, ok := w.For.Literal(); ok {
		if _, ok := strict.ParseDuration(text); !ok {
			l.Faults.Errorf(w.For.Pos(), "for must be %s", durationHelp)
		}
	}
	switch {
	case w.For != nil && w.Timeout > 0:
		l.Faults.Errorf(w.For.Pos(), "a wait for a duration has no use for a timeout; remove it")
	case w.Until == nil:
	case w.Until.ReadsClock():
		l.Faults.Errorf(w.Until.Pos(), `until is looked at when the ticket changes, not as time passes; use for: "{{ date(…) - now() }}"`)
	case !reads(w.Until, func(p eval.Path) bool { return p[0] == "ticket" }):
		l.Faults.Warn(warning.NeverChanges, w.Until.Pos(),
			"this does not read the ticket, so if it is false it stays false")
	}
	traits := step.Traits{Access: step.Reads, Waits: true, Output: eval.ObjectOf(map[string]*eval.Type{})}
	traits.Window = w.Window != nil
	if w.Until != nil {
		traits.Until = w.Until.Words(true, eval.Env{})
	}
	return traits
}

// checkKeys objects to keys that do not go together.
func (w *Wait) checkKeys(l step.Lint) {
	set := []bool{w.For != nil, w.Until != nil && !w.Looks(), w.Closed != nil, w.HTTP != nil, w.Run != nil, w.Window != nil}
	switch {
	case len(slices.DeleteFunc(set, func(b bool) bool { return !b })) != 1:
		l.Faults.Errorf(l.Pos, "a wait needs exactly one of for, until, closed, http, run and window; only http and run can have until beside them")
	case !w.Looks() && (w.Every > 0 || w.FailWhen != nil):
		l.Faults.Errorf(l.Pos, "every and failWhen are for a wait that looks with http or run; remove them")
	case w.Timezone != nil && w.Window == nil:
		l.Faults.Errorf(w.Timezone.Pos(), "timezone is for a window; remove it")
	}
}

var waited = step.Move{Output: struct{}{}}

// Next implements [step.Kind].
func (w *Wait) Next(c *step.Call) (move step.Move, err error) {
	switch {
	case w.For != nil:
		return w.sleep(c)
	case w.Window != nil:
		return w.enter(c)
	case w.Looks():
		move, err = w.poll(c)
	case w.Until != nil:
		move, err = w.watch(c)
	default:
		move, err = w.await(c)
	}
	if move.Wait != nil && c.Wait == nil && w.Timeout > 0 {
		move.Wait.Until = c.Now.Add(w.Timeout)
	}
	return move, err
}

func (w *Wait) sleep(c *step.Call) (step.Move, error) {
	if c.Signal != nil {
		return waited, nil
	}
	text, err := w.For.Line(c.Env)
	if err != nil {
		return step.Move{}, err
	}
	length, ok := strict.ParseDuration(text)
	if !ok {
		if length, err = time.ParseDuration(text); err != nil { // the difference of two dates can be negative
			return step.Move{}, step.Faultf("%s does not give %s", w.For, durationHelp)
		}
	}
	if length <= 0 {
		return waited, nil
	}
	return step.Move{Wait: &run.Wait{For: run.ForTime, Until: c.Now.Add(length)}}, nil
}

func (w *Wait) watch(c *step.Call) (step.Move, error) {
	if holds, err := w.Until.Holds(c.Live); holds || err != nil {
		move := waited
		move.Awaited = awaitedClosing(w.Until, c.Live)
		return move, err
	}
	if c.Wait != nil {
		return step.Move{Wait: c.Wait}, nil
	}
	return step.Move{Wait: &run.Wait{For: run.ForTicket, Question: "waiting until " + w.Until.Words(true, c.Env)}}, nil
}

func (w *Wait) await(c *step.Call) (step.Move, error) {
	wait := run.Wait{For: run.ForClosed, Question: "waiting for tickets to be closed"}
	var awaited []string
	if c.Wait != nil {
		wait = *c.Wait
	}
	if closed, ok := c.Signal.(run.Closed); ok {
		for _, id := range wait.Tickets {
			if slices.Contains(closed.Tickets, id) {
				awaited = append(awaited, id)
			}
		}
		if i := slices.IndexFunc(wait.Tickets, func(id string) bool { return slices.Contains(closed.Unseen, id) }); i >= 0 {
			return step.Move{}, &step.Failure{
				State: run.Escalated, Reason: "it waits for a ticket that docket cannot see",
				Detail: wait.Tickets[i] + " is deleted, its id is wrong, or the token has no access",
			}
		}
		wait.Tickets = slices.DeleteFunc(slices.Clone(wait.Tickets), func(id string) bool { return slices.Contains(closed.Tickets, id) })
	} else if c.Wait == nil {
		r := step.Renderer{Env: c.Env}
		tickets := r.Names("closed", w.Closed)
		if r.Err != nil {
			return step.Move{}, r.Err
		} else if len(tickets) > run.MaxItems {
			return step.Move{}, step.Faultf("it would wait for %d tickets, and the limit is %d", len(tickets), run.MaxItems)
		}
		wait.Tickets = slices.Compact(slices.Sorted(slices.Values(tickets)))
	}
	move := step.Move{Wait: &wait, Awaited: awaited}
	if w.followsBlockers() {
		var err error
		if move.Memo, err = w.followBlockers(c, &wait); err != nil {
			return step.Move{}, err
		}
	}
	if len(wait.Tickets) == 0 {
		return step.Move{Output: waited.Output, Awaited: awaited}, nil
	}
	return move, nil
}

// awaitedClosing returns the run's own ticket, if that is closed and a condition asks for its status.
func awaitedClosing(until *eval.Expr, env eval.Env) []string {
	asks := slices.ContainsFunc(until.Paths(), func(p eval.Path) bool {
		return p[0] == "ticket" && len(p) > 1 && slices.Contains([]string{"closed", "status", "statusType"}, p[1])
	})
	v, _ := env.Get("ticket")
	ticket, _ := v.(map[string]any)
	if !asks || ticket["closed"] != true {
		return nil
	}
	return []string{eval.Text(ticket["id"])}
}

// Describe implements [step.Kind].
func (w *Wait) Describe(env eval.Env) string {
	switch {
	case w.For != nil:
		return "wait for " + w.For.Sketch(env)
	case w.Window != nil:
		return "wait " + w.opening(env)
	case w.Looks():
		kind, _ := w.looker()
		return "wait " + w.aim() + ": " + kind.Describe(env)
	case w.Until != nil:
		return "wait until " + w.Until.Words(true, env)
	}
	return "wait for tickets to be closed"
}
