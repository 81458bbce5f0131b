package check

import (
	"regexp"
	"slices"
	"strings"
)

// invitation matches the words with which a card asks for a reply.
var invitation = regexp.MustCompile(`(?i)\breply !|\btype !`)

// Folded returns the records of the cards that docket has folded.
func (h *History) Folded() []*Record { return h.folded }

// folds checks every card that docket has folded.
func (a *audit) folds() {
	for _, f := range a.folded {
		at, comment := f.Change.Moment, f.Change.Comment.ID
		var c *course
		if f.Spent {
			c = a.run(f.Run.ID)
		} else {
			c = a.run(f.Folded.Run)
		}
		if c == nil {
			a.flag(Folds, at, "comment %s was folded for a run that has no record", comment)
			continue
		}
		i := slices.IndexFunc(c.records, func(r *Record) bool { return r.Rank == f.Rank })
		if i < 0 {
			a.flag(Folds, at, "comment %s was folded at a rank that %s never had", comment, c.last().Run)
			continue
		}
		card, sent := c.records[i], a.request(f.Change).Sent
		outranked := slices.ContainsFunc(c.records, func(r *Record) bool {
			return r.Compare(f.Rank) > 0 && r.Change.Comment.ID != comment && sent.At.Sub(r.Change.At) >= a.Settle
		})
		wrote := slices.ContainsFunc(c.ticket.records, func(r *Record) bool {
			return r.Run != nil && r.Change.Conn == f.Change.Conn && r.Change.Seq < sent.Seq
		})
		retired := f.Spent && a.mayRetire(c, card, f)
		switch {
		case !outranked && !retired:
			a.flag(Folds, at, "comment %s of %s was folded before every read could show a later record", comment, card.Run)
		case !wrote:
			a.flag(NothingOld, at, "comment %s was folded by a daemon that had no other business on its ticket", comment)
		case !retired && f.Spent != (card.Run.Progress == "append"):
			a.flag(Folds, at, "comment %s was not folded as the progress of %s asks", comment, card.Run)
		case card.sealed && !f.sealed:
			a.flag(NoSecrets, at, "%s is confidential, and its folded record is not encrypted", card.Run)
		case !slices.Equal(card.Answers, f.Answers) || card.Seen != f.Seen:
			a.flag(Folds, at, "comment %s has lost what it answered", comment)
		case invitation.MatchString(f.Text):
			a.flag(Folds, at, "comment %s is folded, and invites a reply: %q", comment, f.Text)
		}
		a.keepsQuestion(c, f)
	}
}

// mayRetire reports whether f may take the advice out of a card: its run has failed, a
// later run has superseded it, and the daemon that wrote the card has written f.
func (a *audit) mayRetire(c *course, card, f *Record) bool {
	supersedes := func(r *Record) bool {
		return r.Run != nil && r.Run.Playbook.Name == card.Run.Playbook.Name &&
			r.Run.Number > card.Run.Number && r.Change.Seq < f.Change.Seq
	}
	return card.Run.State == "failed" && f.Run.State == "failed" && card.Change.Conn == f.Change.Conn &&
		slices.ContainsFunc(c.ticket.records, supersedes)
}

// keepsQuestion checks that a folded card still has the question that its comment put,
// and that nobody is expected to answer that any more.
func (a *audit) keepsQuestion(c *course, f *Record) {
	at, comment := f.Change.Moment, f.Change.Comment
	for _, r := range c.records {
		if r.Change.Comment.ID != comment.ID || r.Compare(f.Rank) > 0 {
			continue
		}
		for _, s := range r.Run.Steps {
			if !s.Wait.asks() {
				continue
			}
			if !strings.Contains(fold(f.Text), fold(s.Wait.Question)) && strings.Contains(fold(r.Text), fold(s.Wait.Question)) {
				a.flag(Folds, at, "comment %s has lost its question %q", comment.ID, s.Wait.Question)
			}
			if now := c.at(at).Run.Step(s.Path).Wait; now.asks() && now.Asked.Equal(comment.Date) {
				a.flag(Approved, at, "comment %s was folded while its question was open", comment.ID)
			}
		}
	}
}
