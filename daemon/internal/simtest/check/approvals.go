package check

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ShownVariable is a convention for the playbooks under test: a script's variable
// of this name holds something that its run's last approval has shown.
const ShownVariable = "APPROVED"

// question is one asking of an approval.
type question struct {
	path, text string
	asked      *Record
	approved   map[string]bool // by author
	given      moment          // when the run got past it
}

// approvals checks every approval step that a run got past.
func (a *audit) approvals() {
	for _, c := range a.runs {
		open := map[string]*question{}
		var granted []*question
		for _, t := range a.transitions(c) {
			for _, s := range t.to.Run.Steps {
				spec := a.playbook(t.to.Run.Playbook).step(s.Path)
				if spec == nil || spec.Approval == nil || t.to.Run.Disowned {
					continue
				}
				if !sameRound(t.from, t.to, s.Path) { // What was asked and given in another round is void.
					delete(open, s.Path)
				}
				q := open[s.Path]
				if q != nil {
					a.count(c, q, spec, t)
				}
				switch {
				case sameRound(t.from, t.to, s.Path) && t.from.Run.Step(s.Path).Status == s.Status && s.Wait == nil:
				case s.Wait.asks() && (q == nil || s.Wait.Asked.IsZero() || s.Wait.Question != q.text):
					open[s.Path] = &question{path: s.Path, text: s.Wait.Question, asked: t.to, approved: map[string]bool{}}
				case s.Described || s.Status == "skipped" && (spec.When != nil && q == nil || t.to.Run.sentBack(s.Path)):
				case s.Status == "succeeded" || s.Status == "skipped":
					if q == nil || len(q.approved) < max(spec.Approval.Count, 1) {
						a.flag(Approved, t.to.Change.Moment, "%s got past %s without enough approvals that count", t.to.Run, s.Path)
					} else {
						q.given, granted = t.to.Change.Moment, append(granted, q)
					}
				}
			}
		}
		a.covered(c, granted)
		a.gated(c, granted)
	}
}

// count adds the approvals of a transition that count for a question.
func (a *audit) count(c *course, q *question, spec *step, t transition) {
	for _, m := range t.commands {
		starter := spec.Approval.NotStarter && m.author() == t.to.Run.Event.By.ID
		// After a lost reply the question stands there twice, and either will do.
		shown := slices.ContainsFunc(c.records, func(r *Record) bool {
			return r.Rank == q.asked.Rank && m.posted.Comment.Date.After(r.Change.Comment.Date) && a.shown(c, &question{text: q.text, asked: r}, m, t.to)
		})
		if m.says("approve") && a.admits(spec.Approval.Audience, q.asked, q.path, m) && !starter && shown {
			q.approved[m.author()] = true
		}
	}
	// A comment of docket's that is written over, record and all, is one of its token's owner.
	for _, s := range c.ticket.tampered {
		if m := s.Comment; m != nil && slices.Contains(t.to.Answers, m.ID) &&
			strings.HasPrefix(m.Text, "!approve") && m.Date.After(q.asked.Change.Comment.Date) {
			q.approved[m.Author] = true
		}
	}
}

// shown reports whether a question stood on the ticket as docket put it when a
// message was typed. An edit that was undone before docket could read it, or a
// question that was deleted, has shown nobody anything else.
func (a *audit) shown(c *course, q *question, m *message, taken *Record) bool {
	holds := func(text string) bool { return strings.Contains(fold(text), fold(q.text)) }
	if !holds(q.asked.Text) {
		return false
	}
	var before, after *change // the last changes to its comment before the message, and before it counted
	for _, s := range c.ticket.states {
		if s.Comment != nil && s.Comment.ID == q.asked.Change.Comment.ID && s.Seq < taken.Change.Seq {
			if after = &s; s.Seq < m.posted.Seq {
				before = &s
			}
		}
	}
	altered := func(s *change) bool {
		return s != nil && s.Request == 0 && !s.Comment.Deleted && !holds(s.Comment.Text)
	}
	return !altered(before) || before.Seq != after.Seq
}

func fold(text string) string { return strings.Join(strings.Fields(norm.NFC.String(text)), " ") }

// covered checks that scripts act on what was approved.
func (a *audit) covered(c *course, granted []*question) {
	for _, call := range c.calls {
		value, ok := call.Env[ShownVariable]
		if r := c.at(call.Began); !ok || r == nil || r.Epoch >= a.amnesia(c) {
			continue
		}
		if !slices.ContainsFunc(granted, func(q *question) bool { return strings.Contains(q.text, value) }) {
			a.flag(Approved, call.Began, "%s acts on %q, which no approval has shown", call, value)
		}
	}
}
