package machine

import (
	"errors"

	"docket/internal/text"
	"docket/playbooks/run"
)

// revisionLength is how much of a reviewer's words a card repeats, in characters.
const revisionLength = 70

func sentBack(by run.Person) string { return "sent back by " + by.String() }

// Revise ends the round of the repeat that is nearest to the open approval. The approval
// itself gets no output, so nothing can take it for given.
func Revise(a *advance, s run.Steer) error {
	n := first(a.nodes(), (*node).asking)
	if n == nil || n.loop() == nil {
		return errors.New("the open question is not among the steps of a repeat")
	}
	move, err := n.def.Kind.Next(a.call(n, s))
	if err != nil {
		return err
	}
	_, output, err := a.admit("this text", move.Output)
	if err != nil {
		return run.Refusef("Run %d cannot be revised: %v.", a.run.Number, err)
	}
	words := text.Head(text.OneLine(a.redact(s.Command.Text())), revisionLength)
	if a.run.Confidential { // They may have been said in a chat, and the card is for all to read.
		words = ""
	}
	n.loop().Rounds.Revision = &run.Revision{Step: n.Path, By: s.By, Words: words, Output: output}
	a.cutShort(n, run.StepFailed)
	n.Note = a.line(sentBack(s.By))
	return nil
}

func (a *advance) cutShort(n *node, status run.Status) {
	n.Status, n.Ended, n.Note = status, a.now, ""
	n.Effect, n.Wait, n.Memo, n.Cursor = "", nil, nil, run.Cursor{}
}

// windDown stops a round that was sent back, and reports whether it has come to rest. No
// step starts. One that is writing may finish, or nobody would know what it has done; so may
// one on a runner, which a crash would otherwise leave behind.
func (a *advance) windDown(loop *node) bool {
	for _, n := range every(walk(loop.lanes...), (*node).busy) {
		if n.def.ReadOnly && !n.lasts() {
			a.stopClocks(true)
			a.cutShort(n, run.StepCancelled)
		} else {
			a.drive(n)
		}
	}
	withdraw(walk(loop.lanes...))
	if first(walk(loop.lanes...), func(n *node) bool { return n.busy() || n.troubled() }) != nil {
		return false
	}
	a.skipRest(loop.lanes[0])
	return true
}
