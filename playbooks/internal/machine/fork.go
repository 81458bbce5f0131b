package machine

import (
	"slices"

	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// fork gives a forEach its lanes. It keeps them over later attempts, so that no
// finished child runs again. Of those that a rerun has taken over, it keeps the ones
// whose items it still has.
func (a *advance) fork(n *node) {
	if n.uses() {
		a.handOver(n)
	} else if n.loops() {
		n.Rounds.Number, n.Rounds.Max = max(n.Rounds.Number, 1), n.def.Loop.Max
	}
	if !n.def.Repeats || len(n.lanes) > 0 && n.Taken.Run == 0 {
		return
	}
	move, err := n.def.Kind.Next(a.call(n, nil))
	if err != nil {
		a.fail(n, err)
		return
	}
	items := move.Fork.Items
	lanes, lost := n.match(items)
	if lost != nil {
		n.Status = run.StepFailed
		a.outdate(n, otherItems(lost))
		return
	}
	rows := len(flatten(a.all())) - len(flatten(n.lanes...)) + len(items)*len(flatten(grow(n.def.Children, n, 0)))
	if rows > run.MaxSteps {
		err = step.Faultf("with %d items the run would have %d steps, and the limit is %d", len(items), rows, run.MaxSteps)
	} else {
		err = a.remember(n, items)
	}
	if err != nil {
		a.fail(n, err)
		return
	}
	n.lanes, n.items, n.Taken = lanes, nil, run.Taken{}
	n.Items = a.itemNames(items)
	for i, lane := range lanes {
		if lane == nil {
			lanes[i] = grow(n.def.Children, n, i)
		}
		for _, child := range lane {
			child.moveTo(i)
		}
	}
	n.restoreItemBudgets()
}

// children drives the lanes of a parent: first those that have begun, and then
// as many new ones as it allows.
func (a *advance) children(n *node) progress {
	open := 0
	var fresh [][]*node
	for _, lane := range n.lanes {
		if !slices.ContainsFunc(lane, (*node).entered) {
			fresh = append(fresh, lane)
		} else if !a.lane(lane) {
			open++
		}
	}
	for _, lane := range fresh {
		if n.def.AtOnce > 0 && open >= n.def.AtOnce || !a.lane(lane) {
			open++
		}
	}
	if open > 0 {
		return a.absorb(n)
	}
	a.join(n)
	return moved
}

// join gives a parent whose children have finished its output.
func (a *advance) join(n *node) {
	described := first(walk(n.lanes...), (*node).wasDescribed) != nil
	output, err := a.gather(n)
	if err == nil || described {
		err = a.acted(n, output)
	}
	if err != nil {
		a.fail(n, err)
	} else if described {
		n.Described = true
		n.Cursor.Checks = len(n.def.Checks) // they would judge an output that is not whole
	}
}

// entered reports whether this run, and not only an earlier one, has come to a step.
func (n *node) entered() bool { return n.underWay() || n.troubled() || n.begun() && n.Taken.Run == 0 }

// gather returns the outputs of a parent's children by id: one such object, or
// for a forEach a list with one for each item. A use has its playbook's output instead.
func (a *advance) gather(n *node) (any, error) {
	if n.uses() {
		return a.usedOutput(n)
	}
	byID := func(steps []*node) any {
		outputs := map[string]any{}
		for _, child := range steps {
			if output, ok := child.output(); ok {
				outputs[child.def.ID] = output
			}
		}
		return outputs
	}
	if !n.def.Repeats {
		return byID(slices.Concat(n.lanes...)), nil
	}
	list := make([]any, len(n.lanes))
	for i, lane := range n.lanes {
		list[i] = byID(lane)
	}
	return list, nil
}

// absorb applies a parent's retry or continueOnError to the failures of its
// children, once none of them is busy.
func (a *advance) absorb(n *node) progress {
	if !a.halting || first(walk(n.lanes...), (*node).busy) != nil {
		return stuck
	}
	failed := every(walk(n.lanes...), (*node).troubled)
	if a.endEarly(n, failed) {
		a.again = true
		return stuck
	}
	if len(failed) == 0 || slices.ContainsFunc(failed, func(c *node) bool { return !forgivable(c.Trouble) }) {
		return stuck
	}
	reason := failed[0].name() + ": " + failed[0].Trouble.Reason
	switch {
	case a.backOff(n, reason):
		withdraw(walk(n.lanes...))
		for _, child := range failed {
			a.keepAttempt(child, child.Trouble)
			child.reset()
		}
	case n.def.mayFail():
		for _, child := range failed {
			child.Trouble = nil
		}
		for _, lane := range n.lanes {
			for _, child := range lane {
				if !child.finished() {
					a.skip(child, "")
				}
			}
		}
		a.goOn(n, reason)
	default:
		return stuck
	}
	a.again = true
	return stuck
}
