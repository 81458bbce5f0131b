package machine

import (
	"cmp"
	"fmt"
	"strings"

	"docket/internal/lazy"
	"docket/internal/text"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// Workspace says where a run's checkout comes from, and how its commits read.
type Workspace struct {
	Repo, Ref, Branch *eval.Template
	Author, Message   *eval.Template
	Secret            string
	Continue          bool // a run starts from Branch if that exists
}

// maxMessage bounds a commit's message, in characters.
const maxMessage = 20_000

var (
	gitName  = lazy.Regexp(`^[\pL\pN_][\pL\pN_.+@-]*(/[\pL\pN_][\pL\pN_.+@-]*)*$`)
	unbranch = lazy.Regexp(`[^A-Za-z0-9_-]+`)
	unname   = lazy.Regexp(`[<>"\\\p{Cc}]`)
)

// source returns the workspace of a new run.
func (d Draft) source(w *Workspace) (s run.Source, err error) {
	if s.Repo, err = w.Repo.URL(d.Env()); err != nil {
		return s, err
	}
	if s.Author, err = d.author(w.Author); err != nil {
		return s, err
	}
	name := func(t *eval.Template) string {
		text, e := t.Line(d.Env())
		if e == nil && t != nil && (!gitName.MatchString(text) || strings.Contains(text, "..") || len(text) > noteLength) {
			e = fmt.Errorf("%s does not give a name that git accepts", t)
		}
		err = cmp.Or(err, e)
		return d.a.redact(text)
	}
	ticket := unbranch.ReplaceAllString(d.a.scene.Ticket.ID, "-")
	s.Ref, s.Branch = name(w.Ref), cmp.Or(name(w.Branch), fmt.Sprintf("docket/%s-%s-%d", d.a.plan.Ref.Name, ticket, d.a.run.Number))
	return s, err
}

// author returns who a template names, as a person or as "Name <address>".
func (d Draft) author(t *eval.Template) (run.Committer, error) {
	if t == nil {
		return run.Committer{}, nil
	}
	value, err := t.Value(d.Env())
	if err != nil {
		return run.Committer{}, err
	}
	written := eval.Text(value)
	if person, ok := value.(map[string]any); ok {
		name, _ := person["name"].(string)
		email, _ := person["email"].(string)
		written = unname.ReplaceAllString(cmp.Or(name, email), "") + " <" + email + ">"
	}
	name, email, ok := text.Mailbox(d.a.line(written))
	if !ok {
		return run.Committer{}, fmt.Errorf("its workspace.author %s gives no name with a mail address; "+
			"it must be a person who has one, or read like Release Bot <bot@example.com>", t)
	}
	return run.Committer{Name: name, Email: email}, nil
}

// message returns that of a step's commit. If the playbook's cannot be evaluated it returns
// the usual one with the error, since that is no reason to throw the step's work away.
func (a *advance) message(n *node) (string, error) {
	origin := fmt.Sprintf("Run %d on %s", a.run.Number, cmp.Or(a.scene.Ticket.URL, a.scene.Ticket.ID))
	usual := fmt.Sprintf("%s: %s\n\n%s", a.plan.Ref.Name, n.Path, origin)
	own, err := a.plan.Workspace.Message.Text(a.messageEnv(n))
	if err != nil || strings.TrimSpace(own) == "" {
		return usual, err
	}
	return text.Head(a.redact(own), maxMessage), nil
}

// messageEnv is what a step's checks see, but with every step and the name of this one.
func (a *advance) messageEnv(n *node) eval.Env {
	env := a.env(n)
	return eval.Env{Now: env.Now, Lookup: func(name string) (any, bool) {
		switch value, ok := env.Get(name); name {
		case "step":
			return n.def.ID, true
		case "round":
			return value, true
		case "steps":
			var ids []string
			for other := range walk(a.all()) {
				ids = append(ids, other.def.ID)
			}
			return a.stepsCalled(n, ids), true
		default:
			return value, ok
		}
	}}
}
