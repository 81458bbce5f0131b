// Package checks judges what a step has done, whatever its kind.
//
// A [Check] that does not pass fails the step. A [Stop] rule that applies ends
// the run, or hands it to a person, although the step did its work.
package checks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Check is one thing that must hold after a step.
type Check struct {
	Expr       *eval.Expr          `yaml:"expr,short" help:"A condition that must be true."`
	Run        *kinds.Run          `yaml:"run" help:"A script that must exit with 0. It gets the step's env, and its output on stdin."`
	HTTP       *kinds.HTTP         `yaml:"http" help:"A request that must succeed."`
	DiffWithin []strict.At[string] `yaml:"diffWithin" help:"Patterns that every changed file of the workspace must match. One that starts with ! excludes files."`
	Within     time.Duration       `yaml:"within" min:"1s" help:"How long to keep trying a script or a request."`
	Say        *eval.Template      `yaml:"say" help:"What to tell people if it does not pass."`
	Pos        strict.Pos
}

// Lint reports the check's faults.
func (k *Check) Lint(l step.Lint) {
	l.Pos, l.Schema, l.ReadOnly = k.Pos, nil, true // it is repeated freely, and runs in a dry run
	l.Condition(k.Expr)
	l.Template(k.Say)
	if k.Run != nil {
		k.Run.Check(l)
	}
	if k.HTTP != nil {
		k.HTTP.Check(l)
	}
	for _, pattern := range k.DiffWithin {
		if !doublestar.ValidatePattern(pattern.Value) {
			l.Faults.Errorf(pattern.Pos, "%q is not a valid pattern; write one such as docs/** or *.md", pattern.Value)
		}
	}
	includes := func(p strict.At[string]) bool { return !strings.HasPrefix(p.Value, "!") }
	if len(k.DiffWithin) > 0 && !slices.ContainsFunc(k.DiffWithin, includes) {
		l.Faults.Errorf(k.Pos, `these patterns only exclude, so no file may change; add "**" to allow all others`)
	}
	given := []bool{k.Expr != nil, k.Run != nil, k.HTTP != nil, k.DiffWithin != nil}
	if len(slices.DeleteFunc(given, func(b bool) bool { return !b })) != 1 {
		l.Faults.Errorf(k.Pos, "a check needs exactly one of expr, run, http and diffWithin")
	} else if k.Within > 0 && k.Run == nil && k.HTTP == nil {
		l.Faults.Errorf(k.Pos, "within goes with run or http, whose answer can change; remove it")
	}
}

// String returns the check as written.
func (k *Check) String() string {
	switch {
	case k.Expr != nil:
		return k.Expr.String()
	case k.Run != nil:
		return k.Run.Describe(eval.Env{})
	case k.HTTP != nil:
		return strings.TrimPrefix(k.HTTP.Describe(eval.Env{}), "send ")
	}
	return "diffWithin " + strings.Join(strict.Values(k.DiffWithin), ", ")
}

// Plan returns the effect that decides the check. It returns none for a check
// that it can decide at once. The machine fills in the workspace of a Git effect.
func (k *Check) Plan(c *step.Call) (*run.Effect, error) {
	var kind step.Kind
	switch {
	case k.Expr != nil:
		if holds, err := k.Expr.Holds(c.Env); holds || err != nil {
			return nil, err
		}
		return nil, k.failure(c, &step.Failure{Reason: k.Expr.Why(false, c.Env), Finding: true, Reads: k.Expr.Reads()})
	case k.Run != nil:
		kind = k.Run
	case k.HTTP != nil:
		kind = k.HTTP
	default:
		return &run.Effect{Git: &run.Git{Op: run.Changes}}, nil
	}
	move, err := kind.Next(c)
	if err != nil {
		return nil, err
	}
	move.Do.Within = k.Within
	return move.Do, nil
}

// objects matches the errors of a check that has looked and says no. From status
// 124 up, a script has timed out, could not start or was killed.
var objects = lazy.Regexp(`^exit status (\d\d?|1[01]\d|12[0-3])\b|^\S+ answered (400|409|422)\b`)

// Judge returns the failure that the result of the check's effect amounts to.
func (k *Check) Judge(c *step.Call, r run.Result) error {
	if r.Outcome != run.Done {
		f := step.Failed(r)
		f.Finding = objects.MatchString(r.Error)
		return k.failure(c, f)
	}
	if k.DiffWithin == nil {
		return nil
	}
	var changes struct{ Paths []string }
	if err := json.Unmarshal(r.Output, &changes); err != nil {
		return errors.New("the list of changed files cannot be read")
	}
	outside := slices.DeleteFunc(changes.Paths, k.allows)
	if len(outside) == 0 {
		return nil
	}
	return k.failure(c, &step.Failure{
		Reason:   fmt.Sprintf("%d of the changed files may not change", len(outside)),
		Finding:  true,
		Evidence: []run.Evidence{{Label: "changed", Text: strings.Join(outside, "\n")}},
	})
}

// allows reports whether a file may change: a pattern covers it, and none with a !.
func (k *Check) allows(file string) (allowed bool) {
	for _, p := range k.DiffWithin {
		if pattern, excludes := strings.CutPrefix(p.Value, "!"); covers(pattern, file) {
			if allowed = true; excludes {
				return false
			}
		}
	}
	return allowed
}

// covers reports whether a pattern matches the file, or a folder that holds it.
func covers(written, file string) bool {
	pattern := strings.TrimPrefix(strings.TrimSuffix(written, "/"), "./")
	folder := !strings.ContainsAny(pattern, "*?[{") || strings.HasSuffix(written, "/")
	return doublestar.MatchUnvalidated(pattern, file) || folder && doublestar.MatchUnvalidated(pattern+"/**", file)
}

func (k *Check) failure(c *step.Call, f *step.Failure) error {
	check := run.Evidence{Label: "check", Text: k.String()}
	if k.Say != nil {
		if k.Expr == nil {
			check.Text += "\n" + f.Error()
		}
		f.Reason, f.Detail = "", ""
		say(f, k.Say, c.Env)
	}
	f.Evidence = append([]run.Evidence{check}, f.Evidence...)
	f.Reason = strings.TrimSuffix("a check did not pass: "+f.Reason, ": ")
	return f
}

// say gives a failure the author's words. A fault in them must not hide the
// failure, so what cannot be rendered stays as written.
func say(f *step.Failure, words *eval.Template, env eval.Env) {
	if text, ok := words.Literal(); ok {
		f.Reason = text
	} else {
		f.Detail = words.Sketch(env)
	}
}

// Stop is a rule that halts the run after a step.
type Stop struct {
	When *eval.Expr     `yaml:"when,required,short" help:"The condition under which the run stops."`
	Say  *eval.Template `yaml:"say" help:"What to tell people."`
	As   run.State      `yaml:"as" enum:"escalated,succeeded,failed" help:"What becomes of the run. By default it escalates; succeeded ends it early."`
}

// Lint reports the rule's faults.
func (s *Stop) Lint(l step.Lint) {
	l.Condition(s.When)
	l.Template(s.Say)
}

// Apply returns a [step.Failure] if the rule stops the run.
func (s *Stop) Apply(env eval.Env) error {
	if holds, err := s.When.Holds(env); !holds {
		return err
	}
	f := &step.Failure{State: cmp.Or(s.As, run.Escalated), Final: true, Reads: s.When.Reads()}
	f.Evidence = []run.Evidence{{Label: "stop rule", Text: s.When.String()}}
	if s.Say != nil {
		say(f, s.Say, env)
	} else {
		f.Reason = "it stops because " + s.When.Why(true, env)
	}
	return f
}
