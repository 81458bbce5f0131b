package kinds

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Audience is whom a question is put to, and for how long.
type Audience struct {
	By       eval.People   `yaml:"by" help:"Who may answer: groups, mail addresses, user ids, or expressions such as \"{{ ticket.assignees }}\". By default, any member."`
	Remind   time.Duration `yaml:"remind" min:"1m" help:"How often to ask again."`
	Timeout  time.Duration `yaml:"timeout" min:"1s" help:"How long to wait before the run escalates. By default, for ever."`
	Escalate *Escalate     `yaml:"escalate" help:"Whom to call if nobody answers. They may then answer too, and the question stays open."`
}

// Escalate declares who is asked as well, once a question has been open for some time.
type Escalate struct {
	After strict.At[time.Duration] `yaml:"after,required" min:"1s" help:"How long the question waits before that, such as 4h."`
	To    eval.People              `yaml:"to,required" help:"Whom to call, written as for by."`
	Pos   strict.Pos
}

// check returns the people and groups that are written out.
func (a Audience) check(l step.Lint) []strict.At[string] {
	names := l.People(a.By)
	e := a.Escalate
	if e == nil {
		return names
	}
	if e.To != nil && len(e.To) == 0 {
		l.Faults.Errorf(e.Pos, "to is empty; name whom to call, as in to: [leads]")
	}
	if a.Timeout > 0 && e.After.Value >= a.Timeout {
		l.Faults.Errorf(e.After.Pos, "the question expires after %s, so nobody would be called; "+
			"shorten after, or raise timeout", strict.FormatDuration(a.Timeout))
	}
	return append(names, l.People(e.To)...)
}

// ask puts a question, which is w but for its text and its people.
func (a Audience) ask(c *step.Call, w run.Wait, question *eval.Template) (*run.Wait, error) {
	text, called, err := question.Question(c.Env)
	if err != nil {
		return nil, err
	}
	w.Question, w.Mentions = cmp.Or(strings.TrimSpace(text), "Go on?"), called
	return a.put(c, w)
}

// put addresses a question. One that is open already stays with the people that it has.
func (a Audience) put(c *step.Call, w run.Wait) (_ *run.Wait, err error) {
	w.Every = a.Remind
	if a.Timeout > 0 {
		w.Until = c.Now.Add(a.Timeout)
	}
	if open := c.Wait; open != nil && open.Asks() && c.Signal == nil {
		w.By, w.People, w.Escalation = open.By, open.People, open.Escalation
		return &w, nil
	}
	if w.By, err = address(c, &w, "by", a.By); err != nil {
		return nil, err
	}
	if e := a.Escalate; e != nil {
		w.Escalation.At = c.Now.Add(e.After.Value)
		if w.Escalation.To, err = address(c, &w, "escalate.to", e.To); err != nil {
			return nil, err
		}
	}
	if a.By.Computed() {
		err = enough(c, &w)
	}
	return &w, err
}

// address returns the names that a key comes to, and notes in w what its people are called.
func address(c *step.Call, w *run.Wait, key string, list eval.People) ([]string, error) {
	people, err := list.Value(c.Env, c.Knows)
	if err == nil && len(list) > 0 && len(people) == 0 {
		err = step.Faultf("there is nobody to ask, because %s: %s comes to nobody; put somebody there and try again, "+
			"or add a fallback, as in %[1]s: [%[2]q, members]", key, list.String())
	}
	for _, p := range people {
		if p.Name != "" {
			w.People = append(w.People, p)
		}
	}
	return run.IDs(people), err
}

// enough returns why a question that is put to single people could never be settled.
func enough(c *step.Call, w *run.Wait) error {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.By, w.Escalation.To))))
	single := func(name string) bool { return namesOne(name) || slices.Contains(run.IDs(w.People), name) }
	able := 0
	for _, name := range names {
		if !single(name) {
			return nil
		}
		if !w.NotStarter || !c.Starter.In([]string{name}) {
			able++
		}
	}
	switch {
	case able == 0:
		return step.Faultf("there is nobody to ask, because by comes only to whoever started the run, " +
			"and notStarter rules them out; put somebody else there and try again")
	case able < w.Count:
		return step.Faultf("%d people must approve, and by comes to only %d who may; "+
			"put more people there and try again, or lower the count", w.Count, able)
	}
	return nil
}

func namesOne(name string) bool { return run.NamesOne(name) && !run.IsPattern(name) }

func (a Audience) describe(question *eval.Template, env eval.Env) string {
	whom := a.By.String()
	if people, err := a.By.Value(env, nil); err == nil && len(people) > 0 {
		whom = strict.Or(run.Labels(run.IDs(people), people))
	}
	return "ask " + cmp.Or(whom, "a member") + ": " + cmp.Or(question.Sketch(env), "Go on?")
}
