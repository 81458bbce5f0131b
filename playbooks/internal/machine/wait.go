package machine

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"
	"unicode/utf8"

	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

var never time.Time

// wait makes a step wait. A wait that only goes on keeps its deadlines.
func (a *advance) wait(n *node, w run.Wait) error {
	if w.Question = a.redact(w.Question); !w.Asks() {
		w.Question = a.line(w.Question)
	} else if length := utf8.RuneCountInString(w.Question); length > run.MaxText {
		return step.Faultf("its question has %d characters, and the limit is %d; %s", length, run.MaxText, useAttach)
	}
	w.Mentions = slices.DeleteFunc(w.Mentions, func(p run.Person) bool {
		return a.redact(p.ID) != p.ID || a.redact(p.Name) != p.Name
	})
	if w.Until.IsZero() && n.def.Timeout > 0 && n.def.Waits {
		w.Until = a.now.Add(n.def.Timeout)
	}
	if w.Remind.IsZero() && w.Every > 0 {
		w.Remind = a.now.Add(w.Every)
	}
	if n.def.Judges { // it has been at work, and only now begins to wait
		n.Cursor.Since, n.Note = a.now, ""
	}
	w.Revisable = n.def.Approves && w.For == run.ForApproval && n.loop() != nil && !a.run.NoRevise
	n.Status, n.Wait = run.StepWaiting, &w
	if w.Asks() && !a.showsQuestion() {
		return step.Faultf("its question is too long to be shown whole in one comment; raise clickup.commentLimit, or %s", useAttach)
	}
	return nil
}

const useAttach = "write the details to a file in $DOCKET_OUT, and give that to attach"

// showsQuestion reports whether people can read all of the open question.
func (a *advance) showsQuestion() bool {
	r := a.run
	r.State, r.Steps = run.Waiting, flatten(a.all())
	return a.scene.Shows == nil || a.scene.Shows(r)
}

// tell passes a signal to the steps that wait for its kind of news.
func (a *advance) tell(kind run.WaitKind, sig run.Signal) {
	for _, n := range every(a.nodes(), func(n *node) bool { return n.waiting() && n.Wait.For == kind }) {
		a.pass(n, sig)
	}
}

func (a *advance) pass(n *node, sig run.Signal) {
	if move, err := n.def.Kind.Next(a.call(n, sig)); err != nil {
		a.fail(n, err)
	} else {
		a.apply(n, move)
	}
}

// passTime acts on the deadlines that have come.
func (a *advance) passTime() {
	due := func(t time.Time) bool { return !t.IsZero() && !t.After(a.now) }
	for _, n := range every(a.nodes(), (*node).waiting) {
		switch w := n.Wait; {
		case due(w.Until) && n.Cursor.Stage == run.StageBackoff:
			n.Status, n.Wait = run.StepPending, nil
		case w.For == run.ForLook: // It ends with its last look.
		case due(w.Until) && n.def.Window && a.run.State == run.Paused: // It may have closed by the !resume.
			withdraw(walk([]*node{n}))
		case due(w.Until) && w.For == run.ForTime:
			a.pass(n, run.Wake{})
		case due(w.Until) && (w.Asks() || w.For == run.ForReply) && a.scene.Unheard != nil && a.scene.Unheard(*w):
		case due(w.Until):
			waited := strict.FormatDuration(w.Until.Sub(n.Cursor.Since).Round(time.Second))
			a.fail(n, &step.Failure{State: cmp.Or(n.def.Expiry, run.Escalated), Reason: expiry(n) + " within " + waited})
		case due(w.EscalatesAt()):
			w.Escalation.Told = true
			if due(w.Remind) { // The call serves as that reminder.
				w.Remind = a.now.Add(w.Every)
			}
		case due(w.Remind):
			w.Reminders, w.Remind = w.Reminders+1, a.now.Add(w.Every)
		}
	}
}

func expiry(n *node) string {
	switch w := n.Wait; {
	case len(w.Given) > 0:
		return fmt.Sprintf("only %d of %d approvals came", len(w.Given), w.Count)
	case w.Asks() || w.For == run.ForReply:
		return fmt.Sprintf("no %s came", w.For)
	case w.For == run.ForClosed:
		return fmt.Sprintf("%d of the tickets did not close", len(w.Tickets))
	}
	return "it waited until " + n.def.Until + ", and that did not happen"
}

// withdraw ends the waits of steps that must stand still. They keep their
// cursors, and take up their waits anew if the run goes on.
func withdraw(nodes iter.Seq[*node]) {
	for n := range nodes {
		if n.waiting() || inLine(&n.Step) {
			n.Status, n.Wait, n.Note = run.StepPending, nil, ""
		}
	}
}
