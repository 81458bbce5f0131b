package tickets

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// form is a kind of value that is typed in several ways, and passed on in one.
type form struct {
	key, want string
	read      func(s string, now time.Time) (string, bool)
}

const dateForms = "a day such as 2027-03-31, a time such as 2027-03-31T17:00, or a duration such as 3d"

var (
	priority  = form{"priority", "urgent, high, normal, low or none", orNone(readPriority)}
	dueDate   = form{"due", "none, " + dateForms, orNone(readDate(+1))}
	dueDay    = form{"due", "none, a day such as 2027-03-31, or a time such as 2027-03-31T17:00", orNone(readDay)}
	dueBefore = form{"dueBefore", dateForms, readDate(+1)}
	since     = form{"since", dateForms, orNone(readDate(-1))}
)

func orNone(read func(string, time.Time) (string, bool)) func(string, time.Time) (string, bool) {
	return func(s string, now time.Time) (string, bool) {
		if Among(s, "", "none", "null") {
			return "", true
		}
		return read(s, now)
	}
}

// readPriority also takes ClickUp's numbers.
func readPriority(s string, _ time.Time) (string, bool) {
	for i, name := range []string{"urgent", "high", "normal", "low"} {
		if Among(s, name, "1234"[i:i+1]) {
			return name, true
		}
	}
	return "", false
}

func readDay(s string, _ time.Time) (string, bool) {
	_, ok := run.ParseDate(s, time.UTC)
	return strings.Replace(s, " ", "T", 1), ok
}

// readDate takes a duration to lead from now in a direction.
func readDate(direction int64) func(string, time.Time) (string, bool) {
	return func(s string, now time.Time) (string, bool) {
		if day, ok := readDay(s, now); ok {
			return day, true
		}
		d, ok := strict.ParseDuration(s)
		return now.Add(time.Duration(direction * int64(d))).UTC().Format(time.RFC3339), ok
	}
}

func (f form) check(l step.Lint, t *eval.Template) {
	l.Template(t)
	if text, ok := t.Literal(); ok {
		if _, ok := f.read(strings.TrimSpace(text), time.Time{}); !ok {
			l.Faults.Errorf(t.Pos(), "%s must be %s, not %.40q", f.key, f.want, text)
		}
	}
}

func (f form) render(r *step.Renderer, t *eval.Template) string {
	if t == nil {
		return ""
	}
	if v, err := t.Value(r.Env); v == nil && err == nil {
		return f.take(r, "")
	}
	text, err := t.Line(r.Env)
	r.Keep(err)
	return f.take(r, text)
}

// settle rewrites a tool's argument, if it is given. A tool has no now.
func (f form) settle(argument *string) error {
	if argument == nil {
		return nil
	}
	value, ok := f.read(strings.TrimSpace(*argument), time.Time{})
	if !ok {
		return errors.New(f.key + " must be " + f.want)
	}
	*argument = value
	return nil
}

func (f form) take(r *step.Renderer, text string) string {
	value, ok := f.read(text, r.Env.Now)
	if !ok {
		r.Keep(&step.Failure{Reason: f.key + " must be " + f.want, Detail: "it is " + strconv.Quote(text), Final: true})
	}
	return value
}
