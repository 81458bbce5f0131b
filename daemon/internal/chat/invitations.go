package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"docket/clickup"
	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/home"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/teams"
)

// An invitation is a post, other than the card, that tells people how to reply to a question or
// a halt. It is in the checkpoint before it is posted, so that any docket can close it: once its
// run has moved on, it is edited to say what has become of it.

// maxClosed is how many closed invitations of a card are remembered, for replies to them.
const maxClosed = 8

const unwanted = "This needs no reply any more."

// invites reports whether the post that calls people to a run says how to reply. That of a plain
// question in a chat without a card has only the playbook's words.
func invites(r run.Run, hidden bool) bool {
	q := r.Question()
	return occasion(r) != "" && (!hidden || q != nil && (!q.Plain || q.Form != ""))
}

// callOf names the post that calls people to a run as it stands, if it needs them.
func (w cardWriter) callOf(r run.Run) account.Ref {
	if why := occasion(r); why != "" {
		return w.chat.refs.of("call", w.chat.in.ID(), r.ID, why)
	}
	return ""
}

// noteClosed keeps in a view what its invitation is to say, if the run's next state or a later
// run closes that. The writer may be reading the old map.
func (w cardWriter) noteClosed(v *view, next run.Run, c home.Card) {
	was, call := v.run, w.callOf(v.run)
	if !invites(was, c.Hidden) || call == w.callOf(next) && c.Successor == v.card.Successor {
		return
	}
	var body clickup.Body
	switch q := was.Question(); {
	case q == nil && c.Successor != 0:
		body = w.draw(was, c)
	case q == nil:
		body = append(card.Folded(was, false), clickup.Text(unwanted)...)
	case c.Hidden:
		w.style.Outcome, w.style.Mention = w.outcome(was, next), withVisitors(w.style.Mention, q.People)
		body = card.Question(was, w.style)
	default:
		body = append(nameOf(was), card.Asked(*q, w.outcome(was, next)))
	}
	closed := map[account.Ref]clickup.Body{call: body}
	maps.Copy(closed, v.closed)
	v.closed = closed
}

func nameOf(r run.Run) clickup.Body {
	return clickup.Text(fmt.Sprintf("▷ %s %s · run %d", r.Playbook.Name, r.Playbook.Version, r.Number))
}

// outcome is [card.Outcome] for somebody who has not seen the command between two states.
func (w cardWriter) outcome(was, next run.Run) string {
	next.Halt = cmp.Or(next.Halt, next.Ending.Halt)
	next.State = cmp.Or(next.Ending.State, next.State)
	outcome, q := card.Outcome(was, next, run.Person{}, ""), was.Question()
	unexplained := outcome == card.Outcome(was, run.Run{}, run.Person{}, "")
	if unexplained && (q.Until.IsZero() || w.chat.clock.clickup().Before(q.Until)) {
		return "no longer open"
	}
	return outcome
}

// invite enters an invitation in the checkpoint, unless it is the card itself. A crash after
// that leaves one which may never be posted.
func (w cardWriter) invite(ctx context.Context, v *view, p account.Post) error {
	sent, found, err := w.chat.account.Find(ctx, p)
	if err != nil || found && sent.Message.ID == v.card.Message {
		return err
	}
	since := w.chat.clock.clickup().UTC().Truncate(time.Second)
	if ref := string(p.Footer.Refs[0]); v.card.Invitation(ref).Ref == "" {
		v.card.PutInvitation(home.Invitation{Ref: ref, At: since})
	}
	w.home.Update(v.ticket, func(e *home.Entry) {
		if c, listed := e.Card(v.card.Run, v.card.Chat); listed {
			c.Invitations = v.card.Invitations
			e.PutCard(c)
		}
	})
	if found {
		return nil
	}
	return w.home.Save(ctx, time.Time{})
}

// closeInvitations edits all invitations of a card but the current one.
func (w cardWriter) closeInvitations(ctx context.Context, v *view, current account.Ref) (errs error) {
	c := &v.card
	for _, in := range c.Invitations {
		if in.Closed || in.Ref == string(current) {
			continue
		}
		err := w.close(ctx, v, &in)
		in.Closed = err == nil || hopeless(err)
		c.PutInvitation(in)
		if !in.Closed {
			errs = errors.Join(errs, err)
		}
	}
	for len(c.Invitations) > maxClosed && c.Invitations[0].Closed {
		c.Invitations = c.Invitations[1:]
	}
	return errs
}

// close edits one invitation. If it was never posted or is gone, there is nothing to do.
func (w cardWriter) close(ctx context.Context, v *view, in *home.Invitation) error {
	as, p := w.chat.account, w.callPost(v, account.Ref(in.Ref))
	if in.Message == "" {
		p.Since = w.chat.clock.localOfTicket(in.At)
		sent, found, err := as.Find(ctx, p)
		if err != nil || !found || sent.Message.ID == v.card.Message {
			return err
		}
		in.Message, in.Root = sent.Message.ID, sent.Message.Root
	}
	edit := func() error {
		body, known := v.closed[account.Ref(in.Ref)]
		if !known { // An earlier docket has seen the run move on, and may have had time to say how.
			if m, err := as.Client.Message(ctx, p.In, in.Root, in.Message); err != nil || m.Edited || m.Deleted {
				return err
			}
			body = clickup.Text(unwanted)
		}
		if !known && !v.card.Hidden {
			body = append(nameOf(v.run), body...)
		}
		if p.Body = chatText(body, nil); !v.card.Hidden {
			p.Body = append(p.Body, ticketLine(p.Link))
		}
		return as.Edit(ctx, in.Root, in.Message, p)
	}
	if err := edit(); !errors.Is(err, teams.ErrNoAccess) {
		return err
	}
	// That is either the post or the whole chat, which may be back by now.
	if _, err := as.Client.Messages(ctx, p.In, as.Client.Now()); err != nil {
		return err
	}
	if err := edit(); !errors.Is(err, teams.ErrNoAccess) {
		return err
	}
	return nil
}

// inherit lists the last call of a release that listed none, when that is to be closed.
func (v *view) inherit() {
	called := v.card.Called
	if _, closed := v.closed[account.Ref(called)]; closed && v.card.Invitation(called).Ref == "" {
		v.card.PutInvitation(home.Invitation{Ref: called, At: v.run.Event.At})
	}
}

// supersede takes the advice from the cards of the failed runs that r keeps from being retried.
// The caller holds the lock.
func (b *board) supersede(ticket string, r run.Run) {
	if r.Rerun != nil && r.Rerun.Preview {
		return
	}
	entry := b.home.Entry(ticket)
	for _, c := range entry.Cards {
		l, _ := entry.Listing(c.Run)
		earlier := l.State == run.Failed && l.Playbook == r.Playbook.Name && l.Number < r.Number
		if !earlier || c.Chat != b.chat.name || c.Successor != 0 {
			continue
		}
		c.Successor, c.Owed = r.Number, true
		if v := b.views[c.Run]; v != nil {
			b.show(v, v.run, c)
		} else {
			b.home.Update(ticket, func(e *home.Entry) { e.PutCard(c) })
		}
	}
}
