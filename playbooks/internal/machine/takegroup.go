package machine

import (
	"bytes"
	"slices"

	"docket/playbooks/internal/eval"
)

// group takes over the steps below a parent, and the parent too if nothing in it is to run.
func (t *takeover) group(n, was *node, ahead bool) (err error) {
	keepsInput := false
	switch {
	case was == nil:
	case n.def.Repeats && was.def.Repeats && len(was.lanes) > 0:
		err = t.takeItems(n, was)
	case n.uses() && was.uses():
		keepsInput = t.takeInput(n, was)
	case n.loops() && was.loops():
		if over := t.takeRounds(n, was); over {
			t.mayGoOn(n)
			return nil
		}
	}
	for i := 0; i < len(n.lanes) && err == nil; i++ {
		err = t.lane(n.lanes[i], ahead)
	}
	if err != nil || was != nil && t.old.hasResult(was) && t.takeWhole(n, was) {
		return err
	}
	if n.uses() && (!keepsInput || first(walk(n.lanes...), (*node).begun) == nil) {
		n.Memo = nil
	}
	t.mayGoOn(n)
	return t.checkItems(n)
}

// takeWhole takes over a parent, unless it or a step below it is no longer as it was.
func (t *takeover) takeWhole(n, was *node) bool {
	below, before := slices.Collect(walk(n.lanes...)), slices.Collect(walk(was.lanes...))
	same := func(child, old *node) bool {
		// The parent's end, or its when, may have kept a step from an end of its own.
		cutShort := t.counterpart(child) == old && !t.old.hasResult(old) && child.def.lasting()
		return child.firm() || cutShort && t.difference(child, old) == ""
	}
	if change, unless := t.judge(n, was); change+unless != "" || t.holdsFrom(n) || !slices.EqualFunc(below, before, same) {
		return false
	}
	if n.uses() {
		if output, err := t.usedOutput(n); err == nil && was.Output != nil && !bytes.Equal(eval.Encode(output), was.Output) {
			return false
		}
	}
	t.take(n, was, "")
	for i, child := range below {
		if !child.firm() {
			t.take(child, before[i], "")
		}
	}
	return true
}

// recall gives a parent of the old run back the items or the input that it forgot when it
// finished. They stay unknown if they came from a part of the ticket that has changed since.
func (a *advance) recall(n *node) {
	if read := n.Basis.Ticket; n.Memo != nil || read != "" && read != a.ticketRead(n) {
		return
	}
	switch move, err := n.def.Kind.Next(a.call(n, nil)); {
	case err != nil:
	case n.uses():
		_ = a.remember(n, move.Memo) // It has fitted before.
	case len(move.Fork.Items) == len(n.lanes):
		_ = a.remember(n, move.Fork.Items)
	}
}

// takeInput gives a step that uses a playbook its input, if that is known by now, so that the
// steps below it can be judged. It reports whether that is the old run's, which it then keeps.
func (t *takeover) takeInput(n, was *node) (kept bool) {
	t.old.recall(was)
	if change, unless := t.judge(n, was); change+unless == "" && was.Memo != nil {
		n.Memo = was.Memo
		return true
	}
	if t.knows(n) {
		t.recall(n)
	}
	return false
}

// takeItems gives a forEach the items that it had in the old run, and a lane for each. Those
// that are unknown are null.
func (t *takeover) takeItems(n, was *node) error {
	t.old.recall(was)
	items := make([]any, len(was.lanes))
	for i := range items {
		items[i], _ = was.item(i)
		n.lanes = append(n.lanes, grow(n.def.Children, n, i))
	}
	n.Taken.Run, n.Items = t.ranIn(was), was.Items
	return t.remember(n, items)
}

// checkItems refuses other items for a forEach that has written, if they are known by now.
func (t *takeover) checkItems(n *node) error {
	if n.Taken.Run == 0 || !t.knows(n) {
		return nil
	}
	if move, fault := n.def.Kind.Next(t.call(n, nil)); fault == nil { // With one, it fails when it begins.
		if _, lost := n.match(move.Fork.Items); lost != nil {
			return &Conflict{Why: otherItems(lost) + ".", To: "repeat " + n.Path + " for all items", step: n}
		}
	}
	return nil
}
