package check

import (
	"slices"

	"docket/clickup/clickupsim"
)

// shadows checks the runs of playbooks with mode: shadow. Since every write needs a step in
// flight, a run that has only reading ones changes nothing.
func (a *audit) shadows() {
	for _, c := range a.runs {
		for i, r := range c.records {
			// A command that is edited and counts as a new one starts another playbook under the same id.
			p := a.playbook(r.Run.Playbook)
			if p == nil || p.Mode != "shadow" {
				continue
			}
			if !r.Run.DryRun && !r.Run.Disowned || r.Run.Locked {
				a.flag(InShadow, r.Change.Moment, "%s is no dry run", r.Run)
			}
			for _, s := range r.Run.Steps {
				if s.Wait.asks() || s.Effect != "" && !p.step(s.Path).onlyReads() {
					a.flag(InShadow, r.Change.Moment, "%s has begun %s, which writes or asks", r.Run, s.Path)
				}
			}
			if i > 0 && r.Change.Comment.ID != c.records[i-1].Change.Comment.ID && !a.mustPost(c, c.records[i-1], r) {
				a.flag(InShadow, r.Change.Moment, "%s has posted a second comment", r.Run)
			}
		}
	}
}

func (s *step) onlyReads() bool {
	reads := func(key string) bool { return s.Ticket[key] != nil }
	return s != nil && (s.Access == "read-only" || slices.ContainsFunc([]string{"find", "comments", "download"}, reads))
}

// mustPost reports whether a record cannot take the place of the one before: it answers
// somebody, or that comment is another process's, meddled with, or in doubt after a failed write.
func (a *audit) mustPost(c *course, before, r *Record) bool {
	if r.Epoch != before.Epoch || !slices.Equal(r.Answers, before.Answers) || a.meddled(c.ticket, r.Change.Moment) {
		return true
	}
	for _, q := range a.requests[min(before.Change.Request, r.Change.Request)-1 : max(before.Change.Request, r.Change.Request)] {
		if q.Write() && !q.Acknowledged() && (q.Task == c.ticket.id || q.Comment == before.Change.Comment.ID) {
			return true
		}
	}
	// An edit over a connection that is cut fails too, but leaves no request in the log.
	return slices.ContainsFunc(a.changes, func(s change) bool {
		return s.Kind == clickupsim.Restored && s.Conn == r.Change.Conn &&
			s.Seq > before.Change.Seq && s.Seq < r.Change.Seq
	})
}
