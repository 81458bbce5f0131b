package machine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Some of what a rerun has taken over depends on steps that it runs again. This file looks
// at that when the run comes to it. If a result that was written no longer holds, the run
// escalates: it neither goes on from that result nor repeats the step unasked.

// confirm keeps a result that was taken over if the step would read the same again.
func (a *advance) confirm(n *node) {
	described := func(id string) bool { return a.find(n, id).wasDescribed() }
	switch {
	case n.Taken.If == "" || n.troubled():
	case n.Taken.If == a.stepsRead(n), slices.ContainsFunc(n.def.Reads, described):
		n.Taken.If = ""
	case !n.acted():
		n.Step = run.Step{Path: n.Path, Status: run.StepPending}
	default:
		a.outdate(n, fmt.Sprintf("it writes, and has run in run %d. Since then, %s", n.Taken.Run, n.otherSteps()))
	}
}

// outdate halts the run on a step, which keeps its result.
func (a *advance) outdate(n *node, why string) {
	n.Trouble = &run.Trouble{State: run.Escalated, Reason: a.line(why), Final: true, Futile: true, Outdated: true}
	n.Cursor, a.halting = run.Cursor{}, true
}

// otherSteps completes "since then, …" for a step whose [advance.stepsRead] differs.
func (n *node) otherSteps() string {
	names := slices.Clone(n.def.Reads)
	for _, p := range n.handedDown() {
		names = append(names, strings.Join(p, "."))
	}
	return "what it reads of " + strict.Or(names[:min(len(names), 5)]) + " has changed"
}

// match returns for each item the lane that a forEach has for an equal one, or nil. Items can
// be added, removed and reordered. If some are new and others gone, they may be the same ones
// changed, so lost is a step that has written for one that is gone.
func (n *node) match(items []any) (lanes [][]*node, lost *node) {
	left, had := slices.Clone(n.lanes), make([]run.JSON, len(n.lanes))
	for i := range had {
		item, _ := n.item(i)
		had[i] = eval.Encode(item)
	}
	added := false
	for _, item := range items {
		want := eval.Encode(item)
		i := slices.IndexFunc(had, func(old run.JSON) bool { return bytes.Equal(old, want) })
		if i < 0 {
			lanes, added = append(lanes, nil), true
			continue
		}
		lanes, left[i], had[i] = append(lanes, left[i]), nil, nil
	}
	if added {
		lost = first(walk(left...), (*node).acted)
	}
	return lanes, lost
}

func otherItems(lost *node) string {
	return fmt.Sprintf("%s writes, and has run in run %d for an item that has changed since", lost.name(), lost.Taken.Run)
}

// moveTo makes a step part of another of its parent's lanes.
func (n *node) moveTo(lane int) {
	n.index = lane
	for below := range walk([]*node{n}) {
		below.Path = below.parent.prefix(below.index) + below.def.ID
	}
}
